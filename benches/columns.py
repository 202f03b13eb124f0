"""A histogram of one column of a large table: the command against pandas with NumPy.

python3 benches/columns.py FOLDER [--twinops PROGRAM]    # makes the tables if FOLDER is not there
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from harness.timed_commands import compare

ROWS = 4_200_000
READERS = {
    "pandas": "pd.read_csv(path, usecols=[column])",
    "pandas, pyarrow engine": "pd.read_csv(path, usecols=[column], engine='pyarrow')",
}
JSON_READERS = {
    "pandas": "pd.read_json(path, lines=True, precise_float=True)",
    "pandas, pyarrow engine": "pd.read_json(path, lines=True, engine='pyarrow')",
}
PEER = """import sys, numpy as np, pandas as pd
path, column = sys.argv[1:]
print(np.histogram({}[column])[0].tolist())"""


def make_tables(folder: Path) -> None:
    """About 200 MB as CSV, the same gzipped, and half the rows as JSON Lines."""
    random = np.random.default_rng(0)
    columns = {
        "id": np.arange(ROWS),
        "image": [f"img_{number:07}.jpg" for number in range(ROWS)],
        "label": random.integers(0, 100, ROWS),
        "score": random.random(ROWS).round(6),
        "loss": random.exponential(size=ROWS).round(8),
    }
    table = pd.DataFrame(columns)
    folder.mkdir(parents=True)
    for name in ("table.csv", "table.csv.gz"):
        table.to_csv(folder / name, index=False)
    table[: ROWS // 2].to_json(folder / "table.jsonl", orient="records", lines=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--twinops", default="twinops")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if not arguments.folder.exists():
        make_tables(arguments.folder)

    for part in ("table.csv:score", "table.csv:label", "table.csv.gz:score", "table.jsonl:score"):
        name, column = part.split(":")
        path = arguments.folder / name
        print(f"\n{part}, {path.stat().st_size / 1e6:.0f} MB")
        ours = [arguments.twinops, "histogram", f"{path}:{column}", "--device", "cpu", "--json"]
        readers = JSON_READERS if path.suffix == ".jsonl" else READERS
        peers = {
            peer: [sys.executable, "-c", PEER.format(reader), str(path), column]
            for peer, reader in readers.items()
        }
        outputs = compare({"twinops": ours, **peers}, arguments.rounds)
        counts = json.loads(outputs.pop("twinops"))["counts"]
        if any(json.loads(output) != counts for output in outputs.values()):
            sys.exit("the results differ")


if __name__ == "__main__":
    main()
