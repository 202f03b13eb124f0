"""Weighted and ruled histograms, scatters, reductions, casts and quantiles.

A workload is timed on uniform data beside its peers, and then alone on skewed and constant data.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from harness.wheel import family_peers
from harness.wheel.libraries import Library
from harness.wheel.measure import Workload

KINDS = ("uniform", "skewed", "constant")
COLUMNS, ROW = 4096, 128

Job = tuple[Callable[..., Any], tuple[Any, ...], dict[str, Callable[[], Any]]]
"""Our call, its arrays, and the peers' calls."""


def sizes(library: Library) -> list[int]:
    return [1 << 27 if library.on_gpu else 1 << 23]


def fractions(library: Library, size: int, kind: str) -> Any:
    """From 0 to 1. Skewed ones crowd towards 0 as Zipf's law does, over a million cells."""
    x = library.uniform(size, 0, 0.999_999, "float32")
    return {"uniform": x, "skewed": (2 ** (20 * x) - 1) / 2**20, "constant": x * 0 + 0.3}[kind]


def cells_of(x: Any, cells: int) -> Any:
    return import_module("twinops").astype(x * cells, "int32")


def counting(library: Library, size: int, kind: str) -> dict[str, Callable[[], Job]]:
    twinops: Any = import_module("twinops")
    peers = family_peers.of(library)
    x, y = (fractions(library, size, kind) for _ in range(2))
    weights = {dtype: library.uniform(size, -1, 3, "float32") for dtype in ("float32", "float64")}
    weights["float64"] = twinops.astype(weights["float64"], "float64") / 3

    def bincount(cells: int, dtype: str | None) -> Job:
        arrays = cells_of(x, cells), *([weights[dtype]] if dtype else [])
        ours = partial(twinops.bincount, minlength=cells)
        return ours, arrays, peers.bincount(cells, *arrays)

    def histogram(bins: int, dtype: str) -> Job:
        def ours(x: Any, weights: Any) -> Any:
            return twinops.histogram(x, bins, (0, 1), weights=weights)[0]

        return ours, (x, weights[dtype]), peers.histogram(bins, x, weights[dtype])

    def confusion() -> Job:
        arrays = cells_of(x, 19), cells_of(y, 19), weights["float32"]
        theirs = peers.confusion(19, *arrays)
        return lambda a, b, w: twinops.confusion_matrix(a, b, 19, w), arrays, theirs

    def uneven() -> Job:
        edges = library.from_numpy(np.geomspace(1e-6, 1, 257).astype(np.float32))
        return lambda x, e: twinops.histogram(x, e)[0], (x, edges), peers.uneven(x, edges)

    def plane() -> Job:
        def ours(x: Any, y: Any) -> Any:
            return twinops.histogram2d(x, y, 128, [(0, 1)] * 2)[0]

        return ours, (x, y), peers.plane(128, x, y)

    def slices(axis: int) -> Job:
        table = x.reshape((-1, COLUMNS) if axis == 0 else (COLUMNS, -1))
        theirs = peers.slices(256, table, axis)
        return lambda x: twinops.histogram(x, 256, (0, 1), axis=axis)[0], (table,), theirs

    def scatter() -> Job:
        updates = weights["float32"].reshape(-1, ROW)
        data = updates[: len(updates) // 8] * 0
        arrays = data, cells_of(x[: len(updates)], len(data)), updates
        return lambda d, i, u: twinops.index_add(d, 0, i, u), arrays, peers.scatter(*arrays)

    def median() -> Job:
        return lambda x: twinops.quantile(x, 0.5), (x,), peers.median(x)

    counts: list[tuple[int, str | None]] = [
        (10, None),
        (1000, None),
        (50_000, None),
        (1 << 20, None),
    ]
    counts += [(cells, "float32") for cells in (10, 100, 1000, 4000, 20_000, 1 << 20)]
    counts += [(cells, "float64") for cells in (10, 1000)]
    return {
        **{
            f"bincount, {n:,} cells" + (f", {w} weights" if w else ""): partial(bincount, n, w)
            for n, w in counts
        },
        **{
            f"histogram, {n:,} bins, {w} weights": partial(histogram, n, w)
            for w in weights
            for n in (256, 1000)
        },
        "confusion matrix, 19 classes, float32 weights": confusion,
        "histogram, 256 uneven bins": uneven,
        "histogram2d, 128 by 128": plane,
        "histograms of 4,096 columns": partial(slices, 0),
        "histograms of 4,096 rows": partial(slices, 1),
        "index_add, rows of 128": scatter,
        "median": median,
    }


def streaming(library: Library, size: int) -> dict[str, Callable[[], Job]]:
    twinops: Any = import_module("twinops")
    peers, x = family_peers.of(library), library.uniform(size, -1, 3, "float32")

    def cast(source: str, target: str) -> Job:
        given = twinops.astype(x + 1, source)
        return partial(twinops.astype, dtype=target), (given,), peers.cast(given, target)

    def take() -> Job:
        table = x.reshape(-1, ROW)
        rows = library.integers(len(table), len(table))
        return partial(twinops.take, axis=0), (table, rows), peers.take(table, rows)

    def reduce(name: str, dtype: str, width: int, axis: int | None) -> Job:
        table = twinops.astype(x, dtype).reshape(-1, width)
        return partial(getattr(twinops, name), axis=axis), (table,), peers.reduce(name, table, axis)

    casts = [
        ("float32", "float16"),
        ("uint8", "float32"),
        ("float32", "int32"),
        ("int64", "float32"),
    ]
    reductions = [
        (name, "float32", COLUMNS, axis)
        for name in ("sum", "max", "argmax")
        for axis in (None, 0, 1)
    ]
    reductions += [(name, "float32", 16, axis) for name in ("sum", "max") for axis in (0, 1)]
    reductions += [
        (name, dtype, COLUMNS, axis)
        for name in ("sum", "max")
        for dtype in ("float16", "float64", "int32")
        for axis in (0, 1)
    ]
    return {
        **{
            f"astype, {source} to {target}": partial(cast, source, target)
            for source, target in casts
        },
        "take, rows of 128": take,
        **{
            "{}, {} rows of {:,}, axis {}".format(*each): partial(reduce, *each)
            for each in reductions
        },
    }


def workload(library: Library, name: str, job: Job, has_peers: bool) -> Workload:
    call, arrays, peers = job
    result = call(*arrays)

    def is_right() -> bool:
        """On a GPU it must have the twin's bits. The twin is compared with a peer, which rounds."""
        if library.on_gpu:
            return bool(
                np.array_equal(library.to_numpy(result), call(*map(library.to_numpy, arrays)))
            )
        expected = np.asarray(next(iter(peers.values()))(), np.float64).ravel()
        found = np.ravel(result).astype(np.float64)
        return not has_peers or bool(
            np.allclose(found, expected, 0.05, 0.05 * np.abs(expected).mean())
        )

    moved = sum(array.nbytes for array in (*arrays, result))
    return Workload(name, partial(call, *arrays), peers if has_peers else {}, is_right, moved=moved)


def workloads(
    library: Library, size: int, is_wanted: Callable[[str], object]
) -> Iterator[Workload]:
    jobs = {kind: counting(library, size, kind) for kind in KINDS}
    for name in filter(is_wanted, jobs["uniform"]):
        for kind in KINDS:
            has_peers = kind == "uniform" or (kind == "skewed" and name.startswith("index_add"))
            yield workload(library, f"{name}: {kind}", jobs[kind][name](), has_peers)
    for name, job in streaming(library, size).items():
        if is_wanted(name):
            yield workload(library, name, job(), True)
