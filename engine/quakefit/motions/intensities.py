"""One intensity measure at a fixed period or band, such as Sa(0.3 s): its name, its values, and
the factors that scale records to a level of it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from quakefit.base.errors import InputError
from quakefit.base.units import to_si
from quakefit.motions.measures import MEASURES, Shaking
from quakefit.motions.record import Floats, Record, checked_numbers, components_of
from quakefit.motions.recordings import pair_indices
from quakefit.motions.rotated import rotated_spectra
from quakefit.motions.spectra import DAMPING

_ROTATED = {"rotd50": "RotD50", "rotd100": "RotD100"}
# Sa at any period is `sa`, with that period.
_SINGLE = {"sa": MEASURES["sa_t"]} | {k: m for k, m in MEASURES.items() if not k.startswith("sa_")}
_KINDS = {"m/s2": "acceleration", "m/s": "velocity", "m": "length"}
_SYNONYMS = {"psa": "sa", "saavg": "avg_sa", "arias": "ia", "si": "housner"}
_NAME_AND_PERIODS = re.compile(r"\s*([a-z][\w ]*?)\s*(?:\(\s*(?:T\s*=)?([^()]*)\))?\s*", re.I)
# A comma with no space or unit beside it may be a decimal mark, so it parts no periods.
_BETWEEN_PERIODS = re.compile(r"\s*(?:,\s|(?<=[a-z]),|,(?=\d*\.)|;|(?<!e)[-–]|\bto\b)\s*", re.I)
_SHORTEST, _LONGEST = 0.001, 100.0  # s


@dataclass(frozen=True)
class Intensity:
    """An intensity measure that depends on no structure.

    Parameters
    ----------
    key : str
        Such as "pga", "sa", "avg_sa" or "rotd50".
    period : float, optional
        In s, for a spectral measure. AvgSa then runs from 0.2 to 3 times it.
    band : (float, float), optional
        AvgSa's shortest and longest period in s, in place of `period`.

    Examples
    --------
    >>> Intensity("avg_sa", band=(0.1, 1.5)).label
    'AvgSa(0.1 s, 1.5 s)'
    """

    key: str
    period: float | None = None
    band: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        choices = ", ".join([*(key for key, m in _SINGLE.items() if m.power), *_ROTATED])
        if self.key not in _SINGLE | _ROTATED:
            raise InputError(f"{self.key!r} is not a measure to scale to. Choose from {choices}.")
        if not self.power:
            raise InputError(f"scaling does not change {self.key}. Choose from {choices}.")
        spectral = self.key in _ROTATED or _SINGLE[self.key].spectral
        periods = [*([] if self.period is None else [self.period]), *(self.band or ())]
        if spectral and not periods:
            raise InputError(f'{self.key} needs a period. Add one, as in "{self._name}(1 s)".')
        if periods and not spectral:
            raise InputError(f"{self.key} has no period. Remove it.")
        if self.band and (self.key != "avg_sa" or len(periods) != 2 or periods[0] >= periods[1]):
            raise InputError(
                'only AvgSa takes two periods, the shorter first, as in "AvgSa(0.1 s, 1.5 s)".'
            )
        if not all(_SHORTEST <= period <= _LONGEST for period in periods):
            raise InputError(f"{self.label}: a period must be from {_SHORTEST} to {_LONGEST:g} s.")

    @property
    def label(self) -> str:
        """Such as "Sa(0.3 s)". `parse_intensity` reads it back."""
        periods = self.band or ([] if self.period is None else [self.period])
        listed = ", ".join(f"{period:g} s" for period in periods)
        return f"{self._name}({listed})" if listed else self._name

    @property
    def identifier(self) -> str:
        """For a column's name, such as "sa_0.3"."""
        periods = self.band or ([] if self.period is None else [self.period])
        return "_".join([self.key, *(f"{period:.12g}" for period in periods)])

    @property
    def units(self) -> str:
        """The SI unit."""
        return "m/s2" if self.key in _ROTATED else _SINGLE[self.key].units

    @property
    def power(self) -> float:
        """The measure grows as this power of the factor on a record."""
        return 1 if self.key in _ROTATED else _SINGLE[self.key].power

    @property
    def _name(self) -> str:
        return _ROTATED.get(self.key) or _SINGLE[self.key].label.removesuffix("(T)")

    def level(self, text: object) -> float:
        """The SI value of text such as "0.4 g"."""
        if self.units in _KINDS:
            value = to_si(text, _KINDS[self.units])
        elif number := re.fullmatch(rf"(\d+\.?\d*) *{re.escape(self.units)}", str(text)):
            value = float(number[1])
        else:
            raise InputError(f'write a level of {self.key} as "2.5 {self.units}", not {text!r}.')
        if value <= 0:
            raise InputError(f"a level must be positive, not {text!r}.")
        return value

    def of(self, records: Sequence[Record], damping: float = DAMPING) -> Floats:
        """Each record's value, in SI. The two components of a recording have one RotD, and any
        other channel has NaN."""
        periods = np.array([self.period or 1.0])
        values = np.full(len(records), np.nan)
        if self.key in _ROTATED:
            for pair in pair_indices(records):
                first, second = (records[index] for index in pair)
                spectra = rotated_spectra(first.acc, second.acc, first.dt, periods, damping)
                values[pair] = getattr(spectra, self.key)
            return values
        for index, record in enumerate(records):
            shaking = Shaking(record, periods, damping)
            values[[index]] = (
                shaking.avg_sa_over(*self.band) if self.band else _SINGLE[self.key].compute(shaking)
            )
        return values

    def of_pairs(self, records: Sequence[Record]) -> Floats:
        """As `of`, but both components of a recording have their geometric mean, or their RotD."""
        values = self.of(records)
        if self.key not in _ROTATED:
            for pair in pair_indices(records):
                values[pair] = math.sqrt(values[pair].prod())
        return values

    def factors(
        self, records: Sequence[Record], levels: Sequence[float], pairs: bool = False
    ) -> Floats:
        """What brings each record to each level (SI), as an array [record, level]. With `pairs`,
        both components of a recording have the one factor that brings `of_pairs` there."""
        values = self.of_pairs(records) if pairs else self.of(records)
        for index in np.flatnonzero(~(values > 0)):
            raise InputError(
                f"{records[int(index)].name} has no {self.label} to scale. Leave it out."
            )
        return np.asarray((np.array(levels) / values[:, None]) ** (1 / self.power))


