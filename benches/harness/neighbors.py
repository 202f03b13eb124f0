"""The check of a search, which is too large to repeat in full.

A neighbour is one integer, its key, which orders by distance and then by index.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from harness.bits import distances
from harness.inputs import CHUNK
from harness.workloads import Spec

INDEX_BITS = 32
SAMPLED_QUERIES = 16


def keys(distance: Any, index: Any) -> Any:
    """Of 64-bit integers, in PyTorch or NumPy."""
    return distance << INDEX_BITS | index


def _sample(rows: Tensor) -> Tensor:
    """The first and last rows, and others evenly between."""
    count = min(SAMPLED_QUERIES, len(rows))
    return rows[[i * (len(rows) - 1) // max(1, count - 1) for i in range(count)]]


def of_sampled_queries(params: Spec, codes: Tensor, queries: Tensor) -> Tensor:
    parts = codes.split(CHUNK[codes.device.type] // codes.shape[1])
    index = torch.arange(len(codes), device=codes.device)

    def nearest(query: Tensor) -> Tensor:
        every = keys(torch.cat([distances(part, query) for part in parts]), index)
        return every.topk(params["k"], largest=False).values

    return torch.stack([nearest(query) for query in _sample(queries)])


def compare(found: Tensor, expected: Tensor, codes: Tensor, queries: Tensor) -> tuple[str, str]:
    """The verdict and its detail. Other choices among equally near codes are inexact."""
    distance, index = found >> INDEX_BITS, found & ((1 << INDEX_BITS) - 1)
    if found.shape != (len(queries), expected.shape[1]) or index.max() >= len(codes):
        return "wrong", "the shape or an index is out of range"
    if not torch.equal(distance, distances(codes[index], queries[:, None])):
        return "wrong", "a distance is not that of its code"
    if (distance.diff() < 0).any() or (index.sort().values.diff() == 0).any():
        return "wrong", "neighbours are out of order, or repeat"
    if not torch.equal(_sample(distance), expected >> INDEX_BITS):
        return "wrong", "a nearer code was missed"
    if torch.equal(_sample(found), expected) and (found.diff() > 0).all():
        return "exact", ""
    return "inexact", "ties do not go to the lower index"
