"""The process that checks and times some libraries: `python -m harness.worker JOB`."""

from __future__ import annotations

import gc
import importlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import torch

from harness import ceilings, inputs, peers, rounds, timing, workloads
from harness.case import Case
from harness.records import CRASHED, Log, Record, failure
from harness.supervisor import Job, await_turn


def cases(job: Job, skipped: set[str]) -> Iterator[Case]:
    for spec in workloads.load(job.only, workloads.SUITES):
        if spec["id"] not in skipped:
            small = workloads.shrunk(spec, job.shrink)
            yield Case(small, inputs.generate(small, job.device))


def name_of(module: ModuleType) -> str:
    return module.__name__.rpartition(".")[2]


def rehearse(job: Job, modules: list[ModuleType]) -> None:
    """Makes each call once, which fills the libraries' compilation caches on disk."""
    for case in cases(job, set()):
        for module in modules:
            for _, call in module.peers(case):
                call()
        torch.cuda.empty_cache()


def run_peers(module: ModuleType, case: Case, log: Log, done: set[tuple[str, str]]) -> list[Record]:
    """Logs a record of each call, and returns them. Raises only if the CUDA context is lost."""
    found = []
    try:
        for name, call in module.peers(case):
            if (case.id, name) in done:
                continue
            key = {"id": case.id, "peer": name}
            log.add(key | CRASHED)
            try:
                found.append(key | module.measure(case, call))
            except Exception as error:
                found.append(key | failure(error))
            log.add(found[-1])
            timing.synchronize(case.device)
    except Exception as error:
        timing.synchronize(case.device)
        log.add({"id": case.id, "peer": name_of(module), **failure(error)})
    return found


def run_further_rounds(case: Case, first_round: dict[ModuleType, list[Record]], log: Log) -> None:
    contenders = rounds.contenders([record for found in first_round.values() for record in found])
    taken = {record["peer"]: [record] for record in contenders}
    modules = [m for m, found in first_round.items() if any(r["peer"] in taken for r in found)]
    for module in modules * (rounds.ROUNDS - 1):
        for name, call in module.peers(case):
            if name in taken:
                taken[name].append(timing.summarize(timing.sample_times(case, call)))
                log.add(rounds.combined(taken[name]))


def run(job: Job, modules: list[ModuleType]) -> None:
    """Runs what has no record yet, so that a restart goes on past a crash."""
    log = Log(Path(job.log))
    entries = log.entries()
    done = {(r["id"], r["peer"]) for r in entries if "id" in r}
    finished = {r["finished"] for r in entries if r.get("group") == job.name}
    if "start" not in finished:
        for module in modules:
            log.add({"machine": module.versions()})
        for probe in job.ceilings:
            for record in getattr(ceilings, probe)():
                log.add(record)
        log.add({"group": job.name, "finished": "start"})
    for case in cases(job, finished):
        timing.synchronize(job.device)
        takers = [module for module in modules if peers.takes(name_of(module), case.spec)]
        found = {module: run_peers(module, case, log, done) for module in takers}
        if job.device == "cpu":
            run_further_rounds(case, found, log)
        log.add({"group": job.name, "finished": case.id})
        del case
        torch.cuda.empty_cache()


def main() -> None:
    job = Job(**json.loads(sys.argv[1]))
    modules = [importlib.import_module(f"harness.peers.{name}") for name in job.modules]
    if job.rehearsal:
        rehearse(job, modules)
        return
    timing.synchronize(job.device)  # Creates the context.
    gc.freeze()  # A collection during a timed call need not walk all that was imported.
    await_turn()
    run(job, modules)


if __name__ == "__main__":
    main()
