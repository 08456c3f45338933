"""From commands to a model: what is followed, and that nothing else is passed over."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mechanics import buildings as b
from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import Analysis
from quakefit.mechanics.constraints import resolved
from quakefit.mechanics.elements import KINDS
from quakefit.mechanics.elements.beams import geometry, integration
from quakefit.mechanics.elements.beams.integration import Integration
from quakefit.mechanics.floors import massless_floors
from quakefit.mechanics.model import Constraint, Model, planar_node
from quakefit.mechanics.reading import from_commands
from quakefit.mechanics.solving import choose_solver

TRUSS = "element", "truss", 9, 1, 4, 1e-3


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        ([("element", "MVLEM", 9, 0.0, 1, 4)], "element MVLEM"),
        ([(*TRUSS, b.STEEL, "-cMass", 1)], "truss with -cMass"),
        ([("uniaxialMaterial", "SAWS", 9, 1.0), (*TRUSS, 9)], "uniaxialMaterial SAWS"),
        (
            [("element", "zeroLength", 9, 1, 4, "-mat", 1, "-dir", 1, "-doRayleigh", 2)],
            "-doRayleigh",
        ),
        (
            [("geomTransf", "Corotational", 2, "-jntOffset", 0, 1, 0, 0), *b.elastic()(9, 1, 4, 2)],
            "-jntOffset",
        ),
        (b.integrated("forceBeamColumn", "UserDefined", 1, 2, 0.5, 1.0)(9, 1, 4), "UserDefined"),
        ([("sp", 3, 1, 0.01)], "the command sp"),
        ([("timeSeries", "Path", 5, "-dt", 0.1), ("pattern", "Plain", 5, 5)], "timeSeries Path"),
        ([("eleLoad", "-ele", 3, "-type", "-beamPoint", -1.0, 0.5)], "-beamPoint"),
        ([("region", 1, "-nodes", 3, "-rayleigh", 1, 0, 0, 0)], "region with -nodes"),
        ([("analyze", 1.0), (*TRUSS, b.STEEL)], "element after the gravity analysis"),
    ],
)
def test_anything_unsupported_sends_the_model_to_opensees_with_its_cause(commands, cause):
    model = b.portal(b.hinged, extra=commands)
    solver, reason = choose_solver(model)
    assert solver == "opensees" and cause in reason
    with pytest.raises(InputError, match=cause):
        choose_solver(model, Analysis(solver="native"))


def test_a_definition_that_nothing_uses_is_no_obstacle():
    unused = [("uniaxialMaterial", "SAWS", 9, 1.0), ("section", "WFSection2d", 9, 1, 1.0)]
    assert choose_solver(b.portal(b.hinged, extra=unused)).solver == "native"


def test_floors_and_the_vertical_are_found_from_the_masses():
    for model in (b.portal(b.hinged), b.table(b.integrated("forceBeamColumn", "Lobatto", 1, 3))):
        found = from_commands(model.commands, model.units)
        assert found.storey_heights == [3.0]
        assert found.directions == tuple(range(model.dimensions - 1))


def test_the_digest_follows_every_command():
    first, same = b.portal(b.hinged), b.portal(b.hinged)
    other = b.portal(b.hinged, damping=[("rayleigh", 0.4, 0.0, 0.0010001, 0.0)])
    assert first == same != other


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6), st.sampled_from([1.0, -2.0]))))
def test_constraints_leave_exactly_the_movements_that_satisfy_them_all(ties):
    """Chains, loops and a node that is tied twice, against the null space of their equations."""
    nodes = {i: planar_node(0, i, 1.0, "y" if i else "xy") for i in range(7)}
    constraints = tuple(Constraint(i, 0, ((j, 0, factor),)) for i, j, factor in ties)
    dependent = resolved(Model(nodes, {}, (0, 1), (0.0, 1.0), constraints))
    free = [(i, 0) for i in nodes if (i, 0) not in dependent]
    basis = [[dependent.get((i, 0), {(i, 0): 1}).get(dof, 0) for dof in free] for i in nodes]
    equations = np.array([np.eye(7)[0], *(np.eye(7)[i] - f * np.eye(7)[j] for i, j, f in ties)])
    assert len(free) == 7 - np.linalg.matrix_rank(equations)
    assert abs(equations @ np.reshape(basis, (7, -1))).max(initial=0) < 1e-12


@pytest.mark.parametrize(
    ("kind", "count", "degree"),
    [("Lobatto", 5, 7), ("Legendre", 3, 5), ("Radau", 4, 6), ("NewtonCotes", 5, 5)],
)
def test_an_integration_rule_is_exact_to_its_degree(kind, count, degree):
    places, weights = np.array(
        [point[:2] for point in Integration(kind, ((),) * count).points(1)]
    ).T
    assert weights @ places**degree == pytest.approx(1 / (degree + 1))
    assert weights @ places ** (degree + 1) != pytest.approx(1 / (degree + 2))


def test_a_floor_is_massless_if_it_can_move_while_every_mass_stays_still():
    def massless(floor, *masses):
        arm = [("node", 9, 0.0, 3.5), ("node", 8, 0.0, 2.5)]
        arm += [("rigidLink", "beam", 3, 9), ("rigidLink", "beam", 3, 8), ("mass", 3, 0, 0, 0)]
        model = b.portal(b.hinged, extra=[*arm, *(("mass", tag, 6.0, 0, 0) for tag in masses)])
        model = from_commands(model.commands, model.units, (1, floor))
        return massless_floors(model, {tag: node.mass for tag, node in model.nodes.items()}).item()

    assert massless(9, 8) and massless(3, 8) and massless(9)
    assert not (massless(9, 9) or massless(9, 3, 8) or massless(3, 8, 9))


def test_the_manual_names_every_element_and_rule():
    page = (Path(__file__).parents[2] / "docs" / "elements.md").read_text()
    names = [*(kind.names[0] for kind in KINDS), *integration.KINDS, *geometry.KINDS]
    assert [name for name in names if f"`{name}`" not in page] == []
