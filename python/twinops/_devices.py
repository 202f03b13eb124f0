"""The devices, by their names."""

import re

from . import _native

CPU = _native.Device(None)


def named(device: object) -> _native.Device:
    """The device whose name is `str(device)`, so that a `torch.device` will do."""
    if str(device) == "cpu":
        return CPU
    if match := re.fullmatch(r"cuda(?::([0-9]{1,4}))?", str(device)):
        return _native.Device(int(match[1] or 0))
    raise ValueError(f"the device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")


def devices() -> list[str]:
    """The names of this machine's devices: "cpu", then "cuda:0" and so on."""
    return ["cpu", *(f"cuda:{ordinal}" for ordinal in range(_native.Device.count_gpus()))]


def release_memory() -> None:
    """Gives twinops' own unused GPU memory back to the driver, for other libraries to use."""
    _native.release_memory()
