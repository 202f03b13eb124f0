"""What the tests share."""

import subprocess
import sys
from textwrap import dedent
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

INTS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
DTYPES = ["bool", *INTS, *FLOATS]
SHAPES = hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=5)


def misaligned(array: Any) -> Any:
    copy = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def read_only(array: Any) -> Any:
    return np.broadcast_to(array, array.shape)


LAYOUTS = [
    lambda array: array,
    lambda array: array.copy(order="F"),
    lambda array: np.flip(np.flip(array).copy()),
    lambda array: np.stack([array, array], axis=-1)[..., 1],
    lambda array: array.astype(array.dtype.newbyteorder()),
    misaligned,
    read_only,
]


@st.composite
def arrays(draw: st.DrawFn, dtypes: list[str], shape: Any = SHAPES, elements: Any = None) -> Any:
    """An array of one of the dtypes, laid out in any way."""
    array = draw(hnp.arrays(draw(st.sampled_from(dtypes)), shape, elements=elements))
    return draw(st.sampled_from(LAYOUTS))(array)


def assert_same(found: Any, expected: Any) -> None:
    """In type, dtype, shape and value."""
    assert type(found) is type(expected)
    np.testing.assert_array_equal(found, expected, strict=True)


def run_python(program: str) -> str:
    """What a program prints in a process of its own, which must end well."""
    command = [sys.executable, "-c", dedent(program)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout
