"""Generates a workload's inputs, with the same values on every device."""

from __future__ import annotations

import functools
import math
import operator

import torch
from torch import Tensor

from harness.bits import distances
from harness.workloads import Spec

# PyTorch has few operations on wide unsigned types, so their bits are held in the signed ones.
DTYPES = {
    "bool": torch.bool,
    "i8": torch.int8,
    "u8": torch.uint8,
    "i16": torch.int16,
    "u16": torch.int16,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i32": torch.int32,
    "u32": torch.int32,
    "f32": torch.float32,
    "i64": torch.int64,
    "u64": torch.int64,
    "f64": torch.float64,
}

SECOND_STREAM = 1000  # Added to a seed where a distribution needs a second random stream.
# Elements handled at a time. That bounds the temporaries, and on the CPU keeps them in the cache.
CHUNK = {"cuda": 1 << 26, "cpu": 1 << 20}


def generate(spec: Spec, device: str) -> dict[str, Tensor]:
    """The storage of each of the workload's inputs, by name."""
    storage: dict[str, Tensor] = {}
    for name, input_spec in spec["inputs"].items():
        storage[name] = _generate(input_spec, storage, device)
    return storage


def _signed(value: int) -> int:
    return value - (1 << 64) if value >> 63 else value


def _shift_right(z: Tensor, bits: int) -> Tensor:
    return (z >> bits) & ((1 << (64 - bits)) - 1)


def _splitmix64(seed: int, i: Tensor) -> Tensor:
    z = (i + 1) * _signed(0x9E3779B97F4A7C15) + seed
    z = (z ^ _shift_right(z, 30)) * _signed(0xBF58476D1CE4E5B9)
    z = (z ^ _shift_right(z, 27)) * _signed(0x94D049BB133111EB)
    return z ^ _shift_right(z, 31)


def _unit(seed: int, i: Tensor) -> Tensor:
    return _shift_right(_splitmix64(seed, i), 11).double() * 2.0**-53


def _below(seed: int, i: Tensor, high: int | Tensor) -> Tensor:
    return (_shift_right(_splitmix64(seed, i), 32) * high) >> 32


def _values(spec: Spec, i: Tensor, earlier: dict[str, Tensor]) -> Tensor:
    """The elements at positions `i` of an input whose elements depend only on their position."""
    d, seed = spec["distribution"], spec["seed"]
    match d["kind"]:
        case "constant":
            return torch.full_like(i, d["value"], dtype=torch.float64)
        case "uniform":
            unit = _shift_right(_splitmix64(seed, i), 40).double() * 2.0**-24
            return (d["low"] + (d["high"] - d["low"]) * unit).float()
        case "normal":
            radius = torch.sqrt(-2 * torch.log1p(-_unit(seed, i)))
            value = radius * torch.cos(2 * math.pi * _unit(seed + SECOND_STREAM, i))
            return value if spec["dtype"] == "f64" else value.float()
        case "normal_with_nan":
            normal = _values({**spec, "distribution": {"kind": "normal"}}, i, earlier)
            return normal.masked_fill(_unit(seed + 2 * SECOND_STREAM, i) < d["nan"], math.nan)
        case "scores":
            classes, pixels = spec["shape"][1], math.prod(spec["shape"][2:])
            plane = i // pixels
            label = earlier["labels"].view(-1)[plane // classes * pixels + i % pixels]
            uniform = {**spec, "distribution": {"kind": "uniform", "low": 0.0, "high": 1.0}}
            return _values(uniform, i, earlier) + d["lead"] * (label == plane % classes)
        case "integers":
            return _below(seed, i, d["high"])
        case "runs":
            block = i // d["block"]
            past_cut = i % d["block"] >= _below(seed + SECOND_STREAM, block, d["block"])
            return _below(seed, block + past_cut, d["high"])
        case "noisy_labels":
            block = i // d["block"]
            agrees = _unit(seed + SECOND_STREAM, block) < d["agree"]
            return torch.where(agrees, earlier["labels"][i], _below(seed, block, d["high"]))
        case "coordinates":
            extents = torch.tensor(d["extents"], device=i.device)
            return _below(seed, i, extents[i % len(extents)])
    raise ValueError(f"unknown distribution {d['kind']!r}")


def _bits(seed: int, shape: list[int], dtype: torch.dtype, device: str) -> Tensor:
    count = math.prod(shape)
    words = torch.arange(math.ceil(count * dtype.itemsize / 8), device=device)
    return _splitmix64(seed, words).view(dtype)[:count].reshape(shape)


def _around_point(spec: Spec, device: str) -> Tensor:
    d, shape, dtype = spec["distribution"], spec["shape"], DTYPES[spec["dtype"]]
    point = _bits(d["point"], shape[1:], dtype, device)
    if d["kind"] == "near":
        seeds = (spec["seed"] + i * SECOND_STREAM for i in range(d["rarity"]))
        flips = (_bits(seed, shape, dtype, device) for seed in seeds)
        return point ^ functools.reduce(operator.and_, flips)
    rows = _bits(spec["seed"], shape, dtype, device)
    return rows[distances(rows, point).argsort(descending=True, stable=True)]


def _generate(spec: Spec, earlier: dict[str, Tensor], device: str) -> Tensor:
    d, shape, dtype = spec["distribution"], spec["shape"], DTYPES[spec["dtype"]]
    count = math.prod(shape)
    if d["kind"] == "bits":
        return _bits(spec["seed"], shape, dtype, device)
    if d["kind"] in ("near", "far_to_near"):
        return _around_point(spec, device)
    if d["kind"] == "distinct":
        i = torch.arange(math.prod(shape[:-2]) * d["high"], device=device)
        keys = _shift_right(_splitmix64(spec["seed"], i), 1).reshape(-1, d["high"])
        chosen = keys.argsort(dim=1, stable=True)[:, : shape[-2]]
        return chosen.to(dtype).contiguous().reshape(shape)
    flat = torch.empty(count, dtype=dtype, device=device)
    for start in range(0, count, CHUNK[device]):
        stop = min(start + CHUNK[device], count)
        flat[start:stop] = _values(spec, torch.arange(start, stop, device=device), earlier)
    return flat.reshape(shape)
