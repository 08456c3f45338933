"""What is required of a formula: inputs, trends, and sound behaviour just outside the data.

A trend is checked at pairs of points: a few during the search, and many for a finished formula.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.formulas.baselines.power_law import scaling_exponent
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.sample import Sample
from quakefit.formulas.search.intervals import widened
from quakefit.formulas.settings import SearchSettings

_STEP = 1 / 64  # of an input's range
_REQUIRED_PAIRS = 20_000
_OTHER_PAIRS = 2000
# Factors on a record: the span that is checked, and where the demand must be on its way to zero.
_WEAKEST, _WEAK, _STRONGEST = 1e-4, 0.05, 4.0
_LN_STEP = 0.1
_STEEPEST = 3.0  # d ln(demand) / d ln(factor)
# How far past the target's range a prediction may go just outside the data, in such ranges.
_REACH_IN_LOGS, _REACH = 0.5, 5.0


class Pairs(NamedTuple):
    """From the first point of a pair to the second, a prediction must rise by at least `floors`."""

    points: np.ndarray  # (inputs, 2·pairs)
    floors: np.ndarray  # (pairs,), in the target's units


def nothing_found() -> InputError:
    return InputError(
        "No formula with the required inputs and trends was found. Check that those inputs vary, "
        "or search for longer. In a job, physical = false lifts the default trends."
    )


def with_known_names(columns: Mapping[str, np.ndarray], settings: SearchSettings) -> SearchSettings:
    """The settings, with each input that they name spelt as its column is."""

    def known(key: str, name: str) -> str:
        if (column := find_name(name, columns)) is None:
            raise InputError(f"{key}: {name!r} is not among the features: {', '.join(columns)}.")
        return column

    names = {
        key: tuple(known(key, name) for name in getattr(settings, key))
        for key in ("require", "increasing", "decreasing")
    }
    for name in set(names["increasing"]) & set(names["decreasing"]):
        raise InputError(f"{name!r} cannot be both increasing and decreasing. Choose one.")
    powers = {known("intensities", name): power for name, power in settings.intensities.items()}
    return settings.model_copy(update=names | {"intensities": powers})


def required_pairs(
    sample: Sample, settings: SearchSettings, count: int, random: np.random.Generator
) -> Pairs:
    """`count` pairs for each required trend, and some along which a record is scaled up."""
    parts = [Pairs(np.empty((len(sample.columns), 0)), np.empty(0))]
    for name in (*settings.increasing, *settings.decreasing):
        points = pairs_along(sample.columns, name, count, random)
        parts.append(Pairs(points[:, :: 1 if name in settings.increasing else -1], np.zeros(count)))
    if any(settings.intensities.values()):
        parts += _scaling_pairs(sample, settings, count // 2, random)
    return Pairs(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


def pairs_along(
    columns: Mapping[str, np.ndarray], name: str, count: int, random: np.random.Generator
) -> np.ndarray:
    """Points (inputs, 2·count) in pairs, between which only this input rises. They lie at rows,
    inside the ranges and on their edges."""
    values, index = list(columns.values()), list(columns).index(name)
    low, high = (np.array([extreme(column) for column in values]) for extreme in (np.min, np.max))
    points = low + (high - low) * random.uniform(-0.5, 1.5, (count, len(values))).clip(0, 1)
    rows = random.integers(len(values[0]), size=count // 3)
    points[: len(rows)] = np.transpose([column[rows] for column in values])
    step = (high[index] - low[index]) * _STEP ** random.uniform(0.7, 1.5, count)
    points[:, index] = np.minimum(points[:, index], high[index] - step)
    points = points.repeat(2, axis=0)
    points[1::2, index] += step
    return points.T


def _scaling_pairs(
    sample: Sample, settings: SearchSettings, count: int, random: np.random.Generator
) -> list[Pairs]:
    """The target is ln(demand). It never falls as a row's record is scaled up, and never soars."""
    slope = scaling_exponent(sample, settings.intensities)
    weakest = np.log(_WEAKEST if settings.vanishing else _WEAK)
    factors = np.exp(
        np.log(_STRONGEST) + (weakest - np.log(_STRONGEST)) * random.random(count) ** 2
    )
    rows = random.integers(len(sample.target), size=count).repeat(2)
    both = np.outer(factors, [1, np.exp(_LN_STEP)]).ravel()
    points = np.array(
        [
            values[rows] * both ** settings.intensities.get(name, 0)
            for name, values in sample.columns.items()
        ]
    )
    floors = np.where(factors < _WEAK, _LN_STEP * max(slope / 2, 0.02), 0.0)
    ceilings = np.full(count, -_LN_STEP * max(_STEEPEST, 2 * slope))
    return [Pairs(points, floors), Pairs(points[:, ::-1], ceilings)]


