"""The compact table that ends a run."""

from __future__ import annotations

import statistics

from harness.formats import bracketed, columns, duration, times
from harness.records import Record
from harness.results import OURS, Results, Row
from harness.tables import rate
from harness.workloads import SUITES, is_pipeline

OUR_COLUMNS = ("µs", "waiting", "check", "rate", "% of floor")
HEADER = ("workload", *OUR_COLUMNS, "best peer", "µs", "speed-up")


def cells(row: Row) -> list[str]:
    ours, best = row.record(OURS) or {}, row.best_peer or {}
    return [
        row.id,
        duration(ours.get("median_us")),
        duration(ours.get("waiting_median_us")),
        "error" if "error" in ours else ours.get("check", ""),
        rate(row) if is_pipeline(row.spec) else "",
        bracketed([f"{share:.0%}" for share in row.floor_shares]),
        best.get("peer", ""),
        duration(best.get("median_us")),
        times(row.speed_up),
    ]


def summary(records: list[Record]) -> str:
    suites = (Results(records, suite) for suite in SUITES)
    return "\n\n".join(suite_summary(results) for results in suites if results.rows)


def suite_summary(results: Results) -> str:
    lines = [columns(HEADER, [cells(row) for row in results.rows], "<>><>><>>")]
    throughput = (row for row in results.rows if row.spec["measure"] == "throughput")
    if ratios := [ratio for row in throughput if (ratio := row.speed_up)]:
        mean, median = times(statistics.geometric_mean(ratios)), times(statistics.median(ratios))
        lines.append(f"{len(ratios)} throughput workloads: geometric mean {mean}, median {median}")
    lines += [
        f"{r['id']}, {r['peer']}: {r.get('error') or r['detail']}"
        for row in results.rows
        for r in row.records
        if "error" in r or (r["peer"] == OURS and r["check"] != "exact")
    ]
    return "\n".join(lines)
