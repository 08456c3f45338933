"""The rivals of Table III."""

import numpy as np

from formulas.examples import NAMES, call
from quakefit.base.executor import Threads
from quakefit.formulas.baselines import gep
from quakefit.formulas.baselines.comparison import METHODS, compare_methods, spread
from quakefit.formulas.expression.parsing import parse_formula
from quakefit.formulas.sample import checked_sample
from quakefit.formulas.search.genome import CODES, CONSTANT, FIRST_INPUT, decode
from quakefit.formulas.search.variation import rules_of
from quakefit.formulas.settings import SearchSettings
from quakefit.formulas.study import held_out_split

RULES = rules_of(SearchSettings(), NAMES, np.tile([0.5, 1.5], (4, 1)))


def test_a_gene_is_read_level_by_level():
    """Ferreira's example Q*+-abcd, with a constant for d."""
    chromosomes = gep.random_chromosomes(1, RULES, np.random.default_rng(0))
    head = [CODES[name] for name in ("sqrt_abs", "mul", "add", "sub")]
    chromosomes.symbols[0, 0, :8] = [*head, FIRST_INPUT, FIRST_INPUT + 1, FIRST_INPUT + 2, CONSTANT]
    chromosomes.symbols[0, 0, gep.HEAD + chromosomes.tail], chromosomes.constants[0, 0, 4] = 4, 2.5
    expected = call("sqrt_abs", call("mul", call("add", "a", "b"), call("sub", "c", 2.5)))
    assert decode(gep.expressed(chromosomes)[0], NAMES)[0] == expected


def test_breeding_keeps_the_structure_and_the_best():
    random = np.random.default_rng(0)
    parents = gep.random_chromosomes(51, RULES, random)
    for _ in range(100):
        children = gep.next_generation(parents, errors := random.random(51), RULES, random)
        assert (children.symbols[0] == parents.symbols[errors.argmin()]).all()
        _, tails, domains = np.split(children.symbols, [gep.HEAD, gep.HEAD + children.tail], axis=2)
        assert (tails >= CONSTANT).all() and (domains < gep.CONSTANTS).all()
        parents = children


def test_every_method_learns_and_only_some_fit_weights(table):
    train, test = held_out_split(checked_sample(table, table.a * table.d + table.b, None), 0.2, 0)
    settings = SearchSettings(islands=2, population=100, generations=25)
    found = compare_methods(train, test, settings, 2, 0, "y")
    assert found.equals(compare_methods(train, test, settings, 2, 0, "y", Threads(2)))
    assert found.method.tolist() == list(np.repeat(METHODS, 2)) and (found.test_r2 > 0.6).all()
    assert all(text.startswith("y = 1*") for text in found.formula[:4])
    assert parse_formula(found.formula.iloc[-1], NAMES).complexity == 6
    assert spread(found)[0]["test_r2"][1:] == sorted(found.test_r2[:2])
