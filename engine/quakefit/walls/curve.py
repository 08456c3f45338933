"""A capacity curve in one direction, its key points, and the error of a predicted one."""

from typing import NamedTuple

import numpy as np

ULTIMATE_SHARE = 0.8  # of the peak force
_SECANT_SHARE = 0.75
_ERROR_POINTS = 201


class KeyPoints(NamedTuple):
    yield_disp: float
    yield_force: float
    peak_disp: float
    peak_force: float
    ultimate_disp: float
    ultimate_force: float
    ductility: float


KEY_COLUMNS = (
    *(
        f"{point}_{part}"
        for point in ("yield", "peak", "ultimate")
        for part in ("disp_mm", "force_kN")
    ),
    "ductility",
)


class Curve(NamedTuple):
    """Magnitudes, from the origin, with `disp` rising. Any consistent units."""

    disp: np.ndarray
    force: np.ndarray

    @property
    def peak(self) -> float:
        return float(self.force.max())

    @property
    def end(self) -> float:
        return float(self.disp[-1])

    def at(self, disp: np.ndarray | float) -> np.ndarray:
        """Past its end, a curve keeps its last force."""
        return np.asarray(np.interp(disp, self.disp, self.force))

    def reaching(self, force: np.ndarray | float) -> np.ndarray:
        """The displacement at which the curve first reaches a force, above 0 and up to its peak."""
        after = np.searchsorted(np.maximum.accumulate(self.force), force)
        share = (force - self.force[after - 1]) / (self.force[after] - self.force[after - 1])
        return self.disp[after - 1] + share * (self.disp[after] - self.disp[after - 1])

    def to_ultimate(self) -> "Curve":
        """Cut at failure: where the force, past its peak, first falls to 80% of it."""
        top, floor = int(self.force.argmax()), ULTIMATE_SHARE * self.peak
        if not len(below := top + np.flatnonzero(self.force[top:] < floor)):
            return self
        pair = [below[0], below[0] - 1]
        last = np.interp(floor, self.force[pair], self.disp[pair])
        return self.until(float(last))

    def until(self, disp: float) -> "Curve":
        """Cut at a displacement within it."""
        before = self.disp < disp
        return Curve(
            np.append(self.disp[before], disp), np.append(self.force[before], self.at(disp))
        )

    def outermost(self) -> "Curve":
        """Without the dips on either side of the peak."""
        rising, falling = (np.maximum.accumulate(force) for force in (self.force, self.force[::-1]))
        kept = self.force >= np.minimum(rising, falling[::-1])
        return Curve(self.disp[kept], self.force[kept])

    def thinned(self, tolerance: float, most: float = np.inf) -> "Curve":
        """The ends and the peak, and then whichever point is furthest out, until all are within
        `tolerance` of the peak force or there are `most`."""
        kept = np.zeros(len(self.disp), np.bool_)
        kept[[0, int(self.force.argmax()), -1]] = True
        while True:
            thin = Curve(self.disp[kept], self.force[kept])
            gaps = abs(self.force - thin.at(self.disp))
            if gaps.max() <= tolerance * abs(self.peak) or kept.sum() >= most:
                return thin
            kept[gaps.argmax()] = True

    def key_points(self) -> KeyPoints:
        """Yield is where the secant through 75% of the peak force reaches that force (Park, 1989),
        or the peak itself if that comes first."""
        top, (disp, force) = int(self.force.argmax()), self.to_ultimate()
        secant = float(self.reaching(_SECANT_SHARE * self.peak)) / _SECANT_SHARE
        yielding = min(secant, self.disp[top])
        points = yielding, self.at(yielding), self.disp[top], self.peak, disp[-1], force[-1]
        return KeyPoints(*map(float, (*points, disp[-1] / yielding)))


def curve_error(predicted: Curve, measured: Curve) -> float:
    """The mean size of the force's error over the measured range, over the measured peak."""
    disp = np.linspace(0, measured.end, _ERROR_POINTS)
    return float(np.abs(predicted.at(disp) - measured.at(disp)).mean() / measured.peak)
