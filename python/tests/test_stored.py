"""An example of each pickle format that no release has pinned yet. They are never written again."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import twinops


def stored(name):
    return pickle.loads((Path(__file__).parent / "stored" / f"{name}.pickle").read_bytes())


def test_a_histogram_accumulator_of_format_2_keeps_its_typed_range():
    totals = stored("histogram_accumulator_2")
    expected = np.histogram([0.2, 0.25, 0.6], 3, (np.float32(0.1), np.float32(0.7)))
    for ours, theirs in zip(totals.histogram(), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    assert totals.outliers() == twinops.Outliers(nan=1, underflow=1)


def test_metrics_of_format_1_keep_their_ignored_label():
    np.testing.assert_array_equal(stored("metrics_1").iou(), [np.nan, 0.5, 1.0])


def test_accumulators_of_format_3_keep_what_rounding_would_lose():
    histogram, matrix = stored("histogram_accumulator_3"), stored("confusion_accumulator_3")
    histogram.update(np.float32([[0.5, 20]]), np.float32([[-(2**60), 1]]))
    matrix.update([1], [0], [-1e300])
    assert histogram.histogram()[0].tolist() == [[1, 0], [0, 5]]
    assert histogram.outliers() == twinops.Outliers(overflow=1)
    assert matrix.counts().tolist() == [[0, 0], [0.5, 0]]


def test_a_confusion_accumulator_of_format_4_goes_on_renaming():
    totals = stored("confusion_accumulator_4")
    totals.update([7, 8, 3, 255], [5, 9, 0, 0])
    assert totals.counts().tolist() == [[2, 0, 0], [0, 1, 1], [0, 0, 0]]


def test_metrics_of_format_2_keep_their_ignored_labels():
    np.testing.assert_array_equal(stored("metrics_2").iou(), [np.nan, 0.5, np.nan])


def test_the_accumulators_of_classifiers_and_calibration_of_format_1():
    curves, top = stored("curve_accumulator_1"), stored("top_k_accumulator_1")
    curves.update(["no"], np.float32([0.999]))
    assert curves.roc_curve()[2].tolist() == pytest.approx([np.inf, 0.999, 0.74994, -3.00049], 1e-5)
    assert (curves.roc_auc(), top.accuracy(1), top.accuracy(2)) == (0.5, 0.5, 1)
    assert stored("reliability_accumulator_1").calibration_error() == 0.25
    assert stored("quantile_accumulator_1").quantiles(1).tolist() == [1.5, -2]


def test_pickles_with_labels_keep_them():
    totals = stored("confusion_accumulator_5")
    totals.update(["dog"], ["dog"])
    assert totals.counts().tolist() == [[0, 1], [0, 1]]
    assert str(stored("metrics_3")).splitlines()[1].split()[:2] == ["cat", "1.0000"]


def test_a_damaged_state_is_refused_or_usable():
    command = [sys.executable, Path(__file__).with_name("fuzz_pickles.py"), "40"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert result.returncode == 0, result.stderr
    taken, refused = map(int, result.stdout.split())
    assert taken > 0
    assert refused > 0
