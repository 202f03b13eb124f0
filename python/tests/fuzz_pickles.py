"""`fuzz_pickles.py ROUNDS` damages the state of each stored pickle, under a memory cap.

A state must be refused by an ordinary exception, or give an object that can be used. A panic is no
`Exception`, so it ends the run, as a crash does.
"""

import contextlib
import pickle
import random
import resource
import sys
from pathlib import Path

import numpy as np

TESTS = Path(__file__).parent
RELEASED = TESTS.parents[1] / "tests/released"
NUMBERS = [0, 1, -1, 2, 3, 255, 2**16, 2**31, 2**32, 2**53, 2**63 - 1, -(2**63), 2**64 - 1, 2**127]
OTHERS = [None, True, "", "float16", "int8", "bool", b"", (), [], float("nan"), float("inf"), 1e308]
READS = (
    "counts metrics histogram outliers report roc_auc average_precision_bounds roc_curve accuracy "
    "calibration_error diagram threshold non_finite"
)


def examples():
    found = [pickle.loads(path.read_bytes()) for path in sorted(TESTS.glob("stored/*.pickle"))]
    for path in sorted(RELEASED.glob("*/stored/*.pickle")):
        found += map(pickle.loads, pickle.loads(path.read_bytes()).values())
    return found


def damaged(draw, value):
    if isinstance(value, tuple | list | dict) and value and draw.random() < 0.9:
        parts = dict(value) if isinstance(value, dict) else list(value)
        key = draw.choice(list(parts) if isinstance(value, dict) else range(len(parts)))
        parts[key] = damaged(draw, parts[key])
        return tuple(parts) if isinstance(value, tuple) else parts
    if isinstance(value, np.ndarray) and value.size and draw.random() < 0.9:
        if draw.random() < 0.3:
            return draw.choice([value[1:], value.ravel(), value[None], value.astype(np.float32)])
        value = value.copy()
        value.flat[draw.randrange(value.size)] = np.array(draw.choice(NUMBERS[:-1])).astype(
            value.dtype
        )
        return value
    if isinstance(value, bytes) and value and draw.random() < 0.9:
        at = draw.randrange(len(value))
        return value[:at] + draw.choice([b"", b"\xff", b"\x7f", b"\x80", b"\0"]) + value[at + 1 :]
    return draw.choice(NUMBERS if isinstance(value, int) and draw.random() < 0.8 else OTHERS)


def use(restored, original):
    calls = [getattr(restored, name) for name in READS.split() if hasattr(restored, name)]
    calls += [lambda: restored.quantiles(0.5), lambda: pickle.loads(pickle.dumps(restored))]
    for call in (*calls, lambda: restored.merge(original), *calls):
        with contextlib.suppress(Exception):
            call()


def main(rounds):
    draw, originals, taken, refused = random.Random(1), examples(), 0, 0
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**29,) * 2)
    for _ in range(rounds):
        for original in originals:
            restore, state = original.__reduce__()
            try:
                restored = restore(*damaged(draw, state))
            except (ValueError, TypeError, OverflowError, MemoryError, LookupError, AttributeError):
                refused += 1
            else:
                use(restored, original)
                taken += 1
    print(taken, refused)


if __name__ == "__main__":
    main(int(sys.argv[1]))
