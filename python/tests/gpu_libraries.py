"""PyTorch, CuPy and JAX on a GPU, behind one face."""

import os
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import pytest

SLOW_CYCLES = 400_000_000


class Torch:
    def __init__(self) -> None:
        self.module: Any = import_module("torch")
        self.array_type = self.module.Tensor

    def array(self, values: Any) -> Any:
        return self.module.tensor(values, device="cuda")

    def numpy(self, array: Any) -> Any:
        return array.cpu().numpy()

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def stream(self) -> Any:
        """A stream that waits for no other. `with` makes it the current one."""
        return self.module.cuda.Stream()

    def dawdle(self) -> None:
        """Queues a slow kernel."""
        self.module.cuda._sleep(SLOW_CYCLES)

    def is_busy(self, stream: Any) -> bool:
        return not stream.query()

    def synchronize(self) -> None:
        self.module.cuda.synchronize()


class CuPy:
    def __init__(self) -> None:
        self.module: Any = import_module("cupy")
        self.array_type = self.module.ndarray
        loop = f"for (long long start = clock64(); clock64() - start < {SLOW_CYCLES}LL;) {{}}"
        self._spin = self.module.RawKernel(
            f'extern "C" __global__ void spin() {{ {loop} }}', "spin"
        )

    def array(self, values: Any) -> Any:
        array = self.module.asarray(values)
        self.synchronize()
        return array

    def numpy(self, array: Any) -> Any:
        return array.get()

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def stream(self) -> Any:
        return self.module.cuda.Stream(non_blocking=True)

    def dawdle(self) -> None:
        self._spin((1,), (1,), ())

    def is_busy(self, stream: Any) -> bool:
        return not stream.done

    def synchronize(self) -> None:
        self.module.cuda.Device().synchronize()


class Jax:
    """It has no streams to choose from."""

    def __init__(self) -> None:
        self._jax: Any = import_module("jax")
        self.module = self._jax.numpy
        self.array_type = self._jax.Array

    def array(self, values: Any) -> Any:
        return self._jax.device_put(values, self._jax.devices("gpu")[0]).block_until_ready()

    def numpy(self, array: Any) -> Any:
        return np.asarray(array)

    def address(self, array: Any) -> int:
        return int(array.unsafe_buffer_pointer())


class Unknown:
    """An array of a library that twinops knows only through DLPack."""

    def __init__(self, array: Any) -> None:
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def need(present: object, what: str) -> None:
    if not present:
        (pytest.fail if os.environ.get("TWINOPS_REQUIRE_GPU") == "1" else pytest.skip)(f"no {what}")


@cache
def load(name: str) -> Any:
    need(find_spec(name), name)
    return {"torch": Torch, "cupy": CuPy, "jax": Jax}[name]()
