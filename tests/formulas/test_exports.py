"""Each export is worked out by other means, and must equal `predict`."""

import re
import runpy

import numpy as np
import pytest
from hypothesis import given
from matplotlib.mathtext import MathTextParser

from formulas.examples import NAMES, call, trees
from quakefit.formulas.expression.exports import EXPORTS
from quakefit.formulas.expression.formula import Formula, Gene
from quakefit.formulas.expression.parsing import parse_formula
from quakefit.formulas.expression.trees import evaluate

AWKWARD = ["Sa(T)", "h/b", "μ", "drift %", "E", "lambda", "log", "x1", "x10", "it's [#1]", '"""{0}']
FUNCTIONS = {"sqrt": np.sqrt, "abs": abs, "exp": np.exp, "tanh": np.tanh}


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


def test_latex_keeps_names_as_text():
    gene = call("div", call("square", "drift %"), call("ln_abs", "μ_1"))
    assert EXPORTS["latex"](Formula("a&b", -1e-7, (Gene(2.0, gene),), {})) == (
        r"\text{a\&b} = 2 \, \frac{\text{drift \%}^{2}}{\ln\left|\text{$\mu$\_1}\right|}"
        r" - 1 \times 10^{-7}"
    )
