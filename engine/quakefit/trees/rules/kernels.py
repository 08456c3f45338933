"""Which rows each rule covers, and the gradient-directed path of the rules' weights."""

from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.trees.forest import LEAF, Forest, has_member


class Terms(NamedTuple):
    """Candidate rules. A rule's term in the fit is its vector times (whether it fires − its share),
    so the best baseline follows from the weights and needs no steps of its own."""

    covers: np.ndarray  # [rule, word]: a bit for each row
    shares: np.ndarray  # of the rows
    vectors: np.ndarray  # [rule, target], in units of two standard deviations
    rows: int


class Pace(NamedTuple):
    threshold: float  # a step moves the weights whose gradient is this share of the largest
    step: float  # its length or, if `shrunk`, its share of the best length
    shrunk: bool
    entry_margin: float


class Path(NamedTuple):
    gradient: np.ndarray  # [rule]: the downhill slope of the squared error
    places: np.ndarray  # [rule]: its place among the chosen, or -1
    chosen: np.ndarray  # [place]
    moments: np.ndarray  # [place, rule]: the mean product of two rules' terms
    moves: np.ndarray  # [place]
    weights: np.ndarray  # [stop, place]


@kernel(allocates=False)
def cover_nodes(
    forest: Forest, x: np.ndarray, y: np.ndarray, covers: np.ndarray, sums: np.ndarray
) -> None:
    """Set the bit of each row in every node that it reaches, and add its `y` to `sums` there."""
    for tree in range(len(forest.leaf_starts) - 1):
        root = 2 * forest.leaf_starts[tree] - tree
        for row in range(len(x)):
            place = root
            while forest.nodes[place].column != LEAF:
                node = forest.nodes[place]
                value = x[row, node.column]
                if value != value:
                    break
                if node.threshold == node.threshold:
                    place = root + node.child + (value <= node.threshold)
                else:
                    place = root + node.child + 1 - has_member(forest.members, place, int(value))
                covers[place, row >> 6] |= np.uint64(1) << np.uint64(row & 63)
                for target in range(y.shape[1]):
                    sums[place, target] += y[row, target]


@kernel(allocates=False)
def descend(terms: Terms, pace: Pace, stops: np.ndarray, path: Path) -> int:
    """Friedman and Popescu's descent. Records the weights after each of `stops` steps, and gives
    the number of rules chosen."""
    threshold, step, shrunk, entry_margin = pace
    gradient, chosen, moves, count, done = path.gradient, path.chosen, path.moves, 0, 0
    for stop in range(len(stops)):
        for place in range(count):
            path.weights[stop, place] = path.weights[stop - 1, place]
        while done < stops[stop]:
            done, largest = done + 1, 1e-12
            full = count == len(chosen)
            for place in range(count):
                largest = max(largest, abs(gradient[chosen[place]]))
            for rule in range(0 if full else len(gradient)):
                largest = max(largest, abs(gradient[rule]) / entry_margin)
            bar = threshold * largest * (1 - 1e-12)
            count = _admit(terms, max(bar * entry_margin, 1e-12), count, path)
            slope = bend = 0.0
            for place in range(count):
                steepness = gradient[chosen[place]]
                moves[place] = steepness if abs(steepness) >= bar else 0.0
                slope += steepness * moves[place]
            for place in range(count):
                for other in range(count if moves[place] else 0):
                    bend += moves[place] * path.moments[place, chosen[other]] * moves[other]
            if bend <= 1e-28:
                continue
            # Past the best length, a fixed step could diverge.
            length = step * slope / bend if shrunk else min(step, slope / bend)
            for place in range(count):
                move = length * moves[place]
                if move != 0:
                    path.weights[stop, place] += move
                    if full:
                        for other in chosen:
                            gradient[other] -= move * path.moments[place, other]
                    else:
                        for rule in range(len(gradient)):
                            gradient[rule] -= move * path.moments[place, rule]
    return count


@kernel(allocates=False)
def _admit(terms: Terms, bar: float, count: int, path: Path) -> int:
    """Choose rules whose gradient reaches `bar`, the steepest first, while there is room."""
    while count < len(path.chosen):
        new, steepest = -1, 0.0
        for rule in range(len(path.gradient)):
            size = abs(path.gradient[rule])
            if size >= bar and size > steepest and path.places[rule] < 0:
                new, steepest = rule, size
        if new < 0:
            break
        path.chosen[count], path.places[new] = new, count
        for rule in range(len(path.gradient)):
            both, product = np.uint64(0), 0.0
            for word in range(terms.covers.shape[1]):
                both += _ones(terms.covers[rule, word] & terms.covers[new, word])
            for target in range(terms.vectors.shape[1]):
                product += terms.vectors[rule, target] * terms.vectors[new, target]
            together = both / terms.rows - terms.shares[rule] * terms.shares[new]
            path.moments[count, rule] = together * product / terms.vectors.shape[1]
        count += 1
    return count


@kernel(inline=True, allocates=False)
def _ones(bits: np.uint64) -> np.uint64:
    """The bits that are set. The compiler knows this idiom, and emits one instruction."""
    u = np.uint64
    bits = bits - ((bits >> u(1)) & u(0x5555555555555555))
    bits = (bits & u(0x3333333333333333)) + ((bits >> u(2)) & u(0x3333333333333333))
    return (((bits + (bits >> u(4))) & u(0x0F0F0F0F0F0F0F0F)) * u(0x0101010101010101)) >> u(56)
