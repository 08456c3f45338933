import numpy as np
import pytest

from quakefit.trees.rules import Condition, Rule, RuleSet, paths
from quakefit.trees.rules.fitting import Descent, fit_rules
from quakefit.trees.tree.growing import Bagging, Limits, grow_tree
from quakefit.trees.tree.sample import prepare
from support.samples import simulated

SIZES = np.array([6, 0, 0, 0, 3])


def test_the_papers_worked_example():
    """Eq. 3 of Yang and Cho (2021)."""
    terms = [(0.2, 0, ">", 4, 1), (0.4, 0, ">", 3, 3), (0, 1, "<=", 2, 2), (0.3, 1, "<=", 1, 1)]
    terms.append((0, 1, ">", 2.5, 6))
    rules = [Rule((Condition(*test),), np.array([value]), w) for w, *test, value in terms]
    assert RuleSet(0.95 * np.ones(1), rules).predict(np.array([[5, 0.1]])) == pytest.approx(2.65)


def test_a_nodes_rule_covers_the_rows_of_that_node():
    x, y = simulated(1, rows=150, sizes=SIZES)
    tree = grow_tree(prepare(x, y, categories=SIZES), Limits())
    found = list(paths(tree.forest, SIZES))
    assert len(found) == len(tree.means) - 1
    for node, conditions in found:
        assert len({c[:2] for c in conditions}) == len(conditions)
        fires = Rule(conditions, tree.means[node]).fires(x)
        np.testing.assert_allclose(y[fires].mean(axis=0), tree.means[node], atol=1e-9)


@pytest.mark.parametrize("threshold", [1.0, 0.5, 0.0])
def test_a_long_descent_ends_at_least_squares(threshold):
    x, y = simulated(2, rows=130, gaps=0.05, sizes=SIZES)
    descent = Descent(6, 100_000, [threshold], step=1.0, validation=0)
    sample = prepare(x, y, categories=SIZES)
    model = fit_rules(sample, Limits(max_depth=2), Bagging(20), descent, 0).rules
    terms = [rule.fires(x)[:, None] * rule.values for rule in model.rules]
    terms += [np.tile(unit, (len(x), 1)) for unit in np.eye(3)]
    design = np.column_stack([(term / y.std(axis=0)).ravel() for term in terms])
    (least,) = np.linalg.lstsq(design, (y / y.std(axis=0)).ravel())[1]
    assert len(model.rules) == 6
    assert (((model.predict(x) - y) / y.std(axis=0)) ** 2).sum() == pytest.approx(least, rel=1e-4)
    assert [rule.covered for rule in model.rules] == [r.fires(x).sum() for r in model.rules]


def test_validation_stops_a_fit_to_noise():
    random = np.random.default_rng(0)
    sample = prepare(random.random((300, 5)), random.normal(size=(300, 2)))
    spreads = [
        fit_rules(sample, Limits(max_depth=3), Bagging(50), Descent(validation=share), 0)
        .rules.predict(sample.x)
        .std()
        for share in (1 / 3, 0)
    ]
    assert spreads[0] < 0.1 < 0.3 < spreads[1]
