"""Pareto ranks, survival, migration and the knee."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formulas.examples import NAMES
from naive import formulas as naive
from quakefit.formulas.search.fitness import Population
from quakefit.formulas.search.front import FrontMember, knee, non_dominated
from quakefit.formulas.search.genome import decode, encode
from quakefit.formulas.search.islands import migrate
from quakefit.formulas.search.selection import non_dominated_ranking, survivors

ERRORS = st.sampled_from([*np.linspace(0.05, 1, 20), math.inf])


def population(*members):
    """Each member is a label, an error and a complexity. Its model is the label, as a constant."""
    labels, errors, complexities = zip(*members, strict=True)
    models = np.array([encode([float(label)], NAMES, (1, 2)) for label in labels])
    return Population(models, np.array(errors), np.array(complexities))


def labels(models):
    return [decode(model, NAMES)[0] for model in models]


def member(complexity, rmse, length=None):
    return FrontMember(None, complexity, length or complexity, 0.0, 0.0, rmse, 0.0)


@settings(max_examples=200)
@given(st.lists(st.tuples(ERRORS, st.integers(0, 12)), min_size=1, max_size=40))
def test_ranks_match_brute_force(points):
    errors, complexities = map(np.array, zip(*points, strict=True))
    assert non_dominated_ranking(errors, complexities).ranks.tolist() == naive.pareto_ranks(
        errors, complexities
    )


def test_a_longer_form_of_one_function_gains_nothing_from_rounding():
    ranks = non_dominated_ranking(np.array([0.5, 0.5 - 1e-9, 0.9]), np.array([3, 9, 20])).ranks
    assert ranks.tolist() == [0, 3, 1]


def test_a_simple_model_outlives_a_more_accurate_one_that_is_dominated():
    parents = population((1, 0.9, 1), (2, 0.3, 30))
    children = population((3, 0.2, 10), (4, math.inf, 0), (5, 0.4, 40))
    assert labels(survivors([parents, children], 3).models) == [3, 1, 2]


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_migrants_come_from_the_front_of_the_island_before(count):
    members = [(1, 0.9, 1), (2, 0.2, 5), (3, 0.5, 9), *[(4, math.inf, 0)] * 3]
    islands = [population(*((n + i, e + n / 1e3, c) for i, e, c in members)) for n in (0, 10, 20)]
    arrivals = migrate(islands, count, np.random.default_rng(0))
    for island, first, before in zip(arrivals, (0, 10, 20), (20, 0, 10), strict=True):
        migrants = set(labels(island.models)) - {first + 1, first + 2, first + 3, first + 4}
        assert len(migrants) == min(count, 2) and migrants <= {before + 1, before + 2}
        assert {first + 1, first + 2, first + 3} <= set(labels(island.models))


def test_the_reported_front_drops_dominated_members():
    members = [member(9, 0.3), member(5, 0.6), member(5, 0.4), member(7, 0.4), member(0, 1.0)]
    assert non_dominated(members) == [member(0, 1.0), member(5, 0.4), member(9, 0.3)]
    assert member(12, 0.5, length=3) in non_dominated([*members, member(12, 0.5, length=3)])


@pytest.mark.parametrize(("tolerance", "complexity"), [(0, 60), (0.01, 20), (0.1, 8), (1, 3)])
def test_the_knee_is_the_simplest_member_near_the_least_error(tolerance, complexity):
    points = [(0, 1.0), (3, 0.5), (8, 0.32), (20, 0.302), (45, 0.301), (60, 0.3)]
    assert knee([member(*point) for point in points], tolerance).complexity == complexity
