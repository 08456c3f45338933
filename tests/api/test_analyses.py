"""Analyses from Python, against closed forms and against a campaign."""

import numpy as np
import pytest
import xarray as xr

import quakefit as qf
from mechanics.cases import needs_opensees

G = 9.80665


def noise(seed, count=300):
    acc = np.convolve(np.random.default_rng(seed).normal(size=count), np.hanning(15), "same")
    return qf.Record(f"r{seed}", acc * np.hanning(count), 0.01, f"event{seed}")


RECORDS = [noise(1), noise(2, 400)]


def test_an_elastic_oscillator_gives_the_spectrum_and_its_springs_force():
    model = qf.sdof(period=0.5, strength=10, height=6, weight="200 kN")
    result = qf.analyse(model, RECORDS, [1, 1.5], p_delta=False, histories=True, elements=[1])
    assert result.record.values.tolist() == ["r1", "r1@1.5", "r2", "r2@1.5"]
    spectra = [qf.response_spectrum(r.acc, r.dt, [0.5])[0] * f for r in RECORDS for f in (1, 1.5)]
    assert result.peak_base_shear.values == pytest.approx(2e5 / G * np.array(spectra), rel=0.01)
    stiffness = 2e5 / G * (2 * np.pi / 0.5) ** 2
    np.testing.assert_allclose(result.base_shear, stiffness * 6 * result.roof_drift, atol=1)
    spring = result.sel(element="1 shear")
    np.testing.assert_allclose(spring.element_force, stiffness * spring.element_deformation, atol=1)
    ended = result.time.where(result.roof_drift.notnull()).max("time")
    assert ended.values.tolist() == pytest.approx([8, 8, 9, 9])
    assert not [name for name in result if "uplift" in name or "pt_force" in name]
    assert result.peak_base_shear.units == "N" and (result.status == "finished").all()


def test_a_collapse_keeps_its_peaks_and_has_no_residual_drift():
    model = qf.sdof(period=0.5, strength=0.01, height=1)
    result = qf.analyse(model, RECORDS[0], 5, collapse_drift=0.02).isel(record=0)
    assert result.status == "collapsed" and result.end_time < 3
    assert result.peak_roof_drift > 0.02 and result.residual_roof_drift.isnull()


def test_a_campaign_of_models_and_records_from_python_stores_what_analyse_gives(client, tmp_path):
    models = {
        "low": qf.sdof(period=0.3, strength=0.1, height=4),
        "tall": qf.shear_building(storey_height=[4, 3], floor_weight=1e6, period=0.6, strength=0.1),
    }
    job = {"structures": models, "records": RECORDS, "analysis": {"audit": 0, "p_delta": False}}
    assert qf.run(job, tmp_path, client=client, progress=False, report=False)["finished"] == 4
    stored, direct = qf.open_results(tmp_path), qf.analyse(models["tall"], RECORDS, p_delta=False)
    for name in direct.data_vars:
        xr.testing.assert_equal(stored[name].sel(structure="tall").variable, direct[name].variable)
    job["records"] = {"records": RECORDS, "scale": [1, 2]}
    assert qf.run(job, tmp_path, client=client, progress=False, report=False)["cases"] == 8
    job["structures"] = models | {"low": qf.sdof(period=0.3, strength=0.11, height=4)}
    with pytest.raises(qf.InputError, match=r"structure low or \[analysis\] has changed"):
        qf.run(job, tmp_path, client=client, progress=False, report=False)


@pytest.mark.parametrize(
    ("arguments", "keys", "message"),
    [
        ((RECORDS, -1), {}, "positive factors"),
        (([],), {}, "no record"),
        ((np.zeros(9),), {}, "give records"),
        (([tuple(RECORDS)],), {}, "cannot take 2 components"),
        ((RECORDS,), {"history": True}, "unknown key"),
        ((RECORDS,), {"collapse_drift": 10}, "collapse_drift"),
        ((RECORDS,), {"elements": [9]}, "no element 9"),
    ],
)
def test_bad_arguments_are_refused(arguments, keys, message):
    with pytest.raises(qf.InputError, match=message):
        qf.analyse(qf.sdof(period=0.5, strength=0.3, height=6), *arguments, **keys)


def test_the_modes_of_two_equal_storeys_are_the_golden_ones():
    found = qf.modes(
        qf.shear_building(storey_height=[3, 3], floor_mass=1e5, stiffness=1e8, strength=0.2)
    )
    golden = (1 + 5**0.5) / 2
    assert found.period.values == pytest.approx(
        2 * np.pi / 1e3**0.5 * np.array([golden, 1 / golden])
    )
    assert found["shape"].sel(mode=1).values == pytest.approx([1 / golden, 1])
    assert found.mass_participation.values == pytest.approx([0.9472, 0.0528], abs=1e-4)


@needs_opensees
def test_a_pushover_loses_the_shear_that_p_delta_takes():
    model = qf.sdof(period=0.5, strength=0.3, height=6, hardening=0)
    for p_delta in (False, True):
        curve = qf.pushover(model, [0.02, -0.01], p_delta=p_delta)
        assert curve.roof_drift.max() == pytest.approx(0.02)
        assert curve.base_shear[-1] == pytest.approx(-3e5 + p_delta * 1e6 * 0.01, rel=1e-4)
