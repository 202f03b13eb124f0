"""The layouts of the command's JSON, .npy, safetensors and CSV.

Keys, tensors and a table's trailing columns may be added.
"""

import csv
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from .command import run

pytestmark = pytest.mark.usefixtures("among_inputs")


@dataclass
class Outputs:
    call: str
    json: dict
    npy: np.ndarray
    safetensors: dict
    csv: list[str]
    csv_may_gain_columns: bool = True
    status: int = 0


def binned(dtype, shape, counts, edges, nan=0, underflow=0, overflow=0):
    outliers = {"nan": nan, "underflow": underflow, "overflow": overflow}
    tensor = {"device": "cpu", "dtype": dtype, "shape": shape}
    return {**tensor, "counts": counts, "edges": edges, **outliers}


def scores(precision, recall, f1, iou):
    return {"precision": precision, "recall": recall, "f1": f1, "iou": iou, "dice": f1}


def confusion(call, matrix, rows, **fields):
    fields = {"device": "cpu", "matrix": matrix.tolist(), **fields}
    return Outputs(f"confusion {call}", fields, matrix, {"matrix": matrix}, rows, False)


def elements(call, dtype, values, rows, in_json=None):
    fields = {"device": "cpu", "dtype": dtype, "shape": list(values.shape)}
    fields["values"] = in_json or values.tolist()
    return Outputs(call, fields, values, {"values": values}, rows, False)


TENSOR_A = binned("f32", [2, 3], [3, 3], [0.0, 1.5, 3.0])
SAVED_A = {"a.counts": np.int64([3, 3]), "a.edges": np.float32([0, 1.5, 3])}
ROWS_A = ["tensor,from,to,count", "a,0.0,1.5,3", "a,1.5,3.0,3"]

OUTPUTS = [
    Outputs(
        "histogram values.npy --bins 2",
        TENSOR_A,
        np.int64([3, 3]),
        {"counts": np.int64([3, 3]), "edges": np.float32([0, 1.5, 3])},
        ["from,to,count", "0.0,1.5,3", "1.5,3.0,3"],
    ),
    Outputs(
        "histogram outliers.npy --bins 2 --range 0 4",
        binned("f64", [7], [1, 0], [0.0, 2.0, 4.0], nan=1, underflow=2, overflow=3),
        np.int64([1, 0]),
        {"counts": np.int64([1, 0]), "edges": np.float64([0, 2, 4])},
        ["from,to,count", "0.0,2.0,1", "2.0,4.0,0"],
    ),
    Outputs(
        "histogram model.safetensors --bins 2",
        {"tensors": {"a": TENSOR_A, "b": binned("i8", [3], [1, 2], [0.0, 2.0, 4.0])}, "failed": {}},
        np.int64([[3, 3], [1, 2]]),
        {**SAVED_A, "b.counts": np.int64([1, 2]), "b.edges": np.float64([0, 2, 4])},
        [*ROWS_A, "b,0.0,2.0,1", "b,2.0,4.0,2"],
    ),
    Outputs(
        "histogram with_text.npz --bins 2",
        {"tensors": {"a": TENSOR_A}, "failed": {"b": str}},
        np.int64([[3, 3], [-1, -1]]),
        SAVED_A,
        ROWS_A,
        status=1,
    ),
    confusion(
        "labels.npy predictions.npy --classes 3",
        np.int64([[1, 1, 0], [1, 2, 0], [0, 0, 0]]),
        ["label,0,1,2", "0,1,1,0", "1,1,2,0", "2,0,0,0"],
        classes=[0, 1, 2],
        support=[2.0, 3.0, 0.0],
        accuracy=3 / 5,
        kappa=1 / 6,
        matthews=1 / 6,
        **scores(*[[1 / 2, 2 / 3, None]] * 3, iou=[1 / 3, 1 / 2, None]),
        macro=scores(7 / 12, 7 / 12, 7 / 12, iou=5 / 12),
        micro=scores(3 / 5, 3 / 5, 3 / 5, iou=3 / 7),
        weighted=scores(3 / 5, 3 / 5, 3 / 5, iou=13 / 30),
    ),
    confusion(
        "labels.npy predictions.npy --weights weights.npy",
        np.float64([[0.5, 1], [8, 6]]),
        ["label,0,1", "0,0.5,1.0", "1,8.0,6.0"],
        support=[1.5, 14.0],
        **scores([1 / 17, 6 / 7], [1 / 3, 3 / 7], [1 / 10, 4 / 7], [1 / 19, 2 / 5]),
    ),
    confusion(
        "pets.csv:truth pets.csv:guess",
        np.int64([[1, 1], [1, 2]]),
        ["label,cat,dog", "cat,1,1", "dog,1,2"],
        classes=["cat", "dog"],
    ),
    Outputs(
        "search codes.npy queries.npy -k 2",
        {"device": "cpu", "ids": [[0, 2], [1, 2]], "distances": [[1, 1], [1, 8]]},
        np.int64([[0, 2], [1, 2]]),
        {"ids": np.int64([[0, 2], [1, 2]]), "distances": np.int32([[1, 1], [1, 8]])},
        ["query,rank,id,distance", "0,0,0,1", "0,1,2,1", "1,0,1,1", "1,1,2,8"],
    ),
    Outputs(
        "hamming labels.npy predictions.npy",
        {"device": "cpu", "distance": 2, "bits": 320},
        np.array(2, np.int64),
        {"distance": np.array(2, np.int64)},
        ["distance", "2"],
    ),
    elements(
        "gather values.npy indices.npy",
        "f32",
        np.float32([[3, 2.5, 0], [0.5, 1, 1.5]]),
        ["3.0,2.5,0.0", "0.5,1.0,1.5"],
    ),
    elements("broadcast add query.npy 1", "u8", np.uint8([0, 4]), ["0", "4"]),
    elements("broadcast less query.npy 4", "bool", np.array([False, True]), ["false", "true"]),
    elements("broadcast add 1 2", "i64", np.array(3, np.int64), ["3"]),
    elements(
        "broadcast divide indices.npy 0.0",
        "f64",
        np.float64([[np.inf], [np.nan]]),
        ["inf", "NaN"],
        in_json=[[None], [None]],
    ),
]

