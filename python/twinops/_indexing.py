"""Gathers and scatters."""

from typing import Literal, SupportsIndex

from ._dispatch import ops
from ._inputs import Array


def gather_nd(data: Array, indices: Array, batch_dims: SupportsIndex = 0) -> Array:
    """ONNX's GatherND: the slices of `data` that the tuples on the last axis of `indices` pick."""
    return ops().gather_nd(data, indices, batch_dims)


def take(
    a: Array, indices: Array, axis: SupportsIndex | None = None, out: Array | None = None
) -> Array:
    """`numpy.take`, with indices of any int dtype."""
    return ops().take(a, indices, axis, False, out)


def take_along_axis(arr: Array, indices: Array, axis: SupportsIndex | None = -1) -> Array:
    """`numpy.take_along_axis`, with indices of any int dtype."""
    return ops().take(arr, indices, axis, True, None)


def scatter_nd(
    data: Array,
    indices: Array,
    updates: Array,
    reduction: Literal["none", "add", "min", "max"] = "none",
    *,
    out: Array | None = None,
) -> Array:
    """ONNX's ScatterND: a copy of `data` in which the slices that `indices` name took `updates`.

    Of repeated indices the last wins, or with "add" their exact sum with the old value is rounded
    once. `out=data` works in place, and a bad index then leaves `data` as it was.
    """
    return ops().scatter(data, indices, updates, reduction, None, out)


def index_add(
    data: Array, axis: SupportsIndex, indices: Array, updates: Array, *, out: Array | None = None
) -> Array:
    """A copy of `data` with `updates` added to the slices on `axis` that `indices` name.

    It is the inverse of `take`, and adds as `scatter_nd` does. `out=data` works in place.
    """
    if axis is None:
        raise TypeError("index_add: axis must be an int, not None")
    return ops().scatter(data, indices, updates, "add", axis, out)
