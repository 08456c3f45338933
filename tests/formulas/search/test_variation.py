"""Each crossover and mutation, drawn alone, against the children that it may have."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formulas.examples import NAMES, call, trees
from naive import formulas as naive
from quakefit.formulas.expression.trees import Call
from quakefit.formulas.search.draws import new_stream
from quakefit.formulas.search.genome import decode, encode
from quakefit.formulas.search.variation import breed, empty_models, rules_of
from quakefit.formulas.settings import MutationWeights, SearchSettings

GENE = call("mul", call("add", "a", 2.5), "b")


def children(parents, count=300, seed=0, **options):
    settings = SearchSettings(**{"tournament": 1} | options)
    shape = empty_models(settings, 0).shape[1:]
    models = np.array([encode(genes, NAMES, shape) for genes in parents])
    bred = breed(
        models, count, rules_of(settings, NAMES, np.tile([0.5, 1.5], (4, 1))), new_stream(seed)
    )
    return [tuple(decode(child, NAMES)) for child in bred]


def mutants(kind, genes=(GENE,), **options):
    weights = dict.fromkeys(MutationWeights.model_fields, 0) | {kind: 1}
    return set(children([genes], crossover_probability=0, mutations=weights, **options))


def with_constant(value):
    return (call("mul", call("add", "a", value), "b"),)


def new_constants(kind):
    found = mutants(kind)
    constants = [naive.subtrees(gene)[3] for (gene,) in found]
    assert found == set(map(with_constant, constants))
    return np.array(constants)


def runs(genes):
    return itertools.combinations(range(len(genes) + 1), 2)


def test_high_level_crossover_swaps_a_run_of_genes():
    parents = [(1.0, 2.0, 3.0), (4.0, 5.0, 6.0, 7.0)]
    found = set(children(parents, 8000, crossover_probability=1, high_level_probability=1))
    assert found == {
        (*mother[:cut], *father[start:stop], *mother[resume:])
        for mother, father in itertools.product(parents, repeat=2)
        for (cut, resume), (start, stop) in itertools.product(runs(mother), runs(father))
    }
    assert {(1.0, 6.0, 7.0, 3.0), (4.0, 5.0, 2.0)} <= found  # Eq. 5


def test_surplus_genes_are_deleted_at_random():
    parents = [(1.0, 2.0, 3.0), (4.0, 5.0, 6.0)]
    found = children(parents, 3000, crossover_probability=1, high_level_probability=1, max_genes=3)
    assert max(map(len, found)) == 3
    # Only a deletion from the middle of the father's run gives this child.
    assert (1.0, 4.0, 6.0) in found


def test_low_level_crossover_swaps_a_subtree():
    genes = [GENE, call("tanh", call("sub", "c", "d"))]
    found = children(
        [[gene] for gene in genes],
        3000,
        crossover_probability=1,
        high_level_probability=0,
        max_complexity=100,
    )
    assert set(found) == {
        (child,)
        for mother, father in itertools.product(genes, repeat=2)
        for branch in naive.subtrees(father)
        for child in naive.grafts(mother, branch)
    }


def test_subtree_mutation_regrows_one_branch_of_one_gene():
    other = call("tanh", "d")
    found = mutants("subtree", (GENE, other), max_complexity=200)
    assert all(first == GENE or second == other for first, second in found)
    changed = {first for first, _ in found} - {GENE}
    kept_sum = {g for g in changed if isinstance(g, Call) and g.arguments[0] == GENE.arguments[0]}
    kept_b = {g for g in changed if isinstance(g, Call) and g.arguments[1:] == ("b",)}
    assert min(len(kept_sum), len(kept_b), len(changed - kept_sum - kept_b)) > 10
    assert max(map(naive.depth, changed)) == 5


def test_an_input_is_swapped_for_another():
    pairs = [(name, "b") for name in "bcd"] + [("a", name) for name in "acd"]
    assert mutants("swap_input") == {(call("mul", call("add", x, 2.5), y),) for x, y in pairs}


def test_a_constant_is_jittered_by_small_and_large_steps():
    constants = new_constants("jitter_constant")
    steps = np.log(constants / 2.5)
    assert -1.001 < steps.min() < -0.3 and 0.3 < steps.max() < 1.001
    assert np.median(abs(steps)) < 0.1


def test_a_constant_is_redrawn():
    constants = new_constants("redraw_constant")
    assert constants.min() < -5 and constants.max() > 5 and abs(constants).min() < 0.2


@pytest.mark.parametrize(("kind", "value"), [("zero_constant", 0.0), ("unit_constant", 1.0)])
def test_a_constant_is_set(kind, value):
    assert mutants(kind) == {with_constant(value)}


def test_an_operator_is_inserted():
    assert mutants("insert_operator", [call("tanh", "a")], operators=["exp"]) == {
        (call("exp", call("tanh", "a")),),
        (call("tanh", call("exp", "a")),),
    }


def test_an_operator_is_removed():
    shorter = {(call("mul", "a", "b"),), (call("mul", 2.5, "b"),), (call("add", "a", 2.5),)}
    assert shorter <= mutants("remove_operator")


def test_a_gene_is_added_or_dropped():
    assert mutants("drop_gene", ["a", "b", "c"]) == {("a", "b"), ("a", "c"), ("b", "c")}
    assert {(len(m), m[0]) for m in mutants("add_gene", ["a"])} == {(2, "a")}


def test_a_tournament_favours_the_first_parents():
    parents = [[float(place), float(place)] for place in range(1, 5)]
    weights = dict.fromkeys(MutationWeights.model_fields, 0) | {"drop_gene": 1}
    found = children(parents, 4000, tournament=3, crossover_probability=0, mutations=weights)
    assert found.count((1.0,)) / 4000 == pytest.approx(1 - 0.75**3, abs=0.03)


@given(st.lists(trees(3), max_size=3), st.integers(1, 3), st.integers(0, 2), st.integers(0, 30))
def test_children_keep_within_the_limits(genes, spare_genes, spare_depth, spare_complexity):
    limits = {
        "max_genes": max(len(genes), spare_genes),
        "max_depth": max(map(naive.depth, genes), default=1) + spare_depth,
        "max_complexity": max(1, sum(map(naive.complexity, genes))) + spare_complexity,
    }
    found = children([genes], 100, **limits)
    assert any(found)
    for child in found:
        assert len(child) <= limits["max_genes"]
        assert max(map(naive.depth, child), default=0) <= limits["max_depth"]
        assert sum(map(naive.complexity, child)) <= limits["max_complexity"]
