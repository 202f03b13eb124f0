"""A run's results as Markdown."""

from __future__ import annotations

import statistics

from harness.formats import bracketed, duration, markdown, pair_rate, times
from harness.records import Record
from harness.results import BASELINE, OURS, THREAD_COUNTS, Results, Row, library, on_threads
from harness.workloads import byte_size, updates

MARKS = {"exact": "", "inexact": "~", "wrong": " (wrong)"}
OPS = {
    "histogram": "Histogram",
    "confusion_matrix": "Confusion matrix",
    "gather_nd": "GatherND",
    "hamming": "Hamming distance",
    "broadcast": "Broadcasting",
}
NOT_VERSIONS = ("gpu", "cpu", "threads", "shrink", "nvcc")


def marked(record: Record | None) -> str:
    if record is None:
        return ""
    return "failed" if "error" in record else duration(record["median_us"]) + MARKS[record["check"]]


def comparison(row: Row) -> list[str]:
    """The best peer, its time, the speed-up, and each other library by its fastest variant."""
    fastest: dict[str, Record] = {}
    for record in row.peers:
        fastest.setdefault(library(record), record)
    best = row.best_peer
    others = [f"{name} {marked(record)}" for name, record in fastest.items() if record is not best]
    others += [f"{r['peer']} failed" for r in row.records if "error" in r and library(r) != OURS]
    return [best["peer"] if best else "", marked(best), times(row.speed_up), "; ".join(others)]


COMPARISON = ("best peer", "µs", "speed-up", "other peers, µs")


def gpu_table(results: Results) -> str:
    def cells(row: Row) -> list[str]:
        ours = row.record(OURS)
        floors = bracketed([duration(floor) for floor in row.floors])
        shares = bracketed([f"{share:.0%}" for share in row.floor_shares])
        waiting = duration((ours or {}).get("waiting_median_us"))
        return [row.id, floors, marked(ours), waiting, shares, *comparison(row)]

    header = ("workload", "floor µs", "twinops µs", "waiting µs", "% of floor", *COMPARISON)
    return markdown(header, [cells(row) for row in results.rows], "<>>>><>><")


def cpu_table(results: Results) -> str:
    def cells(row: Row) -> list[str]:
        return [row.id, marked(row.record(OURS)), marked(row.record(BASELINE)), *comparison(row)]

    header = ("workload", "twinops µs", "baseline µs", *COMPARISON)
    return markdown(header, [cells(row) for row in results.rows], "<>><>><")


def rate(row: Row) -> str:
    """The speed of twinops on a pipeline, in the unit that suits it."""
    ours, pairs = row.exact_us(), row.pairs_a_second
    if not (ours and pairs):
        return ""
    if row.spec["op"] == "hamming_search":
        return pair_rate(pairs)
    if row.spec["measure"] == "updates":
        return f"{duration(ours / updates(row.spec))} µs/update"
    return f"{sum(map(byte_size, row.spec['inputs'].values())) / ours / 1e3:,.1f} GB/s"


def pipeline_table(results: Results) -> str:
    floors = ["% of floor"] if results.rates else []

    def cells(row: Row) -> list[str]:
        shares = [bracketed([f"{share:.0%}" for share in row.floor_shares]) for _ in floors]
        return [row.id, marked(row.record(OURS)), rate(row), *shares, *comparison(row)]

    header = ("workload", "twinops µs", "rate", *floors, *COMPARISON)
    return markdown(header, [cells(row) for row in results.rows], f"<>>{'>' * len(floors)}<>><")


def groups(results: Results) -> dict[str, list[Row]]:
    large = [row for row in results.rows if row.spec["measure"] == "throughput"]
    return {
        **{title: [row for row in large if row.spec["op"] == op] for op, title in OPS.items()},
        "All large workloads": large,
        "Small calls": [row for row in results.rows if row.spec["measure"] == "latency"],
    }


def mean(values: list[float]) -> float | None:
    return statistics.geometric_mean(values) if values else None


def means_table(results: Results) -> str:
    header, rows = ("speed-up", "workloads", "geometric mean", "median", "least", "most"), []
    for title, group in groups(results).items():
        if ratios := [ratio for row in group if (ratio := row.speed_up)]:
            figures = (mean(ratios), statistics.median(ratios), min(ratios), max(ratios))
            rows.append([title, str(len(ratios)), *map(times, figures)])
    return markdown(header, rows, "<>>>>>")


def scaling_table(results: Results) -> str:
    """The geometric mean speed-up over one thread."""

    def gain(group: list[Row], threads: int) -> float | None:
        pairs = ((row.exact_us(on_threads(1)), row.exact_us(on_threads(threads))) for row in group)
        return mean([one / many for one, many in pairs if one and many])

    counts = [threads for threads in THREAD_COUNTS if gain(results.rows, threads)]
    rows = [
        [title, *(times(gain(group, threads)) for threads in counts)]
        for title, group in groups(results).items()
        if gain(group, 1)
    ]
    return markdown(("threads", *map(str, counts)), rows, "<" + ">" * len(counts))


def versions(machine: Record) -> str:
    named = [f"{name} {version}" for name, version in machine.items() if name not in NOT_VERSIONS]
    if "nvcc" in machine:
        named.append(f"nvcc {machine['nvcc'].rpartition('V')[2]}")
    return ", ".join(named)


def gpu_setting(results: Results) -> str:
    card, _, driver = results.machine["gpu"].rpartition(", ")
    rates = [f"{kind} {rate / 1e3:,.0f} GB/s" for kind, rate in results.rates.items()]
    rates += [f"launch and wait {duration(r['median_us'])} µs" for r in results.ceiling("launch")]
    return f"{card}, driver {driver}; {versions(results.machine)}.\nCeilings: {', '.join(rates)}."


def cpu_setting(results: Results) -> str:
    machine = results.machine
    hardware = f"{machine['cpu']}, {machine['threads']} threads"
    return f"{hardware}; {versions(machine)}.\nLarge workloads are 1/{machine['shrink']} the size."
