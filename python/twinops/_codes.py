"""Binary codes on their way in. Python ints have no width of their own, so they are given one."""

import numpy as np

from ._call import Call
from ._libraries import Array
from ._native import Tensor


def _is_plain(value: Array) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return type(value) is int


def _plain_as(dtype: str, value: Array) -> Array:
    numbers = np.asarray(value, object)
    if not all(isinstance(number, int | np.integer) for number in numbers.flat):
        raise TypeError("a code must hold ints, in rows of one length")
    bounds = np.iinfo(dtype)
    for number in (numbers.min(), numbers.max()):
        if not bounds.min <= number <= bounds.max:
            raise OverflowError(f"the Python integer {number} is out of bounds for {dtype}")
    return numbers.astype(dtype)


def of_one_dtype(call: Call, x: Array, y: Array) -> tuple[Tensor, Tensor]:
    """Python ints take the dtype of the other array, or else the 64-bit one that holds them."""
    arrays = [None if _is_plain(value) else call.ints("a code", value) for value in (x, y)]
    dtypes = [array.dtype for array in arrays if array is not None]
    if len(set(dtypes)) > 1:
        raise TypeError(f"the codes must have one dtype, not {dtypes[0]} and {dtypes[1]}")
    if not dtypes:
        is_large = any(np.asarray(value).dtype != np.int64 for value in (x, y))
        dtypes.append("uint64" if is_large else "int64")
    first, second = (
        array or call.moved(_plain_as(dtypes[0], value))
        for array, value in zip(arrays, (x, y), strict=True)
    )
    return first, second
