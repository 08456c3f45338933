"""Which way is up in a user's model, and which nodes stand for its floors."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.constraints import Combination, resolved
from quakefit.mechanics.model import Model, Node

_SLIGHT_MASS = 0.02  # of the heaviest level's
_NO_MASS = 1e-6  # of the whole
_CLOSE_LEVELS = 0.25  # of the greatest distance between two, as across a panel zone


def vertical_axis(
    nodes: Mapping[int, Node], floors: Sequence[int] | None, loads: Mapping[int, np.ndarray]
) -> int | None:
    """y in 2D. In 3D, y or z: as the floors rise, or gravity acts, or it leaves its supports."""
    if not nodes:
        raise InputError("the model has no nodes.")
    places = np.array([node.coordinates for node in nodes.values()])
    if places.shape[1] < 3:
        return 1 if places.shape[1] == 2 else None
    known = [nodes[tag].coordinates for tag in floors or () if tag in nodes]
    masses = np.array([node.mass[:3] for node in nodes.values()]).sum(axis=0)
    held = places[[all(node.fixed[:3]) for node in nodes.values()]]
    clues = (
        np.diff(known, axis=0).min(axis=0) > 0 if len(known) > 1 else np.zeros(3),
        abs(sum((forces[:3] for forces in loads.values()), np.zeros(3))),
        abs(places.mean(axis=0) - held.mean(axis=0)) if len(held) else np.zeros(3),
        -masses,
    )
    return next((1 if clue[1] > clue[2] else 2 for clue in clues if clue[1] != clue[2]), 2)


def find_floors(nodes: Mapping[int, Node], axis: int | None, direction: int) -> list[int]:
    """The lowest support, and then the heaviest node of each level that has mass."""
    by_level: dict[float, dict[int, float]] = defaultdict(dict)
    for tag, node in nodes.items():
        if axis is not None and node.mass[direction] > 0 and not node.fixed[direction]:
            by_level[node.coordinates[axis]][tag] = node.mass[direction]
    supports = [tag for tag, node in nodes.items() if node.fixed[direction]]
    if axis is None or not (supports and by_level):
        raise InputError("its floors cannot be found from its masses. List them in `floors`.")
    base = min(supports, key=lambda tag: nodes[tag].coordinates[axis])
    heaviest = max(sum(masses.values()) for masses in by_level.values())
    levels = [nodes[base].coordinates[axis]]
    levels += sorted(
        level
        for level, masses in by_level.items()
        if sum(masses.values()) > _SLIGHT_MASS * heaviest and level > levels[0]
    )
    groups: list[dict[int, float]] = [{base: np.inf}]
    for level, rise in zip(levels[1:], rises := np.diff(levels), strict=True):
        if rise > _CLOSE_LEVELS * rises.max():
            groups.append({})
        groups[-1] |= by_level[level]
    return [max(masses, key=masses.__getitem__) for masses in groups]


def unlisted_ends(model: Model) -> tuple[float, float]:
    """In m: how far the listed base is above the supports, and the roof below the highest floor.

    Each is 0 if it is small beside a storey, as under an isolator or across a panel zone.
    """
    direction = model.directions[0]
    axis = next((a for a in range(model.dimensions) if a not in model.directions), None)
    try:
        found = find_floors(model.nodes, axis, direction)
    except InputError:  # no support or no nodal mass to judge by
        return 0.0, 0.0
    base, roof, lowest, highest = (
        model.nodes[tag].coordinates[axis or 0] * model.units.length
        for tag in (model.floors[0], model.floors[-1], found[0], found[-1])
    )
    below = 0.0 if model.nodes[model.floors[0]].fixed[direction] else base - lowest
    slight = _CLOSE_LEVELS * min(model.storey_heights)
    return (below if below > slight else 0.0), (highest - roof if highest - roof > slight else 0.0)


def floor_masses(model: Model) -> np.ndarray:
    """In kg, for the first direction. Each mass counts with the floor that is nearest in height."""
    direction, masses = model.directions[0], np.zeros(len(model.floors))
    by_node = {t: n.mass[direction] for t, n in model.nodes.items() if not n.fixed[direction]}
    for element in model.elements.values():
        for tag in element.nodes if (mass := element.mass(model)) else ():
            by_node[tag] = by_node.get(tag, 0.0) + mass / 2
    upward = [axis for axis in range(model.dimensions) if axis not in model.directions]
    levels = np.array([model.nodes[tag].coordinates for tag in model.floors])[:, upward]
    for tag, mass in by_node.items():
        if tag in model.floors:
            masses[model.floors.index(tag)] += mass
        elif mass:
            distances = abs(levels - np.take(model.nodes[tag].coordinates, upward)).sum(axis=1)
            masses[distances.argmin()] += mass
    return masses[1:] * model.units.force / model.units.length


def massless_floors(model: Model, masses: Mapping[int, Sequence[float]]) -> np.ndarray:
    """[direction, floor]: whether the floor's node can move while every mass stays still.

    Newmark's acceleration of such a node rings about the true one. `masses` are by node.
    """
    dependent, axis = resolved(model), model.directions[0]
    least = _NO_MASS * sum(mass[axis] for mass in masses.values())
    lever = (model.levels[1] - model.levels[0]) ** 2
    heavy = [
        dependent.get((tag, dof), {(tag, dof): 1.0})
        for tag, node in masses.items()
        for dof, mass in enumerate(node)
        if mass > least * (lever if dof >= model.dimensions else 1)
    ]

    def is_massless(moved: Combination) -> bool:
        tied = [other for other in heavy if not other.keys().isdisjoint(moved)]
        free = list(set(moved).union(*tied))
        wanted, *rows = ([part.get(dof, 0.0) for dof in free] for part in (moved, *tied))
        span = np.reshape(rows, (-1, len(free))).T
        return not np.allclose(span @ np.linalg.lstsq(span, wanted)[0], wanted, atol=1e-6)

    floors = [[(tag, direction) for tag in model.floors[1:]] for direction in model.directions]
    return np.array([[is_massless(dependent.get(d, {d: 1.0})) for d in along] for along in floors])
