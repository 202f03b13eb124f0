"""The series of the sweep. Along each, one thing changes."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from harness.sweep.points import (
    broadcast,
    confusion,
    gather,
    hamming,
    hamming_pairs,
    hamming_rows,
    histogram,
    varied,
)
from harness.workloads import Spec, is_float

Form = Callable[..., Spec]  # From a size in bytes and any other arguments of its op.

DTYPES = ("bool", "i8", "u8", "i16", "u16", "f16", "bf16", "i32", "u32", "f32", "i64", "u64", "f64")
LABELS = [dtype for dtype in DTYPES if not is_float(dtype)]
INTS = LABELS[1:]
NO_WIDER_THAN_F32 = (*DTYPES[:7], "f32")
SHORT_ROWS = sorted({2**k + near for k in range(1, 11) for near in (-1, 0, 1)})
ROWS = [*SHORT_ROWS, 1 << 11, 1 << 12, 1 << 14, 1 << 16, 1 << 18]
SOME_ROWS = [3, 4, 33, 64, 255, 256, 1000, 1025, 4096]
MOST_BINS, MOST_CLASSES = 1 << 22, 1 << 13
SWITCHES_PER_GAP = 3  # Where kernels alternate, as they may with alignment, the search stops.

FORMS: dict[str, Form] = {
    "histogram f32": histogram,
    "histogram u8": partial(histogram, dtype="u8"),
    "histogram f16, no range": partial(histogram, dtype="f16", bins=2048, ranged=False),
    "histogram f32, 65536 bins": partial(histogram, bins=1 << 16),
    "histogram f32, 2^20 bins": partial(histogram, bins=1 << 20),
    "confusion i64": confusion,
    "confusion i64, 1000 classes": partial(confusion, classes=1000),
    "confusion u8, 150 classes": partial(confusion, dtype="u8", classes=150),
    "gather rows": gather,
    "gather scalars": partial(gather, row=1),
    "hamming": hamming,
    "hamming rows": hamming_rows,
    "hamming pairs": hamming_pairs,
    "broadcast f32": broadcast,
    "broadcast u8 row": partial(broadcast, dtype="u8", y="row"),
}


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Any]
    workload: Callable[[Any], Spec]
    # Whether to look between the points, which are ints, for where the kernels change.
    has_switches: bool = False
    # Whether each point is compared with the first, and not with the one before it.
    has_baseline: bool = False


def doublings(last: int) -> list[int]:
    return [1 << k for k in range(last.bit_length())]


def half_steps(last: int) -> list[int]:
    return sorted({*doublings(last), *(3 * n for n in doublings(last // 4))})


def all_series(size: int, largest: int) -> Iterator[Series]:
    """`largest` ends the series over sizes, and `size` is that of every other point."""

    def along(name: str, form: Form, argument: str, values: Sequence[Any], **fixed: Any) -> Series:
        def workload(value: Any) -> Spec:
            return form(size, **fixed, **{argument: value})

        return Series(f"{name}: {argument}", values, workload, argument in ("bins", "classes"))

    for name, form in FORMS.items():
        yield Series(f"{name}: KB", doublings(largest >> 10), partial(_of_kilobytes, form), True)
        cases = variants(form, size)
        yield Series(f"{name}: variants", list(cases), cases.__getitem__, has_baseline=True)

    yield along("histogram f32", histogram, "bins", half_steps(MOST_BINS))
    yield along("histogram f32, constant", _constant(histogram), "bins", doublings(MOST_BINS))
    for dtype in ("u8", "f16", "i32", "f64"):
        yield along(f"histogram {dtype}", histogram, "bins", doublings(MOST_BINS), dtype=dtype)
    classes = doublings(MOST_CLASSES)
    yield along("confusion i64", confusion, "classes", half_steps(MOST_CLASSES))
    yield along("confusion u8", confusion, "classes", half_steps(256), dtype="u8")
    yield along("confusion i64, constant", _constant(confusion), "classes", classes)
    yield along("confusion i64, unrelated", confusion, "classes", classes, related=False)
    yield along("confusion i64, weighted", confusion, "classes", classes, weights="f32")

    yield along("histogram", histogram, "dtype", DTYPES)
    yield along("histogram, no range", histogram, "dtype", DTYPES, ranged=False)
    yield along("confusion", confusion, "dtype", LABELS)
    yield along("confusion, i64 predictions", confusion, "dtype", LABELS, predicted="i64")
    yield along("confusion i64", confusion, "weights", DTYPES)
    yield along("gather rows", gather, "dtype", DTYPES)
    yield along("gather scalars", gather, "dtype", DTYPES, row=1, index="i32")
    for name in ("hamming", "hamming rows", "hamming pairs"):
        yield along(name, FORMS[name], "dtype", INTS)
    yield along("broadcast add", broadcast, "dtype", DTYPES[1:])
    yield along("broadcast greater", broadcast, "dtype", DTYPES, y="row", function="greater")
    yield along("broadcast with f32", broadcast, "dtype", NO_WIDER_THAN_F32, wider="f32")

    for dtype in ("u8", "f32"):
        yield along(f"gather {dtype}", gather, "row", ROWS, dtype=dtype)
    yield along("gather transposed", gather, "row", doublings(1 << 12), transposed=True)
    yield along("hamming rows", hamming_rows, "row", ROWS)
    yield along("hamming rows of both", hamming_rows, "row", ROWS, one_query=False)
    yield along("hamming pairs", hamming_pairs, "row", SHORT_ROWS)
    yield along("hamming pairs", hamming_pairs, "queries", doublings(1 << 16))
    for y in ("row", "column", "transposed"):
        yield along(f"broadcast f32 {y}", broadcast, "row", ROWS, y=y)
    for dtype, y in itertools.product(("u8", "f16"), ("row", "column", "transposed")):
        yield along(f"broadcast {dtype} {y}", broadcast, "row", SOME_ROWS, dtype=dtype, y=y)


def _of_kilobytes(form: Form, kilobytes: int) -> Spec:
    return form(kilobytes << 10)


def _constant(form: Form) -> Form:
    return lambda *args, **kwargs: _ordered(form(*args, **kwargs), "constant")


def _ordered(spec: Spec, order: str) -> Spec:
    """A gather's source stays random, so that its check means something."""
    return varied(spec, set(spec["inputs"]) - {"source"}, order=order)


def variants(form: Form, size: int) -> dict[str, Spec]:
    plain = form(size)
    operands = [*plain["inputs"], "output"]
    return {
        "plain": plain,
        "odd length": form(size - 1),
        **{f"misaligned {name}": varied(plain, [name], offset=1) for name in operands},
        "all misaligned": varied(plain, operands, offset=1),
        **{order: _ordered(plain, order) for order in ("constant", "sorted")},
    }


def beside_switches(points: Sequence[int], kernels: Callable[[int], object]) -> list[int]:
    """The values, other than `points`, that lie next to a change of kernels between them."""
    found: set[int] = set()
    for start, end in itertools.pairwise(points):
        low = start
        for _ in range(SWITCHES_PER_GAP):
            if kernels(low) == kernels(end):
                break
            high = end
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if kernels(middle) == kernels(low) else (low, middle)
            found |= {low, high}
            low = high
    return sorted(found - set(points))
