"""A histogram's range, of any types or from the finite values, against NumPy."""

import pickle
import warnings

import numpy as np
import pytest

import twinops
from support import DTYPES, FLOATS, INTS, assert_same
from twinops import HistogramAccumulator

END_TYPES = [int, float, *(np.dtype(name).type for name in INTS + FLOATS)]


def draw_case(rng, dtype):
    """Data on and around the ends and edges of a range, often near the limits of precision."""
    centre = rng.choice([0, 0, 0, 1, -3, 100, 2000, 2**24, 2**60]) * rng.choice([1, 1, 0.1])
    width = rng.choice([0, 0.3, 1.7, 20, 100, 3000, 1e5])
    types = [END_TYPES[i] for i in rng.integers(len(END_TYPES), size=2)]
    types = [types[0]] * 2 if rng.random() < 0.5 else types
    ends = (centre + 0.7, centre + 0.7 + width)
    ends = [
        kind(end) + kind(rng.integers(2) * (width > 9))
        for kind, end in zip(types, ends, strict=True)
    ]
    bins = int(rng.choice([1, 2, 3, 10, 37, 300, 1000]))
    edges = np.histogram_bin_edges(np.zeros(0, dtype), bins, ends)
    near = np.concatenate([edges.astype(dtype), [np.array(end).astype(dtype) for end in ends]])
    if dtype == "bool":
        return near, bins, ends
    bits = near.view(f"u{near.itemsize}")
    x = np.concatenate([bits - 1, bits, bits + 1]).view(dtype)
    return np.tile(x, rng.choice([1, 1, 100])), bins, ends


@pytest.mark.parametrize("dtype", DTYPES)
def test_ends_of_any_types_give_numpys_counts_and_edges(dtype):
    rng, compared = np.random.default_rng(DTYPES.index(dtype)), 0
    for _ in range(400):
        try:
            with warnings.catch_warnings(action="ignore"):
                x, bins, ends = draw_case(rng, dtype)
                expected = np.histogram(x, bins, ends)
        except (IndexError, OverflowError, ValueError):
            continue
        if not np.isfinite(expected[1]).all():
            continue
        totals = HistogramAccumulator(bins, ends, dtype)
        totals.update(x)
        for found in (
            twinops.histogram(x, bins, ends),
            pickle.loads(pickle.dumps(totals)).histogram(),
        ):
            for ours, theirs in zip(found, expected, strict=True):
                np.testing.assert_array_equal(ours, theirs, f"{bins} in {ends!r}", strict=True)
        assert sum(totals.outliers()) == x.size - expected[0].sum()
        compared += 1
    assert compared > 80


@pytest.mark.parametrize("pack", [tuple, np.array, lambda ends: [np.array(end) for end in ends]])
def test_the_datas_own_extremes_give_the_automatic_bins(pack):
    x = np.float32([0.1, 0.2, 0.3])
    assert twinops.histogram(x, 2, pack((x.min(), x.max())))[0].tolist() == [2, 1]


def test_f16_as_f32_widens_the_ends_too():
    x = np.float16([0.1, 0.2, 0.7])
    found = twinops.histogram(x, 5000, (x.min(), x.max()), f16_as_f32=True)
    assert_same(found[1], np.histogram(x.astype(np.float32), 5000)[1])


def test_accumulators_merge_when_their_edges_are_equal():
    def made(low, high):
        return HistogramAccumulator(4, (low, high), np.float32, counts=[1, 0, 0, 0])

    assert made(0, 8).merge(made(np.float32(0), np.int64(8))).histogram()[0][0] == 2
    with pytest.raises(ValueError, match="same options"):
        made(0.1, 0.7).merge(made(np.float64(0.1), np.float64(0.7)))


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_range_of_the_finite_values(dtype):
    x = np.array([-np.inf, 0, np.nan, 1, 4, np.inf], dtype)
    with pytest.raises(ValueError, match="finite"):
        twinops.histogram(x, 2)
    assert twinops.histogram(x, 2, finite=True)[0].tolist() == [2, 1]
    assert twinops.histogram(x, 2, (0, 2), finite=True)[0].tolist() == [1, 1]
    assert twinops.min_max(x, finite=True).tolist() == [0, 4]
    assert twinops.min_max(x[:1], finite=True).size == 0
    totals = HistogramAccumulator(2, range_of=x, finite=True)
    totals.update(x)
    assert (totals.histogram()[0].tolist(), totals.outliers()) == ([2, 1], (1, 1, 1))


def test_long_double_ends_are_not_narrowed_to_the_data():
    x, ends = np.float32([0.7, 1, 1.1]), (np.longdouble("0.7"), np.longdouble("1.1"))
    np.testing.assert_array_equal(twinops.histogram(x, 2, ends)[0], np.histogram(x, 2, ends)[0])
