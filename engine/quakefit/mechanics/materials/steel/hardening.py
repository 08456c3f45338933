import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

from quakefit.mechanics.materials.material import Material, State, Trial, Words, Yielding
from quakefit.mechanics.unsupported import Unsupported


@dataclass(frozen=True)
class Hardening(Yielding):
    """Plasticity with linear isotropic and kinematic hardening.

    Parameters
    ----------
    modulus, strength
        E and sigmaY.
    isotropic, kinematic
        H_iso and H_kin: the stress that each adds for a unit of plastic strain.
    """

    name: ClassVar[str] = "Hardening"
    limits: ClassVar[str] = "`eta`; a negative `H_iso`"

    modulus: float
    strength: float
    isotropic: float
    kinematic: float

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        numbers = cls._numbers(words, (4, 5))
        if any(numbers[4:]):
            raise Unsupported("Hardening with a viscosity")
        return cls(*numbers[:4])

    def _check(self) -> None:
        self._require_positive("modulus", "strength")
        self._require(self.isotropic >= 0, "isotropic must not be negative")
        self._require(self.kinematic > -self.modulus, "kinematic must be above -modulus")

    def start(self) -> State:
        return State(plastic=0.0, radius=self.strength) if self.isotropic else State(plastic=0.0)

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        hardening = self.isotropic + self.kinematic
        relative = self.modulus * strain - (self.modulus + self.kinematic) * state.plastic
        excess = abs(relative) - (state.radius if self.isotropic else self.strength)
        flow = max(excess, 0.0) * (1 / (self.modulus + hardening))
        state.plastic += math.copysign(flow, relative)
        if self.isotropic:
            state.radius += self.isotropic * flow
        tangent = self.modulus * hardening / (self.modulus + hardening)
        return self.modulus * (strain - state.plastic), tangent if excess > 0 else self.modulus
