"""Least-squares weights and cross-validated errors, against `lstsq`."""

import math

import numpy as np
import pytest

from formulas.examples import NAMES, call
from naive import formulas as naive
from quakefit.formulas.sample import checked_sample
from quakefit.formulas.search.draws import new_stream
from quakefit.formulas.search.fitness import evaluated, new_fitness
from quakefit.formulas.search.genome import decode, encode
from quakefit.formulas.search.layout import lay_out, typical_box
from quakefit.formulas.search.variation import breed, empty_models, rules_of
from quakefit.formulas.search.weights import (
    fit_formula,
    gene_columns,
    held_out_predictions,
    least_squares,
)
from quakefit.formulas.settings import SearchSettings

GENES = [call("mul", "a", "b"), call("ln_abs", "c"), call("tanh", "d"), "a"]
SHAPE = (6, 24)


@pytest.fixture
def sample(table):
    """Groups differ in slope, so that held-out errors stand clear of training errors."""
    random = np.random.default_rng(2)
    groups = np.arange(len(table)) % 7
    target = table.a * table.b - 2 * np.log(table.c) + random.normal(size=7)[groups] * table.d
    return checked_sample(table, target, groups)


def assessed(models, sample, folds, **cache):
    layout = lay_out(sample, folds, SearchSettings(), 0)
    return evaluated(models, new_fitness(layout, *models.shape[1:], **cache))


def model_of(genes):
    return encode(genes, NAMES, SHAPE)[None]


def naive_error(genes, sample, folds):
    predicted = naive.held_out_predictions(genes, sample.columns, sample.target, folds)
    return np.mean((predicted - sample.target) ** 2) / sample.target.var()


@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_error_is_that_of_lstsq_on_the_other_folds(sample, count):
    folds = sample.groups % count
    population = assessed(model_of(GENES), sample, folds)
    assert population.errors[0] == pytest.approx(naive_error(GENES, sample, folds), rel=1e-5)
    assert population.complexities[0] == 12


def test_random_models_match_lstsq_whatever_the_cache_holds(sample):
    settings, folds = SearchSettings(), sample.folds(5, 0)
    rules = rules_of(settings, NAMES, typical_box(sample, NAMES))
    models = breed(empty_models(settings, 1), 200, rules, new_stream(0))
    roomy = assessed(models.copy(), sample, folds)
    cramped = assessed(models.copy(), sample, folds, size=0)
    np.testing.assert_array_equal(roomy.errors, cramped.errors)
    usable = np.flatnonzero(np.isfinite(roomy.errors))
    assert len(usable) > 150
    expected = [naive_error(decode(roomy.models[i], NAMES), sample, folds) for i in usable]
    assert roomy.errors[usable] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "junk",
    [
        "a",
        2.0,
        call("sub", call("add", "b", 0.1), "b"),
        call("div", "b", "d"),
        call("exp", call("mul", "b", 9.0)),
    ],
    ids=["repeated", "constant", "constant but for rounding", "pole", "soars past the data"],
)
def test_a_useless_gene_is_deleted(sample, junk):
    population = assessed(model_of(["a", junk, "c"]), sample, sample.folds(5, 0))
    assert decode(population.models[0], NAMES) == ["a", "c"]
    assert population.complexities[0] == 2


def test_a_model_with_a_redundant_gene_is_unusable(sample):
    model = model_of(["a", "b", call("add", "a", "b")])
    assert assessed(model, sample, sample.folds(5, 0)).errors[0] == math.inf


def test_weights_match_lstsq(sample):
    columns = gene_columns(GENES, sample)
    weights, intercept = least_squares(columns, sample.target)
    design = np.column_stack([*columns, np.ones(len(sample.target))])
    assert [*weights, intercept] == pytest.approx(np.linalg.lstsq(design, sample.target)[0])


def test_constant_and_dependent_genes_get_no_weight(sample):
    columns = gene_columns([3.0, "a", "b", call("sub", "a", "b")], sample)
    weights, intercept = least_squares(columns, 2 * columns[1] - columns[2] + 5)
    assert [*weights, intercept] == pytest.approx([0, 2, -1, 0, 5])


def test_held_out_predictions_match_lstsq(sample):
    folds = sample.folds(3, 0)
    assert held_out_predictions(gene_columns(GENES, sample), sample.target, folds) == pytest.approx(
        naive.held_out_predictions(GENES, sample.columns, sample.target, folds)
    )


def test_short_weights_cost_almost_no_accuracy(sample):
    formula = fit_formula(GENES, sample, "y")
    assert all(weight == float(f"{weight:.3g}") for weight, _ in formula.genes)
    error = np.mean((formula.predict(sample.columns) - sample.target) ** 2) / sample.target.var()
    assert error == pytest.approx(naive_error(GENES, sample, 0 * sample.groups), rel=1e-3)


def test_weights_keep_the_digits_that_exact_data_need(table):
    formula = fit_formula(["a"], checked_sample(table, 1.2345678 * table.a - 0.5, None), "y")
    assert formula.text() == "y = 1.2345678*a - 0.5"
