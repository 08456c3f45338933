"""Multi-gene, multi-objective genetic programming: from a table to a formula."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from quakefit.base.errors import InputError
from quakefit.base.executor import Executor, InProcess
from quakefit.base.seeds import derive_seed
from quakefit.formulas.baselines.power_law import power_law_terms
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.parsing import parse_formula, searchable
from quakefit.formulas.expression.trees import Tree, complexity, depths
from quakefit.formulas.sample import Sample, checked_sample
from quakefit.formulas.search import genome
from quakefit.formulas.search.checkpoints import Checkpoint
from quakefit.formulas.search.constraints import Constraints, nothing_found, with_known_names
from quakefit.formulas.search.fitness import evaluated
from quakefit.formulas.search.front import (
    FrontMember,
    knee,
    member_of,
    non_dominated,
    usual_tolerance,
)
from quakefit.formulas.search.islands import (
    Candidate,
    Problem,
    State,
    candidates,
    evolve,
    initial_state,
    new_problem,
)
from quakefit.formulas.search.weights import fit_formula, significant
from quakefit.formulas.settings import SearchSettings

Progress = Callable[[int], None]
_DEFAULTS = SearchSettings()
_POWER_LAW_ROWS, _POWER_LAW_TERMS = 2000, 64  # the most, for a first generation
_WORTH_LISTING = 0.996  # a longer model's share of the last one's squared error


@dataclass(frozen=True)
class SearchResult:
    """The Pareto front, from the plain mean up to the most accurate formula, and the one chosen."""

    front: list[FrontMember]
    chosen: FrontMember
    generations: int

    @property
    def formula(self) -> Formula:
        return self.chosen.formula


def search_formula(
    features: pd.DataFrame,
    target: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    settings: SearchSettings = _DEFAULTS,
    seed: int,
    target_name: str = "y",
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> SearchResult:
    """Evolve formulas for `target` (rows,) in the columns of `features`. Keep test rows out.

    Rows with one label in `groups` (rows,) are held out together. `progress` gets the number of
    generations just run, after each epoch. The result does not depend on the executor.
    """
    sample = checked_sample(features, target, groups)
    return search(sample, settings, seed, target_name, executor, progress)


def search(
    sample: Sample,
    settings: SearchSettings,
    seed: int,
    target_name: str,
    executor: Executor | None = None,
    progress: Progress | None = None,
    checkpoint: Path | None = None,
) -> SearchResult:
    problem, state = evolved(sample, settings, seed, executor, progress, checkpoint)
    return result_of(problem, state, sample, target_name)


def evolved(
    sample: Sample,
    settings: SearchSettings,
    seed: int,
    executor: Executor | None = None,
    progress: Progress | None = None,
    checkpoint: Path | None = None,
) -> tuple[Problem, State]:
    """The populations at the end of the search."""
    settings = with_known_names(sample.columns, settings)
    problem = new_problem(sample, validation_folds(sample, settings, seed), settings, seed)
    kept = Checkpoint(checkpoint, sample, settings, seed)
    state = kept.resumed() or first_state(problem, sample)
    epochs, reported = evolve(problem, state, executor or InProcess()), 0
    for state in epochs:
        kept.keep(state)
        if progress is not None:
            progress(state.generation - reported)
        reported = state.generation
    kept.keep(state, now=True)
    return problem, state


def first_state(problem: Problem, sample: Sample) -> State:
    """A first generation with the user's formulas, and the power law with ever fewer terms."""
    settings = problem.settings
    models = [_start(text, problem, list(sample.columns)) for text in settings.start]
    terms = [term for term in power_law_terms(sample) if term in problem.terminals]
    rows = sample.thinned(_POWER_LAW_ROWS, problem.seed)
    for most in range(settings.max_genes if len(terms) <= _POWER_LAW_TERMS else 0, 1, -1):
        if len(terms) >= most or most == settings.max_genes:
            terms = significant(terms, rows, settings.require, most=most)
            if sum(map(complexity, terms)) <= settings.max_complexity:
                models.append(terms)
    return initial_state(problem, models)


def validation_folds(sample: Sample, settings: SearchSettings, seed: int) -> np.ndarray:
    return sample.folds(settings.validation_folds, derive_seed(seed, "validation"))


def result_of(problem: Problem, state: State, sample: Sample, target_name: str) -> SearchResult:
    settings, constraints = problem.settings, Constraints(sample, problem.settings)
    folds = validation_folds(sample, settings, problem.seed)
    # The closer check may turn down a model that the search let pass, so those behind it wait.
    ranks = 4 if settings.increasing or settings.decreasing or settings.intensities else 1
    members: dict[tuple[Tree, ...], FrontMember] = {}
    for by_length in (False, True):
        found, least = candidates(problem, state, ranks, by_length), np.inf
        best = min((candidate.error for candidate in found), default=np.inf)
        for genes, error, *_ in [Candidate([], np.inf, 0, False), *found]:
            if not genes or error < _WORTH_LISTING * least or least > error == best:
                member = members.get(tuple(genes)) or member_of(
                    fit_formula(genes, sample, target_name), sample, folds
                )
                if constraints.hold_for(member.formula) and np.isfinite(member.validation_rmse):
                    members[tuple(genes)], least = member, min(least, error)
    if not (front := non_dominated(list(members.values()))):
        raise nothing_found()
    return SearchResult(front, chosen_from(front, settings, sample), state.generation)


def chosen_from(front: list[FrontMember], settings: SearchSettings, sample: Sample) -> FrontMember:
    if settings.select == "best":
        return front[-1]
    tolerance = settings.knee_tolerance
    tolerance = usual_tolerance(sample.groups) if tolerance is None else tolerance
    return knee(front, tolerance, settings.knee_complexity)


def _start(text: str, problem: Problem, names: list[str]) -> list[Tree]:
    genes = [searchable(gene.tree) for gene in parse_formula(text, names).genes]
    settings, place = problem.settings, f"The formula to start from, {text[:60]!r},"
    sizes = {
        "max_genes": len(genes),
        "max_complexity": sum(map(complexity, genes)),
        "max_depth": max((max(depths(gene)) for gene in genes), default=0),
        "max_gene_nodes": max((len(depths(gene)) for gene in genes), default=0),
    }
    for limit, size in sizes.items():
        if size > getattr(settings, limit):
            raise InputError(f"{place} has {size} where {limit} is {getattr(settings, limit)}.")
    model = genome.encode(
        genes, problem.terminals, (settings.max_genes, settings.max_gene_nodes + 1)
    )
    if len(
        genome.decode(evaluated(model[None], problem.fitness()).models[0], problem.terminals)
    ) < len(genes):
        raise InputError(
            f"{place} has a term that is repeated, constant, or may have a pole in or near the "
            "data's range. Take it out, or use --refit."
        )
    return genes
