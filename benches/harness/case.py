"""A workload with its inputs on a device, and the check of a result."""

from __future__ import annotations

import functools
import math

import torch
from torch import Tensor

from harness import neighbors, reference, workloads
from harness.inputs import DTYPES
from harness.records import Record
from harness.workloads import Spec

POISON = 0xA5
# The reference rounds each step of a sum, so an f64 cell within this relative error is right.
F64_SUM_TOLERANCE = 1e-10


class Case:
    def __init__(self, spec: Spec, storage: dict[str, Tensor]) -> None:
        self.spec = spec
        self.id: str = spec["id"]
        self.op: str = spec["op"]
        self.params: Spec = spec["params"]
        self.storage = storage
        self.inputs = [t.permute(self.axes(name)) for name, t in storage.items()]
        self.device = self.inputs[0].device.type

    @functools.cached_property
    def expected(self) -> Tensor:
        return reference.EXPECTED[self.op](self.params, *self.inputs)

    @functools.cached_property
    def given(self) -> list[Tensor]:
        """The inputs where the libraries get them: in pageable host memory, if they stream."""
        if self.spec.get("measure") != "streaming":
            return self.inputs
        # Zeroing touches the new pages on every core, which the copy would do on one.
        return [torch.zeros(t.shape, dtype=t.dtype).copy_(t) for t in self.inputs]

    def axes(self, name: str) -> tuple[int, ...]:
        return tuple(workloads.axes(self.spec["inputs"][name]))

    def dtype_name(self, name: str) -> str:
        return str(self.spec["inputs"][name]["dtype"])

    def new_output(self, dtype: torch.dtype | None = None) -> Tensor:
        """A poisoned output buffer, so that an unwritten element fails the check."""
        output = self.spec["output"]
        dtype = dtype or DTYPES[output["dtype"]]
        offset = output.get("offset", 0)
        size = (offset + math.prod(output["shape"])) * dtype.itemsize
        poison = torch.full((size,), POISON, dtype=torch.uint8, device=self.device)
        return poison.view(dtype)[offset:].reshape(output["shape"])

    def check(self, result: Tensor) -> Record:
        """A record's `check` (exact, inexact or wrong), and the `detail` of any difference."""
        if self.op == "hamming_search":
            verdict, detail = neighbors.compare(result, self.expected, *self.inputs)
        else:
            verdict, detail = self._compare(result.reshape(-1), self.expected.reshape(-1))
        return {"check": verdict, "detail": detail}

    def _compare(self, got: Tensor, want: Tensor) -> tuple[str, str]:
        if len(got) != len(want):
            return "wrong", f"{len(got)} elements, expected {len(want)}"
        alike = got.dtype == want.dtype
        if torch.equal(got, want) if alike else torch.equal(got.double(), want.double()):
            return "exact", ""
        if self.op == "confusion_matrix" and got.dtype == want.dtype == torch.float64:
            close = torch.allclose(got, want, rtol=F64_SUM_TOLERANCE, atol=0)
            detail = f"{'within' if close else 'beyond'} {F64_SUM_TOLERANCE:.0e} of each sum"
            return "exact" if close else "wrong", detail
        got, want = got.double(), want.double()
        if self.op in ("histogram", "histogram_update"):
            total = want.sum().item()
            lost = total - got.sum().item()
            moved = ((got - want).abs().sum().item() - abs(lost)) / 2
            verdict = "inexact" if moved <= 0.01 * total and abs(lost) <= 1e-6 * total else "wrong"
            return verdict, f"{moved:.0f} samples in another bin, {lost:.0f} lost"
        error = ((got - want).norm() / want.norm()).item()
        rounds = self.expected.is_floating_point() and self.op != "gather_nd"
        return "inexact" if rounds and error < 1e-3 else "wrong", f"relative error {error:.1e}"
