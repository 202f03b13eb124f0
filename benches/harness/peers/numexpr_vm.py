"""numexpr, on the broadcasts whose dtypes it has."""

from __future__ import annotations

import numexpr
import torch

from harness import timing
from harness.case import Case
from harness.peers.numpy_arrays import share
from harness.records import Record
from harness.timing import Peers

measure = timing.measure
SIGNS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "greater": ">",
    "xor": "^",
    "shift_left": "<<",
}


def peers(case: Case) -> Peers:
    if case.op != "broadcast" or case.inputs[0].dtype == torch.bfloat16:
        return
    numexpr.set_num_threads(torch.get_num_threads())
    operands = dict(zip("xy", map(share, case.inputs), strict=True))
    formula, out = f"x {SIGNS[case.params['function']]} y", share(case.new_output())
    yield "numexpr", lambda: numexpr.evaluate(formula, operands, {}, out=out, casting="same_kind")


def versions() -> Record:
    return {"numexpr": numexpr.__version__}
