"""A structure's equivalent oscillator, from its pushover, and two measures that follow from it.

The oscillator is the first mode of the capacity-spectrum method: its displacement is the roof's
over C0, and its acceleration is the base shear over the modal mass.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.errors import QuakefitError
from quakefit.mechanics import solving
from quakefit.mechanics.floors import floor_masses
from quakefit.mechanics.model import Model
from quakefit.motions.record import Floats, Record
from quakefit.motions.spectra import response_spectrum

LAST_DRIFT = 0.1  # of the pushover, and the most that a measure can be
_POINTS = 512
# Evenly spaced in their square roots, so that a stiff structure's yield point is not stepped over.
DRIFTS = LAST_DRIFT * np.linspace(0, 1, _POINTS + 1) ** 2
_PUSHED, _LONGEST_STEP = np.geomspace(1e-5, LAST_DRIFT, 100), 1e-3
_CYCLE_STEPS = 60
_CROSSED = np.geomspace(1e-6, LAST_DRIFT, 160)  # drifts at which demand and capacity are compared
# A response passes through shorter periods on its way to the secant one, so Sa is averaged.
_SECANT_BAND = 0.7
_LONGEST_PERIOD, _PERIODS_AN_OCTAVE = 20.0, 16
_LARGEST_TURN = 0.25  # of the elastic oscillator in one step, in radians
_TAIL = 2.0  # s of still ground, in which a peak may still come


class Oscillator(NamedTuple):
    """Its force follows the elastic slope between two bounds, which are symmetric about the origin.

    That is exact for a bilinear or a flag-shaped loop. It has no cyclic deterioration.
    """

    period: float  # s
    reach: float  # its displacement at a roof drift of 1, which is the height over C0, in m
    bound: Floats  # the upper one in m/s², from −DRIFTS reversed on through DRIFTS

    @property
    def backbone(self) -> Floats:
        """At DRIFTS."""
        return self.bound[_POINTS:]


def equivalent_oscillator(model: Model, solver: str = "auto") -> Oscillator:
    """From a pushover under the first mode's forces, and half a cycle well past yield."""
    modes, masses = solving.modes(model, solver), floor_masses(model)
    shape = modes.shapes[modes.fundamental, 0] / modes.shapes[modes.fundamental, 0, -1]
    factor = float(masses @ shape / (masses @ shape**2))
    mass, reach = factor * (masses @ shape), model.floor_heights[-1] / factor

    def pushed(drifts: Sequence[float], step: float) -> tuple[Floats, Floats]:
        curve = solving.pushover(model, drifts, (masses * shape).tolist(), step, solver)
        return curve["roof_drift"] - curve["roof_drift"][0], curve["base_shear"] / mass

    drifts, forces = pushed(_PUSHED.tolist(), _LONGEST_STEP)
    if len(drifts) < 10 or forces.max() <= 0:
        raise QuakefitError("its pushover finds no equilibrium, or no strength.")
    backbone = np.interp(DRIFTS, drifts, forces)
    secant = backbone[1:] / DRIFTS[1:]
    softened = np.flatnonzero(secant < np.maximum.accumulate(secant) / 2)
    if not softened.size:
        return Oscillator(modes.period, reach, np.concatenate([-backbone[:0:-1], backbone]))
    # At this amplitude, an elastic-plastic loop has unloaded fully by half way back.
    halved, strongest = DRIFTS[1 + softened[0]], DRIFTS[backbone.argmax()]
    amplitude = min(np.clip(strongest, 2 * halved, 3 * halved), drifts[-1])
    drifts, forces = pushed([amplitude, -amplitude], amplitude / _CYCLE_STEPS)
    back = slice(None, max(int(drifts.argmax()) - 1, 0), -1)
    unloading, reloading = (np.interp(d, drifts[back], forces[back]) for d in (DRIFTS, -DRIFTS))
    half = int(np.searchsorted(DRIFTS, amplitude / 2))
    if unloading[half] > 0:  # a flag, whose height grows with the force as friction's does
        unloading[half:] = backbone[half:] * unloading[half] / backbone[half]
    else:
        unloading[half:] = backbone[half:] - backbone[half] + unloading[half]
    loading = np.where(np.arange(len(DRIFTS)) < half, np.maximum(backbone, -reloading), backbone)
    bound = np.concatenate([-np.minimum(unloading, backbone)[:0:-1], loading])
    return Oscillator(modes.period, reach, bound)


