import numpy as np
import pytest

from quakefit.trees.tree import pruning
from quakefit.trees.tree.growing import Limits, grow_tree
from quakefit.trees.tree.sample import prepare
from support.samples import simulated


@pytest.fixture(scope="module")
def grown():
    x, y = simulated(1, rows=40, columns=2)
    return x, y, grow_tree(prepare(x, y), Limits())


def subtrees(tree, node=0):
    """Every way to cut a tree back, as lists of the nodes that become leaves."""
    _, column, child = tree.forest.nodes[node].item()
    yield [node]
    if column >= 0:
        for yes in subtrees(tree, child):
            yield from (yes + no for no in subtrees(tree, child + 1))


def error(forest, x, y, scale):
    return (((forest.predict(x) - y) / scale) ** 2).mean(axis=1).sum()


@pytest.mark.parametrize("leaves", [1, 2, 5, 9, 500])
def test_a_size_limit_gives_the_best_of_all_subtrees(grown, leaves):
    x, y, tree = grown
    best = min(tree.squares[part].sum() for part in subtrees(tree) if len(part) <= leaves)
    cut = pruning.to_size(tree, leaves).forest
    assert len(cut.values) <= leaves
    assert error(cut, x, y, y.std(axis=0)) == pytest.approx(best)


@pytest.mark.parametrize("each_column", [False, True])
def test_m5_follows_its_definition(grown, each_column):
    _, _, tree = grown
    squares = tree.squares if each_column else tree.squares.sum(axis=1, keepdims=True)

    def leaves(node):
        _, column, child = tree.forest.nodes[node].item()
        if column < 0:
            return [node]
        below, n = leaves(child) + leaves(child + 1), tree.forest.weights[node]
        part, divided = (
            np.sqrt(squares[nodes].sum(axis=0) / n) * ((n + 2 * v) / (n - v) if n > v else 10)
            for nodes, v in (([node], 1), (below, 2 * len(below) - 1))
        )
        return [node] if (part <= divided).all() else below

    assert 1 < len(leaves(0)) < len(tree.forest.values)
    cut = pruning.m5(tree, each_column=each_column).forest
    np.testing.assert_array_equal(cut.values, tree.means[leaves(0)])


def test_reduced_error_gives_the_best_subtree_for_the_pruning_rows(grown):
    (x, y), tree = simulated(2, rows=25, columns=2), grown[2]
    errors = []
    for part in list(subtrees(tree))[::7]:
        ends = tree.forest.nodes["column"] < 0
        ends[part] = True
        errors.append(error(pruning._cut(tree, ends).forest, x, y, 1))
    cut = pruning.reduced_error(tree, x, y).forest
    assert len(cut.values) < len(tree.forest.values)
    assert error(cut, x, y, 1) <= min(errors) + 1e-9
