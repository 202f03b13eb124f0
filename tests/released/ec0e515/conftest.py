"""The small files that the command is run on."""

import struct
import zlib
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

VALUES = np.float32([[0.5, 1.0, 1.5], [3.0, 2.5, 0.0]])
ARRAYS = {
    "values": VALUES,
    "outliers": np.float64([np.nan, -1, -2, 0.5, 7, 8, 9]),
    "labels": np.int64([0, 0, 1, 1, 1]),
    "predictions": np.int64([0, 1, 1, 1, 0]),
    "voids": np.int64([0, -100, 1, 1, 1]),
    "weights": np.float32([0.5, 1, 2, 4, 8]),
    "scores": np.float32([[2, 1], [1, 2], [1, 2], [1, 2], [2, 1]]),
    "codes": np.uint8([[0, 0], [255, 1], [3, 0]]),
    "queries": np.uint8([[1, 0], [255, 3]]),
    "query": np.uint8([255, 3]),
    "indices": np.int64([[1], [0]]),
}


def save_grey_png(path, rows):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(b"".join(bytes([0, *row]) for row in rows))
    path.parent.mkdir()
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, pixels, b"IEND"])))


@pytest.fixture
def among_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, array in ARRAYS.items():
        np.save(name, array)
    save_file({"b": np.int8([0, 4, 4]), "a": VALUES}, "model.safetensors")
    save_file({"brain": VALUES.astype(ml_dtypes.bfloat16)}, "brain.safetensors")
    np.savez("with_text", b=np.array(["no", "numbers"]), a=VALUES)
    pets = "truth,guess\ncat,cat\ncat,dog\ndog,dog\ndog,dog\ndog,cat\n"
    Path("pets.csv").write_text(pets)
    Path("pets.tsv").write_text(pets.replace(",", "\t"))
    save_grey_png(Path("truth/mask.png"), [[0, 0, 1, 1, 1]])
    save_grey_png(Path("guess/mask.png"), [[0, 1, 1, 1, 0]])
