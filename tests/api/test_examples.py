"""Every public function documents itself, with an example that runs."""

import doctest
import inspect
from typing import Unpack, get_origin

import pytest

import numerosity

FUNCTIONS = [name for name in numerosity.__all__ if inspect.isfunction(getattr(numerosity, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = getattr(numerosity, name)
    (example,) = doctest.DocTestFinder().find(function, globs={})
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_argument_is_typed_and_described(name):
    function = getattr(numerosity, name)
    assert "Returns:" in function.__doc__
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.annotation is not parameter.empty and f"{parameter.name}: " in function.__doc__
        if parameter.kind is parameter.VAR_KEYWORD:
            assert get_origin(parameter.annotation) is Unpack
