"""What the card can do at best: copy, read, write, read at random, launch, and upload."""

from __future__ import annotations

from collections.abc import Iterator

import torch
from torch import Tensor

from harness.native import native
from harness.records import Record
from harness.timing import Call, event_times, no_wait, summarize, wall_time

SIZE = 2 << 30
RANDOM_READS = 1 << 24  # Over 1 GiB, as in the scalar gather workloads.
UPLOAD_SIZE = 256 << 20
MOVED = {"copy": 2 * SIZE, "read": SIZE, "write": SIZE, "upload": UPLOAD_SIZE}


def by_torch() -> Iterator[Record]:
    source, target = _buffers()
    yield _bandwidth("copy", "torch", lambda: target.copy_(source))
    yield _bandwidth("read", "torch", source.sum)
    yield _bandwidth("write", "torch", lambda: target.fill_(1.2345))


def by_kernels() -> Iterator[Record]:
    source, target = _buffers()
    yield _bandwidth("copy", "kernel", native("ceiling_copy", None, source, target, SIZE))
    yield _bandwidth("read", "kernel", native("ceiling_read", None, source, target, SIZE))
    yield _bandwidth("write", "kernel", native("ceiling_fill", None, target, SIZE))
    for hint, probe in enumerate(("plain loads", "L2::64B loads")):
        call = native("ceiling_random_read", None, source, target, 1 << 30, RANDOM_READS, hint)
        yield {"ceiling": "random", "probe": probe, "reads": RANDOM_READS, **_times(call)}
    trips = native("ceiling_round_trips", None, 100)
    seconds = [wall_time(trips, no_wait) / 100 for _ in range(21)]
    yield {"ceiling": "launch", "probe": "empty kernel and wait, from C", **summarize(seconds)}


def upload() -> Iterator[Record]:
    source = torch.zeros(UPLOAD_SIZE, dtype=torch.uint8, pin_memory=True)
    target = torch.empty(UPLOAD_SIZE, dtype=torch.uint8, device="cuda")
    yield _bandwidth("upload", "torch, pinned", lambda: target.copy_(source, non_blocking=True))


def _buffers() -> tuple[Tensor, Tensor]:
    source = torch.rand(SIZE // 4, device="cuda")
    return source, torch.empty_like(source)


def _bandwidth(ceiling: str, probe: str, call: Call) -> Record:
    return {"ceiling": ceiling, "probe": probe, "bytes": MOVED[ceiling], **_times(call)}


def _times(call: Call) -> Record:
    call()
    return summarize(event_times(call))
