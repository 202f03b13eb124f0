"""The binary ops that NumPy and PyTorch share, in each dtype, against a tensor and a scalar."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from harness.wheel.libraries import Library
from harness.wheel.measure import Workload

ANY_DTYPE = (
    "add subtract multiply divide floor_divide remainder fmod power minimum maximum equal less "
    "logical_and"
)
OF_FLOATS, OF_INTS = "arctan2", "left_shift right_shift bitwise_and"
IN_TORCH = {
    "power": "pow",
    "equal": "eq",
    "left_shift": "bitwise_left_shift",
    "right_shift": "bitwise_right_shift",
}
SCALARS = {True: 2.5, False: 3}
CHECKED_ELEMENTS = 4096


def sizes(library: Library) -> list[int]:
    return [1 << 25 if library.on_gpu else 1 << 22]


def workloads(library: Library, size: int, _: object) -> Iterator[Workload]:
    for dtype in library.dtypes:
        is_float = "float" in dtype
        x, y = library.uniform(size, 1, 50, dtype), library.uniform(size, 1, 3, dtype)
        for op in f"{ANY_DTYPE} {OF_FLOATS if is_float else OF_INTS}".split():
            yield workload(library, f"{op} {dtype} tensor", op, x, y)
            yield workload(library, f"{op} {dtype} scalar", op, x, SCALARS[is_float])
        side = int(size**0.5)
        x, y = (operand[: side * side].reshape(side, side).T for operand in (x, y))
        yield workload(library, f"add {dtype} transposed", "add", x, y, order="K")


def workload(library: Library, name: str, op: str, x: Any, y: Any, **options: str) -> Workload:
    ours = partial(getattr(import_module("twinops"), op), x, y, **options)
    theirs = getattr(library.module, IN_TORCH.get(op, op) if library.is_torch else op)
    if library.is_torch and op in ("minimum", "maximum", "logical_and", "arctan2"):
        # These take no plain number.
        y = library.module.as_tensor(y, dtype=x.dtype, device=x.device)
    peer = partial(theirs, x, y)

    def is_right() -> bool:
        """To the precision of the peer's result, whose division of ints may be narrower."""
        found, expected = (
            library.to_numpy(call().reshape(-1)[:CHECKED_ELEMENTS]) for call in (ours, peer)
        )
        tolerance = 2e-2 if "16" in name else 1e-6 if expected.dtype.kind == "f" else 0
        return bool(np.allclose(found, expected, rtol=tolerance, atol=0))

    return Workload(name, ours, {theirs.__name__: peer}, is_right)
