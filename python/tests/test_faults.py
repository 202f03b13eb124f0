"""Bad input, absurd requests, threads and forks."""

import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import twinops
from support import assert_same, run_python
from twinops import ConfusionAccumulator, HistogramAccumulator

X: Any = np.arange(4)
TOTALS = ConfusionAccumulator(2)
TALL = np.broadcast_to(np.uint8(1), (2**22, 1))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: twinops.histogram(X, 0), ValueError, "at least one bin"),
        (lambda: twinops.histogram(X, -1), ValueError, "bins must not be negative"),
        (lambda: twinops.histogram(X, 2.5), TypeError, "bins must be an int"),
        (lambda: twinops.histogram(X, 2, (1, 0)), ValueError, "upward"),
        (lambda: twinops.histogram(X, 2, (0, 1, 2)), ValueError, "low, high"),
        (lambda: twinops.histogram([1, np.nan]), ValueError, r"NaN at position \[1\]"),
        (lambda: twinops.histogram(X * 1j), TypeError, "complex128"),
        (lambda: twinops.histogram(["a"]), TypeError, "<U1"),
        (lambda: twinops.histogram(None), TypeError, "object"),
        (lambda: twinops.histogram(np.ones((1,) * 9)), ValueError, "more than 8 axes"),
        (lambda: twinops.confusion_matrix(X, X / 2), ValueError, r"0.5 at position \[1\]"),
        (lambda: twinops.confusion_matrix(X, X[1:]), ValueError, "one shape"),
        (lambda: twinops.gather_nd(X, [[4]]), IndexError, "index 4"),
        (lambda: twinops.gather_nd(X, [[0.0]]), TypeError, "indices must hold ints"),
        (lambda: twinops.hamming(X, X.astype(np.uint8)), TypeError, "int64 and uint8"),
        (lambda: twinops.hamming_search([X], [X], 0), ValueError, "k "),
        (lambda: twinops.add(X, X[1:]), ValueError, r"\[4\] and \[3\]"),
        (lambda: twinops.Metrics([[1, 2]]), ValueError, "square"),
        (lambda: twinops.Metrics([[1]]).f1(X.dtype.name), ValueError, "macro"),
        (lambda: ConfusionAccumulator(2, device="tpu"), ValueError, "'cuda:N'"),
        (lambda: ConfusionAccumulator(2, device="cuda:999"), RuntimeError, "driver|cuda:999"),
        (lambda: TOTALS.merge(TOTALS), ValueError, "itself"),
        (lambda: TOTALS.merge(ConfusionAccumulator(3)), ValueError, "3"),
        (lambda: TOTALS.merge(X), TypeError, "ConfusionAccumulator"),
        (lambda: TOTALS.update_scores(X, X), ValueError, "axis 1"),
        (lambda: HistogramAccumulator(2, (0, 1)), TypeError, "range and dtype"),
        (lambda: HistogramAccumulator(2, (0, 1), float).update(X), TypeError, "not int64"),
        (lambda: twinops.histogram(X, 2, 5), ValueError, "low, high"),
        (lambda: twinops.min_max(np.ma.masked_equal(X, 3)), TypeError, "mask would be lost"),
        (lambda: ConfusionAccumulator(1, counts=[[2**63]]), ValueError, "the count"),
        (lambda: twinops.histogram(X, 2**40), MemoryError, "no room"),
        (lambda: twinops.histogram(X, 2**70), ValueError, r"past 2\^63"),
        (lambda: HistogramAccumulator(2**40, (0, 1), float), MemoryError, "no room"),
        (lambda: ConfusionAccumulator(2**22), MemoryError, "no room"),
        (lambda: twinops.confusion_matrix([10**9], [0]), ValueError, "1000000000"),
        (lambda: twinops.add(TALL, TALL.T), MemoryError, "no room"),
        (lambda: twinops.hamming_pairs(TALL, TALL), MemoryError, "no room"),
        (lambda: twinops.add(TALL[..., None], np.broadcast_to(1, (2**40,))), ValueError, "limit"),
    ],
)
def test_refusals(call: Callable[[], object], error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("remainder", (X, X[1:])),
        ("left_shift", (X / 2, 1)),
        ("add", (X, 2**70)),
        ("pack_bits", (X * 1j,)),
        ("hamming", (X, X[1:])),
        ("Metrics", (X,)),
        ("ConfusionAccumulator", (0,)),
    ],
)
def test_a_refusal_names_what_was_called_once(name: str, arguments: tuple[object, ...]) -> None:
    with pytest.raises((OverflowError, TypeError, ValueError), match=rf"^{name}: \w+[ ,]"):
        getattr(twinops, name)(*arguments)


