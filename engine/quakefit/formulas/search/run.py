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
from quakefit.formulas.constraints import Constraints, check_names
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.parsing import parse_formula, searchable
from quakefit.formulas.expression.trees import Tree, complexity, depths
from quakefit.formulas.sample import Sample, checked_sample
from quakefit.formulas.search import genome
from quakefit.formulas.search.checkpoints import Checkpoint
from quakefit.formulas.search.fitness import assess
from quakefit.formulas.search.front import (
    FrontMember,
    front_member,
    knee,
    non_dominated,
    usual_tolerance,
)
from quakefit.formulas.search.islands import (
    Candidate,
    State,
    World,
    candidates,
    evolve,
    founded,
    new_world,
)
from quakefit.formulas.settings import SearchSettings

Progress = Callable[[int], None]
_DEFAULTS = SearchSettings()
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
    check_names(sample.columns, settings)
    folds = validation_folds(sample, settings, seed)
    world = new_world(sample, folds, settings, seed)
    kept = Checkpoint(checkpoint, sample, settings, seed)
    state = kept.resumed() or founded(world, [_start(text, world) for text in settings.start])
    epochs, reported = evolve(world, state, executor or InProcess()), 0
    for state in epochs:
        kept.keep(state)
        if progress is not None:
            progress(state.generation - reported)
        reported = state.generation
    kept.keep(state, now=True)
    return result_of(world, state, sample, folds, target_name)


def validation_folds(sample: Sample, settings: SearchSettings, seed: int) -> np.ndarray:
    return sample.folds(settings.validation_folds, derive_seed(seed, "validation"))


def result_of(
    world: World, state: State, sample: Sample, folds: np.ndarray, target_name: str
) -> SearchResult:
    settings, constraints = world.settings, Constraints(sample.columns, world.settings)
    # The closer check may turn down a model that the search let pass, so those behind it wait.
    ranks = 4 if settings.increasing or settings.decreasing else 1
    members: dict[tuple[Tree, ...], FrontMember] = {}
    for by_length in (False, True):
        found, least = candidates(world, state, ranks, by_length), np.inf
        best = min((candidate.error for candidate in found), default=np.inf)
        for genes, error in [Candidate([], np.inf), *found]:
            if not genes or error < _WORTH_LISTING * least or least > error == best:
                member = members.get(tuple(genes)) or front_member(
                    genes, sample, folds, target_name
                )
                if constraints.hold_for(member.formula) and np.isfinite(member.validation_rmse):
                    members[tuple(genes)], least = member, min(least, error)
    if not (front := non_dominated(list(members.values()))):
        raise InputError(
            "No formula with the required inputs and trends was found. Check that those inputs "
            "vary, or search for longer."
        )
    return SearchResult(front, chosen_from(front, settings, sample), state.generation)


def chosen_from(front: list[FrontMember], settings: SearchSettings, sample: Sample) -> FrontMember:
    if settings.select == "best":
        return front[-1]
    tolerance = settings.knee_tolerance
    tolerance = usual_tolerance(sample.groups) if tolerance is None else tolerance
    return knee(front, tolerance, settings.knee_complexity)


def _start(text: str, world: World) -> list[Tree]:
    genes = [searchable(gene.tree) for gene in parse_formula(text, world.names).genes]
    settings, place = world.settings, f"The formula to start from, {text[:60]!r},"
    sizes = {
        "max_genes": len(genes),
        "max_complexity": sum(map(complexity, genes)),
        "max_depth": max((max(depths(gene)) for gene in genes), default=0),
        "max_gene_nodes": max((len(depths(gene)) for gene in genes), default=0),
    }
    for limit, size in sizes.items():
        if size > getattr(settings, limit):
            raise InputError(f"{place} has {size} where {limit} is {getattr(settings, limit)}.")
    model = genome.encode(genes, world.names, (settings.max_genes, settings.max_gene_nodes + 1))
    if len(genome.decode(assess(model[None], world.judge()).models[0], world.names)) < len(genes):
        raise InputError(
            f"{place} has a term that is repeated, constant, or may have a pole in or near the "
            "data's range. Take it out, or use --refit."
        )
    return genes
