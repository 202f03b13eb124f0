"""Every op that sums floats, against exact fractions."""

import pickle

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import twinops
from exact import total, totals

CELLS = 4


@st.composite
def samples(draw):
    """Cells, and terms whose exponents have any spread. Some cancel."""
    dtype = np.dtype(
        draw(st.sampled_from([np.float16, ml_dtypes.bfloat16, np.float32, np.float64]))
    )
    info, random = ml_dtypes.finfo(dtype), np.random.default_rng(draw(st.integers(0, 2**32)))
    size = draw(st.sampled_from([0, 1, 5, 40, 300]))
    least = draw(st.integers(info.minexp - info.nmant, info.maxexp - 1))
    exponents = random.integers(least, draw(st.integers(least + 1, info.maxexp)), size)
    sizes = random.uniform(-1, 1, size) if draw(st.booleans()) else random.choice([-1.0, 1.0], size)
    terms = np.ldexp(sizes, exponents).astype(dtype)
    terms[: size // 3] = -terms[size - size // 3 :]
    special = draw(st.lists(st.sampled_from([np.inf, -np.inf, np.nan, info.max]), max_size=2))
    terms = np.concatenate([terms, np.array(special, dtype)])
    return random.integers(0, CELLS, len(terms)), terms


def assert_same_numbers(found, expected):
    assert found.dtype == expected.dtype
    np.testing.assert_array_equal(found.astype(np.float64), expected.astype(np.float64))


@given(samples())
def test_one_call(samples):
    cells, terms = samples
    own, wide = (totals(cells, terms, CELLS, dtype) for dtype in (terms.dtype, np.float64))
    assert_same_numbers(twinops.histogram(cells, CELLS, (0, CELLS), weights=terms)[0], own)
    assert_same_numbers(twinops.histogram(cells, range(CELLS + 1), weights=terms)[0], own)
    assert_same_numbers(twinops.index_add(np.zeros_like(own), 0, cells, terms), own)
    assert_same_numbers(twinops.bincount(cells, terms, CELLS), wide)
    assert_same_numbers(twinops.histogramdd([cells], CELLS, [(0, CELLS)], weights=terms)[0], wide)
    assert_same_numbers(twinops.confusion_matrix(cells, cells, CELLS, terms).diagonal(), wide)
    assert_same_numbers(twinops.sum(terms), total(terms, terms.dtype))
    assert_same_numbers(twinops.sum(terms, dtype=np.float32), total(terms, np.float32))
    columns = np.stack([terms] * 20, axis=1)
    assert_same_numbers(twinops.sum(columns, 0), np.full(20, total(terms, terms.dtype)))


@given(samples(), st.integers(0, 300))
def test_accumulators_over_merges_and_pickles(samples, cut):
    cells, terms = samples
    histograms = [twinops.HistogramAccumulator(range(CELLS + 1), dtype="int64") for _ in range(2)]
    matrices = [twinops.ConfusionAccumulator(CELLS) for _ in range(2)]
    for k, part in enumerate([slice(cut), slice(cut, None)]):
        histograms[k].update(cells[part], terms[part])
        matrices[k].update(cells[part], cells[part], terms[part])
    histogram, matrix = (
        ours.to("cpu").merge(pickle.loads(pickle.dumps(theirs)))
        for ours, theirs in (histograms, matrices)
    )
    assert_same_numbers(histogram.histogram()[0], totals(cells, terms, CELLS, terms.dtype))
    assert_same_numbers(matrix.counts().diagonal(), totals(cells, terms, CELLS, np.float64))


def test_inputs_that_trip_other_libraries():
    weights = np.float32([2**26, 0.25, 0.5, 1])
    sums, _ = twinops.histogram(np.float32([0.5, 2, 2.5, 7]), [0, 1, 3, 10], weights=weights)
    assert sums.tolist() == [67108864, 0.75, 1]
    assert twinops.scatter_nd(np.float32([0]), [[0]] * 4, [2**25, 1, -(2**25), 1], "add") == [2]
    assert twinops.astype(np.float64(2049 + 2**-30), np.float16) == 2050
    with pytest.raises(ValueError, match="bincount: the value 9223372036854775807"):
        twinops.bincount([3, 2**63 - 1])


def test_int_weights_are_exact_and_wrap():
    weights = np.array([2**62 + 1, 2**62, 2**62 + 1])
    assert twinops.bincount([0, 1, 1], weights).tolist() == [2**62 + 1, 1 - 2**63]
