"""SimSIMD's Hamming distances."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import simsimd
import torch

from harness import timing
from harness.case import Case
from harness.records import Record
from harness.timing import Peers

measure = timing.measure
LONGEST_ROW = 1 << 20  # It counts a row in 32 bits.


def peers(case: Case) -> Peers:
    if case.op != "hamming":
        return
    x, y = (tensor.numpy().view(np.uint8) for tensor in case.inputs)
    if case.params["mode"] == "total":
        x, y = (flat.reshape(-1, math.gcd(len(flat), LONGEST_ROW)) for flat in (x, y))
        yield "simsimd", lambda: np.asarray(simsimd.hamming(x, y, "bin8")).sum()
        return
    out, threads = np.zeros((len(x), len(y)), np.int32), torch.get_num_threads()

    def pairs() -> Any:
        simsimd.cdist(x, y, "hamming", dtype="bin8", out=out, threads=threads)
        return out

    yield "simsimd/cdist", pairs
    if case.params["mode"] == "rows":
        yield "simsimd", lambda: np.asarray(simsimd.hamming(x, y, "bin8"))


def versions() -> Record:
    return {"simsimd": simsimd.__version__}
