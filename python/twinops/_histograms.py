"""Histograms of one or more dimensions, and `bincount`."""

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

from . import _bins, _limits
from ._dispatch import ops
from ._inputs import Array

Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None


def histogram(
    x: Array,
    bins: SupportsIndex | str | Array = 10,
    range: Array | None = None,
    density: bool | None = False,
    weights: Array | None = None,
    *,
    f16_as_f32: bool = False,
    finite: bool = False,
    axis: Axes = None,
) -> tuple[Array, Array]:
    """The counts and edges of `numpy.histogram`.

    `bins` is a number, the edges, or "auto", "fd", "sturges", "sqrt" or "rice". Float weights are
    summed exactly and rounded once, to their dtype. Int weights give int64.

    With `axis`, each slice on the other axes gets its own histogram, and the counts are
    `[kept..., bins]`. Without a range each also has its own edges, `[kept..., bins + 1]`.

    `f16_as_f32` bins float16 data as float32, whose edges do not run out at a thousand bins.
    With `finite` and no `range`, the range is that of the finite values.
    """
    is_plain = weights is None and axis is None and not density
    if is_plain and (type(bins) is int or not (isinstance(bins, str) or _bins.is_sequence(bins))):
        ends = _limits.limits("histogram", range)
        counts, edges = ops().histogram(x, bins, ends, f16_as_f32, finite)
    else:
        choice = _bins.choose("histogram", bins, range, f16_as_f32, finite)
        counts, edges = ops().histogram_with(x, choice, bool(density), weights, axis)
    return counts, edges


def histogram2d(
    x: Array,
    y: Array,
    bins: Any = 10,
    range: Array | None = None,
    density: bool | None = False,
    weights: Array | None = None,
) -> tuple[Array, Array, Array]:
    """The counts and both sets of edges of `numpy.histogram2d`. Dtypes are as in `histogramdd`."""
    if _bins.is_sequence(bins) and len(bins) not in (1, 2):
        bins = [bins, bins]
    coordinates = _bins.of_each("histogram2d", [x, y], bins, range)
    counts, x_edges, y_edges = ops().histogramdd("histogram2d", coordinates, bool(density), weights)
    return counts, x_edges, y_edges


def histogramdd(
    sample: Array,
    bins: Any = 10,
    range: Array | None = None,
    density: bool | None = False,
    weights: Array | None = None,
) -> tuple[Array, list[Array]]:
    """The counts and edges of `numpy.histogramdd`, for up to 8 coordinates.

    Counts and sums of int weights are int64. Float weights give their exact sums, as float64.
    """
    coordinates = _bins.of_each("histogramdd", _bins.columns("histogramdd", sample), bins, range)
    counts, *edges = ops().histogramdd("histogramdd", coordinates, bool(density), weights)
    return counts, edges


def bincount(x: Array, weights: Array | None = None, minlength: SupportsIndex = 0) -> Array:
    """`numpy.bincount`, for `x` of any shape. It takes one pass if `minlength` covers every value.

    Float weights give their exact sums as float64, and int weights give int64.
    """
    return ops().bincount(x, weights, minlength)
