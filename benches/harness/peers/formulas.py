"""Formulas that several libraries' peers share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from harness.bits import popcount, unpacked
from harness.case import Case


def index_tuple(case: Case, indices: Any, arange: Callable[[int], Any]) -> tuple[Any, ...]:
    """The advanced index that performs gather_nd, for batch_dims 0 or 1."""
    batch = (arange(len(indices))[:, None],) if case.params["batch_dims"] else ()
    return (*batch, *(indices[..., axis] for axis in range(indices.shape[-1])))


def gathers_rows(case: Case) -> bool:
    return bool(case.inputs[1].shape[-1] == 1 and case.params["batch_dims"] == 0)


def torch_index(case: Case, indices: Tensor) -> tuple[Tensor, ...]:
    return index_tuple(case, indices, lambda n: torch.arange(n, device=case.device))


def torch_confusion_index_add(labels: Tensor, predictions: Tensor, classes: int) -> Tensor:
    cells = torch.add(predictions, labels if labels.itemsize > 1 else labels.int(), alpha=classes)
    counts = torch.zeros(classes * classes, dtype=torch.int32, device=labels.device)
    return counts.index_add_(0, cells, counts.new_ones(()).expand(len(cells)))


def torch_hamming(x: Tensor, y: Tensor, mode: str) -> Tensor:
    if mode == "total":
        return popcount(x ^ y).sum()
    words = [popcount(x[:, None, k] ^ y[:, k]).int() for k in range(x.shape[1])]
    return functools.reduce(torch.add, words)


def torch_hamming_matmul(x: Tensor, y: Tensor) -> Tensor:
    """All pairs on the int8 tensor cores: sum((1 - 2x) * y) + popcount(x), as one product."""
    x_bits, y_bits = unpacked(x).to(torch.int8), unpacked(y).to(torch.int8)
    byte_counts = x_bits.unflatten(1, (-1, 8)).sum(-1, dtype=torch.int8)
    left = torch.cat([1 - 2 * x_bits, byte_counts], dim=1)
    right = torch.cat([y_bits, torch.ones_like(y, dtype=torch.int8)], dim=1)
    return torch._int_mm(left, right.T)


def ufunc_name(case: Case, shift_left: str) -> str:
    name: str = case.params["function"]
    return {"xor": "bitwise_xor", "shift_left": shift_left}.get(name, name)
