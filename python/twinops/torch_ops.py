"""The ops as `torch.ops.twinops`. Importing this registers them, which `torch.compile` does itself.

A fake result takes its dtype from the real op, run on the CPU with no elements.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch

from . import _native
from ._bins import Bins
from ._devices import CPU

__all__: list[str] = []

Tensor: TypeAlias = Any
Number: TypeAlias = Any
"""A Python number, or PyTorch's symbol for one."""
Function: TypeAlias = Callable[..., Any]


def _register(
    schema: str, real: Function, *, waits: bool = False
) -> Callable[[Function], Function]:
    """An op that `waits` for the GPU is left out of CUDA graphs."""
    name, arguments = schema.split("(", 1)
    tags = [torch.Tag.pt2_compliant_tag, *([torch.Tag.cudagraph_unsafe] if waits else [])]
    torch.library.define(f"twinops::{name}", f"({arguments}", tags=tags)
    torch.library.impl(f"twinops::{name}", "default", real)

    def with_fake(fake: Function) -> Function:
        torch.library.register_fake(f"twinops::{name}", fake)
        return fake

    return with_fake


def _stand_in(value: Tensor | Number | None) -> Any:
    if isinstance(value, torch.Tensor):
        return _native.Tensor.zeros(CPU, str(value.dtype).removeprefix("torch."), [0])
    if isinstance(value, bool | torch.SymBool):
        return False
    return None if value is None else 0 if isinstance(value, int | torch.SymInt) else 0.0


def _like(model: Tensor, shape: Any, dtype: str) -> Tensor:
    return model.new_empty(shape, dtype=getattr(torch, dtype))


def _binary(name: str, as_numpy: bool, x: Any, x_number: Any, y: Any, y_number: Any) -> Tensor:
    op = _native.ufunc if as_numpy else _native.binary_op
    return op(name, x_number if x is None else x, y_number if y is None else y, None, "C")


@_register(
    "binary(str name, bool as_numpy, Tensor? x, Scalar? x_number, Tensor? y, Scalar? y_number)"
    " -> Tensor",
    _binary,
)
def _fake_binary(name: str, as_numpy: bool, *operands: Any) -> Tensor:
    tensors = [operand for operand in operands[::2] if operand is not None]
    shape = torch.broadcast_shapes(*(tensor.shape for tensor in tensors))
    return _like(tensors[0], shape, _binary(name, as_numpy, *map(_stand_in, operands)).dtype)


def _histogram(x: Tensor, bins: int, low: Number, high: Number, f16_as_f32: bool) -> Any:
    return _native.histogram(x, bins, None if low is None else (low, high), f16_as_f32, False)


@_register(
    "histogram(Tensor x, SymInt bins, Scalar? low, Scalar? high, bool f16_as_f32)"
    " -> (Tensor, Tensor)",
    _histogram,
)
def _fake_histogram(x: Tensor, bins: int, low: Number, high: Number, f16_as_f32: bool) -> Any:
    edges = _histogram(_stand_in(x), 1, _stand_in(low), _stand_in(high), f16_as_f32)[1]
    return _like(x, [bins], "int64"), _like(x, [bins + 1], edges.dtype)


@_register(
    "histogram_finite(Tensor x, SymInt bins, bool f16_as_f32) -> (Tensor, Tensor)",
    lambda x, bins, f16_as_f32: _native.histogram(x, bins, None, f16_as_f32, True),
    waits=True,
)
def _fake_histogram_finite(x: Tensor, bins: int, f16_as_f32: bool) -> Any:
    return _fake_histogram(x, bins, None, None, f16_as_f32)


@_register("min_max(Tensor x, bool finite) -> Tensor", _native.min_max, waits=True)
def _fake_min_max(x: Tensor, finite: bool) -> Tensor:
    may_be_empty = finite and x.is_floating_point()
    return x.new_empty(_unknown_size() if may_be_empty else 2 if x.numel() else 0)


def _unknown_size() -> Any:
    return torch.library.get_ctx().new_dynamic_size()


_CONFUSION = (
    "(Tensor labels, Tensor predictions, SymInt? classes, Tensor? weights, SymInt? ignore_label,"
    " bool skip_out_of_range) -> Tensor"
)


@_register(f"confusion_matrix{_CONFUSION}", _native.confusion_matrix)
@_register(f"confusion_matrix_unsized{_CONFUSION}", _native.confusion_matrix, waits=True)
def _fake_confusion_matrix(
    labels: Tensor, predictions: Tensor, classes: int | None, weights: Tensor | None, *_: object
) -> Tensor:
    first, second, third = map(_stand_in, (labels, predictions, weights))
    dtype = _native.confusion_matrix(first, second, 1, third, None, False).dtype
    return _like(labels, [_unknown_size() if classes is None else classes] * 2, dtype)


