"""Searches shards of codes on a Dask cluster, and merges the results exactly."""

import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

import twinops

SHARDS, SHARD_LEN, K = 6, 10_000, 3


def load(shard: int) -> NDArray[np.uint8]:
    """Made-up codes of 256 bits."""
    return np.random.default_rng(shard).integers(256, size=(SHARD_LEN, 32), dtype=np.uint8)


def search(shard: int, queries: NDArray[np.uint8]) -> tuple[NDArray[np.integer], ...]:
    return twinops.hamming_search(load(shard), queries, K, first_id=shard * SHARD_LEN)


def main() -> None:
    # Even with no dashboard, the scheduler would take its port for a status page.
    any_port = {"dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(
        n_workers=2, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=any_port
    )
    with cluster, Client(cluster) as client:
        parts = client.gather(client.map(search, range(SHARDS), queries=load(4)[:2]))
    distances, ids = twinops.merge_searches(parts)
    print(distances, ids, sep="\n")


if __name__ == "__main__":
    main()
