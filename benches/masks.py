"""Mean IoU of a set shaped like Cityscapes' validation set: the command against Pillow with NumPy.

python3 benches/masks.py FOLDER [--twinops PROGRAM]    # makes the set in FOLDER if it is not there
"""

import argparse
import json
import os
import sys
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from harness.timed_commands import compare

WIDTH, HEIGHT, IDS = 2048, 1024, 34
EVALUATED = [7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33]
ROAD, BUILDING, POLE, SKY, EGO = 7, 11, 17, 23, 1
TRUTH, GUESS = "_gtFine_labelIds.png", "_leftImg8bit.png"


def make_pair(folder: Path, number: int) -> None:
    """A street of some 100 ragged regions, and a guess that shifts their edges and errs on some."""
    random = np.random.default_rng(number)
    images = [Image.new("L", (WIDTH, HEIGHT), BUILDING) for _ in range(2)]
    truth, guess = map(ImageDraw.Draw, images)

    def region(label: int, centre: Any, radii: Any, mistakes: float = 0.15) -> None:
        angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
        reach = 1 + np.convolve(random.normal(0, 0.3, 64), np.ones(5) / 5, "valid")
        outline = centre + radii * reach[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)
        truth.polygon(outline.ravel().tolist(), label)
        guessed = int(random.integers(IDS)) if random.random() < mistakes else label
        guess.polygon((outline + random.normal(0, 3, outline.shape)).ravel().tolist(), guessed)

    region(SKY, (1024, 0), (600, 300), 0)
    region(ROAD, (1024, 1000), (1700, 520), 0)
    for size in np.sort(random.lognormal(3.6, 0.8, 80))[::-1]:
        centre = random.uniform(0, WIDTH), random.normal(450, 130)
        region(int(random.integers(4, IDS)), centre, size * random.uniform(0.6, 1.6, 2))
    for x in random.uniform(0, WIDTH, 15):
        region(POLE, (x, 380), (5, random.uniform(60, 250)))
    region(EGO, (1024, 1060), (900, 130), 1)

    city = f"city{number % 3}"
    (folder / "gt" / city).mkdir(parents=True, exist_ok=True)
    images[0].save(folder / "gt" / city / f"{city}_{number:06}{TRUTH}")
    images[1].save(folder / "pred" / f"{city}_{number:06}{GUESS}")


def make_set(folder: Path, images: int) -> None:
    (folder / "pred").mkdir(parents=True)
    with Pool() as pool:
        pool.starmap(make_pair, [(folder, number) for number in range(images)])
    rows = [f"{id},{EVALUATED.index(id) if id in EVALUATED else 255}\n" for id in range(IDS)]
    (folder / "ids.csv").write_text("".join(rows))


def count(method: str, truth: Path, guess: Path) -> NDArray[Any]:
    """Pairs of raw ids, which is quicker than renaming and masking, in parts that stay cached."""
    parts = (np.asarray(Image.open(path)).reshape(32, -1) for path in (truth, guess))
    matrix = np.zeros(IDS**2)
    for labels, predictions in zip(*parts, strict=True):
        cells = labels * np.uint16(IDS)
        cells += predictions
        if method == "bincount":
            matrix += np.bincount(cells, minlength=IDS**2)
        else:
            starts = np.append(0, np.flatnonzero(cells[1:] != cells[:-1]) + 1)
            matrix += np.bincount(cells[starts], np.diff(starts, append=len(cells)), IDS**2)
    return matrix


def mean_iou(folder: Path, method: str) -> float:
    """As the benchmark defines it: any wrong prediction is a false negative, and only a pixel of
    an evaluated class can be a false positive."""
    truths = sorted(folder.glob(f"gt/**/*{TRUTH}"))
    jobs = [(method, it, folder / "pred" / it.name.replace(TRUTH, GUESS)) for it in truths]
    with Pool(len(os.sched_getaffinity(0))) as pool:
        matrix = np.sum(pool.starmap(count, jobs), 0).reshape(IDS, IDS)
    hits = matrix[EVALUATED, EVALUATED]
    union = matrix[EVALUATED].sum(1) + matrix[np.ix_(EVALUATED, EVALUATED)].sum(0) - hits
    return float(np.nanmean(hits / union))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--twinops", default="twinops")
    parser.add_argument("--images", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peer", choices=["bincount", "runs"], help="only print its mean IoU")
    arguments = parser.parse_args()
    folder = arguments.folder
    if arguments.peer:
        print(mean_iou(folder, arguments.peer))
        return
    if not folder.exists():
        make_set(folder, arguments.images)

    ours = [arguments.twinops, "confusion", f"{folder}/gt/**/*{TRUTH}", f"{folder}/pred/*{GUESS}"]
    ours += ["--map", f"{folder}/ids.csv", "--map-predictions", f"{folder}/ids.csv"]
    ours += ["--ignore", "255", "--outside-as-miss", "--device", "cpu", "--json"]
    peer = [sys.executable, __file__, str(folder), "--peer"]
    peers = {f"Pillow, NumPy {method}": [*peer, method] for method in ("bincount", "runs")}
    outputs = compare({"twinops": ours, **peers}, arguments.rounds)
    found = json.loads(outputs.pop("twinops"))["macro"]["iou"]
    print("mean IoU", found, "against", *map(float, outputs.values()))
    if any(abs(found - float(output)) > 1e-12 for output in outputs.values()):
        sys.exit("the results differ")


if __name__ == "__main__":
    main()
