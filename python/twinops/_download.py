"""Bringing an array to the host."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._inputs import Array, unmasked


def on_cpu(op: str, array: Array) -> NDArray[Any]:
    """Any library's array as NumPy's."""
    if isinstance(array, np.ndarray | np.generic):
        return unmasked(array)
    tensor = _native.on_cpu(op, array)
    dtype = "uint16" if tensor.dtype == "bfloat16" else tensor.dtype
    found = np.frombuffer(tensor.to_bytes(), dtype).reshape(tensor.shape)
    return found if dtype == tensor.dtype else (found.astype(np.uint32) << 16).view(np.float32)
