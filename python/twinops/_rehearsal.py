"""Tiny calls at import, so that nothing is left to be set up by a program's first call.

pyo3 fills its cells of types and names on first use, and lets go of the GIL while it holds one. A
child that is forked at that moment would wait for the cell for ever.
"""

from contextlib import suppress

import numpy as np

from ._accumulators import ConfusionAccumulator, HistogramAccumulator
from ._broadcast import add
from ._calibration import QuantileAccumulator
from ._classifier import expected_calibration_error, roc_auc_score, top_k_accuracy_score
from ._classifier_accumulators import CurveAccumulator
from ._histograms import histogram
from ._ops import confusion_matrix
from ._reductions import quantile
from ._search import hamming_search


def rehearse() -> None:
    """One call for each way in which values and errors cross to the native module."""
    x = np.zeros(1, np.int64)
    for operand in (x, [1], True, 1, 1.0):
        add(x, operand)
    histogram(x, 1, (0, np.float64(1)), f16_as_f32=np.True_)  # type: ignore[arg-type]
    histogram(x, [0, 1], axis=(0,))
    quantile(x, 0.5, 0)
    hamming_search(x, x, 1)
    HistogramAccumulator(1, range_of=x).quantiles(0)
    ConfusionAccumulator(1, 0).metrics().f1()
    roc_auc_score(x, x)
    top_k_accuracy_score(x, [[0, 1]])
    expected_calibration_error(x, x)
    QuantileAccumulator().update(x)
    CurveAccumulator().update(x, x)
    for ignored in (2**127, ""):
        with suppress(OverflowError, TypeError):
            confusion_matrix(x, x, ignore_label=ignored)  # type: ignore[arg-type]
    with suppress(TypeError):
        histogram(x, finite="")  # type: ignore[arg-type]
