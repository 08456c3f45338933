from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from quakefit.mechanics.materials.material import Material, State, TagOf, Trial, Words


@dataclass(frozen=True)
class ElasticPPGap(Material):
    """A gap in series with a bilinear spring that acts one way only, as a tendon or a stop does.

    Parameters
    ----------
    modulus, strength
        E and Fy. A negative strength makes it act in compression.
    gap
        The strain at which it engages.
    hardening
        eta: the stiffness after yield, as a share of `modulus`.
    damage
        Whether yielding widens the gap for good. Otherwise the slack is taken up on the way back.
    """

    name: ClassVar[str] = "ElasticPPGap"
    limits: ClassVar[str] = "a negative `eta`"

    modulus: float
    strength: float
    gap: float
    hardening: float = 0.0
    damage: bool = False

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        if len(words) == 5 and words[4] in ("damage", "Damage", "noDamage"):
            modulus, strength, gap, hardening = cls._numbers(words[:4])
            return cls(modulus, strength, gap, hardening, words[4] != "noDamage")
        return cls(*cls._numbers(words, (3, 4)))

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        words = super().opensees(tag_of)[:-1]
        return (*words, "damage") if self.damage else words

    def _check(self) -> None:
        self._require_positive("modulus")
        self._require(self.strength != 0, "strength must not be 0")
        self._require_share("hardening", below_one=True)

    @property
    def initial_tangent(self) -> float:
        return 0.0 if self.gap * self.strength > 0 else self.modulus

    @property
    def yield_strain(self) -> float:
        return abs(self.gap + self.strength / self.modulus)

    def start(self) -> State:
        return State(slack=0.0)

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        closure = strain - self.gap if self.gap else strain
        closure = closure if self.strength > 0 else -closure
        plastic = (closure - abs(self.strength) / self.modulus) * (1 - self.hardening)
        tangent = self.modulus * self.hardening if plastic > state.slack else self.modulus
        state.slack = max(plastic, state.slack)
        elastic = closure - state.slack
        if not self.damage:
            state.slack = closure if closure > 0 and elastic < 0 else state.slack
        stress = max(elastic, 0.0) * (self.modulus if self.strength > 0 else -self.modulus)
        return stress, 0.0 if elastic < 0 else tangent
