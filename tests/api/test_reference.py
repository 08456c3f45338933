"""docs/python.md is what the docstrings say, and their examples are true."""

import doctest
import runpy
from pathlib import Path

import pytest

import quakefit as qf
from mechanics.cases import needs_opensees
from quakefit.api import analyses, models


def test_the_page_is_current():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "python_reference.py"))
    assert tool["PAGE"].read_text("utf-8") == tool["page_text"](), "run tools/python_reference.py"


@pytest.mark.parametrize("name", [name for name in qf.__all__ if not name.endswith("Error")])
def test_each_public_name_has_an_example(name):
    assert ">>> " in getattr(qf, name).__doc__


@needs_opensees
@pytest.mark.parametrize("module", [models, analyses])
def test_the_examples_of_models_and_analyses_hold(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
