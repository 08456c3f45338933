"""A bounded cache of genes' values and of their inner products.

A child shares all but one gene with its parent, so most of what it needs is here. An entry depends
on its genes and the rows alone, so the size of the cache changes the speed and never the result.
"""

import math
from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.vector_math import dot
from quakefit.formulas.search.draws import scramble
from quakefit.formulas.search.evaluation import BLOCK, evaluate_gene
from quakefit.formulas.search.genome import (
    ADD,
    ADD3,
    DIV,
    FIRST_INPUT,
    LN_ABS,
    SQRT_ABS,
    SUB,
    TANH,
    gene_length,
    subtree_end,
)
from quakefit.formulas.search.intervals import is_bounded
from quakefit.formulas.search.layout import Layout
from quakefit.formulas.settings import MOST_FOLDS, MOST_GENES

CACHE_BYTES = 24_000_000
UNUSABLE = -1
FOLD_LANES = MOST_FOLDS + 1
ONES, TARGET, _FIRST_SLOT = 0, 1, 2  # two columns that never leave

_MOST_SLOTS = 2048
_PAIRS = 16_384
# A gene may sit in any of this many neighbouring slots, and evicts the one longest unused. They
# outnumber a model's genes, so the genes of one model never evict each other.
_WINDOW = MOST_GENES + 1
_FAINT = 1e-12  # of its bound
# At a probe, a gene may move by this many times its distance from its mean, plus as many sd.
_GROWTH = 2.0


class GeneCache(NamedTuple):
    keys: np.ndarray  # uint64 (slots,), 0 when free
    last_used: np.ndarray  # (slots,); the entry for ONES is the clock
    columns: np.ndarray  # float32 (slots, padded rows), centred; 0 in the padding
    pair_keys: np.ndarray  # uint64 (pairs,)
    products: np.ndarray  # (pairs, FOLD_LANES), 0 past the folds
    rises: np.ndarray  # float32 (slots, trend pairs)


class Scratch(NamedTuple):
    values: np.ndarray  # float32 (padded rows + probes,)
    blocks: np.ndarray  # float32 (nodes, BLOCK)
    intervals: np.ndarray  # (nodes, 2)
    rises: np.ndarray  # float32 (trend pairs,)


