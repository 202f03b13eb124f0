"""Labels that are not the numbers of their classes, such as strings."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._download import on_cpu
from ._inputs import Array, is_foreign

Labels: TypeAlias = tuple[Any, ...]
"""The label of each class, in order."""


def on_host(values: Array) -> NDArray[Any]:
    return on_cpu("labels", values) if is_foreign(values) else np.asarray(values)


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
    if unknown is None and (table < 0).any():
        position = np.argwhere(table[places] < 0)[0].tolist()
        value = distinct[places[tuple(position)]]
        raise ValueError(f"the label {value!r} at position {position} is not among labels=")
    return np.where(table < 0, np.int32(unknown or 0), table)[places]


def _distinct(values: Array) -> tuple[list[Any], NDArray[np.intp]]:
    array = on_host(values)
    if array.dtype == object and len(kinds := {type(value).__name__ for value in array.flat}) > 1:
        raise ValueError(f"the labels mix {' and '.join(sorted(kinds))}; is one missing?")
    distinct, places = np.unique(array, return_inverse=True)
    return distinct.tolist(), places.reshape(array.shape)
