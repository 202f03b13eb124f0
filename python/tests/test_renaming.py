"""Maps, several ignored labels and misses, against NumPy and scikit-learn."""

import pickle
from typing import Any

import numpy as np
import pytest
from sklearn.metrics import jaccard_score

from twinops import ConfusionAccumulator, Metrics

TABLE = np.array([255, 254, 0, 1, 1, 2, 3], np.uint8)


@pytest.mark.parametrize("table", [TABLE, TABLE.tolist(), dict(enumerate(TABLE))])
@pytest.mark.parametrize("ignored", [[255, 254], {254.0, 255}, np.array([254, 255, 255])])
def test_the_scores_are_those_of_renamed_arrays(table: Any, ignored: Any) -> None:
    y_true, y_pred = np.random.default_rng(0).integers(0, len(TABLE), (2, 500))
    totals = ConfusionAccumulator(
        4, ignored, label_map=table, prediction_map=table, outside_as_miss=True
    )
    totals.update(y_true[:200], y_pred[:200])
    totals = pickle.loads(pickle.dumps(totals))
    totals.update_scores(y_true[200:], np.eye(len(TABLE))[y_pred[200:]])

    kept = TABLE[y_true] < 4
    expected = jaccard_score(
        TABLE[y_true][kept], TABLE[y_pred][kept], labels=range(4), average=None
    )
    own = totals.to("cpu").metrics()
    for scores in (own, pickle.loads(pickle.dumps(own)), Metrics(totals.counts(), 4)):
        np.testing.assert_allclose(scores.iou(), [*expected, np.nan])
        assert scores.iou("macro") == pytest.approx(expected.mean())


def test_several_classes_go_without_scores() -> None:
    totals = ConfusionAccumulator(3, (0, 2))
    totals.update([0, 1, 1, 1, 1, 2], [0, 0, 1, 1, 2, 2], [1, 1, 1, 1, 1, 1.0])
    copy = pickle.loads(pickle.dumps(totals))
    for scores in (pickle.loads(pickle.dumps(copy.metrics())), Metrics(copy.counts(), [0, 2])):
        np.testing.assert_array_equal(scores.iou(), [np.nan, 0.5, np.nan])


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"label_map": {"cat": 0}}, TypeError, "label_map must map ints to ints"),
        ({"prediction_map": [0.5]}, TypeError, "prediction_map must map ints to ints"),
        ({"label_map": 3}, TypeError, "label_map must map ints to ints"),
        ({"label_map": {2**40: 0}}, ValueError, "renames 1099511627776"),
        ({"ignore_label": [1, 0.5]}, ValueError, "whole number"),
        ({"ignore_label": "255"}, TypeError, "ConfusionAccumulator"),
    ],
)
def test_refusals(options: dict[str, Any], error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        ConfusionAccumulator(2, **options)
