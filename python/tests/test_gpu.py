"""PyTorch, CuPy and JAX on a GPU. With TWINOPS_REQUIRE_GPU=1, what cannot run fails.

The tests of ordering hold a stream up with a slow kernel, so that a missing wait gives a wrong
answer. Each runs twice, because the first round's allocations and kernel loads wait for the card.
"""

import pickle
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pytest

import twinops
from gpu_libraries import Unknown, load, need
from support import assert_same, run_python

LENGTH = 1 << 16
ROUNDS = (1, 2)
EVERY_LIBRARY = pytest.mark.parametrize("name", ["torch", "cupy", "jax"])
WITH_STREAMS = pytest.mark.parametrize("name", ["torch", "cupy"])


@pytest.fixture(autouse=True)
def gpu() -> None:
    need("cuda:0" in twinops.devices(), "GPU")


def filled(library: Any, value: int) -> Any:
    return library.array(np.full(LENGTH, value, np.int32))


def settle(library: Any) -> None:
    """Lets twinops take back dropped results now, since that waits for every stream."""
    twinops.add(Unknown(out := filled(load("torch"), 0)), 0, out=Unknown(out))
    library.synchronize()


@pytest.fixture
def hold_up() -> Iterator[Callable[[], Callable[[], bool]]]:
    """Keeps twinops' own stream waiting for a while, and gives a way to ask whether it still is."""
    torch = load("torch")
    stream, x = torch.stream(), filled(torch, 0)
    totals = twinops.HistogramAccumulator(1, (0, 1), "int32", device="cuda")

    def start() -> Callable[[], bool]:
        settle(torch)
        with stream:
            torch.dawdle()
            totals.update(x)
        totals.reset()
        return lambda: torch.is_busy(stream)

    yield start
    torch.synchronize()


@EVERY_LIBRARY
def test_ops_give_the_cpus_answers(name: str) -> None:
    library, random = load(name), np.random.default_rng(0)
    x = random.normal(size=(300, 64)).astype(np.float32)
    labels = random.integers(7, size=(2, 1000), dtype=np.int32)
    codes = np.packbits(x > 0, axis=-1)
    calls: list[tuple[Any, ...]] = [
        (lambda x: twinops.histogram(x, 20), x),
        (twinops.min_max, x),
        (twinops.confusion_matrix, *labels),
        (lambda x: twinops.gather_nd(x, [[5], [-1]]), x),
        (twinops.pack_bits, x),
        (twinops.hamming, codes[:9], codes[9:18]),
        (twinops.hamming_rows, codes, codes[0]),
        (twinops.hamming_pairs, codes[:9], codes),
        (lambda codes, queries: twinops.hamming_search(codes, queries, 5), codes, codes[:9]),
        (twinops.add, x, x[0]),
        (twinops.add, x[:0], x[0]),
        (lambda x: twinops.less(x, np.float32(0.5)), x),
        (lambda x: twinops.divide(x, 2), labels),
    ]
    for call, *inputs in calls:
        found, expected = call(*map(library.array, inputs)), call(*inputs)
        pairs = zip(found, expected, strict=True) if type(found) is tuple else [(found, expected)]
        for ours, wanted in pairs:
            assert isinstance(ours, library.array_type)
            assert ours.__dlpack_device__() == (2, 0)
            # JAX narrows 64-bit types.
            np.testing.assert_array_equal(library.numpy(ours), wanted, strict=name != "jax")


@EVERY_LIBRARY
def test_errors_leave_the_card_usable(name: str) -> None:
    library = load(name)
    x = filled(library, 3)
    with pytest.raises(IndexError):
        twinops.gather_nd(x, [[LENGTH]])
    with pytest.raises(MemoryError):
        twinops.histogram(x, 2**40)
    with pytest.raises(ValueError, match="two devices"):
        twinops.add(x, np.ones(LENGTH))
    assert (library.numpy(twinops.add(x, 1)) == 4).all()


