"""Metrics from scikit-learn, and matrices of NumPy's argmax."""

from __future__ import annotations

import json
import math
import warnings
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import metrics

from .case import encode
from .tensors import ALL, FLOATS, Array, Rng, Shape, arr, edge_values, unsigned, widen

Line = dict[str, Any]
AVERAGES = ("macro", "micro", "weighted")


def numbers(values: Any) -> list[float | None]:
    """JSON has no NaN, so null stands for it."""
    return [None if math.isnan(value) else float(value) for value in np.ravel(values)]


def scikit_learn_metrics(matrix: Array) -> dict[str, Any]:
    """Each cell that is not zero is one sample, with the cell as its weight."""
    pairs = np.nonzero(matrix)
    weights = {"sample_weight": matrix[pairs].astype(np.float64)}
    every = {"labels": range(len(matrix)), **weights}
    found = {
        "accuracy": metrics.accuracy_score(*pairs, **weights),
        "kappa": metrics.cohen_kappa_score(*pairs, **every),
        "matthews": metrics.matthews_corrcoef(*pairs, **weights),
        "support": metrics.precision_recall_fscore_support(*pairs, **every)[3],
    }
    for over in ("true", "pred", "all"):
        found[f"normalized {over}"] = metrics.confusion_matrix(*pairs, normalize=over, **every)
    for name in ("precision", "recall", "f1"):
        score = getattr(metrics, f"{name}_score")
        for average in (None, *AVERAGES):
            value = score(*pairs, average=average, zero_division=np.nan, **every)
            found[f"{name} {average or 'each'}"] = value
    # jaccard_score cannot give NaN, but leaves the absent classes out unless it is given them.
    found["iou each"] = np.full(len(matrix), np.nan)
    found["iou each"][np.union1d(*pairs)] = metrics.jaccard_score(*pairs, average=None, **weights)
    for average in AVERAGES:
        found[f"iou {average}"] = metrics.jaccard_score(*pairs, average=average, **weights)
    return found


def exact_agreement(rows: list[list[int]]) -> dict[str, float]:
    """Kappa and Matthews in integers, for counts whose products scikit-learn rounds away."""
    true, predicted = [sum(row) for row in rows], [sum(c) for c in zip(*rows, strict=True)]
    total, right = sum(true), sum(row[k] for k, row in enumerate(rows))

    def unlike(a: list[int], b: list[int]) -> int:
        return total**2 - sum(x * y for x, y in zip(a, b, strict=True))

    covariance = unlike(true, predicted) - total * (total - right)
    return {
        "kappa": float(Fraction(covariance, unlike(true, predicted))),
        "matthews": covariance / math.sqrt(unlike(true, true) * unlike(predicted, predicted)),
    }


def metrics_line(name: str, matrix: Array, expected: dict[str, Any]) -> Line:
    values = {key: numbers(value) for key, value in expected.items()}
    return {"name": name, "matrix": encode(matrix), "expected": values}


def metrics_lines(rng: Rng) -> Iterator[Line]:
    corners = {
        "one class": [[5]],
        "one class of three": [[0, 0, 0], [0, 4, 0], [0, 0, 0]],
        "all right": [[3, 0], [0, 9]],
        "all wrong": [[0, 3], [9, 0]],
        "one label, all wrong": [[0, 7], [0, 0]],
        "one label": [[2, 7], [0, 0]],
        "one prediction": [[2, 0], [7, 0]],
        "as by chance": [[1, 2], [3, 6]],
        "absent, unpredicted and unlabelled": [[4, 0, 0, 1], [0] * 4, [2, 0, 0, 3], [0] * 4],
        "large": [[3 << 58, 1 << 57], [5 << 55, 1 << 60]],
    }
    matrices = {name: arr(rows, "i64") for name, rows in corners.items()}
    for dtype in ("i64", "i32", "f64"):
        for classes in (2, 3, 5, 9):
            shape = (classes, classes)
            cells = rng.uniform(1, 50, shape) * (rng.random(shape) < 0.5)
            cells[0, 0] += 100
            matrices[f"random {dtype} {classes}"] = arr(cells, dtype)
    for name, matrix in matrices.items():
        yield metrics_line(name, matrix, scikit_learn_metrics(matrix))
    for name, rows in {
        "one class has nearly all": [[1 << 60, 3, 0], [2, 7, 1], [0, 4, 9]],
        "the total is past 2^63": [[2**63 - 1, 2**62 + 1], [12345, 2**63 - 1]],
    }.items():
        yield metrics_line(name, arr(rows, "i64"), exact_agreement(rows))


def tied_scores(rng: Rng, dtype: str, shape: Shape, axis: int) -> Array:
    """Each sample's scores are drawn from two edge values, so most of them tie."""
    pool = edge_values(dtype)
    if dtype in FLOATS:
        # NaN of either sign with another payload, and more zeros and minus infinities.
        ones = np.iinfo(unsigned(pool).dtype).max
        nans = np.array([ones, ones >> 1], unsigned(pool).dtype).view(pool.dtype)
        pool = np.concatenate([pool, nans, arr([0.0, -0.0, -math.inf] * 2, dtype)])
    usual, rare = rng.choice(pool, (2, *shape[:axis], 1, *shape[axis + 1 :]))
    is_rare = rng.random(shape) < 3 / (shape[axis] + 4)
    return np.asarray(np.where(is_rare, rare, usual))


def argmax_lines(rng: Rng) -> Iterator[Line]:
    everyday = [((48, 5), 1), ((3, 40), 0)]
    layouts = [((40, 2), 1), ((16, 16), 1), ((9, 35), 1), ((2, 6, 3, 7), 1), ((2, 9, 3), 2)]
    for dtype in ALL:
        for shape, axis in everyday + (layouts if dtype in FLOATS else []):
            scores, classes = tied_scores(rng, dtype, shape, axis), shape[axis]
            predictions = np.argmax(widen(scores), axis)
            labels = arr(rng.integers(0, classes, predictions.shape), "u8")
            counts = metrics.confusion_matrix(
                labels.ravel(), predictions.ravel(), labels=range(classes)
            )
            yield {
                "name": f"{dtype} {list(shape)} on axis {axis}",
                "labels": encode(labels),
                "scores": encode(scores),
                "class_axis": axis,
                "expected": counts.ravel().tolist(),
            }


def write(rng: Rng, folder: Path) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # undefined metrics are the point
        files = {"metrics": list(metrics_lines(rng)), "argmax": list(argmax_lines(rng))}
    folder.mkdir(exist_ok=True)
    for name, lines in files.items():
        text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
        path = folder / f"{name}.jsonl"
        path.write_text(text, "ascii", newline="\n")
        print(f"{path}: {len(lines)} cases")
