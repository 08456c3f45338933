"""Shear buildings, and the single-degree oscillator as one with a single storey."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field

from quakefit.base.errors import InputError, prefixed
from quakefit.base.toml_files import Count, Number, Table, as_list, validated, within
from quakefit.base.units import G
from quakefit.mechanics.built import Built, Damping, damped
from quakefit.mechanics.elements import Element, ShearSpring, leaning_columns, numbered
from quakefit.mechanics.hysteresis import (
    DAMAGE_KEYS,
    Force,
    Hysteresis,
    Stiffness,
    StoreySpring,
    quantity,
)
from quakefit.mechanics.materials import Material
from quakefit.mechanics.model import Model, planar_node

T = TypeVar("T")
ByStorey = Annotated[list[T], BeforeValidator(as_list), Field(min_length=1)]
Height = Annotated[float, within("length", "0.01 m", "1000 m")]
Period = Annotated[float, within("time", "0.02 s", "30 s")]
Mass = Annotated[float, quantity("mass"), Field(gt=0)]
Strength = Annotated[Number, Field(gt=0, le=100)]  # the base shear at yield, over the weight
_MOST_STOREYS = 100


class Oscillator(Hysteresis):
    period: Period
    strength: Strength
    height: Height
    weight: Force = 1e6  # which sets the forces, and changes no drift
    damping: Damping = 0.05


class ShearBuilding(Table):
    """All but the keys of the storeys' springs."""

    storeys: Count = Field(ge=1, le=_MOST_STOREYS)
    storey_height: ByStorey[Height]
    floor_weight: ByStorey[Force] | None = None
    floor_mass: ByStorey[Mass] | None = None
    period: Period | None = None
    stiffness: ByStorey[Stiffness] | None = None
    strength: Strength | None = None
    yield_force: ByStorey[Force] | None = None
    damping: Damping = 0.05


BUILDING_KEYS = [*ShearBuilding.model_fields, *StoreySpring.model_fields]


def oscillator(keys: Mapping[str, Any], name: str) -> Built:
    """From the keys of a job's `kind = "sdof"`. `name` starts any message."""
    table = validated(Oscillator, keys, name, "sdof")
    heights, weights = [table.height], [table.weight]
    (stiffness,), (force,) = proportioned(heights, weights, table.period, table.strength)
    with prefixed(name):
        model = shear_model(heights, weights, [table.material(stiffness, force)], True)
    squares = np.array([2 * np.pi / table.period]) ** 2
    return Built(*damped(model, table.damping, squares), table.model_dump(), [table])


def shear_building(keys: Mapping[str, Any], name: str) -> Built:
    """From the keys of a job's `kind = "shear"`. A list has a value for each storey."""
    lists = {k: v for k, v in keys.items() if isinstance(v, list) and k not in DAMAGE_KEYS}
    counted = {"storeys": max(map(len, lists.values()))} if lists else {}
    general = {key: value for key, value in keys.items() if key not in StoreySpring.model_fields}
    table = validated(ShearBuilding, counted | general, name, "stripes")
    for key, values in lists.items():
        if len(values) not in (1, table.storeys):
            raise InputError(f"{name}: {key} has {len(values)} values for {table.storeys} storeys.")

    def each(values: list[Any]) -> list[Any]:
        return values * (table.storeys // len(values))

    varied = {key: each(values) for key, values in lists.items() if key not in general}
    common = {key: value for key, value in keys.items() if key not in general}
    springs = [
        validated(
            StoreySpring,
            common | {key: values[storey] for key, values in varied.items()},
            f"{name}, storey {storey + 1}" if varied else name,
            "stripes",
        )
        for storey in range(table.storeys if varied else 1)
    ]
    with prefixed(name):
        _check_alternatives(table, springs)
        heights = each(table.storey_height)
        weights = each(table.floor_weight or [mass * G for mass in table.floor_mass or ()])
        if springs[0].points:
            laws = each([spring.through(spring.points) for spring in springs])
        else:
            shares = proportioned(heights, weights, table.period or 1, table.strength or 1)
            stiffness, force = table.stiffness or shares[0], table.yield_force or shares[1]
            storeys = zip(each(springs), each(stiffness), each(force), strict=True)
            laws = [spring.material(*backbone) for spring, *backbone in storeys]
        model = shear_model(heights, weights, laws, True)
        model, period = damped(model, table.damping, _squared_frequencies(weights, laws))
    identity = [table.model_dump(), *(spring.model_dump() for spring in springs)]
    return Built(model, period, identity, springs)


def _check_alternatives(table: ShearBuilding, springs: Sequence[StoreySpring]) -> None:
    given = {key for key, value in table if value is not None}
    pairs = [("floor_weight", "floor_mass"), ("period", "stiffness"), ("strength", "yield_force")]
    if any(spring.points for spring in springs):
        if not all(spring.points for spring in springs):
            raise InputError("give a backbone's points for every storey, or for none.")
        for key in sorted(given.intersection([*pairs.pop(), *pairs.pop()])):
            raise InputError(f"the backbone's points set {key}. Remove it.")
    for pair in pairs:
        if len(given.intersection(pair)) != 1:
            raise InputError("give either {} or {}.".format(*pair))


def _squared_frequencies(weights: Sequence[float], laws: Sequence[Material]) -> np.ndarray:
    """From the flexibility, which keeps the low modes exact beside a rigid storey."""
    sway = np.cumsum([1 / law.initial_tangent for law in laws])
    roots = np.sqrt(np.array(weights) / G)
    inverses = np.linalg.eigvalsh(np.minimum.outer(sway, sway) * np.outer(roots, roots))[::-1]
    return 1 / np.maximum(inverses, 1e-16 * inverses[0])


def shear_model(
    heights: Sequence[float], weights: Sequence[float], laws: Sequence[Material], p_delta: bool
) -> Model:
    """Each has a value for each storey, or for the floor above it. The model has no damping.

    The ground is node 0, and each floor and each storey's spring has its storey's number.
    """
    levels = (0.0, *np.cumsum(heights).tolist())
    floors = tuple(range(len(levels)))
    nodes = {0: planar_node(0.0, 0.0, fixed="xy")}
    nodes |= {i: planar_node(0.0, levels[i], weights[i - 1] / G, "y") for i in floors[1:]}
    elements: list[Element] = [ShearSpring((i, i + 1), law) for i, law in enumerate(laws)]
    if p_delta:
        elements += leaning_columns(floors, levels, list(weights))
    return Model(nodes, numbered(elements), floors, levels)


def proportioned(
    heights: Sequence[float], weights: Sequence[float], period: float, strength: float
) -> tuple[list[float], list[float]]:
    """The storeys' stiffnesses and yield forces with which the first mode is a straight line of
    that period, and yields in every storey at once at a base shear of `strength` × the weight."""
    shears = np.cumsum((np.cumsum(heights) * weights)[::-1])[::-1]
    stiffness = (2 * np.pi / period) ** 2 * shears / G / heights
    return stiffness.tolist(), (strength * sum(weights) * shears / shears[0]).tolist()
