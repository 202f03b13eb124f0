"""Workload descriptions, in the format that workloads.json documents."""

from __future__ import annotations

import copy
import json
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Spec = dict[str, Any]

FOLDER = Path(__file__).resolve().parents[1]
SUITES = {"ops": "workloads.json", "pipelines": "pipelines.json"}
UPDATES = ("scores_update", "confusion_update", "histogram_update")
FEW_QUERIES = 64  # Shrinking a search leaves this many, or it would be another kind of work.


def load(only: str = "", suites: Iterable[str] = ("ops",)) -> list[Spec]:
    """The workloads whose id the regular expression `only` matches."""
    files = (json.loads((FOLDER / SUITES[suite]).read_text()) for suite in suites)
    return [spec for file in files for spec in file["workloads"] if re.search(only, spec["id"])]


def matching(specs: Iterable[Spec]) -> str:
    """The regular expression that selects just these."""
    return f"^({'|'.join(spec['id'] for spec in specs)})$"


def is_pipeline(spec: Spec) -> bool:
    return spec["op"] in (*UPDATES, "hamming_search", "pack_bits")


def runs_on(spec: Spec, device: str) -> bool:
    return device != "cpu" or spec["measure"] != "streaming"


def updates(spec: Spec) -> int:
    """How many calls of the library make up the workload."""
    batch: int | None = spec["params"].get("batch")
    return int(spec["inputs"]["labels"]["shape"][0]) // batch if batch else 1


def is_float(dtype: str) -> bool:
    return "f" in dtype


def item_size(dtype: str) -> int:
    return 1 if dtype == "bool" else int(dtype.lstrip("bfiu")) // 8


def byte_size(operand: Spec) -> int:
    return math.prod(map(int, operand["shape"])) * item_size(operand["dtype"])


def axes(operand: Spec) -> list[int]:
    """The permutation that turns an input's storage into the view that the op receives."""
    return list(operand.get("permute", range(len(operand["shape"]))))


def twinops_output(spec: Spec) -> Spec:
    """The workload's output as twinops gives it: float weights are summed in f64."""
    output: Spec = spec["output"]
    weighted = "weights" in spec["inputs"] and is_float(output["dtype"])
    return {**output, "dtype": "f64"} if weighted else output


def shrunk(spec: Spec, factor: int) -> Spec:
    """The workload with about 1/`factor` of its data. Latency workloads stay as they are."""
    if factor == 1 or spec["measure"] == "latency":
        return spec
    original, spec = spec, copy.deepcopy(spec)
    inputs, output, params = spec["inputs"], spec["output"], spec["params"]

    def cut(lengths: list[int], axis: int = 0) -> None:
        lengths[axis] = max(1, round(lengths[axis] / factor))

    def cut_leading(*operands: Spec) -> None:
        for operand in operands:
            cut(operand["shape"], axes(operand)[0])

    match spec["op"], params.get("mode"):
        case "confusion_matrix", _ if byte_size(output) > byte_size(inputs["labels"]):
            # The matrix is most of the data, so it shrinks too.
            params["classes"] = round(params["classes"] / math.sqrt(factor))
            output["shape"] = [params["classes"]] * 2
            for operand in inputs.values():
                operand["distribution"]["high"] = params["classes"]
            cut_leading(*inputs.values())
        case "gather_nd", _:
            cut_leading(*inputs.values(), output)
            picks = inputs["indices"]["distribution"]
            if picks["kind"] == "coordinates":
                cut(picks["extents"])
            elif params["batch_dims"] == 0:
                picks["high"] = inputs["source"]["shape"][axes(inputs["source"])[0]]
        case "hamming", "rows" | "pairs":
            cut_leading(inputs["y"])
            cut(output["shape"], -1)
        case "broadcast", _:
            cut_leading(*(t for t in inputs.values() if len(t["shape"]) == len(output["shape"])))
            cut_leading(output)
        case "scores_update", _ if len(inputs["labels"]["shape"]) == 3:
            for operand in inputs.values():  # There are too few images to cut, so their height is.
                cut(operand["shape"], -2)
        case "confusion_update", _ if "batch" in params:
            for operand in inputs.values():
                operand["shape"] = [max(1, updates(original) // factor) * params["batch"]]
        case "hamming_search", _:
            cut_leading(inputs["codes"])
            count = output["shape"][0]
            count = max(min(count, FEW_QUERIES), count // factor)
            inputs["queries"]["shape"][0] = output["shape"][0] = count
        case "pack_bits", _:
            cut_leading(inputs["x"], output)
        case _:
            cut_leading(*inputs.values())
    return spec
