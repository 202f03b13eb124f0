"""twinops, through the C interface of benches/peer. This module needs no PyTorch."""

from __future__ import annotations

import ctypes
import functools
import json
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from ctypes import c_bool, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any, TypeVar

from harness.builds import BASELINE_LIBRARY, PEER_LIBRARY
from harness.records import Record
from harness.workloads import Spec

T = TypeVar("T")

BODY = ctypes.CFUNCTYPE(None)
SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "peer_text": (c_char_p, []),
    "peer_open_cpu": (c_void_p, []),
    "peer_open_cuda": (c_void_p, [c_void_p]),
    "peer_synchronize": (c_bool, [c_void_p]),
    "peer_release_memory": (None, [c_void_p]),
    "peer_prepare": (c_void_p, [c_void_p, c_char_p]),
    "peer_prepare_ndarray": (c_void_p, [c_char_p]),
    "peer_run": (c_bool, [c_void_p]),
    "peer_collect": (c_bool, [c_void_p]),
    "peer_trace": (c_bool, [c_void_p]),
    "peer_free": (None, [c_void_p]),
    "peer_with_deferred_checks": (c_bool, [BODY]),
    "peer_with_threads": (c_bool, [c_size_t, BODY]),
}


class TwinopsError(Exception):
    pass


@functools.cache
def _library(build: str = PEER_LIBRARY) -> ctypes.CDLL:
    library = ctypes.CDLL(os.environ[build])
    for name, (result, arguments) in SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def _last_error(build: str) -> TwinopsError:
    return TwinopsError(_library(build).peer_text().decode())


def _checked(result: T, build: str = PEER_LIBRARY) -> T:
    if not result:
        raise _last_error(build)
    return result


@dataclass(frozen=True)
class Trace:
    """The kernels that one call launched, and the bytes of each allocation from the driver."""

    launches: list[Record]
    allocations: list[int]


def kernel_names(launches: list[Record]) -> list[str]:
    """Without repeats, so that work split into more launches is still the same strategy."""
    return list(dict.fromkeys(launch["kernel"] for launch in launches))


class Prepared:
    """An op bound to its operands. Calling it runs the op and returns `result`."""

    def __init__(self, handle: int, result: Any, build: str) -> None:
        self.handle = c_void_p(handle)
        self.result = result
        self._build = build
        self._run = _library(build).peer_run

    def __call__(self) -> Any:
        if not self._run(self.handle):
            raise _last_error(self._build)
        return self.result

    def collect(self) -> None:
        """Brings `result` up to date, for an op that has no output to write to."""
        _checked(_library(self._build).peer_collect(self.handle), self._build)

    def trace(self) -> Trace:
        _checked(_library(self._build).peer_trace(self.handle), self._build)
        events = json.loads(_library(self._build).peer_text())
        return Trace(events["launches"], [int(event["bytes"]) for event in events["allocations"]])


@contextmanager
def _prepared(handle: int, result: Any, build: str = PEER_LIBRARY) -> Iterator[Prepared]:
    call = Prepared(_checked(handle, build), result, build)
    try:
        yield call
    finally:
        _library(build).peer_free(call.handle)


class Device:
    """A twinops device, which stays open until the process ends."""

    def __init__(self, kind: str, stream: int = 0) -> None:
        library = _library()
        opened = library.peer_open_cpu() if kind == "cpu" else library.peer_open_cuda(stream)
        self._handle = _checked(opened)

    def prepare(self, request: Spec, result: Any = None) -> AbstractContextManager[Prepared]:
        """Binds the op of a request, as peer/src/request.rs defines it."""
        handle = _library().peer_prepare(self._handle, json.dumps(request).encode())
        return _prepared(handle, result)

    def synchronize(self) -> None:
        _checked(_library().peer_synchronize(self._handle))

    def release_memory(self) -> None:
        _library().peer_release_memory(self._handle)


def prepare_ndarray(request: Spec, result: Any) -> AbstractContextManager[Prepared]:
    handle = _library(BASELINE_LIBRARY).peer_prepare_ndarray(json.dumps(request).encode())
    return _prepared(handle, result, BASELINE_LIBRARY)


def with_deferred_checks(body: Callable[[], T]) -> T:
    return _called_back(_library().peer_with_deferred_checks, body)


def with_threads(threads: int, body: Callable[[], T]) -> T:
    """Runs `body` in a rayon pool of that size."""
    return _called_back(functools.partial(_library().peer_with_threads, threads), body)


def _called_back(scope: Callable[[Any], bool], body: Callable[[], T]) -> T:
    """Runs `body` within a Rust scope, which no exception can pass through."""
    outcome: Future[T] = Future()

    def callback() -> None:
        try:
            outcome.set_result(body())
        except BaseException as error:
            outcome.set_exception(error)

    _checked(scope(BODY(callback)))
    return outcome.result()
