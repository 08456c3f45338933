"""The float32 kernels against float64 NumPy."""

import numpy as np
import pytest
from hypothesis import assume, given, settings

from formulas.examples import NAMES, call, trees
from naive import formulas as naive
from quakefit.formulas.expression.operators import SEARCHED
from quakefit.formulas.expression.trees import complexity
from quakefit.formulas.search.evaluation import BLOCK, evaluate_gene
from quakefit.formulas.search.genome import decode, encode, model_complexity
from quakefit.formulas.search.intervals import is_bounded, widened

WIDTH = 48
BOX = np.array([[0.5, 3.0]] * 3 + [[-2.0, 2.0]])
INPUTS = np.random.default_rng(1).uniform(*BOX.T, (2 * BLOCK + 37, 4)).T.astype("f4", order="C")
COLUMNS = dict(zip(NAMES, INPUTS, strict=True))


def packed(tree):
    return encode([tree], NAMES, (1, WIDTH))[0]


def evaluated(tree, inputs=INPUTS):
    out = np.empty(inputs.shape[1], np.float32)
    evaluate_gene(packed(tree), inputs, np.empty((WIDTH, BLOCK), np.float32), out)
    return out


def bounded(tree):
    return is_bounded(packed(tree), BOX, np.empty((WIDTH, 2)))


@pytest.mark.parametrize("operator", SEARCHED)
def test_each_operator_matches_numpy(operator):
    tree = call(operator, *["d", "a", "b"][: SEARCHED[operator].arity])
    assert evaluated(tree) == pytest.approx(naive.values(tree, COLUMNS), rel=2e-6, abs=1e-6)


@pytest.mark.parametrize(
    ("operator", "least", "most"),
    [("ln_abs", 1e-30, 1e30), ("exp", 1e-9, 69), ("tanh", 1e-20, 1e9)],
)
def test_series_hold_over_their_whole_range(operator, least, most):
    sizes = np.geomspace(least, most, 5000)
    inputs = np.array([[*sizes, *-sizes]], np.float32)
    tree = call(operator, "a")
    assert evaluated(tree, inputs) == pytest.approx(
        naive.values(tree, {"a": inputs[0]}), rel=2e-6, abs=0
    )


@settings(max_examples=150)
@given(trees(3))
def test_a_bounded_tree_is_finite_and_matches_numpy(tree):
    assume(bounded(tree))
    expected = naive.values(tree, COLUMNS)
    assert np.isfinite(expected).all()
    assert evaluated(tree) == pytest.approx(expected, rel=1e-4, abs=2e-4)


@pytest.mark.parametrize(
    "tree",
    [
        call("div", "a", "d"),
        call("ln_abs", call("sub", "a", "b")),
        call("exp", call("exp", call("square", "a"))),
        call("mul", "a", call("square", 3.0)),
        call("add", "a", call("mul", 0.0, "b")),
    ],
)
def test_poles_overflows_and_constant_branches_are_turned_down(tree):
    assert not bounded(tree)


def test_a_divisor_that_stays_clear_of_zero_is_allowed():
    assert bounded(call("div", "a", call("add", "d", 3.0)))


@pytest.mark.parametrize(
    ("values", "expected"),
    [([-1, 1], (-2, 2)), ([3, 30], (2, 43.5)), ([-30, -3], (-43.5, -2)), ([10, 12], (9, 13))],
)
def test_a_range_widens_but_not_across_zero(values, expected):
    assert widened(np.array(values), 0.5) == pytest.approx(expected)


@given(trees())
def test_packing_keeps_the_tree_and_its_complexity(tree):
    model = encode([tree, "a"], NAMES, (3, WIDTH))
    assert decode(model, NAMES) == [tree, "a"]
    assert model_complexity(model) - 1 == complexity(tree) == naive.complexity(tree)


def test_a_constant_comes_back_from_float32_as_it_was_written():
    assert decode(encode([0.1234], NAMES, (1, 2)), NAMES) == [0.1234]
