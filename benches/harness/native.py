"""Calls the libraries that nvcc builds from peers/cub.cu."""

from __future__ import annotations

import ctypes
import functools
import os
from typing import Any

from torch import Tensor

from harness.builds import NATIVE_FOLDER
from harness.timing import Call


@functools.cache
def native_library(build: str) -> ctypes.CDLL:
    return ctypes.CDLL(f"{os.environ[NATIVE_FOLDER]}/{build}.so")


def native(
    name: str, result: Tensor | None, *args: Tensor | int | float, build: str = "toolkit"
) -> Call:
    """Binds a C entry point; tensors pass as pointers, ints as int64 and floats as doubles."""

    def to_c(arg: Tensor | int | float) -> Any:
        if isinstance(arg, Tensor):
            return ctypes.c_void_p(arg.data_ptr())
        return ctypes.c_double(arg) if isinstance(arg, float) else ctypes.c_int64(arg)

    function, c_args = getattr(native_library(build), name), [to_c(arg) for arg in args]

    def call(_keep_alive: object = args) -> Tensor | None:
        if error := function(*c_args):
            raise RuntimeError(f"{name}: CUDA error {error}")
        return result

    return call
