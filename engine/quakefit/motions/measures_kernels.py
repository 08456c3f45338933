"""Peaks, integrals and durations of a ground motion."""

from typing import NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.motions.record import Floats


class Integrals(NamedTuple):
    """What the measures need from a history, in SI."""

    peak_acc: float
    peak_velocity: float
    peak_displacement: float
    absolute_acc: float  # ∫|a| dt
    absolute_velocity: float  # ∫|v| dt
    squared_acc: float  # ∫a² dt
    squared_velocity: float  # ∫v² dt


@kernel
def integrate(acc: Floats, dt: float) -> Integrals:
    """One pass of the trapezoidal rule, from rest and with no baseline correction."""
    half = dt / 2
    peak_acc = abs(acc[0])
    velocity = displacement = peak_velocity = peak_displacement = 0.0
    absolute_acc = absolute_velocity = squared_acc = squared_velocity = 0.0
    for i in range(1, len(acc)):
        a0, a1, v0 = acc[i - 1], acc[i], velocity
        velocity += half * (a0 + a1)
        displacement += half * (v0 + velocity)
        peak_acc = max(peak_acc, abs(a1))
        peak_velocity = max(peak_velocity, abs(velocity))
        peak_displacement = max(peak_displacement, abs(displacement))
        absolute_acc += half * (abs(a0) + abs(a1))
        absolute_velocity += half * (abs(v0) + abs(velocity))
        squared_acc += half * (a0 * a0 + a1 * a1)
        squared_velocity += half * (v0 * v0 + velocity * velocity)
    return Integrals(
        peak_acc,
        peak_velocity,
        peak_displacement,
        absolute_acc,
        absolute_velocity,
        squared_acc,
        squared_velocity,
    )


@kernel
def time_to_reach(acc: Floats, dt: float, level: float) -> float:
    """When ∫a² dt first reaches `level`, interpolated within the step. NaN if it never does."""
    reached = 0.0
    for i in range(1, len(acc)):
        gain = dt / 2 * (acc[i - 1] * acc[i - 1] + acc[i] * acc[i])
        if reached + gain >= level:
            return dt * (i - 1 + ((level - reached) / gain if gain > 0 else 0.0))
        reached += gain
    return np.nan
