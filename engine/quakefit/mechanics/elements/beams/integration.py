"""Where along a beam-column its sections lie, and their weights: OpenSees' `beamIntegration`."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.polynomial import Legendre

from quakefit.mechanics.commands import Definitions, Words
from quakefit.mechanics.elements.beams.sections import Section
from quakefit.mechanics.unsupported import Unsupported

# In hinge lengths from the end: each point's place and weight, and whether it is of the hinge.
_HINGES = {
    "HingeEndpoint": ((0, 1, True),),
    "HingeMidpoint": ((1 / 2, 1, True),),
    "HingeRadau": ((0, 1, True), (8 / 3, 3, False)),
    "HingeRadauTwo": ((0, 1 / 4, True), (2 / 3, 3 / 4, True)),
}
_RULES = ("Lobatto", "Legendre", "Radau", "NewtonCotes")
KINDS = (*_RULES, *_HINGES)


@cache
def _rule(kind: str, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Places from 0 to 1, and the weights that are exact for polynomials through them."""
    basis = Legendre.basis
    if kind == "NewtonCotes":
        places = np.linspace(-1, 1, count)
    else:
        lower: dict[str, Any] = {
            "Legendre": 0,
            "Radau": basis(count - 1),
            "Lobatto": -basis(max(count - 2, 0)),
        }
        places = (basis(count) + lower[kind]).roots().real
    moments = np.polynomial.legendre.legvander(places, count - 1).T
    return (places + 1) / 2, np.linalg.solve(moments, np.eye(count)[0])


@dataclass(frozen=True)
class Integration:
    """A rule has a section for each point. Hinges have each end's, then the interior's."""

    kind: str
    sections: tuple[Section, ...]
    hinge_lengths: tuple[float, ...] = ()

    @classmethod
    def from_opensees(cls, kind: str, words: Words, defined: Definitions) -> Self:
        sections = defined.sections
        if kind in _HINGES:
            first, first_length, second, second_length, interior = words.take(5)
            ends = sections[first], sections[second], sections[interior]
            return cls(kind, ends, (first_length, second_length))
        if kind not in _RULES:
            raise Unsupported(f"beamIntegration {kind}")
        tag, count = words.take(2)
        if not 2 - (kind in ("Legendre", "Radau")) <= count <= 10:
            raise Unsupported(f"beamIntegration {kind} with {count} points")
        return cls(kind, (sections[tag],) * int(count))

    def points(self, length: float) -> list[tuple[float, float, Section]]:
        """Each point's place as a share of the length, its weight as a length, and its section."""
        if self.kind in _RULES:
            places, weights = _rule(self.kind, len(self.sections))
            return list(
                zip(places.tolist(), (weights * length).tolist(), self.sections, strict=True)
            )
        points, interior, covered = [], self.sections[2], []
        for end, hinge in enumerate(self.hinge_lengths):
            for place, weight, in_hinge in _HINGES[self.kind]:
                share = abs(end - place * hinge / length)
                points.append((share, weight * hinge, self.sections[end] if in_hinge else interior))
            covered.append(hinge * sum(weight for _, weight, _ in _HINGES[self.kind]))
        between = length - sum(covered)
        for place in _rule("Legendre", 2)[0].tolist():
            points.append(((covered[0] + place * between) / length, between / 2, interior))
        return points
