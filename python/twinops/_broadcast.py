"""The broadcasting ops: as the library defines them, and as NumPy does."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Protocol, TypeAlias

import numpy as np

from . import _native
from ._call import INTS, Call, widened
from ._devices import CPU
from ._libraries import Array
from ._native import Tensor

Operand: TypeAlias = Tensor | bool | int | float
Step: TypeAlias = tuple[str, Operand, Operand]
Kind: TypeAlias = str | type
"""A tensor's dtype, or the class of a Python number, which adopts the other operand's."""

ON_BOOLS = {
    "add": "or",
    "multiply": "and",
    "bitwise_and": "and",
    "bitwise_or": "or",
    "bitwise_xor": "xor",
}
COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
BEYOND_ANY_INT = 2**64


class BinaryFunction(Protocol):
    def __call__(self, x: Array, y: Array, out: Array | None = None) -> Array: ...


def kind(operand: Operand) -> Kind:
    return operand.dtype if isinstance(operand, Tensor) else type(operand)


def shape(operand: Operand) -> list[int]:
    return operand.shape if isinstance(operand, Tensor) else []


def dry_run(op: str, *kinds: Kind) -> str:
    x, y = (Tensor.zeros(CPU, kind, [0]) if isinstance(kind, str) else kind() for kind in kinds)
    return _native.binary(op, x, y).dtype


@lru_cache(maxsize=4096)
def result_dtype(op: str, x: Kind, y: Kind) -> str:
    try:
        return dry_run(op, x, y)
    except ValueError as error:
        # Every op takes ints or floats. If this one takes neither, its name is at fault.
        for dtype in ("int32", "float32"):
            with suppress(ValueError):
                dry_run(op, dtype, dtype)
                raise TypeError(*error.args) from None
        raise


def promoted(x: Operand, y: Operand) -> str:
    return result_dtype("copy", kind(x), kind(y))


def fitted(operand: Operand, dtype: str, is_predicate: bool) -> Operand:
    """Brings a Python int, which has no bounds, within those of the library."""
    if type(operand) is not int:
        return operand
    if dtype not in INTS:
        return float(operand)
    if not is_predicate and not np.iinfo(dtype).min <= operand <= np.iinfo(dtype).max:
        raise OverflowError(f"the Python integer {operand} is out of bounds for {dtype}")
    return max(-BEYOND_ANY_INT, min(operand, BEYOND_ANY_INT))


def apply(
    name: str, plan: Callable[[Operand, Operand], Step], x: Array, y: Array, out: Array | None
) -> Array:
    with Call(name, x, y, out) as call:
        first, second = (v if type(v) in (bool, int, float) else call.tensor(v) for v in (x, y))
        if not isinstance(first, Tensor) and not isinstance(second, Tensor):
            first = call.tensor(x)
        op, first, second = plan(first, second)
        dtype, common = result_dtype(op, kind(first), kind(second)), promoted(first, second)
        first, second = (fitted(v, common, dtype == "bool") for v in (first, second))
        if out is None:
            return call.result(_native.binary(op, first, second))
        target = call.output(out)
        if target.dtype != dtype:
            raise TypeError(f"out must be {dtype}, not {target.dtype}")
        if (wanted := np.broadcast_shapes(shape(first), shape(second))) != tuple(target.shape):
            raise ValueError(f"out must have the shape {wanted}, not {tuple(target.shape)}")
        _native.binary_into(op, first, second, target)
        return out


def binary_op(op: str, x: Array, y: Array, out: Array | None = None) -> Array:
    """Any of the 47 broadcasting ops, by its twinops or libnd4j name and with their meaning.

    So "divide" rounds ints toward zero. The conditions are written "match_condition:MODE:EPS".
    """
    return apply(op, lambda x, y: (op, x, y), x, y, out)


@lru_cache(maxsize=4096)
def loop_dtype(ufunc: np.ufunc, x: Kind, y: Kind) -> str:
    """The type that NumPy computes in."""
    first, second = (kind if kind is int else np.dtype(kind) for kind in (x, y))
    return str(ufunc.resolve_dtypes((first, second, None))[0].name)


def as_numpy(ufunc: np.ufunc, op: str, x: Operand, y: Operand) -> Step:
    """The step that gives NumPy's answer. Only ints and bools can need more than `op` itself."""
    if op in (*COMPARISONS, "and", "or", "xor") or (common := promoted(x, y)) not in (
        "bool",
        *INTS,
    ):
        return op, x, y
    dtype = loop_dtype(ufunc, kind(x), kind(y))
    if dtype == common:
        return ON_BOOLS.get(op, op) if dtype == "bool" else op, x, y
    tensors = (operand for operand in (x, y) if isinstance(operand, Tensor))
    smaller = min(tensors, key=lambda tensor: math.prod(tensor.shape))
    return (op, widened(smaller, dtype), y) if smaller is x else (op, x, widened(smaller, dtype))


def like(ufunc: np.ufunc, op: str | None = None) -> BinaryFunction:
    name = ufunc.__name__

    def function(x: Array, y: Array, out: Array | None = None) -> Array:
        return apply(name, lambda x, y: as_numpy(ufunc, op or name, x, y), x, y, out)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"`numpy.{name}`. An `out` must have the result's own shape and dtype."
    return function


add = like(np.add)
subtract = like(np.subtract)
multiply = like(np.multiply)
divide = true_divide = like(np.divide)
floor_divide = like(np.floor_divide)
remainder = mod = like(np.remainder, "floor_mod")
fmod = like(np.fmod)
power = like(np.power)
minimum = like(np.minimum)
maximum = like(np.maximum)
arctan2 = like(np.arctan2, "atan2")
equal = like(np.equal)
not_equal = like(np.not_equal)
less = like(np.less)
less_equal = like(np.less_equal)
greater = like(np.greater)
greater_equal = like(np.greater_equal)
logical_and = like(np.logical_and, "and")
logical_or = like(np.logical_or, "or")
logical_xor = like(np.logical_xor, "xor")
left_shift = like(np.left_shift, "shift_left")
right_shift = like(np.right_shift, "shift_right")
bitwise_and = like(np.bitwise_and)
bitwise_or = like(np.bitwise_or)
bitwise_xor = like(np.bitwise_xor)
