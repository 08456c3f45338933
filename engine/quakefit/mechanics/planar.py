"""A planar, pin-jointed model that is written out as data."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from quakefit.base.errors import InputError, prefixed
from quakefit.base.toml_files import Number, Table, validated
from quakefit.mechanics.built import Built, Damping, damped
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
from quakefit.mechanics.hysteresis import Force, Hardening, Hysteresis, Load, Stiffness, quantity
from quakefit.mechanics.materials import Steel01
from quakefit.mechanics.model import Model, planar_node

_DIRECTIONS = {"down": (0.0, -1.0), "left": (-1.0, 0.0), "right": (1.0, 0.0)}


Place = Annotated[float, quantity("length")]
Stress = Annotated[float, quantity("stress"), Field(gt=0)]


class NodeTable(Table):
    x: Place
    y: Place
    mass: Annotated[float, quantity("mass"), Field(ge=0)] = 0.0
    weight: Load = 0.0
    fixed: Literal["", "x", "y", "xy"] = ""


class FloorTable(Table):
    node: str
    gravity_load: Load


class MemberTable(Table):
    nodes: tuple[str, str]
    area: Annotated[float, quantity("area"), Field(gt=0)]
    modulus: Stress
    fy: Stress
    hardening: Hardening = 0.02


class TendonTable(MemberTable):
    prestress: Load


class GapTable(Table):
    node: str
    direction: Literal["down", "left", "right"]
    stiffness: Stiffness


class BearingTable(Table):
    nodes: tuple[str, str]  # the floor's, and the column's
    direction: Literal["left", "right"]
    gap: Annotated[Place, Field(ge=0)]
    stiffness: Stiffness
    friction: Number = Field(ge=0, le=1.5)


class SpringTable(Hysteresis):
    nodes: tuple[str, str]
    stiffness: Stiffness
    yield_force: Force


class ModelTable(Table):
    nodes: dict[str, NodeTable] = Field(max_length=500)
    floors: list[FloorTable] = Field(min_length=1)
    members: list[MemberTable] = []
    tendons: list[TendonTable] = []
    stops: list[GapTable] = []
    bearings: list[BearingTable] = []
    springs: list[SpringTable] = []
    damping: Damping = 0.05


def planar_model(keys: Mapping[str, Any], name: str) -> Built:
    """From the keys of a job's `[structures.model]`. `name` starts any message."""
    table = validated(ModelTable, keys, name, "ida")
    with prefixed(name):
        model, period = damped(_undamped(table), table.damping)
    return Built(model, period, table.model_dump(), table.springs)


def _undamped(table: ModelTable) -> Model:
    names = list(table.nodes)

    def at(name: str) -> int:
        if name not in names:
            raise InputError(f"there is no node {name!r}, only: {', '.join(names)}.")
        return names.index(name)

    def ends(pair: tuple[str, str]) -> tuple[int, ...]:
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
        ShearSpring(ends(s.nodes), s.material(s.stiffness, s.yield_force)) for s in table.springs
    )
    elements += leaning_columns(floors, levels, [floor.gravity_load for floor in table.floors])
    loads = {at(name): (0.0, -node.weight) for name, node in table.nodes.items() if node.weight}
    return Model(nodes, numbered(elements), floors, levels, loads=loads)
