"""Rule ensembles (Table 3): grow trees, make a rule of every node, and keep the few whose weights a
gradient-directed descent moves from zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.executor import Executor
from quakefit.base.seeds import derive_seed, generator
from quakefit.base.splits import group_folds
from quakefit.trees.forest import Forest
from quakefit.trees.rules import Rule, RuleSet, paths
from quakefit.trees.rules.kernels import Pace, Path, Terms, cover_nodes, descend
from quakefit.trees.tree.growing import Bagging, Limits, grow_forest
from quakefit.trees.tree.sample import Sample

MOST_RULES = 2_000
_MOST_BYTES = 1_500_000_000
_STOPS = 100  # points on a path at which it is validated
_MOST_FOLDS = 3


@dataclass(frozen=True)
class Descent:
    max_rules: int = 50
    steps: int = 2_000
    thresholds: Sequence[float] = (1.0,)  # to try in turn; 1 moves only the steepest weight
    step: float = 0.1
    # What `step` multiplies: the best length along the move; one over the sum of all the terms'
    # second moments, as in Clus; or nothing.
    step_unit: Literal["best", "trace", "none"] = "best"
    validation: float = 1 / 3  # the share of rows held out to choose the threshold and the steps
    patience: float = 1.1  # give up on a path once its error is this many times the least
    every_threshold: bool = False  # otherwise give up on the thresholds in the same way
    least_weight: float = 0.0
    # A new rule's gradient must be this many times the chosen ones'. At 1, as in Clus, near-copies
    # of a chosen rule take turns with it, and use up the cap.
    entry_margins: Sequence[float] = (1.0,)


class Fitted(NamedTuple):
    rules: RuleSet  # the most important first
    forest: Forest  # that they came from
    steps: int


class _Candidates(NamedTuple):
    forest: Forest
    nodes: np.ndarray  # [rule]
    terms: Terms
    gradient: np.ndarray
    centre: np.ndarray  # [target]
    scale: np.ndarray


def fit_rules(
    sample: Sample,
    limits: Limits,
    bagging: Bagging,
    descent: Descent,
    seed: int,
    groups: np.ndarray | None = None,
    executor: Executor | None = None,
) -> Fitted:
    """Clus validates on rows that its trees have seen, and leaves those rows out of the final
    weights. Here each fold gets trees of its own, and the final fit has every row."""
    everything = np.arange(len(sample.x))
    held_out = _held_out(len(sample.x), descent.validation, groups, seed)
    pools = [everything, *(everything[~held] for held in held_out)]
    forests = grow_forest(sample, limits, bagging, seed, pools, executor).forest
    final, *trials = (
        _candidates(forests.part(i * bagging.trees, (i + 1) * bagging.trees), sample, pool)
        for i, pool in enumerate(pools)
    )
    stops = np.unique(np.linspace(0, 1, _STOPS + 1) ** 2 * descent.steps // 1).astype(np.int64)
    choice, steps, least = (descent.thresholds[-1], descent.entry_margins[0]), stops[-1:], np.inf
    for tried in product(descent.thresholds, descent.entry_margins) if trials else ():
        folds = zip(trials, held_out, strict=True)
        errors = np.sum(
            [
                _errors(trial, sample, held, *_path(trial, descent, *tried, stops))
                for trial, held in folds
            ],
            axis=0,
        )
        lost = np.maximum.accumulate(errors > descent.patience * np.minimum.accumulate(errors))
        best = int(errors[~lost].argmin())
        if errors[best] < least:
            choice, steps, least = tried, stops[best : best + 1], errors[best]
        elif errors[best] > descent.patience * least and not descent.every_threshold:
            break
    chosen, (weights,) = _path(final, descent, *choice, steps)
    kept = (weights != 0) & (abs(weights) >= descent.least_weight)
    return Fitted(
        _rule_set(final, sample, chosen[kept], weights[kept]), final.forest, int(steps[0])
    )


def random_depths(mean: int, trees: int, seed: int) -> list[int]:
    """Depth limits that give rules of many lengths: leaf counts are exponential, as in Clus."""
    if not 1 < mean < 30:
        return [mean] * trees
    spare = 2**mean - 2
    leaves = 2 + spare / np.log(spare) * generator(seed, "depths").exponential(size=trees)
    return np.ceil(np.log2(leaves)).astype(int).tolist()


def _held_out(rows: int, share: float, groups: np.ndarray | None, seed: int) -> list[np.ndarray]:
    distinct = rows if groups is None else len(set(groups))
    if not share or distinct < 2:
        return []
    count = min(max(2, round(1 / share)), distinct)
    if groups is None:
        folds = generator(seed, "validation").permutation(rows) % count
    else:
        folds = group_folds(groups, count, derive_seed(seed, "validation"))
    return [folds == fold for fold in range(min(count, _MOST_FOLDS))]


def _covers(forest: Forest, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    words = -(-len(x) // 64)
    _check_size(len(forest.nodes), 3 * words)
    covers = np.zeros((len(forest.nodes), words), np.uint64)
    sums = np.zeros((len(forest.nodes), y.shape[1]))
    cover_nodes(forest, x, y, covers, sums)
    return covers, sums


def _check_size(rules: int, words: int) -> None:
    if 8 * rules * words > _MOST_BYTES:
        raise InputError(
            f"The trees give {rules:,} candidate rules, which would take more than "
            f"{_MOST_BYTES / 1e9} GB. Limit the trees' depth or number, or the rules to keep."
        )


def _candidates(forest: Forest, sample: Sample, rows: np.ndarray) -> _Candidates:
    x, y = sample.x[rows], sample.y[rows]
    if np.isnan(y).any():
        y = np.where(np.isnan(y), forest.predict(x), y)
    centre, scale = y.mean(axis=0), np.where(np.ptp(y, axis=0) > 0, 2 * y.std(axis=0), 0.0)
    covers, sums = _covers(forest, x, (y - centre) / np.where(scale, scale, np.inf))
    shares, largest = np.bitwise_count(covers).sum(axis=1) / len(x), abs(sums).max(axis=1)
    # Of the rules that part the rows alike, on one side or the other, the shortest stands for all.
    usable = np.flatnonzero((shares < 1) & (largest > 1e-9))
    usable = usable[np.lexsort([shares[usable], forest.depths()[usable]])]
    sides = covers[usable]
    all_rows = np.packbits(np.arange(64 * sides.shape[1]) < len(x), bitorder="little")
    sides[sides[:, 0] & 1 == 1] ^= all_rows.view(np.uint64)
    _, first = np.unique(sides.view(f"V{8 * sides.shape[1]}").ravel(), return_index=True)
    nodes = usable[np.sort(first)]
    vectors = sums[nodes] / largest[nodes, None]
    gradient = (vectors * sums[nodes]).mean(axis=1) / len(x)
    terms = Terms(covers[nodes], shares[nodes], vectors, len(x))
    return _Candidates(forest, nodes, terms, gradient, centre, scale)


def _path(
    candidates: _Candidates,
    descent: Descent,
    threshold: float,
    entry_margin: float,
    stops: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The chosen rules, and their weights [stop, chosen rule]."""
    terms, count = candidates.terms, len(candidates.nodes)
    room = min(descent.max_rules, count)
    _check_size(count, room)
    path = Path(
        candidates.gradient.copy(),
        np.full(count, -1),
        np.empty(room, np.int64),
        np.empty((room, count)),
        np.empty(room),
        np.zeros((len(stops), room)),
    )
    step = float(descent.step)
    if descent.step_unit == "trace":
        step /= (terms.shares * np.square(terms.vectors).mean(axis=1)).sum() or 1.0
    pace = Pace(float(threshold), step, descent.step_unit == "best", float(entry_margin))
    chosen = descend(terms, pace, stops, path)
    return path.chosen[:chosen], path.weights[:, :chosen]