def parse_intensity(text: str, period: float | None = None) -> Intensity:
    """Read the name of a measure, in any letter case.

    Parameters
    ----------
    text : str
        Such as "PGA", "Sa(0.3 s)", "SA(0.3)", "RotD50(1 s)" or "AvgSa(0.1 s, 1.5 s)". A period
        with no unit is in s.
    period : float, optional
        In s, for a `text` that gives none.

    Examples
    --------
    >>> parse_intensity("SA(300 ms)")
    Intensity(key='sa', period=0.3, band=None)
    """
    parts = _NAME_AND_PERIODS.fullmatch(text) if isinstance(text, str) else None
    if parts is None:
        raise InputError(f'{text!r} is not a measure. Write it like "PGA" or "Sa(0.3 s)".')
    keys = {key.replace("_", ""): key for key in _SINGLE | _ROTATED} | _SYNONYMS
    key = keys.get(re.sub(r"[_ ]", "", parts[1].lower()), parts[1])
    if parts[2] is None:
        return Intensity(key, period)
    if period is not None:
        raise InputError(f"{text!r} has its period already. Remove `period`.")
    first, *others = (_seconds(part, text) for part in _BETWEEN_PERIODS.split(parts[2], 1))
    return Intensity(key, band=(first, others[0])) if others else Intensity(key, first)


def _seconds(period: str, measure: str) -> float:
    try:
        return to_si(period, "time") if period.strip()[-1:].isalpha() else float(period)
    except ValueError:
        raise InputError(
            f'{measure!r}: {period!r} is not a period. Write it like "Sa(0.3 s)" or '
            '"AvgSa(0.1 s, 1.5 s)".'
        ) from None


def measure(acc: ArrayLike, dt: float, name: str, damping: float = DAMPING) -> float:
    """One intensity measure of a ground motion.

    Parameters
    ----------
    acc : array_like, shape (samples,) or (2, samples)
        Ground acceleration in m/s². Two rows are the horizontal components of one recording: they
        give RotD, or the geometric mean of any other measure.
    dt : float
        The time step in s.
    name : str
        Such as "PGV", "Sa(0.3 s)", "RotD50(1 s)" or "AvgSa(0.1 s, 1.5 s)".
    damping : float
        The damping ratio of a spectral measure.

    Returns
    -------
    float
        In SI.

    Examples
    --------
    >>> measure([0.0, 2.0, -3.0, 0.0], 0.01, "PGA")
    3.0
    """
    intensity, components = parse_intensity(name), components_of(acc, dt)
    if intensity.key in _ROTATED and len(components) == 1:
        raise InputError(f"{intensity.label} needs both horizontal components, as acc's two rows.")
    values = intensity.of(components, damping)
    return float(values.prod() ** (1 / len(values)))


def scale_factor(acc: ArrayLike, dt: float, name: str, level: float | str) -> float:
    """The factor that brings a ground motion to a level of one intensity measure.

    Parameters
    ----------
    acc, dt, name
        As in `measure`: m/s², s, and a name such as "Sa(1 s)". Spectra have 5% damping.
    level : float or str
        In SI, or text such as "0.4 g".

    Returns
    -------
    float

    Examples
    --------
    >>> scale_factor([0.0, 2.0, -3.0, 0.0], 0.01, "PGA", "6 m/s2")
    2.0
    """
    intensity = parse_intensity(name)
    target = intensity.level(level) if isinstance(level, str) else checked_numbers(level, "level")
    if np.ndim(target) or target <= 0:
        raise InputError(f"level must be one positive number, not {level!r}.")
    if not (value := measure(acc, dt, name)):
        raise InputError(f"acc has no {intensity.label} to scale.")
    return float((target / value) ** (1 / intensity.power))
