"""The documentation's snippets and the example."""

import doctest
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

ROOT = Path(__file__).parents[2]


def test_the_page() -> None:
    page = (ROOT / "docs/python.md").read_text().replace("```", "")
    snippets = doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(snippets)
    assert attempted > 0
    assert failed == 0


def test_the_dask_example() -> None:
    pytest.importorskip("distributed")
    path = str(ROOT / "python/examples/evaluate_with_dask.py")
    example = runpy.run_path(path)
    chunks = map(example["load"], range(example["CHUNKS"]))
    masks, scores = map(np.concatenate, zip(*chunks, strict=True))
    labels = range(example["CLASSES"])
    expected = confusion_matrix(masks.ravel(), scores.argmax(1).ravel(), labels=labels)
    assert str(expected) in subprocess.check_output([sys.executable, path], text=True, timeout=300)


def test_the_dask_search() -> None:
    pytest.importorskip("distributed")
    path = str(ROOT / "python/examples/search_with_dask.py")
    example = runpy.run_path(path)
    codes = np.concatenate([*map(example["load"], range(example["SHARDS"]))])
    distances = np.bitwise_count(example["load"](4)[:2, None] ^ codes).sum(-1)
    expected = np.argsort(distances, stable=True)[:, : example["K"]]
    assert str(expected) in subprocess.check_output([sys.executable, path], text=True, timeout=300)
