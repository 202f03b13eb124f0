"""Prints the recall at 10 of a search by signs, with and without rescoring.

The sentences are those of NumPy's, PyTorch's and scikit-learn's docstrings, embedded by
all-MiniLM-L6-v2. Needs those three, transformers and the network.
"""

import numpy as np
import torch
from corpus import sentences
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

import twinops

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES, QUERIES, K = 12_000, 500, 10


def embed(texts: list[str]) -> NDArray[np.float32]:
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    parts = []
    for start in range(0, len(texts), 128):
        batch = tokenizer(texts[start : start + 128], padding=True, return_tensors="pt")
        parts.append((model(**batch).last_hidden_state * batch.attention_mask[..., None]).sum(1))
    return np.asarray(torch.nn.functional.normalize(torch.cat(parts)))


def main() -> None:
    torch.set_grad_enabled(False)
    queries, vectors = np.split(embed(sentences(SENTENCES)), [QUERIES])
    truth = np.argsort(-queries @ vectors.T)[:, :K]
    codes = twinops.pack_bits(vectors), twinops.pack_bits(queries)
    for factor in (1, 2, 4, 10):
        _, shortlist = twinops.hamming_search(*codes, factor * K)
        _, ids = twinops.rescore(vectors, queries, shortlist, K)
        recall = (ids[:, :, None] == truth[:, None]).sum() / truth.size
        print(f"{len(vectors):,} sentences, shortlists of {factor * K}: recall {recall:.3f}")


if __name__ == "__main__":
    main()
