"""The ends of a histogram's range, which keep their dtypes as they do in NumPy."""

from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._inputs import INNER_OP, INTS, Array

Limit: TypeAlias = int | float | np.number[Any] | np.bool
Range: TypeAlias = tuple[Limit, Limit]

NUMPY_TYPES = ("bool", *INTS, "float16", "bfloat16", "float32", "float64")


def _limit(end: Array) -> Limit:
    if type(end) is float or (type(end) is int and abs(end) < 2**64):
        return end
    dtype = getattr(end, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.type is np.longdouble:
        return np.float64(end)
    if dtype is None or (isinstance(dtype, np.dtype) and dtype.name not in NUMPY_TYPES):
        return float(end)
    if isinstance(end, np.number):
        return end
    end = end.detach() if hasattr(end, "detach") else end
    tensor = _native.on_cpu("range", end)
    copy: Any = tensor.widened("float32" if tensor.dtype == "bfloat16" else tensor.dtype)
    scalar: Limit = np.from_dlpack(copy).reshape(1)[0]
    return scalar


def limits(op: str, range: Array) -> Range | None:
    """As Python numbers or NumPy scalars, from those or from any library's arrays."""
    if range is None:
        return None
    try:
        low, high = range
        return _limit(low), _limit(high)
    except (TypeError, ValueError) as error:
        # Reading an end from a GPU raises an earlier op's deferred error, which has that op's name.
        if INNER_OP.match(str(error)) and not str(error).startswith("range: "):
            raise
        raise ValueError(f"{op}: the range must be (low, high), not {range!r}") from None
