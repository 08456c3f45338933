from dataclasses import dataclass
from typing import ClassVar

from quakefit.mechanics.materials.material import State, Trial, Yielding


@dataclass(frozen=True)
class Steel01(Yielding):
    """Bilinear, with kinematic hardening and optional isotropic hardening.

    It is a linear spring beside an elastic-perfectly-plastic one.

    Parameters
    ----------
    strength, modulus
        Fy and E0.
    hardening
        b: the stiffness after yield, as a share of `modulus`.
    a1, a2
        The yield stress in compression grows by the share `a1` once the strain has ranged over
        2 · `a2` yield strains, and as the range's power 0.8.
    a3, a4
        The same in tension.
    """

    name: ClassVar[str] = "Steel01"
    counts: ClassVar[tuple[int, ...]] = (3, 7)

    strength: float
    modulus: float
    hardening: float
    a1: float = 0.0
    a2: float = 55.0
    a3: float = 0.0
    a4: float = 55.0

    def _check(self) -> None:
        self._require_positive("strength", "modulus", "a2", "a4")
        self._require(self.hardening <= 1, "hardening must be at most 1")
        self._require(min(self.a1, self.a3) >= 0, "a1 and a3 must not be negative")

    def start(self) -> State:
        if not (self.a1 or self.a3):
            return State(elastic=0.0)
        limit = self.yield_strain
        return State(elastic=0.0, lower=-limit, upper=limit, least=0.0, most=0.0, direction=0.0)

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        unbounded = state.elastic + step
        if self.a1 or self.a3:
            state.elastic = min(max(unbounded, state.lower), state.upper)
            self._harden(state, strain - step, step)
        else:
            state.elastic = min(max(unbounded, -self.yield_strain), self.yield_strain)
        plastic = self.modulus * self.hardening
        stress = plastic * strain + (self.modulus - plastic) * state.elastic
        return stress, self.modulus if state.elastic == unbounded else plastic

    def _harden(self, state: State, last: float, step: float) -> None:
        """A reversal widens the limit ahead, with effect from the next step."""
        if step * state.direction < 0:
            state.least, state.most = min(state.least, last), max(state.most, last)
            growth = ((state.most - state.least) * (0.5 / self.yield_strain)) ** 0.8
            if step < 0:
                state.lower = -self.yield_strain * (1 + growth * (self.a1 / self.a2**0.8))
            else:
                state.upper = self.yield_strain * (1 + growth * (self.a3 / self.a4**0.8))
        state.direction = 1.0 if step > 0 else -1.0 if step < 0 else state.direction