def _errors(
    trial: _Candidates,
    sample: Sample,
    held: np.ndarray,
    chosen: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """The held-out rows' squared error at each stop, from the terms' inner products."""
    y = (sample.y[held] - trial.centre) / np.where(trial.scale, trial.scale, np.inf)
    covers = _covers(trial.forest, sample.x[held], np.empty((len(y), 0)))[0][trial.nodes[chosen]]
    fires = np.unpackbits(covers.view(np.uint8), axis=1, count=len(y), bitorder="little")
    terms, errors = fires - trial.terms.shares[chosen, None], np.zeros(len(weights))
    products = terms @ terms.T
    for values, vector in zip(y.T, trial.terms.vectors[chosen].T, strict=True):
        known, added = ~np.isnan(values), weights * vector
        values, lacking = np.nan_to_num(values), terms[:, ~known]
        errors += ((added @ (products - lacking @ lacking.T)) * added).sum(axis=1)
        errors += values @ values - 2 * added @ (terms @ values)
    # BLAS's last digits depend on its threads, and must not decide between equal stops.
    return errors.clip(0).round(8)


def _rule_set(
    candidates: _Candidates, sample: Sample, chosen: np.ndarray, weights: np.ndarray
) -> RuleSet:
    forest, terms = candidates.forest, candidates.terms
    shares, vectors = terms.shares[chosen], terms.vectors[chosen]
    roots = 2 * forest.leaf_starts - np.arange(forest.size + 1)
    importance = weights**2 * shares * (1 - shares) * np.square(vectors).sum(axis=1)
    values, categories, rules = vectors * candidates.scale, sample.levels * sample.nominal, []
    for i in np.argsort(-importance, kind="stable"):
        node = candidates.nodes[chosen[i]]
        tree = int(np.searchsorted(roots, node, "right")) - 1
        found = paths(forest.part(tree, tree + 1), categories)
        conditions = next(path for place, path in found if place == node - roots[tree])
        rules.append(Rule(conditions, values[i], float(weights[i]), round(shares[i] * terms.rows)))
    return RuleSet(candidates.centre - ((weights * shares)[:, None] * values).sum(axis=0), rules)
