"""The paper's Table III: single-tree GP, GEP, MGGP, MOGP and MOGP-X, on equal budgets.

Each run scores `islands × population × generations` children, with the same operators and the same
guard against poles.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.vector_math import dot
from quakefit.base.executor import Executor, InProcess
from quakefit.base.seeds import derive_seed, generator
from quakefit.formulas.baselines import gep
from quakefit.formulas.evidence import scores_on
from quakefit.formulas.expression.formula import Formula, Gene
from quakefit.formulas.expression.trees import inputs_of
from quakefit.formulas.sample import Sample
from quakefit.formulas.search.draws import new_stream
from quakefit.formulas.search.evaluation import evaluate_gene
from quakefit.formulas.search.fitness import evaluated
from quakefit.formulas.search.gene_cache import Scratch, new_scratch
from quakefit.formulas.search.genome import decode, gene_count
from quakefit.formulas.search.intervals import UNBOUNDED, bound
from quakefit.formulas.search.islands import Problem, new_problem
from quakefit.formulas.search.layout import Layout
from quakefit.formulas.search.run import search
from quakefit.formulas.search.variation import breed, empty_models
from quakefit.formulas.search.weights import fit_formula, ranges_of
from quakefit.formulas.settings import MutationWeights, SearchSettings

METHODS = ("GP", "GEP", "MGGP", "MOGP-X", "MOGP")
RUNS = len(METHODS) - 1  # for each seed: the last two methods share a search
FIGURES = ("train_r2", "test_r2", "test_rmse", "complexity")
_ELITE = 0.15
_GEP_POPULATION = 100
# As GPTIPS has them, since the paper gives none.
_CLASSIC = {
    "tournament": 10,
    "crossover_probability": 0.84,
    "high_level_probability": 0.2,
    "mutations": MutationWeights(
        **dict.fromkeys(MutationWeights.model_fields, 0)
        | {"subtree": 0.9, "swap_input": 0.05, "jitter_constant": 0.05}
    ),
}
_FREE = {"require": (), "increasing": (), "decreasing": (), "start": (), "seconds": None}


class _Trial(NamedTuple):
    train: Sample
    test: Sample
    settings: SearchSettings
    seed: int
    target_name: str


def compare_methods(
    train: Sample,
    test: Sample,
    settings: SearchSettings,
    seeds: int,
    seed: int,
    target_name: str,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """A row for each method and seed."""
    trial = _Trial(train, test, settings.model_copy(update=_FREE), seed, target_name)
    runs = [(method, run) for method in METHODS[:RUNS] for run in range(1, seeds + 1)]
    rows = [row for rows in (executor or InProcess()).map(run_method, trial, runs) for row in rows]
    return pd.DataFrame(sorted(rows, key=lambda row: METHODS.index(row["method"])))


def spread(table: pd.DataFrame) -> list[dict[str, Any]]:
    """For each method, the median, least and greatest of each figure over the seeds."""
    return [
        {"method": method}
        | {
            name: [float(v) if v == v else None for v in runs[name].quantile([0.5, 0, 1])]
            for name in FIGURES
        }
        for method, runs in table.astype(dict.fromkeys(FIGURES, float)).groupby(
            "method", sort=False
        )
    ]


def run_method(trial: _Trial, run: tuple[str, int]) -> list[dict[str, Any]]:
    method, seed = run[0], derive_seed(trial.seed, "comparison", run[1])
    if method == "MOGP-X":  # one search serves both
        result = search(
            trial.train,
            trial.settings.model_copy(update={"select": "knee"}),
            seed,
            trial.target_name,
        )
        found = {"MOGP-X": result.front[-1].formula, "MOGP": result.formula}
    else:
        found = {method: _RIVALS[method](trial, seed)}
    rows = []
    for name, formula in found.items():
        train, test = scores_on(formula, trial.train), scores_on(formula, trial.test)
        figures = train["r2"], test["r2"], test["rmse"], formula.complexity
        row = {"method": name, "run": run[1]} | dict(zip(FIGURES, figures, strict=True))
        rows.append(row | {"formula": formula.text()})
    return rows


def _problem(trial: _Trial, seed: int, **changes: Any) -> Problem:
    one_fold = np.zeros(len(trial.train.target), np.int64)
    return new_problem(trial.train, one_fold, trial.settings.model_copy(update=changes), seed)


def _by_error_alone(problem: Problem, errors_of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Generations that keep only an elite. Gives the best model."""
    settings, stream = problem.settings, new_stream(problem.seed, "rival")
    size = settings.islands * settings.population
    models, errors = empty_models(settings, 1), np.full(1, np.inf)
    for _ in range(settings.generations):
        children, elite = breed(models, size, problem.rules, stream), math.ceil(_ELITE * size)
        errors = np.append(errors[:elite], errors_of(children))
        order = np.argsort(errors, kind="stable")
        joined = np.concatenate([models[:elite].view(np.int64), children.view(np.int64)])
        models, errors = joined[order].view(models.dtype), errors[order]
    return models[0]


