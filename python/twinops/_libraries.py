"""What differs between array libraries. The native module asks `library_of` once for each type."""

import sys
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np

from ._inputs import Array

DLPACK_VERSION = (1, 0)

Allocator: TypeAlias = Callable[[tuple[int, ...], tuple[int, ...]], Array]
"""Makes an array of a shape, which comes with its row-major strides."""


class Library:
    """Any library that speaks DLPack, such as JAX."""

    has_streams = False
    """Whether it has `current_stream`, `allocator` and `address`, and writable arrays."""
    exchange: object = None
    """DLPack's C interface, for arrays of which none of `doubts` holds."""
    doubts: tuple[Callable[[Array], bool], ...] = ()
    address: Callable[[Array], int] | None = None
    out_of_memory: type[Exception] = MemoryError
    graphs_own_memory = False
    """Whether what is freed during a capture is kept from other uses for as long as the graph."""

    def lend(self, array: Array, stream: int | None) -> object:
        """A capsule. The library has `stream` wait for its own."""
        try:
            return array.__dlpack__(stream=stream, max_version=DLPACK_VERSION)
        except TypeError:
            # The standard's way to find a producer from before DLPack 1.0.
            return array.__dlpack__(stream=stream)

    def current_stream(self, ordinal: int) -> int | None:
        return None

    def will_write(self, array: Array) -> None:
        pass

    def adopt(self, model: Array, result: object) -> Array | None:
        """A result in twinops' own memory, as an array like `model` if the library can make one."""
        if hasattr(model, "__array_namespace__"):
            return model.__array_namespace__().from_dlpack(result)
        return None


class Torch(Library):
    has_streams = True
    graphs_own_memory = True

    def __init__(self, array_type: type | None = None) -> None:
        self.torch = torch = sys.modules["torch"]
        # A subclass may have no memory of its own, and says so in its `__dlpack__`.
        if array_type in (torch.Tensor, torch.nn.Parameter):
            self.exchange = getattr(array_type, "__dlpack_c_exchange_api__", None)
        self.doubts = (attrgetter("requires_grad"), torch.Tensor.is_neg)
        self.address = torch.Tensor.data_ptr
        self.out_of_memory = torch.cuda.OutOfMemoryError

    def lend(self, array: Array, stream: int | None) -> object:
        if array.is_neg():
            raise BufferError("DLPack would lose this tensor's sign; use tensor.resolve_neg()")
        if stream is None:
            return super().lend(array, stream)
        with self.torch.cuda.device(array.device):
            return super().lend(array, stream)

    def current_stream(self, ordinal: int) -> int:
        return int(self.torch.cuda.current_stream(ordinal).cuda_stream)

    def allocator(self, ordinal: int, dtype: str) -> Allocator:
        torch, element = self.torch, getattr(self.torch, dtype)
        anywhere = partial(torch.empty_strided, dtype=element, device=torch.device("cuda", ordinal))
        # What PyTorch's own compiled code calls. It skips the dispatcher, but is not public.
        try:
            on_current_card = torch._C._dynamo.guards._empty_strided_cuda
            current_card = torch._C._cuda_getDevice
        except AttributeError:
            return anywhere

        def allocate(shape: tuple[int, ...], strides: tuple[int, ...]) -> Array:
            if current_card() == ordinal:
                return on_current_card(shape, strides, element)
            return anywhere(shape, strides)

        return allocate

    def will_write(self, array: Array) -> None:
        """Or autograd would use a saved tensor that has changed."""
        if not array.is_inference():
            self.torch.autograd.graph.increment_version(array)

    def adopt(self, model: Array, result: object) -> Array:
        return self.torch.from_dlpack(result)


class CuPy(Library):
    has_streams = True

    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]
        self.address = attrgetter("data.ptr")

    def lend(self, array: Array, stream: int | None) -> object:
        if stream == -1:
            return array.__dlpack__(stream=stream)
        with array.device:
            return super().lend(array, stream)

    def current_stream(self, ordinal: int) -> int:
        return int(self.cupy.cuda.get_current_stream(ordinal).ptr)

    def allocator(self, ordinal: int, dtype: str) -> Allocator:
        cupy, element = self.cupy, self.cupy.dtype(dtype)

        def allocate(shape: tuple[int, ...], _: tuple[int, ...]) -> Array:
            if cupy.cuda.runtime.getDevice() == ordinal:
                return cupy.ndarray(shape, element)
            with cupy.cuda.Device(ordinal):
                return cupy.ndarray(shape, element)

        return allocate

    def adopt(self, model: Array, result: object) -> Array:
        return self.cupy.from_dlpack(result)


def library_of(value: Any) -> Library | None:
    """None for what is NumPy's to convert."""
    if isinstance(value, np.ndarray | np.generic) or not hasattr(value, "__dlpack__"):
        return None
    if isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ())):
        return Torch(type(value))
    if isinstance(value, getattr(sys.modules.get("cupy"), "ndarray", ())):
        return CuPy()
    return Library()


def current_streams(ordinal: int) -> list[int]:
    """Those of the libraries that the program has started."""
    streams = []
    if (cuda := getattr(sys.modules.get("torch"), "cuda", None)) and cuda.is_initialized():
        streams.append(Torch().current_stream(ordinal))
    if hasattr(sys.modules.get("cupy"), "cuda"):
        streams.append(CuPy().current_stream(ordinal))
    return streams
