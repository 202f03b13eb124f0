"""The scores of a confusion matrix as text."""

import math
from typing import Any

SCORES = ("precision", "recall", "f1", "iou")


def share(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.4f}"


def one_line(name: object) -> str:
    """With its control characters spelled out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(name))


def render(metrics: Any, labels: tuple[Any, ...] | None, ignored: tuple[int, ...]) -> str:
    scores, support = [getattr(metrics, name) for name in SCORES], metrics.support()
    classes = zip(labels or range(len(support)), support, *(s() for s in scores), strict=True)
    rows = [["class", *SCORES, "support"]]
    rows += [
        [one_line(name), *map(share, values), f"{count:.0f}" if count % 1 == 0 else f"{count:.7g}"]
        for number, (name, count, *values) in enumerate(classes)
        if number not in ignored
    ]
    for mean in ("macro", "micro", "weighted"):
        rows.append([f"{mean} mean", *(share(score(mean)) for score in scores), ""])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]
    accuracy, kappa, matthews = map(
        share, (metrics.accuracy(), metrics.kappa(), metrics.matthews())
    )
    summary = f"accuracy {accuracy}, kappa {kappa}, Matthews correlation {matthews}"
    return "\n".join([*map(str.rstrip, lines), "", summary])
