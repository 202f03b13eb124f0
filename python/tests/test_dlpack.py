"""DLPack on the CPU: with a producer made by hand, and with PyTorch and JAX where installed."""

import ctypes
import sys
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

import numpy as np
import pytest

import twinops
from support import DTYPES, assert_same
from twinops import _native

Deleter = ctypes.CFUNCTYPE(None, c_void_p)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
DESCRIPTION: Any = [
    ("data", c_void_p),
    ("device", c_int32),
    ("ordinal", c_int32),
    ("rank", c_int32),
    ("code", c_uint8),
    ("bits", c_uint8),
    ("lanes", c_uint16),
    ("shape", POINTER(c_int64)),
    ("strides", POINTER(c_int64)),
    ("byte_offset", c_uint64),
]


class Legacy(ctypes.Structure):
    _fields_ = (*DESCRIPTION, ("context", c_void_p), ("deleter", Deleter))


class Versioned(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_void_p),
        ("deleter", Deleter),
        ("flags", c_uint64),
        *DESCRIPTION,
    )


def axes(*values: int) -> Any:
    return (c_int64 * len(values))(*values)


class Producer:
    """Lends the int32s 0 to 5 as two rows, with any of the struct's fields changed."""

    def __init__(self, layout: Any = Versioned, **changes: Any) -> None:
        self.memory = np.arange(8, dtype=np.int32)
        self.deletions: list[int] = []
        self.name = b"dltensor" if layout is Legacy else b"dltensor_versioned"
        fields = {"major": 1, "device": 1, "rank": 2, "bits": 32, "lanes": 1, "shape": axes(2, 3)}
        fields |= {"data": self.memory.ctypes.data, "deleter": Deleter(self.deletions.append)}
        self.managed = layout(**fields | changes)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0

    def __dlpack__(self, *, stream: None, **newer: object) -> object:
        if newer and isinstance(self.managed, Legacy):
            raise TypeError("unexpected keyword")
        self.capsule = new_capsule(ctypes.addressof(self.managed), self.name, None)
        return self.capsule

    def assert_returned_once(self) -> None:
        assert self.deletions == [ctypes.addressof(self.managed)]
        assert f'"used_{self.name.decode()}"' in repr(self.capsule)


@pytest.mark.parametrize("layout", [Legacy, Versioned])
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, [[0, 1, 2], [3, 4, 5]]),
        ({"byte_offset": 8, "device": 3}, [[2, 3, 4], [5, 6, 7]]),
        ({"byte_offset": 16, "strides": axes(1, -2)}, [[4, 2, 0], [5, 3, 1]]),
        ({"byte_offset": 8, "strides": axes(0, 2**62 - 1)}, [[2, 1, 0], [2, 1, 0]]),
        ({"byte_offset": 4, "rank": 0, "shape": None}, 1),
        ({"data": None, "shape": axes(0, 3)}, []),
    ],
)
def test_layouts(layout: Any, changes: Any, expected: Any) -> None:
    producer = Producer(layout, **changes)
    assert twinops.add(producer, 0).tolist() == expected
    producer.assert_returned_once()


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"major": 2}, BufferError),
        ({"device": 2}, BufferError),
        ({"rank": -1}, BufferError),
        ({"shape": None}, BufferError),
        ({"shape": axes(2, -3)}, BufferError),
        ({"code": 5, "bits": 64}, TypeError),
        ({"lanes": 2}, TypeError),
        ({"byte_offset": 1}, ValueError),
        ({"data": None}, ValueError),
        ({"shape": axes(2**62, 2**62)}, ValueError),
    ],
)
def test_a_refused_capsule_is_returned(changes: Any, error: type[Exception]) -> None:
    producer = Producer(**changes)
    with pytest.raises(error):
        twinops.min_max(producer)
    producer.assert_returned_once()


def test_a_producer_needs_no_deleter() -> None:
    assert twinops.min_max(Producer(deleter=Deleter())).tolist() == [0, 5]


def test_only_what_is_known_to_be_writable_is_written() -> None:
    ones, out = np.ones((2, 3), np.int32), Producer()
    twinops.add(ones, 8, out=out)
    assert out.memory.tolist() == [9, 9, 9, 9, 9, 9, 6, 7]
    for refused in (Producer(flags=1), Producer(Legacy)):
        with pytest.raises(ValueError, match="read-only"):
            twinops.add(ones, 8, out=refused)


def test_numpy_arrays_are_neither_copied_nor_kept() -> None:
    too_large_to_copy = np.broadcast_to(np.arange(4)[::-1], (2**40, 4))
    references = sys.getrefcount(too_large_to_copy)
    row = twinops.gather_nd(too_large_to_copy, [2**39])
    assert_same(row, np.array([3, 2, 1, 0]))
    assert row.flags.writeable
    assert not row.flags.owndata
    assert sys.getrefcount(too_large_to_copy) == references


def test_a_result_follows_the_array_api() -> None:
    result: Any = _native.Tensor.zeros(_native.Device(None), "int32", [2])
    assert '"dltensor"' in repr(result.__dlpack__())
    assert '"dltensor"' in repr(result.__dlpack__(max_version=(0, 8)))
    assert '"dltensor_versioned"' in repr(result.__dlpack__(max_version=(2, 0)))
    shared = np.from_dlpack(result, device="cpu", copy=False)
    assert np.shares_memory(shared, np.from_dlpack(result))
    assert not np.shares_memory(shared, np.from_dlpack(result, copy=True))
    with pytest.raises(BufferError):
        result.__dlpack__(dl_device=(2, 0))
    with pytest.raises(ValueError, match="no stream"):
        result.__dlpack__(stream=1)


def test_torch() -> None:
    torch = pytest.importorskip("torch")
    for dtype in [*DTYPES, "bfloat16"]:
        x = torch.arange(6).reshape(2, 3).to(getattr(torch, dtype)).T
        torch.testing.assert_close(twinops.gather_nd(x, [[2], [0]]), torch.stack([x[2], x[0]]))
    x = torch.arange(6.0)
    assert twinops.add(np.ones(6, np.float32), x, out=x) is x
    assert x.tolist() == [1, 2, 3, 4, 5, 6]
    assert twinops.add(x[:0], 1).shape == (0,)
    assert twinops.hamming(x.int(), x.int() ^ 3).item() == 12
    totals = twinops.HistogramAccumulator(2, (0, 6), x.dtype, device=x.device)
    totals.update(x)
    assert totals.histogram()[0].tolist() == [2, 4]
    for refused in (torch.ones(2, requires_grad=True), torch.tensor([1j]).conj().imag):
        with pytest.raises(BufferError):
            twinops.add(refused, 1)


def test_jax() -> None:
    jax = pytest.importorskip("jax")
    x = jax.device_put(np.arange(6, dtype=np.float32).reshape(6, 1), jax.devices("cpu")[0])
    for part in (x, x[:0], x[0, 0], x.astype("bfloat16")):
        found = twinops.add(part, part)
        assert isinstance(found, jax.Array)
        assert_same(np.asarray(found), np.asarray(part + part))
    for length in range(1, 9):
        result: Any = _native.Tensor.zeros(_native.Device(None), "int32", [length])
        address = jax.numpy.from_dlpack(result).unsafe_buffer_pointer()
        assert address == np.from_dlpack(result).ctypes.data
    assert twinops.histogram(x, 2)[0].tolist() == [3, 3]
    with pytest.raises(ValueError, match="read-only"):
        twinops.add(x, 1, out=x)
