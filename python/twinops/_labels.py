"""Labels that are not the numbers of their classes, such as strings."""

from collections.abc import Iterable, Mapping, Sequence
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
    array = None if is_foreign(values) else np.asarray(values)
    if array is not None and array.dtype == object:
        return any(isinstance(value, str | bytes) for value in array.flat)
    return array is not None and array.dtype.kind in "STU"


def listed(labels: Iterable[Any] | None) -> Labels | None:
    if labels is None:
        return None
    if isinstance(labels, set | frozenset | Mapping):
        raise TypeError(f"labels must list the classes in order, not be a {type(labels).__name__}")
    found = _plain(labels)
    if len(set(found)) != len(found) or not found:
        raise ValueError("labels must name each class once")
    return found


def ignored(names: Any, labels: Labels) -> Labels:
    """None, one or several labels, which need not be among the classes."""
    is_one = isinstance(names, str | bytes) or not np.iterable(names)
    found = () if names is None else _plain([names] if is_one else names)
    _check_alike("ignore_label", found, labels)
    return found


def _plain(labels: Iterable[Any]) -> Labels:
    """As Python's values, since a tensor is a key by its identity."""
    return tuple(it.item() if getattr(it, "ndim", None) == 0 else it for it in labels)


def _kind(cls: type) -> str:
    """Labels of two kinds are never equal."""
    return next((it.__name__ for it in (str, bytes) if issubclass(cls, it)), "")


def _check_alike(name: str, values: Iterable[Any], labels: Labels) -> None:
    kinds = {_kind(type(label)) for label in labels}
    for value in values:
        if labels and _kind(type(value)) not in kinds:
            raise ValueError(f"{name} {value!r} is of another type than the class {labels[0]!r}")


def found_in(*arrays: Array) -> Labels:
    """Sorted, as scikit-learn orders them."""
    found = {value for array in arrays for value in _distinct(array)[0]}
    if len({isinstance(value, str) for value in found}) > 1:
        raise ValueError("the labels mix strings with numbers")
    return tuple(sorted(found))


def numbered(values: Array, labels: Labels, unknown: int | None = None) -> NDArray[np.int32]:
    """Each value's place among the labels. Any other is an error, or else becomes `unknown`."""
    distinct, places = _distinct(values)
    _check_alike("the label", distinct, labels)
    numbers = {label: number for number, label in enumerate(labels)}
    table = np.array([numbers.get(value, -1) for value in distinct], np.int32)
    if unknown is None:
        _refuse_first(distinct, places, table < 0, "is not among labels=")
    return np.where(table < 0, np.int32(unknown or 0), table)[places]


def _distinct(values: Array) -> tuple[list[Any], NDArray[np.intp]]:
    array = on_host(values)
    # NumPy would make text of a list's numbers, NaNs and enums.
    if array.dtype.kind == "U" and isinstance(values, Sequence):
        array = np.asarray(values, object)
    types = set(map(type, array.flat)) if array.dtype == object else set()
    if len(kinds := {_kind(it) or it.__name__ for it in types}) > 1:
        raise ValueError(f"the labels mix {' and '.join(sorted(kinds))}; is one missing?")
    if types <= {str, np.str_} and kinds:
        array = array.astype(str)  # That sorts far sooner.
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
