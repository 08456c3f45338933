"""A wall as a cantilever of fibre strips, with a plastic hinge and a shear spring."""

import math
from itertools import pairwise

import numpy as np

from quakefit.mechanics.cantilever import Cantilever, Concrete, Rebar, Strip
from quakefit.walls.capacity import strength as equations
from quakefit.walls.wall import STEEL_MODULUS, Steel, Wall, descriptors

_MPA = 1e6
_RESIDUAL = 0.2  # the share of its strength that crushed concrete keeps
_CRUSHING = 2e-3  # unconfined concrete's crushing energy ÷ f'c, in metres
_CYCLIC_RUPTURE = 0.6  # the share of its strain at f_u at which a cycled bar breaks
_CRACKED_FLEXURE, _CRACKED_SHEAR = 0.35, 0.5  # stiffnesses, as shares of the gross section's
_CORE_STRIPS, _WEB_STRIPS = 5, 8  # in half of the section
_SHEAR_FACTOR = (
    1.15  # tested walls' shear strength over the equations', as the bundled model has it
)


def cantilever(wall: Wall) -> Cantilever:
    """The wall's model, from its base to the point of no moment."""
    hinge = _hinge_length(wall)
    return Cantilever(
        height=wall.shear_span,
        hinge_length=hinge,
        # The foundation confines the concrete just above it, which lifts the critical section.
        hinge_centre=min(0.4 * hinge, 0.12 * wall.length),
        base_stiffness=_CRACKED_FLEXURE * wall.modulus * wall.inertia / _penetration(wall),
        axial_load=wall.axial_load,
        strips=_strips(wall, hinge),
        shear=_shear_backbone(wall),
    )


def _hinge_length(wall: Wall) -> float:
    """Spread of yielding, tension shift and strain penetration (Priestley et al. 2007)."""
    steel = wall.boundary.steel
    spread = min(0.2 * (steel.fu / steel.fy - 1), 0.08) * wall.shear_span
    return min(spread + 0.1 * wall.length + _penetration(wall), wall.shear_span / 2)


def _penetration(wall: Wall) -> float:
    """The depth of foundation over which the bars stretch as they do at the base."""
    return 0.022 * wall.boundary.steel.fy / _MPA * wall.boundary.bar_diameter


def _strips(wall: Wall, hinge: float) -> tuple[Strip, ...]:
    end, cover = wall.boundary, wall.cover
    plain, core = _concrete(wall, hinge, wall.fc, 0.0), _concrete(wall, hinge, *_confinement(wall))
    unconfined = ((plain, 1.0),)
    end_bar = _rebar(end.steel, core, _stretch_to_buckle(wall))
    web_bar = _rebar(wall.vertical.steel, plain)

    core_length, inside = end.length - 2 * cover, 1 - 2 * cover / end.thickness
    skin = Strip(cover, end.thickness, unconfined, end_bar, 0.0)
    heart = Strip(
        core_length / _CORE_STRIPS,
        end.thickness,
        ((plain, 1 - inside), (core, inside)),
        end_bar,
        end.ratio * end.length / core_length,
    )
    # The web's strips are narrowest beside the boundary, where it crushes first.
    edges = (wall.web_length / 2 * np.linspace(0, 1, _WEB_STRIPS + 1) ** 1.4).tolist()
    web = [
        Strip(far - near, wall.thickness, unconfined, web_bar, wall.vertical.ratio)
        for near, far in pairwise(edges)
    ]
    half = [skin, *[heart] * _CORE_STRIPS, skin, *web]
    return (*half, *reversed(half))


def _confinement(wall: Wall) -> tuple[float, float]:
    """The core's strength (Mander), and the strain that its hoops add before it crushes."""
    end, hoops = wall.boundary, wall.hoops
    sides = (end.thickness - 2 * wall.cover, end.length - 2 * wall.cover)
    # Concrete arches between hoops, and in plan between the bars that they hold.
    clear = max(hoops.spacing - hoops.diameter, 0.0)
    between_hoops = math.prod(max(1 - clear / (2 * side), 0.0) for side in sides)
    ratio = _core_ratio(wall)
    pressure = min(0.7 * between_hoops * ratio * hoops.steel.fy / wall.fc, 0.3)
    strength = wall.fc * (2.254 * math.sqrt(1 + 7.94 * pressure) - 2 * pressure - 1.254)
    # The core can absorb about as much more energy as its hoops do before they break.
    return strength, 1.4 * 2 * ratio * hoops.steel.fy * hoops.steel.eu / strength


def _concrete(wall: Wall, hinge: float, strength: float, extra_strain: float) -> Concrete:
    # Softening is scaled so that the hinge absorbs the same crushing energy whatever its length.
    softening = _CRUSHING / ((1 + _RESIDUAL) / 2 * hinge)
    crushing = 2 * strength / wall.modulus + softening + extra_strain
    return Concrete(wall.modulus, strength, _RESIDUAL * strength, crushing, wall.ft)


def _rebar(steel: Steel, around: Concrete, stretch: float = math.inf) -> Rebar:
    """A bar that buckles once the concrete around it has crushed, and breaks by `stretch`."""
    yield_strain = steel.fy / STEEL_MODULUS
    slope = (steel.fu - steel.fy) / (steel.eu - yield_strain)
    hardening = min(max(slope / STEEL_MODULUS, 1e-4), 0.5)
    rupture = min(_CYCLIC_RUPTURE * steel.eu, stretch)
    return Rebar(STEEL_MODULUS, steel.fy, hardening, around.crushing_strain, rupture)


def _stretch_to_buckle(wall: Wall) -> float:
    """The tensile strain after which a boundary's bar buckles on reversal, and then breaks."""
    restraint = 700 * 2 * _core_ratio(wall) * wall.hoops.steel.fy / STEEL_MODULUS
    return max(0.03 + restraint - 0.1 * wall.axial_load_ratio, 0.01)


def _core_ratio(wall: Wall) -> float:
    """The hoops' ratio over the core, which is taken to be the same in both directions."""
    return wall.hoops.ratio / (1 - 2 * wall.cover / wall.boundary.thickness)


def _shear_backbone(wall: Wall) -> tuple[tuple[float, float], ...]:
    """The mean shear strength of the equations, on a curve like ASCE 41's."""
    area, span = wall.thickness * wall.length, wall.shear_span
    row = {name: np.array([value]) for name, value in descriptors(wall).items()}
    strength = _SHEAR_FACTOR * 1e3 * equations.mechanics(row, equations.ORDINARY).shear.item()
    cracking = 0.6 * strength
    elastic = cracking / (_CRACKED_SHEAR * 0.4 * wall.modulus * area / 1.2)
    points = (0.0, cracking), (0.0065, strength), (0.019, 0.2 * strength)
    return tuple(((elastic + strain) * span, force) for strain, force in points)
