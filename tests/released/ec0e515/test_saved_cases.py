"""Cases in the form that the release's `verify --random` saved them in still replay."""

import json
import re
from pathlib import Path

import pytest

from .command import run

STORED = Path(__file__).parent / "stored"
ANSWERED, REFUSED = STORED / "answered_cases.jsonl", STORED / "refused_cases.jsonl"
CASES = [json.loads(line) for line in ANSWERED.read_text().splitlines()]


def verify(*arguments):
    """The exit status, and how many cases passed and failed."""
    done = run("verify", *arguments)
    tally = re.search(r"(\d+) passed, (\d+) failed\n\Z", done.stdout)
    assert tally, done.stdout + done.stderr
    return done.returncode, int(tally[1]), int(tally[2])


@pytest.mark.parametrize("flags", ["--device cpu", "--device cpu --views", "--device sim"])
def test_they_pass(flags):
    assert verify(ANSWERED, *flags.split()) == (0, len(CASES), 0)


def test_their_answers_are_compared(tmp_path):
    def spoiled(case):
        answer = bytes(byte ^ 0x41 for byte in bytes.fromhex(case["expected"]["data"]))
        if case["expected"]["dtype"] == "bool":
            answer = bytes(byte & 1 for byte in answer)
        return json.dumps({**case, "expected": {**case["expected"], "data": answer.hex()}})

    path = tmp_path / "spoiled.jsonl"
    path.write_text("\n".join(map(spoiled, CASES)))
    assert verify(path, "--device", "cpu") == (1, 0, len(CASES))


def test_those_that_expect_an_error_are_read():
    # They need not pass, as a message may change and a refusal may be lifted.
    _, passed, failed = verify(REFUSED, "--device", "cpu")
    assert passed + failed == len(REFUSED.read_text().splitlines())
