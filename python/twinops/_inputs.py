"""The rarer kinds of argument. The native module calls these by name."""

import operator
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index as normalize_axis_index
from numpy.typing import NDArray

Array: TypeAlias = Any
"""An array of NumPy or of a library that speaks DLPack, or whatever `numpy.asarray` takes."""

INTS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
REFUSALS = (BufferError, OverflowError, TypeError, ValueError)
INNER_OP = re.compile(r"^[\w:.]+: ")


def name_refusal(op: str, error: BaseException) -> None:
    """Has a refusal start with the name that the user called."""
    if type(error) in REFUSALS or (type(error) is RuntimeError and "be captured" in str(error)):
        error.args = (f"{op}: {INNER_OP.sub('', str(error))}",)


@contextmanager
def refusing_as(op: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        name_refusal(op, error)
        raise


def unmasked(value: object) -> NDArray[Any]:
    """`numpy.asarray`, unless that would lose a mask."""
    # Naming `np.ma` would import it, and a fork during an import leaves its lock held.
    masked_array = getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())
    if isinstance(value, masked_array) and np.ma.is_masked(value):
        raise TypeError("the array's mask would be lost; use its filled() or compressed()")
    return np.asarray(value)


def as_array(value: object) -> tuple[NDArray[Any], bool]:
    """An aligned array in this machine's byte order, and whether it holds the bits of bfloat16s."""
    array = unmasked(value)
    is_brain_float = array.dtype.kind == "V" and array.dtype.name == "bfloat16"
    if not is_brain_float and (array.dtype.kind not in "biuf" or array.itemsize > 8):
        raise TypeError(f"twinops takes bool, ints and floats of 16 to 64 bits, not {array.dtype}")
    if not (array.dtype.isnative and array.flags.aligned):
        array = array.astype(array.dtype.newbyteorder("="))
    return array.view(np.uint16) if is_brain_float else array, is_brain_float


def as_brain_floats(bits: NDArray[np.uint16]) -> NDArray[Any]:
    import ml_dtypes

    brain_float: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return bits.view(brain_float)


def is_foreign(value: object) -> bool:
    """Whether it is an array of another library than NumPy."""
    return hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray)


def has_axes(value: object) -> bool:
    """Whether it is a NumPy array that should not be moved to a GPU unasked."""
    return isinstance(value, np.ndarray) and value.ndim > 0


def check_output(out: object, device: str) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    if not (out.dtype.isnative and out.flags.aligned and device == "cpu"):
        raise ValueError(f"out must be aligned, in this machine's byte order and on {device}")


def permuted(array: Array, axes: tuple[int, ...]) -> Array:
    return array.permute(axes) if hasattr(array, "permute") else array.transpose(axes)


def is_plain(codes: Array) -> bool:
    """Whether they are Python ints, which have no width of their own."""
    while isinstance(codes, list | tuple) and codes:
        codes = codes[0]
    return type(codes) is int


def plain_codes(codes: Array, dtype: str | None, both: tuple[Array, Array]) -> NDArray[Any]:
    """Without a `dtype`, they take the 64-bit one that holds `both` of the call's operands."""
    if dtype is None:
        dtype = "uint64" if any(np.asarray(value).dtype != np.int64 for value in both) else "int64"
    numbers = np.asarray(codes, object)
    if not all(isinstance(number, int | np.integer) for number in numbers.flat):
        raise TypeError("a code must hold ints, in rows of one length")
    bounds = np.iinfo(dtype)
    for number in (numbers.min(), numbers.max()):
        if not bounds.min <= number <= bounds.max:
            raise OverflowError(f"the Python integer {number} is out of bounds for {dtype}")
    return numbers.astype(dtype)


def natural(name: str, value: SupportsIndex) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an int, not {type(value).__name__}") from None
    if not 0 <= number < 2**63:
        raise ValueError(f"{name} must not be negative or past 2^63, but is {number}")
    return number


def label(value: SupportsIndex | float | None) -> int | None:
    """A class to ignore. Like the labels, it may be a whole float."""
    if isinstance(value, float | np.floating):
        if not float(value).is_integer():
            raise ValueError(f"ignore_label must be a whole number, not {value}")
        return int(value)
    return None if value is None else operator.index(value)


def dtype_name(dtype: Any) -> str:
    name = str(dtype).removeprefix("torch.")
    return name if name == "bfloat16" or name != str(dtype) else np.dtype(dtype).name


def plain_updates(numbers: object, dtype: str) -> NDArray[Any]:
    """Python's numbers in a type from which they are rounded only once to `dtype`."""
    if "float" in dtype:
        return np.asarray(numbers, np.float64)
    given = np.asarray(numbers, object)
    if not all(isinstance(number, int | np.integer | np.bool) for number in given.flat):
        raise TypeError(f"the updates of {dtype} data must be ints")
    # Only Python's own ints are checked against the dtype's range.
    return np.array([int(number) for number in given.flat], dtype).reshape(given.shape)
