"""Shear buildings in both solvers."""

import numpy as np
import pytest

from mechanics.cases import needs_opensees, steady, strong_part
from quakefit.mechanics import native
from quakefit.mechanics.analysis import Analysis
from quakefit.mechanics.built import damped
from quakefit.mechanics.materials import Hysteretic, SelfCentering, Steel01
from quakefit.mechanics.opensees import solver
from quakefit.mechanics.shear import proportioned, shear_model


def peak_oriented(k, f):
    backbone = np.array([f, f / k, 1.06 * f, 4 * f / k, 0.3 * f, 7 * f / k])
    return Hysteretic(tuple(backbone.tolist()), tuple((-backbone).tolist()), unloading=0.4)


LAWS = [
    lambda k, f: Steel01(f, k, 0.05),
    lambda k, f: SelfCentering(k, 0.05 * k, f, 0.6, ideal=True),
    peak_oriented,
]


def building(kind, storeys=5, period=0.8, strength=0.15):
    heights, weights = [3.0] * storeys, [2e6] * storeys
    sizes = zip(*proportioned(heights, weights, period, strength), strict=True)
    return damped(shear_model(heights, weights, [kind(*s) for s in sizes], True), 0.05)


@needs_opensees
@pytest.mark.parametrize("kind", LAWS)
def test_a_shear_building_drifts_alike_in_both_solvers(kind):
    (model, period), records = building(kind), [strong_part(index, 0.2) for index in range(3)]
    assert period == pytest.approx(0.8) and solver.periods(model)[0] == pytest.approx(0.8)
    for ours, record in zip(native.analyse(model, records, Analysis()), records, strict=True):
        theirs = solver.analyse(model, record, Analysis()).peaks
        for name in (
            "peak_storey_drift",
            "peak_floor_acceleration",
            "peak_member_ductility",
            "peak_base_shear",
        ):
            assert ours.peaks[name] == pytest.approx(theirs[name], rel=0.03)


@pytest.mark.parametrize("period", [0.02, 0.5])
def test_an_oscillator_overshoots_a_step_as_in_theory(period):
    model, _ = building(LAWS[0], 1, period, 10.0)
    (response,) = native.analyse(model, [steady(1.0, 3.0)], Analysis())
    stiffness = (2 * np.pi / period) ** 2 - 9.80665 / 3
    overshoot = 1 + np.exp(-0.05 * np.pi / np.sqrt(1 - 0.05**2))
    assert 3 * response.peaks["peak_roof_drift"] == pytest.approx(overshoot / stiffness, rel=0.005)