def new_cache(layout: Layout, size: int = CACHE_BYTES) -> GeneCache:
    """An empty cache whose columns take about `size` bytes, or the least that one model needs."""
    slots = _FIRST_SLOT + _WINDOW + min(size // layout.target.nbytes, _MOST_SLOTS)
    pairs = _PAIRS if size else 1
    cache = GeneCache(
        np.zeros(slots, np.uint64),
        np.zeros(slots, np.int64),
        np.empty((slots, len(layout.target)), np.float32),
        np.zeros(pairs, np.uint64),
        np.zeros((pairs, FOLD_LANES)),
        np.empty((slots, layout.trends), np.float32),
    )
    cache.columns[ONES], cache.columns[TARGET] = layout.present, layout.target
    cache.keys[:_FIRST_SLOT] = np.random.SeedSequence(0).generate_state(_FIRST_SLOT, np.uint64)
    return cache


def new_scratch(layout: Layout, nodes: int) -> Scratch:
    return Scratch(
        np.empty(layout.inputs.shape[1], np.float32),
        np.empty((nodes, BLOCK), np.float32),
        np.empty((nodes, 2)),
        np.empty(layout.trends, np.float32),
    )


@kernel(allocates=False)
def slot_of(gene: np.ndarray, layout: Layout, cache: GeneCache, scratch: Scratch) -> int:
    """The slot that holds a gene's column, or UNUSABLE if it is constant or blows up."""
    key = _key(gene)
    keys, last_used = cache.keys, cache.last_used
    last_used[ONES] += 1
    first = _FIRST_SLOT + _place(key, len(keys) - _FIRST_SLOT - _WINDOW + 1)
    stalest = first
    for slot in range(first, first + _WINDOW):
        if keys[slot] == key:
            last_used[slot] = last_used[ONES]
            return slot
        if last_used[slot] < last_used[stalest]:
            stalest = slot
    if (layout.plain and _is_contrived(gene, layout.logarithms)) or not is_bounded(
        gene, layout.box, scratch.intervals
    ):
        return UNUSABLE
    evaluate_gene(gene, layout.inputs, scratch.blocks, scratch.values)
    # Near 1, its products can neither overflow nor vanish.
    scale = np.float32(1 / max(abs(scratch.intervals[0, 0]), abs(scratch.intervals[0, 1]), 1e-30))
    for row in range(len(scratch.values)):
        scratch.values[row] *= scale
    if not _centre(scratch.values, layout, cache.columns[stalest]):
        keys[stalest], last_used[stalest] = 0, 0
        return UNUSABLE
    rises, pairs = cache.rises[stalest], scratch.values[len(layout.present) :]
    for pair in range(layout.trends):
        rises[pair] = pairs[2 * pair + 1] - pairs[2 * pair]
    keys[stalest], last_used[stalest] = key, last_used[ONES]
    return stalest


@kernel(inline=True, allocates=False)
def pair_of(left: int, right: int, edges: np.ndarray, cache: GeneCache) -> int:
    """The row of `cache.products` that holds, for each fold, the inner product of two slots."""
    key = scramble(cache.keys[left] + cache.keys[right])
    pair = _place(key, len(cache.pair_keys))
    if cache.pair_keys[pair] != key:
        cache.pair_keys[pair] = key
        for fold in range(len(edges) - 1):
            cache.products[pair, fold] = dot(
                cache.columns[left], cache.columns[right], edges[fold], edges[fold + 1]
            )
    return pair


@kernel(inline=True, allocates=False)
def _is_contrived(gene: np.ndarray, logarithms: np.ndarray) -> bool:
    """As ln(ln x), tanh(ln x) and 1/ln x are, whose shape turns on the unit of x; and a sum that
    passes several terms off as one, unless it is the logarithm of a product."""
    if gene[0].code in (ADD, SUB, ADD3):
        for at in range(gene_length(gene)):
            terminal = gene[at].code - FIRST_INPUT
            if not (logarithms[terminal] if terminal >= 0 else gene[at].code in (ADD, SUB, ADD3)):
                return True
    for at in range(gene_length(gene)):
        if gene[at].code in (LN_ABS, SQRT_ABS, TANH, DIV):
            first = subtree_end(gene, at + 1) if gene[at].code == DIV else at + 1
            for inner in range(first, subtree_end(gene, at)):
                terminal = gene[inner].code - FIRST_INPUT
                if terminal >= 0 and logarithms[terminal]:
                    return True
    return False


@kernel(allocates=False)
def _key(gene: np.ndarray) -> np.uint64:
    """A 64-bit hash. Two genes in one cache are too unlikely to share one for it to be checked."""
    key = np.uint64(0x243F6A8885A308D3)
    for at in range(gene_length(gene)):
        node = (gene[at].code << 32) + np.float32(gene[at].value).view(np.uint32)
        key = scramble(key ^ np.uint64(node))
    return key


@kernel(allocates=False)
def _place(key: np.uint64, places: int) -> int:
    return (np.int64(key >> np.uint64(33)) * places) >> 31  # type: ignore[return-value]


@kernel(allocates=False)
def _centre(values: np.ndarray, layout: Layout, column: np.ndarray) -> bool:
    """Write `values` less their mean to `column`, and say whether the gene is fit for use."""
    present, rows = layout.present, layout.rows
    mean = np.float32(dot(values, present, 0, len(column)) / rows)
    for row in range(len(column)):
        column[row] = (values[row] - mean) * present[row]
    spread = math.sqrt(dot(column, column, 0, len(column)) / rows)
    if not _FAINT < spread < math.inf or spread <= layout.flat * abs(mean):
        return False
    for probe in range(len(column) + 2 * layout.trends, len(values), 2):
        inside, outside = values[probe], values[probe + 1]
        if abs(outside - inside) > _GROWTH * (abs(inside - mean) + spread):
            return False
    return True
