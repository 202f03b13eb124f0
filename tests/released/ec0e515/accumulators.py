"""The accumulators that were pickled: their arguments, their batches and how they are read."""

from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np

import twinops

PICKLES = Path(__file__).parent / "stored" / "accumulators.pickle"
CONTENTS = PICKLES.with_suffix(".jsonl")
BINS = 3


@dataclass
class Confusion:
    dtype: str
    arguments: dict
    dropped_labels: tuple[int, ...] = ()

    def new(self):
        return twinops.ConfusionAccumulator(3, **self.arguments)

    def update(self, totals):
        labels = [0, 1, 1, 2, 2, 2, *self.dropped_labels]
        predictions = [0, 1, 0, 2, 2, 1] + [1] * len(self.dropped_labels)
        totals.update(np.array(labels, self.dtype), np.array(predictions, self.dtype))

    update_closely = update

    @staticmethod
    def read(totals):
        return {"counts": totals.counts().tolist()}


@dataclass
class Histogram:
    dtype: object
    arguments: dict

    def new(self):
        return twinops.HistogramAccumulator(BINS, **self.arguments)

    def update(self, totals):
        """Counts values far from every edge, so the edges' last bits do not matter."""
        edges = totals.histogram()[1].astype(np.float64)
        half_bin = (edges[1] - edges[0]) / 2
        middles = np.append(edges - half_bin, edges[-1] + half_bin)
        values = np.repeat(middles, [2, 5, 4, 6, 3])
        is_int = np.issubdtype(self.dtype, np.integer)
        totals.update((values if is_int else np.append(values, np.nan)).astype(self.dtype))

    def update_closely(self, totals):
        """Counts the values at and beside each edge, which show the slightest move."""
        at_edges = totals.histogram()[1].astype(self.dtype)
        bits = at_edges.view(f"u{at_edges.itemsize}")
        totals.update(np.concatenate([bits - 1, bits, bits + 1]).view(self.dtype))

    @staticmethod
    def read(totals):
        counts, edges = totals.histogram()
        return {
            "counts": counts.tolist(),
            "outliers": list(totals.outliers()),
            "edges": edges.tolist(),
            "edge_dtype": edges.dtype.name,
        }


def confusions():
    yield "plain", Confusion("int64", {})
    yield "ignoring 255", Confusion("uint8", {"ignore_label": 255}, (255,))
    yield "ignoring -100", Confusion("int32", {"ignore_label": -100}, (-100,))
    yield "ignoring a class", Confusion("int16", {"ignore_label": 0})
    yield "ignoring 2^64 - 1", Confusion("uint64", {"ignore_label": 2**64 - 1}, (2**64 - 1,))
    yield "skipping", Confusion("int8", {"skip_out_of_range": True}, (-1, 7))
    yield "from large counts", Confusion("int64", {"counts": np.eye(3, dtype=np.int64) << 40})


def ranges(low, high):
    yield "Python floats", (low, high)
    for scalar in (np.float16, np.float32, np.float64):
        yield f"{scalar.__name__} scalars", (scalar(low), scalar(high))
    yield "a float32 and a Python float", (np.float32(low), high)
    yield "a Python float and a float64", (low, np.float64(high))
    yield "a float32 array", np.float32([low, high])
    yield "Python ints", (20, 61)
    for scalar in (np.int64, np.uint8):
        yield f"{scalar.__name__} scalars", (scalar(20), scalar(61))


def histograms():
    for dtype in ("float16", "float32", "float64", "uint8", "int32", "int64"):
        ends = (0.1, 0.3) if dtype.startswith("float") else (20.1, 61.3)
        for kind, given in ranges(*ends):
            yield f"{dtype} between {kind}", Histogram(dtype, {"range": given, "dtype": dtype})
        yield f"{dtype} by extremes", Histogram(dtype, {"range_of": np.array(ends).astype(dtype)})

    for kind, given in ranges(0.1, 0.3):
        arguments = {"range": given, "dtype": np.float16, "f16_as_f32": True}
        yield f"float16 as float32 between {kind}", Histogram("float16", arguments)
    arguments = {"range_of": np.float16([0.1, 0.3]), "f16_as_f32": True}
    yield "float16 as float32 by extremes", Histogram("float16", arguments)

    brain = ml_dtypes.bfloat16
    yield "bfloat16 between Python floats", Histogram(brain, {"range": (0.1, 0.3), "dtype": brain})
    yield "bfloat16 by extremes", Histogram(brain, {"range_of": np.array([0.1, 0.3], brain)})
    yield "a constant by extremes", Histogram("float32", {"range_of": np.float32([0.7])})
    start = {"counts": [2**40, 0, 1], "outliers": (2**33, 1, 2)}
    yield "from large counts", Histogram("float64", {"range": (1, 2), "dtype": float, **start})


RECIPES = {
    **{f"confusion {name}": recipe for name, recipe in confusions()},
    **{f"histogram {name}": recipe for name, recipe in histograms()},
}
