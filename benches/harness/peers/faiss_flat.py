"""faiss-cpu's exhaustive binary index."""

from __future__ import annotations

from typing import Any

import faiss

from harness import neighbors, timing
from harness.case import Case
from harness.records import Record
from harness.timing import Peers

measure = timing.measure


def peers(case: Case) -> Peers:
    if case.op != "hamming_search":
        return
    codes, queries = (t.numpy() for t in case.inputs)
    index: Any = faiss.IndexBinaryFlat(8 * codes.shape[1])  # Its stubs lack `use_heap`.
    index.add(codes)

    def search() -> Any:
        distances, ids = index.search(queries, case.params["k"])
        return neighbors.keys(distances.astype(ids.dtype), ids)

    for name, use_heap in (("faiss/heap", True), ("faiss/counting", False)):
        index.use_heap = use_heap
        yield name, search


def versions() -> Record:
    return {"faiss": faiss.__version__}
