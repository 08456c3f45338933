"""Gene expression programming (Ferreira), as a rival in the paper's Table III.

A chromosome has a fixed number of genes of fixed length, which are added up. A gene has a head of
functions or terminals and a tail of terminals, and is read level by level. Symbols that are left
over are silent.
"""

from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.formulas.search.genome import ARITY, CONSTANT, FIRST_INPUT, NODE
from quakefit.formulas.search.variation import Rules

GENES, HEAD, CONSTANTS = 3, 7, 10
_LONGEST_RUN = 3
_TOURNAMENT = 3
# A chromosome gets about two point mutations.
_MUTATION, _INVERSION, _TRANSPOSITION = 0.02, 0.1, 0.1
_ONE_POINT, _TWO_POINT, _WHOLE_GENE = 0.3, 0.3, 0.1


class Chromosomes(NamedTuple):
    symbols: np.ndarray  # [chromosome, gene, place]: head, tail, and then the constants' domain
    constants: np.ndarray  # [chromosome, gene, CONSTANTS]

    @property
    def tail(self) -> int:
        return (self.symbols.shape[2] - HEAD) // 2


def random_chromosomes(count: int, rules: Rules, random: np.random.Generator) -> Chromosomes:
    tail, shape = HEAD * (ARITY[rules.operators].max() - 1) + 1, (count, GENES)
    terminals = random.integers(
        CONSTANT, FIRST_INPUT + len(rules.magnitudes), (*shape, HEAD + tail)
    )
    functions = random.choice(rules.operators, terminals.shape)
    in_head = (random.random(terminals.shape) < 2 / 3) & (np.arange(HEAD + tail) < HEAD)
    domain = random.integers(CONSTANTS, size=(*shape, tail))
    symbols = np.concatenate([np.where(in_head, functions, terminals), domain], axis=2)
    return Chromosomes(symbols, random.uniform(-10, 10, (*shape, CONSTANTS)).round(3))


def next_generation(
    parents: Chromosomes, errors: np.ndarray, rules: Rules, random: np.random.Generator
) -> Chromosomes:
    """Tournaments pick the parents, and the best is kept unchanged, in the first place.

    Ferreira's roulette wheel is nearly flat over these errors, so mutation undoes its work.
    """
    count = len(errors)
    entrants = random.integers(count, size=(count, _TOURNAMENT))
    chosen = entrants[np.arange(count), errors[entrants].argmin(axis=1)]
    fresh = random_chromosomes(count, rules, random)
    symbols, constants = (
        np.where(random.random(new.shape) < _MUTATION, new, old[chosen])
        for old, new in zip(parents, fresh, strict=True)
    )
    children = Chromosomes(symbols, constants)
    draws = random.random((count, 9, 5))
    _rearrange(symbols, constants, children.tail, draws, symbols[0, 0].copy())
    symbols[0], constants[0] = (part[errors.argmin()] for part in parents)
    return children


