"""The rows that Clus sets aside for testing or pruning, and its cross-validation folds."""

import numpy as np

from quakefit.trees.draws import below, initial_state


def share_of_rows(rows: int, share: float) -> np.ndarray:
    """A mask. Clus draws it from seed 0, whatever RandomSeed is."""
    left, state = list(range(rows)), initial_state(0)
    for _ in range(int(share * rows + 0.5)):
        state, place = below(state, len(left))
        del left[place]
    return ~np.isin(np.arange(rows), left)


def folds_of_rows(rows: int, folds: int, seed: int) -> np.ndarray:
    """Each row goes to a random fold, or to the next with room, until all are equally full."""
    if folds == rows:
        return np.arange(rows)
    state, sizes, own = initial_state(seed), [0] * folds, np.empty(rows, int)
    room = rows // folds
    for row in range(rows):
        state, fold = below(state, folds)
        if row == room * folds:  # the draw that found every fold full is spent
            room, (state, fold) = room + 1, below(state, folds)
        while sizes[fold] == room:
            fold = (fold + 1) % folds
        own[row], sizes[fold] = fold, sizes[fold] + 1
    return own
