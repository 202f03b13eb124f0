"""Totals that stay on a device and take batch after batch."""

import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _bins, _devices, _labels, _limits, _native
from ._dispatch import untraced
from ._histograms import Axes
from ._inputs import INTS, Array, dtype_name, natural, refusing_as
from ._metrics import Metrics
from ._native import Tensor
from ._renaming import Ignored, LabelMap, Renaming, ignored_labels, pairs

STATE_FORMAT = 3
"""Of pickles with weights, edges or axes. Others keep the formats that earlier releases read."""
RENAMING_FORMAT = 4
"""Of a confusion accumulator's pickles with maps, several ignored labels or a column for misses."""
LABELS_FORMAT = 5
"""Of confusion accumulators with `labels`. It wraps one of the others."""


def check_format(version: int, known: int = STATE_FORMAT) -> None:
    if version != known:
        raise ValueError(f"the accumulator's pickle is of format {version}; update twinops")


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

    `ignore_label` may be several labels. Before it applies, `label_map` and `prediction_map` rename
    the samples: each is a dict, or a lookup table, and a value that it lacks stays as it is. With
    `outside_as_miss`, a prediction that is no class is a miss, and the matrix has one more column
    for those, and a last row of zeros. None of these costs a pass over the data.

    `labels` lists the classes in place of `num_classes`, and they may be strings.
    """

    def __init__(
        self,
        num_classes: SupportsIndex | None = None,
        ignore_label: Ignored = None,
        *,
        skip_out_of_range: bool = False,
        device: object = "cpu",
        counts: Array | None = None,
        label_map: LabelMap = None,
        prediction_map: LabelMap = None,
        outside_as_miss: bool = False,
        labels: Iterable[Any] | None = None,
    ) -> None:
        with refusing_as("ConfusionAccumulator"):
            self._labels = _labels.listed(labels)
            if self._labels is not None:
                if (
                    num_classes not in (None, len(self._labels))
                    or label_map is not None
                    or prediction_map is not None
                ):
                    raise ValueError("labels= takes no other number of classes, and no maps")
                # An ignored label that is no class gets a number after the classes.
                num_classes, ignored = (
                    len(self._labels),
                    _labels.ignored(ignore_label, self._labels),
                )
                self._labels = tuple(dict.fromkeys((*self._labels, *ignored)))
                ignore_label = [self._labels.index(name) for name in ignored]
            classes = natural("num_classes", num_classes)  # type: ignore[arg-type]
            first, *others = ignored_labels(ignore_label) or (None,)
            self._options = (classes, first, skip_out_of_range)
            maps = pairs("label_map", label_map), pairs("prediction_map", prediction_map)
            self._renaming = Renaming(ignored_labels(others), *maps, outside_as_miss)
            self._device = _devices.named(device)
            self._totals = _native.ConfusionAccumulator(
                self._device, *self._options, self._renaming, starting_counts(counts)
            )

    def _numbered(self, values: Array, takes_others: bool) -> Array:
        if self._labels is None:
            return values
        with refusing_as("ConfusionAccumulator.update"):
            unknown = -1 if takes_others or self._options[2] else None
            return untraced()(_labels.numbered, values, self._labels, unknown)

    @property
    def device(self) -> str:
        return self._device.name

    def update(self, y_true: Array, y_pred: Array, sample_weight: Array | None = None) -> None:
        """Counts a batch of labels and predictions.

        Either every batch has weights, of one dtype, or none has. Their sums stay exact.
        """
        if self._labels is not None:
            y_true = self._numbered(y_true, False)
            y_pred = self._numbered(y_pred, self._renaming.outside_as_miss)
        untraced()(self._totals.update, y_true, y_pred, sample_weight)

    def update_scores(self, y_true: Array, scores: Array, axis: int = 1) -> None:
        """As `update(y_true, scores.argmax(axis))`, in one pass."""
        untraced()(self._totals.update_scores, self._numbered(y_true, False), scores, axis)

    def merge(self, other: "ConfusionAccumulator") -> Self:
        """Adds the counts of another, from any device, and returns this one."""
        check_same_class(self, other)
        if self._labels != other._labels:
            raise ValueError("merge: their labels differ")
        self._totals.merge(other._totals)
        return self

    def reset(self) -> None:
        """Sets the counts to zero. Batches still need weights if the earlier ones had them."""
        self._totals.reset()

    def counts(self) -> NDArray[Any]:
        """A copy of the matrix: int64, or float64 with float weights."""
        return self._totals.counts()

    def metrics(self, *, zero_division: float = np.nan) -> Metrics:
        """The scores of the samples so far. Ignored classes and the column for misses have none."""
        (classes, first, _), renaming = self._options, self._renaming
        misses = classes if renaming.outside_as_miss else None
        unscored = ignored_labels([first, *renaming.ignore_labels, misses])
        labels = self._labels and self._labels[:classes] + ("outside",) * renaming.outside_as_miss
        return Metrics._around(self._totals.metrics(), unscored)._name(labels, zero_division)

    def to(self, device: object) -> Self:
        """A copy on `device`."""
        restore, arguments = self._recipe(device)
        return restore(*arguments)

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        return self._recipe(self.device)

    def _recipe(self, device: object) -> tuple[Callable[..., Self], tuple[object, ...]]:
        recipe = self._recipe_of_counts(device)
        if self._labels is None:
            return recipe
        return self._restore_labels, (LABELS_FORMAT, self._labels, *recipe)

    @classmethod
    def _restore_labels(cls, version: int, labels: Any, restore: Any, arguments: Any) -> Self:
        check_format(version, LABELS_FORMAT)
        restored: Self = restore(*arguments)
        restored._labels = labels
        return restored

    def _recipe_of_counts(self, device: object) -> tuple[Callable[..., Self], tuple[object, ...]]:
        _, counts, sums = state = self._totals.state()
        if any(self._renaming):
            options = (*self._options, *self._renaming)
            return self._restore_renaming, (RENAMING_FORMAT, options, device, state)
        if sums is None:
            return self._restore, (self._options, device, counts)
        return self._restore_state, (STATE_FORMAT, self._options, device, state)

    @classmethod
    def _restore_renaming(cls, version: int, options: Any, device: object, state: Any) -> Self:
        check_format(version, RENAMING_FORMAT)
        classes, first, skip, others, label_map, prediction_map, outside_as_miss = options
        restored = cls(
            classes,
            [first, *others],
            skip_out_of_range=skip,
            device=device,
            label_map=dict(label_map),
            prediction_map=dict(prediction_map),
            outside_as_miss=outside_as_miss,
        )
        restored._totals.restore(state)
        return restored

    @classmethod
    def _restore_state(cls, version: int, options: Any, device: object, state: Any) -> Self:
        check_format(version)
        restored = cls._restore(options, device, None)
        restored._totals.restore(state)
        return restored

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
    edges: tuple[str, bytes] | None = None
    axis: tuple[int, ...] | None = None

    def arguments(self) -> tuple[object, ...]:
        """Whatever the dtypes of the range were."""
        ends = self.range and (float(self.range[0]), float(self.range[1]))
        return self.bins, ends, self.extremes, self.dtype, self.f16_as_f32, self.edges, self.axis


def listed_edges(bins: Any) -> tuple[str, bytes] | None:
    if not _bins.is_sequence(bins):
        return None
    edges = _native.on_cpu("bins", bins)
    if len(edges.shape) != 1:
        raise ValueError(f"the edges must have one axis, not {tuple(edges.shape)}")
    return edges.dtype, edges.to_bytes()


def axis_numbers(axis: Any) -> tuple[int, ...] | None:
    if axis is None:
        return None
    return tuple(sorted(map(operator.index, axis if _bins.is_sequence(axis) else [axis])))


class HistogramAccumulator:
    """A histogram over fixed bins that takes batches, from its own device or from the CPU.

    Give it a `range` and the batches' `dtype`. Or give it as `range_of` an array with the data's
    extremes, such as the `min_max` of each batch joined together, and it has the bins that NumPy
    would choose for all the data, or with `finite` for its finite values. `counts` and
    `outliers` are totals to start from.

    `bins` may be the edges instead, with a `dtype` and no range. With `axis`, each slice on the
    other axes has a histogram, and the first batch fixes their shape.
    """

    def __init__(
        self,
        bins: SupportsIndex | Array = 10,
        range: Array | None = None,
        dtype: Any = None,
        *,
        range_of: Array | None = None,
        f16_as_f32: bool = False,
        device: object = "cpu",
        counts: Array | None = None,
        outliers: tuple[int, int, int] = (0, 0, 0),
        finite: bool = False,
        axis: Axes = None,
    ) -> None:
        with refusing_as("HistogramAccumulator"):
            edges, axes = listed_edges(bins), axis_numbers(axis)
            if (edges or axes is not None) and (counts is not None or any(outliers)):
                raise TypeError("counts and outliers need equal bins and no axis")
            if edges:
                if dtype is None or range is not None or range_of is not None:
                    raise TypeError("with edges, give a dtype and no range")
                bins, extremes, dtype = 1, None, dtype_name(dtype)
            elif range_of is None and range is not None and dtype is not None:
                extremes, dtype = None, dtype_name(dtype)
            elif range_of is not None and range is None and dtype is None:
                ends = _native.on_cpu("range_of", _native.min_max(range_of, finite))
                extremes, dtype = ends.to_bytes(), ends.dtype
            else:
                raise TypeError("give either range and dtype, or range_of")
            bins, range = natural("bins", bins), _limits.limits("range", range)
        binning = Binning(bins, range, extremes, dtype, f16_as_f32, 2, edges, axes)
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

    def update(self, x: Array, weights: Array | None = None) -> None:
        """Counts a batch of any shape.

        Either every batch has weights, of one dtype, or none has. Their sums stay exact.
        """
        untraced()(self._totals.update, x, weights)

    def merge(self, other: "HistogramAccumulator") -> Self:
        """Adds the counts of another with the same bins, from any device, and returns this one."""
        check_same_class(self, other)
        if other is not self and self._differs_only_in_form(other):
            other = self._restore_state(STATE_FORMAT, self._binning, "cpu", other._totals.state())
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

    def histogram(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """A copy of the counts or sums, and the edges."""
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
        return self._restore_state(STATE_FORMAT, self._binning, device, self._totals.state())

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        _, cells, sums = state = self._totals.state()
        *plain, edges, axis = self._binning
        if sums is None and edges is None and axis is None:
            nan, overflow, underflow = cells[-3:].tolist()
            outliers = nan, underflow, overflow
            return self._restore, (tuple(plain), self.device, cells[:-3], outliers)
        return self._restore_state, (STATE_FORMAT, tuple(self._binning), self.device, state)

    @classmethod
    def _restore_state(cls, version: int, binning: Any, device: object, state: Any) -> Self:
        check_format(version)
        restored = cls._restore(binning, device, None, Outliers())
        restored._totals.restore(state)
        return restored

    @classmethod
    def _restore(
        cls, binning: tuple[Any, ...], device: object, counts: Array, outliers: tuple[int, int, int]
    ) -> Self:
        restored = cls.__new__(cls)
        restored._start(Binning(*binning), device, counts, outliers)
        return restored
