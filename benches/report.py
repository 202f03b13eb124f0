#!/usr/bin/env python3
"""Prints the Markdown for the performance pages from the records of run.py and sweep.py."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

from harness import formats, records, tables, targets
from harness.records import Record
from harness.results import Results
from harness.sweep.findings import Findings
from harness.targets import Target


def gpu_section(results: Results, findings: Findings) -> Iterator[str]:
    yield from ("## GPU", tables.gpu_setting(results), tables.means_table(results))
    yield from ("### Targets", targets.table(targets.GPU, results, findings))
    yield from ("### Workloads", tables.gpu_table(results))


def cpu_section(results: Results) -> Iterator[str]:
    yield from ("## CPU", tables.cpu_setting(results), tables.means_table(results))
    yield from ("### Targets", targets.table(targets.CPU, results))
    yield from ("### Speed-up over one thread", tables.scaling_table(results))
    yield from ("### Workloads", tables.cpu_table(results))


def pipeline_section(title: str, found: list[Record], wanted: list[Target]) -> Iterator[str]:
    results = Results(found, "pipelines")
    if results.rows:
        yield f"## Evaluation, calibration and search on the {title}"
        yield from (targets.table(wanted, results), tables.pipeline_table(results))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", type=Path, metavar="peers.jsonl")
    parser.add_argument("--sweep", type=Path, metavar="sweep.jsonl")
    parser.add_argument("--cpu", type=Path, metavar="cpu.jsonl")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="also draws the GPU's chart")
    args = parser.parse_args()
    if not (args.gpu or args.sweep or args.cpu) or (args.chart and not args.gpu):
        parser.error("give --gpu, --sweep or --cpu; a chart needs --gpu")

    parts: list[str] = []
    findings = Findings(records.read(args.sweep) if args.sweep else [])
    if args.gpu:
        results = Results(records.read(args.gpu))
        parts += gpu_section(results, findings)
        if args.chart:
            from harness import chart  # Only this needs matplotlib.

            chart.draw(results, args.chart)
    if args.sweep:
        parts += ["## Sweep", findings.text(formats.markdown)]
    if args.cpu:
        parts += cpu_section(Results(records.read(args.cpu)))
    if args.gpu:
        parts += pipeline_section("GPU", records.read(args.gpu), targets.GPU_PIPELINES)
    if args.cpu:
        parts += pipeline_section("CPU", records.read(args.cpu), targets.CPU_PIPELINES)
    print("\n\n".join(parts))


if __name__ == "__main__":
    main()
