"""The formula search against Operon, one thread each, with default settings on every table.

python benchmarks/formula_search.py TABLES FRAME_RESULTS [NAME...]
"""

import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from formula_peers import SECONDS, TABLES, Split, run_operon, split
from quakefit.base.executor import InProcess
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.trees import Call, Tree
from quakefit.formulas.sample import checked_sample
from quakefit.formulas.scores import score
from quakefit.formulas.search.draws import new_stream
from quakefit.formulas.search.generations import run_generations
from quakefit.formulas.search.genome import decode
from quakefit.formulas.search.islands import evolve, new_problem
from quakefit.formulas.search.run import first_state, result_of, search_formula, validation_folds
from quakefit.formulas.search.selection import merged, new_ranking
from quakefit.formulas.search.variation import new_offspring
from quakefit.formulas.settings import SearchSettings
from quakefit.formulas.study import given_formula

SEEDS = range(5)
BUDGETS = np.geomspace(SECONDS / 256, SECONDS, 17)
SIZES = range(10, 41)
EQUATION_7 = "PGV + ln|tanh(2*SaT) * (Sa2T + h_b^2) * sqrt(Fy)|"


def held_out(formula: Formula, data: Split) -> float:
    return score(data.test_y, formula.predict(data.test_x))["rmse"]


def errors_in_time(data: Split, seed: int) -> list[float]:
    """The held-out error of the most accurate formula that each budget pays for, with the
    checking of the table and the fitting of the whole front."""
    start, settings = time.process_time(), SearchSettings(select="best")
    sample = checked_sample(data.x, data.y, data.groups)
    folds = validation_folds(sample, settings, seed)
    problem = new_problem(sample, folds, settings, seed)
    state, reached = first_state(problem, sample), [(0.0, np.inf)]
    spent = time.process_time() - start
    while reached[-1][0] < SECONDS:
        further = settings.model_copy(update={"generations": int(1.15 * state.generation) + 1})
        start = time.process_time()
        *_, state = evolve(problem._replace(settings=further), state, InProcess())
        spent, start = spent + time.process_time() - start, time.process_time()
        formula = result_of(problem, state, sample, "y").formula
        reached.append((spent + time.process_time() - start, held_out(formula, data)))
    return [[error for cost, error in reached if cost <= budget][-1] for budget in BUDGETS]


def operon_nodes(genes: list[Tree]) -> int:
    """Operon has no operator of three arguments, and gives each input a weight and the whole
    model a slope and an intercept for nothing."""

    def takes_a_weight(tree: Tree) -> bool:
        if not isinstance(tree, Call):
            return True
        quantifier = all if tree.operator in ("add", "add3", "sub") else any
        linear = tree.operator in ("add", "add3", "sub", "mul", "mul3", "div")
        return linear and quantifier(map(takes_a_weight, tree.arguments))

    def nodes(tree: Tree) -> int:
        if not isinstance(tree, Call):
            return 1
        parts = [part for part in tree.arguments if not isinstance(part, float)]
        folded = tree.operator in ("mul", "mul3") and any(map(takes_a_weight, parts))
        parts = parts if folded else list(tree.arguments)
        return sum(map(nodes, parts)) + max(len(parts) - 1, not folded)

    weighted = sum(not takes_a_weight(gene) for gene in genes)
    return sum(map(nodes, genes)) + len(genes) - 1 + 2 * max(weighted - 1, 0)


def distinct_rate(
    data: Split, seed: int, complexity: int, generations: int = 300
) -> tuple[float, float]:
    """Distinct usable models scored in a CPU second, and their mean size."""
    settings = SearchSettings(islands=1, generations=generations, max_complexity=complexity)
    sample = checked_sample(data.x[:8400], data.y[:8400], data.groups[:8400])
    problem = new_problem(sample, validation_folds(sample, settings, seed), settings, seed)
    state, start = first_state(problem, sample), time.process_time()
    list(evolve(problem, state, InProcess()))
    seconds = time.process_time() - start
    # The same search again, a generation at a time, to count.
    pool, places = merged(state.islands * 2), new_ranking(2 * settings.population)
    offspring, seen = new_offspring(*pool.models.shape[1:]), {}
    for generation in range(generations):
        children, stream = places.order[settings.population :].copy(), new_stream(seed, "island", 0)
        steps = generation, generation + 1
        run_generations(
            pool, places, steps, settings.tuned, problem.rules, offspring, problem.fitness(), stream
        )
        for child in children[np.isfinite(pool.errors[children])]:
            genes = decode(pool.models[child], problem.terminals)
            seen[frozenset(genes)] = genes
    return len(seen) / seconds, np.mean([operon_nodes(genes) for genes in seen.values()])