@kernel(allocates=False)
def _rearrange(
    symbols: np.ndarray, constants: np.ndarray, tail: int, draws: np.ndarray, spare: np.ndarray
) -> None:
    """Inversion, transposition and recombination. `draws[child, operator]` are uniform numbers."""
    length, domain = symbols.shape[2], HEAD + tail
    for child in range(len(symbols)):
        for operator in range(9):
            chance, a, b, c, d = draws[child, operator]
            index, run = int(a * GENES), 1 + int(d * _LONGEST_RUN)
            gene, other = symbols[child, index], symbols[child, int(c * 1000) % GENES]
            if operator < 2 and chance < _INVERSION:  # of the head, and of the domain
                first, size = (domain, tail) if operator else (0, HEAD)
                low, high = first + int(min(b, c) * size), first + int(max(b, c) * size)
                for step in range((high - low + 1) // 2):
                    gene[low + step], gene[high - step] = gene[high - step], gene[low + step]
            elif operator == 2 and chance < _TRANSPOSITION:  # IS: into a head, but not its root
                _insert(
                    other,
                    int(c * (domain - run + 1)),
                    run,
                    gene,
                    1 + int(b * (HEAD - 1)),
                    HEAD,
                    spare,
                )
            elif operator == 3 and chance < _TRANSPOSITION:  # RIS: from a function, to the root
                start = int(b * HEAD)
                while start < HEAD and gene[start] >= CONSTANT:
                    start += 1
                if start < HEAD:
                    _insert(gene, start, run, gene, 0 * start, HEAD, spare)
            elif operator == 4 and chance < _TRANSPOSITION:  # within the domain
                _insert(
                    gene,
                    domain + int(c * (tail - run + 1)),
                    run,
                    gene,
                    domain + int(b * tail),
                    length,
                    spare,
                )
            elif operator == 5 and chance < _TRANSPOSITION:  # a gene, to the front
                for place in range(index, 0, -1):
                    _swap(symbols[child, place], symbols[child, place - 1], 0 * length, length)
                    _swap(
                        constants[child, place], constants[child, place - 1], 0 * length, CONSTANTS
                    )
            elif (
                operator > 5
                and child % 2
                and chance < (_ONE_POINT, _TWO_POINT, _WHOLE_GENE)[operator - 6]
            ):
                low, high = int(min(b, c) * GENES * length), int(max(b, c) * GENES * length)
                if operator == 6:
                    low, high = int(b * GENES * length), GENES * length
                elif operator == 8:
                    low, high = index * length, (index + 1) * length
                for place in range(GENES):
                    start, stop = max(low - place * length, 0), min(high - place * length, length)
                    _swap(symbols[child, place], symbols[child - 1, place], start, stop)
                    if stop - start == length:
                        _swap(
                            constants[child, place], constants[child - 1, place], start, CONSTANTS
                        )


@kernel(allocates=False)
def _insert(
    source: np.ndarray, start: int, run: int, gene: np.ndarray, at: int, end: int, spare: np.ndarray
) -> None:
    """Copy a run of symbols in at `at`. What is pushed past `end` falls off."""
    for step in range(run):
        spare[step] = source[start + step]
    for place in range(end - 1, at - 1, -1):
        gene[place] = gene[place - run] if place >= at + run else spare[place - at]


@kernel(allocates=False)
def _swap(one: np.ndarray, other: np.ndarray, start: int, stop: int) -> None:
    for place in range(start, stop):
        one[place], other[place] = other[place], one[place]


def expressed(chromosomes: Chromosomes) -> np.ndarray:
    """As models of `genome`."""
    width = HEAD + chromosomes.tail
    models = np.zeros((len(chromosomes.symbols), GENES, width + 1), NODE)
    _express(*chromosomes, models, np.empty((4, width), np.int64))
    return models


@kernel(allocates=False)
def _express(
    symbols: np.ndarray, constants: np.ndarray, models: np.ndarray, room: np.ndarray
) -> None:
    firsts, depths, picks, stack = room[0], room[1], room[2], room[3]
    for index in range(len(symbols)):
        for g in range(GENES):
            gene, out = symbols[index, g], models[index, g]
            at, length, picked, depths[0] = 0, 1, 0, 1
            while at < length:
                firsts[at] = length
                if gene[at] == CONSTANT:
                    picks[at], picked = gene[len(firsts) + picked], picked + 1
                for _ in range(ARITY[gene[at]] if gene[at] < CONSTANT else 0):
                    depths[length], length = depths[at] + 1, length + 1
                at += 1
            stack[0], top = 0, 1
            for node in range(length):
                top -= 1
                at = stack[top]
                out[node].code, out[node].depth = gene[at], depths[at]
                out[node].value = constants[index, g, picks[at]] if gene[at] == CONSTANT else 0.0
                for child in range((ARITY[gene[at]] if gene[at] < CONSTANT else 0) - 1, -1, -1):
                    stack[top], top = firsts[at] + child, top + 1