each_call = pytest.mark.parametrize("outputs", OUTPUTS, ids=lambda outputs: outputs.call)


def deliver(outputs, *flags):
    done = run(*outputs.call.split(), "--device", "cpu", *flags)
    assert done.returncode == outputs.status, done.stderr
    return done.stdout


def assert_json_holds(found, expected):
    """A class stands for any value of it."""
    assert type(found) is (expected if isinstance(expected, type) else type(expected))
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_json_holds(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_json_holds(*pair)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-12)
    elif not isinstance(expected, type):
        assert found == expected


@each_call
def test_json(outputs):
    assert_json_holds(json.loads(deliver(outputs, "--json")), outputs.json)


@each_call
def test_npy(outputs):
    deliver(outputs, "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), outputs.npy, strict=True)


@each_call
def test_safetensors(outputs):
    deliver(outputs, "-o", "out.safetensors")
    saved = load_file("out.safetensors")
    for name, tensor in outputs.safetensors.items():
        np.testing.assert_array_equal(saved[name], tensor, strict=True)


@each_call
def test_csv(outputs):
    deliver(outputs, "-o", "out.csv")
    expected = list(csv.reader(outputs.csv))
    width = len(expected[0]) if outputs.csv_may_gain_columns else None
    rows = csv.reader(Path("out.csv").read_text().splitlines())
    assert [row[:width] for row in rows] == expected


@pytest.mark.parametrize("path", ["out.npy", "out.safetensors"])
def test_bf16_is_widened_only_where_the_format_lacks_it(path):
    assert run("broadcast", "add", "brain.safetensors", "1", "-o", path).returncode == 0
    saved = np.load(path) if path == "out.npy" else load_file(path)["values"]
    assert saved.dtype.name == ("float32" if path == "out.npy" else "bfloat16")
    assert saved.tolist() == [[1.5, 2, 2.5], [4, 3.5, 1]]
