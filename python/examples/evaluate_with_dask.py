"""Evaluates a chunked set of segmentation masks on a Dask cluster, by merging accumulators."""

from functools import reduce

import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

import twinops

CLASSES, UNLABELLED, CHUNKS = 5, 255, 8


def load(chunk: int) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """Made-up masks, and the scores of a model that is mostly right about them."""
    random = np.random.default_rng(chunk)
    masks = random.integers(CLASSES, size=(4, 32, 32), dtype=np.uint8)
    scores = random.normal(size=(4, CLASSES, 32, 32)).astype(np.float32)
    scores += 2 * (masks[:, None] == np.arange(CLASSES)[:, None, None])
    masks[:, 0] = UNLABELLED
    return masks, scores


def evaluate(chunk: int) -> twinops.ConfusionAccumulator:
    totals = twinops.ConfusionAccumulator(CLASSES, ignore_label=UNLABELLED)
    totals.update_scores(*load(chunk))
    return totals


def main() -> None:
    # Even with no dashboard, the scheduler would take its port for a status page.
    any_port = {"dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(
        n_workers=2, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=any_port
    )
    with cluster, Client(cluster) as client:
        parts = client.gather(client.map(evaluate, range(CHUNKS)))
    totals = reduce(twinops.ConfusionAccumulator.merge, parts)
    print(totals.counts())
    print(totals.metrics())


if __name__ == "__main__":
    main()
