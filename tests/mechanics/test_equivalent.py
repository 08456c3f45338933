"""The equivalent oscillator and its measures, against the solver and plain spectra."""

import numpy as np
import pytest
from scipy.optimize import brentq

import quakefit as qf
from quakefit.base.units import G
from quakefit.mechanics.equivalent import (
    AveragedSpectrum,
    capacity_spectrum_drifts,
    equivalent_oscillator,
    oscillator_drifts,
)
from quakefit.motions.spectra import response_spectrum


@pytest.fixture(scope="module")
def records():
    return qf.load_suite("p695-far")[:4]


@pytest.mark.parametrize(
    ("keys", "tolerance"),
    [
        ({"spring": "bilinear", "strength": 0.15}, 0.03),
        ({"spring": "bilinear", "strength": 9.0}, 0.02),
        ({"spring": "flag", "strength": 0.15, "hardening": 0.0}, 0.04),
    ],
)
def test_an_oscillator_is_its_own_equivalent(records, keys, tolerance):
    model = qf.sdof(period=0.7, height=8, damping=0.05, **keys)
    expected = qf.analyse(model, records).peak_roof_drift.to_numpy()
    oscillator = equivalent_oscillator(model)
    found = [oscillator_drifts([oscillator], record, 0.05)[0] for record in records]
    assert found == pytest.approx(expected, rel=tolerance)


def test_a_building_that_stays_elastic_moves_in_its_first_mode(records):
    model = qf.shear_building(
        storey_height=[3, 3, 3], floor_weight="2 MN", period=0.6, strength=9.0, damping=0.05
    )
    expected = qf.analyse(model, records).peak_roof_drift.to_numpy()
    oscillator = equivalent_oscillator(model)
    found = [oscillator_drifts([oscillator], record, 0.05)[0] for record in records]
    assert found == pytest.approx(expected, rel=0.08)


def plain_mean(record, low, high, damping):
    spectrum = response_spectrum(record.acc, record.dt, np.geomspace(low, high, 200), damping)
    return np.exp(np.log(spectrum).mean())


def test_a_band_is_averaged_over_log_periods(records):
    found = AveragedSpectrum(records[0], 0.3, 0.1).ln_mean(np.array([0.5, 1.1]), (1.0, 3.0))
    expected = [plain_mean(records[0], period, 3 * period, 0.1) for period in (0.5, 1.1)]
    assert np.exp(found) == pytest.approx(expected, rel=0.005)


def test_the_capacity_spectrum_meets_a_bilinear_backbone(records):
    model = qf.sdof(period=0.5, height=60, strength=0.1, hardening=0.1)
    stiffness, record = (2 * np.pi / 0.5) ** 2, records[0]

    def excess(displacement):
        yielded = 0.1 * G + 0.1 * (stiffness * displacement - 0.1 * G)
        force = min(stiffness * displacement, yielded) - G * displacement / 60  # with P-Δ
        secant = 2 * np.pi * np.sqrt(displacement / force)
        return plain_mean(record, 0.7 * secant, secant, 0.2) - force

    oscillator = equivalent_oscillator(model)
    found = capacity_spectrum_drifts([oscillator], AveragedSpectrum(record, 0.3, 0.2))
    assert 60 * found[0] == pytest.approx(brentq(excess, 1e-3, 0.5), rel=0.03)


def test_no_structure_depends_on_the_others(records):
    both = [equivalent_oscillator(qf.sdof(period=t, height=8, strength=0.2)) for t in (0.1, 1.0)]
    alone = oscillator_drifts(both[1:], records[0], 0.03)
    assert oscillator_drifts(both, records[0], 0.03)[1] == alone[0]
