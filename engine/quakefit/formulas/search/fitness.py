"""The two objectives of each model: its error with least-squares weights, and its complexity.

The error is cross-validated: each fold is predicted with weights fitted to the other folds. That
takes only the folds' inner products, and each fold is a lane of one vector, so it costs no more
than the training error would. With a single fold it is the training error.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.vectors import if_less, load, store, total, zeros
from quakefit.formulas.search.gene_cache import (
    CACHE_BYTES,
    FOLD_LANES,
    ONES,
    TARGET,
    UNUSABLE,
    GeneCache,
    Scratch,
    new_cache,
    new_scratch,
    pair_of,
    slot_of,
)
from quakefit.formulas.search.genome import (
    FIRST_INPUT,
    REVERSAL,
    Packed,
    gene_count,
    gene_length,
    model_size,
    packed,
    remove_gene,
    unpacked,
)
from quakefit.formulas.search.layout import Layout

# A gene is redundant if the genes before it leave less than this share of its variance unexplained.
# Such genes get huge weights that cancel, and that make a formula fragile.
_REDUNDANT = 1e-4
# Below this share of the target's variance, float32 cannot tell one error from another.
RESOLUTION = 1e-8
# Terms that cancel leave float32's rounding in the error. So their squared sizes, past an ordinary
# sum, are charged at a rate that outweighs it.
_CANCELLING, _ORDINARY = 2e-6, 10.0
_LEVEL = 2e-6  # a smaller rise, in standard deviations of the target, is rounding
_KEPT, _REVERSED, _BROKEN = range(3)


class Population(NamedTuple):
    models: np.ndarray  # NODE (models, max genes, width)
    errors: np.ndarray  # (models,) mean squared error over the target's variance; inf if unusable
    complexities: np.ndarray  # (models,), with a terminal as one node; see `REVERSAL`

    def __reduce__(self) -> tuple[Any, ...]:
        """Most of `models` is unused room, which need not travel between workers."""
        return _unpacked, (packed(self.models), self.errors, self.complexities)


def _unpacked(models: Packed, errors: np.ndarray, complexities: np.ndarray) -> Population:
    return Population(unpacked(models), errors, complexities)


class _Equations(NamedTuple):
    """Room for one model's normal equations, over the ones, its genes and lastly the target."""

    slots: np.ndarray  # (terms,)
    products: np.ndarray  # (terms, terms, lanes), lower triangle
    factors: np.ndarray  # (terms, terms, lanes)
    weights: np.ndarray  # (terms, lanes); the last lane leaves out no fold


class Fitness(NamedTuple):
    """All that scoring a model needs. Nothing in it but the layout bears on an error."""

    layout: Layout
    cache: GeneCache
    scratch: Scratch
    equations: _Equations
    by_length: bool = False  # which then takes the place of complexity


def new_fitness(layout: Layout, genes: int, width: int, size: int = CACHE_BYTES) -> Fitness:
    products, factors = np.empty((2, genes + 2, genes + 2, FOLD_LANES))
    equations = _Equations(np.empty(genes + 2, np.int64), products, factors, products[0].copy())
    return Fitness(layout, new_cache(layout, size), new_scratch(layout, width), equations)


def evaluated(models: np.ndarray, fitness: Fitness) -> Population:
    population = Population(models, np.empty(len(models)), np.empty(len(models), np.int64))
    evaluate_models(population, np.arange(len(models)), fitness)
    return population


@kernel(allocates=False)
def evaluate_models(population: Population, chosen: np.ndarray, fitness: Fitness) -> None:
    """Score some models, first deleting any gene that is repeated, constant or unbounded."""
    layout, cache, scratch, equations, by_length = fitness
    slots, products, terms = equations.slots, equations.products, len(equations.slots)
    for index in chosen:
        model = population.models[index]
        slots[0] = ONES
        genes: Any = np.int64(0)  # a bare 0 would make Numba compile each callee twice
        for _ in range(gene_count(model)):
            slot = slot_of(model[genes], layout, cache, scratch)
            for earlier in range(1, genes + 1):
                if slots[earlier] == slot:
                    slot = UNUSABLE
            if slot == UNUSABLE:
                remove_gene(model, genes)
            else:
                genes += 1
                slots[genes] = slot
        slots[genes + 1] = TARGET
        population.complexities[index] = model_size(model, by_length)
        population.errors[index] = math.inf
        if not _has_inputs(model, layout.required):
            continue
        for i in range(genes + 2):
            for j in range(i + 1):
                pair = pair_of(slots[i], slots[j], layout.edges, cache)
                store(products, 8 * (i * terms + j), load(cache.products, 8 * pair, 8))
        if not _fit(equations, genes + 1, len(layout.edges) > 2):
            continue
        trends = _trends(equations, genes, layout, cache, scratch.rises)
        if trends != _BROKEN:
            error = _mean_squared_error(equations, genes + 1, layout.rows)
            population.errors[index] = max(error, RESOLUTION)
            population.complexities[index] += REVERSAL if trends == _REVERSED else 0


