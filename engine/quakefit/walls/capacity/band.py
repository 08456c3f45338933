"""A band for a new specimen's curve, from the errors on groups that were held out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quakefit.walls.curve import Curve
from quakefit.walls.envelope import Envelope

# Shares of the predicted end. Measured points past the end count at the last of them.
KNOTS = np.array([0, 0.025, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9, 1])
_EVEN = np.linspace(0, 1, 21)[1:]
_SHAPE_LEVEL = 0.9
_MISTYPED = 6.0  # median misses, or four standard deviations
_FAR = 2.0  # and at least this factor
_THINNEST = 0.002


class Band(NamedTuple):
    """The reach below and above a predicted curve at each knot, over its peak force."""

    below: np.ndarray
    above: np.ndarray

    def around(self, curve: Curve) -> tuple[Curve, np.ndarray, np.ndarray]:
        """The curve with a point at each knot too, and the lower and upper force at its points."""
        knots = KNOTS * curve.end
        apart = abs(knots[:, None] - curve.disp).min(axis=1) > 1e-3 * curve.end
        disp = np.union1d(curve.disp, knots[apart])
        below, above = (curve.peak * np.interp(disp, knots, reach) for reach in self)
        force = curve.at(disp)
        return Curve(disp, force), (force - below).clip(0), force + above


def mistyped(predicted: Sequence[Curve], measured: Sequence[Envelope]) -> np.ndarray:
    """Peaks so far out that no band could hold them and be of use for the rest."""
    ratios = np.log([e.curves[0].peak / c.peak for c, e in zip(predicted, measured, strict=True)])
    misses = abs(ratios - np.median(ratios))
    return misses > max(_MISTYPED * np.median(misses), np.log(_FAR))


def calibrated_band(predicted: Sequence[Curve], measured: Sequence[Envelope], level: float) -> Band:
    """The band's shape follows a quantile of the errors near each knot. Its size is then set, as in
    conformal prediction, so that it holds `level` of the measured points."""
    sound = np.flatnonzero(~mistyped(predicted, measured)).tolist()
    parts = []
    for own, envelope in ((predicted[i], measured[i]) for i in sound):
        for curve in envelope.curves:
            # An envelope's corners are where it errs most, so they count as much as the rest.
            for disp in (curve.disp[1:], _EVEN * curve.end):
                weight = np.full(len(disp), 1 / (len(disp) * len(envelope.curves)))
                parts.append([disp / own.end, (curve.at(disp) - own.at(disp)) / own.peak, weight])
    shares, errors, weights = np.hstack(parts)
    nearness = [np.interp(shares, KNOTS, hat) + 1e-9 for hat in np.eye(len(KNOTS))]
    middles = np.array([_quantile(abs(errors), weights * near, 0.5) for near in nearness])
    sides = []
    for sign in (-1, 1):
        reach = np.array([_quantile(sign * errors, weights * n, _SHAPE_LEVEL) for n in nearness])
        reach = np.maximum(reach, middles).clip(_THINNEST)
        reach[2:-2] = (reach[1:-3] + 2 * reach[2:-2] + reach[3:-1]) / 4
        sides.append(reach * (KNOTS > 0))
    # Each side may miss half of what the band may, less the allowance for a finite sample.
    held = (1 + level * (len(sound) + 1) / len(sound)) / 2
    sizes = (
        _quantile(sign * errors / np.interp(shares, KNOTS, side), weights, held)
        for sign, side in zip((-1, 1), sides, strict=True)
    )
    return Band(*(max(size, _THINNEST) * side for size, side in zip(sizes, sides, strict=True)))


def _quantile(values: np.ndarray, weights: np.ndarray, level: float) -> float:
    order = np.argsort(values)
    place = np.searchsorted(np.cumsum(weights[order]), level * weights.sum())
    return float(values[order[min(place, len(order) - 1)]])
