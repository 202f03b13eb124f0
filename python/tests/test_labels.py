"""Labels that are names, and the slips that would otherwise count wrongly."""

import enum
import pickle

import numpy as np
import pytest
from sklearn import metrics

import twinops

TAKERS = {
    "matrix": lambda y, guess: twinops.confusion_matrix(y, guess, labels=[0, 1]),
    "report": twinops.classification_report,
    "accumulator": lambda y, guess: twinops.ConfusionAccumulator(labels=[0, 1]).update(y, guess),
}


@pytest.mark.parametrize("take", TAKERS.values(), ids=TAKERS)
def test_masks_fractions_and_missing_labels_are_refused(take):
    with pytest.raises(TypeError, match="mask would be lost"):
        take(np.ma.array([0, 1], mask=[0, 1]), [0, 0])
    with pytest.raises(ValueError, match=r"0.9 at position \[1\] is not a whole number"):
        take([0, 1, 1], [0.0, 0.9, 0.2])
    with pytest.raises(ValueError, match=r"nan at position \[2\]"):
        take([0, 1, np.nan], [0, 1, 1])
    with pytest.raises(ValueError, match="mix float and str"):
        take(["a", np.nan], ["a", np.str_("a")])


def test_a_binary_accumulator_has_the_positives_curve():
    y, scores = ["n", "p", "n", "p"], np.float16([0.125, 0.25, 0.5, 0.75])
    (named := twinops.CurveAccumulator(labels="np")).update(y, scores)
    (plain := twinops.CurveAccumulator()).update([0, 1, 0, 1], scores)
    for totals, negative, positive in ((named, "n", "p"), (plain, 0, 1)):
        expected = metrics.roc_curve(y, scores, pos_label="p")
        np.testing.assert_array_equal(totals.roc_curve(positive), expected)
        with pytest.raises(ValueError, match="only the positive has a curve"):
            totals.precision_recall_curve(negative)


def test_a_curve_of_labels_1_and_2_needs_its_positive():
    with pytest.raises(ValueError, match="say which is the positive"):
        twinops.roc_curve([1, 2], [0.1, 0.9])
    assert twinops.roc_curve([-1, 1], [0.1, 0.9])[1].tolist() == [0, 1, 1]


def test_padding_is_no_class_unless_it_is_listed():
    with pytest.raises(ValueError, match=r"-100 at position \[3\]"):
        twinops.top_k_accuracy_score([0, 1, 2, -100], np.eye(4), k=1)
    with pytest.raises(ValueError, match=r"-100 at position \[1\]"):
        twinops.roc_auc_score([1, -100], [0.9, 0.1])
    assert twinops.roc_auc_score([1, -100], [0.9, 0.1], labels=[-100, 1]) == 1


@pytest.mark.parametrize("labels", [[1, 0], ["cat", "dog"]])
def test_labels_only_name_the_columns_of_multi_label_data(labels):
    y, scores = np.eye(2)[[0, 1, 0]], np.float16([[0.9, 0.1], [0.2, 0.8], [0.8, 0.2]])
    (totals := twinops.CurveAccumulator(labels=labels)).update(y, scores)
    assert twinops.roc_auc_score(y, scores, labels=labels) == totals.roc_auc() == 1


def test_an_ignored_label_is_a_name_wherever_there_are_names():
    (totals := twinops.ConfusionAccumulator(labels=[1, 2], ignore_label=1)).update([1, 2], [2, 2])
    scores = twinops.Metrics(totals.counts(), 1, labels=[1, 2])
    for found in (totals.metrics(), scores, pickle.loads(pickle.dumps(scores))):
        np.testing.assert_array_equal(found.recall(), [np.nan, 1])


def test_an_ignored_label_need_not_be_a_class():
    totals = twinops.ConfusionAccumulator(labels=[10, 20], ignore_label=255)
    totals = pickle.loads(pickle.dumps(totals))
    totals.update([10, 255, 20], [10, 20, 10])
    assert totals.counts().tolist() == [[1, 0], [1, 0]]
    assert str(totals.metrics()) == twinops.classification_report([10, 20], [10, 10])
    with pytest.raises(ValueError, match=r"position \[0\]"):
        totals.update([10], [255])


def test_a_map_is_whatever_has_items():
    class Series(list):
        def items(self):
            return {1: 0, 0: 1}.items()

    (totals := twinops.ConfusionAccumulator(2, label_map=Series([0, 1]))).update([0], [1])
    assert totals.counts().tolist() == [[0, 0], [0, 1]]
    with pytest.raises(TypeError, match="not a set"):
        twinops.ConfusionAccumulator(2, label_map={1, 0})


def test_a_refused_first_batch_does_not_demand_weights():
    totals = twinops.ConfusionAccumulator(2)
    with pytest.raises(ValueError, match="value 5"):
        totals.update([0, 5], [0, 0], [1.0, 1.0])
    totals.update([0], [1])
    np.testing.assert_array_equal(totals.counts(), np.int64([[0, 1], [0, 0]]), strict=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: twinops.roc_auc_score([0, 1], [0.1, 0.9], labels=[1, 0]), "rising order"),
        (lambda: twinops.roc_curve([0, 1], np.eye(2), pos_label=1), "one score for each"),
        (lambda: twinops.roc_curve([0, 1, -100], [1, 2, 3], pos_label=0), "-100 is no class"),
        (lambda: twinops.top_k_accuracy_score(["a", "b"], np.eye(2), labels={"a", "b"}), "a set"),
        (lambda: twinops.Metrics(np.eye(2), "BG", labels=["bg", "cat"]), "not among labels"),
        (lambda: twinops.Metrics(np.eye(2), 0, labels=["bg", "cat"]), "another type"),
        (lambda: twinops.ConfusionAccumulator(labels="ab", ignore_label=0), "another type"),
        (lambda: twinops.confusion_matrix(["a"], ["a"], ignore_label=0), "another type"),
        (lambda: twinops.confusion_matrix(["a"], [0], labels="ab"), "another type"),
        (lambda: twinops.confusion_matrix([b"a"], [b"a"], labels="ab"), "another type"),
        (lambda: twinops.confusion_matrix(np.array([0, 2], object), [0, 2], 3), "not object"),
    ],
)
def test_what_could_mean_two_things_is_refused(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()


@pytest.mark.parametrize("ignored", ["v", ["v"], {"v"}, np.array(["v"]), {0: "v"}.values()])
def test_ignored_names_come_in_any_collection(ignored):
    (totals := twinops.ConfusionAccumulator(labels="av", ignore_label=ignored)).update(
        ["a", "v"], ["a", "a"]
    )
    found = twinops.confusion_matrix(["a", "v"], ["a", "a"], ignore_label=ignored)
    assert found.tolist() == totals.counts().tolist() == [[1, 0], [0, 0]]


def test_enums_and_arrays_without_axes_are_labels():
    cat, dog = enum.Enum("Animal", {"cat": "cat", "dog": "dog"}, type=str)
    assert twinops.confusion_matrix([cat, dog], [dog, cat]).tolist() == [[0, 1], [1, 0]]
    found = twinops.confusion_matrix([0, 1], [0, 0], labels=[np.array(1), np.array(0)])
    assert found.tolist() == [[0, 1], [0, 1]]
