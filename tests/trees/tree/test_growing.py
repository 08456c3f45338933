import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from naive import trees as naive
from quakefit.base.executor import InProcess
from quakefit.trees.tree import growing
from quakefit.trees.tree.draws import below, initial_state
from quakefit.trees.tree.growing import (
    Bagging,
    Limits,
    bag_of,
    critical_values,
    grow_forest,
    grow_tree,
)
from quakefit.trees.tree.sample import Clustering, prepare
from support.samples import simulated

CASES = {
    "plain": {},
    "many columns": {"columns": 19, "targets": 9, "rows": 40},
    "one target": {"targets": 1},
    "missing values": {"gaps": 0.15},
    "nominal": {"sizes": [4, 0, 2, 11, 0]},
    "nominal and missing": {"sizes": [5, 0, 2, 0, 3], "gaps": 0.1},
}


def same_predictions(forest, twin, x):
    expected = [naive.predict(twin, row) for row in x]
    np.testing.assert_allclose(forest.predict(x), expected, rtol=1e-9)
    np.testing.assert_array_equal(forest.predict(x[:1]), forest.predict(x)[:1])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("case", CASES)
def test_a_tree_is_its_plain_twin(case, seed):
    (x, y), sizes = simulated(seed, **CASES[case]), CASES[case].get("sizes")
    tree = grow_tree(prepare(x, y, categories=sizes), Limits())
    assert len(tree.forest.values) > 10
    same_predictions(tree.forest, naive.grow(x, y, sizes=sizes), simulated(9, **CASES[case])[0])


def test_weights_limits_the_f_test_and_missing_targets():
    (x, y), random = simulated(3, rows=90, gaps=0.05), np.random.default_rng(0)
    y[random.random(y.shape) < 0.3] = np.nan
    w = random.choice([0, 0.5, 1, 2.5], len(x))
    limits = Limits(min_weight=3, max_depth=4, critical=critical_values(0.1))
    tree = grow_tree(prepare(x, y, weights=w), limits)
    assert 3 < len(tree.forest.values) < 16
    same_predictions(tree.forest, naive.grow(x, y, w=w, least=3, depth=4, level=0.1), x)


def test_a_conventional_tree_clusters_on_the_descriptors_too():
    x, y = simulated(4, gaps=0.05)
    both = np.hstack([x, y])
    tree = grow_tree(prepare(x, y, Clustering(both)), Limits())
    same_predictions(tree.forest, naive.grow(x, y, both), x)


def test_a_nominal_clustering_column_counts_as_one_column():
    x, y = simulated(5, sizes=[4, 0, 0, 0, 0])
    sample = prepare(x, y, Clustering(np.hstack([x[:, :1], y]), [4, 0, 0, 0]))
    squares = grow_tree(sample, Limits(max_depth=0)).squares[0]
    np.testing.assert_allclose([*squares[:3], squares[3:].sum()], len(x) / 4)


def test_weights_that_are_not_normalised_keep_the_columns_scales():
    x, y = simulated(5)
    tree = grow_tree(prepare(x, y, Clustering(y, normalised=False)), Limits(max_depth=0))
    np.testing.assert_allclose(tree.squares[0], len(x) * y.var(axis=0) / 3)


def test_large_nodes_split_as_scikit_learns_do():
    random = np.random.default_rng(0)
    x = random.random((9000, 4)).astype(np.float32).astype(float)
    y = np.sin(5 * x[:, :2]) + x[:, 2:] + 0.1 * random.normal(size=(9000, 2))
    y /= y.std(axis=0)
    other = DecisionTreeRegressor(min_samples_leaf=30, max_depth=6).fit(x, y)
    tree = grow_tree(prepare(x, y), Limits(min_weight=30, max_depth=6))
    np.testing.assert_allclose(tree.forest.predict(x), other.predict(x), atol=1e-9)


def test_the_fewest_rows_in_a_leaf():
    x, y = simulated(1)
    forest = grow_tree(prepare(x, y, weights=np.full(60, 9.0)), Limits(min_rows=7)).forest
    assert np.bincount(forest.leaves(x)).min() == 7


def test_draws_are_javas():
    state, drawn = initial_state(42), []
    for _ in range(6):
        state, value = below(state, 10)
        drawn.append(value)
    assert drawn == [0, 3, 8, 4, 0, 5]  # new java.util.Random(42).nextInt(10)


def test_a_bagged_tree_is_the_tree_of_its_bag():
    x, y = simulated(2, targets=1)
    grown = grow_forest(prepare(x, y), Limits(), Bagging(3), 5)
    counts = bag_of(grown.plan, 2, len(x))[0].astype(float)
    assert counts.sum() == len(x) > np.count_nonzero(counts)
    same_predictions(grown.forest.part(2, 3), naive.grow(x, y, w=counts), x)


def test_a_subspace_is_drawn_once_for_a_tree():
    x, y = simulated(2, columns=9)
    forest = grow_forest(prepare(x, y), Limits(columns=2, subspace=True), Bagging(9), 1).forest
    used = [frozenset(forest.part(i, i + 1).nodes["column"].tolist()) - {-1} for i in range(9)]
    assert {len(columns) for columns in used} == {2}
    assert len(set(used)) > 4


def test_each_refit_is_the_forest_of_its_own_rows():
    (x, y), limits = simulated(6), Limits(columns=2)
    pool = np.random.default_rng(0).integers(len(x), size=len(x))
    refits = grow_forest(prepare(x, y), limits, Bagging(10), 1, [pool, pool[:30]]).forest
    alone = grow_forest(prepare(x[pool], y[pool]), limits, Bagging(10), 1).forest
    assert refits.size == 20
    np.testing.assert_allclose(refits.part(0, 10).predict(x), alone.predict(x), rtol=1e-12)


@pytest.mark.parametrize("as_clus", [False, True])
@pytest.mark.parametrize("columns", [2, 5])
def test_batches_change_nothing(monkeypatch, as_clus, columns):
    monkeypatch.setattr(growing, "_ROWS_IN_TASK", 200)
    x, y = simulated(7, gaps=0.3)
    plan = prepare(x, y), Limits(columns=columns), Bagging(10, as_clus=as_clus), 3
    whole, batched = grow_forest(*plan), grow_forest(*plan, executor=InProcess())
    for one, other in zip(whole.forest, batched.forest, strict=True):
        np.testing.assert_array_equal(one, other)
    np.testing.assert_array_equal(whole.plan.gains, batched.plan.gains)


def test_critical_values_are_those_of_printed_tables():
    assert critical_values(0.05, as_clus=True)[[1, 10, 30, 31, 60, 120, 121]].tolist() == [
        *(161, 4.96, 4.17, 4.08, 4.0, 3.92, 3.84)
    ]
    assert critical_values(0.01)[10] == pytest.approx(10.044, abs=1e-3)