@WITH_STREAMS
def test_inputs_and_outputs_are_not_copied(name: str) -> None:
    library, values = load(name), np.arange(16, dtype=np.int32).reshape(4, 4)
    x = library.array(values)
    too_large_to_copy = library.module.broadcast_to(x, (2**40, 4, 4))
    assert_same(library.numpy(twinops.gather_nd(too_large_to_copy, [2**39])), values)
    address = library.address(x)
    assert library.address(twinops.add(x, x.T, out=x)) == address
    assert_same(library.numpy(x), values + values.T)


def test_negative_strides() -> None:
    cupy, values = load("cupy"), np.arange(16, dtype=np.int32)
    assert_same(twinops.add(cupy.array(values)[::-2], 0).get(), values[::-2])


def test_every_library_takes_a_result_where_it_lies() -> None:
    libraries = [load(name) for name in ("torch", "cupy", "jax")]
    result = twinops.add(Unknown(filled(libraries[0], 1)), 1)
    arrays = [(library, library.module.from_dlpack(result)) for library in libraries]
    del result
    assert len({library.address(array) for library, array in arrays}) == 1
    assert all((library.numpy(array) == 2).all() for library, array in arrays)


@WITH_STREAMS
def test_an_op_waits_for_the_producers_stream(name: str) -> None:
    library = load(name)
    x, stream = filled(library, 0), library.stream()
    for value in ROUNDS:
        settle(library)
        with stream:
            library.dawdle()
            x += 1
            result = twinops.add(x, 10)
            returned_early = library.is_busy(stream)
            assert (library.numpy(result) == value + 10).all()
        del result
    assert returned_early


def test_an_op_waits_for_jax() -> None:
    torch, jax = load("torch"), load("jax")
    x, stream = filled(torch, 0), torch.stream()
    for value in ROUNDS:
        settle(torch)
        with stream:
            torch.dawdle()
            x += 1
            pending = jax.module.from_dlpack(x) * 2
        assert (jax.numpy(twinops.add(pending, 20)) == 2 * value + 20).all()


@EVERY_LIBRARY
def test_the_consumers_stream_waits_for_an_op(name: str, hold_up: Any) -> None:
    library = load(name)
    x, stream = filled(library, 30), load("torch" if name == "jax" else name).stream()
    for value in ROUNDS:
        hold_up()
        with stream:
            assert (library.numpy(twinops.add(x, value) + 1) == 31 + value).all()


@EVERY_LIBRARY
def test_a_batch_is_read_before_its_memory_is_reused(name: str, hold_up: Any) -> None:
    library = load(name)
    totals = twinops.ConfusionAccumulator(3, device="cuda")
    zeros, stream = filled(library, 0), load("torch" if name == "jax" else name).stream()
    for count in ROUNDS:
        with stream:
            batch = zeros + 1
            is_held_up = hold_up()
            totals.update(batch, batch)
            returned_early = is_held_up()
            del batch
            successors = [zeros + 2 for _ in range(4)]
        assert totals.counts().tolist() == np.diag([0, count * LENGTH, 0]).tolist()
        del successors
    assert returned_early


@WITH_STREAMS
def test_a_dropped_result_is_not_reused_too_early(name: str) -> None:
    library = load(name)
    x, reader, other = filled(library, 40), library.stream(), library.stream()
    for value in ROUNDS:
        settle(library)
        result = library.module.from_dlpack(twinops.add(Unknown(x), value))
        address = library.address(result)
        library.synchronize()
        with reader:
            library.dawdle()
            kept = result + 0
        del result
        with other:
            successor = library.module.from_dlpack(twinops.add(Unknown(x), -40))
        library.synchronize()
        assert library.address(successor) == address
        assert (library.numpy(kept) == 40 + value).all()
        del successor, kept


