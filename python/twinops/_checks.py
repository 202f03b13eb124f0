"""Errors in the data on a GPU, raised later than the call so that the host need not wait."""

from collections.abc import Iterator
from contextlib import contextmanager

from . import _native
from ._dispatch import is_compiling


@contextmanager
def defer_checks() -> Iterator[None]:
    """Within the block, on this thread, GPU ops do not wait for their checks of the data.

    The first bad index, label, range or exponent is raised when the block ends, or by `check()` or
    an op that has to wait anyway. Results that follow a failed op are unspecified.
    """
    # A traced graph runs later, and its checks go wherever those of its caller do.
    if is_compiling():
        yield
        return
    _native.begin_deferring()
    try:
        yield
    finally:
        _native.end_deferring()


def check() -> None:
    """Raises the first error of this thread's deferred checks, or of the replays of CUDA graphs.

    It waits for those checks, and once any op has been captured, for the current stream.
    """
    _native.check()
