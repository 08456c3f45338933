"""From the keys of one structure to a model that either solver runs."""

import math
from dataclasses import fields, replace
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.campaigns.config import structures as keys
from quakefit.mechanics import model as parts
from quakefit.mechanics.assembly import Assembly
from quakefit.mechanics.model import Model
from quakefit.mechanics.shear import proportioned, shear_model
from quakefit.mechanics.springs import Bilinear, Flag, PeakOriented

LAWS = {"bilinear": Bilinear, "flag": Flag, "peak-oriented": PeakOriented}
_WEIGHT = 1e6  # of an oscillator, whose response does not depend on it
_DIRECTIONS = {"down": (0.0, -1.0), "left": (-1.0, 0.0), "right": (1.0, 0.0)}


def law_keys(spring: str) -> list[str]:
    return [field.name for field in fields(LAWS[spring])][2:]


def oscillator(table: keys.Oscillator, p_delta: bool) -> Model:
    (stiffness,), (force,) = proportioned([table.height], [_WEIGHT], table.period, table.strength)
    return shear_model([table.height], [_WEIGHT], [_law(table, stiffness, force)], p_delta)


def shear_building(table: keys.ShearBuilding, p_delta: bool) -> Model:
    def each(values: list[float]) -> list[float]:
        return values * (table.storeys // len(values))

    heights, weights = each(table.storey_height), each(table.floor_weight)
    stiffness, force = proportioned(heights, weights, table.period or 1, table.strength or 1)
    pairs = zip(each(table.stiffness or stiffness), each(table.yield_force or force), strict=True)
    return shear_model(heights, weights, [_law(table, *pair) for pair in pairs], p_delta)


def written_model(table: keys.ModelTable, p_delta: bool) -> Model:
    names = list(table.nodes)

    def at(name: str) -> int:
        if name not in names:
            raise InputError(f"there is no node {name!r}, only: {', '.join(names)}.")
        return names.index(name)

    def bar(own: keys.MemberTable, *more: float) -> Any:
        return *map(at, own.nodes), own.area, own.modulus, own.fy, own.hardening, *more

    def bearing(own: keys.BearingTable) -> parts.Bearing:
        floor, column = map(at, own.nodes)
        side = int(_DIRECTIONS[own.direction][0])
        return parts.Bearing(floor, column, side, own.gap, own.stiffness, own.friction)

    model = Model(
        tuple(
            parts.Node(n.x, n.y, n.mass, n.weight, ("x" not in n.fixed, "y" not in n.fixed))
            for n in table.nodes.values()
        ),
        tuple(parts.Floor(at(own.node), own.gravity_load * p_delta) for own in table.floors),
        tuple(parts.Member(*bar(own)) for own in table.members),
        tuple(parts.Tendon(*bar(own, own.prestress)) for own in table.tendons),
        tuple(
            parts.Stop(
                at(s.node), _DIRECTIONS[s.direction], s.stiffness, 1 - (s.direction != "down") / 2
            )
            for s in table.stops
        ),
        tuple(map(bearing, table.bearings)),
        tuple(
            parts.Spring(at(s.nodes[0]), at(s.nodes[1]), _law(s, s.stiffness, s.yield_force))
            for s in table.springs
        ),
    )
    _check(model, names)
    return model


def _check(model: Model, names: list[str]) -> None:
    for name, node in zip(names, model.nodes, strict=True):
        if any(node.free) and not node.mass:
            raise InputError(f'node {name!r} can move, so it needs a mass, such as "0.5 t".')
    if min(model.storey_heights) <= 0 or not all(model.nodes[f.node].free[0] for f in model.floors):
        raise InputError("floors must be free along x, and listed upwards from above y = 0.")
    for own in (*model.members, *model.tendons):
        if not model.length(own):
            raise InputError(f"the bar from {names[own.start]} to {names[own.end]} has no length.")
    if any(own.prestress >= own.area * own.yield_stress for own in model.tendons):
        raise InputError("a tendon's prestress is past its yield force.")
    if any(own.start == own.end for own in model.springs):
        raise InputError("a spring joins a node to itself.")


def damped(model: Model, ratio: float) -> tuple[Model, float]:
    """With Rayleigh damping of that ratio in the first and third modes, and the first period. With
    one floor, the damping goes with the mass alone, so that it does not resist yielding."""
    assembly = Assembly(model)
    with np.errstate(all="ignore"):
        periods = assembly.modes[0]
    if not (periods < 100).all():
        raise InputError("the model is a mechanism. Look for a node that nothing holds.")
    slid = assembly.springs.rows @ assembly.rest
    if any(
        abs(own) > 1e-3 * s.law.yield_deformation
        for own, s in zip(slid, model.springs, strict=True)
    ):
        raise InputError("weight or prestress loads a spring, and springs must start unloaded.")
    first, other = 2 * math.pi / periods[[0, min(len(model.floors), 3) - 1]]
    damping = parts.Rayleigh(2 * ratio * first)
    if len(model.floors) > 1:
        damping = parts.Rayleigh(*(2 * ratio / (first + other) * own for own in (first * other, 1)))
    return replace(model, damping=damping), float(f"{periods[0]:.10g}")


def _law(table: keys.Hysteresis, stiffness: float, strength: float) -> Bilinear:
    return LAWS[table.spring](
        stiffness, strength, *(getattr(table, k) for k in law_keys(table.spring))
    )
