from dataclasses import dataclass
from typing import ClassVar

from quakefit.mechanics.materials.concrete.kent_park import KentPark
from quakefit.mechanics.materials.material import State, Trial


@dataclass(frozen=True)
class Concrete01(KentPark):
    """Concrete with no tension, which unloads along a line to Karsan and Jirsa's plastic strain."""

    name: ClassVar[str] = "Concrete01"

    def start(self) -> State:
        return State(least=0.0, plastic=0.0, slope=self.initial_tangent)

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        if strain > state.least:
            closure = strain - state.plastic
            return state.slope * min(closure, 0.0), state.slope if closure <= 0 else 0.0
        stress, tangent = self._envelope(strain)
        _, peak_strain, _, crushing_strain = self._points
        share = max(strain, crushing_strain) * (1 / peak_strain)
        plastic = share * (0.145 * share + 0.13) if share < 2 else 0.707 * (share - 2) + 0.834
        # Unloading is never stiffer than first loading.
        recovery = min(strain - plastic * peak_strain, stress * (1 / self.initial_tangent))
        state.least, state.plastic = strain, strain - recovery
        state.slope = stress / min(recovery, -1e-30)
        return stress, tangent
