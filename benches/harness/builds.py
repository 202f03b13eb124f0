"""Builds the libraries that the harness loads."""

from __future__ import annotations

import json
import os
import subprocess
import tomllib
from importlib import metadata
from pathlib import Path

BENCHES = Path(__file__).resolve().parents[1]

# The environment variables that give worker processes the libraries' paths.
PEER_LIBRARY = "TWINOPS_BENCH_PEER_LIBRARY"
BASELINE_LIBRARY = "TWINOPS_BENCH_BASELINE_LIBRARY"
NATIVE_FOLDER = "TWINOPS_BENCH_NATIVE_FOLDER"


def twinops_version() -> str:
    manifest = tomllib.loads((BENCHES.parent / "Cargo.toml").read_text())
    return str(manifest["workspace"]["package"]["version"])


def peer_library(prebuilt: Path | None) -> Path:
    """The path of benches/peer's library, which cargo builds unless it is `prebuilt`."""
    return _existing(prebuilt) if prebuilt else _cargo_build("--features=cuda")


def baseline_library(prebuilt: Path | None) -> Path:
    """The same for all of this CPU's instructions. Only its ndarray loops are used."""
    if prebuilt:
        return _existing(prebuilt)
    return _cargo_build("--target-dir=target/native", RUSTFLAGS="-C target-cpu=native")


def _existing(library: Path) -> Path:
    if not library.is_file():
        raise SystemExit(f"there is no library at {library}")
    return library.resolve()


def _cargo_build(option: str, **variables: str) -> Path:
    command = ["cargo", "build", "--release", "--package=twinops-bench-peer", option]
    command.append("--message-format=json-render-diagnostics")
    env = os.environ | variables
    lines = subprocess.check_output(command, cwd=BENCHES.parent, env=env, text=True).splitlines()
    artifacts = [message for message in map(json.loads, lines) if "filenames" in message]
    return next(
        Path(a["filenames"][0]) for a in artifacts if a["target"]["name"] == "twinops_bench_peer"
    )


def cub_builds() -> dict[str, list[str]]:
    """nvcc's further flags for the toolkit's CUB, and for the cuda-cccl wheel's if it is there."""
    builds: dict[str, list[str]] = {"toolkit": []}
    for wheel in metadata.distributions(name="cuda-cccl"):
        builds["cccl"] = [f"-I{wheel.locate_file('cuda/cccl/headers/include')}"]
    return builds


def start_nvcc(folder: Path) -> list[subprocess.Popen[bytes]]:
    command = ["nvcc", "-O3", "-std=c++17", "-arch=native", "-shared", "-Xcompiler=-fPIC"]
    source = BENCHES / "harness/peers/cub.cu"
    return [
        subprocess.Popen([*command, *flags, source, "-o", folder / f"{build}.so"])
        for build, flags in cub_builds().items()
    ]
