"""The baseline: our own loops over ndarray's parallel Zip, from benches/peer."""

from __future__ import annotations

import tomllib

from harness import library, timing
from harness.builds import BENCHES
from harness.case import Case
from harness.peers import twinops
from harness.records import Record
from harness.timing import Peers

measure = timing.measure


def peers(case: Case) -> Peers:
    if case.op == "confusion_matrix" and case.params["classes"] ** 2 > len(case.inputs[0]):
        return  # A matrix for each thread would cost far more than the counting.
    request, out = twinops.request(case)
    if case.op == "hamming":  # In whole words, as the other peers take it.
        for operand, tensor in zip(request["inputs"], case.inputs, strict=True):
            words = tensor.shape[-1] * tensor.itemsize // 8
            operand |= {"dtype": "u64", "shape": [*tensor.shape[:-1], words]}
    with library.prepare_ndarray(request, out) as call:
        yield "ndarray", call


def versions() -> Record:
    packages = tomllib.loads((BENCHES.parent / "Cargo.lock").read_text())["package"]
    return {"ndarray": next(p["version"] for p in packages if p["name"] == "ndarray")}
