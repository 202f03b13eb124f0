"""A run's records, arranged by workload."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

from harness import workloads
from harness.records import Record
from harness.workloads import Spec

OURS = "twinops"
BASELINE = "ndarray"  # Our own loops, which are shown but are no peer.
THREAD_COUNTS = (1, 2, 4, 8, 16)


def on_threads(count: int) -> str:
    """The peer name of twinops in a rayon pool of that size."""
    return f"{OURS}/{count}-thread"


def library(record: Record) -> str:
    return str(record["peer"]).split("/")[0]


def is_peer(record: Record) -> bool:
    return library(record) not in (OURS, BASELINE)


def counts(record: Record) -> bool:
    """Whether a record's time may be compared: the call ran, and its result was not wrong."""
    return "error" not in record and record["check"] != "wrong"


@dataclass
class Row:
    """One workload's results."""

    spec: Spec
    records: list[Record]
    floors: list[float]  # In µs: the floor, then any looser one. Empty without ceilings.

    @property
    def id(self) -> str:
        return str(self.spec["id"])

    def record(self, peer: str) -> Record | None:
        return next((r for r in self.records if r["peer"] == peer), None)

    @cached_property
    def peers(self) -> list[Record]:
        """The other libraries' records that have a time, the fastest first and wrong ones last."""
        timed = [r for r in self.records if is_peer(r) and "error" not in r]
        return sorted(timed, key=lambda r: (not counts(r), r["median_us"]))

    @property
    def best_peer(self) -> Record | None:
        return next(filter(counts, self.peers), None)

    def exact_us(self, peer: str = OURS) -> float | None:
        """A time of twinops, which counts only with an exact result."""
        record = self.record(peer)
        return record["median_us"] if record and record.get("check") == "exact" else None

    @property
    def speed_up(self) -> float | None:
        ours, best = self.exact_us(), self.best_peer
        return best["median_us"] / ours if ours and best else None

    @property
    def pairs_a_second(self) -> float | None:
        """Of a query and a code, in a search by twinops."""
        ours = self.exact_us()
        pairs = math.prod(operand["shape"][0] for operand in self.spec["inputs"].values())
        return float(pairs) / ours * 1e6 if ours else None

    @property
    def floor_shares(self) -> list[float]:
        ours = self.exact_us()
        return [floor / ours for floor in self.floors] if ours else []


class Results:
    """Of one suite, so that no mean mixes them."""

    def __init__(self, records: list[Record], suite: str = "ops") -> None:
        self.records = records
        self.machine: Record = next(r["machine"] for r in records if "machine" in r)
        device, shrink = "cpu" if "cpu" in self.machine else "cuda", self.machine.get("shrink", 1)
        specs = [workloads.shrunk(spec, shrink) for spec in workloads.load(suites=[suite])]
        self.all_rows = [
            Row(spec, [r for r in records if r.get("id") == spec["id"]], self._floors(spec))
            for spec in specs
            if workloads.runs_on(spec, device)
        ]
        self.rows = [row for row in self.all_rows if row.records]

    def ceiling(self, kind: str) -> list[Record]:
        return [r for r in self.records if r.get("ceiling") == kind]

    @cached_property
    def rates(self) -> dict[str, float]:
        """The best measured bytes per microsecond for copying, reading, writing and uploading."""
        return {
            kind: max(r["bytes"] / r["median_us"] for r in probes)
            for kind in ("copy", "read", "write", "upload")
            if (probes := self.ceiling(kind))
        }

    def _floors(self, spec: Spec) -> list[float]:
        if spec["measure"] == "latency":
            return [r["median_us"] for r in self.ceiling("launch")]
        if spec["measure"] == "streaming":
            rate = self.rates.get("upload")
            return [sum(map(workloads.byte_size, spec["inputs"].values())) / rate] if rate else []
        moved = [spec[key] for key in ("least_bytes", "practical_bytes") if key in spec]
        measured = self.rates.keys() >= {"copy", "read", "write"}
        return [self._floor_us(m["read"], m["write"]) for m in moved if measured]

    def _floor_us(self, read: int, write: int) -> float:
        """Bytes read and written in equal measure go at the copy rate, the rest at their own."""
        both = min(read, write)
        rest = (read - both) / self.rates["read"] + (write - both) / self.rates["write"]
        return 2 * both / self.rates["copy"] + rest


def with_earlier_peers(records: list[Record], earlier: list[Record]) -> list[Record]:
    """Adds an earlier run's other libraries to a run, and its ceilings if the card is the same."""
    ids = {r["id"] for r in records if "id" in r}
    peers = [r for r in earlier if r.get("id") in ids and library(r) != OURS]
    cards = {Results(run).machine.get("gpu", "").split(",")[0] for run in (records, earlier)}
    return records + peers + [r for r in earlier if "ceiling" in r and len(cards) == 1]
