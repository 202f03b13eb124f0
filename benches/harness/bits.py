"""Operations on bits that PyTorch lacks."""

from __future__ import annotations

import torch
from torch import Tensor


def popcount(z: Tensor) -> Tensor:
    """Set bits of each int64 element."""
    z = z - ((z >> 1) & 0x5555555555555555)
    z = (z & 0x3333333333333333) + ((z >> 2) & 0x3333333333333333)
    z = (z + (z >> 4)) & 0x0F0F0F0F0F0F0F0F
    return (z * 0x0101010101010101) >> 56


def distances(x: Tensor, y: Tensor) -> Tensor:
    """Hamming distances along the last axis, which holds whole 64-bit words."""
    return popcount(x.view(torch.int64) ^ y.view(torch.int64)).sum(-1)


def unpacked(rows: Tensor) -> Tensor:
    """The bits of each row of bytes, as bytes of 0 or 1."""
    shifts = torch.arange(8, dtype=torch.uint8, device=rows.device)
    return ((rows[..., None] >> shifts) & 1).flatten(1)
