"""FEMA P695 (2009): from collapse intensities and a pushover to the verdict on an archetype."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from quakefit.base.units import G
from quakefit.motions.intensities import Intensity
from quakefit.motions.record import Record, peer_recording
from quakefit.risk.ida import quantiles

SHORTEST_PERIOD = 0.25  # s
THREE_DIMENSIONAL = 1.2  # on the margin, where both components act at once
_ULTIMATE = 0.8  # of the peak base shear
QUALITY = {"superior": 0.10, "good": 0.20, "fair": 0.35, "poor": 0.50}


class Category(NamedTuple):
    """A seismic design category: its maximum considered earthquake, in g, and its epsilon."""

    sms: float
    sm1: float
    epsilon: float


CATEGORIES = {
    "Dmax": Category(1.50, 0.90, 1.5),
    "Dmin": Category(0.75, 0.30, 1.0),
    "Cmax": Category(0.75, 0.30, 1.0),
    "Cmin": Category(0.50, 0.20, 1.0),
    "Bmax": Category(0.50, 0.20, 1.0),
    "Bmin": Category(0.25, 0.10, 1.0),
}

# C_t and x of ASCE 7's approximate period, for heights in m.
SYSTEMS = {
    "steel moment frame": (0.0724, 0.8),
    "concrete moment frame": (0.0466, 0.9),
    "eccentrically braced frame": (0.0731, 0.75),
    "buckling-restrained braced frame": (0.0731, 0.75),
    "other": (0.0488, 0.75),
}

# P695's normalisation factors, by PEER's record sequence number.
_FACTORS = {
    # The far-field set
    953: 0.65, 960: 0.83, 1602: 0.63, 1787: 1.09, 169: 1.31, 174: 1.01, 1111: 1.03,
    1116: 1.10, 1158: 0.69, 1148: 1.36, 900: 0.99, 848: 1.15, 752: 1.09, 767: 0.88,
    1633: 0.79, 721: 0.87, 725: 1.17, 829: 0.82, 1244: 0.41, 1485: 0.96, 68: 2.10,
    125: 1.44,
    # The near-field set
    181: 0.90, 182: 0.96, 292: 1.72, 723: 1.04, 802: 1.63, 821: 1.09, 828: 1.08,
    879: 0.77, 1063: 0.69, 1086: 0.80, 1165: 2.79, 1503: 0.74, 1529: 0.86, 1605: 1.08,
    126: 0.86, 160: 1.13, 165: 1.99, 495: 1.27, 496: 1.95, 741: 1.15, 753: 1.17,
    825: 0.66, 1004: 0.77, 1048: 1.18, 1176: 0.90, 1504: 0.78, 1517: 0.62, 2114: 0.57,
}  # fmt: skip
PUBLISHED_FACTORS = {peer_recording(number): factor for number, factor in _FACTORS.items()}


def normalisation_factors(records: Sequence[Record]) -> np.ndarray:
    """What brings each recording's PGV, the geometric mean of its components, to their median."""
    logs = defaultdict(list)
    for record, pgv in zip(records, Intensity("pgv").of(records), strict=True):
        logs[record.recording].append(math.log(pgv))
    means = {recording: math.exp(np.mean(values)) for recording, values in logs.items()}
    return np.median(list(means.values())) / np.array([means[r.recording] for r in records])


def set_intensity(records: Sequence[Record], factors: np.ndarray, period: float) -> float:
    """S_NRT in m/s²: the median, as the geometric mean, of the normalised records' Sa."""
    return float(np.exp(np.log(factors * Intensity("sa", period).of(records)).mean()))


def median_collapse_intensity(
    collapse_factors: np.ndarray, normalisation: np.ndarray, intensity: float
) -> float:
    """S_CT: the normalised set's `intensity`, scaled as a whole until half of it collapses the
    structure. `collapse_factors` are on the records as recorded, and infinite for none."""
    return float(quantiles(collapse_factors / normalisation, [0.5])[0] * intensity)


def mce_intensity(period: float, category: str) -> float:
    """S_MT in m/s²."""
    sms, sm1, _ = CATEGORIES[category]
    return min(sms, sm1 / period) * G


def code_period(height: float, system: str, category: str) -> float:
    """T = C_u T_a in s, for a height in m."""
    coefficient, exponent = SYSTEMS[system]
    sd1 = 2 / 3 * CATEGORIES[category].sm1
    upper_limit = float(np.interp(sd1, (0.1, 0.15, 0.2, 0.3), (1.7, 1.6, 1.5, 1.4)))
    return max(upper_limit * coefficient * math.pow(height, exponent), SHORTEST_PERIOD)


