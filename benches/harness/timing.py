"""The timers, and the check and timing of one peer on one workload."""

from __future__ import annotations

import functools
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from harness.case import Case
from harness.idle import await_idle_threads
from harness.records import Record

TIME_PER_PEER_S = 0.1
CPU_ROUND_S = 0.01
CPU_WARM_UP_S = 0.01
WARM_ENOUGH_S = 0.03  # Waking threads and filling caches are a small part of a call this long.
SLOW_CALL_S = 0.1  # A call this slow is timed once.
MIN_REPEATS, MAX_REPEATS = 3, 30
LATENCY_REPEATS = 300
PROBE_BYTES, PROBE_S, QUIET_WITHIN, LONGEST_WAIT_S = 256 << 20, 0.001, 1.02, 1.0

Call = Callable[[], Any]  # Runs the op once and returns its result.
Wait = Callable[[Any], Any]  # Returns once that result is ready.
Peers = Iterator[tuple[str, Call]]


def synchronize(device: str) -> None:
    if device == "cuda":
        torch.cuda.synchronize()


def no_wait(_: Any) -> None:
    """For a call that is finished when it returns."""


def repeats_for(seconds: float, budget: float = TIME_PER_PEER_S) -> int:
    return max(MIN_REPEATS, min(MAX_REPEATS, int(budget / seconds)))


def wall_time(call: Call, wait: Wait, calls: int = 1) -> float:
    """Seconds per call of `calls` queued calls, until the last result is ready."""
    start = time.perf_counter()
    for _ in range(calls):
        result = call()
    wait(result)
    return (time.perf_counter() - start) / calls


def event_times(call: Call, budget: float = TIME_PER_PEER_S) -> list[float]:
    """Seconds between device events around each of several queued calls."""
    repeats = repeats_for(wall_time(call, lambda _: torch.cuda.synchronize()), budget)
    events = [torch.cuda.Event(enable_timing=True) for _ in range(repeats + 1)]
    for _ in range(repeats // 5):  # Warms up, and lets the host get ahead of the device.
        call()
    events[0].record()
    for event in events[1:]:
        call()
        event.record()
    torch.cuda.synchronize()
    return [a.elapsed_time(b) / 1e3 for a, b in itertools.pairwise(events)]


class QuietCard:
    """The driver clears freed memory in the background, which takes bandwidth from all kernels."""

    def __init__(self) -> None:
        self.source, self.target = torch.zeros(2, PROBE_BYTES, dtype=torch.uint8, device="cuda")
        self.best = float("inf")

    def wait(self) -> None:
        """Until a copy runs as fast as it ever has."""
        end = time.perf_counter() + LONGEST_WAIT_S
        while time.perf_counter() < end:
            now = statistics.median(event_times(lambda: self.target.copy_(self.source), PROBE_S))
            best, self.best = self.best, min(self.best, now)
            if best / QUIET_WITHIN < now < best * QUIET_WITHIN:
                return
        self.best = now  # The card has slowed for some other reason.


quiet_card = functools.cache(QuietCard)


def drained_times(call: Call) -> list[float]:
    """Wall seconds of each of several calls, until the device is idle."""

    def once() -> float:
        return wall_time(call, lambda _: torch.cuda.synchronize())

    times = [once()]
    repeats = 1 if times[0] > SLOW_CALL_S else repeats_for(times[0])
    return times + [once() for _ in range(repeats - 1)]


def traced_times(call: Call, wait: Wait) -> list[float]:
    """Device seconds of each of several calls, by CUPTI, for a peer whose stream is private."""
    repeats = repeats_for(wall_time(call, wait))
    quiet_card().wait()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as trace:
        wall_time(call, wait, repeats)
        torch.cuda.synchronize()
    on_device = (e for e in trace.events() if e.device_type == torch.autograd.DeviceType.CUDA)
    spans = sorted((e.time_range.start, e.time_range.elapsed_us() / 1e6) for e in on_device)
    per_call, extra = divmod(len(spans), repeats)
    if extra or not per_call:
        raise RuntimeError(f"traced {len(spans)} device activities in {repeats} calls")
    return [sum(s for _, s in spans[i : i + per_call]) for i in range(0, len(spans), per_call)]


def latency_times(call: Call, wait: Wait) -> list[float]:
    """Wall seconds of each of many calls, each waited for."""
    return [wall_time(call, wait) for _ in range(LATENCY_REPEATS + 50)][50:]


def times_within(call: Call, budget: float) -> list[float]:
    """Wall seconds of each of as many calls as use up the budget."""
    times: list[float] = []
    end = time.perf_counter() + budget
    while not times or time.perf_counter() < end:
        times.append(wall_time(call, no_wait))
    return times


def host_times(call: Call, budget: float = CPU_ROUND_S) -> list[float]:
    """Wall seconds of each of several warm calls on the CPU, with the cores to themselves."""
    await_idle_threads()
    warm_up = times_within(call, CPU_WARM_UP_S)
    return warm_up if min(warm_up) > WARM_ENOUGH_S else times_within(call, budget)


def sample_times(case: Case, call: Call) -> list[float]:
    """Times a call that has run before, on the CPU or on PyTorch's stream."""
    latency = case.spec["measure"] == "latency"
    if case.device == "cpu":
        if not latency:
            return host_times(call)
        await_idle_threads()
        return latency_times(call, no_wait)
    quiet_card().wait()
    if case.spec["measure"] in ("streaming", "updates"):
        return drained_times(call)
    stream = torch.cuda.current_stream()
    return latency_times(call, lambda _: stream.synchronize()) if latency else event_times(call)


def summarize(seconds: list[float]) -> Record:
    return {
        "median_us": round(statistics.median(seconds) * 1e6, 2),
        "min_us": round(min(seconds) * 1e6, 2),
        "max_us": round(max(seconds) * 1e6, 2),
        "samples": len(seconds),
    }


def to_torch(result: Any) -> Tensor:
    if isinstance(result, Tensor):
        return result
    if isinstance(result, np.generic):
        return torch.tensor(result)
    if result.dtype.name == "bfloat16":
        return torch.from_dlpack(result.view("int16")).view(torch.bfloat16)
    return torch.from_dlpack(result)


def measure(case: Case, call: Call, warm: bool = False) -> Record:
    """`warm` says that a GPU library's first call has nothing left to load."""
    synchronize(case.device)
    start = time.perf_counter()
    result = call()
    synchronize(case.device)
    first = time.perf_counter() - start
    verdict = case.check(to_torch(result))
    del result
    synchronize(case.device)
    slow = (warm or case.device == "cpu") and first > SLOW_CALL_S
    return verdict | summarize([first] if slow else sample_times(case, call))
