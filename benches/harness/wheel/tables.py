"""The records as a table for each library."""

from __future__ import annotations

import statistics
from itertools import groupby
from typing import Any

Record = dict[str, Any]


def speed_up(record: Record) -> float:
    return float(min(record["peers_us"].values()) / record["twinops_us"])


def cell(record: Record) -> str:
    if not record["right"]:
        return "wrong"
    best = min(record["peers_us"].values())
    return f"{record['twinops_us']:,.1f} / {best:,.1f}"


def with_floors(records: list[Record]) -> str:
    """A row for each workload, with its kinds of data side by side."""
    lines = [
        "| workload | µs | % of floor | skewed µs | constant µs | best peer | µs | speed-up |",
        "|---|--:|--:|--:|--:|---|--:|--:|",
    ]
    for name, group in groupby(records, lambda record: record["workload"].split(": ")[0]):
        first, *others = group
        times = [
            f"{one['twinops_us']:,.0f}" if one["right"] else "wrong" for one in (first, *others)
        ]
        ours, skewed, constant = [*times, "", ""][:3]
        cells = [name, ours, f"{first['floor_us'] / first['twinops_us']:.0%}", skewed, constant]
        lines.append(f"| {' | '.join(cells + best_peer(first))} |")
    return "\n".join(lines)


def with_rates(records: list[Record]) -> str:
    lines = [
        "| workload | µs | billion pairs/s | best peer | µs | speed-up |",
        "|---|--:|--:|---|--:|--:|",
    ]
    for record in records:
        time = record["twinops_us"]
        cells = [
            record["workload"],
            f"{time:,.0f}" if record["right"] else "wrong",
            f"{record['pairs'] / time / 1e3:,.0f}",
        ]
        lines.append(f"| {' | '.join(cells + best_peer(record))} |")
    return "\n".join(lines)


def best_peer(record: Record) -> list[str]:
    peer, time = min(record["peers_us"].items(), key=lambda peer: peer[1], default=("", 0))
    return [peer, f"{time:,.0f}", f"{speed_up(record):.2f}x"] if peer else [""] * 3


def markdown(records: list[Record]) -> str:
    """A cell has twinops' µs, and then the best peer's."""
    if all("floor_us" in record for record in records):
        return with_floors(records)
    if all("pairs" in record for record in records):
        return with_rates(records)
    lines = []
    for library, group in groupby(records, lambda record: record["library"]):
        cells = {(record["workload"], record["size"]): record for record in group}
        names, sizes = (list(dict.fromkeys(keys)) for keys in zip(*cells, strict=True))
        lines += [
            f"| {library} | " + " | ".join(f"{size:,}" for size in sizes) + " |",
            "|---|" + "--:|" * len(sizes),
        ]
        for name in names:
            lines.append(
                f"| {name} | " + " | ".join(cell(cells[name, size]) for size in sizes) + " |"
            )
        ratios = [speed_up(record) for record in cells.values() if record["right"]]
        mean, median = statistics.geometric_mean(ratios), statistics.median(ratios)
        lines += [
            "",
            f"Speed-up: mean {mean:.2f}, median {median:.2f}, least {min(ratios):.2f}.",
            "",
        ]
    return "\n".join(lines)
