"""Whole programs, timed in turns."""

import resource
import statistics
import subprocess
import time
from typing import NamedTuple


class Run(NamedTuple):
    wall: float
    cpu: float
    output: str


def run(command: list[str]) -> Run:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    wall_before, cpu_before = time.perf_counter(), cpu()
    output = subprocess.check_output(command, text=True)
    return Run(time.perf_counter() - wall_before, cpu() - cpu_before, output)


def compare(commands: dict[str, list[str]], rounds: int) -> dict[str, str]:
    """Prints each command's median times, and the first's share of them. Returns their outputs."""
    turns = [{name: run(command) for name, command in commands.items()} for _ in range(rounds)]
    medians = {
        name: [
            statistics.median(getattr(turn[name], of) for turn in turns) for of in ("wall", "cpu")
        ]
        for name in commands
    }
    (first, (own_wall, own_cpu)), *_ = medians.items()
    for name, (wall, cpu) in medians.items():
        shares = f"{first} takes {own_wall / wall:.2f} and {own_cpu / cpu:.2f} of those"
        print(f"{name:24} {wall:6.2f} s, {cpu:6.2f} s of CPU; {shares}")
    return {name: last.output for name, last in turns[-1].items()}
