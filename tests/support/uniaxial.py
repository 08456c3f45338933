"""Uniaxial materials along strain histories, here and in OpenSees."""

from typing import NamedTuple

import numpy as np

from quakefit.mechanics.materials import MATERIALS
from quakefit.mechanics.opensees.library import opensees

DT = 0.01


class Specimen(NamedTuple):
    """Commands without their tags, which count from 1. The last is the material under test."""

    commands: list[tuple]
    first_yield: float
    failure: float


def built(commands):
    materials = {}
    for tag, (name, *words) in enumerate(commands, 1):
        materials[tag] = MATERIALS[name].from_opensees(words, materials)
    return materials[len(commands)]


def written(material):
    commands = []

    def tag_of(inner):
        commands.append(inner.opensees(tag_of))
        return len(commands)

    tag_of(material)
    return commands


def cycles(random, specimen, points):
    """As in a laboratory: growing cycles in fine steps, many turning part of the way back."""
    sizes = np.geomspace(0.5 * specimen.first_yield, specimen.failure, 36)
    turns = sizes * random.uniform(0.5, 1, 36) * (-1) ** (np.arange(36) + random.integers(2))
    turns = np.append(
        0, np.where(random.random(36) < 0.3, turns * random.uniform(-1, 1, 36), turns)
    )
    travel = np.cumsum(np.sqrt(abs(np.diff(turns, prepend=0))))
    return np.interp(np.linspace(0, travel[-1], points + 1)[1:], travel, turns)


def shaking(random, specimen, points):
    """As in an earthquake: coarse steps, higher modes' small reversals, and a growing offset."""
    time = np.arange(1, points + 1)
    periods = np.array([150, 110, 90, 35, 23, 9]) * random.uniform(0.7, 1.3, 6)
    weights = np.array([1, 1, 0.7, 0.3, 0.2, 0.04])
    sway = weights @ np.sin(2 * np.pi * (time / periods[:, None] + random.random((6, 1))))
    sway += random.uniform(-2, 2) * time / points
    growth = np.geomspace(0.5 * specimen.first_yield, specimen.failure, points)
    return sway / abs(sway).max() * growth * np.minimum(time / 20, 1)


HISTORIES = {"cycles": cycles, "shaking": shaking}


def _defined(commands):
    ops = opensees()
    ops.wipe()
    for tag, (name, *words) in enumerate(commands, 1):
        ops.uniaxialMaterial(name, tag, *words)
    return ops


def initial_tangents(materials):
    """For child processes only. From one step on the initial stiffness, beside a known spring."""
    tangents, known, load = [], 1e3, 1e30
    for commands in materials:
        ops = _defined([*commands, ("Elastic", known)])
        ops.model("basic", "-ndm", 1, "-ndf", 1)
        ops.node(1, 0.0)
        ops.node(2, 0.0)
        ops.fix(1, 1)
        for tag in (len(commands), len(commands) + 1):
            ops.element("zeroLength", tag, 1, 2, "-mat", tag, "-dir", 1)
        ops.timeSeries("Constant", 1)
        ops.pattern("Plain", 1, 1)
        ops.load(2, load)
        ops.algorithm("Linear", "-initial")
        ops.analysis("Static", "-noWarnings")
        ops.analyze(1)
        tangents.append(load / ops.nodeDisp(2, 1) - known)
    return tangents


def in_opensees(cases):
    """For child processes only. The stresses and tangents of each case."""
    results = []
    for commands, strains in cases:
        ops = _defined(commands)
        ops.testUniaxialMaterial(len(commands))
        rates = np.diff(strains, prepend=0) / DT
        points = [
            ops.setStrain(strain, rate) or (ops.getStress(), ops.getTangent())
            for strain, rate in zip(strains.tolist(), rates.tolist(), strict=True)
        ]
        results.append(np.array(points).T)
    return results


def in_quakefit(material, strains, committed=True):
    state, results = material.start(), []
    for strain, step in zip(strains.tolist(), np.diff(strains, prepend=0).tolist(), strict=True):
        result = material.trial(state, strain, step, step / DT)
        # Fatigue fractures as it commits, and OpenSees is read after that.
        if committed and material.name == "Fatigue":
            result = material.trial(state.copy(), strain, 0.0, step / DT)[0], result[1]
        results.append(result[:2])
    return np.array(results).T


class Agreement(NamedTuple):
    """Errors are shares of the largest stress, and of the most work that has been done."""

    within: float  # the share of points whose stress is within 1%
    stress: float
    energy: float
    tangents: float  # the share of points whose tangent is within 1% of the largest


def agreement(strains, ours, theirs):
    errors = abs(ours[0] - theirs[0]) / max(abs(theirs[0]).max(), 1e-300)
    work = [np.cumsum((s[1:] + s[:-1]) * np.diff(strains)) for s in (ours[0], theirs[0])]
    return Agreement(
        np.mean(errors <= 0.01),
        errors.max(),
        abs(work[0] - work[1]).max() / max(abs(work[1]).max(), 1e-300),
        np.mean(abs(ours[1] - theirs[1]) <= 0.01 * abs(theirs[1]).max()),
    )
