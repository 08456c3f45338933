"""An SC-CBF: its parameters, its layout, and the structural model of it.

Each storey has two columns, a beam, and a pair of braces that meet under the beam's middle. PT
bars run from the middle of the roof beam to the ground. The floors stand on gravity columns and
touch the frame only through bearings beside each column.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from quakefit.base.units import FOOT, INCH, KIP, KSI, G
from quakefit.frames.naming import FrameUnits, frame_name
from quakefit.frames.shapes import STEEL_MODULUS, Shape
from quakefit.mechanics.elements import (
    Element,
    FrictionBearing,
    Gap,
    Tendon,
    Truss,
    leaning_columns,
    numbered,
)
from quakefit.mechanics.materials import Steel01
from quakefit.mechanics.model import Model, Rayleigh, planar_node

PT_YIELD_STRESS = 120 * KSI
STEEL_DENSITY = 7850.0
_HARDENING = 0.02
_BASE_STIFFNESS = 20_000 * KIP / INCH
_BEARING_STIFFNESS = 4_000 * KIP / INCH
_BEARING_GAP = 0.02 * INCH
LEFT, MIDDLE, RIGHT, GRAVITY_LINE = range(4)


@dataclass(frozen=True)
class Building:
    """What a frame serves. The defaults are an office on stiff soil in Los Angeles."""

    first_storey: float = 15 * FOOT
    upper_storey: float = 12.5 * FOOT
    floor_weight: float = 830 * KIP  # seismic weight for one frame
    roof_weight: float = 570 * KIP
    sds: float = 1.0 * G
    sd1: float = 0.6 * G
    response_modification: float = 8.0
    damping: float = 0.02


class Group(NamedTuple):
    """Members of one size: a part and its mirror image."""

    part: str
    storey: int
    length: float
    ends: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Frame:
    storeys: int
    bay: float
    fy: float
    friction: float
    building: Building = Building()
    pt_area: float | None = None  # by default, designed
    prestress: float | None = None
    label: str = field(default="", compare=False)
    units: FrameUnits = field(default=FrameUnits(), compare=False)

    @property
    def name(self) -> str:
        values = {key: getattr(self, key) for key in ("storeys", "bay", "fy", "friction")}
        return self.label or frame_name(values, self.units)

    @property
    def floor_heights(self) -> np.ndarray:
        return self.building.first_storey + self.building.upper_storey * np.arange(self.storeys)

    @property
    def height(self) -> float:
        return float(self.floor_heights[-1])

    @property
    def floor_weights(self) -> np.ndarray:
        floors = [self.building.floor_weight] * (self.storeys - 1)
        return np.array([*floors, self.building.roof_weight])

    @property
    def groups(self) -> list[Group]:
        groups = [Group("strut", 0, self.bay, ((node(0, LEFT), node(0, RIGHT)),))]
        for level, rise in enumerate(np.diff(self.floor_heights, prepend=0.0).tolist(), start=1):
            apex, sides = node(level, MIDDLE), (LEFT, RIGHT)
            columns = tuple((node(level - 1, side), node(level, side)) for side in sides)
            braces = tuple((node(level - 1, side), apex) for side in sides)
            beams = tuple((node(level, side), apex) for side in sides)
            groups += [
                Group("column", level, rise, columns),
                Group("brace", level, float(np.hypot(rise, self.bay / 2)), braces),
                Group("beam", level, self.bay / 2, beams),
            ]
        return groups


def node(level: int, line: int) -> int:
    """The tag of a node. At level 0 the middle node is the PT anchor."""
    return 4 * level + line - (level > 0)


def frame_model(
    frame: Frame,
    sections: list[Shape],
    pt_area: float,
    prestress: float,
    damping: Rayleigh,
    p_delta: bool,
) -> Model:
    """The model of a frame with one section for each of its groups.

    Its elements are numbered from 1: the members group by group, and then the PT bars.
    """
    roof, levels = frame.storeys, range(1, frame.storeys + 1)
    weight = np.zeros(node(roof, GRAVITY_LINE) + 1)
    steel = Steel01(float(frame.fy), STEEL_MODULUS, _HARDENING)
    elements: list[Element] = []
    for group, shape in zip(frame.groups, sections, strict=True):
        for ends in group.ends:
            weight[list(ends)] += shape.weight * group.length / 2
            elements.append(Truss(ends, shape.area, steel, damped=True))
    weight[node(roof, MIDDLE)] += STEEL_DENSITY * G * pt_area * frame.height / 2

    nodes, heights = {}, (0.0, *frame.floor_heights.tolist())
    for level, y in enumerate(heights):
        for line in (LEFT, MIDDLE, RIGHT):
            tag, fixed = node(level, line), "xy" if (level, line) == (0, MIDDLE) else ""
            nodes[tag] = planar_node(line * frame.bay / 2, y, weight[tag] / G, fixed)
        if level:
            mass = frame.floor_weights[level - 1] / G
            nodes[node(level, GRAVITY_LINE)] = planar_node(-frame.bay / 2, y, mass, "y")

    sides = ((LEFT, 1), (RIGHT, -1))
    anchors = node(0, MIDDLE), node(roof, MIDDLE)
    floors = (anchors[0], *(node(level, GRAVITY_LINE) for level in levels))
    pt_steel = STEEL_MODULUS, PT_YIELD_STRESS, _HARDENING
    elements.append(Tendon.of_steel(anchors, pt_area, *pt_steel, prestress))
    elements += (
        Gap((node(0, side),), direction, _BASE_STIFFNESS, engaged)
        for side, inward in sides
        for direction, engaged in (((0.0, -1.0), 1.0), ((-float(inward), 0.0), 0.5))
    )
    contact = _BEARING_GAP, _BEARING_STIFFNESS, frame.friction
    elements += (
        FrictionBearing((floors[level], node(level, side)), inward, *contact)
        for level in levels
        for side, inward in sides
    )
    if p_delta:
        elements += leaning_columns(floors, heights, frame.floor_weights.tolist())
    loads = {tag: (0.0, -load) for tag, load in enumerate(weight.tolist()) if load}
    return Model(nodes, numbered(elements), floors, heights, loads=loads, damping=damping)
