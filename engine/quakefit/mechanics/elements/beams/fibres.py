"""The fibres of OpenSees' `fiber`, `patch` and `layer` commands, as rows of y, z and area."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from quakefit.mechanics.commands import Definitions, Words
from quakefit.mechanics.elements.beams.sections import ElasticPart, FibrePart, Section, part_of
from quakefit.mechanics.unsupported import Unsupported

KINDS = ("Fiber", "fiberSec")


def empty_section(words: Words, defined: Definitions) -> Section:
    words.take(0)
    rigidity, material = words.option("-GJ", counts=(1,)), words.option("-torsion", counts=(1,))
    centred = words.option("-noCentroid", counts=(0,)) is None
    fibres = FibrePart(("P", "Mz", "My")[: defined.dimensions], (), centred)
    if defined.dimensions == 2:
        return (fibres,)
    if material:
        return fibres, part_of(defined.materials[material[0]], "T")
    if rigidity:
        return fibres, ElasticPart(("T",), rigidity[0])
    raise Unsupported("a 3D fibre section with no torsion")


def filled(section: Section, command: str, words: Sequence[Any], defined: Definitions) -> Section:
    """With the fibres of one more command."""
    if command == "fiber":
        *row, tag = Words(command, words).take(4)
        rows = np.array([row])
    elif (shape := (command, words[0])) in _SHAPES:
        function, counts = _SHAPES[shape]
        tag, *numbers = Words(" ".join(shape), words[1:]).take(*counts)
        rows = function(*numbers)
    else:
        raise Unsupported(" ".join(map(str, shape)))
    if (material := defined.materials[tag]).viscosity:
        raise Unsupported(f"fibres of {material.name} with viscosity")
    first: Any = section[0]
    more = tuple((material, *row) for row in rows.tolist())
    return replace(first, fibres=first.fibres + more), *section[1:]


def _quadrilateral(along: int, across: int, *corners: float) -> np.ndarray:
    """Its corners are mapped bilinearly. Each cell's fibre is at that cell's centroid."""
    i, j, k, last = np.reshape(corners, (4, 2))
    s, t = np.linspace(0, 1, int(along) + 1)[:, None], np.linspace(0, 1, int(across) + 1)
    t = t[:, None, None]
    grid = (i * (1 - s) + j * s) * (1 - t) + (last * (1 - s) + k * s) * t
    cells = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]]).reshape(4, -1, 2)
    following = np.roll(cells, -1, axis=0)
    wedges = cells[..., 0] * following[..., 1] - cells[..., 1] * following[..., 0]
    areas = wedges.sum(axis=0) / 2
    moments = ((cells + following) * wedges[..., None]).sum(axis=0)[areas != 0] / 6
    areas = areas[areas != 0]
    return np.column_stack([moments / areas[:, None], areas])


def _rectangle(along: int, across: int, y0: float, z0: float, y1: float, z1: float) -> np.ndarray:
    return _quadrilateral(along, across, y0, z0, y1, z0, y1, z1, y0, z1)


def _ring(
    around: int, out: int, y: float, z: float, inner: float, outer: float, start: float, end: float
) -> np.ndarray:
    radii, angles = (
        np.linspace(inner, outer, int(out) + 1),
        np.linspace(start, end, int(around) + 1),
    )
    half = np.radians(end - start) / around / 2
    areas = half * np.diff(radii**2)[:, None]
    arms = 2 / 3 * np.sin(half) * np.diff(radii**3)[:, None] / areas
    middles = np.radians(angles[:-1]) + half
    columns = y + arms * np.cos(middles), z + arms * np.sin(middles), areas
    return np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, 3)


def _line(bars: int, area: float, *ends: float) -> np.ndarray:
    start, end = np.reshape(ends, (2, 2))
    places = [(start + end) / 2] if bars == 1 else np.linspace(start, end, int(bars))
    return np.column_stack([places, np.full(int(bars), area)])


def _arc(
    bars: int, area: float, y: float, z: float, radius: float, start: float = 0, end: float = 360
) -> np.ndarray:
    angles = np.radians(np.linspace(start, min(end, start + 360), int(bars), end - start < 360))
    return np.column_stack(
        [y + radius * np.cos(angles), z + radius * np.sin(angles), np.full(int(bars), area)]
    )


_SHAPES: dict[tuple[str, str], tuple[Any, tuple[int, ...]]] = {
    **{("patch", name): (_quadrilateral, (11,)) for name in ("quad", "quadr", "quadrilateral")},
    **{("patch", name): (_rectangle, (7,)) for name in ("rect", "rectangular")},
    **{("patch", name): (_ring, (9,)) for name in ("circ", "circular")},
    ("layer", "straight"): (_line, (7,)),
    **{("layer", name): (_arc, (6, 8)) for name in ("circ", "circular")},
}
