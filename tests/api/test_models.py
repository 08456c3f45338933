"""Models from Python: a job's defaults and checks, and springs against their rules."""

import numpy as np
import pytest

import quakefit as qf
from mechanics.cases import needs_opensees
from quakefit.campaigns.structures.checks import job_models

SDOF = {"period": 0.5, "strength": 0.3, "height": 6}
SHEAR = {"storeys": 3, "storey_height": 3, "floor_weight": 2e6, "period": 0.6, "strength": 0.2}
POINTS = {"displacement_1": 0.01, "force_1": 4e5, "displacement_2": 0.04, "force_2": 5e5}
STICK = {"storey_height": [3, 3], "floor_mass": 1e5, **POINTS}


def of_job(**structures):
    (model,) = job_models({"structures": structures})[1].values()
    return model


def test_a_model_from_python_is_the_jobs_model():
    assert qf.sdof(**SDOF) == of_job(kind="sdof", period="500 ms", strength=0.3, height="6 m")
    assert qf.sdof(**SDOF).damping.mass == pytest.approx(2 * 0.05 * 2 * np.pi / 0.5)
    assert qf.shear_building(**SHEAR | {"storey_height": np.array([4.0, 3, 3])}) == of_job(
        kind="shear",
        storeys=3,
        storey_height={"each": ["4 m", "3 m", "3 m"]},
        floor_weight="2 MN",
        period="0.6 s",
        strength=0.2,
    )
    assert qf.sccbf(storeys=2, bay=6.096, fy="50 ksi", friction=0.3, floor_weight=3e6) == of_job(
        kind="sccbf",
        storeys=2,
        bay="20 ft",
        fy="50 ksi",
        friction=0.3,
        building={"floor_weight": "3 MN"},
    )


@pytest.mark.parametrize(
    ("build", "keys", "message"),
    [
        (qf.sdof, SDOF | {"strength": -0.3}, "strength: .*greater than 0"),
        (qf.sdof, SDOF | {"period": float("nan")}, "period"),
        (qf.sdof, SDOF | {"height": "6 kN"}, "not a known length"),
        (qf.sdof, SDOF | {"dampng": 0.02}, "unknown key"),
        (qf.sdof, SDOF | {"damping": 5}, "damping"),
        (qf.sdof, SDOF | {"pinch_force": 0.3}, "another kind of spring"),
        (qf.shear_building, SHEAR | {"storey_height": [3, 3]}, "2 values for 3 storeys"),
        (qf.shear_building, SHEAR | {"hardening": [0.1, 2, 0.1]}, "storey 2: hardening"),
        (qf.shear_building, SHEAR | {"stiffness": 1e8}, "either period or stiffness"),
        (qf.shear_building, SHEAR | POINTS, "points set period"),
        (qf.shear_building, STICK | {"hardening": 0.1}, "another kind of spring or backbone"),
        (qf.shear_building, STICK | {"force_2": 3e5}, "level or rising"),
        (qf.shear_building, STICK | {"force_3": 3e5}, "displacement_N and force_N"),
        (qf.shear_building, STICK | {"displacement_2": 0.005}, "above the last"),
        (qf.shear_building, STICK | {"spring": "imk-pinching"}, "has 3 points, not 2"),
        (qf.sccbf, {"storeys": 2, "bay": 6, "fy": 50, "friction": 0.3}, "fy: .*Check its unit"),
    ],
)
def test_bad_keys_are_refused(build, keys, message):
    with pytest.raises(qf.InputError, match=message):
        build(**keys)


def spring(**keys):
    return qf.shear_building(**STICK | keys).elements[1].material


THIRD = {"displacement_3": 0.1, "force_3": 2e5}


