"""Searches of binary codes, near-duplicates and rescoring."""

from typing import Any, Literal, SupportsIndex

import numpy as np

from ._dispatch import ops
from ._download import on_cpu
from ._inputs import Array
from ._parts import MAX_MATCHES


def hamming_search(
    codes: Array,
    queries: Array,
    k: SupportsIndex,
    *,
    allowed: Array | None = None,
    first_id: SupportsIndex = 0,
) -> tuple[Array, Array]:
    """The distances and ids of each query's `k` nearest codes, as faiss's IndexBinaryFlat gives.

    The nearest comes first, and ties go to the lower id. Past the last code the id is -1.
    Codes of one axis are hashes, one number each. A single query gives results of one axis.

    `allowed` is a bool for each code, and only those that are true are searched. Ids count from
    `first_id`, for when the codes are a part of a larger set.
    """
    distances, ids = _search("hamming_search", (codes, queries), k, allowed, first_id)
    return distances, ids


def tanimoto_search(
    codes: Array,
    queries: Array,
    k: SupportsIndex,
    *,
    allowed: Array | None = None,
    first_id: SupportsIndex = 0,
) -> tuple[Array, Array]:
    """As `hamming_search`, with float64 Tanimoto similarities in place of distances.

    Two empty codes have similarity 0. Past the last code the similarity is -inf.
    """
    similarities, ids = _search("tanimoto_search", (codes, queries), k, allowed, first_id)
    return similarities, ids


def hamming_range_search(
    codes: Array,
    queries: Array,
    max_distance: SupportsIndex,
    *,
    allowed: Array | None = None,
    first_id: SupportsIndex = 0,
    max_matches: SupportsIndex = MAX_MATCHES,
) -> tuple[Array, ...]:
    """`(limits, distances, ids)` of all codes up to and including `max_distance` from each query.

    As in faiss, query `i` has the part `limits[i]:limits[i + 1]`. It is in order of distance, and
    then of id. More than `max_matches` in all is a ValueError.
    """
    return _search(
        "hamming_range_search", (codes, queries), max_distance, allowed, first_id, max_matches
    )


def tanimoto_range_search(
    codes: Array,
    queries: Array,
    min_similarity: float,
    *,
    allowed: Array | None = None,
    first_id: SupportsIndex = 0,
    max_matches: SupportsIndex = MAX_MATCHES,
) -> tuple[Array, ...]:
    """As `hamming_range_search`, of all codes with at least `min_similarity`."""
    return _search(
        "tanimoto_range_search", (codes, queries), min_similarity, allowed, first_id, max_matches
    )


def hamming_duplicates(
    codes: Array,
    max_distance: SupportsIndex,
    *,
    allowed: Array | None = None,
    max_matches: SupportsIndex = MAX_MATCHES,
) -> tuple[Array, Array]:
    """`(pairs, distances)` of all codes `i < j` that are within `max_distance`, in rising order.

    More than `max_matches` pairs is a ValueError. `duplicate_groups` has no such limit.
    """
    pairs, distances = _search(
        "hamming_duplicates", (codes, codes), max_distance, allowed, 0, max_matches
    )
    return pairs, distances


def duplicate_groups(codes: Array, max_distance: SupportsIndex) -> Array:
    """For each code, the lowest id that a chain of codes within `max_distance` links it to."""
    return _search("duplicate_groups", (codes, codes), max_distance, None, 0)[0]


def _search(
    name: str, inputs: Any, bound: Any, allowed: Any, first_id: Any, most: Any = 0
) -> tuple[Array, ...]:
    results: tuple[Array, ...] = ops().search(name, inputs, bound, allowed, first_id, most)
    return results


def rescore(
    vectors: Array,
    queries: Array,
    ids: Array,
    k: SupportsIndex,
    metric: Literal["dot", "cosine", "l2"] = "dot",
) -> tuple[Array, Array]:
    """The float32 scores and the ids of the best `k` of each query's shortlist of `ids`.

    `vectors` and `queries` are float32, float16, bfloat16 or int8. "l2" is squared. Ties go to the
    lower id, and an id of -1 stays, last. If `vectors` is a NumPy array, such as a mapped file,
    the others may be on a GPU, and the results are NumPy's.
    """
    if isinstance(vectors, np.ndarray):
        queries, ids = (on_cpu("rescore", x) if hasattr(x, "dtype") else x for x in (queries, ids))
    scores, best = ops().rescore(vectors, queries, ids, k, metric)
    return scores, best
