"""The accumulators and the metrics against NumPy and scikit-learn."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics as reference

import twinops
from support import DTYPES, FLOATS, INTS, arrays, assert_same
from twinops import ConfusionAccumulator, HistogramAccumulator


def through_pickle(value: Any) -> Any:
    return pickle.loads(pickle.dumps(value))


@given(st.lists(st.integers(0, 9), min_size=1, max_size=3), st.data())
def test_batches_sum_to_the_whole(lengths: list[int], data: st.DataObject) -> None:
    totals, expected = ConfusionAccumulator(4, ignore_label=4), np.zeros((5, 4), int)
    for length in lengths:
        y_true = data.draw(arrays(INTS, (length, 2), st.integers(0, 4)))
        scores = data.draw(arrays(FLOATS, (length, 4, 2)))
        part = through_pickle(ConfusionAccumulator(4, ignore_label=4))
        part.update(y_true, scores.argmax(1))
        part.update_scores(y_true, scores)
        part.update_scores(y_true, scores.swapaxes(1, 2), axis=-1)
        totals.merge(through_pickle(part))
        np.add.at(expected, (y_true.astype(int), scores.argmax(1)), 3)
    assert_same(totals.to("cpu").counts(), expected[:4])
    totals.reset()
    assert not totals.counts().any()


def test_a_bad_batch_counts_nothing() -> None:
    totals = ConfusionAccumulator(2, counts=np.eye(2, dtype=np.uint8))
    with pytest.raises(ValueError, match="outside"):
        totals.update([0, 1, 2], [0, 1, 1])
    assert_same(totals.counts(), np.eye(2, dtype=int))


def test_threads_share_an_accumulator() -> None:
    totals, labels = ConfusionAccumulator(2), np.arange(1000) % 2
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: totals.update(labels, labels), range(64)))
    assert_same(totals.counts(), 32000 * np.eye(2, dtype=int))


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3))), st.sampled_from(DTYPES[1:]))
def test_metrics(samples: list[tuple[int, int]], dtype: str) -> None:
    y_true, y_pred = np.array([(0, 0), (1, 1), *samples[:50]]).T
    found = twinops.Metrics(twinops.confusion_matrix(y_true, y_pred, 5).astype(dtype))
    assert_allclose(found.accuracy(), reference.accuracy_score(y_true, y_pred))
    assert_allclose(found.kappa(), reference.cohen_kappa_score(y_true, y_pred), atol=1e-12)
    assert_allclose(found.matthews(), reference.matthews_corrcoef(y_true, y_pred), atol=1e-12)
    assert_allclose(found.support(), np.bincount(y_true, minlength=5))
    assert_allclose(found.iou("macro"), reference.jaccard_score(y_true, y_pred, average="macro"))
    averages: Any = (None, "macro", "micro", "weighted")
    for average in averages:
        precision, recall, f1, _ = reference.precision_recall_fscore_support(
            y_true, y_pred, labels=range(5), average=average, zero_division=np.nan
        )
        assert_allclose(found.precision(average), precision)
        assert_allclose(found.recall(average), recall)
        assert_allclose(found.f1(average), f1)
        assert_allclose(found.dice(average), f1)
    normalizations: Any = ("true", "pred", "all")
    for over in normalizations:
        expected = reference.confusion_matrix(y_true, y_pred, labels=range(5), normalize=over)
        assert_allclose(np.nan_to_num(found.normalized(over)), expected)


@given(st.sampled_from([*INTS, "float32", "float64"]), st.integers(1, 20), st.data())
def test_two_passes_give_numpys_histogram(dtype: str, bins: int, data: st.DataObject) -> None:
    batches = data.draw(
        st.lists(arrays([dtype], elements=st.integers(0, 127)), min_size=1, max_size=3)
    )
    extremes = np.concatenate([twinops.min_max(batch) for batch in batches])
    totals = HistogramAccumulator(bins, range_of=extremes)
    for batch in batches:
        part = HistogramAccumulator(bins, range_of=extremes)
        part.update(batch)
        totals.merge(through_pickle(part))
    expected = np.histogram(np.concatenate([batch.ravel() for batch in batches]), bins)
    for found, wanted in zip(totals.histogram(), expected, strict=True):
        assert_same(found, wanted)


@pytest.mark.parametrize("dtype", [float, np.float32, "f2", ml_dtypes.bfloat16])
def test_outliers_and_quantiles(dtype: Any) -> None:
    x = np.arange(100).astype(dtype)
    totals = HistogramAccumulator(50, (0, 100), dtype)
    totals.update(x)
    assert_allclose(totals.quantiles([[0.25, 0.9]]), [[24.75, 89.1]], atol=2, strict=True)
    assert isinstance(totals.quantiles(0.5), float)
    totals.update(np.array([np.nan, -1, -2, 101, 200, np.inf], dtype))
    assert through_pickle(totals).outliers() == twinops.Outliers(nan=1, underflow=2, overflow=3)
    counts, outliers = totals.histogram()[0], totals.outliers()
    rebuilt = HistogramAccumulator(50, (0, 100), dtype, counts=counts, outliers=outliers)
    assert_same(rebuilt.merge(totals.to("cpu")).histogram()[0], np.full(50, 4))
    totals.reset()
    assert totals.outliers() == (0, 0, 0)
