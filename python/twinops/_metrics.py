"""The scores of a confusion matrix."""

from typing import Literal, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._call import Call, widened
from ._devices import CPU
from ._libraries import Array, to_numpy

Average: TypeAlias = Literal["macro", "micro", "weighted"]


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
    """scikit-learn's scores, from `metrics` or an accumulator.

    An undefined one is NaN and is left out of means, as with `zero_division=numpy.nan`.
    """

    def __init__(self, metrics: _native.Metrics) -> None:
        self._metrics = metrics
        self.precision = Score(metrics, "precision")
        self.recall = Score(metrics, "recall")
        self.f1 = Score(metrics, "f1")
        self.iou = Score(metrics, "iou")
        self.dice = Score(metrics, "dice")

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
        return to_numpy(self._metrics.normalized(over, CPU))

    def __repr__(self) -> str:
        means = f"macro_f1={self.f1('macro'):.4f}, macro_iou={self.iou('macro'):.4f}"
        return f"Metrics(accuracy={self.accuracy():.4f}, {means})"


def metrics(matrix: Array) -> Metrics:
    """The scores of a square confusion matrix whose rows are the true labels."""
    with Call("metrics", matrix) as call:
        return Metrics(_native.Metrics(widened(call.tensor(matrix), "int64")))
