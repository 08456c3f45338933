"""Shear buildings, and the single-degree oscillator as one with a single storey."""

from collections.abc import Sequence

import numpy as np

from quakefit.base.units import G
from quakefit.mechanics.elements import Element, ShearSpring, leaning_columns, numbered
from quakefit.mechanics.materials import Material
from quakefit.mechanics.model import Model, planar_node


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
