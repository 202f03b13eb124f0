"""A classifier's metrics and calibration, beside torchmetrics, and on the CPU scikit-learn."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from harness.wheel.libraries import Library
from harness.wheel.measure import Workload

CHECKED = 1 << 22


def sizes(library: Library) -> list[int]:
    return [1 << 27 if library.on_gpu else 1 << 22]


def workloads(
    library: Library, size: int, is_wanted: Callable[[str], object]
) -> Iterator[Workload]:
    twinops: Any = import_module("twinops")
    torch: Any = import_module("torch")
    metrics: Any = import_module("torchmetrics.functional.classification")
    device = "cuda" if library.on_gpu else "cpu"
    logits = 3 * torch.randn(size, device=device)
    labels = (torch.rand(size, device=device) < logits.sigmoid()).long()
    scores = {
        "uniform": logits.sigmoid,
        "skewed": lambda: (4 * logits).sigmoid(),
        "constant": lambda: logits * 0 + 0.3,
    }

    def workload(make: Any, read: str | None, arrays: Any, **peers: Any) -> Workload:
        """`make` gives an accumulator on a device, or without `read` it is the function."""

        def result(device: str) -> Any:
            parts = [x[: CHECKED * len(x) // size].to(device) for x in arrays]
            if read is None:
                return make(*parts)
            (totals := make(device)).update(*parts)
            return totals.threshold(read) if read == "percentile" else getattr(totals, read)()

        return Workload(
            "",
            partial(make(device).update if read else make, *arrays),
            {name.replace("_", "-"): partial(peer, *arrays) for name, peer in peers.items()},
            lambda: bool(np.array_equal(result(device), result("cpu"))),
            moved=sum(x.nbytes for x in arrays),
        )

    def by_torchmetrics(name: str, **options: Any) -> Any:
        return lambda y, x: getattr(metrics, name)(x, y, validate_args=False, **options)

    def exact(x: Any) -> Workload:
        peers = {"torchmetrics": by_torchmetrics("binary_auroc")}
        if not library.on_gpu:
            peers["scikit_learn"] = import_module("sklearn.metrics").roc_auc_score
        return workload(twinops.roc_auc_score, None, (labels, x), **peers)

    def curves(x: Any, y: Any = labels) -> Workload:
        return workload(lambda on: twinops.CurveAccumulator(device=on), "roc_auc", (y, x))

    def reliability(x: Any) -> Workload:
        def by_bincount(y: Any, x: Any) -> Any:
            return torch.bincount((x * 15).int(), x - y, 16)

        peers = {"torchmetrics": by_torchmetrics("binary_calibration_error"), "torch": by_bincount}
        make = twinops.ReliabilityAccumulator
        return workload(lambda _: make(), "calibration_error", (labels, x), **peers)

    def of_classes(classes: int) -> tuple[Any, Any]:
        table = logits[: size // classes * classes].view(-1, classes)
        return torch.randint(classes, table.shape[:1], device=device), table

    def top_k(classes: int) -> Workload:
        def by_ranks(y: Any, x: Any) -> Any:
            return ((x > x.gather(1, y[:, None])).sum(1) < 5).sum()

        make = twinops.TopKAccumulator
        return workload(lambda _: make(), "accuracy", of_classes(classes), torch=by_ranks)

    def calibration(x: Any, axis: int | None = None) -> Workload:
        def make(on: str) -> Any:
            return twinops.QuantileAccumulator(channel_axis=axis, device=on)

        peers = {} if axis else {"torch": lambda x: torch.histc(x.float(), 2048)}
        return workload(make, "percentile", (x,), **peers)

    def of_kind(job: Callable[[Any], Workload], kind: str) -> Workload:
        return job(scores[kind]())

    binary = {"exact ROC-AUC": exact, "streamed curves": curves, "calibration error": reliability}
    jobs: dict[str, Callable[[], Workload]] = {
        f"{name}: {kind}": partial(of_kind, job, kind)
        for name, job in binary.items()
        for kind in scores
    }
    jobs |= {
        "streamed curves, logits": lambda: curves(logits),
        "streamed curves, bfloat16 logits": lambda: curves(logits.bfloat16()),
        "streamed curves, 10 classes": lambda: curves(*of_classes(10)[::-1]),
        "top k, 10 classes": partial(top_k, 10),
        "top k, 1,000 classes": partial(top_k, 1000),
        "activations": lambda: calibration(logits.relu()),
        "activations, bfloat16": lambda: calibration(logits.bfloat16()),
        "activations, 256 channels": lambda: calibration(logits.view(-1, 256), 1),
    }
    for name in filter(is_wanted, jobs):
        job = replace(jobs[name](), name=name)
        yield replace(job, peers={}) if name.endswith(("skewed", "constant")) else job
