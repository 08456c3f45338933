"""Survival by Pareto rank in error and complexity (section III.D)."""

import math
from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.formulas.search.fitness import Population
from quakefit.formulas.search.genome import measure

# Errors this close, as a share, come from one function written in two ways.
_SAME_ERROR = 1e-6


class Ranking(NamedTuple):
    """Non-dominated ranks, with room for finding them."""

    order: np.ndarray  # the models, best first
    ranks: np.ndarray
    spare: np.ndarray
    counts: np.ndarray


def new_ranking(count: int) -> Ranking:
    ranks, spare = np.empty((2, count), np.int64)
    return Ranking(np.arange(count), ranks, spare, np.empty(count + 2, np.int64))


def non_dominated_ranking(errors: np.ndarray, complexities: np.ndarray) -> Ranking:
    ranking = new_ranking(len(errors))
    rank(errors, complexities, ranking)
    return ranking


def survivors(populations: list[Population], count: int) -> Population:
    """The best `count` models of them all, sorted by Pareto rank and then by error."""
    everyone = merged(populations)
    return subset(
        everyone, non_dominated_ranking(everyone.errors, everyone.complexities).order[:count]
    )


def measured(population: Population, by_length: bool) -> Population:
    measure(population.models, by_length, sizes := population.complexities.copy())
    return population._replace(complexities=sizes)


def merged(populations: list[Population]) -> Population:
    models, errors, complexities = zip(*populations, strict=True)
    # NumPy copies records field by field, and plain integers many times faster.
    joined = np.concatenate([part.view(np.int64) for part in models]).view(models[0].dtype)
    return Population(joined, np.concatenate(errors), np.concatenate(complexities))


def subset(population: Population, chosen: np.ndarray) -> Population:
    return Population(*(np.take(part, chosen, axis=0) for part in population))


@kernel(allocates=False)
def rank(errors: np.ndarray, complexities: np.ndarray, ranking: Ranking) -> None:
    """Sort `ranking.order` by Pareto rank and then by error. Equals keep their order.

    Rank 0 is the Pareto front, 1 the front of the rest, and so on. Unusable models, and all but the
    simplest form of each function, rank behind every front. Otherwise copies of a few good models
    would soon fill the population.
    """
    order, ranks, by_error, counts = ranking
    _sort(errors, order, by_error)
    for model in range(len(order)):
        ranks[model] = len(order)
    # In order of error, a model joins the first front that has nothing as simple as it is.
    fronts = at = 0
    simplest = counts
    while at < len(order) and errors[by_error[at]] < math.inf:
        model = by_error[at]
        same = errors[model] * (1.0 + _SAME_ERROR)
        while at < len(order) and errors[by_error[at]] <= same:
            if complexities[by_error[at]] < complexities[model]:
                model = by_error[at]
            at += 1
        front = 0
        while front < fronts and simplest[front] <= complexities[model]:
            front += 1
        ranks[model], simplest[front] = front, complexities[model]
        fronts = max(fronts, front + 1)

    for front in range(len(counts)):
        counts[front] = 0
    for model in by_error:
        counts[ranks[model] + 1] += 1
    for front in range(1, len(counts)):
        counts[front] += counts[front - 1]
    for model in by_error:
        order[counts[ranks[model]]] = model
        counts[ranks[model]] += 1


@kernel(inline=True, allocates=False)
def _sort(keys: np.ndarray, given: np.ndarray, out: np.ndarray) -> None:
    """A stable merge sort of `given`, which it spoils, into `out`."""
    width, count = 1, len(given)
    while True:
        for start in range(0, count, 2 * width):
            middle, stop = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for at in range(start, stop):
                later = left == middle or (right < stop and keys[given[right]] < keys[given[left]])
                out[at] = given[right if later else left]
                left, right = left + (not later), right + later
        width *= 2
        if width >= count:
            return
        for at in range(count):
            given[at] = out[at]
