"""Typed formulas: read, scored and refitted."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formulas.examples import NAMES, trees
from quakefit.base.errors import InputError
from quakefit.formulas.expression.formula import Formula, Gene
from quakefit.formulas.expression.parsing import parse_formula, searchable
from quakefit.formulas.expression.trees import evaluate, inputs_of
from quakefit.formulas.sample import checked_sample
from quakefit.formulas.study import given_formula

POINT = {"a": np.array([1.5]), "b": np.array([0.7]), "c": np.array([2.2]), "d": np.array([-1.3])}
EQUATION_7 = "PGV + ln|tanh(2*SaT) * (Sa2T + h_b^2) * sqrt(Fy)|"


def value(formula):
    return sum(weight * evaluate(tree, POINT) for weight, tree in formula.genes) + formula.intercept


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-a^2", -2.25),
        ("2^-a", 2**-1.5),
        ("a^b^c", 1.5**0.7**2.2),
        ("a/b/c*2", 1.5 / 0.7 / 2.2 * 2),
        ("y = a − (b - 2*c + 1) × D", 1.5 + (0.7 - 4.4 + 1) * 1.3),
        ("log(a) + LOG10(100*c) + |d|**3", np.log(1.5) + np.log10(220) + 1.3**3),
        ("plog(mult3(a, b, d)) + 1e-1/(1 - 3/a)", np.log(1.5 * 0.7 * 1.3) - 0.1),
    ],
)
def test_arithmetic_is_read_as_usual(text, expected):
    formula = parse_formula(text, NAMES)
    assert value(formula) == pytest.approx(expected)
    rewritten = tuple(Gene(weight, searchable(tree)) for weight, tree in formula.genes)
    assert value(Formula("y", formula.intercept, rewritten, {})) == pytest.approx(expected)


@settings(max_examples=200)
@given(trees())
def test_a_printed_formula_reads_back(tree):
    formula = Formula("y", -0.5, (Gene(1.25, tree),), {})
    if inputs_of(tree) and abs(value(formula)) < 1e9:
        try:
            again = parse_formula(formula.text(), NAMES)
        except InputError as error:
            assert "not finite" in str(error)
        else:
            assert value(again) == pytest.approx(value(formula))


def test_equation_7_has_the_papers_complexity():
    assert parse_formula(EQUATION_7, ["PGV", "SaT", "Sa2T", "h_b", "Fy"]).complexity == 44


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getcwd()", "'__import__' is not a column"),
        ("a b", "character 3: expected an operator"),
        ("tanh(a, b)", "takes 1, not 2"),
        ("(a", "expected '\\)'"),
        ("a/0", "not finite"),
        ("(" * 500 + "a" + ")" * 500, "nested"),
        ("a+" * 20_000, "longer than"),
        ("", "expected a number"),
    ],
    ids=range(8),
)
def test_bad_text_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_formula(text, NAMES)


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*"ab()|+-*/^,`=. 09e", "ln", "1e999", "pow", "²", "٣"])))
def test_any_text_gives_a_formula_or_a_message(parts):
    with contextlib.suppress(InputError):
        assert np.isfinite(parse_formula("".join(parts), NAMES).intercept)


def test_a_refit_finds_weights_and_constants(table):
    sample = checked_sample(table, 3 * np.tanh(0.8 * table.a) - table.b**1.4 + 2, None)
    refit = given_formula("tanh(1.1*a) + b^1.1", True, sample, 0.2, 0, "y")
    assert refit.evidence["test"]["rmse"] < 1e-3
    assert [gene.weight for gene in refit.genes] == pytest.approx([-1, 3], rel=1e-2)


def test_a_score_changes_no_number(table):
    scored = given_formula("2*a + 1", False, checked_sample(table, 2 * table.a, None), 0.2, 0, "y")
    assert scored.text() == "y = 2*a + 1"
    assert scored.evidence["test"]["rmse"] == pytest.approx(1)
    with pytest.raises(InputError, match="no finite value in row"):
        given_formula("ln(d)", False, checked_sample(table, table.a, None), 0.2, 0, "y")


def test_equation_7_fits_its_table_down_to_the_noise(shared_data):
    table = pd.read_csv(shared_data / "tables" / "eq7.csv")
    sample = checked_sample(table.iloc[:, :-1], table.ln_theta, None)
    refit = given_formula(EQUATION_7, True, sample, 0.2, 0, "y")
    assert refit.evidence["test"]["rmse"] == pytest.approx(0.29, abs=0.01)