def error_by_size(front: list[tuple[int, float]]) -> list[float]:
    """Of the last member, and so the most accurate in training, that each size allows."""
    return [[error for nodes, error in front if nodes <= size][-1] for size in SIZES]


def frame_figures(splits: list[Split], operon: list[list[dict]]) -> None:
    ours = []
    for seed, data in zip(SEEDS, splits, strict=True):
        front = search_formula(data.x, data.y, data.groups, seed=seed).front
        sizes = [operon_nodes([gene.tree for gene in member.formula.genes]) for member in front]
        errors = [held_out(member.formula, data) for member in front]
        ours.append(error_by_size(list(zip(sizes, errors, strict=True))))
    theirs = np.mean([[error_by_size(run["front"]) for run in runs] for runs in operon], axis=0)
    ratios = np.mean(ours, axis=0) / theirs.min(axis=0)
    print("Held-out RMSE over Operon's, at 10 to 40 nodes:", *(f"{each:.3f}" for each in ratios))
    rows = np.mean([len(data.y) for data in splits]) / 8400
    peer = np.median([rows * run["models"] / run["seconds"] for run, _ in operon])
    length = np.median([run["length"] for run, _ in operon])
    print("Models a second on 8,400 rows")
    print(f"  Operon, all taken as distinct: {peer:,.0f} of {length:.0f} nodes")
    for complexity in (60, 80, 250):  # the first two are there to match Operon's size
        rates = [distinct_rate(data, seed, complexity) for seed, data in enumerate(splits)]
        rate, size = np.median(rates, axis=0)
        print(f"  quakefit, distinct: {rate:,.0f} of {size:.0f} nodes, or {rate / peer:.1f}×")


def equation_7_figures(splits: list[Split]) -> None:
    for seed, data in zip(SEEDS, splits, strict=True):
        found = search_formula(data.x, data.y, seed=seed).formula
        truth = given_formula(EQUATION_7, True, checked_sample(data.x, data.y, None), 0, 0, "y")
        excess = held_out(found, data) / held_out(truth, data) - 1
        print(f"  eq7, seed {seed}: {excess:+.2%} over Eq. 7, at complexity {found.complexity}")


def main(tables: Path, results: Path, names: list[str]) -> None:
    warm = split("yacht", tables, results, 0)
    search_formula(warm.x, warm.y, settings=SearchSettings(generations=1), seed=0)
    shares = []
    for name in names or TABLES:
        splits = [split(name, tables, results, seed) for seed in SEEDS]
        operon = [
            [run_operon(d, s, tuned) for tuned in (False, True)] for s, d in enumerate(splits)
        ]
        goal = np.median([[run["rmse"] for run in runs] for runs in operon], axis=0).min()
        errors = np.median([errors_in_time(data, s) for s, data in enumerate(splits)], axis=0)
        # The least budget from which the median error stays at or under Operon's.
        lasting = np.maximum.accumulate(errors[::-1])[::-1] <= goal
        seconds = BUDGETS[lasting.argmax()] if lasting.any() else np.inf
        shares.append(seconds / SECONDS)
        print(f"{name}: Operon's {goal:.4g} in {seconds:.2f} s; {errors[-1]:.4g} in {SECONDS} s")
        print(
            "  at each budget:",
            *(f"{b:.2f} s {e:.4g};" for b, e in zip(BUDGETS, errors, strict=True)),
        )
        if name == "frames":
            frame_figures(splits, operon)
        if name == "eq7":
            equation_7_figures(splits)
        sys.stdout.flush()
    print(f"Share of Operon's time, geometric mean: {np.exp(np.log(shares).mean()):.3f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