def test_an_empty_list_passes_for_ints() -> None:
    totals = ConfusionAccumulator(2)
    totals.update([], [])
    assert_same(totals.counts(), np.zeros((2, 2), np.int64))
    assert_same(twinops.confusion_matrix([], (), 2), totals.counts())


def test_counts_may_be_unsigned() -> None:
    counts = np.array([[2**53 + 1, 0], [1, 2]], np.uint64)
    assert_same(ConfusionAccumulator(2, counts=counts).counts(), counts.astype(np.int64))
    totals = HistogramAccumulator(2, (0, 1), float, counts=counts[0])
    assert_same(totals.histogram()[0], counts[0].astype(np.int64))


def test_a_result_past_a_memory_cap_does_not_abort() -> None:
    printed = run_python("""
        import pathlib, resource, twinops

        scores = twinops.ConfusionAccumulator(3000).metrics()
        pages = int(pathlib.Path("/proc/self/statm").read_text().split()[0])
        resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**24,) * 2)
        try:
            scores.normalized()
        except MemoryError as error:
            print(error)
    """)
    assert "no room for 72000000" in printed


def test_ops_work_where_no_thread_can_start() -> None:
    printed = run_python("""
        import os
        import numpy as np, twinops

        os.environ["RUST_MIN_STACK"] = str(2**60)
        print(*twinops.histogram(twinops.add(np.arange(1 << 21), 1), 2)[0])
    """)
    assert printed.split() == ["1048576", "1048576"]


def test_any_bool_byte_but_zero_is_true() -> None:
    raw = np.tile(np.array([0, 1, 2, 128, 255], np.uint8), 100)
    odd, clean = raw.view(bool), raw > 0
    calls: list[Callable[[Any], Any]] = [
        lambda x: twinops.equal(x, clean),
        lambda x: twinops.maximum(x, x[::-1]).view(np.uint8),
        lambda x: twinops.bitwise_xor(x, x[::-1]),
        lambda x: twinops.add(x, 1),
        lambda x: twinops.divide(x, x),
        lambda x: twinops.histogram(x, 2)[0],
        lambda x: twinops.confusion_matrix(x, x[::-1], sample_weight=x),
        lambda x: twinops.gather_nd(x, [[3]]).astype(int),
        twinops.min_max,
        twinops.pack_bits,
    ]
    for call in calls:
        assert_same(call(odd), call(clean))


def test_other_threads_run_during_an_op() -> None:
    x, seen, states = np.zeros(1 << 20, np.uint8), threading.Event(), []

    def work() -> None:
        for _ in range(10_000):
            if not seen.is_set():
                twinops.hamming(x, x)
        states.append("finished")

    # With this interval, the worker keeps the GIL unless it lets go.
    interval, worker = sys.getswitchinterval(), threading.Thread(target=work)
    sys.setswitchinterval(1000)
    try:
        worker.start()
        states.append("seen")
        seen.set()
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert states == ["seen", "finished"]


def test_operands_are_converted_without_a_copy():
    printed = run_python("""
        import pathlib, resource, numpy as np, twinops

        x = np.ones(2**24, np.int8)
        twinops.divide(x, x)
        pages = int(pathlib.Path("/proc/self/statm").read_text().split()[0])
        resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 3 * 2**26,) * 2)
        print(twinops.divide(x, x).nbytes == 2**27)
        print(twinops.gather_nd(x, np.broadcast_to(np.int64(0), (2**26, 1))).nbytes == 2**26)
    """)
    assert printed.split() == ["True", "True"]


def test_the_cpu_fails_at_once_within_defer_checks():
    with twinops.defer_checks():
        with pytest.raises(IndexError):
            twinops.gather_nd(X, [[4]])
        twinops.check()
