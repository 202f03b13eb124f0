"""A classifier's metrics in one call, under scikit-learn's names."""

import reprlib
from collections.abc import Iterable
from typing import Any, Literal, SupportsIndex

import numpy as np

from . import _curves, _labels, _native
from ._classifier_accumulators import AVERAGE_PRECISION, ROC_AUC, as_classes, columns, picked
from ._dispatch import untraced
from ._inputs import Array, natural, refusing_as
from ._metrics import Average

GREATER = object()
"""In place of a `pos_label`: the greater of two labels."""
PADDING = -100
"""PyTorch's label for a sample that does not count. It is a class only if `labels` lists it."""


def roc_auc_score(
    y_true: Array,
    y_score: Array,
    *,
    average: Average | None = "macro",
    multi_class: Literal["ovr"] = "ovr",
    labels: Iterable[Any] | None = None,
) -> Any:
    """The exact area under the ROC curve. Only the order of the scores matters.

    With scores `[n]`, the greater of two labels is the positive. With scores `[n, classes]`, each
    class is judged against the rest; the labels are classes `[n]`, or 0s and 1s `[n, classes]`.
    Labels that are not numbers from 0 go with the columns in sorted order, or in that of `labels`.
    A class without both positives and negatives has the area NaN, and is left out of means.
    """
    if multi_class != "ovr":
        raise ValueError(f"roc_auc_score: multi_class must be 'ovr', not {multi_class!r}")
    areas = _judge(_native.areas, "roc_auc_score", y_true, y_score, labels, GREATER, average)
    return picked(areas, ROC_AUC, 0, average)


def average_precision_score(
    y_true: Array,
    y_score: Array,
    *,
    average: Average | None = "macro",
    pos_label: Any = None,
    labels: Iterable[Any] | None = None,
) -> Any:
    """The exact average precision. The arguments are as for `roc_auc_score`.

    But with scores `[n]` the positive is `pos_label`, against all other labels. By default it is 1,
    or the last of `labels`.
    """
    op = "average_precision_score"
    areas = _judge(_native.areas, op, y_true, y_score, labels, pos_label, average)
    return picked(areas, AVERAGE_PRECISION, 0, average)


def roc_curve(
    y_true: Array, y_score: Array, *, pos_label: Any = None, drop_intermediate: bool = True
) -> _curves.Curve:
    """The false and true positive rates, and their thresholds. Several classes are pooled."""
    counts = _judge(_native.curve, "roc_curve", y_true, y_score, None, pos_label)
    return _curves.roc(counts, drop_intermediate)


def precision_recall_curve(
    y_true: Array, y_score: Array, *, pos_label: Any = None, drop_intermediate: bool = False
) -> _curves.Curve:
    """The precisions and recalls, and their thresholds. Several classes are pooled."""
    counts = _judge(_native.curve, "precision_recall_curve", y_true, y_score, None, pos_label)
    return _curves.precision_recall(counts, drop_intermediate)


def top_k_accuracy_score(
    y_true: Array, y_score: Array, *, k: SupportsIndex = 2, labels: Iterable[Any] | None = None
) -> float:
    """The share of samples whose label is among the `k` highest of their scores, `[n, classes]`.

    Ties go to the lower class, as in `argmax`. scikit-learn gives them to the higher.
    """
    op, totals = "top_k_accuracy_score", _native.TopKAccumulator()
    _judge(totals.update, op, y_true, y_score, labels, GREATER)
    with refusing_as(op):
        return totals.accuracy(natural("k", k))


def expected_calibration_error(
    y_true: Array,
    y_score: Array,
    *,
    n_bins: SupportsIndex = 15,
    logits: bool = False,
    labels: Iterable[Any] | None = None,
) -> float:
    """The mean gap between probabilities and how often they came true, over equal bins.

    With a class for each sample and scores `[n, classes]`, it judges the predicted class's
    probability. Otherwise it judges each score as the probability of a 1. With `logits`, the
    scores first go through a softmax in the one case, and a sigmoid in the other.
    """
    op = "expected_calibration_error"
    with refusing_as(op):
        totals = _native.ReliabilityAccumulator(natural("n_bins", n_bins), logits)
    _judge(totals.update, op, y_true, y_score, labels, GREATER)
    return totals.calibration_error()


def _judge(
    call: Any, op: str, y_true: Array, y_score: Array, labels: Any, pos_label: Any, *more: Any
) -> Any:
    @refusing_as(op)
    def with_any_labels() -> Any:
        is_chosen = pos_label not in (None, GREATER)
        is_binary = np.shape(y_score)[1:] in ((), (1,))
        if is_chosen and not is_binary:
            raise ValueError("pos_label needs one score for each sample")
        if labels is not None or _labels.are_text(y_true) or (is_chosen and pos_label != 1):
            found = _labels.listed(labels) or _labels.found_in(y_true)
        else:
            try:
                return call(op, y_true, y_score, *more)
            except ValueError:
                # Looking at the labels takes a pass, which those that count from 0 are spared.
                found = _labels.found_in(y_true) if len(np.shape(y_true)) == 1 else ()
                fits = len(found) == columns(y_score) or (is_binary and is_chosen)
                if not fits or PADDING in found:
                    raise
        if labels is None and PADDING in found:
            raise ValueError(f"the label {PADDING} is no class; drop those samples")
        if is_binary and pos_label is GREATER and found != tuple(sorted(found)):
            raise ValueError("with one score for each sample, labels must be in rising order")
        is_one_implied = pos_label is None and labels is None and len(found) == 2
        if is_one_implied and call is _native.curve and 1 in found and found[0] not in (-1, 0):
            raise ValueError(f"the labels are {found}; say which is the positive with pos_label")
        if is_binary and (is_chosen or is_one_implied):
            classes = _are_positive(y_true, found, pos_label if is_chosen else 1)
        else:
            classes = as_classes(y_true, y_score, None if found == (0, 1) else found)
        return call(op, classes, y_score, *more)

    return untraced()(with_any_labels)


def _are_positive(y_true: Array, labels: _labels.Labels, positive: Any) -> Array:
    if positive not in labels and len(labels) > 1:
        raise ValueError(f"pos_label is {positive!r}, but the labels are {reprlib.repr(labels)}")
    return np.array([label == positive for label in labels], bool)[_labels.numbered(y_true, labels)]
