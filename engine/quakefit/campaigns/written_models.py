"""From the keys of one structure to a model that either solver runs."""

import math
from dataclasses import replace

import numpy as np

from quakefit.base.errors import InputError
from quakefit.campaigns.config import structures as keys
from quakefit.mechanics.assembly import Assembly
from quakefit.mechanics.elements import (
    Element,
    FrictionBearing,
    Gap,
    ShearSpring,
    Tendon,
    Truss,
    leaning_columns,
    numbered,
)
from quakefit.mechanics.materials import Hysteretic, Material, SelfCentering, Steel01
from quakefit.mechanics.model import Model, Rayleigh, planar_node
from quakefit.mechanics.shear import proportioned, shear_model

_KEYS = {
    "bilinear": [],
    "flag": ["dissipation"],
    "peak-oriented": ["cap_ductility", "residual_ductility", "residual_strength", "unloading"],
}
_WEIGHT = 1e6  # of an oscillator, whose response does not depend on it
_DIRECTIONS = {"down": (0.0, -1.0), "left": (-1.0, 0.0), "right": (1.0, 0.0)}


def law_keys(spring: str) -> list[str]:
    return ["hardening", *_KEYS[spring]]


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

    def ends(pair: list[str]) -> tuple[int, ...]:
        if pair[0] == pair[1]:
            raise InputError(f"an element joins the node {pair[0]!r} to itself.")
        return tuple(map(at, pair))

    nodes = {at(name): planar_node(n.x, n.y, n.mass, n.fixed) for name, n in table.nodes.items()}
    for name, node in zip(names, nodes.values(), strict=True):
        if not all(node.fixed) and not node.mass[0]:
            raise InputError(f'node {name!r} can move, so it needs a mass, such as "0.5 t".')
    nodes[len(names)] = planar_node(0.0, 0.0, fixed="xy")
    floors = (len(names), *(at(floor.node) for floor in table.floors))
    levels = tuple(nodes[floor].coordinates[1] for floor in floors)
    if min(np.diff(levels)) <= 0 or any(nodes[floor].fixed[0] for floor in floors[1:]):
        raise InputError("floors must be free along x, and listed upwards from above y = 0.")
    for start, end in (bar.nodes for bar in (*table.members, *table.tendons)):
        if nodes[at(start)].coordinates == nodes[at(end)].coordinates:
            raise InputError(f"the bar from {start} to {end} has no length.")

    elements: list[Element] = [
        Truss(ends(bar.nodes), bar.area, Steel01(bar.fy, bar.modulus, bar.hardening), damped=True)
        for bar in table.members
    ]
    elements += (
        Tendon.of_steel(ends(b.nodes), b.area, b.modulus, b.fy, b.hardening, b.prestress)
        for b in table.tendons
    )
    elements += (
        Gap((at(s.node),), _DIRECTIONS[s.direction], s.stiffness, 1 - (s.direction != "down") / 2)
        for s in table.stops
    )
    elements += (
        FrictionBearing(
            ends(b.nodes), int(_DIRECTIONS[b.direction][0]), b.gap, b.stiffness, b.friction
        )
        for b in table.bearings
    )
    elements += (
        ShearSpring(ends(s.nodes), _law(s, s.stiffness, s.yield_force)) for s in table.springs
    )
    if p_delta:
        elements += leaning_columns(floors, levels, [floor.gravity_load for floor in table.floors])
    loads = {at(name): (0.0, -node.weight) for name, node in table.nodes.items() if node.weight}
    return Model(nodes, numbered(elements), floors, levels, loads=loads)


def damped(model: Model, ratio: float) -> tuple[Model, float]:
    """With Rayleigh damping of that ratio in the first and third modes, and the first period. With
    one floor, the damping goes with the mass alone, so that it does not resist yielding."""
    squares, storeys = Assembly(model).linearised[0], len(model.storey_heights)
    if not (squares > (2 * math.pi / 100) ** 2).all():
        raise InputError("the model is a mechanism. Look for a node that nothing holds.")
    first, other = np.sqrt(squares[[0, min(storeys, 3, len(squares)) - 1]]).tolist()
    damping = Rayleigh(2 * ratio * first)
    if storeys > 1:
        share = 2 * ratio / (first + other)
        damping = Rayleigh(share * first * other, share)
    return replace(model, damping=damping), float(f"{2 * math.pi / first:.10g}")


def _law(table: keys.Hysteresis, stiffness: float, strength: float) -> Material:
    if table.spring == "bilinear":
        return Steel01(strength, stiffness, table.hardening)
    if table.spring == "flag":
        return SelfCentering(
            stiffness, stiffness * table.hardening, strength, table.dissipation, True
        )
    points = (
        (1, 1),
        (1 + table.hardening * (table.cap_ductility - 1), table.cap_ductility),
        (table.residual_strength, table.residual_ductility),
    )
    backbone = [v for force, ductility in points for v in (force, ductility / stiffness)]
    positive, negative = (tuple(sign * strength * v for v in backbone) for sign in (1, -1))
    return Hysteretic(positive, negative, unloading=table.unloading)
