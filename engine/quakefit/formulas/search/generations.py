"""An island's generations, in one compiled loop: breed, tune, score and select."""

import math

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.formulas.search.draws import below, scramble, uniform
from quakefit.formulas.search.fitness import Fitness, Population, evaluate_models
from quakefit.formulas.search.genome import CONSTANT, copy_gene, gene_count, gene_length
from quakefit.formulas.search.selection import Ranking, rank
from quakefit.formulas.search.variation import Offspring, Rules, breed_into, shortened


@kernel(allocates=False)
def run_generations(
    pool: Population,
    ranking: Ranking,
    generations: tuple[int, int],
    tuned: int,
    rules: Rules,
    offspring: Offspring,
    fitness: Fitness,
    stream: np.ndarray,
) -> None:
    """The better half of `ranking.order` are parents, and their children take the other half's
    places. A generation's draws come from the stream's start and its own number alone, so a run may
    be cut anywhere."""
    order, size, origin = ranking.order, len(ranking.order) // 2, stream[0]
    for generation in range(*generations):
        stream[0] = scramble(origin + np.uint64(generation))
        breed_into(pool.models, order[:size], order[size + tuned :], rules, offspring, stream)
        for place in range(size, size + tuned):
            # The front stands first, and is seldom more than an eighth of the parents.
            parent = pool.models[order[below(stream, 1 + size // 8)]]
            for gene in range(min(gene_count(parent) + 1, len(parent))):
                copy_gene(parent[gene], pool.models[order[place], gene])
            _tune(pool, order[place : place + 1], fitness, stream)
        evaluate_models(pool, order[size:], fitness)
        rank(pool.errors, pool.complexities, ranking)


@kernel(inline=True, allocates=False)
def _tune(pool: Population, chosen: np.ndarray, fitness: Fitness, stream: np.ndarray) -> None:
    """Move one constant by a Newton step on its logarithm, with the weights refitted throughout."""
    index, seen = chosen[0], 0
    model = pool.models[index]
    leaf = model[0, 0]
    for gene in range(gene_count(model)):
        for node in range(gene_length(model[gene])):
            if model[gene, node].code == CONSTANT:
                seen += 1
                if uniform(stream) * seen < 1.0:
                    leaf = model[gene, node]
    start, genes, width = leaf.value, gene_count(model), 0.1 * 0.1 ** uniform(stream)
    if not seen:
        return
    slope = bend = 0.0
    for step in (0.0, -1.0, 1.0):
        leaf.value = start * math.exp(step * width)
        evaluate_models(pool, chosen, fitness)
        if gene_count(model) < genes:  # the step met a pole, and the gene is gone
            return
        slope += step * pool.errors[index] / 2
        bend += (1.0 if step else -2.0) * pool.errors[index]
    move = -slope / bend * width if bend > 0 else math.copysign(0.3, -slope)
    leaf.value = shortened(start * math.exp(min(max(move, -1.0), 1.0))) if move == move else start
