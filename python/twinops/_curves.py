"""From a classifier's counts at each threshold to scikit-learn's curves."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Curve: TypeAlias = tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]
Counts: TypeAlias = list[NDArray[Any]]
"""The falling thresholds, and the true and false positives at each."""


def roc(counts: Counts, drop_intermediate: bool) -> Curve:
    thresholds, hits, false_alarms = (array.astype(np.float64) for array in counts)
    kept = np.ones(len(hits), bool)
    if drop_intermediate:
        kept[1:-1] = (np.diff(hits, 2) != 0) | (np.diff(false_alarms, 2) != 0)
    with np.errstate(invalid="ignore"):
        x, y = (np.r_[0, sums[kept]] / sums.max(initial=0) for sums in (false_alarms, hits))
    return x, y, np.r_[np.inf, thresholds[kept]]


def precision_recall(counts: Counts, drop_intermediate: bool) -> Curve:
    thresholds, hits, false_alarms = (array.astype(np.float64)[::-1] for array in counts)
    kept = np.ones(len(hits), bool)
    if drop_intermediate:
        kept[1:-1] = hits[:-2] != hits[2:]
    recall = hits / hits[0] if hits.any() else np.ones_like(hits)
    return np.r_[(hits / (hits + false_alarms))[kept], 1], np.r_[recall[kept], 0], thresholds[kept]
