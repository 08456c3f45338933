"""A band for a new specimen's curve, from the errors on groups that were held out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quakefit.walls.capacity.prediction import Measured, peak_of
from quakefit.walls.curve import Curve
from quakefit.walls.envelope import Envelope

# Shares of the predicted end. Measured points past the end count at the last of them.
KNOTS = np.array([0, 0.025, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9, 1])
_EVEN = np.linspace(0, 1, 21)[1:]
_SHAPE_LEVEL = 0.9
_MISTYPED = 6.0  # median misses, or four standard deviations
_FAR = 2.0  # and at least this factor
_THINNEST = 0.002
_EXPONENTS = (0.0, 0.125, 0.25, 0.375, 0.5)
_SCATTERS = 0.6, 1.5  # the least and greatest factor for a wall's shear stress


class Band(NamedTuple):
    """The reach below and above a predicted curve at each knot, over its peak force. Each is at
    least `strength` times the force there, which covers the error in the wall's strength."""

    below: np.ndarray
    above: np.ndarray
    strength: np.ndarray  # [below, above]

    def around(self, curve: Curve, widening: float = 1.0) -> tuple[Curve, np.ndarray, np.ndarray]:
        """The curve with a point at each knot too, and the lower and upper force at its points."""
        knots = KNOTS * curve.end
        apart = abs(knots[:, None] - curve.disp).min(axis=1) > 1e-3 * curve.end
        disp = np.union1d(curve.disp, knots[apart])
        force = curve.at(disp)
        below, above = (
            widening * np.maximum(curve.peak * np.interp(disp, knots, reach), least * force)
            for reach, least in zip((self.below, self.above), self.strength, strict=True)
        )
        return Curve(disp, force), (force - below).clip(0), force + above


def scatters(stress: np.ndarray, law: np.ndarray) -> np.ndarray:
    """The factor on each wall's band for its shear stress ratio, from a reference value and an
    exponent. A lightly loaded wall's strength depends more on steel that its row does not list."""
    return ((law[0] / stress) ** law[1]).clip(*_SCATTERS)


def fit_scatter(
    stress: np.ndarray, predicted: Sequence[Curve], measured: Sequence[Measured]
) -> np.ndarray:
    """The law for `scatters` under which the errors in the peak force are likeliest."""
    sound = ~mistyped(predicted, measured)
    squares, stress = (_peak_ratios(predicted, measured)[sound] - 1) ** 2, stress[sound]

    def misfit(law: np.ndarray) -> float:
        variances = scatters(stress, law) ** 2
        return float(np.log((squares / variances).mean() + 1e-12) + np.log(variances).mean())

    reference = float(f"{np.median(stress):.3g}")
    return min((np.array([reference, exponent]) for exponent in _EXPONENTS), key=misfit)


def mistyped(predicted: Sequence[Curve], measured: Sequence[Measured]) -> np.ndarray:
    """Peaks so far out that no band could hold them and be of use for the rest."""
    ratios = np.log(_peak_ratios(predicted, measured))
    misses = abs(ratios - np.median(ratios))
    return misses > max(_MISTYPED * np.median(misses), np.log(_FAR))


def calibrated_band(
    predicted: Sequence[Curve],
    measured: Sequence[Measured],
    widenings: np.ndarray,
    groups: int,
    level: float,
) -> Band:
    """The band's shape follows a quantile of the errors near each knot. Its size is then set, as in
    conformal prediction, so that it holds `level` of the measured points. Where some specimens have
    a peak force alone, it also holds that share of all the peaks, of which there are in effect only
    as many as there are `groups`."""
    sound = np.flatnonzero(~mistyped(predicted, measured)).tolist()
    parts, curves = [], 0
    for guess, test, widening in ((predicted[i], measured[i], widenings[i]) for i in sound):
        if not isinstance(test, Envelope):
            continue
        curves += 1
        for curve in test.curves:
            # An envelope's corners are where it errs most, so they count as much as the rest.
            for disp in (curve.disp[1:], _EVEN * curve.end):
                error = (curve.at(disp) - guess.at(disp)) / guess.peak / widening
                weight = np.full(len(disp), 1 / (len(disp) * len(test.curves)))
                parts.append([disp / guess.end, guess.at(disp) / guess.peak, error, weight])
    shares, forces, errors, weights = np.hstack(parts)
    nearness = [np.interp(shares, KNOTS, hat) + 1e-9 for hat in np.eye(len(KNOTS))]
    middles = np.array([_quantile(abs(errors), weights * near, 0.5) for near in nearness])
    peak_errors = ((_peak_ratios(predicted, measured) - 1) / widenings)[sound]
    sides, strength = [], []
    for sign in (-1, 1):
        least = _quantile(sign * peak_errors, np.ones(len(sound)), _held(level, groups))
        strength.append(max(least, 0.0) if curves < len(sound) else 0.0)
        reach = np.array([_quantile(sign * errors, weights * n, _SHAPE_LEVEL) for n in nearness])
        reach = np.maximum(reach, middles).clip(_THINNEST)
        reach[2:-2] = (reach[1:-3] + 2 * reach[2:-2] + reach[3:-1]) / 4
        reach[0] = 0.0
        missed = np.where(sign * errors > strength[-1] * forces, sign * errors, 0.0)
        size = _quantile(missed / np.interp(shares, KNOTS, reach), weights, _held(level, curves))
        sides.append(max(size, _THINNEST) * reach)
    return Band(sides[0], sides[1], np.array(strength))


def _held(level: float, specimens: int) -> float:
    """Each side may miss half of what the band may, less the allowance for a finite sample."""
    return (1 + level * (specimens + 1) / specimens) / 2


def _peak_ratios(predicted: Sequence[Curve], measured: Sequence[Measured]) -> np.ndarray:
    return np.array([peak_of(m) / curve.peak for curve, m in zip(predicted, measured, strict=True)])


def _quantile(values: np.ndarray, weights: np.ndarray, level: float) -> float:
    order = np.argsort(values)
    place = np.searchsorted(np.cumsum(weights[order]), level * weights.sum())
    return float(values[order[min(place, len(order) - 1)]])
