"""Inside PyTorch: autograd and torch.compile on any device; streams and CUDA graphs on a GPU."""

import subprocess
import sys
import threading

import numpy as np
import pytest

import twinops
from gpu_libraries import SLOW_CYCLES, Unknown, need
from support import run_python

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def gpu():
    need("cuda:0" in twinops.devices() and torch.cuda.is_available(), "GPU")
    yield "cuda"
    twinops.check()


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    torch.compiler.reset()
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


def inputs(device, rows=48, seed=0):
    """Floats, and ints that are valid labels and indices."""
    random = torch.Generator().manual_seed(seed)
    x = torch.randn(rows, 24, generator=random)
    return x.to(device), torch.randint(5, (rows, 2), generator=random).to(device)


def ops_of_known_size(x, labels):
    with twinops.defer_checks():
        codes = twinops.pack_bits(x)
    return [
        twinops.add(x * 2, x[0]) + 1,
        twinops.divide(labels, 2),
        twinops.quantile(x, 1),
        twinops.less(0.5, x),
        twinops.power(2, labels),
        twinops.binary_op("squared_difference", x, 3),
        twinops.multiply(x, x, out=x.clone()),
        *twinops.histogram(x, 7),
        *twinops.histogram(x.half(), 300, (-2, 2.5), f16_as_f32=True),
        *twinops.histogram(labels, 200_000, (0, 5)),
        twinops.confusion_matrix(labels[:, 0], labels[:, 1], 5, ignore_label=3),
        twinops.confusion_matrix(labels[:, 0], labels[:, 1], 5, labels[:, 0] / 2),
        twinops.gather_nd(x, labels),
        twinops.gather_nd(x.T, labels[:, :1].short()),
        twinops.hamming(codes, codes.flip(0)),
        twinops.hamming_rows(codes, codes[0]),
        twinops.hamming_pairs(codes[:5], codes),
        *twinops.hamming_search(codes, codes[:5], 3),
        *twinops.hamming_search(codes, codes[0], 3),
        *twinops.hamming_search(codes[:0], codes, 2),
        *twinops.histogram(x, 5, weights=x * x, axis=0),
        *twinops.histogram(x, torch.arange(-2, 3, device=x.device), density=True),
        *twinops.histogram2d(x[:, 0], x[:, 1], (3, 4), [None, (-1, 1)]),
        *twinops.tanimoto_search(codes, codes[:5], 3, allowed=labels[:, 0] > 1),
        twinops.duplicate_groups(codes, 5),
        *twinops.rescore(x, x.half(), labels, 1, "cosine"),
        twinops.sum(x, 0, torch.float64),
        twinops.argmax(x, -1, keepdims=True),
        twinops.min(labels),
        twinops.quantile(x, [0.25, 0.5], 1),
        twinops.astype(x, torch.bfloat16),
        twinops.take(x, labels, 1),
        twinops.take_along_axis(x, labels),
        twinops.scatter_nd(x, labels, x[:, 0], "max"),
        twinops.index_add(x, 0, labels[:, 0], x),
    ]


def ops_that_wait(x, labels):
    return [
        twinops.min_max(x),
        twinops.min_max(x, finite=True),
        *twinops.histogram(x, 4, finite=True),
        twinops.confusion_matrix(labels[:, 0], labels[:, 1]),
        twinops.bincount(labels, x[:, :2]),
        *twinops.hamming_range_search(labels, labels[:3], 1),
        *twinops.hamming_duplicates(labels, 0),
    ]


def assert_equal(found, expected):
    torch.testing.assert_close(found, expected, rtol=0, atol=0, check_device=False)


def test_importing_twinops_does_not_import_pytorch():
    program = "import sys, twinops; twinops.add([1], 2); print('torch' in sys.modules)"
    assert run_python(program).strip() == "False"


def test_autograd_sees_an_out(device):
    saved = torch.ones(3, device=device)
    loss = (torch.ones_like(saved, requires_grad=True) * saved).sum()
    twinops.add(saved[1:], 1.0, out=saved[1:])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        x = torch.ones(3, device=device)
        assert twinops.add(x, x, out=x).tolist() == [2, 2, 2]


