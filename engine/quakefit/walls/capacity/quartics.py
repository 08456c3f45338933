"""The paper's targets: a quartic through the origin for each direction (Eqs. 4 to 6)."""

import numpy as np

from quakefit.walls.curve import Curve
from quakefit.walls.envelope import Envelope

POINTS = 46
POWERS = np.arange(1, 5)
_DRAWN = np.linspace(0, 1, 41)


def names(sides: int) -> tuple[str, ...]:
    """Of the coefficients, and then of each direction's largest displacement, which the paper does
    not say how to find."""
    letters = "PN"[:sides]
    return (*(f"{c}{power}" for c in letters for power in POWERS), *(f"end_{c}" for c in letters))


def targets(envelope: Envelope, sides: int) -> np.ndarray:
    """In kN and mm, fitted to 46 evenly spaced points of the envelope. A direction that was not
    loaded mirrors the other."""
    curves = [envelope.curves[0], envelope.curves[-1]][:sides]
    shares, coefficients = np.linspace(0, 1, POINTS // sides + 1)[1:], []
    for sign, curve in zip((1, -1), curves, strict=False):
        fitted = np.linalg.lstsq(shares[:, None] ** POWERS, curve.at(shares * curve.end))[0]
        coefficients += [float(f"{c:.12g}") for c in sign * fitted / (sign * curve.end) ** POWERS]
    return np.array([*coefficients, *(curve.end for curve in curves)])


def quartic_curves(values: np.ndarray) -> list[Curve]:
    """The magnitudes of Eq. 6 in each direction, from the numbers that `names` lists.

    A quartic can swing through zero before its end. The wall has then failed, and carries nothing.
    """
    curves = []
    for coefficients, end in zip(*_mirrored(values), strict=True):
        force = ((_DRAWN * end)[:, None] ** POWERS * coefficients).sum(axis=1)
        failed = np.maximum.accumulate((force < 0) & (np.maximum.accumulate(force) > 0))
        curves.append(Curve(_DRAWN * end, np.where(failed, 0.0, force.clip(0))))
    return curves


def absorbed_energy(values: np.ndarray) -> np.ndarray:
    """The areas under the two directions, added as in Fig. 6. In Eq. 13 they would cancel."""
    coefficients, ends = _mirrored(values)
    areas = (coefficients * ends[..., None] ** (POWERS + 1) / (POWERS + 1)).sum(axis=-1)
    return abs(areas).sum(axis=-1)


def _mirrored(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients [..., side, power] of the magnitudes, and the ends [..., side]."""
    sides = values.shape[-1] // (len(POWERS) + 1)
    signs = np.array([np.ones(len(POWERS)), -((-1.0) ** POWERS)])[:sides]
    coefficients = values[..., :-sides].reshape(*values.shape[:-1], sides, len(POWERS))
    return coefficients * signs, values[..., -sides:].clip(1e-6)
