"""Choosing where to clip activations and weights."""

import operator
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from . import _devices, _native
from ._dispatch import untraced
from ._inputs import Array, natural, refusing_as
from ._stored import OnDevice


class QuantileAccumulator(OnDevice):
    """Quantiles and clipping thresholds of batches that are seen once, with no range beforehand.

    The results do not depend on the batches' order or split. They are exact for elements of up to
    16 bits, and wider ones are rounded by `relative_error`. With `channel_axis`, each index on that
    axis is counted apart, and the results have a last axis for those. The first batch fixes the
    dtype and the channels.
    """

    def __init__(
        self, *, channel_axis: SupportsIndex | None = None, device: object = "cpu"
    ) -> None:
        with refusing_as("QuantileAccumulator"):
            own = _devices.named(device)
            axis = None if channel_axis is None else operator.index(channel_axis)
            self._options = {"channel_axis": axis, "device": own.name}
            self._totals = _native.QuantileAccumulator(own, axis)

    def update(self, x: Array) -> None:
        """Counts a batch of any shape, from its own device or from the CPU."""
        untraced()(self._totals.update, x)

    @property
    def relative_error(self) -> float:
        """How far an element may be from the value that it is counted as, over its magnitude."""
        return float(self._totals.relative_error())

    def quantiles(self, q: ArrayLike) -> Any:
        """`numpy.quantile` of the finite elements."""
        levels = np.asarray(q, np.float64)
        found = np.transpose(self._totals.quantiles(levels.ravel().tolist()))
        return self._by_channel(found.reshape(*levels.shape, found.shape[-1]))

    def threshold(
        self,
        method: Literal["percentile", "mse", "entropy"],
        *,
        bits: SupportsIndex = 8,
        percentile: float = 99.99,
    ) -> Any:
        """The magnitude at which a symmetric quantizer should clip.

        It is a `percentile` of the magnitudes, or for that many `bits` gives the least squared
        error or the least relative entropy. For an unsigned quantizer, give one more bit.
        """
        with refusing_as("QuantileAccumulator.threshold"):
            found = self._totals.thresholds(method, natural("bits", bits), percentile)
        return self._by_channel(np.array(found))

    def non_finite(self) -> Any:
        """How many elements were NaN or infinite. They enter no other result."""
        return self._by_channel(np.array(self._totals.non_finite()))

    def _by_channel(self, values: Any) -> Any:
        return values[..., 0][()] if self._options["channel_axis"] is None else values
