"""The labels that a confusion matrix ignores, and the maps that rename its samples."""

import operator
from collections.abc import Collection, Mapping, Set
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

from ._inputs import label

Ignored: TypeAlias = SupportsIndex | float | Collection[SupportsIndex | float] | None
LabelMap: TypeAlias = Mapping[Any, SupportsIndex] | Collection[SupportsIndex] | None
Pairs: TypeAlias = tuple[tuple[int, int], ...]


class Renaming(NamedTuple):
    ignore_labels: tuple[int, ...] = ()
    """Besides the accumulator's one `ignore_label`."""
    label_map: Pairs = ()
    prediction_map: Pairs = ()
    outside_as_miss: bool = False


def ignored_labels(ignore_label: Any) -> tuple[int, ...]:
    """None, one or several labels, each once and the largest in magnitude first."""
    are_several = isinstance(ignore_label, Collection) and getattr(ignore_label, "ndim", 1) > 0
    labels = map(label, ignore_label if are_several else [ignore_label])
    return tuple(sorted({it for it in labels if it is not None}, key=abs, reverse=True))


def pairs(name: str, table: LabelMap) -> Pairs:
    """From a mapping, or from a lookup table whose positions are the old values."""
    if table is None:
        return ()
    if isinstance(table, Set):
        raise TypeError(f"{name} must be a dict or a lookup table, not a set")
    try:
        # A pandas Series maps its index, but is no Mapping.
        items = table.items() if hasattr(table, "items") else enumerate(table)
        return tuple((operator.index(old), operator.index(new)) for old, new in items)
    except TypeError as error:
        raise TypeError(f"{name} must map ints to ints: {error}") from None
