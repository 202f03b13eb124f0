"""Where a call goes: straight to the native module, or into the graph that PyTorch is tracing."""

import operator
from sys import modules
from typing import Any

from . import _native


def is_compiling() -> bool:
    compiler = modules.get("torch.compiler")
    return compiler is not None and getattr(compiler, "is_compiling", bool)()


def ops() -> Any:
    """A module with the native ops' signatures."""
    # Without PyTorch, this spares a call.
    if "torch.compiler" in modules and is_compiling():
        from . import _traced

        return _traced
    return _native


def untraced() -> Any:
    """An `operator.call` for what no graph of PyTorch's can hold."""
    return ops().call if is_compiling() else operator.call
