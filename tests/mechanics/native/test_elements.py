"""Each native element and kind of damping against OpenSees, which repeats the same commands."""

from dataclasses import replace

import numpy as np
import pytest

from mechanics import buildings as b
from mechanics.cases import needs_opensees, strong_part
from quakefit.mechanics import solving
from quakefit.mechanics.analysis import FINISHED, Analysis
from quakefit.mechanics.reading import from_commands

pytestmark = needs_opensees
FORCE, DISPLACEMENT = "forceBeamColumn", "dispBeamColumn"
FIBRES = b.integrated(FORCE, "Lobatto", b.FIBRES, 4)
MODIFIED = (0.1, 3e7, 8e-4, 3.9, 3.6, 2.1)
SPACE = (0.1, 3e7, 1e7, 1e-3, 6e-4, 8e-4)


def hinges(rule, section=b.AGGREGATED):
    return b.integrated(FORCE, rule, section, 0.3, section, 0.2, b.ELASTIC)


def braced(kind, *words):
    return b.portal(b.hinged, extra=[("element", kind, 9, 1, 4, *words)])


def damped(*commands, member=b.hinged):
    return b.portal(member, damping=commands)


def springs_damped(tag, i, j):
    return b.hinged(tag, i, j, "-doRayleigh", 1)


def jointed(large):
    faces = [(31, 5.0, 2.8), (32, 5.3, 3.0), (33, 5.0, 3.2), (34, 4.7, 3.0)]
    extra = [
        *(("node", *face) for face in faces),
        ("element", "Joint2D", 30, 31, 32, 33, 34, 35, b.HINGE, 0, 0, b.HINGE, b.HINGE, large),
        *b.elastic()(7, 2, 31),
        *b.elastic()(8, 3, 34),
    ]
    return b.portal(b.hinged, extra=extra)


def linked(kind):
    extra = [("node", 9, 6.0, 3.5, "-mass", 5.0, 5.0, 0.0), ("rigidLink", kind, 4, 9)]
    return b.portal(b.hinged, extra=extra + ([("fix", 9, 0, 0, 1)] if kind == "bar" else []))


