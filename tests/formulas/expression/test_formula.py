"""Complexity, printing, tidying and the saved file."""

import copy
import json

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from formulas.examples import NAMES, call, trees
from naive import formulas as naive
from quakefit.base.errors import InputError
from quakefit.formulas.expression.formula import Formula, Gene
from quakefit.formulas.expression.tidying import tidied
from quakefit.formulas.expression.trees import complexity, tree_text
from quakefit.formulas.scores import score

_RANDOM = np.random.default_rng(0)
COLUMNS = {name: _RANDOM.uniform(0.5, 2, 40) for name in "abc"} | {"d": _RANDOM.uniform(-2, 2, 40)}
POSITIVE = {"a", "b", "c"}
WEIGHTS = st.sampled_from([-3.25, -1.0, 1.5e-7, 0.1 + 0.2, 1.0, 2e22])
GENES = st.lists(st.builds(Gene, WEIGHTS, trees(3)), max_size=3)

_PRODUCT = call(
    "mul3",
    call("tanh", call("mul", 2.0, "sa_t")),
    call("add", "sa_2t", call("square", "h/b")),
    call("sqrt_abs", "fy"),
)
EQUATION_7 = Formula(
    "ln_drift",
    -1.08,
    (Gene(25.9, "pgv"), Gene(0.615, call("ln_abs", _PRODUCT))),
    dict.fromkeys(["pgv", "sa_t", "sa_2t", "h/b", "fy"], (0.0, 9.0)),
)


def formula_of(genes, intercept=0.0):
    return Formula("y", intercept, tuple(genes), dict.fromkeys(NAMES, (-2.0, 2.0)))


def test_expressional_complexity():
    assert complexity(call("mul", call("add", "a", "b"), "c")) == 11
    assert EQUATION_7.complexity == 44


def test_equation_7_prints_and_predicts():
    assert EQUATION_7.text() == (
        "ln_drift = 25.9*pgv + 0.615*ln(abs(tanh(2*sa_t)*(sa_2t + `h/b`^2)*sqrt(abs(fy)))) - 1.08"
    )
    pgv = np.array([0.01, 0.02])
    predicted = EQUATION_7.predict({"pgv": pgv, "sa_t": 0.5, "sa_2t": 0.2, "h/b": 2, "fy": 4})
    assert predicted == pytest.approx(25.9 * pgv + 0.615 * np.log(np.tanh(1) * 4.2 * 2) - 1.08)


@settings(max_examples=200)
@given(GENES, st.sampled_from([0.0, -1.5, 4.0]))
def test_the_printed_text_equals_predict(genes, intercept):
    formula = formula_of(genes, intercept)
    terms = [weight * naive.values(tree, COLUMNS) for weight, tree in genes]
    assume(
        all(
            np.isfinite(naive.values(s, COLUMNS)).all() for _, t in genes for s in naive.subtrees(t)
        )
    )
    expected = pytest.approx(formula.predict(COLUMNS), abs=1e-13 * np.abs(terms).max(initial=0))
    assert naive.read_equation(formula.text(), COLUMNS) + np.zeros(40) == expected
    assert sum(terms, np.zeros(40)) + intercept == expected


def test_a_reciprocal_prints_as_a_division():
    genes = [Gene(-2.0, call("div", 1.0, call("mul", "a", "b"))), Gene(3.0, call("div", 1.5, "c"))]
    assert formula_of(genes).text() == "y = -2/(a*b) + 3*1.5/c"


@pytest.mark.parametrize("name", ["Sa(T)", "h/b", "drift %", "ln", "abs", "1"])
def test_a_name_that_could_be_misread_is_quoted(name):
    assert tree_text(call("add", name, "μ")) == f"`{name}` + μ"


