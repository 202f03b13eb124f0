"""Edges, rules, densities, axes and dimensions, against NumPy."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import twinops
from support import DTYPES, FLOATS, INTS, arrays, assert_same

NUMBERS = INTS + FLOATS
SEEDS = st.integers(0, 2**32)


def data(seed, dtype, shape):
    random = np.random.default_rng(seed)
    values = random.choice([random.normal, random.gumbel, random.uniform])(
        40, 55, shape
    ) / random.choice([1, 7])
    return (np.clip(values, 0, 127) if dtype in INTS else values).astype(dtype)


def assert_all_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert_same(ours, theirs)


@given(arrays(NUMBERS), arrays(NUMBERS, st.tuples(st.integers(2, 6))))
def test_given_edges(x, edges):
    edges = np.sort(np.nan_to_num(edges.astype(edges.dtype.name)))
    # NumPy compares these two as floats.
    if np.result_type(x, edges).kind == "f" and x.dtype.kind in "iu" and edges.dtype.kind in "iu":
        x, edges = x.astype(np.float64), edges.astype(np.float64)
    assert_all_same(twinops.histogram(x, edges), np.histogram(x, edges))


@given(
    SEEDS,
    st.sampled_from(NUMBERS),
    st.sampled_from([0, 1, 2, 30, 2000]),
    st.sampled_from([None, (3, 60)]),
)
@pytest.mark.parametrize("rule", ["auto", "fd", "sturges", "sqrt", "rice"])
def test_rules(rule, seed, dtype, size, range):
    x = data(seed, dtype, size)
    try:
        expected = np.histogram(x, rule, range)
    except ValueError:
        with pytest.raises(ValueError, match="bins"):
            twinops.histogram(x, rule, range)
    else:
        assert_all_same(twinops.histogram(x, rule, range), expected)


def test_a_rule_divides_a_given_range_in_its_own_type():
    x = np.float16([-0.1, 0.1, 0, 0.05, 0.02, 0.03])
    for ends in ((-1.5, 40.0), np.float16([-1.5, 40]), np.float32([-1.5, 40])):
        assert_all_same(twinops.histogram(x, "rice", ends), np.histogram(x, "rice", ends))


@given(SEEDS, st.sampled_from(NUMBERS), st.sampled_from([7, [0, 1, 20, 127]]), st.booleans())
def test_densities(seed, dtype, bins, is_weighted):
    x = data(seed, dtype, 50)
    weights = np.arange(50.0) if is_weighted else None
    assert_all_same(
        twinops.histogram(x, bins, None, True, weights), np.histogram(x, bins, None, True, weights)
    )


@given(
    SEEDS,
    st.sampled_from(NUMBERS),
    st.sampled_from([0, -1, (0, 2), (0, 1, 2), ()]),
    st.sampled_from([None, (3, 60)]),
)
def test_each_slice_has_numpys_histogram(seed, dtype, axis, range):
    x = data(seed, dtype, (5, 3, 7))
    counts, edges = twinops.histogram(x, 4, range, axis=axis)
    slices = np.moveaxis(x, axis, np.arange(-np.size(axis), 0))
    for at in np.ndindex(counts.shape[:-1]):
        assert_all_same(
            (counts[at], edges if range else edges[at]), np.histogram(slices[at], 4, range)
        )


@given(
    SEEDS,
    st.sampled_from(NUMBERS),
    st.sampled_from([4, (3, 5), ([0, 5, 90], 3), [1.5, 9, 11, 80]]),
    st.sampled_from([None, [(0, 50), (7.5, 99)], [None, (0, 64)]]),
    st.sampled_from([0, 1, 200]),
    st.booleans(),
)
def test_two_dimensions(seed, dtype, bins, range, size, density):
    x, y = data(seed, dtype, (2, size))
    counts, *edges = twinops.histogram2d(x, y, bins, range, density)
    with np.errstate(invalid="ignore"):
        expected, *expected_edges = np.histogram2d(x, y, bins, range, density)
    np.testing.assert_array_equal(counts, expected)
    assert_all_same(edges, expected_edges)


@given(SEEDS, st.integers(1, 5), st.sampled_from(["float32", "float64", "int16"]))
def test_more_dimensions(seed, dimensions, dtype):
    table, weights = data(seed, dtype, (100, dimensions)), np.arange(100, dtype=np.float32)
    expected, expected_edges = np.histogramdd(table, 3, weights=weights)
    for sample in (table, list(table.T)):
        counts, edges = twinops.histogramdd(sample, 3, weights=weights)
        assert_all_same([counts, *edges], [expected, *expected_edges])


@given(
    SEEDS, st.sampled_from([dtype for dtype in DTYPES if dtype not in FLOATS]), st.integers(0, 200)
)
def test_bincount(seed, dtype, minlength):
    x = data(seed, dtype, seed % 50)
    assert_same(
        twinops.bincount(x, minlength=minlength), np.bincount(x.astype(int), minlength=minlength)
    )


def test_an_accumulator_with_an_axis():
    batches = [data(seed, "float32", (seed + 1, 3, 9)) for seed in range(3)]
    totals = twinops.HistogramAccumulator(5, (0, 50), "float32", axis=(0, -1))
    for batch in batches:
        fresh = twinops.HistogramAccumulator(5, (0, 50), "float32", axis=(-1, 0))
        totals.merge(fresh)
        fresh.update(batch)
        totals = pickle.loads(pickle.dumps(totals)).merge(fresh)
    assert_all_same(
        totals.histogram(), twinops.histogram(np.concatenate(batches), 5, (0, 50), axis=(0, 2))
    )


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: twinops.histogram(x, [2, 1]), ValueError, "histogram: the edges must not fall"),
        (lambda x: twinops.histogram(x, [[1, 2]]), ValueError, "on one axis"),
        (lambda x: twinops.histogram(x, "scott"), ValueError, "must be auto, fd"),
        (lambda x: twinops.histogram(x, "auto", axis=0), ValueError, "no weights and no axes"),
        (lambda x: twinops.histogram(x, weights=[1]), ValueError, r"\[3\] and \[1\]"),
        (lambda x: twinops.histogram(x, axis=1), np.exceptions.AxisError, "axis 1"),
        (lambda x: twinops.histogramdd([x, x], [3]), ValueError, "each of the 2 coordinates"),
        (lambda x: twinops.histogramdd([x] * 9), ValueError, "1 to 8 coordinates, not 9"),
        (lambda x: twinops.histogram2d(x, x[1:]), ValueError, "histogram2d: "),
        (lambda x: twinops.bincount(x / 2), TypeError, "bincount: x must hold ints"),
        (lambda x: twinops.bincount(-x), ValueError, r"-1 at position \[1\]"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(np.arange(3))
