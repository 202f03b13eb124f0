"""twinops, on the tensors that the other libraries get, and on PyTorch's stream."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import AbstractContextManager

import torch
from torch import Tensor

from harness import library, timing
from harness.builds import twinops_version
from harness.case import Case
from harness.inputs import DTYPES
from harness.library import Prepared
from harness.records import Record
from harness.workloads import Spec, twinops_output

# These return only once their kernels have finished, so there is nothing left to wait for.
WAITING_OPS = ("confusion_matrix", "gather_nd")


@functools.cache
def device(kind: str) -> library.Device:
    return library.Device(kind, torch.cuda.current_stream().cuda_stream if kind == "cuda" else 0)


def request(case: Case) -> tuple[Spec, Tensor]:
    """The case as a request that lends its tensors, and the new output that this names."""

    def lent(tensor: Tensor, dtype: str) -> Spec:
        memory = {"address": tensor.data_ptr(), "strides": tensor.stride(), "host": tensor.is_cpu}
        return {"dtype": dtype, "shape": tensor.shape, "memory": memory}

    dtype = twinops_output(case.spec)["dtype"]
    out = case.new_output(DTYPES[dtype])
    inputs = list(map(lent, case.given, map(case.dtype_name, case.storage)))
    return {"op": case.op, "params": case.params, "inputs": inputs, "output": lent(out, dtype)}, out


def prepare(case: Case) -> AbstractContextManager[Prepared]:
    return device(case.device).prepare(*request(case))


def peers(case: Case) -> Iterator[tuple[str, Prepared]]:
    with prepare(case) as call:
        yield "twinops", call


def measure(case: Case, call: Prepared) -> Record:
    if case.device == "cuda" and case.spec["measure"] == "throughput":
        record = library.with_deferred_checks(lambda: timing.measure(case, call))
        waiting = timing.summarize(timing.sample_times(case, call))
        record["waiting_median_us"] = waiting["median_us"]
    else:
        record = timing.measure(case, call)
    if case.device == "cuda" and case.spec["measure"] == "latency" and case.op in WAITING_OPS:
        record |= timing.summarize(timing.latency_times(call, timing.no_wait))
    if record["check"] == "exact":  # It must stay so over an output that holds the last result.
        record |= case.check(call.result)
    return record | footprint(call) if case.device == "cuda" else record


def footprint(call: Prepared) -> Record:
    """The launches, and what a call takes from the driver with the pool empty and with it warm."""
    device("cuda").release_memory()
    cold, warm = call.trace(), call.trace()
    return {
        "launches": warm.launches,
        "scratch_bytes": sum(cold.allocations),
        "warm_allocations": len(warm.allocations),
    }


def versions() -> Record:
    return {"twinops": twinops_version()}
