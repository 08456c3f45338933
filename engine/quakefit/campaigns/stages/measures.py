"""The intensity measure that a stage's curves are drawn in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.motions.intensities import Intensity, parse_intensity
from quakefit.motions.measures import MEASURES
from quakefit.risk.hazard import SAME_PERIOD, Measure
from quakefit.store.variables import CAPACITY_MEASURES

LEVEL = "level"


@dataclass(frozen=True)
class ChosenMeasure:
    """A stored variable, whose period is each structure's own, or a measure at a fixed period."""

    name: str  # the variable, or the fixed measure's label
    fixed: Intensity | None = None

    @property
    def label(self) -> str:
        return (self.fixed or MEASURES[self.name]).label

    @property
    def units(self) -> str:
        return (self.fixed or MEASURES[self.name]).units

    @property
    def power(self) -> float:
        """Of the scale factor, by which it grows."""
        return (self.fixed or MEASURES[self.name]).power

    @property
    def at_own_period(self) -> bool:
        return not self.fixed and MEASURES[self.name].spectral

    def values(self, study: ResponseHistoryStudy, results: xr.Dataset) -> np.ndarray:
        """[structure, record], in SI."""
        if self.name in results.variables:
            return np.broadcast_to(results[self.name].to_numpy(), study.shape)
        assert self.fixed
        columns, sources = source_columns(study)
        # Of two components, the geometric mean, with any factor that they do not share.
        parts = [study.components[column] for column in columns]
        values = self.fixed.of([motion.source for motions in parts for motion in motions])
        values *= np.array([m.factor / ms[0].factor for ms in parts for m in ms]) ** self.power
        as_read = values.reshape(len(parts), -1).prod(axis=1) ** (1 / len(parts[0]))
        factors = np.array(study.labels["scale_factor"])
        return np.broadcast_to(as_read[sources] * factors**self.power, study.shape)

    def at(self, periods: Sequence[float]) -> Measure:
        """What one curve through structures of these periods is a function of."""
        if self.fixed:
            return Measure(self.fixed.key, self.fixed.period, self.fixed.band)
        if not self.power:
            raise InputError(
                f"{self.label} has no hazard curve. Fit the curves in another measure."
            )
        if not self.at_own_period:
            return Measure(self.name)
        if not one_period(periods):
            raise InputError(
                f"the curves are in {self.label}, at periods from {min(periods):.3g} to "
                f"{max(periods):.3g} s, which is not one measure. Set one under [fragility], as in "
                f'measure = "Sa({np.median(periods):.2g} s)".'
            )
        period = float(np.median(periods))
        if self.name in ("sa_t", "sa_2t"):
            return Measure("sa", period * (2 if self.name == "sa_2t" else 1))
        return Measure(self.name, period)


class CapacityMeasure(ChosenMeasure):
    """One of the capacity stage's. It belongs to its structure, so no hazard curve describes it."""

    power, at_own_period = 0, False

    @property
    def label(self) -> str:
        return self.name

    @property
    def units(self) -> str:
        return CAPACITY_MEASURES[self.name].units


def one_period(periods: Sequence[float]) -> bool:
    return max(periods) <= min(periods) * (1 + SAME_PERIOD) ** 2


def chosen_measure(text: str, study: ResponseHistoryStudy) -> ChosenMeasure:
    if text == LEVEL and LEVEL in study.labels:
        return ChosenMeasure(LEVEL, parse_intensity(study.variables[LEVEL].description))
    if name := find_name(text, CAPACITY_MEASURES):
        if getattr(study.job, "ida", None):
            raise InputError(
                f"measure: {name} is learned from stored cases, so [ida] cannot use it."
            )
        return CapacityMeasure(name)
    try:
        return named_measure(text)
    except InputError as error:
        if "(" in text:
            raise InputError(f"measure: {error}") from None
        choices = [*MEASURES, *CAPACITY_MEASURES, *([LEVEL] if LEVEL in study.labels else [])]
        raise InputError(
            f'measure: choose from {", ".join(choices)}, or fix the period, as in "Sa(0.3 s)".'
        ) from None


def named_measure(text: str) -> ChosenMeasure:
    """From a stored variable's name or label, or the name of a measure at a fixed period."""
    for name, measure in MEASURES.items():
        if text.lower().replace("(t1)", "(t)") in (name, measure.label.lower()):
            return ChosenMeasure(name)
    fixed = parse_intensity(text)
    return ChosenMeasure(fixed.label, fixed)


def source_columns(study: ResponseHistoryStudy) -> tuple[list[int], np.ndarray]:
    """The first of the job's motions from each record, and each motion's place among those."""
    first: dict[str, int] = {}
    columns = [first.setdefault(name, column) for column, name in enumerate(study.source_names)]
    return list(first.values()), np.unique(columns, return_inverse=True)[1]
