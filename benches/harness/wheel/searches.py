"""Searches of random codes, beside a plain CUDA search or beside faiss and USearch."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from harness.wheel import search_peers
from harness.wheel.libraries import Library
from harness.wheel.measure import Workload

CHECKED_QUERIES = 2


def sizes(library: Library) -> list[int]:
    """The codes of 256 bits. Longer ones are as many bytes."""
    return [1 << 24 if library.on_gpu else 1 << 20]


def random_codes(library: Library, rows: int, bits: int) -> Any:
    words = import_module("twinops").astype(library.integers(rows * bits // 32, 1 << 32), "int32")
    return words.view(library.module.uint8).reshape(rows, -1)


def clustered_codes(library: Library, rows: int, bits: int) -> Any:
    """About a thousand to a cluster, each with one bit in 16 flipped."""
    centres, noise = random_codes(library, rows // 1000, bits), random_codes(library, rows, bits)
    for _ in range(3):
        noise &= random_codes(library, rows, bits)
    return centres[library.integers(rows, len(centres))] ^ noise


def repeated_codes(library: Library, rows: int, bits: int) -> Any:
    """A hundred codes, over and over."""
    return random_codes(library, 100, bits)[library.integers(rows, 100)]


def workloads(
    library: Library, size: int, is_wanted: Callable[[str], object]
) -> Iterator[Workload]:
    twinops: Any = import_module("twinops")
    count = 4096 if library.on_gpu else 256

    def search(
        name: str,
        bound: float,
        bits: int = 256,
        rows: int = 0,
        make: Any = random_codes,
        **options: Any,
    ) -> Workload:
        codes = make(library, rows or size * 256 // bits, bits)
        queries = make(library, rows or count, bits) if make is random_codes else codes[:count]
        op = getattr(twinops, name)
        peers = (
            {}
            if options or make is not random_codes
            else search_peers.of(library, name, codes, queries, bound)
        )

        def is_right() -> bool:
            on_cpu = {key: library.to_numpy(value) for key, value in options.items()}
            first = library.to_numpy(queries[:CHECKED_QUERIES])
            expected = search_peers.by_numpy(name, library.to_numpy(codes), first, bound, **on_cpu)
            ids = library.to_numpy(op(codes, queries, bound, **options)[-1]).ravel()
            return bool(np.array_equal(ids[: len(expected)], expected))

        return Workload(
            "",
            partial(op, codes, queries, bound, **options),
            peers,
            is_right,
            pairs=len(codes) * len(queries),
        )

    def duplicates(name: str, rows: int = size // 8 if library.on_gpu else size // 32) -> Workload:
        codes = random_codes(library, rows, 256)
        codes[rows - 1000 :] = codes[:1000]
        call = partial(getattr(twinops, name), codes, 8)

        def is_right() -> bool:
            if name == "duplicate_groups":
                return bool(
                    library.to_numpy(call()).tolist() == [*range(rows - 1000), *range(1000)]
                )
            return bool(
                library.to_numpy(call()[0]).tolist() == [[k, rows - 1000 + k] for k in range(1000)]
            )

        peers = (
            search_peers.of(library, name, codes, codes, 8) if name != "duplicate_groups" else {}
        )
        return Workload("", call, peers, is_right, pairs=rows * (rows - 1) // 2)

    nearest, similar = partial(search, "hamming_search"), partial(search, "tanimoto_search")
    jobs: dict[str, Callable[[], Workload]] = {
        "top 10": partial(nearest, 10),
        "top 100": partial(nearest, 100),
        "top 1,024": partial(nearest, 1024),
        "top 10, clustered": partial(nearest, 10, make=clustered_codes),
        "top 10, a hundred distinct codes": partial(nearest, 10, make=repeated_codes),
        "top 10, 1% allowed": lambda: nearest(10, allowed=library.integers(size, 100) == 0),
        "top 2, 2,000 by 2,000": partial(nearest, 2, rows=2000),
        "within 88 bits": partial(search, "hamming_range_search", 88),
        **{f"top 10, {bits:,} bits": partial(nearest, 10, bits) for bits in (1024, 2048)},
        **{f"Tanimoto top 10, {bits:,} bits": partial(similar, 10, bits) for bits in (1024, 2048)},
        "Tanimoto from 0.4, 2,048 bits": partial(search, "tanimoto_range_search", 0.4, 2048),
        "duplicates": partial(duplicates, "hamming_duplicates"),
        "groups": partial(duplicates, "duplicate_groups"),
    }
    if library.on_gpu:
        jobs["duplicates among 10 million"] = partial(duplicates, "hamming_duplicates", 10**7)
    for name in filter(is_wanted, jobs):
        yield replace(jobs[name](), name=name)