def test_order_k(device):
    x = inputs(device)[0].T
    result = twinops.add(x, x[0], order="K")
    assert result.stride() == x.stride()
    assert_equal(result, x + x[0])


def test_tensors_without_plain_memory_are_refused(device):
    x = torch.ones(2, 2, device=device)
    for odd in (x.to_sparse(), x.to("meta"), torch.nn.Parameter(x), x * 1j):
        with pytest.raises((BufferError, TypeError, ValueError, RuntimeError)):
            twinops.add(odd, 1)
    assert_equal(twinops.add(torch.nn.Parameter(x, requires_grad=False), 1), x + 1)


@pytest.mark.parametrize("dynamic", [False, True])
def test_ops_compile_without_a_break(device, dynamic):
    for ops in (ops_of_known_size, ops_that_wait):
        compiled = torch.compile(ops, fullgraph=True, dynamic=dynamic, backend="aot_eager")
        for rows in (48, 50) if dynamic else (48,):
            assert_equal(compiled(*inputs(device, rows)), ops(*inputs("cpu", rows)))


def test_other_calls_break_the_graph_and_run(device):
    totals = twinops.ConfusionAccumulator(5, device=device)

    @torch.compile(backend="aot_eager")
    def step(x, labels):
        totals.update(labels[:, 0] * 1, labels[:, 1])
        return twinops.gather_nd(x, [[1]]) + twinops.add(x, np.float32(1))

    x, labels = inputs(device)
    assert_equal(step(x, labels), x[1] + (x + 1))
    assert totals.counts().sum() == len(labels)
    with pytest.raises(BufferError):
        torch.compile(lambda x: twinops.add(x, 1), backend="aot_eager")(x.requires_grad_())


def test_opcheck(device):
    import twinops.torch_ops  # noqa: F401

    x, labels = inputs(device)
    first, second = labels.T
    cases = [
        ("binary", "divide", True, labels, None, None, 2),
        ("binary", "less", False, x, None, x[0], None),
        ("histogram", x, 5, None, None, False),
        ("histogram", labels, 5, 0, 4.5, False),
        ("histogram_finite", x.half(), 5, True),
        ("min_max", x, False),
        ("min_max", x, True),
        ("confusion_matrix", first, second, 5, first / 2, 1, False),
        ("confusion_matrix_unsized", first, second, None, None, None, False),
        ("gather_nd", x, labels[:, :1], 1),
        ("hamming", first, second),
        ("hamming_rows", labels, labels[0]),
        ("hamming_pairs", labels, labels),
        ("search", "hamming_search", first, second[0], 2, None, 0, 0),
        ("search_unsized", "tanimoto_range_search", first, second, 0.5, first > 1, 0, 9999),
        ("rescore", x, x, labels, 3, "l2"),
        ("pack_bits", x[:, 1:]),
        ("histogram_with", x, 5, None, None, None, False, False, x, [0]),
        (
            "histogramdd",
            [first, second],
            [2, 3],
            [None, x[0].sort()[0]],
            [True, False],
            [0, 5, 0, 0],
            False,
            None,
        ),
        ("bincount", labels, None, 3),
        ("reduce", "sum", labels, [1], True, None),
        ("quantile", x, [0.5], [], "plain", [0], False),
        ("astype", x.T, "int8"),
        ("take", x, labels, None, False),
        ("scatter", x.T, first, x[:, :1], "add", 0),
    ]
    for name, *arguments in cases:
        torch.library.opcheck(getattr(torch.ops.twinops, name).default, arguments)


def test_reduce_overhead(gpu):
    def step(x, labels):
        counts, _ = twinops.histogram(twinops.add(x, 1) * 2, 8)
        return counts + 1, twinops.gather_nd(x, labels), twinops.min_max(x)

    compiled = torch.compile(step, fullgraph=True, mode="reduce-overhead")
    for seed in range(5):
        assert_equal(compiled(*inputs(gpu, seed=seed)), step(*inputs("cpu", seed=seed)))
    x, labels = inputs(gpu)
    compiled(x, labels + 100)
    with pytest.raises(IndexError, match="gather_nd"):
        twinops.check()


