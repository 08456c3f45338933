from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from quakefit.mechanics.materials.backbone import Point, secant
from quakefit.mechanics.materials.concrete.kent_park import KentPark
from quakefit.mechanics.materials.material import State, TagOf, Trial


@dataclass(frozen=True)
class Concrete02(KentPark):
    """Yassin's concrete, with linear softening in tension and loops in compression.

    Every reloading line in compression points at one focus, on the initial tangent.

    Parameters
    ----------
    reloading
        lambda: the reloading slope at the crushing strain, as a share of the initial one. The
        parameters before it are those of `KentPark`.
    tensile_strength, tension_softening
        ft and Ets. By default they are a tenth of the strength, and of the secant to the peak.
    """

    name: ClassVar[str] = "Concrete02"
    counts: ClassVar[tuple[int, ...]] = (4, 7)

    reloading: float = 0.1
    tensile_strength: float | None = None
    tension_softening: float | None = None

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        words = super().opensees(tag_of)[:6]
        if (self.reloading, self.tensile_strength, self.tension_softening) == (0.1, None, None):
            return words[:5]
        return *words, *map(float, self._tension)

    def _check(self) -> None:
        super()._check()
        self._require_share("reloading", below_one=True)
        self._require(min(self._tension) >= 0, "ft and Ets must not be negative")
        self._require(self._focus.strain != 0, "lambda must not put the focus at the origin")

    @cached_property
    def _tension(self) -> tuple[float, float]:
        strength, softening = self.tensile_strength, self.tension_softening
        return (
            0.1 * abs(self.strength) if strength is None else strength,
            0.05 * self.initial_tangent if softening is None else softening,
        )

    @cached_property
    def _focus(self) -> Point:
        *_, crushed, crushing_strain = self._points
        modulus = self.initial_tangent
        stress = (crushed - self.reloading * modulus * crushing_strain) / (1 - self.reloading)
        return Point(stress / modulus, stress)

    def start(self) -> State:
        # Strain in tension counts from `plastic`. `opened` is the most that there has been.
        modulus = self.initial_tangent
        state = State(stress=0.0, least=0.0, plastic=0.0, slope=modulus)
        state.opened, state.tension_slope = self._tension[0] / modulus, modulus
        return state

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        modulus, opening = self.initial_tangent, strain - state.plastic
        if strain <= state.least:
            stress, tangent = self._envelope(strain)
            state.least, state.slope = strain, secant(self._focus, Point(strain, stress))
            state.plastic = strain - stress / state.slope
        elif opening <= 0:
            # Elastic, between the reloading line and one of half its slope.
            elastic, line = state.stress + modulus * step, state.slope * opening
            stress, tangent = (line, state.slope) if elastic < line else (elastic, modulus)
            if stress > 0.5 * line:
                stress, tangent = 0.5 * line, 0.5 * state.slope
        elif opening <= state.opened:
            stress, tangent = state.tension_slope * opening, state.tension_slope
        else:
            strength, softening = self._tension
            stress = max(strength - softening * (opening - strength / modulus), 0.0)
            tangent = -softening if stress > 0 else 0.0
            state.opened, state.tension_slope = opening, stress / opening
        state.stress = stress
        return stress, tangent
