"""Summing accumulators over the processes of `torch.distributed`."""

from functools import reduce
from importlib import import_module
from typing import Any, TypeVar

Accumulator = TypeVar("Accumulator")


def all_reduce(accumulator: Accumulator, group: Any = None) -> Accumulator:
    """A new accumulator with the exact sum of every process's, on this one's device.

    Every process of the group must call it. The given one is left as it is, so it can go on
    counting and be summed again.
    """
    distributed: Any = import_module("torch.distributed")
    own: Any = accumulator
    has_device = hasattr(own, "device")
    parts: list[Any] = [None] * distributed.get_world_size(group)
    distributed.all_gather_object(parts, own.to("cpu") if has_device else own, group)
    total = reduce(lambda total, part: total.merge(part), parts)
    result: Accumulator = total.to(own.device) if has_device else total
    return result
