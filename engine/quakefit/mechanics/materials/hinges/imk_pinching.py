from dataclasses import dataclass
from typing import ClassVar

from quakefit.mechanics.materials.backbone import Point, secant
from quakefit.mechanics.materials.hinges.imk_peak_oriented import IMKPeakOriented
from quakefit.mechanics.materials.material import State


@dataclass(frozen=True)
class IMKPinching(IMKPeakOriented):
    """`IMKPeakOriented`, with loops that are pinched.

    Parameters
    ----------
    pinch_stress
        kappaF: the stress at the pinch, as a share of that on the direct line to the peak.
    pinch_strain
        kappaD: the pinch lies short of the peak's plastic strain by this share of it.
    """

    name: ClassVar[str] = "IMKPinching"
    limits: ClassVar[str] = "a `kappaF` of 0"

    pinch_stress: float
    pinch_strain: float

    def _check(self) -> None:
        super()._check()
        self._require_positive("pinch_stress")
        self._require_share("pinch_stress", "pinch_strain")

    def start(self) -> State:
        state = super().start()
        state.pinch = Point(0.0, 0.0)
        return state

    def _set_out(self, state: State, origin: Point) -> None:
        peak = state.ahead.peak
        strain = (1 - self.pinch_strain) * (peak.strain - peak.stress / state.stiffness)
        slope = self.pinch_stress * secant(origin, peak)
        state.pinch = Point(strain, slope * (strain - origin.strain))
        if origin.strain < strain:
            state.goal, state.slope = state.pinch, slope
        else:
            self._head_on(state, origin)

    def _resume(self, state: State) -> None:
        (peak, turn), pinch = state.ahead, state.pinch
        between = (
            turn.strain < pinch.strain < peak.strain and turn.stress < pinch.stress < peak.stress
        )
        below = secant(turn, pinch) < secant(turn, peak)
        self._head(state, turn, pinch if between and below else peak)
