"""The broadcasting ops against NumPy's."""

import json
import pickle
from itertools import product
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import twinops
from support import DTYPES, arrays, assert_same, misaligned, read_only

UFUNCS = [name for name in twinops.__all__ if isinstance(getattr(np, name, None), np.ufunc)]
NUMBERS = [True, 0, 3, -1, 200, 2**63 - 1, 0.5, -0.0]


def check(name: str, x: Any, y: Any) -> None:
    """The same result as NumPy's, or the same class of error."""
    try:
        with np.errstate(all="ignore"):
            expected = getattr(np, name)(x, y)
    except (TypeError, OverflowError, ValueError) as error:
        kind = next(k for k in (TypeError, OverflowError, ValueError) if isinstance(error, k))
        with pytest.raises(kind):
            getattr(twinops, name)(x, y)
        return
    found = getattr(twinops, name)(x, y)
    if name in ("power", "arctan2") and expected.dtype.kind == "f":
        limits = np.finfo(expected.dtype)
        rtol, atol = 8 * float(limits.eps), 8 * float(limits.smallest_subnormal)
        np.testing.assert_allclose(found, expected, rtol, atol, strict=True)
    else:
        assert_same(found, expected)


def extremes(dtype: str) -> Any:
    if dtype == "bool":
        return np.array([False, True])
    if np.dtype(dtype).kind == "f":
        return np.array([-np.inf, -2.5, 0, 1, 3, np.finfo(dtype).max, np.nan], dtype)
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array([least, least // 2, 0, 1, 3, most // 2, most // 2 + 1, most - 1, most], dtype)


@pytest.mark.parametrize("name", UFUNCS)
def test_every_pair_of_dtypes(name: str) -> None:
    for x, y in product(map(extremes, DTYPES), repeat=2):
        check(name, x[:, None], y)
    for x, number in product(map(extremes, DTYPES), NUMBERS):
        # NumPy raises to a scalar 0.5 by a square root, which differs at minus infinity.
        check(name, x[1:] if name == "power" else x, number)
        check(name, number, x)
    for first, second in product(NUMBERS, repeat=2):
        check(name, first, second)


@settings(max_examples=400)
@given(st.sampled_from(UFUNCS), st.data())
def test_any_shapes_and_layouts(name: str, data: st.DataObject) -> None:
    shapes = data.draw(hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=4, min_side=0))
    check(name, *(data.draw(arrays(DTYPES, shape)) for shape in shapes.input_shapes))


@pytest.mark.parametrize("name", ["add", "divide", "less", "equal"])
@pytest.mark.parametrize("number", [2**64, -(2**200), 10**400], ids=["wide", "wider", "no float"])
def test_python_ints_of_any_size(name: str, number: int) -> None:
    for dtype in ("uint64", "int8", "float64"):
        check(name, extremes(dtype), number)


def test_lists_and_numpy_scalars() -> None:
    check("add", [[1], [2]], (0.5, 1.5))
    check("add", np.ones(2, np.float32), np.float64(0.1))
    check("add", np.ones(2, np.uint8), np.int64(1000))


def test_bfloat16() -> None:
    x = np.array([1, 2.5, -3], ml_dtypes.bfloat16)
    assert_same(twinops.multiply(x[::-1], x), x[::-1] * x)
    assert_same(twinops.divide(x, 2), np.array([0.5, 1.25, -1.5], ml_dtypes.bfloat16))


def test_all_47_ops_are_reached_by_name() -> None:
    cases = Path(__file__).parents[2] / "tests/conformance/broadcast.jsonl"
    names = {json.loads(line)["op"] for line in cases.read_text().splitlines()}
    assert len(names) == 47
    for name in names:
        dtype = "int32" if "Shift" in name or name.startswith("Int") else "float32"
        x = np.array([1, 2], dtype)
        assert twinops.binary_op(name, x[:, None], x).shape == (2, 2)


def test_binary_op_has_the_librarys_meaning() -> None:
    x = np.array([-7, 7])
    assert_same(twinops.binary_op("divide", x, 2), np.array([-3, 3]))
    assert_same(twinops.binary_op("Mod", x, 2), np.fmod(x, 2))
    assert_same(twinops.binary_op("match_condition:0:1.5", x, 6), np.array([False, True]))
    with pytest.raises(TypeError, match="lower_gamma"):
        twinops.binary_op("lower_gamma", x, x)
    for wrong in ("plus", "match_condition:16"):
        with pytest.raises(ValueError, match=r"not an op|mode"):
            twinops.binary_op(wrong, x, x)


@given(st.sampled_from(["subtract", "divide"]), st.data())
def test_out_may_overlap_the_inputs(name: str, data: st.DataObject) -> None:
    length = data.draw(st.sampled_from([1, 7, 5000]))
    views = st.tuples(st.integers(0, 3), st.sampled_from([1, -1, 2]))
    placements = [data.draw(views) for _ in range(3)]
    found, expected = (np.arange(1.0, 2 * length + 4) ** 2 for _ in range(2))
    for library, memory in ((twinops, found), (np, expected)):
        x, y, out = (memory[start::step][:length] for start, step in placements)
        x, y, out = (np.resize(v, length) if len(v) < length else v for v in (x, y, out))
        assert getattr(library, name)(x, y, out=out) is out
    assert_same(found, expected)


def test_in_place() -> None:
    x = np.arange(9).reshape(3, 3)
    expected = (x + x.T) - (x + x.T)[0]
    twinops.add(x, x.T, out=x)
    twinops.subtract(x, x[0], x)
    assert_same(x, expected)


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (read_only(np.zeros(3)), ValueError, "read-only"),
        (np.lib.stride_tricks.as_strided(np.zeros(1), (3,), (0,)), ValueError, "repeats"),
        (misaligned(np.zeros(3)), ValueError, "aligned"),
        (np.zeros(3, np.dtype(float).newbyteorder()), ValueError, "byte order"),
        (np.zeros((2, 3)), ValueError, "shape"),
        (np.zeros(3, np.float32), TypeError, "must be float64"),
        ([0.0] * 3, TypeError, "must be an array"),
    ],
)
def test_a_bad_out_is_refused(out: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        twinops.add(np.ones(3), 1, out=out)
    assert not np.any(out)


def test_the_functions_can_be_pickled() -> None:
    assert pickle.loads(pickle.dumps(twinops.mod)) is twinops.remainder


@given(st.permutations(range(4)), st.sampled_from(["same", "number", "row", "other order"]))
def test_order_k_lays_the_result_out_as_numpy_does(axes, second):
    x = np.arange(120).reshape(2, 3, 4, 5).transpose(axes)
    y = {"same": x, "number": 2, "row": x[0, 0, 0], "other order": x.copy(order="C")}[second]
    found, expected = twinops.add(x, y, order="K"), np.add(x, y, order="K")
    assert_same(found, expected)
    assert found.strides == expected.strides
    assert twinops.add(x, y).flags.c_contiguous


def test_an_unknown_order_is_refused():
    with pytest.raises(ValueError, match="add: the order must be 'C' or 'K'"):
        twinops.add([1], 2, order="F")
