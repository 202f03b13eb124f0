"""Write the files of cases that README.md describes."""

from __future__ import annotations

import argparse
import warnings
from pathlib import Path

import numpy as np

from . import broadcast, confusion, evaluation, gather, hamming, histogram
from .case import Case


def files(seed: int) -> dict[str, list[Case]]:
    def rng(stream: int) -> np.random.Generator:
        return np.random.default_rng([seed, stream])

    return {
        "histogram": [*histogram.seeded_cases(rng(0)), *histogram.fixed_cases()],
        "confusion_matrix": [*confusion.seeded_cases(rng(1)), *confusion.fixed_cases()],
        "gather_nd": [*gather.seeded_cases(rng(2)), *gather.fixed_cases()],
        "hamming": [*hamming.seeded_cases(rng(3)), *hamming.row_cases(rng(5))],
        "broadcast": [*broadcast.seeded_cases(rng(4)), *broadcast.fixed_cases()],
    }


def write(cases: list[Case], path: Path) -> None:
    if len({case.name for case in cases}) != len(cases):
        raise AssertionError(f"{path.name}: two cases share a name")
    path.write_text("".join(f"{case.to_json()}\n" for case in cases), "ascii", newline="\n")
    print(f"{path}: {len(cases)} cases")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m generator", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent)
    arguments = parser.parse_args()
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # overflow and division by zero are the point
        made = files(arguments.seed)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, cases in made.items():
        write(cases, arguments.out / f"{name}.jsonl")
    evaluation.write(np.random.default_rng([arguments.seed, 20]), arguments.out / "evaluation")


if __name__ == "__main__":
    main()
