"""Confusion matrices, extremes and the Hamming ops."""

from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np

from . import _labels
from ._dispatch import ops
from ._inputs import Array, refusing_as


def min_max(x: Array, *, finite: bool = False) -> Array:
    """`[min, max]` in the dtype of `x`, or an empty array if `x` is empty.

    With `finite`, NaN and infinities are left out.
    """
    return ops().min_max(x, finite)


def confusion_matrix(
    y_true: Array,
    y_pred: Array,
    num_classes: SupportsIndex | None = None,
    sample_weight: Array | None = None,
    ignore_label: SupportsIndex | float | None = None,
    *,
    skip_out_of_range: bool = False,
    labels: Iterable[Any] | None = None,
) -> Array:
    """scikit-learn's confusion matrix with `labels=range(num_classes)`, for arrays of any rank.

    Labels may be whole floats, and the shapes may differ by axes of length 1.
    Without `num_classes`, the largest label or prediction is the last class. Samples whose true
    label is `ignore_label` are dropped. Any other value outside the classes is a ValueError, unless
    `skip_out_of_range` drops its sample too.

    Labels may be strings, whose classes are then in sorted order. As in scikit-learn, `labels`
    lists the classes instead, and samples with any other value are dropped. Both run on the CPU.

    `ConfusionAccumulator` also takes several ignored labels, and maps between ids and classes.
    """
    if labels is not None or _labels.are_text(y_true):
        with refusing_as("confusion_matrix"):
            named = _labels.listed(labels) or _labels.found_in(y_true, y_pred)
            if num_classes not in (None, len(named)):
                raise ValueError(f"num_classes is {num_classes}, but there are {len(named)} labels")
            y_true, y_pred = (_labels.numbered(y, named, -1) for y in (y_true, y_pred))
            sample_weight = None if sample_weight is None else _labels.on_host(sample_weight)
            dropped = [
                named.index(it) for it in _labels.ignored(ignore_label, named) if it in named
            ]
            y_true, ignore_label = np.where(np.isin(y_true, dropped), -1, y_true), None
            num_classes, skip_out_of_range = len(named), True
    return ops().confusion_matrix(
        y_true, y_pred, num_classes, sample_weight, ignore_label, skip_out_of_range
    )


def hamming(x: Array, y: Array) -> Array:
    """The number of bits that differ between two int arrays of one dtype and shape."""
    return ops().hamming(x, y)


def hamming_rows(x: Array, y: Array) -> Array:
    """The int32 Hamming distances along the last axis. The other axes broadcast."""
    return ops().hamming_rows(x, y)


def hamming_pairs(x: Array, y: Array) -> Array:
    """The int32 Hamming distance between every row of `x` and every row of `y`."""
    return ops().hamming_pairs(x, y)


def pack_bits(x: Array) -> Array:
    """Codes from embeddings or bools: `numpy.packbits(x > 0, axis=-1)`."""
    return ops().pack_bits(x)
