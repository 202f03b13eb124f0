"""Histograms, confusion matrices, gathers, Hamming search and broadcasting, on the CPU or a GPU.

An op runs where its arrays live, without copying them, and returns arrays of the same library:
NumPy, PyTorch, CuPy or JAX.
"""

from . import _native, _rehearsal
from ._accumulators import ConfusionAccumulator, HistogramAccumulator, Outliers
from ._broadcast import (
    add,
    arctan2,
    binary_op,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    divide,
    equal,
    floor_divide,
    fmod,
    greater,
    greater_equal,
    left_shift,
    less,
    less_equal,
    logical_and,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    mod,
    multiply,
    not_equal,
    power,
    remainder,
    right_shift,
    subtract,
    true_divide,
)
from ._calibration import QuantileAccumulator
from ._checks import check, defer_checks
from ._classifier import (
    average_precision_score,
    expected_calibration_error,
    precision_recall_curve,
    roc_auc_score,
    roc_curve,
    top_k_accuracy_score,
)
from ._classifier_accumulators import (
    CurveAccumulator,
    Reliability,
    ReliabilityAccumulator,
    TopKAccumulator,
)
from ._devices import devices, release_memory
from ._distributed import all_reduce
from ._histograms import bincount, histogram, histogram2d, histogramdd
from ._indexing import gather_nd, index_add, scatter_nd, take, take_along_axis
from ._metrics import Metrics, classification_report
from ._ops import (
    confusion_matrix,
    hamming,
    hamming_pairs,
    hamming_rows,
    min_max,
    pack_bits,
)
from ._parts import merge_searches, search_in_parts
from ._reductions import argmax, argmin, astype, quantile
from ._reductions import max as max
from ._reductions import min as min
from ._reductions import sum as sum
from ._search import (
    duplicate_groups,
    hamming_duplicates,
    hamming_range_search,
    hamming_search,
    rescore,
    tanimoto_range_search,
    tanimoto_search,
)

__version__ = _native.VERSION

_rehearsal.rehearse()

# `sum`, `min` and `max` are left out, or `import *` would hide Python's own.
__all__ = [
    "ConfusionAccumulator",
    "CurveAccumulator",
    "HistogramAccumulator",
    "Metrics",
    "Outliers",
    "QuantileAccumulator",
    "Reliability",
    "ReliabilityAccumulator",
    "TopKAccumulator",
    "add",
    "all_reduce",
    "arctan2",
    "argmax",
    "argmin",
    "astype",
    "average_precision_score",
    "binary_op",
    "bincount",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "check",
    "classification_report",
    "confusion_matrix",
    "defer_checks",
    "devices",
    "divide",
    "duplicate_groups",
    "equal",
    "expected_calibration_error",
    "floor_divide",
    "fmod",
    "gather_nd",
    "greater",
    "greater_equal",
    "hamming",
    "hamming_duplicates",
    "hamming_pairs",
    "hamming_range_search",
    "hamming_rows",
    "hamming_search",
    "histogram",
    "histogram2d",
    "histogramdd",
    "index_add",
    "left_shift",
    "less",
    "less_equal",
    "logical_and",
    "logical_or",
    "logical_xor",
    "maximum",
    "merge_searches",
    "min_max",
    "minimum",
    "mod",
    "multiply",
    "not_equal",
    "pack_bits",
    "power",
    "precision_recall_curve",
    "quantile",
    "release_memory",
    "remainder",
    "rescore",
    "right_shift",
    "roc_auc_score",
    "roc_curve",
    "scatter_nd",
    "search_in_parts",
    "subtract",
    "take",
    "take_along_axis",
    "tanimoto_range_search",
    "tanimoto_search",
    "top_k_accuracy_score",
    "true_divide",
]
