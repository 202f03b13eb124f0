#!/usr/bin/env python3
"""Checks and times twinops and other libraries on workloads.json and pipelines.json."""

from __future__ import annotations

import argparse
import dataclasses
import importlib.util
import os
import tempfile
import time
from pathlib import Path

from harness import builds, machine, peers, records, supervisor, workloads
from harness.results import with_earlier_peers
from harness.summary import summary
from harness.supervisor import Job
from harness.workloads import Spec

# Each group's modules in harness/peers. On the GPU a group has a process to itself.
GROUPS = {
    "cuda": {
        "twinops": ["twinops", "twinops_pipelines"],
        "jax": ["jax_jit"],
        "compile": ["torch_compile"],
        "eager": ["torch_eager", "cupy_eager", "torch_pipelines"],
        "native": ["cub"],
    },
    "cpu": {
        "twinops": ["twinops", "twinops_pipelines"],
        "scaling": ["twinops_threads"],
        "ndarray": ["ndarray_zip"],
        "numpy": ["numpy_arrays"],
        "fast-histogram": ["fast_histogram"],
        "boost-histogram": ["boost_histogram"],
        "numexpr": ["numexpr_vm"],
        "simsimd": ["simsimd_bits"],
        "sklearn": ["sklearn_metrics"],
        "torch": ["torch_eager", "torch_pipelines"],
        "faiss": ["faiss_flat"],
    },
}
OPTIONAL = ("fast-histogram", "boost-histogram", "numexpr", "simsimd", "faiss")
CEILINGS = {"twinops": ["by_torch"], "native": ["by_kernels"]}
# The modules that compile kernels, and how many processes share that work before anything is timed.
REHEARSALS = {"torch_compile": 5, "cupy_eager": 1}
FILES = {"cuda": "peers.jsonl", "cpu": "cpu.jsonl"}
CPU_SHRINK = 16
# Freed memory stays with the process, so a peer that allocates does not pay for page faults.
CPU_SETTINGS = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 36)}
GPU_SETTINGS = {
    "JAX_ENABLE_X64": "1",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, required=True, help=f"folder for {' or '.join(FILES.values())}")
    add("--device", choices=GROUPS, default="cuda", help="default: %(default)s")
    add("--only", default="", metavar="REGEX", help="over the workloads' ids")
    add("--suite", choices=workloads.SUITES, help="by default both")
    listed = "; ".join(f"{device}: {','.join(groups)}" for device, groups in GROUPS.items())
    add("--groups", help=f"separated by commas; by default all ({listed})")
    add("--library", type=Path, help="a prebuilt libtwinops_bench_peer.so, instead of cargo")
    add("--baseline", type=Path, help="likewise, but built for this CPU, for the ndarray loops")
    add("--against", type=Path, metavar="RECORDS", help="an earlier run, for the table's peers")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="on the CPU")
    add("--shrink", type=int, default=CPU_SHRINK, help="divides the sizes on the CPU")
    add("--stall", type=float, default=60, metavar="SECONDS", help="after which a peer is skipped")
    args = parser.parse_args()
    known = GROUPS[args.device]
    args.groups = args.groups.split(",") if args.groups else list(known)
    if unknown := [group for group in args.groups if group not in known]:
        parser.error(f"{args.device} has no group {unknown[0]!r}; it has {', '.join(known)}")
    for group in OPTIONAL:
        if group in args.groups and not importlib.util.find_spec(group.replace("-", "_")):
            print(f"{group} is not installed, and is left out", flush=True)
            args.groups.remove(group)
    if not plan(args, args.out):
        parser.error(f"no workload of those groups and suites matches {args.only!r}")
    return args


def ceilings(group: str, specs: list[Spec]) -> list[str]:
    streams = group == "twinops" and any(spec["measure"] == "streaming" for spec in specs)
    return CEILINGS.get(group, []) + (["upload"] if streams else [])


def plan(args: argparse.Namespace, log: Path) -> list[Job]:
    modules = {group: GROUPS[args.device][group] for group in args.groups}
    if args.device == "cpu":  # One process, since generating the inputs is slow here.
        modules = {"cpu": [module for group in modules.values() for module in group]}
    chosen = workloads.load(args.only, [args.suite] if args.suite else workloads.SUITES)
    chosen = [spec for spec in chosen if workloads.runs_on(spec, args.device)]
    shrink = args.shrink if args.device == "cpu" else 1
    jobs = []
    for group, names in modules.items():
        takers = [name for name in names if any(peers.takes(name, spec) for spec in chosen)]
        if specs := [spec for spec in chosen if any(peers.takes(name, spec) for name in takers)]:
            only, probes = workloads.matching(specs), ceilings(group, specs)
            jobs.append(Job(group, takers, str(log), args.device, only, shrink, probes))
    return jobs


def rehearsals(job: Job) -> list[Job]:
    specs = workloads.load(job.only)
    return [
        dataclasses.replace(job, modules=[module], only=workloads.matching(share), rehearsal=True)
        for module in job.modules
        for part in range(REHEARSALS.get(module, 0))
        if (share := specs[part :: REHEARSALS[module]])
    ]


def run(jobs: list[Job], stall_s: float, build: Path) -> bool:
    """Whether every job ran to its end."""
    start = time.monotonic()
    os.environ[builds.NATIVE_FOLDER] = str(build)
    nvcc = {job.name: builds.start_nvcc(build) for job in jobs if "cub" in job.modules}
    workers = [supervisor.start(job) for job in jobs]
    for rehearsal in [supervisor.start(part) for job in jobs for part in rehearsals(job)]:
        rehearsal.finish(Path(jobs[0].log), 2 * stall_s - (time.monotonic() - start))
    for worker in workers:
        worker.wait_until_ready()
    print(f"{time.monotonic() - start:4.0f} s  started", flush=True)
    complete = True
    for job, worker in zip(jobs, workers, strict=True):
        built = all(process.wait() == 0 for process in nvcc.get(job.name, []))
        ended = built and worker.supervise(Path(job.log), stall_s)
        print(
            f"{time.monotonic() - start:4.0f} s  {job.name} {'done' if ended else 'FAILED'}",
            flush=True,
        )
        complete &= ended
    return complete


def main() -> None:
    args = parse_arguments()
    earlier = records.read(args.against) if args.against else None
    if args.device == "cpu" or "twinops" in args.groups:
        os.environ[builds.PEER_LIBRARY] = str(builds.peer_library(args.library))
    if "ndarray" in args.groups:
        os.environ[builds.BASELINE_LIBRARY] = str(builds.baseline_library(args.baseline))
    log = records.Log(args.out.resolve() / FILES[args.device])
    log.start()
    if args.device == "cpu":
        os.environ |= CPU_SETTINGS
        os.environ |= dict.fromkeys(("RAYON_NUM_THREADS", "OMP_NUM_THREADS"), str(args.threads))
        log.add({"machine": machine.describe_cpu(args.threads) | {"shrink": args.shrink}})
    else:
        os.environ |= GPU_SETTINGS
        log.add({"machine": machine.describe_gpu()})
    with tempfile.TemporaryDirectory() as build:
        complete = run(plan(args, log.path), args.stall, Path(build))
    log.drop_superseded()
    found = records.read(log.path)
    print(summary(with_earlier_peers(found, earlier) if earlier else found))
    raise SystemExit(0 if complete else 1)


if __name__ == "__main__":
    main()