def design_coefficient(period: float, category: str, response_modification: float) -> float:
    """C_s, the design base shear over the weight, with ASCE 7's lower limits."""
    design, short = 2 / 3 * mce_intensity(period, category) / G, 2 / 3 * CATEGORIES[category].sms
    return max(design / response_modification, 0.044 * short, 0.01)


def spectral_shape_factor(
    period: float, ductility: float, category: str, near_field: bool = False
) -> float:
    """SSF, by Appendix B's equations, from which Table 7-1 was made."""
    sensitivity = 0.14 * (min(max(ductility, 1), 8) - 1) ** 0.42
    periods, epsilons = ((1.5, 2.5), (0.0, 0.2)) if near_field else ((0.5, 1.5), (0.6, 0.0))
    of_records = float(np.interp(period, periods, epsilons))
    return math.exp(sensitivity * (CATEGORIES[category].epsilon - of_records))


def total_uncertainty(ductility: float, ratings: Sequence[str]) -> float:
    """β_TOT, from the ratings of the design requirements, test data and model. It is rounded to
    0.025, as in Table 7-2."""
    record_to_record = min(max(0.1 + 0.1 * ductility, 0.2), 0.4)
    return round(40 * math.hypot(record_to_record, *(QUALITY[name] for name in ratings))) / 40


def acceptable_margin(uncertainty: float, probability: float) -> float:
    """The ACMR at which the maximum considered earthquake has this probability of collapse."""
    return math.exp(-ndtri(probability) * uncertainty)


class Capacity(NamedTuple):
    max_base_shear: float  # N
    yield_displacement: float  # of the roof, in m
    ultimate_displacement: float
    softened: bool  # whether the pushover lost a fifth of its strength before it ended

    @property
    def ductility(self) -> float:
        return self.ultimate_displacement / self.yield_displacement


def pushover_capacity(
    displacement: np.ndarray, shear: np.ndarray, weight: float, period: float, participation: float
) -> Capacity:
    """From roof displacements (m) and base shears (N) under a first-mode load.

    `period` is the longer of the code's and the model's, and `participation` is C0: the first
    mode's participation factor, with its shape 1 at the roof.
    """
    peak = int(np.argmax(shear))
    strength = float(shear[peak])
    at_yield = participation * strength / weight * G * (period / (2 * math.pi)) ** 2
    for step in peak + np.flatnonzero(shear[peak:] <= _ULTIMATE * strength)[:1]:
        ends = [step, step - 1]
        ultimate = np.interp(_ULTIMATE * strength, shear[ends], displacement[ends])
        return Capacity(strength, at_yield, float(ultimate), True)
    return Capacity(strength, at_yield, float(displacement[-1]), False)


class Margin(NamedTuple):
    cmr: float
    ssf: float
    acmr: float
    beta_total: float
    acmr_10: float
    acmr_20: float


def collapse_margin(
    collapse_intensity: float,
    period: float,
    ductility: float,
    category: str,
    ratings: Sequence[str],
    near_field: bool = False,
    three_dimensional: bool = False,
) -> Margin:
    """An archetype passes if `acmr` reaches `acmr_20`. A performance group passes if all of its
    archetypes do, and their mean `acmr` reaches their mean `acmr_10`."""
    cmr = collapse_intensity / mce_intensity(period, category)
    ssf = spectral_shape_factor(period, ductility, category, near_field)
    acmr = cmr * ssf * (THREE_DIMENSIONAL if three_dimensional else 1)
    beta = total_uncertainty(ductility, ratings)
    return Margin(cmr, ssf, acmr, beta, acceptable_margin(beta, 0.1), acceptable_margin(beta, 0.2))


def verdict(least: float, most: float, acceptable: float) -> str:
    """From the least and the most that the ACMR can be."""
    return "pass" if least >= acceptable else "fail" if most < acceptable else "undecided"


def group_verdict(
    least: np.ndarray, most: np.ndarray, acmr_10: np.ndarray, acmr_20: np.ndarray
) -> str:
    """Each array has a value for each archetype."""
    verdicts = {verdict(least.mean(), most.mean(), acmr_10.mean())}
    verdicts |= set(map(verdict, least, most, acmr_20))
    return next(found for found in ("fail", "undecided", "pass") if found in verdicts)
