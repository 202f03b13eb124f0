"""A classifier's metrics, against scikit-learn's."""

import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import twinops

AVERAGES = ["macro", "weighted", "micro", None]


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


@pytest.fixture(scope="module")
def digits():
    x, y = load_digits(return_X_y=True)
    model = LogisticRegression(max_iter=2000).fit(x[:300], y[:300])
    return y[300:], model.decision_function(x[300:]), model.predict_proba(x[300:])


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "int64", "float64"])
@pytest.mark.parametrize("average", AVERAGES)
def test_areas_equal_scikit_learns(digits, dtype, average):
    y, scores = digits[0], digits[1].astype(dtype)
    wide, hot = scores.astype(float), np.eye(10)[y]
    for name in ("roc_auc", "average_precision"):
        expected = getattr(metrics, f"{name}_score")(hot, wide, average=average)
        for labels in (y, hot, np.array(list("abcdefghij"))[y], y * 2 + 5):
            close(getattr(twinops, f"{name}_score")(labels, scores, average=average), expected)
        if scores.itemsize <= 2:
            (totals := twinops.CurveAccumulator()).update(y, scores)
            close(getattr(totals, f"{name}_bounds")(average), [expected, expected])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("kind", [1, 2], ids=["logits", "probabilities"])
def test_wide_scores_stream_within_tight_bounds(digits, kind, dtype):
    y, scores = digits[0], digits[kind].astype(dtype)
    first, second = twinops.CurveAccumulator(), twinops.CurveAccumulator()
    first.update(y[900:], scores[900:])
    second.update(y[:900], scores[:900])
    totals = pickle.loads(pickle.dumps(first)).merge(second)
    for name in ("roc_auc", "average_precision"):
        lower, upper = getattr(totals, f"{name}_bounds")()
        assert lower - 1e-14 <= getattr(twinops, f"{name}_score")(y, scores) <= upper + 1e-14
        assert upper - lower < 1e-4


@pytest.mark.parametrize("name", ["roc_curve", "precision_recall_curve"])
@pytest.mark.parametrize("drop", [False, True])
def test_curves_equal_scikit_learns(digits, name, drop):
    y, scores = digits[0], digits[1].astype(np.float16)
    expected = getattr(metrics, name)(y == 8, scores[:, 8].astype(float), drop_intermediate=drop)
    (totals := twinops.CurveAccumulator()).update(y, scores)
    words = np.where(y == 8, "eight", "other")
    for found in (
        getattr(twinops, name)(words, scores[:, 8], pos_label="eight", drop_intermediate=drop),
        getattr(totals, name)(8, drop_intermediate=drop),
    ):
        for ours, theirs in zip(found, expected, strict=True):
            close(ours, theirs)


def test_top_k_and_calibration(digits):
    y, logits, probabilities = digits
    for k in (1, 3):
        expected = metrics.top_k_accuracy_score(y, logits, k=k)
        assert twinops.top_k_accuracy_score(y, logits, k=k) == expected
    right = logits.argmax(1) == y
    accuracy, confidence = calibration_curve(right, probabilities.max(1), n_bins=15)
    (totals := twinops.ReliabilityAccumulator(logits=True)).update(y, logits)
    diagram = pickle.loads(pickle.dumps(totals)).diagram()
    used = diagram.counts > 0
    close(diagram.accuracy[used], accuracy)
    np.testing.assert_allclose(diagram.confidence[used], confidence, atol=1e-9)
    expected = np.average(abs(accuracy - confidence), weights=diagram.counts[used])
    assert twinops.expected_calibration_error(y, probabilities) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "y", "chosen"),
    [
        ("average_precision_score", [1, 2, 1, 2, 2], {}),
        ("average_precision_score", [-1, 1, -1, 1, 1], {}),
        ("average_precision_score", [0, 1, 0, 1, 1], {"pos_label": 0}),
        ("average_precision_score", [2, 2, 2, 2, 2], {"pos_label": 2}),
        ("roc_auc_score", [1, 2, 1, 2, 2], {}),
        ("roc_curve", [0, 1, 2, 0, 2], {"pos_label": 2}),
        ("roc_curve", [0, 1, 2, 0, 2], {"pos_label": 1}),
        ("precision_recall_curve", list("abcac"), {"pos_label": "c"}),
    ],
)
@pytest.mark.filterwarnings("ignore:A single label")
def test_the_positive_label_is_scikit_learns(name, y, chosen):
    found, expected = (getattr(it, name)(y, [4, 5, 6, 7, 8], **chosen) for it in (twinops, metrics))
    close(np.r_[found], np.r_[expected])


