"""The calls of a training or evaluation loop, from tiny to large."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import nullcontext
from importlib import import_module
from typing import Any

from harness.wheel.libraries import Library
from harness.wheel.measure import Call, Workload

BINS, CLASSES, WIDTH = 256, 19, 64


def sizes(library: Library) -> list[int]:
    every = [1_000, 4_099, 30_000, 250_000, 1_000_003, 4_000_000, 20_000_000, 100_000_000]
    return every if library.on_gpu else every[:6]


def workloads(library: Library, size: int, _: object) -> Iterator[Workload]:
    twinops: Any = import_module("twinops")
    xp = library.module

    def workload(
        name: str, ours: Call, peers: dict[str, Call], scope: Any = nullcontext
    ) -> Workload:
        def is_right() -> bool:
            return bool((ours().reshape(-1) == next(iter(peers.values()))().reshape(-1)).all())

        return Workload(name, ours, peers, is_right, scope)

    x, y = (library.uniform(size, 0, 1, "float32") for _ in range(2))
    yield workload("add", lambda: twinops.add(x, y), {"x + y": lambda: x + y})

    # Each library's own edges are exact for this range and number of bins.
    if library.is_torch:
        histogram = {"histc": lambda: xp.histc(x, BINS, 0, 1)}
    else:
        histogram = {"histogram": lambda: xp.histogram(x, BINS, (0, 1))[0]}
    yield workload("histogram", lambda: twinops.histogram(x, BINS, (0, 1))[0], histogram)

    table = x[: size // WIDTH * WIDTH].reshape(-1, WIDTH)
    rows = library.integers(len(table), len(table))
    tuples = rows[:, None]
    gathers = {"table[rows]": lambda: table[rows]}
    if library.is_torch:
        gathers["index_select"] = lambda: table.index_select(0, rows)
    else:
        gathers["take"] = lambda: table.take(rows, 0)
    yield workload("gather_nd", lambda: twinops.gather_nd(table, tuples), gathers)
    if library.on_gpu:
        deferred = twinops.defer_checks
        yield workload(
            "gather_nd, deferred", lambda: twinops.gather_nd(table, tuples), gathers, deferred
        )

    a, b = (library.integers(size, CLASSES) for _ in range(2))
    bincount = {"bincount": lambda: xp.bincount(a * CLASSES + b, minlength=CLASSES**2)}
    yield workload("confusion_matrix", lambda: twinops.confusion_matrix(a, b, CLASSES), bincount)

    totals = twinops.ConfusionAccumulator(CLASSES, device="cuda" if library.on_gpu else "cpu")

    def counts_rightly() -> bool:
        totals.update(a, b)
        return bool((totals.counts().ravel() == library.to_numpy(bincount["bincount"]())).all())

    yield Workload("accumulator's update", lambda: totals.update(a, b), bincount, counts_rightly)
