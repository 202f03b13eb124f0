"""`take` and the scatters, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import twinops
from support import DTYPES, INTS, SHAPES, arrays, assert_same

TABLES = arrays(DTYPES, hnp.array_shapes(max_dims=3, max_side=5))


def indices(data, length, shape):
    dtype = data.draw(st.sampled_from(INTS))
    return data.draw(
        arrays([dtype], shape, st.integers(0 if "u" in dtype else -length, length - 1))
    )


@given(TABLES, st.data())
def test_take(x, data):
    axis, plain = (
        data.draw(st.sampled_from([None, *range(-x.ndim, x.ndim)])),
        x.astype(x.dtype.name),
    )
    picks = indices(data, x.size if axis is None else x.shape[axis], SHAPES)
    assert_same(twinops.take(x, picks, axis), np.take(plain, picks.astype(int), axis))
    if axis is not None:
        shape = [data.draw(st.sampled_from([1, length])) for length in x.shape]
        shape[axis] = 3
        picks = indices(data, x.shape[axis], tuple(shape))
        assert_same(
            twinops.take_along_axis(x, picks, axis),
            np.take_along_axis(plain, picks.astype(int), axis),
        )


@given(TABLES, st.data(), st.sampled_from(["none", "add", "min", "max"]))
def test_scatter_nd(x, data, reduction):
    if reduction == "add" and x.dtype.kind == "f":
        reduction = "none"
    depth = data.draw(st.integers(1, x.ndim))
    tuples = np.stack([indices(data, length, 6).astype(int) for length in x.shape[:depth]], -1)
    updates = data.draw(arrays([x.dtype.name], (6, *x.shape[depth:])))
    combine = {"none": lambda _, new: new, "add": np.add, "min": np.minimum, "max": np.maximum}
    expected, in_place = x.astype(x.dtype.name), x.astype(x.dtype.name)
    for at, update in zip(map(tuple, tuples), updates, strict=True):
        expected[at] = combine[reduction](expected[at], update)
    assert_same(twinops.scatter_nd(x, tuples, updates, reduction), expected)
    assert twinops.scatter_nd(in_place, tuples, updates, reduction, out=in_place) is in_place
    assert_same(in_place, expected)


def test_index_add_undoes_take():
    x, picks = np.arange(24.0).reshape(2, 3, 4), [[2, 0], [2, -1]]
    found = twinops.index_add(np.zeros_like(x), 1, picks, twinops.take(x, picks, 1))
    assert_same(found, x * np.array([1, 0, 3])[:, None])
    assert twinops.index_add(np.uint8([0, 0]), -1, [1, 1], 200).tolist() == [0, 144]


def test_refusals_leave_the_data_alone():
    x = np.arange(3)
    for picks, updates, error, words in [
        ([0, 3], 1, IndexError, r"index_add: index 3 at position \[1\]"),
        ([0.0], 1, TypeError, "indices must hold ints"),
        ([0], 0.5, TypeError, "must be ints"),
        ([0], np.int8([1]), TypeError, "must be int64, as the data is, not int8"),
        ([0], [1, 2], ValueError, "must broadcast"),
    ]:
        with pytest.raises(error, match=words):
            twinops.index_add(x, 0, picks, updates, out=x)
    assert x.tolist() == [0, 1, 2]


def test_a_numpy_int_in_a_list_of_updates_must_fit():
    with pytest.raises(OverflowError, match="300"):
        twinops.scatter_nd(np.uint8([1, 2]), [[0]], [np.int64(300)])
