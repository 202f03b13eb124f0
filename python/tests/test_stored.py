"""An example of each pickle format that no release has pinned yet. They are never written again."""

import pickle
from pathlib import Path

import numpy as np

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
