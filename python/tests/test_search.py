"""Searches and rescoring, against NumPy."""

import numpy as np
import pytest

import twinops

RANDOM = np.random.default_rng(0)
CODES = RANDOM.integers(256, size=(20, 16), dtype=np.uint8)[RANDOM.integers(20, size=900)]
CODES ^= np.packbits(RANDOM.random((900, 128)) < 0.02, axis=1)
MASK = RANDOM.random(900) < 0.3
DISTANCES = np.bitwise_count(CODES[:, None] ^ CODES).sum(-1, dtype=np.int32)
SHARED = np.bitwise_count(CODES[:7, None] & CODES).sum(-1)
SIMILARITIES = SHARED / (SHARED + DISTANCES[:7])

SEARCHES = [
    (twinops.hamming_search, 300),
    (twinops.tanimoto_search, 9),
    (twinops.hamming_range_search, 4),
    (twinops.tanimoto_range_search, 0.93),
]


@pytest.mark.parametrize(("search", "bound"), SEARCHES)
def test_searches(search, bound):
    values, sign = (SIMILARITIES, -1) if "tanimoto" in search.__name__ else (DISTANCES[:7], 1)
    *limits, found, ids = search(CODES, CODES[:7], bound, allowed=MASK)
    for query, order in enumerate(np.argsort(sign * values, stable=True)):
        order = order[MASK[order]]
        order = order[sign * values[query, order] <= sign * bound] if limits else order[:bound]
        own = slice(*limits[0][query : query + 2]) if limits else (query, slice(len(order)))
        np.testing.assert_array_equal(ids[own], order)
        np.testing.assert_array_equal(found[own], values[query, order], strict=True)


@pytest.mark.parametrize(("search", "bound"), SEARCHES)
def test_parts_and_files_give_the_same(search, bound, tmp_path, monkeypatch):
    monkeypatch.setattr(twinops._parts, "PART_BYTES", 2000)
    np.save(tmp_path / "head.npy", CODES[:500])
    seen, shards = [], [tmp_path / "head.npy", CODES[:0], CODES[500:]]
    progress = lambda parts: seen.extend(parts) or parts  # noqa: E731
    found = twinops.search_in_parts(
        search, shards, CODES[:7], bound, allowed=MASK, progress=progress
    )
    for ours, whole in zip(found, search(CODES, CODES[:7], bound, allowed=MASK), strict=True):
        np.testing.assert_array_equal(ours, whole, strict=True)
    assert len(seen) == 9


def test_duplicates():
    pairs, distances = twinops.hamming_duplicates(CODES, 3)
    np.testing.assert_array_equal(pairs, np.argwhere(np.triu(DISTANCES <= 3, 1)))
    np.testing.assert_array_equal(distances, DISTANCES[*pairs.T])
    groups = np.arange(len(CODES))
    for _ in range(20):
        groups = np.where(DISTANCES <= 3, groups, len(CODES)).min(1)
    np.testing.assert_array_equal(twinops.duplicate_groups(CODES, 3), groups)
    assert twinops.duplicate_groups([2**64 - 1, 0, 2**63 - 1], 1).tolist() == [0, 1, 0]


def test_rows_are_not_taken_for_shards():
    for codes in (CODES.tolist(), [1, 2, 3], np.ma.masked_equal(CODES, CODES[0, 0])):
        with pytest.raises(TypeError, match=r"must be arrays|mask would be lost"):
            twinops.search_in_parts(twinops.hamming_search, codes, CODES[0], 2)


def test_too_many_matches():
    with pytest.raises(ValueError, match="hamming_duplicates: there are at least 11 matches"):
        twinops.hamming_duplicates(CODES, 3, max_matches=10)
    with pytest.raises(ValueError, match="at least 1800 matches"):
        twinops.search_in_parts(
            twinops.hamming_range_search, [CODES] * 3, CODES[0], 128, max_matches=1000
        )


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8"])
@pytest.mark.parametrize("metric", ["dot", "cosine", "l2"])
def test_rescore(dtype, metric):
    random = np.random.default_rng(1)
    vectors, queries = ((random.normal(size=(rows, 100)) * 20).astype(dtype) for rows in (50, 4))
    shortlists = np.array([random.permutation(50)[:20] for _ in queries])
    x, y = queries.astype(float)[:, None], vectors.astype(float)[shortlists]
    exact = ((x - y) ** 2 if metric == "l2" else x * y).sum(-1)
    if metric == "cosine":
        exact /= np.linalg.norm(x, axis=-1) * np.linalg.norm(y, axis=-1)
    best = np.argsort(exact if metric == "l2" else -exact)[:, :5]
    scores, ids = twinops.rescore(vectors, queries, shortlists, 5, metric)
    np.testing.assert_array_equal(ids, np.take_along_axis(shortlists, best, 1))
    np.testing.assert_allclose(scores, np.take_along_axis(exact, best, 1), 1e-5)


def test_other_results_are_not_merged():
    vectors = np.arange(8, dtype=np.float32).reshape(4, 2)
    rescored = twinops.rescore(vectors, vectors[:1], np.array([[3, 0, 1]]), 3, "l2")
    best = twinops.rescore(vectors, vectors[:1], np.array([[3, 0, 1]]), 1, "l2")
    for result in (rescored, best, twinops.hamming_duplicates(np.array([1, 3, 7]), 1)):
        with pytest.raises(ValueError, match="best first"):
            twinops.merge_searches([result, result])


def test_results_merge_after_jax_has_narrowed_their_ids():
    parts = [
        twinops.hamming_search(CODES[first : first + 450], CODES[:7], 5, first_id=first)
        for first in (0, 450)
    ]
    merged = twinops.merge_searches((distances, ids.astype(np.int32)) for distances, ids in parts)
    np.testing.assert_equal(merged, twinops.hamming_search(CODES, CODES[:7], 5))