class AveragedSpectrum:
    """A record's spectrum, for geometric means of Sa over bands of periods."""

    def __init__(self, record: Record, shortest: float, damping: float) -> None:
        # A fixed lattice, so that no structure's value depends on which others there are.
        first, last = _PERIODS_AN_OCTAVE * np.log2([shortest, _LONGEST_PERIOD])
        self._octaves = (
            np.arange(np.floor(first), np.ceil(max(first, last)) + 2) / _PERIODS_AN_OCTAVE
        )
        spectrum = response_spectrum(record.acc, record.dt, np.exp2(self._octaves), damping)
        logs = np.log(np.maximum(spectrum, 1e-300))
        self._areas = np.append(0, np.cumsum(logs[1:] + logs[:-1])) / (2 * _PERIODS_AN_OCTAVE)

    def ln_mean(self, periods: Floats, band: tuple[float, float]) -> Floats:
        """Over periods evenly spaced in their logarithms, within these multiples of each."""
        width = math.log2(band[1] / band[0])
        end = np.minimum(np.log2(periods * band[1]), self._octaves[-1])
        start, end = (np.interp(at, self._octaves, self._areas) for at in (end - width, end))
        return np.asarray((end - start) / width)


def capacity_spectrum_drifts(
    oscillators: Sequence[Oscillator], spectrum: AveragedSpectrum
) -> Floats:
    """The roof drift at which the spectrum first falls below each backbone.

    The spectrum is averaged from 0.7 to 1 times the secant period, and must reach down to 0.7 T.
    """
    periods, reaches = np.array([(each.period, each.reach) for each in oscillators]).T[..., None]
    # A loop's bound is above zero at zero drift, where the first loading is still elastic.
    elastic = (2 * np.pi / periods) ** 2 * reaches * _CROSSED
    bounds = np.array([np.interp(_CROSSED, DRIFTS, each.backbone) for each in oscillators])
    capacity = np.clip(bounds, 1e-9 * elastic, elastic)
    secant = periods * np.sqrt(elastic / capacity)
    excess = spectrum.ln_mean(secant, (_SECANT_BAND, 1.0)) - np.log(capacity)
    below, rows = excess < 0, np.arange(len(oscillators))
    after = np.maximum(below.argmax(axis=1), 1)
    before = excess[rows, after - 1]
    with np.errstate(all="ignore"):
        share = before / (before - excess[rows, after])
        drifts = _CROSSED[after - 1] * (_CROSSED[1] / _CROSSED[0]) ** share
    return np.where(below.any(axis=1), drifts, LAST_DRIFT)


def oscillator_drifts(oscillators: Sequence[Oscillator], record: Record, damping: float) -> Floats:
    """The roof drift at each oscillator's peak displacement. `damping` is viscous, at period T."""
    periods, reaches = np.array([(each.period, each.reach) for each in oscillators]).T
    frequencies, peaks = 2 * np.pi / periods, np.empty(len(periods))
    ground = np.append(record.acc, np.zeros(math.ceil(_TAIL / record.dt)))
    substeps = np.ceil(frequencies * record.dt / _LARGEST_TURN).astype(int)
    for count in np.unique(substeps):
        alike, step = np.flatnonzero(substeps == count), record.dt / count
        drag = damping * frequencies[alike] * step
        lanes = np.zeros((8, len(alike)))
        lanes[4:] = (
            (1 - drag) / (1 + drag),
            step**2 / reaches[alike] / (1 + drag),
            frequencies[alike] ** 2 * reaches[alike],
            np.full(len(alike), _POINTS**2 / LAST_DRIFT),
        )
        _shake(lanes, np.array([oscillators[i].bound for i in alike.tolist()]), ground, count)
        peaks[alike] = lanes[3]
    return np.minimum(peaks, LAST_DRIFT)


@kernel(allocates=False)
def _shake(lanes: Floats, bounds: Floats, ground: Floats, substeps: int) -> None:
    """Central differences. The oscillators take each step in turn, so their work overlaps."""
    drift, change, force, peak = lanes[0], lanes[1], lanes[2], lanes[3]
    kept, gain, stiffness, scale = lanes[4], lanes[5], lanes[6], lanes[7]
    for sample in range(len(ground) - 1):
        for substep in range(substeps):
            acc = ground[sample] + (ground[sample + 1] - ground[sample]) * substep / substeps
            for i in range(len(drift)):
                change[i] = kept[i] * change[i] - gain[i] * (acc + force[i])
                drift[i] += change[i]
                size = abs(drift[i])
                place = _POINTS + math.copysign(
                    min(math.sqrt(size * scale[i]), _POINTS - 1e-6), drift[i]
                )
                at = np.uint64(place)
                mirror, share = np.uint64(2 * _POINTS - 1) - at, place - at
                one = np.uint64(1)
                upper = bounds[i, at] + share * (bounds[i, at + one] - bounds[i, at])
                lower = (
                    share * (bounds[i, mirror + one] - bounds[i, mirror]) - bounds[i, mirror + one]
                )
                force[i] = min(max(force[i] + stiffness[i] * change[i], lower), upper)
                peak[i] = max(peak[i], size)
