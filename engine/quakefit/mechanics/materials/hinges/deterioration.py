"""What the Ibarra-Medina-Krawinkler laws share: a capped backbone that deteriorates with energy.

Ibarra, Medina and Krawinkler (2005) take from a property, after each excursion, the share

    beta = (energy of the excursion / energy capacity that is left) ** c.

The rules are written for the positive side. The state is kept in the mirror image that makes
`direction` positive, with the side ahead and the side behind.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from quakefit.mechanics.materials.backbone import FLAT, facing
from quakefit.mechanics.materials.material import Material, State, Trial


class Backbone(NamedTuple):
    """It hardens up to the cap, and softens after it."""

    strength: float
    hardening: float
    cap: float
    cap_stress: float
    softening: float


class Side(NamedTuple):
    """One direction's parameters, all as for the positive one."""

    backbone: Backbone
    residual: float
    ultimate: float
    rate: float  # D: the share of beta that this side takes


def capped(
    modulus: float, strength: float, hardening: float, intercept: float, softening: float
) -> Backbone:
    """The backbone whose softening line has the stress `intercept` at zero strain."""
    lower = strength * (1 - hardening * (1 / modulus))
    cap = (intercept - lower) / (hardening - softening) if hardening > softening else 0.0
    return Backbone(strength, hardening, cap, lower + hardening * cap, softening)


def bound(backbone: Backbone, strain: float) -> tuple[float, float]:
    """The stress and slope of the hardening or the softening line."""
    slope = backbone.softening if strain > backbone.cap else backbone.hardening
    return backbone.cap_stress + (strain - backbone.cap) * slope, slope


def lesser(elastic: float, stiffness: float, limit: float, slope: float) -> tuple[float, float]:
    """The stress and tangent of a step that is elastic up to a limit."""
    return (limit, slope) if limit <= elastic else (elastic, stiffness)


def beta(excursion: float, left: float, exponent: float) -> float:
    share = excursion / (left if left != 0 else 1e-30)
    return share if exponent == 1 else max(share, 0.0) ** exponent


def recoverable(state: State) -> float:
    """The energy that unloading would give back."""
    return 0.5 * state.stress * state.stress / state.stiffness


@dataclass(frozen=True)
class Deteriorating(Material):
    """Most hinges of a frame never yield, so until one does its state is left untouched."""

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        raise NotImplementedError

    def _fresh(self, side: Side) -> Any:
        """What the law remembers of a side, besides its backbone, at first."""
        return ()

    def _advance(self, state: State, strain: float, step: float) -> tuple[float, float]:
        """Update `stress` and `work`, and give the mirrored stress and the tangent."""
        raise NotImplementedError

    @property
    def yield_strain(self) -> float:
        return self._sides[0].backbone.strength / self.initial_tangent

    @property
    def _flat(self) -> float:
        return FLAT * self.initial_tangent

    def start(self) -> State:
        # `work` is all that has been done, and `spent` its value when the last excursion ended.
        state = State(direction=0.0, stress=0.0, work=0.0, spent=0.0, failed=0.0)
        state.stiffness = self.initial_tangent
        state.backbone, state.backbone_behind = (side.backbone for side in self._sides)
        state.ahead, state.behind = map(self._fresh, self._sides)
        return state

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        modulus = self.initial_tangent
        least = -self._sides[1].backbone.strength / modulus
        if state.direction == 0 and least <= strain <= self.yield_strain:
            return modulus * strain, modulus
        if state.direction == 0:
            state.direction, state.stress = 1.0, modulus * (strain - step)
            state.work = 0.5 * state.stress * (strain - step)
            if strain < 0:
                self._mirror(state)
        if state.failed > 0:
            return 0.0, self._flat
        stress, tangent = self._advance(state, strain, step)
        return stress * state.direction, tangent

    def _side(self, direction: float) -> Side:
        return facing(direction, self._sides[0], self._sides[1])

    def _mirror(self, state: State) -> None:
        state.direction, state.stress = -state.direction, -state.stress
        state.backbone, state.backbone_behind = state.backbone_behind, state.backbone
        state.ahead, state.behind = state.behind, state.ahead
