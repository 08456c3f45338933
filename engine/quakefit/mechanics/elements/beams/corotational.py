"""Large displacements of a beam-column: its deformations are measured from its moving chord.

The outer port holds the ends' relative movement and their rotations, in the first local axes.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from quakefit.base.compiled.lanes import polynomial
from quakefit.mechanics.elements.beams.algebra import added, congruent, dot, plus, times, transposed
from quakefit.mechanics.elements.element import Block, Memory, Port, Resistance, Site, Values, cross
from quakefit.mechanics.materials import State

_ARCTANGENT = [(-1) ** n / (2 * n + 1) for n in range(7)]
_ARCSINE = [1, 1 / 6, 3 / 40, 15 / 336, 105 / 3456]


def wrap(
    site: Site,
    ends: np.ndarray,
    rows: np.ndarray,
    stiffness: np.ndarray,
    length: float,
    basic: Port,
    fill: Callable[[Port], None],
) -> Resistance:
    """`ends` are the outer port's rows, and `rows` the basic ones under small displacements."""
    small = rows @ ends.T  # since the rows of `ends` are orthogonal
    small /= (ends**2).sum(axis=1)
    outer = site.resist(ends, small.T @ stiffness @ small, damped=True)
    outer.port = Port(len(ends))
    if len(rows) == 3:
        chord = Block(cosine=(), sine=(), per_length=())
        site.run(_deform_planar, outer.port, basic, chord, Values(length))
        fill(basic)
        site.run(_resist_planar, outer.port, basic, chord)
    else:
        chord = Block(x=(3,), y=(3,), z=(3,), first=(3,), second=(3,), per_length=())
        triads = Memory(State(first=(1.0, 0.0, 0.0, 0.0), second=(1.0, 0.0, 0.0, 0.0)))
        site.run(_deform_spatial, outer.port, basic, chord, triads, Values(length))
        fill(basic)
        site.run(_resist_spatial, outer.port, basic, chord)
    return outer


def _stretched(length: Any, moved: Any) -> tuple[Any, Any]:
    """The chord's length, and its elongation without the loss of digits of a difference."""
    growth = 2 * length * moved[0] + dot(moved, moved)
    present = math.sqrt(length * length + growth)
    return present, growth / (present + length)


def _deform_planar(port: Any, basic: Any, chord: Any, length: Any) -> None:
    along, across, first, second = port.deformation
    present, elongation = _stretched(length, (along, across))
    chord.per_length = 1 / present
    chord.cosine, chord.sine = (length + along) * chord.per_length, across * chord.per_length
    # The tangent of a quarter of the chord's turn is small enough for a short series.
    sum_of_sides = 1 + chord.cosine
    quarter = chord.sine / (sum_of_sides + math.sqrt(2 * sum_of_sides))
    turn = 4 * quarter * polynomial(_ARCTANGENT, quarter * quarter)
    basic.deformation = elongation, first - turn, second - turn


def _resist_planar(port: Any, basic: Any, chord: Any) -> None:
    cosine, sine = chord.cosine, chord.sine
    x, y = sine * chord.per_length, -cosine * chord.per_length
    rows = (cosine, sine, 0.0, 0.0), (x, y, 1.0, 0.0), (x, y, 0.0, 1.0)
    port.force = times(transposed(rows), basic.force)
    pull = basic.force[0] * chord.per_length
    shear = (basic.force[1] + basic.force[2]) * chord.per_length**2
    turning = congruent(
        ((cosine, sine, 0.0, 0.0), (-sine, cosine, 0.0, 0.0)), ((0.0, shear), (shear, pull))
    )
    port.tangent = added(congruent(rows, basic.tangent), turning)


def _turned(quaternion: Any, spin: Any) -> tuple[Any, ...]:
    """After a further rotation, by a vector that is small."""
    square = dot(spin, spin) / 4
    cosine = polynomial([1, -1 / 2, 1 / 24, -1 / 720], square)
    half = [part * polynomial([1 / 2, -1 / 12, 1 / 240], square) for part in spin]
    real, vector = quaternion[0], quaternion[1:]
    turned = plus(plus(cross(half, vector), half, real), vector, cosine)
    return cosine * real - dot(half, vector), turned[0], turned[1], turned[2]


def _triad(quaternion: Any) -> list[Any]:
    w, x, y, z = quaternion
    return [
        (1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)),
        (2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)),
        (2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)),
    ]


def _rotation(axes: Any, triad: Any) -> list[Any]:
    """Of an end's triad from the chord's axes, about each of those."""
    pairs = (1, 2), (2, 0), (0, 1)
    sines = [(dot(triad[i], axes[j]) - dot(triad[j], axes[i])) / 2 for i, j in pairs]
    return [sine * polynomial(_ARCSINE, sine * sine) for sine in sines]


def _deform_spatial(port: Any, basic: Any, chord: Any, state: State, length: Any) -> None:
    """The chord's y axis lies midway between those of the ends (Battini and Pacoste, 2002)."""
    state.first = _turned(state.first, port.step[3:6])
    state.second = _turned(state.second, port.step[6:])
    first, second, moved = _triad(state.first), _triad(state.second), port.deformation[:3]
    present, elongation = _stretched(length, moved)
    chord.per_length = 1 / present
    chord.x = [part * chord.per_length for part in (length + moved[0], moved[1], moved[2])]
    normal = cross(chord.x, plus(first[1], second[1]))
    scale = 1 / math.sqrt(dot(normal, normal))
    chord.z = [part * scale for part in normal]
    chord.y = cross(chord.z, chord.x)
    axes = chord.x, chord.y, chord.z
    chord.first, chord.second = a, b = _rotation(axes, first), _rotation(axes, second)
    basic.deformation = elongation, a[2], b[2], a[1], b[1], b[0] - a[0]


def _resist_spatial(port: Any, basic: Any, chord: Any) -> None:
    pull, first_z, second_z, first_y, second_y, torque = basic.force
    first, second = [-torque, first_y, first_z], [torque, second_y, second_z]
    # A further turn of an end adds to its rotation vector only to first order.
    first = plus(first, cross(chord.first, first), 0.5)
    second = plus(second, cross(chord.second, second), 0.5)
    both, x, y, z = plus(first, second), chord.x, chord.y, chord.z
    force = pull, -both[2] * chord.per_length, both[1] * chord.per_length
    to_outer, spare = transposed((x, y, z)), (both[0], 0.0, 0.0)
    moments = [times(to_outer, plus(end, spare, -0.5)) for end in (first, second)]
    port.force = [*times(to_outer, force), *moments[0], *moments[1]]

    none = 0.0, 0.0, 0.0
    about_z, about_y = plus(none, y, -chord.per_length), plus(none, z, chord.per_length)
    rows = (
        (*x, *none, *none),
        (*about_z, *z, *none),
        (*about_z, *none, *z),
        (*about_y, *y, *none),
        (*about_y, *none, *y),
        (*none, *[-part for part in x], *x),
    )
    across = pull * chord.per_length
    turning = congruent(((*y, *none, *none), (*z, *none, *none)), ((across, 0.0), (0.0, across)))
    port.tangent = added(congruent(rows, basic.tangent), turning)
