"""New models from old: random growth, the two crossovers and the mutations of section III.C.

Each operation edits a draft: a model with room to break the limits, which `_settle` then enforces.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.formulas.expression.operators import MAX_ARITY
from quakefit.formulas.expression.trees import Tree, depths
from quakefit.formulas.search.draws import below, uniform
from quakefit.formulas.search.genome import (
    ADD,
    ARITY,
    CODES,
    CONSTANT,
    CONSTANT_DIGITS,
    DIV,
    EXP,
    FIRST_INPUT,
    MUL,
    NODE,
    TANH,
    copy_gene,
    gene_count,
    gene_length,
    remove_gene,
    subtree_end,
)
from quakefit.formulas.search.intervals import LARGEST, UNBOUNDED, bound
from quakefit.formulas.settings import MutationWeights, SearchSettings

_KINDS = (*MutationWeights.model_fields, "low_level", "high_level")
_SUBTREE, _SWAP_INPUT, _JITTER, _REDRAW, _ZERO, _UNIT = map(
    _KINDS.index,
    (
        "subtree",
        "swap_input",
        "jitter_constant",
        "redraw_constant",
        "zero_constant",
        "unit_constant",
    ),
)
_INSERT, _REMOVE, _ADD_GENE, _DROP_GENE, _LOW_LEVEL, _HIGH_LEVEL = map(
    _KINDS.index,
    ("insert_operator", "remove_operator", "add_gene", "drop_gene", "low_level", "high_level"),
)
_SCALED, _BRANCH_GENE = map(_KINDS.index, ("insert_scaled", "branch_gene"))

_TRIES = 10
_NEW_DEPTH = 3  # the most levels of a newly grown subtree
_NEW_NODES = sum(MAX_ARITY**level for level in range(_NEW_DEPTH))
_EARLY_LEAF = 0.4  # the chance that a branch stops short of its depth


class Rules(NamedTuple):
    max_genes: int
    max_depth: int
    max_complexity: int
    tournament: int
    constant_probability: float
    operators: np.ndarray  # the codes that may be drawn
    thresholds: np.ndarray  # the cumulative probability of each of _KINDS
    magnitudes: np.ndarray  # (terminals,) the typical size of each
    box: np.ndarray  # (terminals, 2) the middle of its range
    allowed: np.ndarray  # (operators,)
    sizes: np.ndarray  # (codes, 3): the nodes, complexity and depth that each code is printed with


class Offspring(NamedTuple):
    """Room for breeding one child."""

    draft: np.ndarray
    spare: np.ndarray
    intervals: np.ndarray


def rules_of(settings: SearchSettings, terminals: Sequence[Tree], box: np.ndarray) -> Rules:
    levels = [[1]] * FIRST_INPUT + [depths(terminal) for terminal in terminals]
    crossover, high_level = settings.crossover_probability, settings.high_level_probability
    weights = np.array(list(settings.mutations.model_dump().values()))
    mutations = (1 - crossover) * weights / weights.sum()
    thresholds = np.cumsum([*mutations, crossover * (1 - high_level), crossover * high_level])
    return Rules(
        settings.max_genes,
        settings.max_depth,
        settings.max_complexity,
        settings.tournament,
        float(settings.constant_probability),
        np.array([CODES[name] for name in settings.operators]),
        thresholds / thresholds[-1],
        np.where(box.any(axis=1), abs(box).mean(axis=1), 1.0).clip(1 / LARGEST),
        box,
        np.array([name in settings.operators for name in CODES]),
        np.array([(len(nodes), sum(nodes), max(nodes)) for nodes in levels]),
    )


def empty_models(settings: SearchSettings, count: int) -> np.ndarray:
    """Models without genes. Their children are random models, which is how a search starts."""
    return np.zeros((count, settings.max_genes, settings.max_gene_nodes + 1), NODE)


def new_offspring(genes: int, width: int) -> Offspring:
    draft = np.zeros((2 * genes + 1, 2 * width + _NEW_NODES), NODE)
    return Offspring(draft, np.zeros_like(draft[:2]), np.empty((draft.shape[1], 2)))


def breed(parents: np.ndarray, count: int, rules: Rules, stream: np.ndarray) -> np.ndarray:
    """`count` children of `parents`, which are sorted from best to worst."""
    models = np.concatenate(
        [parents.view(np.int64), np.zeros((count, *parents.shape[1:]), np.int64)]
    )
    places, offspring = np.arange(len(models)), new_offspring(*parents.shape[1:])
    breed_into(
        models.view(NODE), places[: len(parents)], places[len(parents) :], rules, offspring, stream
    )
    return models.view(NODE)[len(parents) :]


@kernel(allocates=False)
def breed_into(
    models: np.ndarray,
    parents: np.ndarray,
    children: np.ndarray,
    rules: Rules,
    offspring: Offspring,
    stream: np.ndarray,
) -> None:
    """Overwrite the models at `children` with offspring of those at `parents`, best first."""
    draft, spare, _ = offspring
    for child in children:
        # A child that breaks the limits every time stays empty, and loses in selection.
        models[child, 0, 0].depth = 0
        for _try in range(_TRIES):
            mother = models[parents[_tournament(len(parents), rules.tournament, stream)]]
            father = models[parents[_tournament(len(parents), rules.tournament, stream)]]
            kind, draw = 0, uniform(stream)
            while draw >= rules.thresholds[kind]:
                kind += 1
            count = gene_count(mother)
            for gene in range(count):
                copy_gene(mother[gene], draft[gene])
            draft[count, 0].depth = 0

            if count == 0 or kind == _ADD_GENE:
                added = 1 if count else 1 + below(stream, rules.max_genes)
                for gene in range(count, count + added):
                    _grow(draft[gene], 1 + below(stream, _NEW_DEPTH), rules, stream)
                draft[count + added, 0].depth = 0
            elif kind == _DROP_GENE:
                remove_gene(draft, below(stream, count))
            elif kind >= _LOW_LEVEL and gene_count(father):
                if kind == _HIGH_LEVEL:
                    _cross_genes(mother, father, draft, stream)
                else:
                    _cross_subtrees(mother, father, draft, stream)
            elif not _mutate_leaf(draft, kind, rules, stream):
                gene = below(stream, count)
                copy_gene(mother[gene], spare[0])
                if kind == _BRANCH_GENE:  # the gene stays, and a variant of it joins
                    gene, kind = count, _INSERT if uniform(stream) < 0.7 else _SCALED
                    draft[count + 1, 0].depth = 0
                _mutate_branch(draft[gene], offspring, kind, rules, stream)
            if _settle(draft, models[child], rules, stream):
                break


@kernel(allocates=False)
def _tournament(parents: int, entrants: int, stream: np.ndarray) -> int:
    winner = parents
    for _ in range(entrants):
        winner = min(winner, below(stream, parents))
    return winner


@kernel(allocates=False)
def _settle(draft: np.ndarray, child: np.ndarray, rules: Rules, stream: np.ndarray) -> bool:
    """Delete random genes until the draft is within the limits, and copy it if it is usable."""
    while (
        gene_count(draft) > rules.max_genes or _printed(draft, rules.sizes) > rules.max_complexity
    ):
        remove_gene(draft, below(stream, gene_count(draft)))
    count = gene_count(draft)
    for gene in range(count):
        for node in range(gene_length(draft[gene])):
            depth = draft[gene, node].depth - 1 + rules.sizes[draft[gene, node].code, 2]
            if depth > rules.max_depth or node + 1 >= child.shape[1]:
                return False
    for gene in range(min(count + 1, len(child))):
        copy_gene(draft[gene], child[gene])
    return count > 0


@kernel(inline=True, allocates=False)
def _printed(model: np.ndarray, sizes: np.ndarray) -> int:
    """The complexity with every terminal written out, which is what the limit is on."""
    total = 0
    for gene in range(gene_count(model)):
        for node in range(gene_length(model[gene])):
            code, depth = model[gene, node].code, model[gene, node].depth
            total += (depth - 1) * sizes[code, 0] + sizes[code, 1]
    return total


@kernel(allocates=False)
def _cross_genes(
    mother: np.ndarray, father: np.ndarray, draft: np.ndarray, stream: np.ndarray
) -> None:
    """Two-point high-level crossover (Eqs. 4 and 5): a run of his genes replaces a run of hers."""
    cut, resume = _two_points(gene_count(mother), stream)
    start, stop = _two_points(gene_count(father), stream)
    for gene in range(start, stop):
        copy_gene(father[gene], draft[cut])
        cut += 1
    for gene in range(resume, gene_count(mother)):
        copy_gene(mother[gene], draft[cut])
        cut += 1
    draft[cut, 0].depth = 0


@kernel(allocates=False)
def _two_points(genes: int, stream: np.ndarray) -> tuple[int, int]:
    first, second = below(stream, genes), below(stream, genes)
    return min(first, second), max(first, second) + 1


@kernel(allocates=False)
def _cross_subtrees(
    mother: np.ndarray, father: np.ndarray, draft: np.ndarray, stream: np.ndarray
) -> None:
    """Low-level crossover: a subtree of one of his genes replaces a subtree of one of hers."""
    gene = below(stream, gene_count(mother))
    donor = father[below(stream, gene_count(father))]
    at, root = below(stream, gene_length(mother[gene])), below(stream, gene_length(donor))
    _graft(mother[gene], at, donor, root, draft[gene])


@kernel(allocates=False)
def _mutate_leaf(draft: np.ndarray, kind: int, rules: Rules, stream: np.ndarray) -> bool:
    """Apply a mutation of one input or constant. False if it is not one, or has nothing to hit."""
    on_constant = kind in (_JITTER, _REDRAW, _ZERO, _UNIT)
    if not (on_constant or kind == _SWAP_INPUT):
        return False
    seen, leaf = 0, draft[0, 0]
    for gene in range(gene_count(draft)):
        for node in range(gene_length(draft[gene])):
            code = draft[gene, node].code
            if code == CONSTANT if on_constant else code >= FIRST_INPUT:
                seen += 1
                if uniform(stream) * seen < 1.0:
                    leaf = draft[gene, node]
    if seen == 0:
        return False
    if kind == _SWAP_INPUT:
        inputs = len(rules.magnitudes)
        other = leaf.code - FIRST_INPUT + 1 + below(stream, inputs - 1)
        leaf.code = FIRST_INPUT + other % inputs
    elif kind == _JITTER:
        # Steps of every size from 0.1% to 100% serve both to find a constant and to polish it.
        step = (2.0 * uniform(stream) - 1.0) * 1000.0 ** -uniform(stream)
        leaf.value = shortened(leaf.value * math.exp(step) if leaf.value else step)
    elif kind == _REDRAW:
        leaf.value = _new_constant(rules.magnitudes, stream)
    else:
        leaf.value = 1.0 if kind == _UNIT else 0.0
    return True


@kernel(allocates=False)
def _mutate_branch(
    gene: np.ndarray, offspring: Offspring, kind: int, rules: Rules, stream: np.ndarray
) -> None:
    """Rewrite `gene` from the gene in `offspring.spare[0]`, at a random node."""
    old, new = offspring.spare[0], offspring.spare[1]
    at = below(stream, gene_length(old))
    descendants = subtree_end(old, at) - at - 1
    if kind == _REMOVE and descendants:
        _graft(old, at, old, at + 1 + below(stream, descendants), gene)
        return
    root: Any = np.int64(0)  # a bare 0 would make Numba compile `_graft` again, for that value
    hole = _scaled_form(gene, old, at, offspring, rules, stream) if kind == _SCALED else 0
    if hole:
        _graft(gene, hole, old, at, new)
    elif kind in (_INSERT, _SCALED):
        _grow(gene, root + 2, rules, stream)
        _graft(gene, 1 + below(stream, gene_length(gene) - 1), old, at, new)
    else:
        _grow(new, 1 + below(stream, _NEW_DEPTH), rules, stream)
    _graft(old, at, new, root, gene)


@kernel(allocates=False)
def _scaled_form(
    form: np.ndarray,
    gene: np.ndarray,
    at: int,
    offspring: Offspring,
    rules: Rules,
    stream: np.ndarray,
) -> int:
    """Write a form to put round the subtree s at `at`: tanh(c·s), exp(c·s), s + c, s + c·x or
    x/(s + c). Its constant suits the size of s, which a random one would seldom do. Gives the place
    of s in the form, or 0 if there is none."""
    if bound(gene, at, rules.box, offspring.intervals) == UNBOUNDED:
        return 0
    size = (abs(offspring.intervals[0, 0]) + abs(offspring.intervals[0, 1])) / 2 or 1.0
    factor = (-1.0 if uniform(stream) < 0.3 else 1.0) * 10.0 ** (1.4 * uniform(stream) - 0.7)
    kind, other = below(stream, 5), below(stream, len(rules.magnitudes))
    x, hole = FIRST_INPUT + other, 1
    if kind < 2:
        codes, levels = (TANH if kind else EXP, MUL, CONSTANT, CONSTANT, CONSTANT), (1, 2, 3, 3, 0)
        value, hole = abs(factor) / size if kind else -factor / size, 3
    elif kind == 2:
        codes, levels, value = (
            (ADD, CONSTANT, CONSTANT, CONSTANT, CONSTANT),
            (1, 2, 2, 0, 0),
            factor * size,
        )
    elif kind == 3:
        codes, levels = (ADD, CONSTANT, MUL, CONSTANT, x), (1, 2, 2, 3, 3)
        value = factor * size / rules.magnitudes[other]
    else:
        codes, levels = (DIV, x, ADD, CONSTANT, CONSTANT), (1, 2, 2, 3, 3)
        value, hole = abs(factor) * size, 3
    if not 1 / LARGEST < abs(value) < LARGEST:
        return 0
    for node in range(len(codes)):
        if codes[node] < CONSTANT and not rules.allowed[codes[node]]:
            return 0
        form[node].code, form[node].depth = codes[node], levels[node]
        form[node].value = shortened(value) if codes[node] == CONSTANT else 0.0
    form[len(codes)].depth = 0
    return hole


@kernel(allocates=False)
def _graft(stock: np.ndarray, at: int, donor: np.ndarray, root: int, out: np.ndarray) -> None:
    """Write `stock` to `out`, with the donor's subtree at `root` in place of its own at `at`."""
    for node in range(at):
        out[node] = stock[node]
    end = at
    for node in range(root, subtree_end(donor, root)):
        out[end] = donor[node]
        out[end].depth += stock[at].depth - donor[root].depth
        end += 1
    for node in range(subtree_end(stock, at), gene_length(stock) + 1):
        out[end] = stock[node]
        end += 1


