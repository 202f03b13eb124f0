"""The libraries whose arrays twinops is given, behind one face."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np


class NumPy:
    name, on_gpu, is_torch = "numpy", False, False
    dtypes: tuple[str, ...] = ("float16", "float32", "float64", "int32", "int64")

    def __init__(self) -> None:
        self.module: Any = import_module(self.name)
        self.random = self.module.random.default_rng(0)

    def describe(self) -> str:
        return f"{self.name} {self.module.__version__}"

    def uniform(self, size: int, low: float, high: float, dtype: str) -> Any:
        return (self.random.random(size, dtype=np.float32) * (high - low) + low).astype(dtype)

    def integers(self, size: int, high: int) -> Any:
        return self.random.integers(0, high, size)

    def from_numpy(self, array: Any) -> Any:
        return self.module.asarray(array)

    def to_numpy(self, array: Any) -> Any:
        return array

    def wait(self) -> None:
        pass


class CuPy(NumPy):
    name, on_gpu = "cupy", True

    def to_numpy(self, array: Any) -> Any:
        return array.get()

    def wait(self) -> None:
        self.module.cuda.Device().synchronize()


class Torch(NumPy):
    is_torch = True
    dtypes = ("bfloat16", *NumPy.dtypes)

    def __init__(self, device: str) -> None:
        self.name, self.on_gpu, self.device = f"torch-{device}", device == "cuda", device
        self.module = import_module("torch")
        self.module.manual_seed(0)

    def describe(self) -> str:
        card = f" on {self.module.cuda.get_device_name()}" if self.on_gpu else ""
        return super().describe() + card

    def uniform(self, size: int, low: float, high: float, dtype: str) -> Any:
        values = self.module.rand(size, device=self.device) * (high - low) + low
        return values.to(getattr(self.module, dtype))

    def integers(self, size: int, high: int) -> Any:
        return self.module.randint(high, (size,), device=self.device)

    def from_numpy(self, array: Any) -> Any:
        return self.module.asarray(array, device=self.device)

    def to_numpy(self, array: Any) -> Any:
        return (array.float() if array.dtype == self.module.bfloat16 else array).cpu().numpy()

    def wait(self) -> None:
        if self.on_gpu:
            self.module.cuda.synchronize()


Library = NumPy
LIBRARIES: dict[str, Callable[[], Library]] = {
    "torch-cuda": partial(Torch, "cuda"),
    "cupy": CuPy,
    "numpy": NumPy,
    "torch-cpu": partial(Torch, "cpu"),
}
