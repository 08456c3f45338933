"""Each export is worked out by other means, and must equal `predict`."""

import re
import runpy
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from matplotlib.mathtext import MathTextParser

from formulas.examples import NAMES, call, trees
from quakefit.formulas.expression.exports import EXPORTS
from quakefit.formulas.expression.formula import Formula, Gene
from quakefit.formulas.expression.parsing import parse_formula
from quakefit.formulas.expression.trees import evaluate
from quakefit.formulas.expression.typesetting import latex, mathml_terms

AWKWARD = ["Sa(T)", "h/b", "μ", "drift %", "E", "lambda", "log", "x1", "x10", "it's [#1]", '"""{0}']
FUNCTIONS = {"sqrt": np.sqrt, "abs": abs, "exp": np.exp, "tanh": np.tanh}
FUNCTIONS |= {"min": np.minimum, "max": np.maximum}


def columns_of(names):
    """Tiny values and negative ones, which patched operators get wrong."""
    random = np.random.default_rng(0)
    return {name: random.uniform(0.5, 2, 4) * [1, -1, 9e-4, 1] for name in names}


def worked_out(language, text, columns, folder=None):
    if language == "python":
        (folder / "exported.py").write_text(text)
        return runpy.run_path(folder / "exported.py")["predict"](columns)
    if language == "text":
        formula = parse_formula(text, columns)
        return sum(w * evaluate(tree, columns) for w, tree in formula.genes) + formula.intercept
    values = []

    def taken(name):
        values.append(columns[name])
        return f"v[{len(values) - 1}]"

    if language == "excel":
        column = r"\[@\[((?:'.|[^][#'@])*)\]\]"
        text = re.sub(column, lambda found: taken(re.sub("'(.)", r"\1", found[1])), text[1:])
        assert not re.search(r"(^|[(*/])-[^)]*\^", text)  # in Excel, -x^2 is (-x)^2
        text, scope = text.lower(), {"ln": np.log}
    else:
        text = re.search(r"(?m)^y = (.*);$", text)[1]
        column = r"T\.\('((?:''|[^'])*)'\)"
        text = re.sub(column, lambda found: taken(found[1].replace("''", "'")), text)
        assert not re.search(r"(?<!\.)[*/^]", text)  # those would be matrix operations
        text, scope = re.sub(r"\.([*/^])", r"\1", text), {"log": np.log}
    return eval(text.replace("^", "**"), FUNCTIONS | scope | {"v": values})


@pytest.mark.parametrize("language", ["text", "python", "excel", "matlab"])
def test_awkward_names_stay_variables(language, tmp_path):
    genes = [Gene(i - 4.5, call("ln_abs", call("div", n, 3.0))) for i, n in enumerate(AWKWARD)]
    genes.append(Gene(1e-7, call("sqrt_abs", call("sub", "x1", call("square", "x10")))))
    formula = Formula("θ = 1", 0.25, tuple(genes), dict.fromkeys(AWKWARD, (0.0, 1.0)))
    columns = columns_of(AWKWARD)
    found = worked_out(language, EXPORTS[language](formula), columns, tmp_path)
    assert found == pytest.approx(formula.predict(columns), rel=1e-12)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(trees())
def test_random_genes_mean_the_same_in_every_language(tree):
    formula = Formula("y", 0.0, (Gene(1.5, tree), Gene(-2.0, "a")), dict.fromkeys(NAMES, (0, 1)))
    columns = columns_of(NAMES)
    if (abs(expected := formula.predict(columns)) < 1e9).all():
        for language in ("excel", "matlab"):
            try:
                found = worked_out(language, EXPORTS[language](formula), columns)
            except (ZeroDivisionError, OverflowError):  # Python's own, between two constants
                continue
            assert found == pytest.approx(expected)
    MathTextParser("path").parse(f"${EXPORTS['latex'](formula)}$")


@pytest.mark.parametrize("language", ["text", "python", "excel", "matlab"])
def test_min_and_max_work_row_by_row(language, tmp_path):
    formula = replace(
        parse_formula("max(a, b, 1) - min(a, 0.7)", NAMES), ranges={"a": (0, 1), "b": (0, 1)}
    )
    columns = columns_of(NAMES)
    expected = [max(a, b, 1) - min(a, 0.7) for a, b in zip(columns["a"], columns["b"], strict=True)]
    assert worked_out(language, EXPORTS[language](formula), columns, tmp_path) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    "base", ["ln|a|", "ln(a)", "tanh(a)", "sqrt(a)", "log10(a)", "a/b", "`h/b`", "a^3"]
)
@pytest.mark.parametrize("exponent", ["2", "1.5"])
def test_a_power_is_typeset_over_the_whole_of_its_base(base, exponent):
    formula = parse_formula(f"({base})^{exponent}", [*NAMES, "h/b"])
    assert re.fullmatch(rf".* = 1 \\, \\left\(.*\\right\)\^\{{{exponent}}}", latex(formula))
    raised = ElementTree.fromstring(f"<math>{mathml_terms(formula)[1]}</math>").find("msup")[0]
    assert (raised[0].text, raised[-1].text) == ("(", ")")


def test_symbols_take_the_place_of_names():
    symbols = {"drift": "θ", "a": "S_a(2T)", "b": "h/b"}
    formula = replace(
        parse_formula("ln_drift = 2*ln(a) - b^2", NAMES), evidence={"symbols": symbols}
    )
    assert latex(formula) == (
        r"\ln\left({\theta}\right) = 2 \, \ln\left(S_{a}(2T)\right) - 1 \, \left(h/b\right)^{2}"
    )
    assert "<msub><mi>S</mi><mrow><mi>a</mi></mrow></msub>" in mathml_terms(formula)[1]


def test_latex_keeps_names_as_text():
    gene = call("div", call("square", "drift %"), call("ln_abs", "μ_1"))
    assert EXPORTS["latex"](Formula("a&b", -1e-7, (Gene(2.0, gene),), {})) == (
        r"\text{a\&b} = 2 \, \frac{\text{drift \%}^{2}}{\ln\left|\text{$\mu$\_1}\right|}"
        r" - 1 \times 10^{-7}"
    )
