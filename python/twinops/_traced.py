"""The native ops' signatures, as `torch.compile` traces them.

A call that the registered ops cannot express breaks the graph, and runs or is refused as ever.
"""

from typing import Any

import torch

from . import _native, torch_ops  # noqa: F401 (the import registers the ops)
from ._bins import Bins
from ._inputs import Array

OPS = torch.ops.twinops


def _call(function: Any, *arguments: object) -> Any:
    return function(*arguments)


call = torch.compiler.disable(_call, reason="twinops traces ops on tensors without gradients")


def eagerly(name: str, *arguments: object) -> Any:
    return call(getattr(_native, name), *arguments)


def _are_tensors(*values: object) -> bool:
    return all(isinstance(value, torch.Tensor) and not value.requires_grad for value in values)


def _are_ints(*values: object) -> bool:
    return all(
        isinstance(value, int | torch.SymInt) and -(2**63) <= value < 2**63 for value in values
    )


def _is_number(value: object) -> bool:
    return isinstance(value, float | torch.SymFloat) or _are_ints(value)


def _binary(entry: str, name: str, x: Array, y: Array, out: Array | None, order: str) -> Array:
    first = (None, x) if _is_number(x) else (x, None)
    second = (None, y) if _is_number(y) else (y, None)
    tensors = [value for value in (x, y) if not _is_number(value)]
    if tensors and _are_tensors(*tensors) and order in ("C", "K"):
        result = OPS.binary(name, entry == "ufunc", *first, *second)
        if out is None:
            return result
        if _are_tensors(out) and (out.dtype, out.device, out.shape) == (
            result.dtype,
            result.device,
            result.shape,
        ):
            return out.copy_(result)
    return eagerly(entry, name, x, y, out, order)


def ufunc(*arguments: Any) -> Array:
    return _binary("ufunc", *arguments)


def binary_op(*arguments: Any) -> Array:
    return _binary("binary_op", *arguments)


def histogram(x: Array, bins: Any, range: Any, f16_as_f32: bool, finite: bool) -> Any:
    if not (_are_tensors(x) and _are_ints(bins) and all(_is_number(end) for end in range or ())):
        return eagerly("histogram", x, bins, range, f16_as_f32, finite)
    if finite and range is None:
        return OPS.histogram_finite(x, bins, f16_as_f32)
    return OPS.histogram(x, bins, *(range or (None, None)), f16_as_f32)


def min_max(x: Array, finite: bool) -> Array:
    return OPS.min_max(x, finite) if _are_tensors(x) else eagerly("min_max", x, finite)


def confusion_matrix(*arguments: Any) -> Array:
    labels, predictions, classes, weights, ignore_label, _ = arguments
    tensors = [value for value in (labels, predictions, weights) if value is not None]
    ints = [value for value in (classes, ignore_label) if value is not None]
    if not (_are_tensors(*tensors) and _are_ints(*ints)):
        return eagerly("confusion_matrix", *arguments)
    return (OPS.confusion_matrix_unsized if classes is None else OPS.confusion_matrix)(*arguments)


def gather_nd(data: Array, indices: Array, batch_dims: Any) -> Array:
    if _are_tensors(data, indices) and _are_ints(batch_dims):
        return OPS.gather_nd(data, indices, batch_dims)
    return eagerly("gather_nd", data, indices, batch_dims)


def hamming(x: Array, y: Array) -> Array:
    return OPS.hamming(x, y) if _are_tensors(x, y) else eagerly("hamming", x, y)


def hamming_rows(x: Array, y: Array) -> Array:
    return OPS.hamming_rows(x, y) if _are_tensors(x, y) else eagerly("hamming_rows", x, y)


def hamming_pairs(x: Array, y: Array) -> Array:
    return OPS.hamming_pairs(x, y) if _are_tensors(x, y) else eagerly("hamming_pairs", x, y)


def search(name: str, inputs: Any, bound: Any, allowed: Array, first_id: Any, most: Any) -> Any:
    is_plain = _is_number(bound) and _are_ints(first_id, most)
    if not (_are_tensors(*inputs) and _are_optional_tensors(allowed) and is_plain):
        return eagerly("search", name, inputs, bound, allowed, first_id, most)
    op = OPS.search_unsized if "range" in name or name == "hamming_duplicates" else OPS.search
    return tuple(op(name, *inputs, bound, allowed, first_id, most))


