"""Writes NumPy's answers for the data that numpy.rs makes, a line for each dtype."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

BINS = 13
LEVELS = [0, 0.001, 0.25, 0.5, 0.9, 0.999, 1]


def main() -> None:
    steps = np.arange(5000, dtype=np.int64) * 7919 % 1009
    skewed = steps**3 // 1009 - 70_000
    inputs: list[NDArray[Any]] = [
        (skewed / 977).astype(np.float32),
        skewed / 977,
        (skewed // 64).astype(np.int16),
        skewed * (2**42 + 1) + 1,
    ]
    rows = []
    for x in inputs:
        counts, edges = np.histogram(x, BINS)
        rows.append(np.concatenate([counts, edges, np.quantile(x.astype(np.float64), LEVELS)]))
    np.savetxt(Path(__file__).parent / "expected.txt", rows, "%.17g")


if __name__ == "__main__":
    main()
