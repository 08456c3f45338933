"""Every law against OpenSees, and what the solvers count on."""

import dataclasses
import pickle

import numpy as np
import pytest

from mechanics.cases import needs_opensees
from quakefit.base.errors import InputError
from quakefit.mechanics.materials import LAWS
from quakefit.mechanics.opensees.solver import in_child
from quakefit.mechanics.unsupported import Unsupported
from support.compiled_laws import in_lanes
from support.specimens import case
from support.uniaxial import (
    DT,
    HISTORIES,
    agreement,
    built,
    in_opensees,
    in_quakefit,
    initial_tangents,
    written,
)

NAMES = [law.name for law in LAWS]
each_law = pytest.mark.parametrize("name", NAMES)


def cases(name, seeds=6, points=800):
    return [case(name, seed, history, points) for seed in range(seeds) for history in HISTORIES]


@pytest.fixture(scope="module")
def expected():
    """OpenSees runs the commands that the materials write, and so checks those too."""
    every = [(written(built(c)), strains) for name in NAMES for c, strains in cases(name)]
    results = in_child(in_opensees, every)[0]
    return dict(zip(NAMES, np.split(np.array(results), len(NAMES)), strict=True))


@needs_opensees
@each_law
def test_stress_energy_and_tangent_are_those_of_opensees(name, expected):
    pairs = zip(cases(name), expected[name], strict=True)
    found = [
        agreement(x, in_quakefit(built(commands), x), theirs) for (commands, x), theirs in pairs
    ]
    missed = [one for one in found if not (one.within >= 0.99 and one.energy <= 0.01)]
    # Turned back in the very step that reaches the residual strength, Bilin overshoots its backbone
    # in OpenSees. docs/materials.md says how often they differ.
    assert len(missed) <= name.startswith("Bilin")
    assert np.mean([one.within for one in found]) >= 0.99
    # The IMK materials of OpenSees give a step's secant for their tangent.
    assert np.mean([one.tangents for one in found]) >= (0.8 if name.startswith("IMK") else 0.95)


@needs_opensees
def test_the_initial_tangents_are_those_of_opensees():
    every = [case(name, seed, "cycles", 40)[0] for name in NAMES for seed in range(4)]
    expected = in_child(initial_tangents, every)[0]
    ours = [built(commands).initial_tangent for commands in every]
    assert ours == pytest.approx(expected, rel=1e-6, abs=1e-6)


@each_law
def test_vector_code_gives_the_numbers_of_plain_python(name):
    for seed in range(2):
        (commands, first), (_, second) = (case(name, seed, history, 500) for history in HISTORIES)
        material, histories = built(commands), np.array([first, second, -second, 0.02 * first])
        plain = np.array([in_quakefit(material, strains, committed=False) for strains in histories])
        errors = abs(in_lanes(material, histories) - plain)
        strength, stiffness = abs(plain).max(axis=(0, 2))
        assert errors[:, 0].max() <= 1e-8 * strength
        assert np.mean(errors[:, 1] <= 1e-6 * stiffness) > 0.995


@each_law
def test_a_material_is_plain_data_that_survives_its_own_command(name):
    for commands, _ in cases(name, points=40):
        material = built(commands)
        assert built(written(material)) == material == pickle.loads(pickle.dumps(material))
        assert hash(built(commands)) == hash(material)


@each_law
def test_an_unknown_option_is_refused(name):
    *inner, command = cases(name, 1, 40)[0][0]
    with pytest.raises(Unsupported, match=name):
        built([*inner, (*command, "-unheardOf")])
    with pytest.raises(Unsupported, match=name):
        built([*inner, command[:1]])


@each_law
def test_a_parameter_that_is_not_a_number_is_refused(name):
    material = built(cases(name, 1, 40)[0][0])
    for field in dataclasses.fields(material):
        if isinstance(getattr(material, field.name), float):
            with pytest.raises(InputError, match=field.name):
                dataclasses.replace(material, **{field.name: float("nan")})


@each_law
def test_the_tangent_is_the_derivative_and_a_step_of_zero_changes_nothing(name):
    agreed = []
    for commands, strains in cases(name, 3, 400):
        material, nudge = built(commands), 1e-8 * abs(strains).max()
        stresses, tangents = in_quakefit(material, strains)
        strength, state = abs(stresses).max(), material.start()
        stiffness = max(abs(tangents).max(), strength / abs(strains).max())
        for strain, step in zip(
            strains.tolist(), np.diff(strains, prepend=0).tolist(), strict=True
        ):
            further = material.trial(state.copy(), strain + nudge, step + nudge, step / DT)[0]
            stress, tangent, *_ = material.trial(state, strain, step, step / DT)
            agreed.append(abs((further - stress) / nudge - tangent) <= 1e-3 * stiffness)
            again = material.trial(state.copy(), strain, 0.0, step / DT)[0]
            agreed.append(abs(again - stress) <= 1e-6 * strength)
    assert np.mean(agreed) > 0.99
