"""The speed that twinops is meant to have, and whether a run shows it."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from harness.formats import markdown
from harness.results import OURS, Results, Row
from harness.sweep.findings import LARGEST_STEP, Findings
from harness.workloads import Spec, byte_size, item_size, twinops_output

Figures = Mapping[str, float | None]  # By workload; None where the run lacks one.
Selection = Callable[[Spec], bool]


@dataclass(frozen=True)
class Bound:
    """What each figure must keep to, or with `on_mean` their geometric mean."""

    format: str
    least: float = -math.inf
    most: float = math.inf
    on_mean: bool = False

    def judge(self, figures: Figures, failed: list[str]) -> list[str]:
        """The verdict and the evidence. `failed` are the workloads without an exact result."""
        known = {name: value for name, value in figures.items() if value is not None}
        if self.on_mean and known:
            median = self.format.format(statistics.median(known.values()))
            known = {f"median {median}, mean": statistics.geometric_mean(known.values())}
        ranked = sorted(known, key=known.__getitem__, reverse=math.isfinite(self.most))
        misses = [name for name in ranked if not self.least <= known[name] <= self.most]
        notes = [f"{name} {self.format.format(known[name])}" for name in misses or ranked[:1]]
        if notes and not misses and len(known) > 1:
            notes[0] = f"worst: {notes[0]}"
        notes += [f"{name} has no exact result" for name in failed]
        lacking = [name for name in figures if figures[name] is None and name not in failed]
        if lacking:
            notes.append(f"{len(lacking)} of {len(figures)} not measured")
        unknown = lacking or not figures
        return [
            "missed" if misses or failed else "not measured" if unknown else "met",
            "; ".join(notes),
        ]


@dataclass(frozen=True)
class Target:
    statement: str
    selects: Selection
    figure: Callable[[Row], float | None]
    bound: Bound

    def cells(self, results: Results) -> list[str]:
        rows = [row for row in results.all_rows if self.selects(row.spec)]
        failed = [row.id for row in rows if row.record(OURS) and row.exact_us() is None]
        figures = {row.id: self.figure(row) for row in rows}
        return [self.statement, *self.bound.judge(figures, failed)]


def everything(_: Spec) -> bool:
    return True


def small(spec: Spec) -> bool:
    return bool(spec["measure"] == "latency")


def large(*ops: str, where: Callable[[Spec], object] = everything) -> Selection:
    """The throughput workloads of these ops, or of all."""
    return lambda spec: not small(spec) and (not ops or spec["op"] in ops) and bool(where(spec))


def named(*ids: str) -> Selection:
    return lambda spec: spec["id"] in ids


def few_bins_in_range(spec: Spec) -> bool:
    return spec["params"]["range"] is not None and spec["params"]["bins"] <= 4096


def few_classes_unweighted(spec: Spec) -> bool:
    return "weights" not in spec["inputs"] and spec["params"]["classes"] <= 150


def aligned_rows(spec: Spec) -> bool:
    source, shape = spec["inputs"]["source"], spec["output"]["shape"]
    whole_packs = len(shape) > 1 and shape[-1] * item_size(source["dtype"]) % 16 == 0
    return whole_packs and "permute" not in source


def speed_up(statement: str, selects: Selection, least: float, on_mean: bool = False) -> Target:
    bound = Bound("{:.2f}x", least=least, on_mean=on_mean)
    return Target(statement, selects, lambda row: row.speed_up, bound)


def of_floor(work: str, selects: Selection, least: float) -> Target:
    def share(row: Row) -> float | None:
        return next(iter(row.floor_shares), None)

    return Target(f"{work}: {least:.0%} of the floor", selects, share, Bound("{:.1%}", least=least))


def warm_allocations(row: Row) -> float | None:
    return (row.record(OURS) or {}).get("warm_allocations")


def scratch_past_output_mb(row: Row) -> float | None:
    scratch = (row.record(OURS) or {}).get("scratch_bytes")
    return (
        None if scratch is None else max(0, scratch - byte_size(twinops_output(row.spec))) / 2**20
    )


COUNTING = large("histogram", "confusion_matrix")

GPU = [
    speed_up("No large workload is over 5% slower than its best peer", large(), 1 / 1.05),
    speed_up("All large workloads: 1.4 times the best peer, in the mean", large(), 1.4, True),
    speed_up("Histograms and confusion matrices: 2 times, in the mean", COUNTING, 2, True),
    of_floor(
        "Up to 4,096 bins in a given range", large("histogram", where=few_bins_in_range), 0.85
    ),
    of_floor(
        "Up to 150 classes, unweighted",
        large("confusion_matrix", where=few_classes_unweighted),
        0.85,
    ),
    of_floor("Gathers of aligned rows", large("gather_nd", where=aligned_rows), 0.85),
    of_floor(
        "Total and row Hamming distances",
        large("hamming", where=lambda s: s["params"]["mode"] != "pairs"),
        0.85,
    ),
    of_floor("Broadcasts", large("broadcast"), 0.85),
    of_floor(
        "f16 and bf16 with no range", named("hist_f16_2048_auto", "hist_bf16_2048_auto"), 0.65
    ),
    of_floor("1,000 classes", named("conf_i64_1000"), 0.65),
    of_floor("Weighted confusion matrices", named("conf_i64_10_weighted"), 0.65),
    of_floor("Hamming distances of all pairs", named("hamming_pairs_256bit"), 0.65),
    speed_up("65,536 bins: 4 times the best peer", named("hist_f32_65536"), 4),
    speed_up("A million bins: 1.5 times the best peer", named("hist_f32_1m"), 1.5),
    speed_up("A transposed source: 1.5 times the best peer", named("gather_transposed"), 1.5),
    speed_up("No small call is slower than its best peer", small, 1),
    Target(
        "Warm small calls allocate nothing from the driver",
        small,
        warm_allocations,
        Bound("{:.0f}", most=0),
    ),
    Target(
        "Scratch memory exceeds the output's size by 64 MB at most",
        everything,
        scratch_past_output_mb,
        Bound("{:.1f} MB", most=64),
    ),
]
FIRST_CALL_MS = {"off": 1500, "warm": 50}  # By the state of the driver's cache.

CPU = [
    speed_up("No workload is over 10% slower than its best peer", everything, 1 / 1.1),
    speed_up("All large workloads: 1.5 times the best peer, in the mean", large(), 1.5, True),
]


GPU_PIPELINES = [
    of_floor("Scores with a class axis", large("scores_update"), 0.8),
    of_floor("Streaming from the host", lambda spec: spec["measure"] == "streaming", 0.8),
    Target(
        "A search for 4,096 queries: 2 trillion pairs a second",
        named("search_4096_queries"),
        lambda row: row.pairs_a_second and row.pairs_a_second / 1e12,
        Bound("{:.2f} trillion", least=2),
    ),
    of_floor("A search for one query", named("search_1_query"), 0.8),
]
CPU_PIPELINES = [speed_up("No search is slower than faiss", large("hamming_search"), 1)]


def exactness(results: Results) -> list[str]:
    ours = [row for row in results.all_rows if row.record(OURS)]
    exact, wanted = sum(row.exact_us() is not None for row in ours), len(results.all_rows)
    verdict = "missed" if exact < len(ours) else "met" if exact == wanted else "not measured"
    return ["Every result is exact", verdict, f"{exact} of {wanted}"]


def sweep_rows(findings: Findings) -> list[list[str]]:
    statement = f"No step of over {LARGEST_STEP:g} times in the sweep, unless it is explained"
    steps, faults = len(findings.steps), len(findings.faults)
    verdict = "missed" if faults else "to explain" if steps else "met"
    evidence = f"{steps} steps and {faults} faults in {len(findings.points):,} points"
    rows = [[statement, verdict, evidence] if findings.points else [statement, "not measured", ""]]
    for cache, most in FIRST_CALL_MS.items():
        figures = findings.first_call_ms(cache)
        failed = [name for name, ms in figures.items() if ms is None]
        statement = f"A first call takes under {most:,} ms with the driver's cache {cache}"
        rows.append([statement, *Bound("{:,.0f} ms", most=most).judge(figures, failed)])
    return rows


def table(targets: list[Target], results: Results, findings: Findings | None = None) -> str:
    rows = [exactness(results), *(target.cells(results) for target in targets)]
    rows += sweep_rows(findings) if findings else []
    return markdown(("target", "status", "measured"), rows, "<<<")
