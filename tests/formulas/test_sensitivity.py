"""Sobol indices, against closed forms."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import qmc

from quakefit.base.errors import InputError
from quakefit.formulas.sensitivity import sobol_indices


def test_a_grid_with_gaps_gives_the_whole_grids_indices():
    a, b, c = np.array(list(product([-1.0, 0, 1], repeat=3)))[:-1].T
    found = sobol_indices({"a": 4 + a, "b": 1e8 * b, "c": c}, a + 2 * b + 3 * a * c)
    # The variances are 2/3, 8/3 and 4.
    assert list(found.first_order.values()) == pytest.approx([2 / 22, 8 / 22, 0], abs=0.04)
    assert list(found.total.values()) == pytest.approx([14 / 22, 8 / 22, 12 / 22], abs=0.04)
    assert found.r2 == pytest.approx(1)


def test_a_sample_gives_ishigamis_indices():
    a, b, c = np.pi * (2 * qmc.Sobol(3, seed=0).random(512).T - 1)
    response = np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)
    found = sobol_indices({"a": a, "b": b, "c": c}, response)
    assert list(found.first_order.values()) == pytest.approx([0.314, 0.442, 0], abs=0.02)
    assert list(found.total.values()) == pytest.approx([0.558, 0.442, 0.244], abs=0.02)


def test_parameters_that_vary_together_are_refused():
    a = np.arange(10.0)
    with pytest.raises(InputError, match="a and b do not vary independently"):
        sobol_indices({"a": a, "b": a**2}, a)