class Constraints:
    """Checks finished formulas, at far more points than the search does."""

    def __init__(self, sample: Sample, settings: SearchSettings) -> None:
        self._sample, self._settings = sample, settings
        self._along: dict[str, dict[str, np.ndarray]] = {}
        count = _REQUIRED_PAIRS if settings.increasing or settings.decreasing else _OTHER_PAIRS
        self._required = required_pairs(sample, settings, count, np.random.default_rng(0))

    def hold_for(self, formula: Formula) -> bool:
        """The required inputs and trends, and no hump in any intensity measure."""
        points, floors = self._required
        return (
            set(self._settings.require) <= set(formula.inputs)
            and (not floors.size or bool((_rises(formula, self._named(points)) >= floors).all()))
            and not any(self.trend(formula, name) is None for name in self._settings.intensities)
        )

    def trend(self, formula: Formula, name: str) -> int | None:
        """1 if the formula rises with the input, -1 if it falls, 0 if neither, and None if both."""
        if name not in formula.inputs:
            return 0
        if name not in self._along:
            random = np.random.default_rng(0)
            points = pairs_along(self._sample.columns, name, _OTHER_PAIRS, random)
            self._along[name] = self._named(points)
        rises = _rises(formula, self._along[name])
        rising, falling = not (rises <= 0).all(), not (rises >= 0).all()
        return None if rising and falling else rising - falling

    def reverses(self, formula: Formula) -> bool:
        return any(self.trend(formula, name) is None for name in formula.inputs)

    def is_bounded(self, formula: Formula) -> bool:
        """Whether predictions stay near the target's range when every input of a row moves, at
        once, by `range_margin` of its range."""
        target, predicted = self._sample.target, formula.predict(self._just_outside)
        reach = (_REACH_IN_LOGS if formula.is_logarithmic else _REACH) * np.ptp(target)
        reach += 1e-9 * abs(target).max()
        return bool(
            ((predicted >= target.min() - reach) & (predicted <= target.max() + reach)).all()
        )

    @cached_property
    def _just_outside(self) -> dict[str, np.ndarray]:
        random, margin = np.random.default_rng(0), self._settings.range_margin
        rows = random.integers(len(self._sample.target), size=_OTHER_PAIRS)
        points = {}
        for name, values in self._sample.columns.items():
            at = values[rows]
            # Near zero, a step is a share of the value itself, as it is for `widened`.
            step = margin * np.minimum(np.ptp(values), abs(at) if values.min() > 0 else np.inf)
            points[name] = (at + random.choice([-1, 1], len(at)) * step).clip(
                *widened(values, margin)
            )
        return points

    def _named(self, points: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self._sample.columns, np.ascontiguousarray(points), strict=True))


def _rises(formula: Formula, points: Mapping[str, np.ndarray]) -> np.ndarray:
    """Across each pair, and exactly 0 where that is only rounding."""
    values = formula.predict(points)
    with np.errstate(all="ignore"):
        rises = values[1::2] - values[::2]
        return np.where(abs(rises) <= 1e-12 * abs(values).max(), 0.0, rises)