@pytest.mark.parametrize(
    ("gene", "text"),
    [
        (call("sqrt_abs", call("div", "a", call("tanh", "b"))), "sqrt(a/tanh(b))"),
        (call("ln_abs", call("add", call("square", "d"), 1.0)), "ln(d^2 + 1)"),
        (call("sqrt_abs", call("mul", "a", "d")), "sqrt(abs(a*d))"),
        (call("sqrt_abs", call("ln_abs", "a")), "sqrt(abs(ln(a)))"),
        (call("ln_abs", call("add", "a", -0.25)), "ln(abs(a - 0.25))"),
        (call("div", call("mul3", "a", -2.0, "b"), "c"), "a*b/c"),
        (call("div", 0.045, "a"), "1/a"),
        (call("mul", 2.0, call("add3", "a", 7.0, "b")), "a + b"),
        (call("mul", "a", call("add", "b", 7.0)), "a*(b + 7)"),
    ],
)
def test_tidying(gene, text):
    assert tree_text(tidied(gene, POSITIVE)) == text


@settings(max_examples=200)
@given(trees())
def test_tidying_changes_only_the_weight_and_the_intercept(gene):
    before = naive.values(gene, COLUMNS)
    assume(all(np.isfinite(naive.values(part, COLUMNS)).all() for part in naive.subtrees(gene)))
    assume(np.ptp(before) > 1e-6 * max(1, abs(before).max()))
    tidy = tidied(gene, POSITIVE)
    assert abs(score(before, naive.values(tidy, COLUMNS))["r"]) == pytest.approx(1)
    assert complexity(tidy) <= complexity(gene)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"b": ["x"] * 40}, "other than numbers"), ({"b": [1, 2]}, "differ in length")],
)
def test_predict_refuses_bad_columns(change, message):
    with pytest.raises(InputError, match=message):
        formula_of([Gene(1.0, "b")]).predict(COLUMNS | change)


def test_predict_names_a_missing_column():
    with pytest.raises(InputError, match="column named 'pgv'"):
        EQUATION_7.predict(COLUMNS)


@given(GENES, WEIGHTS)
def test_a_formula_survives_json(genes, intercept):
    formula = formula_of([Gene(w, tidied(tree, POSITIVE)) for w, tree in genes], intercept)
    assert Formula.from_dict(json.loads(json.dumps(formula.to_dict()))) == formula


def altered(path, value):
    content = holder = copy.deepcopy(EQUATION_7.to_dict())
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return content


def paths(content, above=()):
    if isinstance(content, dict | list):
        for key in content if isinstance(content, dict) else range(len(content)):
            yield (*above, key)
            yield from paths(content[key], (*above, key))


def nested(depth):
    tree = {"input": "pgv"}
    for _ in range(depth):
        tree = {"operator": "tanh", "arguments": [tree]}
    return tree


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["kind"], "tree", "Not a saved model"),
        (["format_version"], 2, "Upgrade quakefit"),
        (["format_version"], 0, "no format version 0"),
        (["intercept"], float("nan"), "intercept.* is wrong"),
        (["intercept"], 10**400, "intercept.* is wrong"),
        (["genes", 0, "weight"], "25.9", 'weight" is wrong'),
        (["genes", 0, "tree", "input"], "pga", "'pga' is not among"),
        (["genes", 0, "tree", "constant"], 1, "needs one of"),
        (["genes", 0, "tree"], nested(2000), "levels deep"),
        (["genes", 1, "tree", "operator"], "sin", "unknown operator 'sin'"),
        (["genes", 1, "tree", "operator"], "add", "1 arguments, not 2"),
        (["inputs", 0, "min"], 10, "above its"),
        (["inputs", 1, "name"], "pgv", "listed twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_refused_with_the_reason(path, value, message):
    with pytest.raises(InputError, match=message):
        Formula.from_dict(altered(path, value))


@pytest.mark.parametrize("value", [None, True, [None]])
def test_no_field_that_is_read_goes_unchecked(value):
    for path in set(paths(EQUATION_7.to_dict())) - {("text",), ("complexity",)}:
        with pytest.raises(InputError):
            Formula.from_dict(altered(path, value))


def test_logarithms_are_printed_as_products_and_powers():
    a, b = call("ln_abs", "a"), call("ln_abs", "b")
    assert tree_text(tidied(call("sub", a, b), {"a", "b"})) == "ln(a/b)"
    assert tree_text(tidied(call("exp", call("mul", a, 1.5)), {"a"})) == "a^1.5"
    assert tree_text(tidied(call("sub", a, b), {"a"})) == "ln(a) - ln(abs(b))"
