"""Reductions, quantiles and casts."""

from typing import Any

import numpy as np

from . import _native
from ._dispatch import ops
from ._histograms import Axes
from ._inputs import Array, dtype_name


def sum(
    a: Array, axis: Axes = None, dtype: Any = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """`numpy.sum`, but a sum of floats is exact until it is rounded once, to `dtype`."""
    dtype = out.dtype if dtype is None and hasattr(out, "dtype") and out is not None else dtype
    name = None if dtype is None else dtype_name(dtype)
    return ops().reduce("sum", a, axis, bool(keepdims), name, out)


def min(a: Array, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """`numpy.min`, in which -0 is less than +0."""
    return ops().reduce("min", a, axis, bool(keepdims), None, out)


def max(a: Array, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """`numpy.max`, in which +0 is greater than -0."""
    return ops().reduce("max", a, axis, bool(keepdims), None, out)


def argmin(
    a: Array, axis: Axes = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`numpy.argmin`. Over several axes, positions are counted in row-major order."""
    return ops().reduce("argmin", a, axis, bool(keepdims), None, out)


def argmax(
    a: Array, axis: Axes = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`numpy.argmax`. Over several axes, positions are counted in row-major order."""
    return ops().reduce("argmax", a, axis, bool(keepdims), None, out)


def quantile(
    a: Array,
    q: Array,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Array:
    """`numpy.quantile`, found by counting. The input is never overwritten."""
    if method != "linear":
        raise ValueError(f"quantile: the only method is 'linear', not {method!r}")
    return ops().quantile(a, _levels(q), axis, bool(keepdims), out)


def _levels(q: Array) -> tuple[list[float], list[int], str]:
    """Their values, their shape, and their kind, which decides the result's dtype."""
    if type(q) is float:
        return [q], [], "plain"
    if type(q) is int:
        return [float(q)], [], "ints"
    if isinstance(q, list | tuple) and all(type(level) is float for level in q):
        return list(q), [len(q)], "doubles"
    tensor = _native.on_cpu("quantile", q)
    levels: Any = tensor.widened("float64")
    kind = "doubles" if "float" in tensor.dtype else "ints"
    return np.from_dlpack(levels).ravel().tolist(), tensor.shape, kind


def astype(x: Array, dtype: Any, *, copy: bool = True) -> Array:
    """`x` in another dtype, rounded once. Floats saturate into ints, and NaN gives 0.

    `dtype` is any library's, or a name such as "bfloat16".
    """
    name = dtype_name(dtype)
    if not copy and hasattr(x, "dtype") and dtype_name(x.dtype) == name:
        return x
    return ops().astype(x, name)
