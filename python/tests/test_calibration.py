"""Quantiles and thresholds of a trained network's activations, against plain NumPy."""

import pickle
import warnings

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

import plain_clipping
import twinops


@pytest.fixture(scope="module")
def activations():
    x, y = load_digits(return_X_y=True)
    with warnings.catch_warnings(action="ignore"):
        model = MLPClassifier(16, max_iter=30, random_state=0).fit(x, y)
    return x @ model.coefs_[0] + model.intercepts_[0]


def seen(batches, axis=None):
    totals = twinops.QuantileAccumulator(channel_axis=axis)
    for batch in batches:
        totals.update(batch)
    return totals


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("floor", [-np.inf, 0], ids=["linear", "relu"])
def test_thresholds_of_16_bits_are_numpys(activations, bits, floor):
    x = np.maximum(activations, floor).astype(np.float16)
    totals = seen(np.array_split(x, 5))
    expected = np.percentile(np.abs(x).astype(float), 99.9)
    assert totals.threshold("percentile", percentile=99.9) == pytest.approx(expected, 1e-12)
    assert totals.threshold("mse", bits=bits) == pytest.approx(
        plain_clipping.by_squared_error(x, bits), 1e-12
    )
    assert totals.threshold("entropy", bits=bits) == plain_clipping.by_entropy(x, bits)


def test_each_channel_is_calibrated_apart(activations):
    x = activations.astype(np.float16)
    expected = [plain_clipping.by_squared_error(column, 4) for column in x.T]
    np.testing.assert_allclose(seen([x], -1).threshold("mse", bits=4), expected, 1e-12)


@pytest.mark.parametrize("axis", [None, 1])
def test_wide_values_are_within_the_stated_error_in_any_order(activations, axis):
    x, levels = np.abs(activations), [0, 0.1, 0.5, 0.999, 1]
    whole, shuffled = seen([x], axis), np.random.default_rng(0).permutation(x)
    parts = pickle.loads(pickle.dumps(seen([shuffled[:7]], axis))).merge(seen([shuffled[7:]], axis))
    assert pickle.dumps(parts) == pickle.dumps(whole)
    assert whole.relative_error < (2**-7.9 if axis else 2**-10.9)
    expected = np.quantile(x, levels, axis and 0)
    np.testing.assert_allclose(whole.quantiles(levels), expected, whole.relative_error)
