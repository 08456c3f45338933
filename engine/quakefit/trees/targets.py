"""Numeric and nominal targets. A nominal one is held as an indicator for each class, so that a
leaf's means are the classes' probabilities."""

from collections.abc import Sequence

import numpy as np

from quakefit.trees.schema import Column


def spans(targets: Sequence[Column]) -> list[slice]:
    """Where each target lies among a leaf's values."""
    ends = np.cumsum([len(target.categories) or 1 for target in targets]).tolist()
    return list(map(slice, [0, *ends], ends))


def with_indicators(targets: Sequence[Column], y: np.ndarray) -> np.ndarray:
    """[row, leaf value], from each target's number or class code. NaN stays missing."""
    if not any(target.categories for target in targets):
        return y
    return np.hstack(
        [
            np.where(np.isnan(codes), np.nan, codes == np.arange(len(classes)))
            if classes
            else codes
            for (_, classes), codes in zip(targets, y.T[:, :, None], strict=True)
        ]
    )


def decided(targets: Sequence[Column], values: np.ndarray) -> np.ndarray:
    """[row, target]: each number, or the code of the likeliest class. The first of equals wins."""
    parts = [values[:, span] for span in spans(targets)]
    return np.column_stack(
        [
            np.where(np.isnan(part[:, 0]), np.nan, part.round(12).argmax(axis=1))
            if classes
            else part
            for (_, classes), part in zip(targets, parts, strict=True)
        ]
    )


def votes(targets: Sequence[Column], values: np.ndarray) -> np.ndarray:
    """The values with all of each target's probability on its likeliest class."""
    if not any(target.categories for target in targets):
        return values
    return with_indicators(targets, decided(targets, values))


def misclassified(targets: Sequence[Column], values: np.ndarray) -> np.ndarray:
    """For each row of probabilities, the share that is not of the likeliest class, as a mean over
    the targets."""
    return 1 - np.mean([values[:, span].max(axis=1) for span in spans(targets)], axis=0)