@kernel(inline=True, allocates=False)
def _has_inputs(model: np.ndarray, required: np.ndarray) -> bool:
    for wanted in range(len(required)):
        found = False
        for gene in range(gene_count(model)):
            for node in range(gene_length(model[gene])):
                terminal = model[gene, node].code - FIRST_INPUT
                found |= terminal >= 0 and required[wanted, terminal]
        if not found:
            return False
    return True


@kernel(inline=True, allocates=False)
def _fit(equations: _Equations, target: int, leave_out: bool) -> bool:
    """Find the weights that leave out each fold, by LDLᵀ. False if a gene is redundant."""
    slots, products, factors, weights = equations
    terms = len(slots)
    for i in range(target + 1):
        for j in range(i + 1):
            by_fold = load(products, 8 * (i * terms + j), 8)
            whole = total(by_fold)
            entry = whole - by_fold * (1.0 if leave_out else 0.0)
            # The upper triangle holds L·D, the lower one L, and the diagonal 1/D.
            for k in range(j):
                entry = entry - load(factors, 8 * (k * terms + i), 8) * load(
                    factors, 8 * (j * terms + k), 8
                )
            if j < i:
                store(factors, 8 * (j * terms + i), entry)
                store(factors, 8 * (i * terms + j), entry * load(factors, 8 * (j * terms + j), 8))
            elif i < target:
                if total(if_less(zeros(8) + _REDUNDANT * whole, entry, zeros(8), 1.0)) != 0:
                    return False
                store(factors, 8 * (i * terms + i), 1.0 / entry)
    for i in range(target - 1, -1, -1):
        weight = load(factors, 8 * (target * terms + i), 8)
        for k in range(i + 1, target):
            weight = weight - load(factors, 8 * (k * terms + i), 8) * load(weights, 8 * k, 8)
        store(weights, 8 * i, weight)
    return True


@kernel(inline=True, allocates=False)
def _trends(
    equations: _Equations, genes: int, layout: Layout, cache: GeneCache, rises: np.ndarray
) -> int:
    """Whether the fit to all rows breaks a required trend, or reverses another."""
    for pair in range(len(rises)):
        rises[pair] = 0
    for i in range(1, genes + 1):
        weight = np.float32(equations.weights[i, FOLD_LANES - 1])
        of_gene = cache.rises[equations.slots[i]]
        for pair in range(len(rises)):
            rises[pair] += weight * of_gene[pair]
    holds = True
    for pair in range(len(layout.floors)):
        holds &= rises[pair] >= layout.floors[pair] - _LEVEL
    verdict = _KEPT if holds else _BROKEN
    for block in range(len(layout.blocks)):
        rising = falling = False
        part = rises[layout.blocks[block, 0] : layout.blocks[block, 1]]
        for pair in range(len(part)):
            rising |= part[pair] > np.float32(_LEVEL)
            falling |= part[pair] < np.float32(-_LEVEL)
        if rising and falling:
            verdict = max(verdict, _BROKEN if layout.blocks[block, 2] else _REVERSED)
    return verdict


@kernel(inline=True, allocates=False)
def _mean_squared_error(equations: _Equations, target: int, rows: int) -> float:
    """Over the rows of every fold, from the inner products."""
    slots, products, _, weights = equations
    sums = sizes = zeros(8)
    store(weights, 8 * target, sums - 1.0)
    for i in range(target + 1):
        cross, weight, row = zeros(8), load(weights, 8 * i, 8), 8 * i * len(slots)
        for j in range(i):
            cross = cross + load(weights, 8 * j, 8) * load(products, row + 8 * j, 8)
        square = weight * weight * load(products, row + 8 * i, 8)
        sums, sizes = sums + 2.0 * weight * cross + square, sizes + square
    return total(sums) / rows + _CANCELLING * max(total(sizes) / rows - _ORDINARY, 0.0)
