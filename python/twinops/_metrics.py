"""The scores of a confusion matrix."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, Self, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from . import _labels, _native, _report
from ._inputs import Array, refusing_as
from ._ops import confusion_matrix
from ._renaming import Ignored, ignored_labels

Average: TypeAlias = Literal["macro", "micro", "weighted"]

PICKLE_FORMAT = 2
"""Format 1 has one ignored label or none, where this has a tuple."""
NAMED_FORMAT = 3
"""Of pickles with `labels` or `zero_division`."""


class Score:
    """Called with no average it gives each class's score, and with one their mean."""

    def __init__(self, metrics: "Metrics", name: str) -> None:
        self._owner, self._metrics, self._name = metrics, metrics._metrics, name

    @overload
    def __call__(self, average: None = None) -> NDArray[np.float64]: ...
    @overload
    def __call__(self, average: Average) -> float: ...
    def __call__(self, average: Average | None = None) -> NDArray[np.float64] | float:
        fill = self._owner._zero_division
        if not np.isnan(fill):
            return self._filled(fill, average)
        if average is None:
            return np.array(self._metrics.per_class(self._name))
        return self._metrics.mean(self._name, average)

    def _filled(self, fill: float, average: Average | None) -> NDArray[np.float64] | float:
        """With `fill` in place of the undefined scores of the classes that are not ignored."""
        scores = np.array(self._metrics.per_class(self._name))
        is_scored = ~np.isin(np.arange(len(scores)), np.array(self._owner._ignored, object))
        scores[np.isnan(scores) & is_scored] = fill
        if average is None:
            return scores
        mean = self._metrics.mean(self._name, average)
        weights = (self._owner.support() if average == "weighted" else 1.0) * is_scored
        if average == "micro" or not weights.any():
            return fill if np.isnan(mean) else mean
        return float(np.average(scores[is_scored], weights=weights[is_scored]))


class Metrics:
    """scikit-learn's scores of a square confusion matrix whose rows are the true labels.

    `f1()` and the like give each class's score, and `f1("macro")`, "micro" or "weighted" a mean.
    An undefined score is NaN and is left out of means, as with `zero_division=numpy.nan`.
    So are the scores of `ignore_label`, one class or several, as with `labels=` set to the others.
    A `zero_division` of 0 or 1 stands in for undefined scores instead. `labels` names the rows,
    and `ignore_label` is then such a name. `print` shows a report.
    """

    def __init__(
        self,
        matrix: Array,
        ignore_label: Ignored = None,
        *,
        labels: Iterable[Any] | None = None,
        zero_division: float = np.nan,
    ) -> None:
        with refusing_as("Metrics"):
            named = _labels.listed(labels)
            if named is not None:
                names = _labels.ignored(ignore_label, named)
                if unknown := [name for name in names if name not in named]:
                    raise ValueError(f"ignore_label {unknown[0]!r} is not among labels=")
                ignore_label = [named.index(name) for name in names]
            self._ignored = ignored_labels(ignore_label)
            cells = _native.on_cpu("Metrics", matrix)
            wide = cells if cells.dtype in ("int64", "float64") else cells.widened("int64")
            self._metrics = _native.Metrics(wide, self._ignored)
            self._name(named, zero_division)

    def _name(self, labels: _labels.Labels | None, zero_division: float) -> Self:
        if not (
            zero_division in (0, 1)
            or (isinstance(zero_division, float) and np.isnan(zero_division))
        ):
            raise ValueError(f"zero_division must be 0, 1 or NaN, not {zero_division!r}")
        if labels is not None and len(labels) != len(self.support()):
            raise ValueError(f"there are {len(labels)} labels for {len(self.support())} classes")
        self._labels, self._zero_division = labels, float(zero_division)
        return self

    @classmethod
    def _around(cls, metrics: _native.Metrics, ignored: tuple[int, ...]) -> Self:
        wrapper = cls.__new__(cls)
        wrapper._metrics, wrapper._ignored = metrics, ignored
        return wrapper

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        plain = self._metrics.matrix(), self._ignored
        if self._labels is None and np.isnan(self._zero_division):
            return self._restore, (PICKLE_FORMAT, *plain)
        return self._restore, (NAMED_FORMAT, *plain, self._labels, self._zero_division)

    @classmethod
    def _restore(
        cls, version: int, matrix: Array, ignored: Ignored, labels: Any = None, fill: float = np.nan
    ) -> Self:
        if version not in (1, PICKLE_FORMAT, NAMED_FORMAT):
            raise ValueError(f"Metrics: the pickle is of format {version}; update twinops")
        return cls(matrix, ignored)._name(_labels.listed(labels), fill)

    @property
    def precision(self) -> Score:
        """The share of a class's predictions that are right."""
        return Score(self, "precision")

    @property
    def recall(self) -> Score:
        """The share of a class's samples that are found."""
        return Score(self, "recall")

    @property
    def f1(self) -> Score:
        """The harmonic mean of precision and recall."""
        return Score(self, "f1")

    @property
    def iou(self) -> Score:
        """Intersection over union, or the Jaccard index."""
        return Score(self, "iou")

    @property
    def dice(self) -> Score:
        """The Dice coefficient, which is F1 under another name."""
        return Score(self, "dice")

    def accuracy(self) -> float:
        """The share of samples that were predicted rightly."""
        return self._metrics.accuracy()

    def kappa(self) -> float:
        """Cohen's kappa."""
        return self._metrics.kappa()

    def matthews(self) -> float:
        """The Matthews correlation coefficient."""
        return self._metrics.matthews()

    def support(self) -> NDArray[np.float64]:
        """The number, or weight, of each class's true samples."""
        return np.array(self._metrics.support())

    def normalized(self, over: Literal["true", "pred", "all"] = "true") -> NDArray[np.float64]:
        """The matrix with each row, each column or the whole summing to 1."""
        return self._metrics.normalized(over)

    def report(self) -> str:
        """Each class's scores and their means, as the command prints them."""
        return _report.render(self, self._labels, self._ignored)

    __str__ = report

    def __repr__(self) -> str:
        means = f"macro_f1={self.f1('macro'):.4f}, macro_iou={self.iou('macro'):.4f}"
        return f"Metrics(accuracy={self.accuracy():.4f}, {means})"


def classification_report(
    y_true: Array,
    y_pred: Array,
    *,
    labels: Iterable[Any] | None = None,
    sample_weight: Array | None = None,
    zero_division: float = np.nan,
) -> str:
    """`Metrics.report` of labels of any kind. With `labels`, only those classes are scored.

    Each element is one sample, so it does not take scikit-learn's multi-label indicators as such.
    """
    with refusing_as("classification_report"):
        scored, found = _labels.listed(labels), _labels.found_in(y_true, y_pred)
        named = tuple(dict.fromkeys((*(scored or ()), *found)))
        matrix = confusion_matrix(y_true, y_pred, sample_weight=sample_weight, labels=named)
        others = named[len(scored or named) :]
        return Metrics(matrix, others, labels=named, zero_division=zero_division).report()
