"""What a user requires of a formula: some inputs, and trends that never turn."""

from collections.abc import Mapping

import numpy as np

from quakefit.base.errors import InputError
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.settings import SearchSettings

_STEP = 1 / 64  # of an input's range
_CHECKED_PAIRS = 20_000


def check_names(columns: Mapping[str, np.ndarray], settings: SearchSettings) -> None:
    for key in ("require", "increasing", "decreasing"):
        for name in getattr(settings, key):
            if name not in columns:
                raise InputError(
                    f"{key}: {name!r} is not among the features: {', '.join(columns)}."
                )
    for name in set(settings.increasing) & set(settings.decreasing):
        raise InputError(f"{name!r} cannot be both increasing and decreasing. Choose one.")


def trend_pairs(
    columns: Mapping[str, np.ndarray],
    settings: SearchSettings,
    count: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Points (inputs, 2·pairs), with `count` pairs for each required trend. The second of a pair
    must not predict less than the first. They lie at rows, inside the ranges and on their edges."""
    names, values = list(columns), list(columns.values())
    low, high = (np.array([own(column) for column in values]) for own in (np.min, np.max))
    pairs = [np.empty((0, 2, len(names)))]
    for sign, trending in ((1, settings.increasing), (-1, settings.decreasing)):
        for index in map(names.index, trending):
            points = low + (high - low) * random.uniform(-0.5, 1.5, (count, len(names))).clip(0, 1)
            rows = random.integers(len(values[0]), size=count // 3)
            points[: len(rows)] = np.transpose([column[rows] for column in values])
            step = (high[index] - low[index]) * _STEP ** random.uniform(0.7, 2.5, count)
            points[:, index] = np.minimum(points[:, index], high[index] - step)
            pair = np.stack([points, points], axis=1)
            pair[:, (1 + sign) // 2, index] += step
            pairs.append(pair)
    return np.concatenate(pairs).reshape(-1, len(names)).T


class Constraints:
    """Checks finished formulas, at far more points than the search does."""

    def __init__(self, columns: Mapping[str, np.ndarray], settings: SearchSettings) -> None:
        pairs = trend_pairs(columns, settings, _CHECKED_PAIRS, np.random.default_rng(0))
        self._points, self._required = dict(zip(columns, pairs, strict=True)), set(settings.require)

    def hold_for(self, formula: Formula) -> bool:
        values = (
            formula.predict(self._points) if next(iter(self._points.values())).size else np.zeros(2)
        )
        rises = values[1::2] - values[::2] >= -1e-12 * abs(values).max()
        return self._required <= set(formula.inputs) and bool(rises.all())
