"""A classifier's metrics over batch after batch."""

from collections.abc import Iterable
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _curves, _devices, _labels, _native
from ._dispatch import untraced
from ._inputs import Array, natural, refusing_as
from ._metrics import Average
from ._stored import OnDevice, Stored

ROC_AUC, AVERAGE_PRECISION = 0, 1


def columns(scores: Array) -> int:
    """The classes that a label may name."""
    shape = np.shape(scores)
    return max(2, shape[1]) if len(shape) == 2 else 2


def as_classes(y_true: Array, y_score: Array, labels: _labels.Labels | None) -> Array:
    if labels is None and _labels.are_text(y_true):
        raise ValueError("for labels that are strings, give labels=")
    if labels is not None and len(labels) != columns(y_score):
        raise ValueError(
            f"{len(labels)} labels for {columns(y_score)} classes; give all as labels="
        )
    # With a 0 or 1 for each score, `labels` only names the columns.
    is_numbered = labels is None or np.shape(y_true)[1:] not in ((), (1,))
    return y_true if is_numbered else _labels.numbered(y_true, labels or ())


def picked(areas: list[list[list[float]]], which: int, part: int, average: Average | None) -> Any:
    """One of the areas' values or bounds: a float, or without an average an array."""
    values = [pair[which][part] for pair in areas]
    return values[0] if average or len(values) == 1 else np.array(values)


class Judge(Stored):
    def update(self, y_true: Array, y_score: Array) -> None:
        """Counts a batch. One with a bad label or a NaN raises ValueError, and counts nothing."""
        untraced()(self._count, f"{type(self).__name__}.update", y_true, y_score)

    def _count(self, op: str, y_true: Array, y_score: Array) -> None:
        with refusing_as(op):
            y_true = as_classes(y_true, y_score, self._options["labels"])
        self._totals.update(op, y_true, y_score)


class CurveAccumulator(Judge, OnDevice):
    """ROC and precision-recall curves, and the areas under them, in bounded memory.

    Batches are as for `roc_auc_score`, on its device or on the CPU. The first fixes the classes and
    the scores' dtype. Scores of up to 16 bits give exact results. Wider ones are counted on a fine
    grid, and the methods that end in `_bounds` say where the exact areas lie. `labels` names the
    classes in the order of the scores' columns, or the negative and then the positive.
    """

    def __init__(self, *, labels: Iterable[Any] | None = None, device: object = "cpu") -> None:
        with refusing_as("CurveAccumulator"):
            own = _devices.named(device)
            self._options = {"labels": _labels.listed(labels), "device": own.name}
        self._totals = _native.CurveAccumulator(own)

    def roc_auc(self, average: Average | None = "macro") -> Any:
        """As `roc_auc_score`."""
        return picked(self._totals.areas(average), ROC_AUC, 0, average)

    def average_precision(self, average: Average | None = "macro") -> Any:
        """As `average_precision_score`."""
        return picked(self._totals.areas(average), AVERAGE_PRECISION, 0, average)

    def roc_auc_bounds(self, average: Average | None = "macro") -> tuple[Any, Any]:
        """The least and the greatest that the exact ROC-AUC can be."""
        return self._bounds(ROC_AUC, average)

    def average_precision_bounds(self, average: Average | None = "macro") -> tuple[Any, Any]:
        """The least and the greatest that the exact average precision can be."""
        return self._bounds(AVERAGE_PRECISION, average)

    def _bounds(self, which: int, average: Average | None) -> tuple[Any, Any]:
        areas = self._totals.areas(average)
        return picked(areas, which, 1, average), picked(areas, which, 2, average)

    def roc_curve(self, label: Any = None, *, drop_intermediate: bool = True) -> _curves.Curve:
        """As the function, for one class against the rest, or by default for all pooled."""
        return _curves.roc(self._curve(label), drop_intermediate)

    def precision_recall_curve(
        self, label: Any = None, *, drop_intermediate: bool = False
    ) -> _curves.Curve:
        """As the function, for one class against the rest, or by default for all pooled."""
        return _curves.precision_recall(self._curve(label), drop_intermediate)

    def _curve(self, label: Any) -> _curves.Counts:
        labels = self._options["labels"]
        with refusing_as("CurveAccumulator"):
            if label is not None and labels is not None and label not in labels:
                raise ValueError(f"{label!r} is not among its labels")
            if label is not None:
                label = labels.index(label) if labels else natural("label", label)
            if label is not None and self._totals.columns() == 1:
                if label != 1:
                    raise ValueError(
                        "with one score for each sample, only the positive has a curve"
                    )
                label = None
        counts: _curves.Counts = self._totals.curve(label)
        return counts


class TopKAccumulator(Judge):
    """Top-k accuracy for every k, from scores `[n, classes]` on any device."""

    def __init__(self, *, labels: Iterable[Any] | None = None) -> None:
        with refusing_as("TopKAccumulator"):
            self._options = {"labels": _labels.listed(labels)}
        self._totals = _native.TopKAccumulator()

    def accuracy(self, k: SupportsIndex = 1) -> float:
        """The share of samples whose label is among the first `k`. Ties go to the lower class."""
        with refusing_as("TopKAccumulator.accuracy"):
            return float(self._totals.accuracy(natural("k", k)))


class Reliability(NamedTuple):
    """A reliability diagram, with an element for each bin. An empty bin has NaNs."""

    confidence: NDArray[np.float64]
    accuracy: NDArray[np.float64]
    counts: NDArray[np.int64]


class ReliabilityAccumulator(Judge):
    """`expected_calibration_error` and its reliability diagram, from batches on any device."""

    def __init__(
        self,
        n_bins: SupportsIndex = 15,
        *,
        logits: bool = False,
        labels: Iterable[Any] | None = None,
    ) -> None:
        with refusing_as("ReliabilityAccumulator"):
            bins = natural("n_bins", n_bins)
            self._options = {"n_bins": bins, "logits": logits, "labels": _labels.listed(labels)}
            self._totals = _native.ReliabilityAccumulator(bins, logits)

    def calibration_error(self) -> float:
        """The mean gap between a bin's confidence and its accuracy, weighted by its count."""
        return float(self._totals.calibration_error())

    def diagram(self) -> Reliability:
        """Each bin's mean probability, how often that came true, and its count."""
        counts, confidence, accuracy = map(np.array, zip(*self._totals.bins(), strict=True))
        return Reliability(confidence, accuracy, counts)
