"""The Ibarra-Medina-Krawinkler laws that reload towards the furthest point reached.

`direction` is the sign of the stress. Loading goes along straight legs, each to a `goal`: the pinch
if there is one, the last reversal if it lies above the direct line, and the peak. The backbone
follows. Unloading is elastic, and may be retraced.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from quakefit.mechanics.materials.backbone import Point, secant
from quakefit.mechanics.materials.hinges.deterioration import Side, bound
from quakefit.mechanics.materials.hinges.imk import IMK
from quakefit.mechanics.materials.material import State


class _Memory(NamedTuple):
    peak: Point
    turn: Point


@dataclass(frozen=True)
class IMKPeakOriented(IMK):
    """A concrete hinge with peak-oriented loops and four modes of deterioration.

    Parameters
    ----------
    reloading_capacity, stiffness_capacity
        Lamda_A and Lamda_K. The parameters before them are those of `IMK`.
    strength_exponent, cap_exponent, reloading_exponent, stiffness_exponent
        c of each mode.
    rate, rate_negative
        D: the share of deterioration that each side takes.
    """

    name: ClassVar[str] = "IMKPeakOriented"

    reloading_capacity: float
    stiffness_capacity: float
    strength_exponent: float
    cap_exponent: float
    reloading_exponent: float
    stiffness_exponent: float
    rate: float
    rate_negative: float

    def _fresh(self, side: Side) -> _Memory:
        first_yield = Point(side.backbone.strength / self.modulus, side.backbone.strength)
        return _Memory(first_yield, first_yield)

    def start(self) -> State:
        state = super().start()
        state.unloading, state.goal, state.slope = 0.0, Point(0.0, 0.0), 0.0
        return state

    def _advance(self, state: State, strain: float, step: float) -> tuple[float, float]:
        here, move = strain * state.direction, step * state.direction
        if move < 0 and state.unloading == 0:
            turn = Point(here - move, state.stress)
            peak = turn if turn.strain > state.ahead.peak.strain else state.ahead.peak
            state.ahead, state.unloading = _Memory(peak, turn), 1.0
            self._soften(state)
        stress, tangent = state.stress + state.stiffness * move, state.stiffness
        if state.unloading > 0:
            if stress <= 0:
                self._mirror(state)
                here, move = -here, -move
                self._deteriorate(state)
                self._set_out(state, Point(here - move - state.stress / state.stiffness, 0.0))
                state.unloading = 0.0
            elif here > state.ahead.turn.strain:
                self._resume(state)
                state.unloading = 0.0
        side = self._side(state.direction)
        if state.unloading == 0:
            stress, tangent = self._load(state, side, here)
        state.failed = 1.0 if here >= side.ultimate else state.failed
        state.work += 0.5 * (state.stress + stress) * move
        state.stress = stress
        return (0.0, self._flat) if state.failed > 0 else (stress, tangent)

    def _load(self, state: State, side: Side, here: float) -> tuple[float, float]:
        if here > state.ahead.peak.strain:
            stress, tangent = bound(state.backbone, here)
            level = here > state.backbone.cap and stress < side.residual
            state.failed = 1.0 if level and side.residual == 0 else state.failed
            return (side.residual, self._flat) if level else (stress, tangent)
        if here > state.goal.strain:
            self._head_on(state, state.goal)
            if here > state.goal.strain:
                self._head(state, state.goal, state.ahead.peak)
        return state.goal.stress + (here - state.goal.strain) * state.slope, state.slope

    def _deteriorate(self, state: State) -> None:
        side = self._side(state.direction)
        growth = 1 + self._excursion_loss(state, side, "reloading")
        self._weaken(state, side, flattens=False)
        reach = state.ahead.peak.strain * growth
        elastic = reach * self.modulus
        stress = elastic if elastic < state.backbone.strength else bound(state.backbone, reach)[0]
        state.ahead = _Memory(Point(reach, max(stress, side.residual)), state.ahead.turn)
        state.failed = 1.0 if state.ahead.peak.stress == 0 else state.failed

    def _head(self, state: State, start: Point, goal: Point) -> None:
        state.goal, state.slope = goal, secant(start, goal)

    def _head_on(self, state: State, start: Point) -> None:
        """Head for the last reversal if it lies above the line to the peak, or else the peak."""
        peak, turn = state.ahead
        between = start.strain < turn.strain and start.stress < turn.stress < peak.stress
        above = secant(start, turn) > secant(start, peak)
        self._head(state, start, turn if between and above else peak)

    def _set_out(self, state: State, origin: Point) -> None:
        """Choose the first leg from zero stress."""
        self._head_on(state, origin)

    def _resume(self, state: State) -> None:
        """Choose the leg from the last reversal, once unloading has been retraced."""
        self._head(state, state.ahead.turn, state.ahead.peak)
