"""What the wheel returns, and the words that it takes as arguments."""

from pathlib import Path

import numpy as np
import pytest

import twinops

BINARY_OPS = Path(__file__).with_name("binary_ops.txt").read_text().splitlines()


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


def test_histograms():
    x = np.float32([0, 1, 4])
    assert_same(twinops.histogram(x, 2), (np.int64([2, 1]), np.float32([0, 2, 4])))
    assert_same(twinops.min_max(x), np.float32([0, 4]))


def test_confusion_matrices():
    assert_same(twinops.confusion_matrix([0, 1], [1, 1]), np.int64([[0, 1], [0, 1]]))
    weighted = twinops.confusion_matrix([0, 1], [1, 1], sample_weight=np.float32([0.5, 2]))
    assert_same(weighted, np.float64([[0, 0.5], [0, 2]]))


def test_gather():
    assert_same(twinops.gather_nd(np.int16([[1, 2], [3, 4]]), [[1, -1]]), np.int16([4]))


def test_codes():
    codes = twinops.pack_bits([[1.0, -1.0], [1.0, 1.0]])
    assert_same(codes, np.uint8([[0x80], [0xC0]]))
    assert_same(twinops.hamming(codes, codes[::-1]), np.int64(2))
    assert_same(twinops.hamming_rows(codes, codes[:1]), np.int32([0, 1]))
    assert_same(twinops.hamming_pairs(codes, codes[:1]), np.int32([[0], [1]]))
    nearest = twinops.hamming_search(codes, codes[1:], 2)
    assert_same(nearest, (np.int32([[0, 1]]), np.int64([[1, 0]])))


def test_out_is_filled_and_returned():
    out = np.zeros(2, np.int8)
    assert twinops.add(np.int8([1, 2]), 1, out) is out
    assert out.tolist() == [2, 3]


@pytest.mark.parametrize("row", BINARY_OPS)
def test_a_binary_op_has_both_its_names(row):
    name, libnd4j_name, family, _ = row.split()
    x = np.array([1, 2, 3], np.int32 if family == "Int" else np.float32)
    assert_same(twinops.binary_op(name, x, 2), twinops.binary_op(libnd4j_name, x, 2))


def test_metrics():
    totals = twinops.ConfusionAccumulator(2, counts=[[1, 1], [0, 2]])
    assert_same(totals.counts(), np.int64([[1, 1], [0, 2]]))
    metrics = totals.metrics()
    assert isinstance(metrics, twinops.Metrics)
    assert_same(metrics.recall(), np.float64([0.5, 1]))
    assert_same(metrics.support(), np.float64([2, 2]))
    assert_same((metrics.accuracy(), metrics.kappa()), (0.75, 0.5))
    for average in ("macro", "micro", "weighted"):
        assert_same(metrics.recall(average), 0.75)
    for over, sums in {"true": [[2], [2]], "pred": [1, 3], "all": 4}.items():
        assert_same(metrics.normalized(over), totals.counts() / sums)


def test_a_histogram_accumulator():
    totals = twinops.HistogramAccumulator(2, (0, 4), "float32", counts=[1, 1], outliers=(1, 0, 0))
    assert_same(totals.histogram(), (np.int64([1, 1]), np.float32([0, 2, 4])))
    assert_same(totals.outliers(), twinops.Outliers(1, 0, 0))
    assert totals.outliers()._asdict() == {"nan": 1, "underflow": 0, "overflow": 0}
    assert isinstance(totals.quantiles(0.5), float)
    assert totals.quantiles([[0.25, 0.75]]).shape == (1, 2)


def test_the_cpu_is_the_first_device():
    assert twinops.devices()[:1] == ["cpu"]
