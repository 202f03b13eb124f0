"""A forked child neither hangs nor touches what its parent's threads held."""

import shutil

import pytest

from support import run_python


def test_cpu_ops_work_after_a_fork() -> None:
    printed = run_python("""
        import multiprocessing, os, signal
        import numpy as np, twinops

        def total(step):
            signal.alarm(100)
            return int(twinops.histogram(twinops.add(np.arange(1 << 21), step))[0].sum())

        total(0)
        if (child := os.fork()) == 0:
            os._exit(total(1) != 1 << 21)
        print(os.waitpid(child, 0)[1])
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map(total, [2, 3]))
    """)
    assert printed.split() == ["0", "2097152", "2097152"]


def test_a_fork_refuses_only_the_accumulator_that_was_in_use() -> None:
    printed = run_python("""
        import os, signal, threading, time
        import numpy as np, twinops

        idle, busy = twinops.ConfusionAccumulator(1), twinops.ConfusionAccumulator(1)
        endless = np.broadcast_to(np.uint8(0), 2**45)
        threading.Thread(target=busy.update, args=(endless, endless), daemon=True).start()
        started = time.process_time()
        while time.process_time() < started + 0.5:
            time.sleep(0.05)
        if (child := os.fork()) == 0:
            signal.alarm(100)
            for call in (busy.counts, lambda: idle.merge(busy)):
                try:
                    call()
                except RuntimeError as error:
                    print("forked" in str(error))
            idle.update([0], [0])
            print(idle.counts().sum(), flush=True)
            os._exit(0)
        os._exit(os.waitpid(child, 0)[1])
    """)
    assert printed.split() == ["True", "True", "1"]


def test_a_fork_during_another_threads_first_call() -> None:
    for delay in range(0, 2000, 200):
        printed = run_python(f"""
            import os, signal, threading, time
            import numpy as np, twinops

            x = np.arange(float(1 << 20))
            threading.Thread(target=twinops.histogram, args=(x,)).start()
            time.sleep({delay} / 1e6)
            if (child := os.fork()) == 0:
                signal.alarm(100)
                os._exit(int(twinops.histogram(x)[0].sum() != x.size))
            print(os.waitpid(child, 0)[1])
        """)
        assert printed.split() == ["0"]


CALLS = """
            x, codes = np.arange(4), np.zeros((2, 2), np.uint8)
            totals = twinops.ConfusionAccumulator(4, 0)
            seen = twinops.HistogramAccumulator(2, (np.float32(0), 4), x.dtype)
            for call in (
                lambda: twinops.histogram(x / 2, finite=True),
                lambda: twinops.histogram(x, 0),
                lambda: twinops.histogram(x, 2**40),
                lambda: twinops.histogram(x, f16_as_f32=""),
                lambda: twinops.min_max(x),
                lambda: twinops.confusion_matrix(x, x, sample_weight=x),
                lambda: twinops.gather_nd(x, [[9]]),
                lambda: twinops.hamming(2**64 - 1, 1),
                lambda: twinops.hamming_pairs(codes, codes),
                lambda: twinops.pack_bits(codes),
                lambda: twinops.divide(x, 2.0),
                lambda: twinops.add(x, 2**70),
                lambda: twinops.add(x, x, out=x),
                lambda: totals.update_scores([0], [[1.0, 2, 3, 4]]),
                lambda: totals.to("cpu").merge(totals).metrics().normalized(),
                lambda: totals.metrics().iou(5),
                lambda: seen.update(x),
                lambda: seen.to("cpu").merge(seen).outliers(),
            ):
                try:
                    call()
                except Exception:
                    pass
"""


def test_calls_import_nothing() -> None:
    printed = run_python(f"""
            import sys, numpy as np, twinops
            before = set(sys.modules)
            {CALLS}
            print(sorted(set(sys.modules) - before))
    """)
    assert printed.strip() == "[]"


@pytest.mark.skipif(not shutil.which("nm"), reason="it takes nm to find the cells")
def test_calls_fill_none_of_pyo3s_cells() -> None:
    printed = run_python(f"""
            import ctypes, re, subprocess, numpy as np, twinops
            path = twinops._native.__file__
            listing = subprocess.check_output(["nm", "--demangle", "--print-size", path], text=True)
            symbols = re.findall(r"^(\\w+) (\\w+) (\\w) (.*)$", listing, re.MULTILINE)
            start = next((int(at, 16) for at, *_, name in symbols if name == "PyInit__native"), 0)
            base = ctypes.cast(ctypes.CDLL(path).PyInit__native, ctypes.c_void_p).value - start

            def cells():
                return {{
                    (name, ctypes.string_at(base + int(at, 16), int(size, 16)))
                    for at, size, kind, name in symbols
                    if kind in "bBdD" and re.search(r"pyo3.*::(TYPE|INTERNED|IS_)\\w*$", name)
                }}

            before = cells()
            {CALLS}
            print(len(before), sorted(name for name, _ in cells() - before))
    """)
    count, changed = printed.strip().split(" ", 1)
    if count == "0":
        pytest.skip("the native module has no symbols")
    assert changed == "[]"
