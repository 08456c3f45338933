"""Sections, each as parts that deform independently: elastic ones, materials, and fibres.

A part's `codes` name its forces as OpenSees does: P, Mz, My, Vy, Vz and T.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quakefit.mechanics.commands import Definitions, Words
from quakefit.mechanics.elements.beams.algebra import added, dot, plus
from quakefit.mechanics.elements.element import Block, Memory, Site, Values, uniaxial
from quakefit.mechanics.materials import Material, State
from quakefit.mechanics.unsupported import Unsupported

CODES = ("P", "Mz", "My", "Vy", "Vz", "T")


@dataclass(frozen=True)
class Part:
    codes: tuple[str, ...]

    @property
    def initial_tangent(self) -> np.ndarray:
        raise NotImplementedError

    def block(self) -> Block:
        """For one integration point. An element sets `deformation` and `step`, and zeroes `force`
        and `tangent`. It then has the part `respond`."""
        vector, matrix = (len(self.codes),), (len(self.codes),) * 2
        return Block(deformation=vector, step=vector, rate=vector, force=vector, tangent=matrix)

    def respond(self, site: Site, block: Block) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class ElasticPart(Part):
    rigidity: float

    @property
    def initial_tangent(self) -> np.ndarray:
        return np.array([[self.rigidity]], float)


@dataclass(frozen=True)
class MaterialPart(Part):
    material: Material

    @property
    def initial_tangent(self) -> np.ndarray:
        return np.array([[self.material.initial_tangent]], float)

    def respond(self, site: Site, block: Block) -> None:
        site.run(uniaxial, block, self.material, Memory(self.material.start()))


@dataclass(frozen=True)
class FibrePart(Part):
    """Each fibre is its material, y, z and area. Strains are taken from the area's centroid."""

    fibres: tuple[tuple[Material, float, float, float], ...]
    centred: bool = True

    @cached_property
    def _groups(self) -> dict[Material, np.ndarray]:
        """By material, [fibre, (area, then the strain for a unit of each curvature)]. Fibres that
        would always have the same strain, as those at one depth have in 2D, are merged."""
        places = np.array([fibre[1:] for fibre in self.fibres], float)
        areas = places[:, 2]
        centroid = areas @ places[:, :2] / areas.sum() if self.centred else 0.0
        levers = ((places[:, :2] - centroid) * (-1, 1))[:, : len(self.codes) - 1]
        rounded = (levers / (abs(levers).max() or 1.0)).round(9) + 0.0
        merged: dict[Material, dict[Any, np.ndarray]] = {}
        for (material, *_), area, lever, key in zip(
            self.fibres, areas, levers, map(tuple, rounded), strict=True
        ):
            merged.setdefault(material, {}).setdefault(key, np.array([0.0, *lever]))[0] += area
        return {material: np.array(list(rows.values())) for material, rows in merged.items()}

    @cached_property
    def initial_tangent(self) -> np.ndarray:
        tangent = np.zeros((len(self.codes),) * 2)
        for material, rows in self._groups.items():
            strains = np.column_stack([np.ones(len(rows)), rows[:, 1:]])
            tangent += strains.T @ (strains * rows[:, :1]) * material.initial_tangent
        return tangent

    def respond(self, site: Site, block: Block) -> None:
        for material, rows in self._groups.items():
            site.run(_fibre, block, material, Memory(material.start()), Values(rows, each=True))


def _fibre(section: Any, material: Material, state: State, fibre: Any) -> None:
    area, levers = fibre[0], fibre[1:]
    strain = section.deformation[0] + dot(levers, section.deformation[1:])
    result = material.trial(state, strain, section.step[0] + dot(levers, section.step[1:]), 0.0)
    force, stiffness = result[0] * area, result[1] * area
    section.force = plus(section.force, [force, *[force * lever for lever in levers]])
    first = [stiffness, *[stiffness * lever for lever in levers]]
    rows = [first, *[[part * lever for part in first] for lever in levers]]
    section.tangent = added(section.tangent, rows)


Section = tuple[Part, ...]


def part_of(material: Material, code: str) -> Part:
    if code not in CODES or material.viscosity:
        raise Unsupported(f"a section of {material.name} for {code}")
    if material.linear:
        return ElasticPart((code,), material.initial_tangent)
    return MaterialPart((code,), material)


def read_section(kind: str, words: Words, defined: Definitions) -> Section:
    """Any but a fibre section, which later commands fill."""
    if kind == "Elastic":
        modulus, area, about_z, *more = words.take(*((3, 5) if defined.dimensions == 2 else (6, 8)))
        rigidities = {"P": modulus * area, "Mz": modulus * about_z}
        if defined.dimensions == 3:
            about_y, shear_modulus, torsion, *shares = more
            rigidities |= {"My": modulus * about_y, "T": shear_modulus * torsion}
        else:
            shear_modulus, *shares = more or [0.0]
        for code, share in zip(("Vy", "Vz"), shares, strict=False):
            rigidities[code] = shear_modulus * area * share
        return tuple(ElasticPart((code,), rigidity) for code, rigidity in rigidities.items())
    if kind not in ("Aggregator", "Uniaxial", "Generic1D", "Generic1d"):
        raise Unsupported(f"section {kind}")
    inner = words.option("-section", counts=(1,))
    pairs = zip(words.numbers[::2], words.numbers[1::2], strict=True)
    parts = tuple(part_of(defined.materials[tag], code) for tag, code in pairs)
    return (defined.sections[inner[0]] if inner else ()) + parts
