"""What the accumulators of classifiers and of calibration share."""

from collections.abc import Callable
from typing import Any, Self

from ._accumulators import check_same_class

FORMAT = 1


class Stored:
    """It keeps the keywords that made it, which with its native state are its pickle."""

    _options: dict[str, Any]
    _totals: Any

    def merge(self, other: Self) -> Self:
        """Adds the counts of another with the same options, and returns this one."""
        check_same_class(self, other)
        for name, value in self._options.items():
            if name != "device" and value != other._options[name]:
                raise ValueError(f"merge: their {name} differ: {value} and {other._options[name]}")
        if other is self:
            raise ValueError("merge: an accumulator cannot merge with itself")
        self._add(other)
        return self

    def _add(self, other: Self) -> None:
        self._totals.restore(other._totals.state())

    def reset(self) -> None:
        """Forgets every batch."""
        self._totals = type(self)(**self._options)._totals

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        return self._restore, (FORMAT, self._options, self._totals.state())

    @classmethod
    def _restore(cls, version: int, options: dict[str, Any], state: Any) -> Self:
        if version != FORMAT:
            raise ValueError(f"{cls.__name__}: the pickle is of format {version}; update twinops")
        restored = cls(**options)
        restored._totals.restore(state)
        return restored


class OnDevice(Stored):
    @property
    def device(self) -> str:
        return str(self._options["device"])

    def to(self, device: object) -> Self:
        """A copy on `device`."""
        return self._restore(FORMAT, self._options | {"device": device}, self._totals.state())

    def _add(self, other: Self) -> None:
        self._totals.merge(other._totals)
