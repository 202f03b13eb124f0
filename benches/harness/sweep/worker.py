"""The process that times the sweep: `python -m harness.sweep.worker SETTINGS`."""

from __future__ import annotations

import functools
import gc
import json
import math
import re
import sys
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from harness import library, timing
from harness.case import Case
from harness.inputs import DTYPES
from harness.peers import twinops
from harness.records import CRASHED, Log, Record, failure
from harness.results import OURS
from harness.supervisor import await_turn
from harness.sweep.points import moved_bytes
from harness.sweep.series import Series, all_series, beside_switches
from harness.workloads import Spec, byte_size

TIME_PER_POINT_S = 0.002
LARGEST_CHECKED = 1 << 29  # Bytes of an operand.
MISPREDICTED_ONE_IN = 10


def generate(spec: Spec, device: str) -> Case:
    """Uses PyTorch's own generator, which takes one pass."""
    storage: dict[str, Tensor] = {}
    for name, operand in spec["inputs"].items():
        offset, dtype = operand.get("offset", 0), DTYPES[operand["dtype"]]
        flat = torch.empty(offset + math.prod(operand["shape"]), dtype=dtype, device=device)[
            offset:
        ]
        if dtype.is_floating_point:
            flat.uniform_()
        else:
            flat.random_(0, operand["high"])
        match operand.get("order"):
            case "constant":
                flat.fill_(0.3 if dtype.is_floating_point else operand["high"] // 3)
            case "sorted":
                flat.copy_(flat.sort().values)
            case "mostly_labels":
                mistakes = flat[::MISPREDICTED_ONE_IN].clone()
                flat.copy_(storage["labels"])[::MISPREDICTED_ONE_IN] = mistakes
        storage[name] = flat.view(operand["shape"])
    return Case(spec, storage)


def measure(spec: Spec, device: str) -> Record:
    case = generate(spec, device)
    timer = timing.event_times if device == "cuda" else timing.host_times
    with twinops.prepare(case) as call:
        launches = call.trace().launches
        if device == "cuda":
            timing.quiet_card().wait()
        times = library.with_deferred_checks(lambda: timer(call, TIME_PER_POINT_S))
    cheap = max(map(byte_size, [*spec["inputs"].values(), spec["output"]])) <= LARGEST_CHECKED
    verdict = case.check(call.result) if cheap else {"check": "unchecked", "detail": ""}
    return verdict | timing.summarize(times) | {"bytes": moved_bytes(spec), "launches": launches}


def run(series: Series, device: str, log: Log) -> None:
    """Raises only if the CUDA context is lost."""

    def record(point: Any) -> Record:
        key: Record = {"id": f"{series.name} = {point}", "peer": OURS}
        key |= {"series": series.name, "point": point, "has_baseline": series.has_baseline}
        log.add(key | CRASHED)
        try:
            result = measure(series.workload(point), device)
        except Exception as error:
            result = failure(error)
        log.add(key | result)
        timing.synchronize(device)
        return result

    timed = {point: record(point) for point in series.points}

    @functools.cache
    def kernels(point: int) -> list[str]:
        if point in timed:
            return library.kernel_names(timed[point]["launches"])
        with twinops.prepare(generate(series.workload(point), device)) as call:
            return library.kernel_names(call.trace().launches)

    if series.has_switches:
        for point in beside_switches([p for p in timed if "error" not in timed[p]], kernels):
            record(point)


def main() -> None:
    settings = json.loads(sys.argv[1])
    device, log = settings["device"], Log(Path(settings["log"]))
    timing.synchronize(device)  # Creates the context.
    gc.freeze()
    await_turn()
    torch.manual_seed(0)
    begun = {
        entry.get("series") for entry in log.entries()
    }  # Before a crash, if this is a restart.
    for series in all_series(settings["size"], settings["largest"]):
        if series.name not in begun and re.search(settings["only"], series.name):
            run(series, device, log)
            torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
