import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

from quakefit.mechanics.materials.material import Material, State, TagOf, Trial, Words, Yielding

# The modulus outweighs the curvature of the hardening, so Newton's method needs no more than this
# after its first, linear step.
_CORRECTIONS = 2


@dataclass(frozen=True)
class UVCuniaxial(Yielding):
    """Updated Voce-Chaboche steel, with nonlinear isotropic and kinematic hardening.

    The yield stress and each backstress approach their limits exponentially with plastic strain.

    Parameters
    ----------
    modulus, strength
        E and fy.
    gain, gain_rate
        QInf and b: isotropic hardening.
    drop, drop_rate
        DInf and a: the fall of the yield stress that stands for the yield plateau.
    backstresses
        C and gamma of each.
    """

    name: ClassVar[str] = "UVCuniaxial"

    modulus: float
    strength: float
    gain: float
    gain_rate: float
    drop: float
    drop_rate: float
    backstresses: tuple[tuple[float, float], ...]

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, Material]) -> Self:
        count = int(cls._numbers(words[:7], (7,))[6])
        numbers = cls._numbers(words, (7 + 2 * count,))
        pairs = tuple(zip(numbers[7::2], numbers[8::2], strict=True))
        return cls(*numbers[:6], backstresses=pairs)  # type: ignore[misc]

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        first = self.modulus, self.strength, self.gain, self.gain_rate, self.drop, self.drop_rate
        pairs = sum(self.backstresses, ())
        return self.name, *map(float, first), len(self.backstresses), *map(float, pairs)

    def _check(self) -> None:
        self._require_positive("modulus", "strength")
        self._require(1 <= len(self.backstresses) <= 8, "there must be from 1 to 8 backstresses")
        sound = all(slope >= 0 and rate > 0 for slope, rate in self.backstresses)
        self._require(sound, "each gamma must be positive, and no C negative")
        self._require(min(self.gain_rate, self.drop_rate) >= 0, "no rate may be negative")
        self._require(self.strength + min(self.gain, 0) > self.drop, "drop must be under strength")
        steepest = self.drop * self.drop_rate - self.gain * self.gain_rate
        self._require(
            steepest < self.modulus, "the yield stress must fall more slowly than modulus"
        )

    @cached_property
    def _isotropic(self) -> tuple[tuple[float, float], ...]:
        terms = (self.gain, self.gain_rate), (-self.drop, self.drop_rate)
        return tuple((size, rate) for size, rate in terms if size and rate)

    @cached_property
    def _rates(self) -> tuple[float, ...]:
        return tuple(rate for _, rate in (*self.backstresses, *self._isotropic))

    @cached_property
    def _limits(self) -> tuple[float, ...]:
        return tuple(slope / rate for slope, rate in self.backstresses)

    def start(self) -> State:
        # `to_come` is what each isotropic term has yet to add.
        to_come = tuple(size for size, _ in self._isotropic)
        return State(stress=0.0, back=(0.0,) * len(self.backstresses), to_come=to_come)

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        state.stress += self.modulus * step
        relative = state.stress - sum(state.back)
        radius = self._last_strength - sum(state.to_come)
        if abs(relative) <= radius:
            return state.stress, self.modulus
        sign, count = math.copysign(1.0, relative), len(self._limits)
        gaps = [self._limits[k] - sign * state.back[k] for k in range(count)] + [*state.to_come]
        plastic, gaps, slope = self._flow(abs(relative) - radius, gaps)
        state.stress -= sign * self.modulus * plastic
        state.back = tuple([sign * (self._limits[k] - gaps[k]) for k in range(count)])
        state.to_come = tuple(gaps[count:])
        return state.stress, self.modulus * slope / (self.modulus + slope)

    @cached_property
    def _last_strength(self) -> float:
        return self.strength + sum(size for size, _ in self._isotropic)

    def _flow(self, excess: float, gaps: list[float]) -> tuple[float, list[float], float]:
        """Return to the yield surface. Each of `gaps` closes at its rate, and so hardens it.

        Gives the plastic strain, what is left of the gaps, and the plastic modulus.
        """
        terms, rates = range(len(gaps)), self._rates
        plastic = excess / (self.modulus + sum([rates[k] * gaps[k] for k in terms]))
        for _ in range(_CORRECTIONS):
            left = [gaps[k] * math.exp(-rates[k] * plastic) for k in terms]
            slope = sum([rates[k] * left[k] for k in terms])
            residual = excess - self.modulus * plastic - (sum(gaps) - sum(left))
            correction = residual / (self.modulus + slope)
            plastic += correction
        return plastic, [left[k] * (1 - rates[k] * correction) for k in terms], slope
