"""CUB, through the entry points of cub.cu."""

from __future__ import annotations

import subprocess

import torch
from torch import Tensor

from harness import timing
from harness.builds import cub_builds
from harness.case import Case
from harness.native import native, native_library
from harness.records import Record
from harness.timing import Call, Peers

BUILDS = list(cub_builds())
CUB_MAX_BINS = 1 << 20  # CUB keeps a private copy of the bins for every block.

measure = timing.measure


def peers(case: Case) -> Peers:
    for build in BUILDS:
        for name, call in peers_of(build, case):
            yield name if build == "toolkit" else f"{name}/{build}", call


def peers_of(build: str, case: Case) -> Peers:
    def writing(name: str, dtype: torch.dtype, *args: Tensor | int | float) -> Call:
        out = case.new_output(dtype)
        return native(name, out, *args, out, build=build)

    params = case.params
    if case.op == "histogram":
        (x,) = case.inputs
        name = f"cub_histogram_{'' if params['range'] else 'auto_'}{case.dtype_name('x')}"
        limits = map(float, params["range"] or ())
        yield "cub", writing(name, torch.int32, x, len(x), params["bins"], *limits)
    elif case.op == "confusion_matrix":
        labels, predictions, *weights = case.inputs
        classes, name = params["classes"], f"cub_confusion_{case.dtype_name('labels')}"
        if not weights and classes**2 <= CUB_MAX_BINS:
            args = (labels, predictions, len(labels), classes)
            for level in ("int", "float"):
                yield f"cub/{level}-levels", writing(f"{name}_{level}", torch.int32, *args)
    elif case.op == "hamming":
        x, y = case.inputs
        if params["mode"] == "total":
            name = f"cub_hamming_total_{case.dtype_name('x')}"
            yield "cub/elements", writing(name, torch.int64, x, y, len(x))
            words = x.nbytes // 16
            yield "cub/16-byte", writing("cub_hamming_total_u128", torch.int64, x, y, words)
        elif params["mode"] == "rows":
            yield "cub", writing("cub_hamming_rows", torch.int32, x, y, len(y))
        else:
            yield "cub", writing("cub_hamming_pairs", torch.int32, x, y, len(x), len(y))


def versions() -> Record:
    cubs = [native_library(build).cub_version() for build in BUILDS]
    return {
        "nvcc": subprocess.check_output(["nvcc", "--version"], text=True).splitlines()[-2],
        "cub": " and ".join(f"{cub // 100000}.{cub // 100 % 1000}.{cub % 100}" for cub in cubs),
    }
