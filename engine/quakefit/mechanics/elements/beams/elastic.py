from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from quakefit.mechanics.commands import Definitions, Words
from quakefit.mechanics.elements.beams.beam import Beam
from quakefit.mechanics.elements.beams.geometry import Geometry
from quakefit.mechanics.elements.beams.sections import ElasticPart
from quakefit.mechanics.elements.element import Channel, Site
from quakefit.mechanics.unsupported import Unsupported


@dataclass(frozen=True)
class ElasticBeamColumn(Beam):
    """An Euler-Bernoulli member.

    Parameters
    ----------
    rigidities
        EA and EIz; in 3D, then EIy and GJ.
    factors
        The moments at the first end, at the second, and across, for a rotation of L / EI.
    releases
        Of the moments about z and about y: 1 at the first end, 2 at the second, 3 at both.
    """

    names: ClassVar[tuple[str, ...]] = ("elasticBeamColumn", "elasticBeam")

    rigidities: tuple[float, ...]
    factors: tuple[float, ...] = (4.0, 4.0, 2.0)
    releases: tuple[int, int] = (0, 0)

    @classmethod
    def from_opensees(cls, words: Words, defined: Definitions) -> Self:
        start, end, *values, transformation = words.take(4, 6 if defined.dimensions == 2 else 9)
        rigidities: tuple[float, ...]
        if len(values) == 3:
            rigidities = values[1] * values[0], values[1] * values[2]
        elif len(values) == 6:
            area, modulus, shear_modulus, torsion, about_y, about_z = values
            rigidities = (*(modulus * v for v in (area, about_z, about_y)), shear_modulus * torsion)
        else:
            parts = defined.sections[values[0]]
            found = {p.codes[0]: p.rigidity for p in parts if isinstance(p, ElasticPart)}
            codes = ("P", "Mz", "My", "T")[: 2 * defined.dimensions - 2]
            if len(found) < len(parts) or set(found) != set(codes):
                raise Unsupported(f"{words.name} with a section that is not a plain elastic one")
            rigidities = tuple(found[code] for code in codes)
        flags = ("-release", None) if defined.dimensions == 2 else ("-releasez", "-releasey")
        about_z, about_y = (int(words.number(flag)) if flag else 0 for flag in flags)
        return cls(
            (start, end),
            defined.transformations[transformation],
            rigidities,
            releases=(about_z, about_y),
            **cls._options(words, defined),
        )

    def assemble(self, site: Site) -> list[Channel]:
        geometry = self._placed(site)
        stiffness, fixed_end = self.basic(geometry)
        return geometry.member(stiffness, fixed_end=fixed_end)

    def basic(self, geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
        """Its basic stiffness, and the basic forces that its load adds."""
        (first, second, across), stiffness = self.factors, np.zeros((geometry.size,) * 2)
        stiffness[0, 0], fixed_end = self.rigidities[0], np.array(self._fixed_end(geometry.length))
        if geometry.size > 3:
            stiffness[5, 5] = self.rigidities[3]
        for plane, rigidity in enumerate(self.rigidities[1:3]):
            span = slice(1 + 2 * plane, 3 + 2 * plane)
            stiffness[span, span] = rigidity * np.array([[first, across], [across, second]])
            for end in (0, 1):
                if self.releases[plane] >> end & 1:
                    pivot = span.start + end
                    carried = stiffness[:, pivot] / stiffness[pivot, pivot]
                    fixed_end -= carried * fixed_end[pivot]
                    stiffness -= np.outer(carried, stiffness[pivot])
        return stiffness / geometry.length, fixed_end


@dataclass(frozen=True)
class ModifiedElasticBeam(ElasticBeamColumn):
    """An elastic member whose end stiffnesses make up for stiff springs in series with it."""

    names: ClassVar[tuple[str, ...]] = ("ModElasticBeam2d", "modElasticBeam2d")

    @classmethod
    def from_opensees(cls, words: Words, defined: Definitions) -> Self:
        start, end, area, modulus, inertia, *factors, transformation = words.take(9)
        return cls(
            (start, end),
            defined.transformations[transformation],
            (modulus * area, modulus * inertia),
            tuple(factors),
            **cls._options(words, defined),
        )
