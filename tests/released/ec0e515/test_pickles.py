"""Accumulators that the release pickled load, go on counting, and merge with new ones."""

import json
import pickle

import numpy as np
import pytest

from .accumulators import CONTENTS, PICKLES, RECIPES

PICKLE_BY_NAME = pickle.loads(PICKLES.read_bytes())
RECORDS = [json.loads(line) for line in CONTENTS.read_text().splitlines()]


@pytest.fixture(params=RECORDS, ids=lambda record: record["name"])
def record(request):
    return request.param


@pytest.fixture
def recipe(record):
    return RECIPES[record["recipe"]]


@pytest.fixture
def old(record):
    return pickle.loads(PICKLE_BY_NAME[record["name"]])


def test_it_has_the_same_contents(old, recipe, record):
    assert isinstance(old, type(recipe.new()))
    assert old.device == "cpu"
    assert recipe.read(old) == record["stored"]


def test_it_goes_on_counting(old, recipe, record):
    recipe.update_closely(old)
    assert recipe.read(old) == record["counted_on"]


def test_its_copies_go_on_counting(old, recipe, record):
    for copy in (pickle.loads(pickle.dumps(old)), old.to("cpu")):
        recipe.update_closely(copy)
        assert recipe.read(copy) == record["counted_on"]


@pytest.mark.parametrize("into_old", [True, False], ids=["into it", "into the new one"])
def test_it_merges_with_a_new_one_of_the_same_arguments(old, recipe, record, into_old):
    new = recipe.new()
    recipe.update(new)
    added = recipe.read(new)
    merged = recipe.read(old.merge(new) if into_old else new.merge(old))
    # Not the edges: from a range of NumPy scalars, a new one's may differ in their last bits.
    for totals in added.keys() & {"counts", "outliers"}:
        assert merged[totals] == np.add(record["stored"][totals], added[totals]).tolist()
