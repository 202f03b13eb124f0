"""Searching more codes than fit, a part at a time, and merging the parts' results."""

import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._download import on_cpu
from ._inputs import Array, is_foreign, unmasked

PART_BYTES = 256 << 20
MAX_MATCHES = 100_000_000


def merge_searches(results: Iterable[tuple[Array, ...]]) -> tuple[NDArray[Any], ...]:
    """What one search of all the codes would give, from those of its parts, as NumPy's arrays.

    It takes the results of `hamming_search`, `tanimoto_search` and their range forms. The parts had
    the same queries and bound, and each had its `first_id`.
    """
    parts = [[on_cpu("merge_searches", array) for array in result] for result in results]
    if len({(len(part), part[0].shape, part[-2].dtype) for part in parts}) != 1:
        raise ValueError("merge_searches: it needs results of one kind of search, queries and k")
    *limits, values, ids = zip(*parts, strict=True)
    is_similarity = values[0].dtype.kind == "f"
    are_ranked = is_similarity and not limits
    rises = are_ranked and any((each[..., 1:] > each[..., :-1]).any() for each in values)
    # Similarities are float64, unless JAX has narrowed them and the ids alike.
    is_rescored = (values[0].dtype, ids[0].dtype) == (np.float32, np.int64)
    if rises or is_rescored or values[0].shape != ids[0].shape:
        raise ValueError("merge_searches: these are not distances or similarities, best first")
    value, id_ = np.concatenate(values, axis=-1), np.concatenate(ids, axis=-1)
    # Unsigned, an id of -1 comes last.
    keys = id_.astype(np.uint64), -value if is_similarity else value
    if not limits:
        best = np.lexsort(keys)[..., : ids[0].shape[-1]]
        return np.take_along_axis(value, best, -1), np.take_along_axis(id_, best, -1)
    queries = [np.repeat(np.arange(len(ends) - 1), np.diff(ends)) for ends in limits[0]]
    order = np.lexsort((*keys, np.concatenate(queries)))
    return np.sum(limits[0], axis=0), value[order], id_[order]


def search_in_parts(
    search: Callable[..., tuple[Array, ...]],
    codes: Any,
    queries: Array,
    bound: Any,
    *,
    allowed: Array | None = None,
    progress: Callable[[list[Any]], Iterable[Any]] = iter,
    **options: Any,
) -> tuple[NDArray[Any], ...]:
    """`search(codes, queries, bound)` on the queries' device, 256 MB of the codes at a time.

    `codes` is an array or the path of a .npy file, or a list of those whose ids run on. Files
    are mapped, so they may be larger than memory. `progress` wraps the list of parts, as
    `tqdm.tqdm` does. The results are NumPy's.
    """
    shards = [codes] if _is_shard(codes) else list(codes)
    if not all(map(_is_shard, shards)):
        raise TypeError("search_in_parts: the codes must be arrays or the paths of .npy files")
    parts, count = [], 0
    for shard in shards:
        table = _opened(shard)
        step = max(1, PART_BYTES // max(1, table[:1].nbytes))
        parts += [
            (shard, slice(row, row + step), count + row) for row in range(0, len(table) or 1, step)
        ]
        count += len(table)
    if allowed is not None and len(allowed) != count:
        raise ValueError(
            f"search_in_parts: the mask has {len(allowed)} elements, for {count} codes"
        )
    if not parts:
        raise ValueError("search_in_parts: there are no arrays or files of codes")
    found: list[tuple[NDArray[Any], ...]] = []
    for shard, rows, first_id in progress(parts):
        # Mapped anew, so that earlier parts do not stay resident.
        part = _opened(shard)[rows]
        if allowed is not None:
            options["allowed"] = allowed[first_id : first_id + len(part)]
        if is_foreign(queries) and not is_foreign(part):
            part = _native.beside(part, queries)
        result = search(part, queries, bound, first_id=first_id, **options)
        found = [merge_searches([*found, result])]
        most = options.get("max_matches", MAX_MATCHES)
        if len(result) == 3 and len(found[0][2]) > most:
            raise ValueError(
                f"search_in_parts: there are at least {len(found[0][2])} matches, past the limit"
                f" of {most}; narrow the search, or raise max_matches"
            )
    return found[0]


def _is_shard(codes: Any) -> bool:
    return isinstance(codes, np.ndarray | str | os.PathLike) or is_foreign(codes)


def _opened(shard: Any) -> Array:
    if isinstance(shard, str | os.PathLike):
        shard = np.load(shard, mmap_mode="r")
    return shard if is_foreign(shard) else unmasked(shard)
