"""Labels that are not the numbers of their classes, such as strings."""

from collections.abc import Iterable, Sequence, Set
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._download import on_cpu
from ._inputs import Array, is_foreign, unmasked

Labels: TypeAlias = tuple[Any, ...]
"""The label of each class, in order."""


def on_host(values: Array) -> NDArray[Any]:
    return on_cpu("labels", values) if is_foreign(values) else unmasked(values)


def are_text(values: Array) -> bool:
    return not is_foreign(values) and np.asarray(values).dtype.kind in "OSTU"


def listed(labels: Iterable[Any] | None) -> Labels | None:
    if labels is None:
        return None
    found = tuple(labels.tolist() if hasattr(labels, "tolist") else labels)
    if len(set(found)) != len(found) or not found:
        raise ValueError("labels must name each class once")
    return found


def found_in(*arrays: Array) -> Labels:
    """Sorted, as scikit-learn orders them."""
    found = {value for array in arrays for value in _distinct(array)[0]}
    if len({isinstance(value, str) for value in found}) > 1:
        raise ValueError("the labels mix strings with numbers")
    return tuple(sorted(found))


def numbered(values: Array, labels: Labels, unknown: int | None = None) -> NDArray[np.int32]:
    """Each value's place among the labels. Any other is an error, or else becomes `unknown`."""
    distinct, places = _distinct(values)
    numbers = {label: number for number, label in enumerate(labels)}
    table = np.array([numbers.get(value, -1) for value in distinct], np.int32)
    if unknown is None:
        _refuse_first(distinct, places, table < 0, "is not among labels=")
    return np.where(table < 0, np.int32(unknown or 0), table)[places]


def places_of(names: Any, labels: Labels) -> list[int]:
    """Of those of one or several names that are among the labels."""
    return [labels.index(name) for name in each_of(names) if name in labels]


def each_of(names: Any) -> list[Any]:
    """None, one or several labels."""
    if names is None:
        return []
    return list(names if isinstance(names, Set | tuple) else np.ravel(names).tolist())


def _distinct(values: Array) -> tuple[list[Any], NDArray[np.intp]]:
    array = on_host(values)
    # NumPy would make text of a list's numbers and NaNs.
    is_loose = array.dtype == object or (array.dtype.kind == "U" and isinstance(values, Sequence))
    types = set(map(type, np.asarray(values, object).flat)) if is_loose else set()
    if len(kinds := {"str" if issubclass(it, str) else it.__name__ for it in types}) > 1:
        raise ValueError(f"the labels mix {' and '.join(sorted(kinds))}; is one missing?")
    unique, places = np.unique(array, return_inverse=True)
    distinct, places = unique.tolist(), places.reshape(array.shape)
    are_broken = np.array([isinstance(it, float) and not it.is_integer() for it in distinct], bool)
    _refuse_first(distinct, places, are_broken, "is not a whole number")
    return distinct, places


def _refuse_first(
    distinct: list[Any], places: NDArray[np.intp], are_bad: NDArray[np.bool], fault: str
) -> None:
    if are_bad.any():
        position = np.argwhere(are_bad[places])[0].tolist()
        value = distinct[places[tuple(position)]]
        raise ValueError(f"the label {value!r} at position {position} {fault}")
