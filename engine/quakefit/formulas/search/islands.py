"""Evolution on islands, which run apart for an epoch and then pass models round a ring.

The islands' populations and the count of generations are the whole state of a search. However it is
cut into tasks, checkpoints or runs, the same count gives the same populations.
"""

import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from quakefit.base.executor import Executor
from quakefit.base.seeds import generator
from quakefit.formulas.expression.trees import Tree
from quakefit.formulas.sample import Sample
from quakefit.formulas.search.draws import new_stream
from quakefit.formulas.search.fitness import Fitness, Population, evaluated, new_fitness
from quakefit.formulas.search.generations import run_generations
from quakefit.formulas.search.genome import REVERSAL, decode, encode
from quakefit.formulas.search.layout import Layout, lay_out, typical_box
from quakefit.formulas.search.selection import (
    measured,
    merged,
    new_ranking,
    non_dominated_ranking,
    subset,
    survivors,
)
from quakefit.formulas.search.terminals import terminals_of
from quakefit.formulas.search.variation import Rules, empty_models, new_offspring, rules_of
from quakefit.formulas.settings import SearchSettings

_kept = threading.local()


class Candidate(NamedTuple):
    genes: list[Tree]
    error: float  # as the search saw it: see `Population.errors`
    size: int
    reverses: bool


class Problem(NamedTuple):
    """What the islands share."""

    layout: Layout
    rules: Rules
    terminals: list[Tree]
    settings: SearchSettings
    seed: int
    token: str  # tells this problem from others in a worker

    def fitness(self) -> Fitness:
        """A thread keeps its last one, whose cache then serves the next epoch too."""
        if getattr(_kept, "token", None) != self.token:
            shape = self.settings.max_genes, self.settings.max_gene_nodes + 1
            _kept.fitness, _kept.token = new_fitness(self.layout, *shape), self.token
        return _kept.fitness


class State(NamedTuple):
    generation: int
    islands: list[Population]  # each sorted, best first


class _Epoch(NamedTuple):
    island: int
    generations: tuple[int, int]
    population: Population


def new_problem(sample: Sample, folds: np.ndarray, settings: SearchSettings, seed: int) -> Problem:
    terminals = terminals_of(sample.columns, settings)
    rules = rules_of(settings, terminals, typical_box(sample, terminals))
    layout = lay_out(sample, folds, settings, seed)
    return Problem(layout, rules, terminals, settings, seed, uuid.uuid4().hex)


def initial_state(problem: Problem, starts: Sequence[Sequence[Tree]] = ()) -> State:
    """Each terminal alone, so that no search ends below a straight line; any `starts`; and then
    empty models."""
    founders, settings = [*starts, *([leaf] for leaf in problem.terminals)], problem.settings
    models = empty_models(settings, len(founders) + settings.population)
    for index, genes in enumerate(founders):
        models[index] = encode(genes, problem.terminals, models.shape[1:])
    population = survivors([evaluated(models, problem.fitness())], settings.population)
    return State(0, [measured(population, _by_length(index)) for index in range(settings.islands)])


def _by_length(island: int) -> bool:
    """Complexity favours long sums of plain terms, so one island in four seeks short formulas."""
    return island % 4 == 3


def evolve(problem: Problem, state: State, executor: Executor) -> Iterator[State]:
    """The state after each epoch, up to the settings' generations or seconds."""
    settings, began, first = problem.settings, time.monotonic(), state.generation
    interval = settings.migration_interval
    while settings.seconds or state.generation < settings.generations:
        done, islands = state
        stop = done - done % interval + interval
        if settings.seconds:
            spent = time.monotonic() - began
            if done > first and spent >= settings.seconds:
                return
            # At the rate so far, go no further than half of the time that is left.
            affordable = (done - first) * (settings.seconds - spent) / max(spent, 1e-9)
            stop = min(stop, done + 1 + int(min(affordable / 2, 4 * (done - first))))
        else:
            stop = min(stop, settings.generations)
        if done and done % interval == 0:
            islands = migrate(
                islands, settings.migrants, generator(problem.seed, "migration", done)
            )
        epochs = [_Epoch(index, (done, stop), island) for index, island in enumerate(islands)]
        state = State(stop, executor.map(evolve_island, problem, epochs))
        if done == first:  # that one generation may have waited for the compiler
            began = time.monotonic()
        yield state


def evolve_island(problem: Problem, epoch: _Epoch) -> Population:
    """Parents and children compete for every generation's places."""
    size = len(epoch.population.errors)
    pool, places = merged([epoch.population] * 2), new_ranking(2 * size)
    run_generations(
        pool,
        places,
        epoch.generations,
        min(problem.settings.tuned, size // 4),
        problem.rules,
        new_offspring(*pool.models.shape[1:]),
        problem.fitness()._replace(by_length=_by_length(epoch.island)),
        new_stream(problem.seed, "island", epoch.island),
    )
    return subset(pool, places.order[:size])


def migrate(islands: list[Population], count: int, random: np.random.Generator) -> list[Population]:
    """Each island, after up to `count` models from the front of the one before it have joined."""
    arrivals = []
    for index, island in enumerate(islands):
        front = _front(islands[index - 1])
        migrants = subset(front, random.permutation(len(front.errors))[:count])
        arrivals.append(
            survivors([island, measured(migrants, _by_length(index))], len(island.errors))
        )
    return arrivals


def candidates(
    problem: Problem, state: State, ranks: int = 1, by_length: bool = False
) -> list[Candidate]:
    """The first `ranks` Pareto fronts of all islands, simplest first."""
    front = _front(merged([_front(measured(i, by_length), ranks) for i in state.islands]), ranks)
    return [
        Candidate(
            decode(front.models[index], problem.terminals),
            float(front.errors[index]),
            int(front.complexities[index] % REVERSAL),
            bool(front.complexities[index] >= REVERSAL),
        )
        for index in np.argsort(front.complexities, kind="stable")
    ]


def _front(population: Population, ranks: int = 1) -> Population:
    levels = non_dominated_ranking(population.errors, population.complexities).ranks
    return subset(population, np.flatnonzero((levels < ranks) & np.isfinite(population.errors)))
