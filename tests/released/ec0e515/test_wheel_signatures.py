"""The wheel's names and signatures. Optional arguments may be added after the released ones."""

from importlib.resources import files
from inspect import Parameter, getmembers, isfunction, signature

import pytest

import twinops

from . import wheel_signatures as released

EXPORTS = {
    **dict(getmembers(released, callable)),
    **dict.fromkeys(released.LIKE_ADD.split(), released.add),
}
INSTANCES = {
    "ConfusionAccumulator": lambda: twinops.ConfusionAccumulator(2),
    "HistogramAccumulator": lambda: twinops.HistogramAccumulator(2, (0, 1), "float32"),
    "Metrics": lambda: twinops.Metrics([[1, 0], [0, 1]]),
}
METHODS = [
    (owner, name)
    for owner in INSTANCES
    for name, _ in getmembers(EXPORTS[owner], isfunction)
    if not name.startswith("_")
]


def assert_takes_the_released_calls(current, released_parameters):
    remaining = dict(signature(current).parameters)
    order = list(remaining)
    for position, old in enumerate(released_parameters):
        new = remaining.pop(old.name)
        assert new.kind in (old.kind, Parameter.POSITIONAL_OR_KEYWORD), old.name
        assert old.kind is Parameter.KEYWORD_ONLY or order[position] == old.name
        assert old.default is Parameter.empty or new.default == old.default, old.name
    for added in remaining.values():
        is_variadic = added.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        assert is_variadic or added.default is not Parameter.empty, added.name


@pytest.mark.parametrize("name", EXPORTS)
def test_functions_and_classes(name):
    assert name in twinops.__all__
    parameters = signature(EXPORTS[name]).parameters.values()
    assert_takes_the_released_calls(getattr(twinops, name), parameters)


@pytest.mark.parametrize(("owner", "name"), METHODS)
def test_methods(owner, name):
    _self, *parameters = signature(getattr(EXPORTS[owner], name)).parameters.values()
    assert_takes_the_released_calls(getattr(INSTANCES[owner](), name), parameters)


def test_the_package_has_a_version_and_types():
    assert isinstance(twinops.__version__, str)
    assert files(twinops).joinpath("py.typed").is_file()