@kernel(allocates=False)
def _grow(gene: np.ndarray, levels: int, rules: Rules, stream: np.ndarray) -> None:
    """Write a random tree of at most this many levels. It is a lone leaf only if `levels` is 1."""
    gene[0].depth, gene[1].depth = 1, 0
    at, length = 0, 1
    while at < length:
        node = gene[at]
        node.value = 0.0
        if node.depth < levels and (at == 0 or uniform(stream) >= _EARLY_LEAF):
            node.code = rules.operators[below(stream, len(rules.operators))]
            arity = ARITY[node.code]
            for later in range(length, at, -1):
                gene[later + arity].depth = gene[later].depth
            for argument in range(at + 1, at + 1 + arity):
                gene[argument].depth = node.depth + 1
            length += arity
        elif uniform(stream) < rules.constant_probability:
            node.code = CONSTANT
            node.value = _new_constant(rules.magnitudes, stream)
        else:
            node.code = FIRST_INPUT + below(stream, len(rules.magnitudes))
        at += 1


@kernel(allocates=False)
def _new_constant(magnitudes: np.ndarray, stream: np.ndarray) -> float:
    """A number near 1, near an input's size (to add to it) or near its inverse (to scale it)."""
    size = magnitudes[below(stream, len(magnitudes))] ** (math.floor(3.0 * uniform(stream)) - 1.0)
    sign = -1.0 if uniform(stream) < 0.25 else 1.0
    return shortened(sign * size * 10.0 ** (2.0 * uniform(stream) - 1.0))


@kernel(allocates=False)
def shortened(value: float) -> float:
    if value == 0.0:
        return 0.0
    last_place = 10.0 ** (np.floor(math.log10(abs(value))) + 1.0 - CONSTANT_DIGITS)
    return np.rint(value / last_place) * last_place