def test_accumulators() -> None:
    torch, random = load("torch"), np.random.default_rng(0)
    labels, scores = random.integers(5, size=999), random.normal(size=(999, 5)).astype(np.float32)
    matrix = twinops.ConfusionAccumulator(5, device="cuda")
    bins = twinops.HistogramAccumulator(8, range_of=torch.array(scores), device="cuda:0")
    for place in (torch.array, np.asarray, lambda x: torch.module.tensor(x).pin_memory()):
        matrix.update_scores(place(labels), place(scores))
        bins.update(place(scores))
    matrix.update(torch.array(labels + 1), torch.array(labels))
    with pytest.raises(ValueError, match="outside"):
        matrix.counts()
    matrix, bins = pickle.loads(pickle.dumps((matrix, bins)))
    assert matrix.device == bins.device == "cuda:0"
    expected = twinops.confusion_matrix(labels, scores.argmax(1))
    assert_same(matrix.merge(matrix.to("cpu")).counts(), 6 * expected)
    assert_same(bins.to("cpu").merge(bins).histogram()[0], 6 * np.histogram(scores, 8)[0])
    assert matrix.metrics().accuracy() == pytest.approx(np.trace(expected) / 999)


def test_memory_goes_back_to_the_driver() -> None:
    torch = load("torch")
    result = twinops.add(Unknown(filled(torch, 0)[:, None]), filled(torch, 0)[:4096])
    torch.synchronize()
    free = torch.module.cuda.mem_get_info()[0]
    del result
    twinops.release_memory()
    assert torch.module.cuda.mem_get_info()[0] - free > 2**29


def test_a_context_that_torch_has_ruined_is_named() -> None:
    load("torch")
    printed = run_python("""
        import contextlib, torch, twinops

        x = torch.zeros(4, device="cuda")
        result, totals = twinops.add(x, 1), twinops.ConfusionAccumulator(2, device="cuda")
        with contextlib.suppress(RuntimeError):
            x[torch.tensor([99], device="cuda")]
            torch.cuda.synchronize()
        del result
        try:
            totals.counts()
        except RuntimeError as error:
            print(error)
        print(twinops.add(1, 2))
    """)
    assert "context" in printed
    assert printed.endswith("\n3\n")


def test_a_forked_child_is_refused_the_gpu() -> None:
    printed = run_python("""
        import os, signal, twinops

        totals = twinops.ConfusionAccumulator(2, device="cuda")
        totals.update([1], [1])
        if (child := os.fork()) == 0:
            signal.alarm(20)
            for call in (totals.counts, lambda: twinops.ConfusionAccumulator(2, device="cuda")):
                try:
                    call()
                except RuntimeError as error:
                    print("fork" in str(error))
            print(twinops.add(1, 2))
            raise SystemExit
        print(os.waitpid(child, 0)[1], totals.counts().sum())
    """)
    assert printed.split() == ["True", "True", "3", "0", "1"]


@WITH_STREAMS
def test_an_accumulator_keeps_its_order_across_streams(name):
    library = load(name)
    x, slow, quick = filled(library, 1), library.stream(), library.stream()
    totals = twinops.ConfusionAccumulator(2, device="cuda")
    for _ in ROUNDS:
        with slow:
            library.dawdle()
            totals.update(x, x)
        totals.reset()
        with quick:
            totals.update(x, x)
            totals.update(x, np.zeros(LENGTH, np.int32))
        assert totals.counts().tolist() == [[0, 0], [LENGTH, LENGTH]]


def test_arrays_of_two_libraries_on_their_own_streams():
    torch, cupy = load("torch"), load("cupy")
    x, y, streams = filled(torch, 1), filled(cupy, 0), (torch.stream(), cupy.stream())
    for value in ROUNDS:
        with streams[0], streams[1]:
            cupy.dawdle()
            y += 1
            assert (torch.numpy(twinops.add(x, y)) == 1 + value).all()


