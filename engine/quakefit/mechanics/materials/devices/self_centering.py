import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from quakefit.mechanics.materials.material import Material, State, TagOf, Trial, Words, Yielding
from quakefit.mechanics.unsupported import Unsupported


@dataclass(frozen=True)
class SelfCentering(Yielding):
    """The flag-shaped loop of a self-centering brace or joint.

    Parameters
    ----------
    modulus, activated_modulus
        k1 and k2: the stiffness before and after activation.
    strength
        sigAct: the stress at activation.
    dissipation
        beta: the flag's height, as a share of `strength`.
    ideal
        OpenSees misses the last step of recentring, so its next flag on that side opens up to one
        step early. The ideal flag does not, and is a little faster.
    """

    name: ClassVar[str] = "SelfCentering"
    limits: ClassVar[str] = "slip and bearing; `beta` over 1"

    modulus: float
    activated_modulus: float
    strength: float
    dissipation: float
    ideal: bool = False

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        numbers = cls._numbers(words, range(4, 8))
        if any(numbers[4:6]):
            raise Unsupported("SelfCentering with slip or bearing")
        return cls(*numbers[:4])

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        return super().opensees(tag_of)[:-1]

    def _check(self) -> None:
        self._require_positive("modulus", "strength")
        self._require(self.activated_modulus <= self.modulus, "k2 must be at most k1")
        self._require_share("dissipation")

    def start(self) -> State:
        return State(elastic=0.0) if self.ideal else State(opening=0.0, opening_negative=0.0)

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        outer, inner = self.yield_strain, self.yield_strain * (1 - self.dissipation)
        if self.ideal:
            out, back = min(max(strain, -outer), outer), min(max(strain, -inner), inner)
            unbounded = state.elastic + step
            state.elastic = elastic = min(max(unbounded, min(out, back)), max(out, back))
            stiff = elastic == unbounded or abs(strain) <= inner
        else:
            last = state.opening if strain > 0 else state.opening_negative
            opening = min(max(last, abs(strain) - outer), abs(strain) - inner)
            state.opening = opening if strain > inner else state.opening
            state.opening_negative = opening if strain < -inner else state.opening_negative
            elastic = strain - math.copysign(max(opening, 0.0), strain)
            stiff = opening == last or opening <= 0
        plastic = self.activated_modulus
        stress = plastic * strain + (self.modulus - plastic) * elastic
        return stress, self.modulus if stiff else plastic
