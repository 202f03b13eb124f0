"""NumPy's many forms of `bins`."""

from typing import Any, NamedTuple

import numpy as np

from . import _limits
from ._inputs import Array


class Bins(NamedTuple):
    """One coordinate's. Edges replace all the rest, and a rule the number."""

    number: Any
    rule: str | None
    edges: Array | None
    range: _limits.Range | None
    f16_as_f32: bool = False
    finite: bool = False


def is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def choose(op: str, bins: Any, range: Array | None, *options: bool) -> Bins:
    if is_sequence(bins):
        return Bins(1, None, bins, None)
    number, rule = (1, bins) if isinstance(bins, str) else (bins, None)
    return Bins(number, rule, None, _limits.limits(op, range), *options)


def columns(op: str, sample: Array) -> list[Array]:
    """The coordinates of a table with a row for each sample, or of a sequence of them."""
    if not hasattr(sample, "shape"):
        return list(sample) if len(sample) and is_sequence(sample[0]) else [np.asarray(sample)]
    if sample.ndim > 2:
        raise ValueError(f"{op}: the sample must have one or two axes, not {tuple(sample.shape)}")
    return [sample[:, k] for k in range(sample.shape[1])] if sample.ndim == 2 else [sample]


def of_each(op: str, coordinates: list[Array], bins: Any, range: Any) -> list[tuple[Array, Bins]]:
    count = len(coordinates)
    bins = bins if is_sequence(bins) else [bins] * count
    range = [None] * count if range is None else range
    if len(bins) != count or len(range) != count:
        raise ValueError(f"{op}: bins and range need an entry for each of the {count} coordinates")
    return [(x, choose(op, bins[k], range[k])) for k, x in enumerate(coordinates)]
