"""The other libraries' best ways to do the work in `families.py`, on the same memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from harness.wheel.libraries import Library

Calls = dict[str, Callable[[], Any]]


class Peers:
    """PyTorch, and CuPy on a GPU or NumPy and boost-histogram on the CPU."""

    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu, self.name = on_gpu, "cupy" if on_gpu else "numpy"
        self.torch: Any = import_module("torch")
        self.xp: Any = import_module(self.name)

    def both(
        self,
        in_arrays: Callable[..., Any] | None,
        in_torch: Callable[..., Any] | None,
        *arrays: Any,
    ) -> Calls:
        calls: Calls = {}
        if in_arrays:
            calls[self.name] = partial(in_arrays, *map(self.xp.asarray, arrays))
        if in_torch:
            calls["torch"] = partial(in_torch, *map(self.torch.as_tensor, arrays))
        return calls

    def compiled(self, function: Callable[..., Any], *arrays: Any) -> Calls:
        return (
            {"torch.compile": partial(self.torch.compile(function, dynamic=False), *arrays)}
            if self.on_gpu
            else {}
        )

    def boost(
        self, axes: Callable[[Any], list[Any]], coordinates: list[Any], weights: Any = None
    ) -> Calls:
        if self.on_gpu:
            return {}
        boost: Any = import_module("boost_histogram")

        def fill(threads: int | None) -> Any:
            histogram = boost.Histogram(*axes(boost.axis))
            return histogram.fill(*coordinates, weight=weights, threads=threads).view()

        threads = self.torch.get_num_threads()
        return {
            "boost-histogram": partial(fill, None),
            "boost-histogram, threads": partial(fill, threads),
        }

    def tally(self, cells: Any, count: int) -> Any:
        totals = self.torch.zeros(count, dtype=self.torch.int32, device=cells.device)
        return totals.index_add_(
            0, cells.ravel(), self.torch.ones_like(cells, dtype=totals.dtype).ravel()
        )

    def bincount(self, cells: int, x: Any, *weights: Any) -> Calls:
        each = (partial(library.bincount, minlength=cells) for library in (self.xp, self.torch))
        calls = self.both(next(each), next(each), x, *weights)
        if weights:
            added = self.both(
                None, lambda x, w: w.new_zeros(cells).index_add_(0, x, w), x, *weights
            )
            calls["torch index_add_"] = added["torch"]
        return calls | self.boost(lambda axis: [axis.Integer(0, cells)], [x], *weights)

    def histogram(self, bins: int, x: Any, weights: Any) -> Calls:
        calls = self.both(
            lambda x, w: self.xp.histogram(x, bins, (0, 1), weights=w)[0],
            lambda x, w: self.torch.bincount((x * bins).int(), w, bins),
            x,
            weights,
        )
        return calls | self.boost(lambda axis: [axis.Regular(bins, 0, 1)], [x], weights)

    def confusion(self, classes: int, *arrays: Any) -> Calls:
        def by(library: Any) -> Callable[..., Any]:
            return lambda a, b, w: library.bincount(a * classes + b, w, classes**2)

        return self.both(by(self.xp), by(self.torch), *arrays)

    def uneven(self, x: Any, edges: Any) -> Calls:
        calls = self.both(
            lambda x, e: self.xp.histogram(x, e)[0],
            lambda x, e: self.torch.bincount(self.torch.bucketize(x, e, out_int32=True)),
            x,
            edges,
        )
        return calls | self.boost(lambda axis: [axis.Variable(edges)], [x])

    def plane(self, bins: int, x: Any, y: Any) -> Calls:
        def in_torch(x: Any, y: Any) -> Any:
            return self.tally((x * bins).int() * bins + (y * bins).int(), bins**2)

        calls = self.both(
            lambda x, y: self.xp.histogram2d(x, y, bins, [(0, 1)] * 2)[0], in_torch, x, y
        )
        return (
            calls
            | self.compiled(in_torch, x, y)
            | self.boost(lambda axis: [axis.Regular(bins, 0, 1)] * 2, [x, y])
        )

    def slices(self, bins: int, table: Any, axis: int) -> Calls:
        count = table.shape[1 - axis]

        def in_torch(x: Any) -> Any:
            firsts = self.torch.arange(count, dtype=self.torch.int32, device=x.device) * bins
            return self.tally((x * bins).int() + firsts.unsqueeze(axis), count * bins)

        return self.both(None, in_torch, table) | self.compiled(in_torch, table)

    def scatter(self, data: Any, rows: Any, updates: Any) -> Calls:
        def in_arrays(data: Any, rows: Any, updates: Any) -> Any:
            result = data.copy()
            self.xp.add.at(result, rows, updates)
            return result

        return self.both(in_arrays, lambda d, i, u: d.index_add(0, i, u), data, rows, updates)

    def median(self, x: Any) -> Calls:
        return self.both(self.xp.median, self.torch.median, x)

    def cast(self, x: Any, dtype: str) -> Calls:
        return self.both(lambda x: x.astype(dtype), lambda x: x.to(getattr(self.torch, dtype)), x)

    def take(self, table: Any, rows: Any) -> Calls:
        return self.both(lambda x, i: x.take(i, 0), lambda x, i: x.index_select(0, i), table, rows)

    def reduce(self, name: str, table: Any, axis: int | None) -> Calls:
        in_torch = getattr(self.torch, "amax" if name == "max" else name)
        over = {} if axis is None else {"dim": axis}
        calls = self.both(
            partial(getattr(self.xp, name), axis=axis), partial(in_torch, **over), table
        )
        # NumPy adds halves as halves, which is no reference.
        return dict(reversed(calls.items()))


def of(library: Library) -> Peers:
    return Peers(library.on_gpu)
