"""Tests of the harness's arithmetic, which need neither PyTorch nor a GPU."""

from __future__ import annotations

import bisect
import unittest

from harness import rounds, targets, workloads
from harness.records import Record
from harness.results import Results
from harness.sweep.findings import Findings
from harness.sweep.series import beside_switches

HISTOGRAM = "hist_f32_65536"


def timed(peer: str, us: float, check: str = "exact") -> Record:
    return {"id": HISTOGRAM, "peer": peer, "median_us": us, "check": check, "detail": ""}


def results(*records: Record) -> Results:
    return Results([{"machine": {}}, *records])


def steps(*points: tuple[int, float]) -> list[float]:
    """The steps of a series of (bytes, µs)."""
    series = {"series": "s", "has_baseline": False, "check": "exact"}
    records = [series | {"point": n, "bytes": n, "median_us": us} for n, us in points]
    return [step.factor for step in Findings(records).steps]


class Targets(unittest.TestCase):
    def status(self, *records: Record) -> str:
        (target,) = (t for t in targets.GPU if t.statement.startswith("65,536 bins"))
        return target.cells(results(*records))[1]

    def test_a_wrong_peer_is_not_the_best(self) -> None:
        peers = (timed("cub", 100, "wrong"), timed("jax", 400, "inexact"))
        self.assertEqual(self.status(timed("twinops", 100), *peers), "met")
        self.assertEqual(self.status(timed("twinops", 101), *peers), "missed")

    def test_the_baseline_is_no_peer(self) -> None:
        self.assertEqual(
            self.status(timed("twinops", 1), timed("ndarray", 1), timed("jax", 9)), "met"
        )

    def test_twinops_must_be_exact_and_measured(self) -> None:
        self.assertEqual(self.status(timed("twinops", 1, "inexact"), timed("jax", 9)), "missed")
        self.assertEqual(self.status(timed("twinops", 1)), "not measured")

    def test_each_selects_the_workloads_that_it_names(self) -> None:
        selected = [sum(map(target.selects, workloads.load())) for target in targets.GPU]
        self.assertEqual(selected, [44, 44, 20, 8, 4, 3, 3, 13, 2, 1, 1, 1, 1, 1, 1, 5, 5, 49])


class Pipelines(unittest.TestCase):
    def statuses(self, workload: str, us: float, *ceilings: Record) -> list[str]:
        ours = timed("twinops", us) | {"id": workload}
        records: list[Record] = [{"machine": {}}, ours, *ceilings]
        self.assertEqual(Results(records).rows, [])
        found = Results(records, "pipelines")
        return [target.cells(found)[1] for target in targets.GPU_PIPELINES]

    def test_each_target_selects_the_workloads_that_it_names(self) -> None:
        specs = workloads.load(suites=["pipelines"])
        every = targets.GPU_PIPELINES + targets.CPU_PIPELINES
        self.assertEqual([sum(map(target.selects, specs)) for target in every], [10, 2, 1, 1, 7])
        everything = workloads.load(suites=workloads.SUITES)
        self.assertEqual(list(filter(workloads.is_pipeline, everything)), specs)

    def test_a_search_is_judged_by_its_pairs(self) -> None:
        self.assertEqual(self.statuses("search_4096_queries", 34_300)[2], "met")
        self.assertEqual(self.statuses("search_4096_queries", 34_400)[2], "missed")

    def test_streaming_is_judged_by_the_upload_rate(self) -> None:
        upload = {"ceiling": "upload", "bytes": 3 << 30, "median_us": 80}
        self.assertEqual(self.statuses("stream_histogram_f32", 101, upload)[1], "missed")
        self.assertNotEqual(self.statuses("stream_histogram_f32", 99, upload)[1], "missed")
        self.assertEqual(self.statuses("stream_histogram_f32", 101)[1], "not measured")


class Rounds(unittest.TestCase):
    def test_twinops_and_the_peers_within_reach_of_the_best_go_on(self) -> None:
        times = {"twinops": 900, "twinops/1-thread": 5, "torch": 100, "numexpr": 250, "numpy": 300}
        times["ndarray"] = 10
        first = [timed(peer, us) | {"min_us": 0.8 * us} for peer, us in times.items()]
        first += [timed("sklearn", 1, "wrong"), {"peer": "fast-histogram", "error": ""}]
        chosen = [record["peer"] for record in rounds.contenders(first)]
        self.assertEqual(chosen, ["twinops", "ndarray", "torch", "numexpr"])

    def test_each_round_has_one_vote(self) -> None:
        taken = [
            timed("torch", us) | {"min_us": us - 1, "max_us": us + 1, "samples": samples}
            for us, samples in ((90, 1), (10, 50), (30, 2))
        ]
        found = rounds.combined(taken)
        figures = [found[key] for key in ("median_us", "min_us", "max_us", "samples", "check")]
        self.assertEqual(figures, [30, 9, 91, 53, "exact"])


class Sweep(unittest.TestCase):
    def test_bisection_finds_both_sides_of_each_switch(self) -> None:
        found = beside_switches([1, 64, 1024], lambda n: bisect.bisect([65, 300, 777], n))
        self.assertEqual(found, [65, 299, 300, 776, 777])

    def test_time_follows_bytes_unless_calls_are_launch_bound(self) -> None:
        self.assertEqual(steps((1, 10), (8, 10), (16, 20), (64, 80), (512, 640)), [])
        self.assertEqual(steps((1, 10), (2, 60)), [3])
        self.assertEqual(steps((8, 100), (32, 100)), [0.25])

    def test_points_found_by_bisection_are_put_in_order(self) -> None:
        self.assertEqual(steps((100, 100), (400, 1200), (200, 200)), [3])
