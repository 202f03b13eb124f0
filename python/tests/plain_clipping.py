"""The clipping thresholds in plain NumPy, from every element."""

import numpy as np


def by_squared_error(x, bits):
    x, steps = np.abs(x).astype(float).ravel(), 2 ** (bits - 1) - 1
    candidates = x.max() * np.cumprod([1] + [255 / 256] * 1200)
    errors = [
        np.sum((x - np.minimum(np.round(x / step), steps) * step) ** 2)
        for step in candidates / steps
    ]
    return candidates[np.argmin(errors)]


def by_entropy(x, bits):
    x, groups = np.abs(x[x != 0]).astype(float), 2 ** (bits - 1)
    bins = np.bincount(np.minimum((x / x.max() * 2048).astype(int), 2047), minlength=2048)
    divergences = {}
    for kept in range(2048, groups - 1, -1):
        if 2 * bins[:kept].sum() < len(x):
            break
        reference = bins[:kept].astype(float)
        reference[-1] += bins[kept:].sum()
        used = reference > 0
        group = np.repeat(np.arange(groups), np.diff(np.arange(groups + 1) * kept // groups))
        shares = np.bincount(group, bins[:kept]) / np.maximum(np.bincount(group, used), 1)
        p, q = reference[used] / len(x), shares[group][used] / bins[:kept].sum()
        with np.errstate(divide="ignore"):
            divergences[kept] = np.sum(p * np.log(p / q))
    return x.max() * min(divergences, key=divergences.get) / 2048