@_register("gather_nd(Tensor data, Tensor indices, int batch_dims) -> Tensor", _native.gather_nd)
def _fake_gather_nd(data: Tensor, indices: Tensor, batch_dims: int) -> Tensor:
    *tuples, depth = indices.shape
    return data.new_empty([*tuples, *data.shape[batch_dims + int(depth) :]])


@_register("hamming(Tensor x, Tensor y) -> Tensor", _native.hamming)
def _fake_hamming(x: Tensor, y: Tensor) -> Tensor:
    return _like(x, [], "int64")


@_register("hamming_rows(Tensor x, Tensor y) -> Tensor", _native.hamming_rows)
def _fake_hamming_rows(x: Tensor, y: Tensor) -> Tensor:
    return _like(x, torch.broadcast_shapes(x.shape[:-1], y.shape[:-1]), "int32")


@_register("hamming_pairs(Tensor x, Tensor y) -> Tensor", _native.hamming_pairs)
def _fake_hamming_pairs(x: Tensor, y: Tensor) -> Tensor:
    return _like(x, [x.shape[0], y.shape[0]], "int32")


_SEARCH = (
    "(str name, Tensor codes, Tensor queries, Scalar bound, Tensor? allowed, SymInt first_id,"
    " SymInt max_matches) -> Tensor[]"
)


def _search(name: str, codes: Tensor, queries: Tensor, *rest: Any) -> list[Tensor]:
    return list(_native.search(name, (codes, queries), *rest))


@_register(f"search{_SEARCH}", _search)
@_register(f"search_unsized{_SEARCH}", _search, waits=True)
def _fake_search(name: str, codes: Tensor, queries: Tensor, bound: Number, *_: object) -> Any:
    values = "float64" if name.startswith("tanimoto") else "int32"
    outer = [] if queries.ndim < codes.ndim else [queries.shape[0]]
    if name == "duplicate_groups":
        return [_like(codes, outer, "int64")]
    if name in ("hamming_search", "tanimoto_search"):
        return [_like(codes, [*outer, bound], dtype) for dtype in (values, "int64")]
    count = _unknown_size()
    if name == "hamming_duplicates":
        return [_like(codes, [count, 2], "int64"), _like(codes, [count], values)]
    limits = _like(codes, [(outer or [1])[0] + 1], "int64")
    return [limits, _like(codes, [count], values), _like(codes, [count], "int64")]


@_register(
    "rescore(Tensor vectors, Tensor queries, Tensor ids, SymInt k, str metric) -> (Tensor, Tensor)",
    _native.rescore,
)
def _fake_rescore(vectors: Tensor, queries: Tensor, ids: Tensor, k: int, metric: str) -> Any:
    return tuple(_like(vectors, [*ids.shape[:-1], k], dtype) for dtype in ("float32", "int64"))


