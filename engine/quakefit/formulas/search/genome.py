"""Genes as flat arrays, which is how the kernels hold them.

A gene is a row of `NODE`s in prefix order, closed by a node of depth 0. Since each node carries its
depth, a subtree is the run of deeper nodes after its root, and the expressional complexity is a
plain sum. A model has shape (max genes, width), with its genes first and empty rows after them. A
population has shape (models, max genes, width).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.formulas.expression.operators import SEARCHED
from quakefit.formulas.expression.trees import Call, Tree

NODE = np.dtype([("code", np.int16), ("depth", np.int16), ("value", np.float32)], align=True)

CODES = {name: code for code, name in enumerate(SEARCHED)}
ARITY = np.array([operator.arity for operator in SEARCHED.values()])
CONSTANT = len(SEARCHED)
FIRST_INPUT = CONSTANT + 1  # terminal i has code FIRST_INPUT + i

ADD, SUB, MUL, DIV, ADD3, MUL3 = (CODES[n] for n in ("add", "sub", "mul", "div", "add3", "mul3"))
SQUARE, SQRT_ABS, LN_ABS, EXP, TANH = (
    CODES[n] for n in ("square", "sqrt_abs", "ln_abs", "exp", "tanh")
)

# Added to the size of a model in which a trend reverses. It outweighs any complexity, so such a
# model is on the front only if it is more accurate than every model whose trends all hold.
REVERSAL = 100_000

# Constants are short from birth, so the printed gene is the one that was searched.
CONSTANT_DIGITS = 4


@kernel(allocates=False)
def gene_length(gene: np.ndarray) -> int:
    length = 0
    while gene[length].depth:
        length += 1
    return length


@kernel(allocates=False)
def gene_count(model: np.ndarray) -> int:
    count = 0
    while count < len(model) and model[count, 0].depth:
        count += 1
    return count


@kernel(allocates=False)
def model_complexity(model: np.ndarray) -> int:
    total = 0
    for gene in range(gene_count(model)):
        for node in range(gene_length(model[gene])):
            total += model[gene, node].depth
    return total


@kernel(allocates=False)
def model_size(model: np.ndarray, by_length: bool) -> int:
    """Its complexity, or its length: see `Formula.length`."""
    if not by_length:
        return model_complexity(model)
    total = 0
    for gene in range(gene_count(model)):
        total += gene_length(model[gene]) + 2
    return total


@kernel(allocates=False)
def measure(models: np.ndarray, by_length: bool, sizes: np.ndarray) -> None:
    for index in range(len(models)):
        sizes[index] += model_size(models[index], by_length) - sizes[index] % REVERSAL


@kernel(allocates=False)
def subtree_end(gene: np.ndarray, root: int) -> int:
    """The position just past the subtree that starts at `root`."""
    end = root + 1
    while gene[end].depth > gene[root].depth:
        end += 1
    return end


@kernel(allocates=False)
def copy_gene(source: np.ndarray, destination: np.ndarray) -> None:
    for node in range(gene_length(source) + 1):
        destination[node] = source[node]


@kernel(allocates=False)
def remove_gene(model: np.ndarray, gene: int) -> None:
    last = gene_count(model) - 1
    for later in range(gene, last):
        copy_gene(model[later + 1], model[later])
    model[last, 0].depth = 0


class Packed(NamedTuple):
    nodes: np.ndarray  # those in use, as int64
    lengths: np.ndarray  # (models, genes)
    width: int


def packed(models: np.ndarray) -> Packed:
    lengths = (models["depth"] == 0).argmax(axis=2).astype(np.uint8)
    lengths *= np.logical_and.accumulate(lengths > 0, axis=1)
    used = np.arange(models.shape[2], dtype=np.uint8) < lengths[..., None]
    return Packed(models.view(np.int64)[used], lengths, models.shape[2])


def unpacked(packed: Packed) -> np.ndarray:
    used = np.arange(packed.width, dtype=np.uint8) < packed.lengths[..., None]
    models = np.zeros(used.shape, np.int64)
    models[used] = packed.nodes
    return models.view(NODE)


def decode(model: np.ndarray, terminals: Sequence[Tree]) -> list[Tree]:
    """A model's genes as trees, whose leaves are `terminals` and constants."""
    operators = list(SEARCHED)

    def subtree(nodes: Iterator[tuple[int, int, float]]) -> Tree:
        code, _, value = next(nodes)
        if code == CONSTANT:
            return float(f"{value:.{CONSTANT_DIGITS}g}")
        if code >= FIRST_INPUT:
            return terminals[code - FIRST_INPUT]
        return Call(operators[code], tuple(subtree(nodes) for _ in range(ARITY[code])))

    return [subtree(iter(gene.tolist())) for gene in model[: gene_count(model)]]


def encode(genes: Sequence[Tree], terminals: Sequence[Tree], shape: tuple[int, ...]) -> np.ndarray:
    """Trees as a model of this shape: the inverse of `decode`."""

    def nodes(tree: Tree, depth: int) -> Iterator[tuple[int, int, float]]:
        if tree in terminals:
            yield FIRST_INPUT + terminals.index(tree), depth, 0.0
        elif isinstance(tree, Call):
            yield CODES[tree.operator], depth, 0.0
            for argument in tree.arguments:
                yield from nodes(argument, depth + 1)
        else:
            yield CONSTANT, depth, float(tree)

    model = np.zeros(shape, NODE)
    for row, tree in enumerate(genes):
        closed = [*nodes(tree, 1), (0, 0, 0.0)]
        model[row, : len(closed)] = closed
    return model