def rescore(vectors: Array, queries: Array, ids: Array, k: Any, metric: str) -> Any:
    if _are_tensors(vectors, queries, ids) and _are_ints(k):
        return OPS.rescore(vectors, queries, ids, k, metric)
    return eagerly("rescore", vectors, queries, ids, k, metric)


def pack_bits(x: Array) -> Array:
    return OPS.pack_bits(x) if _are_tensors(x) else eagerly("pack_bits", x)


def _axes(axis: Any) -> Any:
    return axis if axis is None or isinstance(axis, list | tuple) else [axis]


def _are_axes(axis: Any) -> bool:
    return _are_ints(*_axes(axis) or ())


def _are_optional_tensors(*values: object) -> bool:
    return _are_tensors(*[value for value in values if value is not None])


def _are_plain_bins(bins: Bins) -> bool:
    ends_are_numbers = all(_is_number(end) for end in bins.range or ())
    is_known = bins.rule is None and not bins.finite and _are_ints(bins.number)
    return is_known and ends_are_numbers and _are_optional_tensors(bins.edges)


def histogram_with(x: Array, bins: Bins, density: bool, weights: Array, axis: Any) -> Any:
    if (
        _are_tensors(x)
        and _are_plain_bins(bins)
        and _are_optional_tensors(weights)
        and _are_axes(axis)
    ):
        ends = bins.range or (None, None)
        return OPS.histogram_with(
            x, bins.number, bins.edges, *ends, bins.f16_as_f32, density, weights, _axes(axis)
        )
    return eagerly("histogram_with", x, bins, density, weights, axis)


def histogramdd(name: str, coordinates: Any, density: bool, weights: Array) -> Any:
    are_plain = [_are_tensors(x) and _are_plain_bins(bins) for x, bins in coordinates]
    if not (are_plain and all(are_plain) and _are_optional_tensors(weights)):
        return eagerly("histogramdd", name, coordinates, density, weights)
    choices = [bins for _, bins in coordinates]
    return OPS.histogramdd(
        [x for x, _ in coordinates],
        [bins.number for bins in choices],
        [bins.edges for bins in choices],
        [bins.range is not None for bins in choices],
        [float(end) for bins in choices for end in bins.range or (0, 0)],
        density,
        weights,
    )


def bincount(x: Array, weights: Array, minlength: Any) -> Array:
    if _are_tensors(x) and _are_optional_tensors(weights) and _are_ints(minlength):
        return OPS.bincount(x, weights, minlength)
    return eagerly("bincount", x, weights, minlength)


def reduce(name: str, x: Array, axis: Any, keepdims: bool, dtype: str | None, out: Array) -> Array:
    if _are_tensors(x) and _are_axes(axis) and out is None:
        return OPS.reduce(name, x, _axes(axis), keepdims, dtype)
    return eagerly("reduce", name, x, axis, keepdims, dtype, out)


def quantile(x: Array, levels: Any, axis: Any, keepdims: bool, out: Array) -> Array:
    if _are_tensors(x) and _are_axes(axis) and out is None:
        return OPS.quantile(x, *levels, _axes(axis), keepdims)
    return eagerly("quantile", x, levels, axis, keepdims, out)


def astype(x: Array, dtype: str) -> Array:
    return OPS.astype(x, dtype) if _are_tensors(x) else eagerly("astype", x, dtype)


def take(data: Array, indices: Array, axis: Any, is_along: bool, out: Array) -> Array:
    if _are_tensors(data, indices) and _are_axes(axis) and out is None:
        return OPS.take(data, indices, axis, is_along)
    return eagerly("take", data, indices, axis, is_along, out)


def scatter(
    data: Array, indices: Array, updates: Array, reduction: str, axis: Any, out: Array
) -> Array:
    if _are_tensors(data, indices, updates) and _are_axes(axis) and (out is None or out is data):
        result = OPS.scatter(data, indices, updates, reduction, axis)
        return result if out is None else out.copy_(result)
    return eagerly("scatter", data, indices, updates, reduction, axis, out)
