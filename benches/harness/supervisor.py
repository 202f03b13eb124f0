"""Runs worker processes: they start up side by side, and then time one after another."""

from __future__ import annotations

import dataclasses
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.builds import BENCHES

READY = "ready"


@dataclass(frozen=True)
class Job:
    """What one worker does."""

    name: str
    modules: list[str]  # Of harness.peers.
    log: str
    device: str
    only: str
    shrink: int
    ceilings: Sequence[str] = ()  # Functions of harness.ceilings.
    rehearsal: bool = False


def await_turn() -> None:
    """The other side of `Process`: returns once this process may time."""
    print(READY, flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Nothing reads the pipe from here on.
    if not sys.stdin.readline():
        raise SystemExit


class Process:
    """A module of the harness that gets ready, says so, and waits for a line before it times."""

    def __init__(self, module: str, argument: object, env: dict[str, str] | None = None) -> None:
        self.command = [sys.executable, "-m", f"harness.{module}", json.dumps(argument)]
        self.env = os.environ | (env or {})
        self._start()

    def _start(self) -> None:
        pipe = subprocess.PIPE
        self.popen = subprocess.Popen(
            self.command, cwd=BENCHES, env=self.env, stdin=pipe, stdout=pipe, text=True, bufsize=1
        )
        self.ready = False

    def wait_until_ready(self) -> None:
        """Also returns if the process ends first."""
        assert self.popen.stdout
        self.ready = self.ready or f"{READY}\n" in self.popen.stdout

    def go(self) -> None:
        assert self.popen.stdin
        self.wait_until_ready()
        if self.ready:
            self.popen.stdin.write("\n")

    def finish(self, log: Path, stall_s: float) -> bool:
        """Waits for the end, killing a process that writes nothing for `stall_s`. True if clean."""
        size, grew = log.stat().st_size, time.monotonic()
        while self.popen.poll() is None:
            time.sleep(0.05)
            if (now := log.stat().st_size) != size:
                size, grew = now, time.monotonic()
            elif time.monotonic() - grew > stall_s:
                self.popen.kill()
        return self.popen.returncode == 0

    def supervise(self, log: Path, stall_s: float) -> bool:
        """Lets the process go, and restarts it after a crash for as long as it makes progress."""
        while True:
            size = log.stat().st_size
            self.go()
            if self.finish(log, stall_s):
                return True
            if log.stat().st_size == size:
                return False
            self._start()


def start(job: Job) -> Process:
    return Process("worker", dataclasses.asdict(job))
