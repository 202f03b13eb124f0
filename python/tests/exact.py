"""The rule for sums, in fractions."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np


def nearest(value, dtype):
    """The float of that dtype that is nearest to a fraction, with ties to even."""
    info = ml_dtypes.finfo(dtype)
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    rounded = round(value / step) * step
    if abs(rounded) > Fraction(float(info.max)):
        return np.dtype(dtype).type(math.inf if value > 0 else -math.inf)
    return np.dtype(dtype).type(float(rounded))


def total(terms, dtype):
    terms = [float(term) for term in np.ravel(terms)]
    special = [term for term in terms if not math.isfinite(term)]
    if special:
        return np.dtype(dtype).type(sum(special))
    return nearest(sum(map(Fraction, terms), Fraction()), dtype)


def totals(cells, terms, count, dtype):
    return np.array([total(terms[cells == cell], dtype) for cell in range(count)], dtype)
