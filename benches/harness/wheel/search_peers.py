"""Other ways to search binary codes exactly."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from harness.wheel.libraries import Library

Calls = dict[str, Callable[[], Any]]

# A thread keeps one query and its nearest so far in registers, while a part of the codes passes
# through shared memory. PyTorch then picks the best of the parts'.
POPC_SEARCH = """
extern "C" __global__ void search(
    const uint4* codes, const uint4* queries, int n, int m, long long* out) {
    __shared__ uint4 tile[2 * 256];
    int query = min(blockIdx.x * 256 + threadIdx.x, m - 1), len = (n + gridDim.y - 1) / gridDim.y;
    int end = min(n, (blockIdx.y + 1) * len), distances[K], ids[K];
    uint4 a = queries[2 * query], b = queries[2 * query + 1];
    for (int j = 0; j < K; j++) distances[j] = 999, ids[j] = 0;
    for (int first = blockIdx.y * len; first < end; first += 256) {
        int count = min(256, end - first);
        __syncthreads();
        for (int i = threadIdx.x; i < 2 * count; i += 256) tile[i] = codes[2 * first + i];
        __syncthreads();
        #pragma unroll 4
        for (int i = 0; i < count; i++) {
            uint4 x = tile[2 * i], y = tile[2 * i + 1];
            int d = __popc(a.x ^ x.x) + __popc(a.y ^ x.y) + __popc(a.z ^ x.z) + __popc(a.w ^ x.w)
                + __popc(b.x ^ y.x) + __popc(b.y ^ y.y) + __popc(b.z ^ y.z) + __popc(b.w ^ y.w);
            if (d >= distances[K - 1]) continue;
            #pragma unroll
            for (int j = K - 1; j >= 0; j--) {
                if (j > 0 && d < distances[j - 1])
                    distances[j] = distances[j - 1], ids[j] = ids[j - 1];
                else if (d < distances[j]) distances[j] = d, ids[j] = first + i;
            }
        }
    }
    out += ((long long)query * gridDim.y + blockIdx.y) * K;
    for (int j = 0; j < K; j++) out[j] = (long long)distances[j] << 32 | ids[j];
}
"""


def by_popc(codes: Any, queries: Any, k: int) -> Callable[[], Any]:
    cupy: Any = import_module("cupy")
    torch: Any = import_module("torch")
    kernel = cupy.RawKernel(POPC_SEARCH, "search", (f"-DK={k}",))
    blocks = -(-len(queries) // 256)
    parts = min(
        8 * cupy.cuda.Device().attributes["MultiProcessorCount"] // blocks, len(codes) // 64
    )

    def search() -> Any:
        keys = torch.empty((len(queries), parts * k), dtype=torch.int64, device="cuda")
        addresses = [np.uint64(tensor.data_ptr()) for tensor in (codes, queries, keys)]
        kernel(
            (blocks, parts),
            (256,),
            (*addresses[:2], np.int32(len(codes)), np.int32(len(queries)), addresses[2]),
        )
        return keys.topk(k, largest=False).values

    found = search() & 0xFFFFFFFF
    if not (found == import_module("twinops").hamming_search(codes, queries, k)[1]).all():
        raise AssertionError("the plain search and twinops disagree")
    return search


def of(library: Library, name: str, codes: Any, queries: Any, bound: Any) -> Calls:
    if library.on_gpu:
        is_plain = name == "hamming_search" and codes.shape[1] == 32 and bound <= 32
        return {"plain popc": by_popc(codes, queries, bound)} if is_plain else {}
    faiss: Any = import_module("faiss")
    usearch: Any = import_module("usearch.index")
    calls: Calls = {}
    if name.startswith("hamming"):
        index = faiss.IndexBinaryFlat(8 * codes.shape[1])
        index.add(codes)
        is_nearest = name == "hamming_search"
        calls["faiss"] = (
            partial(index.search, queries, bound)
            if is_nearest
            else partial(index.range_search, queries, bound + 1)
        )
    if name in ("hamming_search", "tanimoto_search"):
        metric = (
            usearch.MetricKind.Hamming if name == "hamming_search" else usearch.MetricKind.Tanimoto
        )
        calls["usearch"] = partial(usearch.search, codes, queries, bound, metric, exact=True)
    return calls


def by_numpy(name: str, codes: Any, queries: Any, bound: Any, allowed: Any = None) -> Any:
    """The ids that these queries must get, end to end."""
    words, found = codes.view(np.uint64), []
    for query in queries.view(np.uint64):
        values = np.bitwise_count(words ^ query).sum(1, dtype=np.int32)
        if "tanimoto" in name:
            shared = np.bitwise_count(words & query).sum(1, dtype=np.int32)
            values = -shared / (shared + values)
        if allowed is not None:
            values[~allowed] = 1 << 30
        limit = (
            (-bound if "tanimoto" in name else bound)
            if "range" in name
            else np.partition(values, bound)[bound]
        )
        near = np.flatnonzero(values <= limit)
        found.append(
            near[np.argsort(values[near], stable=True)][: None if "range" in name else bound]
        )
    return np.concatenate(found)
