"""Runs the command that the environment variable TWINOPS names."""

import json
import os
import subprocess
from pathlib import Path

# The tests change directory, so a relative path is resolved at import.
STARTING_FOLDER = Path.cwd()


def run(*arguments):
    program = STARTING_FOLDER / os.environ["TWINOPS"]
    return subprocess.run([program, *arguments], capture_output=True, text=True, timeout=300)


def succeed(line):
    done = run(*line.split())
    assert done.returncode == 0, done.stderr
    return done.stdout


def answer(line):
    return json.loads(succeed(f"{line} --json"))
