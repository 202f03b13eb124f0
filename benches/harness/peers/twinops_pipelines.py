"""twinops' accumulators, search and packing, which keep their results in tensors of their own."""

from __future__ import annotations

from collections.abc import Iterator

import torch
from torch import Tensor

from harness import timing, workloads
from harness.case import Case
from harness.library import Prepared
from harness.peers import twinops
from harness.records import Record

versions = twinops.versions


class Run:
    """The whole workload as one call."""

    def __init__(self, prepared: Prepared, steps: int) -> None:
        self.prepared = prepared
        self.steps = range(steps)
        self.calls = 0

    def __call__(self) -> None:
        for _ in self.steps:
            self.prepared()
        self.calls += 1

    def result(self) -> Tensor:
        """Of the last call, or an accumulator's of all the calls."""
        self.prepared.collect()
        return self.prepared.result.clone()


def peers(case: Case) -> Iterator[tuple[str, Run]]:
    with twinops.prepare(case) as prepared:
        yield "twinops", Run(prepared, workloads.updates(case.spec))


def measure(case: Case, run: Run) -> Record:
    run()
    first = run.result()
    record = case.check(first) | timing.summarize(timing.sample_times(case, run))
    added = run.calls if case.op in workloads.UPDATES else 1
    if not torch.equal(run.result(), first * added):
        record |= {"check": "wrong", "detail": "the timed calls did not repeat the first"}
    return record | twinops.footprint(run.prepared) if case.device == "cuda" else record