@pytest.mark.parametrize(
    "keys",
    [
        {"spring": "bilinear"},
        {"spring": "flag"},
        {"spring": "pinching4"},
        {"spring": "pinching4", **THIRD},
        {"spring": "pinching4", **THIRD, "displacement_4": 0.2, "force_4": 1e5},
        {"spring": "peak-oriented", **THIRD},
        *({"spring": f"imk-{rule}", **THIRD} for rule in ("bilinear", "peak-oriented", "pinching")),
    ],
)
def test_each_spring_follows_its_backbone(keys):
    given = POINTS | keys
    points = [(0, 0)] + [
        (given[f"displacement_{n}"], given[f"force_{n}"]) for n in "1234" if f"force_{n}" in given
    ]
    path = np.linspace(0, points[-1][0], 101)
    for sign in (1, -1):
        forces = spring(**keys).response(sign * path)
        assert sign * forces == pytest.approx(np.interp(path, *np.transpose(points)), abs=500)


def loops(law, count=4):
    """Each cycle's peak force, and the energy that it takes."""
    path = 0.03 * np.sin(np.linspace(0, 2 * np.pi * count, 400 * count + 1))
    forces = law.response(path)
    work = np.diff(path) * (forces[1:] + forces[:-1]) / 2
    return forces[1:].reshape(count, -1).max(axis=1), work.reshape(count, -1).sum(axis=1)


@pytest.mark.parametrize("name", ["peak-oriented", "pinching4", "imk-pinching"])
def test_pinching_narrows_the_loops(name):
    full, pinched = (
        loops(spring(spring=name, **THIRD, pinch_displacement=0.6, pinch_force=force))[1][-1]
        for force in (0.7, 0.1)
    )
    assert 0 < pinched < 0.7 * full


def test_strength_falls_by_the_share_of_the_energy_capacity_that_is_spent():
    """Ibarra, Medina and Krawinkler (2005): the capacity is γ·Fy·δy. Each half cycle weakens the
    side that comes next."""
    peaks, energies = loops(spring(spring="imk-bilinear", **THIRD, energy_capacity=200))
    spent = energies[1] / 2 / (200 * 4e5 * 0.01 - energies[:2].sum())
    assert 1 - peaks[2] / peaks[1] == pytest.approx(spent, rel=0.25)
    damaged = spring(spring="pinching4", strength_damage=[0, 0.4, 0, 0.4, 0.9])
    assert loops(damaged)[0][-1] < 0.9 * loops(spring(spring="pinching4"))[0][-1]


def test_a_spring_that_fractures_has_no_force_after_its_last_point():
    forces = spring(spring="pinching4", fracture=True).response([0.039, 0.041, 0.02])
    assert forces[0] > 4e5 and not forces[1:].any()


def test_each_storey_has_its_own_spring():
    model = qf.shear_building(**STICK | {"spring": ["pinching4", "flag"], "force_1": [4e5, 3e5]})
    laws = [model.elements[storey].material for storey in (1, 2)]
    assert [law.name for law in laws] == ["Pinching4", "SelfCentering"]
    assert [law.initial_tangent for law in laws] == pytest.approx([4e7, 3e7])


@needs_opensees
@pytest.mark.parametrize(
    "keys",
    [
        {"spring": "pinching4", "strength_damage": [0, 0.4, 0, 0.4, 0.9], "fracture": True},
        {"spring": ["imk-pinching", "imk-peak-oriented", "imk-bilinear"], "energy_capacity": 60},
        {
            "spring": "peak-oriented",
            "pinch_displacement": 0.7,
            "pinch_force": 0.3,
            "energy_damage": 0.1,
        },
    ],
)
def test_deteriorating_buildings_agree_with_opensees(keys):
    record = qf.load_suite("p695-far")[0]
    record = qf.Record("part", record.acc[500:1000], record.dt, "part")
    model = qf.shear_building(**SHEAR | keys | {"strength": 0.4})
    native, reference = (
        qf.analyse(model, record, 0.8, solver=solver, free_vibration=1)
        for solver in ("native", "opensees")
    )
    assert native.status == reference.status == "finished"
    assert native.peak_member_ductility > 1.5
    # With Pinching4, OpenSees' own drifts scatter by 4% over steps from 0.0002 s to 0.005 s.
    tolerance = 0.04 if keys["spring"] == "pinching4" else 0.02
    assert native.peak_storey_drift.values == pytest.approx(
        reference.peak_storey_drift.values, rel=tolerance
    )
