"""The Ibarra-Medina-Krawinkler law with bilinear loops.

A step is elastic up to a limit: the backbone ahead, but no less than the residual strength.

- Unloading from the limit costs stiffness, and passing zero stress costs the backbone ahead.
- Once it has been on a residual plateau, the hinge unloads at half its first stiffness.
- A side fractures at its ultimate strain, or where it yields with no strength left. Its limit is
  then 0, and the other side's the residual strength. With both fractured, the hinge has failed.
"""

from dataclasses import dataclass
from typing import ClassVar

from quakefit.mechanics.materials.hinges.deterioration import Backbone, Side, bound, lesser
from quakefit.mechanics.materials.hinges.imk import IMK
from quakefit.mechanics.materials.material import State, amended


@dataclass(frozen=True)
class IMKBilin(IMK):
    """A steel hinge with bilinear loops and deterioration, whose two sides fracture separately.

    Parameters
    ----------
    stiffness_capacity
        Lamda_K. The parameters before it are those of `IMK`.
    strength_exponent, cap_exponent, stiffness_exponent
        c of each mode.
    rate, rate_negative
        D: the share of deterioration that each side takes.
    """

    name: ClassVar[str] = "IMKBilin"

    stiffness_capacity: float
    strength_exponent: float
    cap_exponent: float
    stiffness_exponent: float
    rate: float
    rate_negative: float

    def start(self) -> State:
        state = super().start()
        # `broken` is the direction of a side that has fractured. `worn` is 1 once either side has
        # been on its residual plateau.
        state.yielding, state.worn, state.broken = 1.0, 0.0, 0.0
        return state

    def _advance(self, state: State, strain: float, step: float) -> tuple[float, float]:
        turned = step * state.direction < 0
        if turned:
            self._mirror(state)
        side, here, move = self._side(state.direction), strain * state.direction, abs(step)
        last = state.stress
        if last <= 0 and move > 0:
            if state.yielding > 0 and (here <= move if last == 0 else turned):
                self._soften(state)
                state.stiffness = 0.5 * self.modulus if state.worn > 0 else state.stiffness
                state.yielding = 0.0
            crossing = last + state.stiffness * move >= 0
            if crossing and state.yielding == 0:
                self._deteriorate(state, side, here - move)
        elastic = last + state.stiffness * move
        limit, slope = bound(state.backbone, here)
        floored = limit <= side.residual or state.broken != 0
        if floored:
            limit, slope = 0.0 if state.broken == state.direction else side.residual, self._flat
        stress, tangent = lesser(elastic, state.stiffness, limit, slope)
        if limit < elastic:
            state.yielding, state.worn = 1.0, 1.0 if floored else state.worn
        if here >= side.ultimate or (floored and state.yielding > 0 and stress <= 0):
            state.failed = 1.0 if state.broken == -state.direction else state.failed
            state.broken, state.worn, stress, tangent = state.direction, 1.0, 0.0, self._flat
        state.work += 0.5 * (last + stress) * move
        state.stress = stress
        return (0.0, self._flat) if state.failed > 0 else (stress, tangent)

    def _deteriorate(self, state: State, side: Side, start: float) -> None:
        self._weaken(state, side, flattens=True)
        backbone = state.backbone
        if backbone.cap_stress < side.residual:
            state.backbone = Backbone(side.residual, 0.0, 0.0, side.residual, 0.0)
        else:
            # The hardening line may not pass under the residual strength on the way to the cap.
            run = backbone.cap - start - (side.residual - state.stress) / state.stiffness
            rise = backbone.cap_stress - side.residual
            if run > 0 and 0 < rise < backbone.hardening * run:
                state.backbone = amended(backbone, hardening=rise / run)