def test_results_and_scratch_are_pytorchs(gpu):
    x, labels = inputs(gpu)
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    counts, edges = twinops.histogram(x.half(), 4)
    assert torch.cuda.memory_allocated() - before == 2 * 512
    assert torch.cuda.max_memory_allocated() - before > 8 * 2**16
    assert counts.untyped_storage().resizable()
    del counts, edges
    torch.cuda.reset_peak_memory_stats()
    twinops.divide(labels, labels), twinops.gather_nd(x, labels)
    assert torch.cuda.max_memory_allocated() - before == 1024 + 512


def test_a_result_that_does_not_fit_is_a_memory_error(gpu):
    with pytest.raises(MemoryError):
        twinops.add(torch.ones(1, 1, device=gpu).expand(2**20, 2**20), 1)


def test_results_need_no_private_part_of_pytorch(gpu):
    program = """
import torch, twinops
x = torch.ones(2, 3, device="cuda")
del torch._C._dynamo.guards._empty_strided_cuda
print(twinops.add(x, x).sum().item(), twinops.sum(x).item())
"""
    assert run_python(program).split() == ["12.0", "6.0"]


def test_other_streams_do_not_hold_a_call_up(gpu):
    x, labels = inputs(gpu)
    totals = twinops.ConfusionAccumulator(5, device=gpu)
    side, main = torch.cuda.Stream(), torch.cuda.Stream()
    # The first round's allocations and kernel loads wait for the card.
    for _ in range(2):
        torch.cuda.synchronize()
        with side:
            torch.cuda._sleep(4 * SLOW_CYCLES)
        with main:
            ops_of_known_size(x, labels)
            totals.update(*labels.T)
            totals.counts()
            main.synchronize()
        ran_beside = not side.query()
    assert ran_beside


def test_a_graph_replays_on_new_data(gpu):
    (x, labels), graph = inputs(gpu), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = ops_of_known_size(x, labels)
    for seed in (1, 2):
        new = inputs("cpu", seed=seed)
        x.copy_(new[0]), labels.copy_(new[1])
        graph.replay()
        assert_equal(results, ops_of_known_size(*new))


def test_a_bad_index_in_a_replay_is_raised_by_check(gpu):
    (x, labels), graph = inputs(gpu), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        picked = twinops.gather_nd(x, labels)
    for row, bad in ((3, 99), (7, -99)):
        labels[row, 0] = bad
        graph.replay()
        labels[row, 0] = 0
        graph.replay()
        with pytest.raises(IndexError, match=rf"index {bad} at position \[{row}, 0\]"):
            twinops.check()
        twinops.check()
        assert_equal(picked, x[*labels.T])


def test_accumulators_count_each_good_replay(gpu):
    (x, labels), graph = inputs(gpu), torch.cuda.CUDAGraph()
    matrix = twinops.ConfusionAccumulator(5, device=gpu)
    bins = twinops.HistogramAccumulator(4, (-9, 9), x.dtype, device=gpu)
    matrix.update(*labels.T)
    with torch.cuda.graph(graph):
        matrix.update(*labels.T)
        bins.update(x)
    once = twinops.confusion_matrix(*labels.T.cpu().numpy())
    for _ in range(2):
        matrix.reset()
        with torch.cuda.Stream():
            torch.cuda._sleep(SLOW_CYCLES)
            for shift in (0, 7, -7):
                labels[2] += shift
                graph.replay()
            with pytest.raises(ValueError, match=r"position \[2\]"):
                matrix.counts()
            np.testing.assert_array_equal(matrix.counts(), 2 * once)
    assert bins.histogram()[0].sum() == 6 * x.numel()


