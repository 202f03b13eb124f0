"""Steadies times on the CPU: the libraries that matter take turns, over several short rounds."""

from __future__ import annotations

import statistics

from harness.records import Record
from harness.results import BASELINE, OURS, counts, is_peer

ROUNDS = 5
# A library whose quickest call takes this many times the best one's median will not overtake it.
OUT_OF_REACH = 2


def contenders(first_round: list[Record]) -> list[Record]:
    """twinops, the baseline, and each of the peers' calls that might be the fastest of them."""
    timed = list(filter(counts, first_round))
    peers = list(filter(is_peer, timed))
    reach = OUT_OF_REACH * min((record["median_us"] for record in peers), default=0)
    ours = [record for record in timed if record["peer"] in (OURS, BASELINE)]
    return ours + [record for record in peers if record["min_us"] <= reach]


def combined(rounds: list[Record]) -> Record:
    """The first round's record, with the median of all the rounds' medians."""
    medians = [record["median_us"] for record in rounds]
    return rounds[0] | {
        "median_us": round(statistics.median(medians), 2),
        "min_us": min(record["min_us"] for record in rounds),
        "max_us": max(record["max_us"] for record in rounds),
        "samples": sum(record["samples"] for record in rounds),
        "rounds_us": medians,
    }
