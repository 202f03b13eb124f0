"""Timing twinops and its peers in turns, in wall time and with results allocated."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from harness.idle import await_idle_threads
from harness.wheel.libraries import Library

ROUNDS = 5
ROUND_S = 0.004
LONG_CALL_S = 2.0  # Such a call is timed once.
MOST_CALLS = 200  # Fewer than fill the driver's queue of launches, or that of deferred checks.

Call = Callable[[], Any]


@dataclass(frozen=True)
class Workload:
    name: str
    ours: Call
    peers: dict[str, Call]
    is_right: Callable[[], bool]
    scope: Callable[[], AbstractContextManager[object]] = nullcontext
    """What a round of our calls runs within."""
    moved: int = 0
    """The bytes that it must read and write, if it is to be compared with a copy of as many."""
    pairs: int = 0
    """Of codes, if it is a search."""


def seconds_per_call(
    library: Library, call: Call, scope: Callable[[], AbstractContextManager[object]], count: int
) -> float:
    """Until the device is idle."""
    library.wait()
    start = time.perf_counter()
    with scope():
        for _ in range(count):
            call()
    library.wait()
    return (time.perf_counter() - start) / count


def measure(library: Library, size: int, workload: Workload) -> dict[str, Any]:
    is_right = workload.is_right()
    calls = {"twinops": workload.ours, **workload.peers}

    def once(name: str, count: int) -> float:
        scope = workload.scope if name == "twinops" else nullcontext
        return seconds_per_call(library, calls[name], scope, count)

    def turn(name: str, count: int) -> float:
        if not library.on_gpu:
            await_idle_threads()
            once(name, count)
        return once(name, count)

    def warmed(name: str) -> float:
        first = once(name, 1)
        return first if name == "twinops" and first > LONG_CALL_S else min(first, once(name, 1))

    warm = {name: warmed(name) for name in calls}
    counts = {name: max(1, min(MOST_CALLS, int(ROUND_S / warm[name]))) for name in calls}
    rounds = [warm]
    if warm["twinops"] <= LONG_CALL_S:
        rounds = [{name: turn(name, counts[name]) for name in calls} for _ in range(ROUNDS)]
    times = {
        name: round(statistics.median(each[name] for each in rounds) * 1e6, 2) for name in calls
    }
    floor = {"floor_us": round(workload.moved * copy_us(library), 2)} if workload.moved else {}
    return {
        "library": library.describe(),
        "workload": workload.name,
        "size": size,
        "right": is_right,
        "twinops_us": times.pop("twinops"),
        "peers_us": times,
        **floor,
        **({"pairs": workload.pairs} if workload.pairs else {}),
    }


@cache
def copy_us(library: Library) -> float:
    """For each byte that a large element-wise op of the library reads or writes."""
    x = library.uniform(1 << 28 if library.on_gpu else 1 << 26, 0, 1, "float32")
    call = partial(library.module.negative, x, out=library.module.empty_like(x))
    best = min(seconds_per_call(library, call, nullcontext, 4) for _ in range(ROUNDS))
    return float(best * 1e6 / (2 * x.nbytes))