@_register("pack_bits(Tensor x) -> Tensor", _native.pack_bits)
def _fake_pack_bits(x: Tensor) -> Tensor:
    return _like(x, [*x.shape[:-1], (x.shape[-1] + 7) // 8], "uint8")


def _kept(x: Tensor, axes: list[int] | None, keepdims: bool) -> list[Any]:
    over = range(x.ndim) if axes is None else [axis % x.ndim for axis in axes]
    return [1 if k in over else n for k, n in enumerate(x.shape) if keepdims or k not in over]


def _two(value: Tensor | None) -> Any:
    """A stand-in with elements, for ops that need some."""
    return None if value is None else _native.Tensor.zeros(CPU, _stand_in(value).dtype, [2])


def _histogram_with(
    x: Tensor, bins: int, edges: Tensor, low: Number, high: Number, *rest: Any
) -> Any:
    f16_as_f32, density, weights, axes = rest
    choice = Bins(bins, None, edges, None if low is None else (low, high), f16_as_f32)
    return _native.histogram_with(x, choice, density, weights, axes)


@_register(
    "histogram_with(Tensor x, SymInt bins, Tensor? edges, Scalar? low, Scalar? high,"
    " bool f16_as_f32, bool density, Tensor? weights, int[]? axes) -> (Tensor, Tensor)",
    _histogram_with,
)
def _fake_histogram_with(
    x: Tensor, bins: int, edges: Tensor, low: Number, high: Number, *rest: Any
) -> Any:
    f16_as_f32, density, weights, axes = rest
    ends = _stand_in(low), _stand_in(high)
    counts, made = _histogram_with(
        _two(x), 1, _two(edges), *ends, f16_as_f32, density, _two(weights), None
    )
    kept, bins = _kept(x, axes, False), bins if edges is None else edges.shape[0] - 1
    own = kept if edges is None and low is None else []
    return _like(x, [*kept, bins], counts.dtype), _like(x, [*own, bins + 1], made.dtype)


def _histogramdd(xs: Any, bins: Any, edges: Any, ranged: Any, ends: Any, *rest: Any) -> Any:
    ranges = [(ends[2 * k], ends[2 * k + 1]) if given else None for k, given in enumerate(ranged)]
    choices = [Bins(bins[k], None, edges[k], ranges[k]) for k in range(len(xs))]
    return _native.histogramdd("histogramdd", list(zip(xs, choices, strict=True)), *rest)


@_register(
    "histogramdd(Tensor[] xs, SymInt[] bins, Tensor?[] edges, bool[] ranged, float[] ends,"
    " bool density, Tensor? weights) -> Tensor[]",
    _histogramdd,
)
def _fake_histogramdd(xs: Any, bins: Any, edges: Any, ranged: Any, ends: Any, *rest: Any) -> Any:
    density, weights = rest
    small = [*map(_two, xs)], [1] * len(xs), [*map(_two, edges)], ranged, [0.0] * len(ends)
    counts, *made = _histogramdd(*small, density, _two(weights))
    shape = [
        n if listed is None else listed.shape[0] - 1 for n, listed in zip(bins, edges, strict=True)
    ]
    each = [_like(xs[0], [n + 1], own.dtype) for n, own in zip(shape, made, strict=True)]
    return [_like(xs[0], shape, counts.dtype), *each]


@_register(
    "bincount(Tensor x, Tensor? weights, SymInt minlength) -> Tensor", _native.bincount, waits=True
)
def _fake_bincount(x: Tensor, weights: Tensor | None, minlength: int) -> Tensor:
    return _like(x, [_unknown_size()], _native.bincount(_two(x), _two(weights), 0).dtype)


@_register(
    "reduce(str name, Tensor x, int[]? axes, bool keepdims, str? dtype) -> Tensor",
    lambda *arguments: _native.reduce(*arguments, out=None),  # type: ignore[misc]
)
def _fake_reduce(name: str, x: Tensor, axes: Any, keepdims: bool, dtype: str | None) -> Tensor:
    result = _native.reduce(name, _two(x), None, False, dtype, None)
    return _like(x, _kept(x, axes, keepdims), result.dtype)


def _quantile(x: Tensor, levels: Any, shape: Any, kind: str, axes: Any, keepdims: bool) -> Tensor:
    return _native.quantile(x, (levels, shape, kind), axes, keepdims, None)


@_register(
    "quantile(Tensor x, float[] levels, int[] shape, str kind, int[]? axes, bool keepdims)"
    " -> Tensor",
    _quantile,
)
def _fake_quantile(x: Tensor, levels: Any, shape: Any, kind: str, axes: Any, keepdims: bool) -> Any:
    dtype = _quantile(_two(x), [0.0], [], kind, None, False).dtype
    return _like(x, [*shape, *_kept(x, axes, keepdims)], dtype)


@_register("astype(Tensor x, str dtype) -> Tensor", _native.astype)
def _fake_astype(x: Tensor, dtype: str) -> Tensor:
    return _like(x, x.shape, dtype)


@_register(
    "take(Tensor data, Tensor indices, int? axis, bool is_along) -> Tensor",
    lambda *arguments: _native.take(*arguments, out=None),  # type: ignore[misc]
)
def _fake_take(data: Tensor, indices: Tensor, axis: int | None, is_along: bool) -> Tensor:
    if axis is None:
        return data.new_empty(indices.shape)
    before, after = data.shape[: axis % data.ndim], data.shape[axis % data.ndim + 1 :]
    if is_along:
        return data.new_empty(torch.broadcast_shapes([*before, 1, *after], indices.shape))
    return data.new_empty([*before, *indices.shape, *after])


@_register(
    "scatter(Tensor data, Tensor indices, Tensor updates, str reduction, int? axis) -> Tensor",
    lambda *arguments: _native.scatter(*arguments, out=None),  # type: ignore[misc]
)
def _fake_scatter(data: Tensor, *_: object) -> Tensor:
    return data.new_empty(data.shape)
