"""The ops other than broadcasting."""

from collections.abc import Callable
from typing import SupportsIndex

from . import _limits, _native
from ._call import Call, label, natural, widened
from ._codes import of_one_dtype
from ._libraries import Array
from ._native import Tensor


def histogram(
    x: Array,
    bins: SupportsIndex = 10,
    range: Array | None = None,
    *,
    f16_as_f32: bool = False,
    finite: bool = False,
) -> tuple[Array, Array]:
    """The counts and edges of `numpy.histogram`, for a number of equal bins.

    `f16_as_f32` bins float16 data as float32, whose edges do not run out at a thousand bins.
    With `finite` and no `range`, the range is that of the finite values.
    """
    with Call("histogram", x) as call:
        bins, ends = natural("bins", bins), _limits.native(_limits.limits(range))
        counts, edges = _native.histogram(call.tensor(x), bins, ends, f16_as_f32, finite)
        return call.result(counts), call.result(edges)


def min_max(x: Array, *, finite: bool = False) -> Array:
    """`[min, max]` in the dtype of `x`, or an empty array if `x` is empty.

    With `finite`, NaN and infinities are left out.
    """
    with Call("min_max", x) as call:
        return call.result(_native.min_max(call.tensor(x), finite))


def confusion_matrix(
    y_true: Array,
    y_pred: Array,
    num_classes: SupportsIndex | None = None,
    sample_weight: Array | None = None,
    ignore_label: SupportsIndex | float | None = None,
    *,
    skip_out_of_range: bool = False,
) -> Array:
    """scikit-learn's confusion matrix with `labels=range(num_classes)`, for arrays of any rank.

    Labels may be whole floats, and the shapes may differ by axes of length 1.
    Without `num_classes`, the largest label or prediction is the last class. Samples whose true
    label is `ignore_label` are dropped. Any other value outside the classes is a ValueError, unless
    `skip_out_of_range` drops its sample too.
    """
    with Call("confusion_matrix", y_true, y_pred, sample_weight) as call:
        matrix = _native.confusion_matrix(
            call.tensor(y_true),
            call.tensor(y_pred),
            None if num_classes is None else natural("num_classes", num_classes),
            None if sample_weight is None else call.tensor(sample_weight),
            label(ignore_label),
            skip_out_of_range,
        )
        return call.result(matrix)


def gather_nd(data: Array, indices: Array, batch_dims: SupportsIndex = 0) -> Array:
    """ONNX's GatherND: the slices of `data` that the tuples on the last axis of `indices` pick."""
    with Call("gather_nd", data, indices) as call:
        tuples = call.ints("indices", indices)
        if tuples.dtype == "uint64":
            raise TypeError("indices must fit int64, which uint64 does not")
        batch_dims = natural("batch_dims", batch_dims)
        return call.result(
            _native.gather_nd(call.tensor(data), widened(tuples, "int32"), batch_dims)
        )


def _distances(op: Callable[[Tensor, Tensor], Tensor], x: Array, y: Array) -> Array:
    with Call(op.__name__, x, y) as call:
        return call.result(op(*of_one_dtype(call, x, y)))


def hamming(x: Array, y: Array) -> Array:
    """The number of bits that differ between two int arrays of one dtype and shape."""
    return _distances(_native.hamming, x, y)


def hamming_rows(x: Array, y: Array) -> Array:
    """The int32 Hamming distances along the last axis. The other axes broadcast."""
    return _distances(_native.hamming_rows, x, y)


def hamming_pairs(x: Array, y: Array) -> Array:
    """The int32 Hamming distance between every row of `x` and every row of `y`."""
    return _distances(_native.hamming_pairs, x, y)


def hamming_search(codes: Array, queries: Array, k: SupportsIndex) -> tuple[Array, Array]:
    """The distances and ids of each query's `k` nearest codes, as faiss's IndexBinaryFlat gives.

    The nearest comes first, and ties go to the lower id. Past the last code the id is -1.
    Codes of one axis are hashes, one number each. A single query gives results of one axis.
    """
    with Call("hamming_search", codes, queries) as call:
        k = natural("k", k)
        distances, ids = _native.hamming_search(*of_one_dtype(call, codes, queries), k)
        return call.result(distances), call.result(ids)


def pack_bits(x: Array) -> Array:
    """Codes from embeddings or bools: `numpy.packbits(x > 0, axis=-1)`."""
    with Call("pack_bits", x) as call:
        return call.result(_native.pack_bits(call.tensor(x)))