def test_a_refusal_leaves_the_capture_alive(gpu):
    (x, labels), graph = inputs(gpu), torch.cuda.CUDAGraph()
    totals = twinops.ConfusionAccumulator(5, device=gpu)
    refused = [
        lambda: twinops.min_max(x),
        lambda: twinops.histogram(x, finite=True),
        lambda: twinops.confusion_matrix(*labels.T),
        lambda: twinops.gather_nd(x, [[0]]),
        lambda: twinops.Metrics(labels[:2]),
        lambda: twinops.ConfusionAccumulator(5, device=gpu),
        lambda: totals.update([0], [0]),
        lambda: totals.update(labels[:1, 0], [0]),
        totals.counts,
        totals.reset,
        twinops.check,
        lambda: twinops.add(Unknown(x), 1),
    ]
    with torch.cuda.graph(graph):
        twinops.gather_nd(x, labels)
        for call in refused:
            with pytest.raises(RuntimeError, match=r"^[\w.]+: .* cannot be captured"):
                call()
        result = twinops.add(x, 1)
    graph.replay()
    assert_equal(result, x + 1)
    assert totals.counts().sum() == 0


def test_a_capture_in_another_thread_is_not_disturbed(gpu):
    (x, labels), graph, counted = inputs(gpu), torch.cuda.CUDAGraph(), []
    stream, warm, captured = torch.cuda.Stream(), threading.Event(), threading.Event()

    def work():
        with stream:
            # PyTorch's own allocator would end the capture, if it had to ask the driver.
            ops_of_known_size(x, labels)
            warm.set()
            captured.wait(60)
            twinops.gather_nd(x, labels), twinops.binary_op("upper_gamma", x, x)
            totals = twinops.ConfusionAccumulator(1234, device=gpu)
            totals.update(*labels.T), totals.update([0], [0])
            counted.append(totals.counts().sum())
            del totals
            twinops.release_memory()

    worker = threading.Thread(target=work)
    worker.start()
    assert warm.wait(60)
    with torch.cuda.Stream():
        graph.capture_begin()
        result = x + 1
        captured.set()
        worker.join()
        graph.capture_end()
    graph.replay()
    assert_equal(result, x + 1)
    assert counted == [len(labels) + 1]


def test_a_tensor_is_one_shard(device):
    codes = torch.arange(48, dtype=torch.uint8, device=device).reshape(6, 8)
    distances, ids = twinops.search_in_parts(twinops.hamming_search, codes, codes[4], 1)
    assert (distances.tolist(), ids.tolist()) == ([0], [4])


def test_codes_and_vectors_stay_in_numpy_beside_tensors(device):
    x, _ = inputs(device)
    vectors, queries = x.cpu().numpy(), twinops.pack_bits(x[:3])
    shards = np.split(twinops.pack_bits(vectors), 2)
    _, ids = twinops.search_in_parts(twinops.hamming_search, shards, queries, 5)
    on_device = torch.as_tensor(ids, device=device)
    assert_equal(twinops.hamming_search(twinops.pack_bits(x), queries, 5)[1], on_device)
    found = twinops.rescore(vectors, x[:3].bfloat16(), on_device, 2)
    assert_equal([*map(torch.as_tensor, found)], twinops.rescore(x, x[:3].bfloat16(), on_device, 2))


SUMMED = """
import sys, numpy as np, torch.distributed as distributed, twinops

rank = int(sys.argv[1])
distributed.init_process_group("gloo", f"file://{sys.argv[2]}", rank=rank, world_size=2)
rng = np.random.default_rng(0)
y, x = rng.integers(3, size=50), rng.random((50, 3), np.float32)
for make, batch in [
    (twinops.CurveAccumulator, (y, x)),
    (twinops.TopKAccumulator, (y, x)),
    (twinops.ReliabilityAccumulator, (y, x)),
    (twinops.QuantileAccumulator, (x,)),
    (lambda: twinops.ConfusionAccumulator(3), (y, x.argmax(1))),
    (lambda: twinops.HistogramAccumulator(4, (0, 1), "float32"), (x,)),
]:
    own, whole = make(), make()
    own.update(*(part[rank::2] for part in batch))
    whole.update(*batch)
    for _ in range(2):
        np.testing.assert_equal(twinops.all_reduce(own).__reduce__()[1], whole.__reduce__()[1])
distributed.destroy_process_group()
"""


def test_two_processes_sum_their_accumulators(tmp_path):
    commands = ([sys.executable, "-c", SUMMED, rank, tmp_path / "store"] for rank in "01")
    processes = list(map(subprocess.Popen, commands))
    assert [process.wait(300) for process in processes] == [0, 0]
