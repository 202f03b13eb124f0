"""Compares `twinops search` with the answers of faiss that prepare.py saved. Needs only NumPy."""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cpu", help="as the command names it")
    parser.add_argument("--command", default="twinops", help="the path of the command")
    options = parser.parse_args()

    inputs = [options.folder / f"{name}.npy" for name in ("codes", "queries")]
    expected = {name: np.load(options.folder / f"{name}.npy") for name in ("distances", "ids")}
    queries, most = expected["ids"].shape
    for k in (1, 10, most):
        search = [options.command, "search", *inputs, "-k", str(k), "--device", options.device]
        found = json.loads(subprocess.check_output([*search, "--json"]))
        for name, rows in expected.items():
            np.testing.assert_array_equal(found[name], rows[:, :k], f"the {name} for k = {k}")
        print(f"{options.device}, {queries} queries, k = {k}: distances and ids equal faiss's")


if __name__ == "__main__":
    main()
