"""How a beam-column's ends deform it: OpenSees' `geomTransf`.

Its basic deformations are the elongation, and the ends' rotations from the chord about local z.
In 3D, those about local y and the twist follow.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from quakefit.mechanics.commands import Definitions, Words
from quakefit.mechanics.elements.beams import corotational
from quakefit.mechanics.elements.beams.algebra import plus, times
from quakefit.mechanics.elements.element import (
    CLOCK,
    Channel,
    Port,
    Resistance,
    Site,
    Values,
    cross,
    local_axes,
)
from quakefit.mechanics.unsupported import Unsupported

KINDS = ("Linear", "PDelta", "Corotational")


@dataclass(frozen=True)
class Transformation:
    """`in_xz` lies in the local x-z plane. `offsets` are the rigid ends, in the model's axes."""

    kind: str
    in_xz: tuple[float, ...] = (0.0, 0.0, 1.0)
    offsets: tuple[float, ...] = ()

    @classmethod
    def from_opensees(cls, kind: str, words: Words, defined: Definitions) -> Self:
        kind = "PDelta" if kind == "LinearWithPDelta" else kind
        offsets = words.option("-jntOffset", counts=(2 * defined.dimensions,)) or ()
        if kind not in KINDS or (kind == "Corotational" and any(offsets)):
            raise Unsupported(f"geomTransf {kind}{' with -jntOffset' if kind in KINDS else ''}")
        in_xz = tuple(words.take(3)) if defined.dimensions == 3 else cls.in_xz
        return cls(kind, in_xz, tuple(offsets))


class Geometry:
    """A transformation, on one element."""

    def __init__(self, site: Site, transformation: Transformation) -> None:
        self._site, self._kind = site, transformation.kind
        dimensions = site.coordinates.shape[1]
        self.size, self._planar = 3 * dimensions - 3, dimensions == 2
        offsets, span = np.zeros((2, 3)), np.zeros(3)
        if transformation.offsets:
            offsets[:, :dimensions] = np.reshape(transformation.offsets, (2, -1))
        span[:dimensions] = site.coordinates[1] - site.coordinates[0]
        span += offsets[1] - offsets[0]
        if not span.any():
            site.axis()
        self.length = float(np.sqrt(span @ span))
        axes = local_axes(span, cross(transformation.in_xz, span), site.tag)
        # [end, local axis, the element's degree of freedom]
        self._moved, self._turned = np.zeros((2, 2, 3, sum(site.dofs)))
        for end, start in enumerate((0, site.dofs[0])):
            site.row(end, axes[2], rotation=True)
            turning = axes[:, 2:] if self._planar else axes
            levers = np.cross(offsets[end], axes) if offsets.any() else np.zeros((3, 3))
            rotations = slice(start + dimensions, start + self.size)
            self._moved[end, :, start : start + dimensions] = axes[:, :dimensions]
            self._moved[end, :, rotations] = levers[:, 2:] if self._planar else levers
            self._turned[end, :, rotations] = turning

    def carry(self, uniform: tuple[float, ...]) -> None:
        """Put a uniform load on the ends, as a simply supported span that is held at its start."""
        if any(uniform):
            shares = np.array([[1.0, 0.5, 0.5], [0.0, 0.5, 0.5]]) * uniform * self.length
            self._site.load = np.einsum("ea,ead->d", shares, self._moved)

    def member(
        self,
        stiffness: np.ndarray,
        law: Callable[[Port], None] | None = None,
        fixed_end: np.ndarray | None = None,
    ) -> list[Channel]:
        """Add the member, given its initial basic stiffness.

        `law` names the functions that fill a port of basic deformations. Without one the member is
        elastic, and gravity adds the `fixed_end` forces.
        """
        site, size = self._site, range(self.size)
        fixed_end = np.zeros(self.size) if fixed_end is None else fixed_end
        chord, (first, second) = self._moved[1] - self._moved[0], self._turned
        rows = np.array(
            [
                chord[0],
                *(end[2] - chord[1] / self.length for end in (first, second)),
                *(end[1] + chord[2] / self.length for end in (first, second)),
                second[0] - first[0],
            ]
        )[: self.size]
        if self._kind == "Corotational":
            basic, numbers = Port(self.size), Values((stiffness.tolist(), fixed_end.tolist()))
            fill = law or (lambda port: site.run(_elastic, port, CLOCK, numbers))
            ends = [*chord[:2], first[2], second[2]] if self._planar else [*chord, *first, *second]
            outer = corotational.wrap(
                site, np.array(ends), rows, stiffness, self.length, basic, fill
            )
            return [Channel(outer, index, port=basic) for index in size]

        resistance = site.resist(rows, stiffness, damped=True)
        if law:
            resistance.port = Port(self.size)
            law(resistance.port)
        elif fixed_end.any():
            site.load = site.load - rows.T @ fixed_end
        if self._kind == "PDelta":
            self._p_delta(resistance, chord[1 : 2 if self._planar else 3], fixed_end[0])
        return [Channel(resistance, index, offset=fixed_end[index]) for index in size]

    def _p_delta(self, member: Resistance, sways: np.ndarray, fixed_end: float) -> None:
        law: tuple[Any, ...]
        if member.port:
            rows, law = sways, (_lean, member.port, Values(1 / self.length))
        else:
            numbers = member.stiffness[0, 0] / self.length, fixed_end / self.length
            rows, law = np.vstack([sways, member.rows[0]]), (_lean_elastic, CLOCK, Values(numbers))
        # Beside the bending stiffness it is small, and Newton's method soon makes up for it.
        slack = 0.2 * abs(member.stiffness[1, 1]) / self.length**2
        zeros = np.zeros((len(rows), len(rows)))
        self._site.nonlinear(rows, zeros, *law, damped=True, slack=slack)


def _elastic(port: Any, clock: Any, numbers: Any) -> None:
    stiffness, fixed_end = numbers
    port.force = plus(times(stiffness, port.deformation), fixed_end, clock.gravity)
    port.tangent = stiffness


def _lean(port: Any, member: Any, per_length: float) -> None:
    _sway(port, member.force[0] * per_length, len(port.deformation))


def _lean_elastic(port: Any, clock: Any, numbers: Any) -> None:
    stiffness = port.deformation[-1] * numbers[0] + clock.gravity * numbers[1]
    _sway(port, stiffness, len(port.deformation) - 1)


def _sway(port: Any, stiffness: Any, sways: int) -> None:
    size = range(len(port.deformation))
    port.force = [stiffness * port.deformation[i] if i < sways else 0.0 for i in size]
    port.tangent = [[stiffness if i == j < sways else 0.0 for j in size] for i in size]
