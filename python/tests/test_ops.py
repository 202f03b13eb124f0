"""The other ops against NumPy and scikit-learn."""

import warnings
from typing import Any

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from sklearn.metrics import confusion_matrix

import twinops
from support import DTYPES, FLOATS, INTS, arrays, assert_same

SIDES = st.integers(0, 6)


def native(array: Any) -> Any:
    return array.astype(array.dtype.newbyteorder("="))


def distances(x: Any, y: Any) -> Any:
    unsigned = (x ^ y).astype(f"u{x.itemsize}")
    return np.bitwise_count(unsigned).sum(axis=-1, dtype=np.int32)


@given(
    arrays(["bool", *INTS])
    | arrays(FLOATS, elements=st.floats(-1000, 1000, width=16, allow_subnormal=False)),
    st.integers(1, 40),
    st.none() | st.tuples(st.floats(-100, -1), st.integers(1, 100)),
)
def test_histogram(x: Any, bins: int, limits: Any) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            expected = np.histogram(native(x), bins, limits)
    except ValueError:
        with pytest.raises(ValueError, match="distinct"):
            twinops.histogram(x, bins, limits)
        return
    for found, wanted in zip(twinops.histogram(x, bins, limits), expected, strict=True):
        assert_same(found, wanted)


def test_histogram_of_a_list_has_ten_bins() -> None:
    assert_same(twinops.histogram([1, 2, 2, 9])[0], np.histogram([1, 2, 2, 9])[0])


@given(
    arrays(["bool", *INTS]) | arrays(FLOATS, elements={"allow_nan": False, "allow_infinity": False})
)
def test_min_max(x: Any) -> None:
    assert_same(twinops.min_max(x), np.array([x.min(), x.max()] if x.size else [], native(x).dtype))


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.data(), st.integers(1, 30), st.sampled_from([None, "int16", "float32"]))
def test_confusion_matrix(data: st.DataObject, length: int, weight_type: str | None) -> None:
    y_true, y_pred = (data.draw(arrays(INTS, length, st.integers(0, 5))) for _ in range(2))
    weights = weight_type and data.draw(arrays([weight_type], length, st.integers(1, 99)))
    classes = data.draw(st.none() | st.integers(6, 8))
    labels = range(classes or int(max(y_true.max(), y_pred.max())) + 1)
    expected = confusion_matrix(
        y_true.astype(int), y_pred.astype(int), labels=labels, sample_weight=weights
    )
    found = twinops.confusion_matrix(y_true, y_pred, classes, weights)
    assert_same(found, expected.astype(float if weight_type == "float32" else int))


def test_confusion_matrix_drops_samples_only_when_asked() -> None:
    y_true, y_pred, expected = [0, 1, -100], [0, 0, 1], np.array([[1, 0], [1, 0]])
    assert_same(twinops.confusion_matrix(y_true, y_pred, ignore_label=-100), expected)
    assert_same(twinops.confusion_matrix(y_true, y_pred, 2, skip_out_of_range=True), expected)
    with pytest.raises(ValueError, match=r"-100 at position \[2\]"):
        twinops.confusion_matrix(y_true, y_pred, 2)


@given(arrays(DTYPES, hnp.array_shapes(min_dims=2, max_dims=4, min_side=2)), st.data())
def test_gather_nd(table: Any, data: st.DataObject) -> None:
    batch_dims = data.draw(st.integers(0, 1))
    depth = data.draw(st.integers(1, table.ndim - batch_dims))
    shape = (len(table), 3, depth)
    indices = data.draw(
        arrays(INTS[:4], shape, st.integers(-2, 1)) | arrays(INTS[4:7], shape, st.integers(0, 1))
    )
    batch = [np.arange(len(table))[:, None]] * batch_dims
    expected = native(table)[(*batch, *np.moveaxis(indices, -1, 0))]
    assert_same(twinops.gather_nd(table, indices, batch_dims), expected)


@given(st.sampled_from(INTS), SIDES, SIDES, st.integers(1, 9), st.integers(1, 8), st.data())
def test_hamming(dtype: str, n: int, m: int, length: int, k: int, data: st.DataObject) -> None:
    codes, others, queries = (data.draw(arrays([dtype], (rows, length))) for rows in (n, n, m))
    assert_same(twinops.hamming(codes, others), distances(codes, others).sum())
    assert_same(twinops.hamming_rows(codes, others), distances(codes, others))
    pairs = distances(queries[:, None], codes)
    assert_same(twinops.hamming_pairs(queries, codes), pairs)

    padded = np.pad(pairs, ((0, 0), (0, k)), constant_values=2**31 - 1)
    order = np.argsort(padded, axis=1, kind="stable")[:, :k]
    nearest, ids = twinops.hamming_search(codes, queries, k)
    assert_same(nearest, np.take_along_axis(padded, order, axis=1))
    assert_same(ids, np.where(order < n, order, -1))


@given(arrays(DTYPES, hnp.array_shapes(min_side=0, max_side=19, max_dims=2)))
def test_pack_bits(x: Any) -> None:
    assert_same(twinops.pack_bits(x), np.packbits(x > 0, axis=-1))
