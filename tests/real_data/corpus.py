"""English sentences that need no download: those in the docstrings of three installed packages."""

import re
from importlib.metadata import files

import numpy as np

SENTENCE = re.compile(r"\b[A-Z][a-z]+(?: [a-z]+,?){6,20}\.")


def sentences(count: int) -> list[str]:
    found = set()
    for package in ("numpy", "torch", "scikit-learn"):
        for file in files(package) or []:
            if file.suffix == ".py":
                found.update(SENTENCE.findall(" ".join(file.read_text().split())))
    return list(map(str, np.random.default_rng(0).permutation(sorted(found))[:count]))