MODELS = {
    "elastic, with mass": lambda: b.portal(b.elastic("-mass", 0.8), ("Linear",)),
    "released": lambda: b.portal(lambda t, i, j: b.elastic("-release", t - 1)(t, i, j)),
    "modified, with mass": lambda: b.portal(
        lambda t, i, j: b.elastic(
            *(("-rho", 1.5) if t == 3 else ()), section=MODIFIED, name="ModElasticBeam2d"
        )(t, i, j)
    ),
    "fibres, with mass": lambda: b.portal(
        lambda t, i, j: b.integrated(FORCE, "Lobatto", 1, 4, options=("-mass", 1.5 * (t == 3)))(
            t, i, j
        )
    ),
    "corotational hinges": lambda: b.portal(b.hinged, ("Corotational",)),
    "fibres": lambda: b.portal(FIBRES),
    "round, corotational": lambda: b.portal(
        b.integrated(FORCE, "Radau", b.ROUND, 3), ("Corotational",)
    ),
    "displacement-based": lambda: b.portal(b.integrated(DISPLACEMENT, "Legendre", b.FIBRES, 3)),
    "Radau hinges, offsets": lambda: b.portal(
        hinges("HingeRadau"), ("PDelta", "-jntOffset", 0.1, 0.2, -0.1, -0.2)
    ),
    "endpoint hinges": lambda: b.portal(hinges("HingeEndpoint")),
    "midpoint hinges": lambda: b.portal(hinges("HingeMidpoint")),
    "two-point hinges": lambda: b.portal(hinges("HingeRadauTwo")),
    "truss": lambda: braced("truss", 2e-4, b.BRACE, "-rho", 0.3, "-doRayleigh", 1),
    "corotational truss": lambda: braced("corotTruss", 2e-4, b.BRACE),
    "link": lambda: braced(
        "twoNodeLink", "-mat", b.HINGE, b.HINGE, "-dir", 1, 2, "-shearDist", 0.3
    ),
    "damper": lambda: b.portal(
        b.hinged,
        extra=[
            ("uniaxialMaterial", "Viscous", 9, 150.0, 0.6),
            ("uniaxialMaterial", "Elastic", 10, 500.0, 80.0),
            ("element", "twoNodeLink", 9, 1, 4, "-mat", 9, 10, "-dir", 1, 2),
        ],
    ),
    "joint": lambda: jointed(0),
    "joint, large displacements": lambda: jointed(1),
    "rigid beam link": lambda: linked("beam"),
    "rigid bar link": lambda: linked("bar"),
    "current stiffness": lambda: damped(("rayleigh", 0.0, 0.004, 0.0, 0.0), member=FIBRES),
    "committed stiffness": lambda: damped(
        ("rayleigh", 0.0, 0.0, 0.0, 0.004), member=springs_damped
    ),
    "initial stiffness": lambda: damped(("rayleigh", 0.0, 0.0, 0.004, 0.0), member=springs_damped),
    "regions": lambda: damped(
        ("rayleigh", 2.0, 0.0, 0.01, 0.0),
        ("region", 1, "-ele", 1, "-rayleigh", 0.0, 0.0, 0.002, 0.0),
        ("region", 2, "-node", 2, 4, 22, "-rayleigh", 1.0, 0.0, 0.0, 0.0),
    ),
    "modal damping": lambda: damped(("eigen", 2), ("modalDamping", 0.05)),
    "3D elastic, offsets": lambda: b.table(
        b.elastic(section=SPACE), offsets=("-jntOffset", 0.1, 0.0, 0.2, 0.0, 0.1, -0.3)
    ),
    "3D hinges": lambda: b.table(hinges("HingeRadau")),
    "3D fibres, corotational": lambda: b.table(FIBRES, "Corotational"),
    "3D displacement-based": lambda: b.table(b.integrated(DISPLACEMENT, "Lobatto", b.FIBRES, 3)),
    "3D links": lambda: b.table(
        b.elastic(section=SPACE),
        extra=[
            (
                "element",
                "twoNodeLink",
                31,
                1,
                12,
                "-mat",
                *[b.HINGE] * 3,
                "-dir",
                1,
                2,
                3,
                "-orient",
                0,
                1,
                0,
            ),
            ("element", "corotTruss", 32, 2, 13, 2e-4, b.BRACE),
        ],
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_frame_responds_as_in_opensees(name):
    model = MODELS[name]()
    assert model.unsupported == ()
    motion = [strong_part(index, 0.7, 2.0) for index in (0, 2)][: model.dimensions - 1]
    analysis = Analysis(free_vibration=0.2, histories=True, step=0.01, elements=(1,))
    ours, theirs = (
        solving.analyse(model, [motion], replace(analysis, solver=solver))[0]
        for solver in ("native", "opensees")
    )
    assert (ours.status, theirs.status) == (FINISHED, FINISHED), theirs.message
    assert ours.peaks["peak_roof_drift"] > 0.001
    assert ours.histories.keys() == theirs.histories.keys()
    # Damping that goes with the current tangent jumps, and every force and acceleration with it.
    for key in ["roof_drift"] if "current" in name else theirs.histories:
        history = theirs.histories[key]
        scale = abs(history).max(axis=0) + 1e-2 * abs(history).max()
        assert (abs(ours.histories[key] - history) / scale).max() < 0.01, key


@pytest.mark.parametrize("name", ["corotational hinges", "fibres", "3D hinges"])
def test_periods_and_cyclic_pushovers_are_those_of_opensees(name):
    model = MODELS[name]()
    ours, theirs = (solving.modes(model, solver) for solver in ("native", "opensees"))
    assert ours.period == pytest.approx(theirs.period, rel=1e-3)
    assert ours.participation[0] == pytest.approx(theirs.participation[0], abs=1e-3)
    ours, theirs = (
        solving.pushover(model, [0.04, -0.02], increment=1e-3, solver=solver)
        for solver in ("native", "opensees")
    )
    for key, curve in theirs.items():
        np.testing.assert_allclose(ours[key], curve, atol=2e-3 * abs(curve).max(), err_msg=key)


def test_both_solvers_push_a_roof_node_that_follows_a_diaphragm():
    model = MODELS["3D hinges"]()
    model = from_commands(model.commands, model.units, (1, 13))
    ours, theirs = (
        solving.pushover(model, [0.02], increment=2e-3, solver=solver)
        for solver in ("native", "opensees")
    )
    assert ours["roof_drift"][-1] == pytest.approx(0.02)
    assert theirs["base_shear"] == pytest.approx(ours["base_shear"], rel=2e-3)
