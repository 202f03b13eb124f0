"""Evaluation, calibration, search and packing in eager PyTorch, and torchmetrics."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor
from torchmetrics.classification import MulticlassConfusionMatrix

from harness import bits, neighbors, timing
from harness.case import Case
from harness.peers import torch_eager
from harness.records import Record
from harness.timing import Call, Peers

STREAMED_BYTES = 64 << 20  # Of each input, at a time.
MOST_PRODUCTS, MOST_CODES = 1 << 30, 1 << 22  # In one matrix product of a search.

versions = torch_eager.versions


def updating(case: Case, update: Callable[..., Tensor]) -> Call:
    """Feeds the workload's batches to `update`, which returns its running counts."""
    if case.spec["measure"] == "streaming":
        size = STREAMED_BYTES // case.inputs[0].itemsize
    else:
        size = case.params.get("batch", len(case.inputs[0]))
    batches = list(zip(*(t.split(size) for t in case.given), strict=True))

    def resident() -> Tensor:
        return [update(*batch) for batch in batches][-1]

    def streamed() -> Tensor:
        moved = ([t.to(case.device, non_blocking=True) for t in batch] for batch in batches)
        return [update(*batch) for batch in moved][-1]

    return streamed if case.spec["measure"] == "streaming" else resident


def evaluation(case: Case) -> Peers:
    classes, class_axis = case.params["classes"], case.params.get("class_axis")
    counts = torch.zeros(classes**2, dtype=torch.int64, device=case.device)
    metric = MulticlassConfusionMatrix(classes, validate_args=False).to(case.device)

    def by_bincount(labels: Tensor, outputs: Tensor) -> Tensor:
        predictions = outputs if class_axis is None else outputs.argmax(class_axis)
        cells = torch.add(predictions, labels, alpha=classes).flatten()
        return counts.add_(cells.bincount(minlength=classes**2))

    def by_metric(labels: Tensor, outputs: Tensor) -> Tensor:
        metric.update(outputs, labels)
        return metric.confmat

    name = "torch/bincount" if class_axis is None else "torch/argmax+bincount"
    yield name, updating(case, by_bincount)
    yield "torchmetrics", updating(case, by_metric)


def calibration(case: Case) -> Call:
    bins, (low, high) = case.params["bins"], case.params["range"]
    counts = torch.zeros(case.spec["output"]["shape"], dtype=torch.int64, device=case.device)

    def update(x: Tensor) -> Tensor:
        outliers = torch.stack([found.count_nonzero() for found in (x.isnan(), x < low, x > high)])
        return counts.add_(torch.cat([torch.histc(x, bins, low, high).long(), outliers]))

    return updating(case, update)


def signs(codes: Tensor) -> Tensor:
    return bits.unpacked(codes).half().mul_(2).sub_(1)


def search(case: Case) -> Call:
    """The codes are expanded to halves of ±1 beforehand, as an index would hold them."""
    (codes, queries), k = case.inputs, case.params["k"]
    size = min(MOST_PRODUCTS // len(queries), MOST_CODES)
    parts = [signs(part) for part in codes.split(size)]

    def nearest(among: list[Tensor]) -> Tensor:
        wanted = signs(queries)
        best = [(wanted @ part.T).topk(k, sorted=False) for part in among]
        indices = torch.cat([found.indices + i * size for i, found in enumerate(best)], 1)
        products, chosen = torch.cat([found.values for found in best], 1).topk(k)
        distances = (wanted.shape[1] - products.long()) // 2
        return neighbors.keys(distances, indices.gather(1, chosen))

    nearest(parts[:2])  # Loads the kernels, so that a slow search need only run once.
    return lambda: nearest(parts)


def packing(case: Case) -> Call:
    (x,) = case.inputs
    weights = torch.tensor([128 >> bit for bit in range(8)], dtype=torch.uint8, device=case.device)
    return lambda: ((x > 0).view(torch.uint8).view(-1, 8) * weights).sum(1, dtype=torch.uint8)


def peers(case: Case) -> Peers:
    if case.op == "histogram_update":
        yield "torch/histc", calibration(case)
    elif case.op == "pack_bits":
        yield "torch", packing(case)
    elif case.op != "hamming_search":
        yield from evaluation(case)
    elif case.device == "cuda":  # Most CPUs are very slow to multiply halves.
        yield "torch/matmul+topk", search(case)


def measure(case: Case, call: Call) -> Record:
    return timing.measure(case, call, warm=case.op == "hamming_search")
