"""boost-histogram, on one thread and on all."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import boost_histogram as bh
import torch

from harness import timing
from harness.case import Case
from harness.peers.numpy_arrays import share, widen
from harness.records import Record
from harness.timing import Peers

measure = timing.measure
MOST_CELLS = 1 << 24  # Each thread has a copy of them.


def histogram(case: Case, stored: Any, threads: int | None) -> Any:
    x = widen(stored)
    # Its upper limit is exclusive, so the maximum must lie below it.
    low, high = case.params["range"] or (float(x.min()), math.nextafter(x.max(), math.inf))
    axis = bh.axis.Regular(case.params["bins"], low, high, underflow=False, overflow=False)
    return bh.Histogram(axis, storage=bh.storage.Int64()).fill(x, threads=threads).view()


def confusion(case: Case, inputs: list[Any], threads: int | None) -> Any:
    labels, predictions, *weights = inputs
    axis = bh.axis.Integer(0, case.params["classes"], underflow=False, overflow=False)
    cells = bh.Histogram(axis, axis, storage=bh.storage.Double() if weights else bh.storage.Int64())
    return cells.fill(labels, predictions, weight=next(iter(weights), None), threads=threads).view()


def peers(case: Case) -> Peers:
    inputs = [share(tensor) for tensor in case.inputs]
    if case.op == "histogram":
        fill = partial(histogram, case, inputs[0])
    elif case.op == "confusion_matrix" and case.params["classes"] ** 2 <= MOST_CELLS:
        fill = partial(confusion, case, inputs)
    else:
        return
    yield "boost-histogram", partial(fill, None)
    yield "boost-histogram/threads", partial(fill, torch.get_num_threads())


def versions() -> Record:
    return {"boost-histogram": bh.__version__}
