"""Writes cases.txt from faiss-cpu's IndexBinaryFlat.

A case is five lines: the bytes in a code and k, the codes, the queries, the distances and the ids.
"""

from pathlib import Path

import faiss
import numpy as np

QUERIES = 3
# The codes, their bytes and k.
SIZES = [(60, 1, 20), (50, 4, 1), (40, 8, 10), (30, 13, 7), (20, 32, 5), (4, 3, 6), (8, 65, 8)]


def case(count: int, length: int, k: int) -> str:
    rng = np.random.default_rng(length)
    codes, queries = (rng.integers(0, 256, (rows, length), np.uint8) for rows in (count, QUERIES))
    index = faiss.IndexBinaryFlat(8 * length)
    index.add(codes)
    distances, ids = index.search(queries, k)
    lines = [np.array([length, k]), codes, queries, distances, ids]
    return "\n".join(" ".join(map(str, np.ravel(line))) for line in lines)


def main() -> None:
    cases = [case(*sizes) for sizes in SIZES]
    Path(__file__).with_name("cases.txt").write_text("\n\n".join(cases) + "\n")


if __name__ == "__main__":
    main()
