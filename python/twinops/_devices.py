"""The devices, each opened once."""

import re

from . import _native

CPU = _native.Device(None)
_gpus: dict[int, _native.Device] = {}


def gpu(ordinal: int) -> _native.Device:
    return _gpus.get(ordinal) or _gpus.setdefault(ordinal, _native.Device(ordinal))


def named(device: object) -> _native.Device:
    """The device whose name is `str(device)`, so that a `torch.device` will do."""
    if str(device) == "cpu":
        return CPU
    if match := re.fullmatch(r"cuda(?::([0-9]{1,4}))?", str(device)):
        return gpu(int(match[1] or 0))
    raise ValueError(f"the device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")


def devices() -> list[str]:
    """The names of this machine's devices: "cpu", then "cuda:0" and so on."""
    return ["cpu", *(f"cuda:{ordinal}" for ordinal in range(_native.Device.count_gpus()))]


def release_memory() -> None:
    """Gives the GPU memory of dropped results back to the driver, for other libraries to use."""
    for device in list(_gpus.values()):
        device.release_memory()
