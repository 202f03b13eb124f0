"""What differs between array libraries: how an array is lent to us, and a result given back."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._devices import CPU, gpu
from ._native import Device, Tensor

Array: TypeAlias = Any
"""An array of NumPy or of a library that speaks DLPack, or whatever `numpy.asarray` takes."""

DLPACK_VERSION = (1, 0)
DLPACK_CPU, DLPACK_CUDA, DLPACK_PINNED, DLPACK_MANAGED = 1, 2, 3, 13


def from_numpy(value: object) -> Tensor:
    """Copies only what is not yet an array, is misaligned or has the other byte order."""
    # Naming `np.ma` would import it, and a fork during an import leaves its lock held.
    masked_array = getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())
    if isinstance(value, masked_array) and np.ma.is_masked(value):
        raise TypeError("the array's mask would be lost; use its filled() or compressed()")
    array = np.asarray(value)
    is_brain_float = array.dtype.kind == "V" and array.dtype.name == "bfloat16"
    if not is_brain_float and (array.dtype.kind not in "biuf" or array.itemsize > 8):
        raise TypeError(f"twinops takes bool, ints and floats of 16 to 64 bits, not {array.dtype}")
    if not (array.dtype.isnative and array.flags.aligned):
        array = array.astype(array.dtype.newbyteorder("="))
    if is_brain_float:
        return from_numpy(array.view(np.uint16)).reinterpret("bfloat16")
    return Tensor.borrow(array.__dlpack__(max_version=DLPACK_VERSION), CPU, mutable=False)


def to_numpy(tensor: Tensor) -> NDArray[Any]:
    if tensor.device.stream is not None:
        tensor = tensor.to_device(CPU)
    if tensor.dtype == "bfloat16":
        import ml_dtypes

        brain_float: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return to_numpy(tensor.reinterpret("uint16")).view(brain_float)
    lender: Any = tensor
    return np.from_dlpack(lender)


class Foreign:
    """An array of any library that speaks DLPack, such as JAX."""

    mutable = False

    def __init__(self, array: Array) -> None:
        self.array = array
        kind, self.ordinal = array.__dlpack_device__()
        if kind not in (DLPACK_CPU, DLPACK_PINNED, DLPACK_CUDA, DLPACK_MANAGED):
            raise BufferError(f"twinops runs on the CPU and on CUDA, not on DLPack device {kind}")
        self.device: Device = CPU if kind in (DLPACK_CPU, DLPACK_PINNED) else gpu(self.ordinal)

    def borrow(self) -> Tensor:
        """The producer has our stream wait for its own."""
        stream = self.device.stream
        try:
            capsule = self.array.__dlpack__(stream=stream, max_version=DLPACK_VERSION)
        except TypeError:
            # The standard's way to find a producer from before DLPack 1.0.
            capsule = self.array.__dlpack__(stream=stream)
        return Tensor.borrow(capsule, self.device, self.mutable)

    def current_stream(self) -> int | None:
        """Where the library queues its next write to the array, or reuse of its memory."""
        return None

    def adopt(self, result: Tensor) -> Array:
        if hasattr(self.array, "__array_namespace__"):
            return self.array.__array_namespace__().from_dlpack(result)
        return to_numpy(result) if self.device is CPU else result


class Torch(Foreign):
    mutable = True

    def borrow(self) -> Tensor:
        if self.array.is_neg():
            raise BufferError("DLPack would lose this tensor's sign; use tensor.resolve_neg()")
        if self.device is CPU:
            return super().borrow()
        with sys.modules["torch"].cuda.device(self.ordinal):
            return super().borrow()

    def current_stream(self) -> int:
        return int(sys.modules["torch"].cuda.current_stream(self.ordinal).cuda_stream)

    def adopt(self, result: Tensor) -> Array:
        return sys.modules["torch"].from_dlpack(result)


class CuPy(Foreign):
    mutable = True

    def borrow(self) -> Tensor:
        with self.array.device:
            return super().borrow()

    def current_stream(self) -> int:
        with self.array.device:
            return int(sys.modules["cupy"].cuda.get_current_stream().ptr)

    def adopt(self, result: Tensor) -> Array:
        return sys.modules["cupy"].from_dlpack(result)


def foreign(value: object) -> Foreign | None:
    """None for what is NumPy's to convert."""
    if isinstance(value, np.ndarray | np.generic) or not hasattr(value, "__dlpack__"):
        return None
    for module, name, library in (("torch", "Tensor", Torch), ("cupy", "ndarray", CuPy)):
        if isinstance(value, getattr(sys.modules.get(module), name, ())):
            return library(value)
    return Foreign(value)