def _mggp(trial: _Trial, seed: int) -> Formula:
    problem = _problem(trial, seed, **_CLASSIC)
    best = _by_error_alone(problem, lambda models: evaluated(models, problem.fitness()).errors)
    return fit_formula(decode(best, problem.terminals), trial.train, trial.target_name)


def _gp(trial: _Trial, seed: int) -> Formula:
    """Koza's: one tree, with no fitted weight or intercept."""
    problem = _problem(trial, seed, **_CLASSIC | {"max_genes": 1, "high_level_probability": 0.0})
    return _as_it_is(_by_error_alone(problem, _raw_errors_of(problem, trial.train)), problem, trial)


def _gep(trial: _Trial, seed: int) -> Formula:
    problem, random = _problem(trial, seed), generator(seed, "gep")
    errors_of, settings = _raw_errors_of(problem, trial.train), problem.settings
    # GEP is usually run with a small population and many generations.
    size = min(_GEP_POPULATION, settings.population)
    chromosomes = gep.random_chromosomes(size, problem.rules, random)
    for _ in range(settings.islands * settings.population * settings.generations // size):
        errors = errors_of(gep.expressed(chromosomes))
        chromosomes = gep.next_generation(chromosomes, errors, problem.rules, random)
    return _as_it_is(gep.expressed(chromosomes)[0], problem, trial)


_RIVALS = {"GP": _gp, "GEP": _gep, "MGGP": _mggp}


def _as_it_is(model: np.ndarray, problem: Problem, trial: _Trial) -> Formula:
    genes = decode(model, problem.terminals)
    ranges = ranges_of(set().union(*map(inputs_of, genes)), trial.train)
    return Formula(trial.target_name, 0.0, tuple(Gene(1.0, gene) for gene in genes), ranges)


def _raw_errors_of(problem: Problem, sample: Sample) -> Callable[[np.ndarray], np.ndarray]:
    """The mean squared error of the plain sum of a model's genes, over the target's variance."""
    layout, size = problem.layout, sample.target.std() or 1.0
    target = (layout.target * size + sample.target.mean()).astype(np.float32)
    scratch = new_scratch(layout, 64)

    def errors_of(models: np.ndarray) -> np.ndarray:
        errors = np.empty(len(models))
        _raw_errors(models, layout, target, scratch, np.empty_like(target), errors)
        # A gene that is bounded in exact arithmetic may still divide 0 by 0 in float32.
        return np.where(np.isnan(errors), np.inf, errors) / size**2

    return errors_of


@kernel(allocates=False)
def _raw_errors(
    models: np.ndarray,
    layout: Layout,
    target: np.ndarray,
    scratch: Scratch,
    residuals: np.ndarray,
    errors: np.ndarray,
) -> None:
    for index in range(len(models)):
        model, usable = models[index], gene_count(models[index]) > 0
        for gene in range(gene_count(model)):
            usable &= bound(model[gene], np.int64(0), layout.box, scratch.intervals) != UNBOUNDED
        errors[index] = math.inf
        if not usable:
            continue
        for row in range(len(target)):
            residuals[row] = target[row] * layout.present[row]
        for gene in range(gene_count(model)):
            evaluate_gene(model[gene], layout.inputs, scratch.blocks, scratch.values)
            for row in range(len(target)):
                residuals[row] -= scratch.values[row] * layout.present[row]
        errors[index] = dot(residuals, residuals, 0, len(target)) / layout.rows
