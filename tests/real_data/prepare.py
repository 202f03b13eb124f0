"""Saves real embeddings as binary codes, with faiss's nearest neighbours, for check.py.

The embeddings are the word table of all-MiniLM-L6-v2. Needs faiss-cpu, huggingface_hub and
safetensors, and the network.
"""

import argparse
from pathlib import Path

import faiss
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TABLE = "embeddings.word_embeddings.weight"
QUERY_STEP = 15
K = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder

    table = load_file(hf_hub_download(MODEL, "model.safetensors"))[TABLE]
    codes = np.packbits(table > 0, axis=1)
    queries = codes[::QUERY_STEP]
    index = faiss.IndexBinaryFlat(table.shape[1])
    index.add(codes)
    distances, ids = index.search(queries, K)

    # faiss promises no order among ties, so its ids serve only if they keep twinops's.
    for query, found in zip(queries, ids, strict=True):
        order = np.argsort(np.bitwise_count(codes ^ query).sum(axis=1), kind="stable")
        np.testing.assert_array_equal(found, order[:K])

    folder.mkdir(parents=True, exist_ok=True)
    # The queries stay floats, for twinops to pack.
    arrays = {"codes": codes, "queries": table[::QUERY_STEP], "distances": distances, "ids": ids}
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)


if __name__ == "__main__":
    main()