@pytest.mark.parametrize("y", [[0, 2], ["a", "b"]])
def test_a_positive_label_is_asked_for(y):
    for function in (twinops.average_precision_score, twinops.roc_curve):
        with pytest.raises(ValueError, match="pos_label is 1, but the labels are"):
            function(y, [0.1, 0.2])
    with pytest.raises(ValueError, match=r"label nan at position \[1\]"):
        twinops.roc_curve([2, np.nan], [0.1, 0.2], pos_label=2)


def test_nothing_is_guessed():
    assert twinops.roc_auc_score([0, 1, 0, 1, 1], [40, 41, 42, 43, 44]) == 5 / 6
    assert twinops.roc_auc_score([-1, 1, -1, 1, 1], [40, 41, 42, 43, 44]) == 5 / 6
    assert twinops.top_k_accuracy_score([0, 1], [[7, 7, 7], [7, 7, 7]], k=1) == 0.5
    assert np.isnan(twinops.roc_auc_score([1, 1], [0.1, 0.2]))
    with pytest.raises(ValueError, match=r"^expected_calibration_error: .*not a probability"):
        twinops.expected_calibration_error([0, 1], [0.5, 3.0])
    with pytest.raises(ValueError, match="give labels="):
        twinops.CurveAccumulator().update(["a", "b"], [0.5, 3.0])
    with pytest.raises(ValueError, match=r"'c' at position \[1\]"):
        twinops.CurveAccumulator(labels="ab").update(["a", "c"], [0.5, 3.0])


@pytest.mark.parametrize("fill", [0, 1, np.nan])
def test_string_labels_and_zero_division(fill):
    y, guess, labels = ["b", "a", "c", "a"], ["b", "b", "b", "a"], ["c", "b", "a", "d"]
    for listed in (None, labels, labels[:2]):
        expected = metrics.confusion_matrix(y, guess, labels=listed)
        np.testing.assert_array_equal(twinops.confusion_matrix(y, guess, labels=listed), expected)
    (totals := twinops.ConfusionAccumulator(labels=labels)).update(y, guess)
    scores = pickle.loads(
        pickle.dumps(pickle.loads(pickle.dumps(totals)).metrics(zero_division=fill))
    )
    for average in AVERAGES:
        expected = metrics.precision_recall_fscore_support(
            y, guess, labels=labels, average=average, zero_division=fill
        )
        close([scores.precision(average), scores.recall(average), scores.f1(average)], expected[:3])
    assert str(scores) == twinops.classification_report(y, guess, labels=labels, zero_division=fill)


@pytest.mark.parametrize("kind", ["Curve", "Quantile", "TopK", "Reliability"])
def test_a_damaged_pickle_is_refused_or_still_works(kind):
    totals, rng = getattr(twinops, f"{kind}Accumulator")(), np.random.default_rng(0)
    totals.update(*([[0, 1]] if kind != "Quantile" else []), np.float16([[0.5, 0.2], [0, 1]]))
    restore, (version, options, state) = totals.__reduce__()
    with pytest.raises(ValueError, match="update twinops"):
        restore(version + 1, options, state)
    for _ in range(200):
        numbers = np.array(state[2] if isinstance(state, tuple) else state, np.uint64)
        numbers.flat[rng.integers(numbers.size)] = 2 ** int(rng.integers(65)) - 1
        damaged = (*state[:2], numbers) if isinstance(state, tuple) else numbers.tolist()
        try:
            restored = restore(version, options, damaged)
        except ValueError:
            continue
        assert type(pickle.loads(pickle.dumps(restored))) is type(totals)
