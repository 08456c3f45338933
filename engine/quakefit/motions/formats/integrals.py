"""Finding velocities and displacements that nothing labels, by integrating what is beside them."""

from collections.abc import Sequence

import numpy as np

from quakefit.base.units import INCH, G
from quakefit.motions.record import Floats

_FEWEST_SAMPLES = 20
_ALIKE = 0.95  # the least correlation; that of two true components is seldom above 0.5
_SCREENED_SAMPLES, _SCREENED_ALIKE, _SCREENED_AT_ONCE = 256, 0.8, 1000
_TREND_DEGREE = 3  # integration constants and baseline corrections
# A sine's integral is only another sine, so there its size must fit usual units too.
_HARMONIC = -0.9
_UNIT_RATIOS = np.array([1, 100, 1000, G, 100 * G, 1000 * G, G / INCH])


def find_integrals(histories: Sequence[Floats], dt: float) -> dict[int, str]:
    """Which of these equally long histories are the "velocity" or "displacement" of another."""
    if len(histories) < 2 or (npts := len(histories[0])) < _FEWEST_SAMPLES:
        return {}
    trends = np.linalg.qr(np.vander(np.linspace(-1, 1, npts), _TREND_DEGREE + 1))[0]

    def integrated(index: int) -> Floats:
        """The history, its integral and its second integral, each less its trend."""
        rows = [histories[index] - histories[index].mean()]
        for _ in range(2):
            rows.append(dt * (rows[-1].cumsum() - rows[-1] / 2))
        return np.array(rows) - np.array(rows) @ trends @ trends.T

    # Every pair is compared at a few samples, and the likely ones in full.
    every = -(-npts // _SCREENED_SAMPLES)
    samples = np.array([_normalised(integrated(i)[:, ::every]) for i in range(len(histories))])
    found = {}
    for order, quantity in ((1, "velocity"), (2, "displacement")):
        for start in range(0, len(samples), _SCREENED_AT_ONCE):
            likely = samples[start : start + _SCREENED_AT_ONCE, order] @ samples[:, 0].T
            for source, other in np.argwhere(likely > _SCREENED_ALIKE).tolist():
                if source + start != other and _is_integral(
                    integrated(other)[0], integrated(source + start), order
                ):
                    found[other] = quantity
    return found


def _is_integral(history: Floats, source: Floats, order: int) -> bool:
    shapes = _normalised(source)
    if shapes[order] @ _normalised(history) < _ALIKE:
        return False
    if shapes[order] @ shapes[0] > _ALIKE:  # a slow drift is like its own integral
        return False
    ratio = history @ source[order] / (source[order] @ source[order])
    return bool(shapes[0] @ shapes[2] > _HARMONIC or np.abs(ratio / _UNIT_RATIOS - 1).min() < 0.03)


def _normalised(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-300))