@WITH_STREAMS
def test_deferred_checks_do_not_wait_and_keep_their_ops_name(name):
    library = load(name)
    x, stream = filled(library, 1), library.stream()
    good, bad = library.array([[0]]), library.array([[LENGTH]])
    for _ in ROUNDS:
        with pytest.raises(IndexError, match=f"^gather_nd: index {LENGTH}"), twinops.defer_checks():
            with stream:
                library.dawdle()
                twinops.gather_nd(x, good)
                twinops.gather_nd(x, bad)
                twinops.confusion_matrix(x, x, 1)
            returned_early = library.is_busy(stream)
    assert returned_early
    with twinops.defer_checks():
        twinops.confusion_matrix(x, x, 1)
        with pytest.raises(ValueError, match=r"^confusion_matrix: the value 1"):
            twinops.min_max(x)
        twinops.confusion_matrix(x, x, 1)
        with pytest.raises(ValueError, match=r"^confusion_matrix: the value 1"):
            twinops.histogram(x, 2, (x.min(), x.max()))
        twinops.gather_nd(x, bad)
        with pytest.raises(IndexError):
            twinops.check()
    with pytest.raises(IndexError):
        twinops.gather_nd(x, bad)


def test_cupy_gives_the_memory_and_captures():
    library = load("cupy")
    cupy, x, stream = library.module, filled(library, 1), library.stream()
    used = cupy.get_default_memory_pool().used_bytes()
    result = twinops.add(x, 1)
    assert cupy.get_default_memory_pool().used_bytes() - used == result.nbytes
    with stream:
        twinops.histogram(twinops.add(x, 1))
        stream.begin_capture()
        result = twinops.add(x, 1)
        counts, _ = twinops.histogram(result, 1)
        graph = stream.end_capture()
        successors = [cupy.ones(64, cupy.int64) for _ in range(8)]
        x += 4
        graph.launch()
        assert (result.get() == 6).all()
        assert counts.get() == [LENGTH]
        assert all((successor.get() == 1).all() for successor in successors)


@EVERY_LIBRARY
def test_classifiers_and_calibration_give_the_twins_results(name):
    library, rng = load(name), np.random.default_rng(0)
    y, x = rng.integers(3, size=LENGTH, dtype=np.int32), rng.random((LENGTH, 3), np.float32)
    labels, scores = library.array(y), library.array(x)
    for score in (
        twinops.roc_auc_score,
        twinops.top_k_accuracy_score,
        twinops.expected_calibration_error,
    ):
        assert score(labels, scores) == score(np.array(list("abc"))[y], scores) == score(y, x)
    for make, resident, batch in [
        (twinops.CurveAccumulator, (labels, scores), (y, x)),
        (twinops.QuantileAccumulator, (scores,), (x,)),
    ]:
        on_gpu, on_cpu = make(device="cuda"), make()
        on_gpu.update(*resident)
        on_gpu.update(*batch)
        on_cpu.update(*batch)
        copy = pickle.loads(pickle.dumps(on_gpu))
        assert pickle.dumps(copy.to("cpu")) == pickle.dumps(on_cpu.merge(on_cpu.to("cuda")))


@EVERY_LIBRARY
def test_searches_give_the_twins_results(name):
    library, rng = load(name), np.random.default_rng(0)
    vectors = rng.standard_normal((3000, 64), np.float32)
    codes, allowed = twinops.pack_bits(vectors), rng.random(3000) < 0.5
    resident, queries = library.array(codes), library.array(codes[:9])
    for search, bound in [(twinops.hamming_search, 5), (twinops.hamming_range_search, 22)]:
        expected = search(codes, codes[:9], bound, allowed=allowed)
        found = map(library.numpy, search(resident, queries, bound, allowed=allowed))
        np.testing.assert_equal(tuple(found), expected)
        parts = [codes[:1000], codes[1000:]]
        in_parts = twinops.search_in_parts(search, parts, queries, bound, allowed=allowed)
        np.testing.assert_equal(in_parts, expected)
        in_one = twinops.search_in_parts(search, resident, queries, bound, allowed=allowed)
        np.testing.assert_equal(in_one, expected)
    groups = twinops.duplicate_groups(resident, 17)
    np.testing.assert_array_equal(library.numpy(groups), twinops.duplicate_groups(codes, 17))
    _, shortlist = twinops.hamming_search(resident, queries, 20)
    best = twinops.rescore(vectors, library.array(vectors[:9]), shortlist, 3, "cosine")[1]
    assert best[:, 0].tolist() == list(range(9))
