"""One call's arguments on their way in, and its results on their way out."""

import operator
import re
from typing import Self, SupportsIndex

import numpy as np

from . import _native
from ._devices import CPU
from ._libraries import Array, foreign, from_numpy, to_numpy
from ._native import Tensor

INTS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
REFUSALS = (BufferError, OverflowError, TypeError, ValueError)
INNER_OP = re.compile(r"^[\w:]+: ")


class Call:
    """Borrows arrays for the length of a `with` block.

    The first that is not NumPy's gives the call its device, and the results their library. An
    argument that is refused within the block is refused in the name of `op`, which the user called.
    """

    def __init__(self, op: str, *values: Array, one_device: bool = True) -> None:
        self.op = op
        self._one_device = one_device
        self._foreign = {id(value): array for value in values if (array := foreign(value))}
        self._leader = next(iter(self._foreign.values()), None)
        self.device = self._leader.device if self._leader else CPU
        self._loans: list[Tensor] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if error is not None and type(error) in REFUSALS:
            error.args = (f"{self.op}: {INNER_OP.sub('', str(error))}",)
        # Our work may still be queued, so what could overwrite or reuse its inputs must wait.
        on_gpus = [array for array in self._foreign.values() if array.device is not CPU]
        for device, stream in {(array.device, array.current_stream()) for array in on_gpus}:
            device.precede(stream)
        self._loans.clear()

    def tensor(self, value: Array) -> Tensor:
        """One of the call's values. A list or a scalar is copied to the call's device."""
        array = self._foreign.get(id(value))
        tensor = array.borrow() if array else from_numpy(value)
        self._loans.append(tensor)
        if not self._one_device or (array.device if array else CPU) is self.device:
            return tensor
        if array or (isinstance(value, np.ndarray) and value.ndim > 0):
            names = f"{self.device.name} and {tensor.device.name}"
            raise ValueError(f"the arrays are on two devices, {names}; move one")
        return tensor.to_device(self.device)

    def moved(self, array: Array) -> Tensor:
        """A NumPy array that was made for this call, on the call's device."""
        tensor = from_numpy(array)
        self._loans.append(tensor)
        return tensor if self.device is CPU else tensor.to_device(self.device)

    def ints(self, name: str, value: Array) -> Tensor:
        tensor = self.tensor(value)
        if tensor.dtype in INTS:
            return tensor
        # NumPy makes floats of an empty list, which holds none.
        if isinstance(value, list | tuple) and 0 in tensor.shape:
            return Tensor.zeros(tensor.device, "int64", tensor.shape)
        raise TypeError(f"{name} must hold ints, not {tensor.dtype}")

    def output(self, out: Array) -> Tensor:
        """Refuses what `tensor` would copy, since the results would land in the copy."""
        if id(out) not in self._foreign:
            if not isinstance(out, np.ndarray):
                raise TypeError(f"out must be an array, not {type(out).__name__}")
            if not (out.dtype.isnative and out.flags.aligned and self.device is CPU):
                wanted = f"aligned, in this machine's byte order and on {self.device.name}"
                raise ValueError(f"out must be {wanted}")
        return self.tensor(out)

    def result(self, tensor: Tensor) -> Array:
        """With no axes, NumPy's is a scalar, as from its own functions."""
        if self._leader:
            return self._leader.adopt(tensor)
        return to_numpy(tensor) if tensor.shape else to_numpy(tensor)[()]


def widened(tensor: Tensor, dtype: str) -> Tensor:
    """The tensor in the type that its own and `dtype` promote to."""
    if tensor.dtype == dtype:
        return tensor
    return _native.binary("copy", Tensor.zeros(tensor.device, dtype, []), tensor)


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
