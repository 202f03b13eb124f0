"""Each op's expected result, worked out in PyTorch."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from harness import neighbors
from harness.bits import popcount, unpacked
from harness.inputs import CHUNK
from harness.workloads import Spec

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "greater": operator.gt,
    "xor": operator.xor,
    "shift_left": operator.lshift,
}


def histogram(params: Spec, x: Tensor) -> Tensor:
    """Bins by comparison with NumPy's own edges, which is what numpy.histogram returns."""
    bins = params["bins"]
    edge_type = torch.float32 if x.is_floating_point() and x.itemsize < 8 else torch.float64
    ends = torch.stack(x.aminmax()).to(edge_type).cpu().numpy()
    edges = torch.from_numpy(np.histogram_bin_edges(ends, bins, params["range"]))
    edges = edges.to(x.device, edge_type)
    counts = torch.zeros(bins, dtype=torch.int64, device=x.device)
    for part in x.split(CHUNK[x.device.type]):
        wide = part.to(edge_type)
        inside = wide[(wide >= edges[0]) & (wide <= edges[-1])]
        counts += torch.bucketize(inside, edges[1:-1], right=True).bincount(minlength=bins)
    return counts


def confusion_matrix(params: Spec, labels: Tensor, predictions: Tensor, *weights: Tensor) -> Tensor:
    classes = params["classes"]
    cells: Tensor = labels.long() * classes + predictions
    return cells.bincount(weights[0].double() if weights else None, classes * classes)


def gather_nd(params: Spec, source: Tensor, indices: Tensor) -> Tensor:
    batch_dims, depth = params["batch_dims"], indices.shape[-1]
    batches = math.prod(source.shape[:batch_dims])
    tuples = indices.reshape(batches, -1, depth).long()
    row = torch.arange(batches, device=source.device)[:, None]
    for axis in range(depth):
        row = row * source.shape[batch_dims + axis] + tuples[..., axis]
    return source.reshape(math.prod(source.shape[: batch_dims + depth]), -1)[row]


def hamming(params: Spec, x: Tensor, y: Tensor) -> Tensor:
    if params["mode"] == "pairs":
        return _hamming_pairs(x, y)
    octets = (x ^ y).view(torch.uint8)
    words = torch.nn.functional.pad(octets, (0, -octets.shape[-1] % 8)).view(torch.int64)
    distances = popcount(words).sum(-1)
    return distances.int() if params["mode"] == "rows" else distances


def _hamming_pairs(x: Tensor, y: Tensor) -> Tensor:
    """|x| + |y| - 2 |x & y| as a product of 0s and 1s, which f32 sums exactly up to 2^24 bits."""
    x, y = (unpacked(t.view(torch.uint8)).float() for t in (x, y))
    return torch.addmm(y.sum(1), x, y.T, alpha=-2).add_(x.sum(1, keepdim=True)).int()


def broadcast(params: Spec, x: Tensor, y: Tensor) -> Tensor:
    x, y = (t.contiguous() for t in torch.broadcast_tensors(x, y))
    result: Tensor = OPERATORS[params["function"]](x, y)
    return result


def scores_update(params: Spec, labels: Tensor, scores: Tensor) -> Tensor:
    predictions = scores.argmax(params["class_axis"])
    return confusion_matrix(params, labels.flatten(), predictions.flatten())


def histogram_update(params: Spec, x: Tensor) -> Tensor:
    low, high = params["range"]
    outliers = torch.stack([x.isnan().sum(), (x < low).sum(), (x > high).sum()])
    return torch.cat([histogram(params, x), outliers])


def pack_bits(_: Spec, x: Tensor) -> Tensor:
    bits = (x > 0).to(torch.uint8)
    return functools.reduce(operator.or_, (bits[..., i::8] << (7 - i) for i in range(8)))


EXPECTED: dict[str, Callable[..., Tensor]] = {
    **{op.__name__: op for op in (histogram, confusion_matrix, gather_nd, hamming, broadcast)},
    **{op.__name__: op for op in (scores_update, histogram_update, pack_bits)},
    "confusion_update": confusion_matrix,
    "hamming_search": neighbors.of_sampled_queries,
}
