"""The scores of a confusion matrix."""

from collections.abc import Callable
from typing import Literal, Self, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._inputs import Array, refusing_as
from ._renaming import Ignored, ignored_labels

Average: TypeAlias = Literal["macro", "micro", "weighted"]

PICKLE_FORMAT = 2
"""Format 1 has one ignored label or none, where this has a tuple."""


class Score:
    """Called with no average it gives each class's score, and with one their mean."""

    def __init__(self, metrics: _native.Metrics, name: str) -> None:
        self._metrics, self._name = metrics, name

    @overload
    def __call__(self, average: None = None) -> NDArray[np.float64]: ...
    @overload
    def __call__(self, average: Average) -> float: ...
    def __call__(self, average: Average | None = None) -> NDArray[np.float64] | float:
        if average is None:
            return np.array(self._metrics.per_class(self._name))
        return self._metrics.mean(self._name, average)


class Metrics:
    """scikit-learn's scores of a square confusion matrix whose rows are the true labels.

    `f1()` and the like give each class's score, and `f1("macro")`, "micro" or "weighted" a mean.
    An undefined score is NaN and is left out of means, as with `zero_division=numpy.nan`.
    So are the scores of `ignore_label`, one class or several, as with `labels=` set to the others.
    """

    def __init__(self, matrix: Array, ignore_label: Ignored = None) -> None:
        with refusing_as("Metrics"):
            self._ignored = ignored_labels(ignore_label)
            cells = _native.on_cpu("Metrics", matrix)
            wide = cells if cells.dtype in ("int64", "float64") else cells.widened("int64")
            self._metrics = _native.Metrics(wide, self._ignored)

    @classmethod
    def _around(cls, metrics: _native.Metrics, ignored: tuple[int, ...]) -> Self:
        wrapper = cls.__new__(cls)
        wrapper._metrics, wrapper._ignored = metrics, ignored
        return wrapper

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        return self._restore, (PICKLE_FORMAT, self._metrics.matrix(), self._ignored)

    @classmethod
    def _restore(cls, version: int, matrix: Array, ignored: Ignored) -> Self:
        if version not in (1, PICKLE_FORMAT):
            raise ValueError(f"Metrics: the pickle is of format {version}; update twinops")
        return cls(matrix, ignored)

    @property
    def precision(self) -> Score:
        """The share of a class's predictions that are right."""
        return Score(self._metrics, "precision")

    @property
    def recall(self) -> Score:
        """The share of a class's samples that are found."""
        return Score(self._metrics, "recall")

    @property
    def f1(self) -> Score:
        """The harmonic mean of precision and recall."""
        return Score(self._metrics, "f1")

    @property
    def iou(self) -> Score:
        """Intersection over union, or the Jaccard index."""
        return Score(self._metrics, "iou")

    @property
    def dice(self) -> Score:
        """The Dice coefficient, which is F1 under another name."""
        return Score(self._metrics, "dice")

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

    def __repr__(self) -> str:
        means = f"macro_f1={self.f1('macro'):.4f}, macro_iou={self.iou('macro'):.4f}"
        return f"Metrics(accuracy={self.accuracy():.4f}, {means})"
