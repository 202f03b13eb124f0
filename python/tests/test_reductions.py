"""Reductions, quantiles and casts, against NumPy."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import twinops
from exact import nearest
from support import DTYPES, FLOATS, INTS, arrays, assert_same

FILLED = hnp.array_shapes(min_dims=0, max_dims=3, max_side=7)


def any_axes(x):
    return st.none() | hnp.valid_tuple_axes(x.ndim)


@given(arrays(DTYPES, FILLED), st.data(), st.booleans())
def test_reductions(x, data, keepdims):
    axes = data.draw(any_axes(x))
    for name in ["min", "max", *([] if x.dtype.kind == "f" else ["sum"])]:
        ours, theirs = (
            getattr(library, name)(x, axes, keepdims=keepdims) for library in (twinops, np)
        )
        assert_same(ours, theirs)
    axis = data.draw(st.sampled_from([None, *range(-x.ndim, x.ndim)]))
    assert_same(twinops.argmin(x, axis, keepdims=keepdims), np.argmin(x, axis, keepdims=keepdims))
    assert_same(twinops.argmax(x, axis, keepdims=keepdims), np.argmax(x, axis, keepdims=keepdims))


def test_dtype_and_out():
    x = np.int8([[100, 100], [1, 2]])
    for dtype in ("int8", "bool", "float32", "uint16"):
        assert_same(twinops.sum(x, 1, dtype), np.sum(x, 1, dtype))
    out = np.zeros(2, np.float64)
    assert twinops.sum(np.float32([[2**24, 1], [0, 0]]), 1, out=out) is out
    assert out.tolist() == [2**24 + 1, 0]
    with pytest.raises(TypeError, match="max: out must be int8, not float64"):
        twinops.max(x, 1, out)
    assert not {"sum", "min", "max"} & set(twinops.__all__)


LEVELS = (
    st.floats(0, 1)
    | st.sampled_from([0, 1, 0.5, np.float64(0.3)])
    | st.lists(st.floats(0, 1), max_size=4)
)


@given(arrays([*FLOATS, "uint8", "uint32", "uint64"], FILLED), LEVELS, st.data(), st.booleans())
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_quantiles(x, q, data, keepdims):
    axes = data.draw(any_axes(x))
    expected = np.quantile(x.astype(x.dtype.name), q, axes, keepdims=keepdims)
    assert_same(twinops.quantile(x, q, axes, keepdims=keepdims), expected[()])


@pytest.mark.parametrize("dtype", ["int16", "int64", *FLOATS])
def test_quantiles_of_long_rows(dtype):
    x = (np.random.default_rng(0).normal(size=(3, 70_001)) * 999).astype(dtype)
    for q in (0.5, 0.123, [[0, 0.01], [0.77, 1.0]]):
        assert_same(twinops.quantile(x, q, 1), np.quantile(x, q, 1))


def cast_by_rule(value, dtype):
    if dtype.kind == "b":
        return value != 0
    if dtype.kind not in "iu":
        return nearest(Fraction(value), dtype) if math.isfinite(value) else value
    least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
    if isinstance(value, float):
        return 0 if math.isnan(value) else int(max(least, min(greatest, value)))
    return (value - least) % 2 ** (8 * dtype.itemsize) + least


@pytest.mark.parametrize("source", [*DTYPES, "bfloat16"])
def test_casts_between_all_dtypes(source):
    random = np.random.default_rng(0)
    source = np.dtype(ml_dtypes.bfloat16 if source == "bfloat16" else source)
    with np.errstate(all="ignore"):
        noise = random.integers(
            0, 2 if source.kind == "b" else 256, 100 * source.itemsize, np.uint8
        )
        usual = np.ldexp(random.normal(size=200), random.integers(-30, 66, 200)).astype(source)
        x = np.concatenate([noise.view(source), usual])
        values = (
            x if source.name in INTS else x.astype(np.float64 if "float" in source.name else int)
        ).tolist()
        for target in map(np.dtype, [*DTYPES, ml_dtypes.bfloat16]):
            expected = np.array([cast_by_rule(value, target) for value in values], target)
            found = twinops.astype(x, target)
            assert found.dtype == target
            wide = np.float64 if "float" in target.name else target
            np.testing.assert_array_equal(found.astype(wide), expected.astype(wide))
