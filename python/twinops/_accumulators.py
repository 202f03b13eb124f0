"""Totals that stay on a device and take batch after batch."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _devices, _limits, _native
from ._dispatch import untraced
from ._inputs import INTS, Array, label, natural, refusing_as
from ._metrics import Metrics
from ._native import Tensor


def starting_counts(counts: Array | None) -> Tensor | None:
    if counts is None:
        return None
    tensor = _native.on_cpu("counts", counts)
    if tensor.dtype not in INTS:
        raise TypeError(f"counts must hold ints, not {tensor.dtype}")
    # A count that int64 cannot hold turns negative, and is refused as such.
    return tensor.reinterpret("int64") if "64" in tensor.dtype else tensor.widened("int64")


def check_same_class(ours: object, other: object) -> None:
    if not isinstance(other, type(ours)):
        raise TypeError(f"merge: expected a {type(ours).__name__}, not {type(other).__name__}")


class ConfusionAccumulator:
    """A confusion matrix that takes batches, from its own device or from the CPU.

    The options are those of `confusion_matrix`, and `counts` is a matrix to start from. A batch
    with a bad label counts nothing. On the CPU its update raises ValueError; on a GPU, where
    updates do not wait, the next read or merge does.
    """

    def __init__(
        self,
        num_classes: SupportsIndex,
        ignore_label: SupportsIndex | float | None = None,
        *,
        skip_out_of_range: bool = False,
        device: object = "cpu",
        counts: Array | None = None,
    ) -> None:
        with refusing_as("ConfusionAccumulator"):
            classes = natural("num_classes", num_classes)
            ignored = label(ignore_label)
            self._options = (classes, ignored, skip_out_of_range)
            self._device = _devices.named(device)
            self._totals = _native.ConfusionAccumulator(
                self._device, *self._options, starting_counts(counts)
            )

    @property
    def device(self) -> str:
        return self._device.name

    def update(self, y_true: Array, y_pred: Array) -> None:
        """Counts a batch of labels and predictions."""
        untraced()(self._totals.update, y_true, y_pred)

    def update_scores(self, y_true: Array, scores: Array, axis: int = 1) -> None:
        """As `update(y_true, scores.argmax(axis))`, in one pass."""
        untraced()(self._totals.update_scores, y_true, scores, axis)

    def merge(self, other: "ConfusionAccumulator") -> Self:
        """Adds the counts of another, from any device, and returns this one."""
        check_same_class(self, other)
        self._totals.merge(other._totals)
        return self

    def reset(self) -> None:
        """Sets the counts to zero."""
        self._totals.reset()

    def counts(self) -> NDArray[np.int64]:
        """A copy of the matrix."""
        return self._totals.counts()

    def metrics(self) -> Metrics:
        """The scores of the samples so far. The class `ignore_label` has none."""
        return Metrics._around(self._totals.metrics(), self._options[1])

    def to(self, device: object) -> Self:
        """A copy on `device`."""
        return self._restore(self._options, device, self.counts())

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        return self._restore, (self._options, self.device, self.counts())

    @classmethod
    def _restore(cls, options: tuple[int, int | None, bool], device: object, counts: Array) -> Self:
        classes, ignore_label, skip = options
        return cls(classes, ignore_label, skip_out_of_range=skip, device=device, counts=counts)


class Outliers(NamedTuple):
    """The elements that fell in no bin."""

    nan: int = 0
    underflow: int = 0
    overflow: int = 0


class Binning(NamedTuple):
    bins: int
    range: _limits.Range | None
    extremes: bytes | None
    dtype: str
    f16_as_f32: bool
    format: int = 1
    """Format 1 has no such field, and made Python floats of any range. Format 2 keeps dtypes."""

    def arguments(self) -> tuple[object, ...]:
        """Whatever the dtypes of the range were."""
        ends = self.range and (float(self.range[0]), float(self.range[1]))
        return self.bins, ends, self.extremes, self.dtype, self.f16_as_f32


def dtype_name(dtype: Any) -> str:
    name = str(dtype).removeprefix("torch.")
    return name if name == "bfloat16" or name != str(dtype) else np.dtype(dtype).name


class HistogramAccumulator:
    """A histogram over fixed bins that takes batches, from its own device or from the CPU.

    Give it a `range` and the batches' `dtype`. Or give it as `range_of` an array with the data's
    extremes, such as the `min_max` of each batch joined together, and it has the bins that NumPy
    would choose for all the data, or with `finite` for its finite values. `counts` and
    `outliers` are totals to start from.
    """

    def __init__(
        self,
        bins: SupportsIndex = 10,
        range: Array | None = None,
        dtype: Any = None,
        *,
        range_of: Array | None = None,
        f16_as_f32: bool = False,
        device: object = "cpu",
        counts: Array | None = None,
        outliers: tuple[int, int, int] = (0, 0, 0),
        finite: bool = False,
    ) -> None:
        with refusing_as("HistogramAccumulator"):
            if range_of is None and range is not None and dtype is not None:
                extremes, dtype = None, dtype_name(dtype)
            elif range_of is not None and range is None and dtype is None:
                ends = _native.on_cpu("range_of", _native.min_max(range_of, finite))
                extremes, dtype = ends.to_bytes(), ends.dtype
            else:
                raise TypeError("give either range and dtype, or range_of")
            bins, range = natural("bins", bins), _limits.limits("range", range)
        binning = Binning(bins, range, extremes, dtype, f16_as_f32, format=2)
        self._start(binning, device, counts, outliers)

    def _start(
        self, binning: Binning, device: object, counts: Array | None, outliers: tuple[int, int, int]
    ) -> None:
        self._binning, self._device = binning, _devices.named(device)
        with refusing_as("HistogramAccumulator"):
            if counts is None and any(outliers):
                counts = np.zeros(binning.bins, np.int64)
            self._totals = _native.HistogramAccumulator(
                self._device,
                binning,
                starting_counts(counts),
                Outliers(*outliers),
            )

    @property
    def device(self) -> str:
        return self._device.name

    def update(self, x: Array) -> None:
        """Counts a batch of any shape."""
        untraced()(self._totals.update, x)

    def merge(self, other: "HistogramAccumulator") -> Self:
        """Adds the counts of another with the same bins, from any device, and returns this one."""
        check_same_class(self, other)
        if other is not self and self._differs_only_in_form(other):
            other = self._restore(self._binning, "cpu", *other._totals_now())
        self._totals.merge(other._totals)
        return self

    def _differs_only_in_form(self, other: "HistogramAccumulator") -> bool:
        """Whether the ranges are the same numbers in other types, and mean the same bins."""
        ours, theirs = self._binning, other._binning
        types = {tuple(map(type, binning.range or ())) for binning in (ours, theirs)}
        if len(types) == 1 or ours.arguments() != theirs.arguments():
            return False
        # A pickle of format 1 has lost its dtypes, so its edges may differ in their last bits.
        is_old = 1 in (ours.format, theirs.format)
        return is_old or np.array_equal(self.histogram()[1], other.histogram()[1])

    def reset(self) -> None:
        """Sets the counts and outliers to zero."""
        self._totals.reset()

    def histogram(self) -> tuple[NDArray[np.int64], NDArray[np.floating[Any]]]:
        """A copy of the counts, and the edges."""
        counts, edges, _ = self._totals.read()
        return counts, edges

    def outliers(self) -> Outliers:
        """How many elements were NaN, below the range and above it."""
        return Outliers(*self._totals.read()[2])

    def quantiles(self, q: ArrayLike) -> Array:
        """The quantiles at `q`, from 0 to 1, to within a bin and in the shape of `q`."""
        fractions = np.asarray(q, np.float64)
        return np.reshape(self._totals.quantiles(fractions.ravel().tolist()), fractions.shape)[()]

    def to(self, device: object) -> Self:
        """A copy on `device`."""
        return self._restore(self._binning, device, *self._totals_now())

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        return self._restore, (tuple(self._binning), self.device, *self._totals_now())

    def _totals_now(self) -> tuple[NDArray[np.int64], tuple[int, int, int]]:
        counts, _, outliers = self._totals.read()
        return counts, outliers

    @classmethod
    def _restore(
        cls, binning: tuple[Any, ...], device: object, counts: Array, outliers: tuple[int, int, int]
    ) -> Self:
        restored = cls.__new__(cls)
        restored._start(Binning(*binning), device, counts, outliers)
        return restored
