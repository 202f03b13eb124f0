"""Labels and codes in the forms that people have them."""

import pickle

import numpy as np
import pytest
from sklearn import metrics

import twinops
from support import FLOATS


@pytest.mark.parametrize("ignored", [0, 2, 4])
def test_an_ignored_class_is_scored_as_if_left_out_of_labels(ignored):
    y_true, y_pred = np.random.default_rng(ignored).integers(5, size=(2, 200))
    totals = twinops.ConfusionAccumulator(5, ignored)
    totals.update(y_true, y_pred)
    y_true, y_pred = y_true[y_true != ignored], y_pred[y_true != ignored]
    others = [label for label in range(5) if label != ignored]
    references = {
        "precision": metrics.precision_score,
        "recall": metrics.recall_score,
        "f1": metrics.f1_score,
        "iou": metrics.jaccard_score,
    }
    pickled = pickle.loads(pickle.dumps(totals.metrics()))
    for scores in (totals.metrics(), twinops.Metrics(totals.counts(), ignored), pickled):
        for name, reference in references.items():
            each = reference(y_true, y_pred, labels=others, average=None)
            np.testing.assert_allclose(getattr(scores, name)(), np.insert(each, ignored, np.nan))
            for average in ("macro", "micro", "weighted"):
                mean = reference(y_true, y_pred, labels=others, average=average)
                assert getattr(scores, name)(average) == pytest.approx(mean)
        assert scores.accuracy() == metrics.accuracy_score(y_true, y_pred)
        assert scores.kappa() == pytest.approx(metrics.cohen_kappa_score(y_true, y_pred))
        assert scores.matthews() == pytest.approx(metrics.matthews_corrcoef(y_true, y_pred))


@pytest.mark.parametrize("dtype", FLOATS)
def test_whole_floats_are_labels(dtype):
    y_pred = np.array([0, 1, 0], dtype)
    assert twinops.confusion_matrix([[0], [1], [1]], y_pred).tolist() == [[1, 0], [1, 1]]
    totals = twinops.ConfusionAccumulator(2)
    totals.update_scores(y_pred[:, None], [[1, 0], [1, 0], [1, 0]])
    with pytest.raises(ValueError, match=r"0.5 at position \[1\] of the predictions of batch 1"):
        totals.update([0, 1], np.array([0, 0.5], dtype))
    assert totals.counts().tolist() == [[2, 0], [1, 0]]


def test_a_negative_label_points_to_ignore_label():
    with pytest.raises(ValueError, match=r"negative.*ignore_label") as error:
        twinops.confusion_matrix([0, -1], [0, 1])
    assert "8388608" not in str(error.value)


def test_hashes_and_single_queries():
    codes, hashes = np.uint8([[0, 0], [255, 1], [3, 0]]), [0, 2**64 - 1, 3]
    for query in (codes[2], [3, 0]):
        assert twinops.hamming_search(codes, query, 2)[1].tolist() == [2, 0]
    for kept in (hashes, np.uint64(hashes)):
        assert twinops.hamming_search(kept, hashes[2:], 2)[1].tolist() == [[2, 0]]
        assert twinops.hamming_search(kept, 3, 2)[0].tolist() == [0, 2]
        assert twinops.hamming_pairs(kept, [1]).tolist() == [[1], [63], [1]]
    assert (twinops.hamming(2**64 - 1, 1), twinops.hamming(-1, 1)) == (63, 63)
    for x, y in ((2**64, 1), (np.uint8(1), 256), (2**63, -1)):
        with pytest.raises(OverflowError, match="out of bounds"):
            twinops.hamming(x, y)


def test_signed_against_unsigned_is_exact_under_every_name():
    x, y = np.int64([2**62, -1]), np.uint64([2**62 + 1, 2**64 - 1])
    for op in ("less", "LessThan", "differs", "match_condition:2", "match_condition:1:0.5"):
        assert twinops.binary_op(op, x, y).tolist() == [True, True]


def test_the_ignored_label_may_be_a_whole_float():
    labels = np.float32([0, 1, 255])
    matrix = twinops.confusion_matrix(labels, [0, 1, 1], ignore_label=labels.max())
    assert matrix.tolist() == [[1, 0], [0, 1]]
    assert np.isnan(twinops.Metrics(matrix, 1.0).iou()[1])
    with pytest.raises(ValueError, match=r"whole number, not 0\.5"):
        twinops.ConfusionAccumulator(2, 0.5)


def test_a_vast_float_label_is_named_as_it_is():
    with pytest.raises(ValueError, match=r"-3\.4028235e38 at position \[1\]"):
        twinops.confusion_matrix(np.float32([0, -3.4028235e38]), [0, 1], 2)
