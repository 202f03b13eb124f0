"""Writes cases.txt from numpy.packbits.

A case is four lines: the dtype, the shape, the input's bytes and the packed bytes.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def floats(dtype: type[np.floating[Any]]) -> NDArray[Any]:
    info = np.finfo(dtype)
    sizes = np.array([0, info.smallest_subnormal, 1, info.max, np.inf, np.nan], dtype)
    return np.concatenate([sizes, -sizes])


def ints(dtype: type[np.integer[Any]]) -> NDArray[Any]:
    info = np.iinfo(dtype)
    return np.array([info.min, info.max, 0, 1, info.max // 2 + 1, -1 if info.min else 2], dtype)


def case(values: NDArray[Any]) -> str:
    x = np.random.default_rng(0).permuted(np.tile(values, (2, 2))[:, 1:], axis=1)
    name = "bool" if x.dtype == bool else f"{x.dtype.kind}{8 * x.itemsize}"
    lines = [x.shape, x.tobytes(), np.packbits(x > 0, axis=-1).tobytes()]
    return "\n".join([name, *(" ".join(map(str, line)) for line in lines)])


def main() -> None:
    values = [np.array([True, False, False, True, True])]
    values += [ints(dtype) for dtype in (np.int8, np.uint8, np.int32, np.uint64)]
    values += [floats(dtype) for dtype in (np.float16, np.float32, np.float64)]
    Path(__file__).with_name("cases.txt").write_text("\n\n".join(map(case, values)) + "\n")


if __name__ == "__main__":
    main()
