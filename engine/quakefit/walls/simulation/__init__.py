"""A wall's simulated cyclic test: its loading, and the history that results."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED
from quakefit.mechanics.opensees import cycling, solver
from quakefit.mechanics.opensees.cycling import SPENT, Ending
from quakefit.walls.simulation.model import cantilever
from quakefit.walls.wall import Wall

MOST_POINTS = 1500
_NEW_STEP = 2.5e-4  # the drift of a step beyond any reached before
_STEPS_BACK = 20  # steps from a reversal to the farthest point reached on the other side


@dataclass(frozen=True)
class Protocol:
    """`cycles` full cycles at each of `drifts` in turn, each with its positive half first.

    Parameters
    ----------
    drifts : tuple of float
        Ratios, such as 0.02 for 2%. By default there are 19, from 0.1% to 5%.
    cycles : int, default 1

    Examples
    --------
    >>> float(Protocol((0.005, 0.01), cycles=2).path().max())
    0.01
    """

    drifts: tuple[float, ...] = (
        *(0.001, 0.002, 0.0035, 0.005, 0.0065, 0.008, 0.01, 0.012, 0.014, 0.016, 0.018, 0.02),
        *(0.0225, 0.025, 0.0275, 0.03, 0.035, 0.04, 0.05),
    )
    cycles: int = 1

    def __post_init__(self) -> None:
        drifts = tuple(self.drifts)
        if not drifts or not all(isinstance(d, Real) and 0 < float(d) <= 0.2 for d in drifts):
            raise InputError(
                f"drifts are ratios above 0 and up to 0.2, such as 0.02 for 2%, not {list(drifts)}."
            )
        if not isinstance(self.cycles, Integral) or self.cycles < 1:
            raise InputError(f"cycles must be a whole number, 1 or more, not {self.cycles!r}.")
        object.__setattr__(self, "drifts", tuple(map(float, drifts)))

    def path(self) -> np.ndarray:
        """The drift at each step, from rest. Steps are short where they trace the envelope."""
        legs, reach = [np.zeros(1)], 0.0
        for drift in np.repeat(self.drifts, self.cycles):
            known = min(reach, drift)
            onward = np.linspace(known, drift, math.ceil((drift - known) / _NEW_STEP - 1e-9) + 1)
            for side in (1, -1):
                if legs[-1][-1] != side * known:
                    legs.append(np.linspace(legs[-1][-1], side * known, _STEPS_BACK + 1)[1:])
                if drift > known:
                    legs.append(side * onward[1:])
            reach = max(reach, drift)
        return np.concatenate([*legs, np.linspace(legs[-1][-1], 0, _STEPS_BACK // 2 + 1)[1:]])


class History(NamedTuple):
    status: str
    disp: np.ndarray  # m
    force: np.ndarray  # N
    message: str


_ENDINGS = {
    Ending.PATH_DONE: (FINISHED, "Reached the end of the protocol."),
    Ending.STRENGTH_LOST: (
        FINISHED,
        f"Fell to {SPENT:.0%} of its strength at a drift of {{drift:.2%}}.",
    ),
    Ending.AXIAL_LOAD_LOST: (FINISHED, "Lost its axial load at a drift of {drift:.2%}."),
    Ending.CRUSHED_AT_REST: (COLLAPSED, "Cannot carry its axial load."),
    Ending.NO_CONVERGENCE: (FAILED, "No convergence at a drift of {drift:.2%}."),
}


def cycle_wall(wall: Wall, protocol: Protocol, watch: solver.Watch = solver.UNWATCHED) -> History:
    """Cycle a wall in OpenSees, up to its failure. A crash is a failed test, not an error.

    Parameters
    ----------
    wall : Wall
        From `quakefit.walls.database`, or from `wall_from_columns`.
    protocol : Protocol
        The drift ratios to which it is cycled.

    Returns
    -------
    History
        The status, the top's displacements (m), the lateral forces (N) and a message.

    Examples
    --------
    >>> from quakefit.walls.database import base_walls
    >>> cycle_wall(base_walls()["WSH3"], Protocol((0.002,))).status
    'finished'
    """
    drifts = protocol.path()
    sways = (drifts * wall.shear_span).tolist()
    try:
        (ending, forces), log = solver.in_child(cycling.cycle, cantilever(wall), sways, watch=watch)
    except solver.OpenSeesError as error:
        return History(FAILED, np.empty(0), np.empty(0), str(error))
    drifts = drifts[: len(forces)]
    status, message = _ENDINGS[ending]
    message = message.format(drift=drifts[-1] if forces else 0.0)
    kept = _thinned(drifts)
    return History(
        status,
        drifts[kept] * wall.drift_height,
        np.array(forces)[kept],
        f"{message} {log}" if status == FAILED else message,
    )


def _thinned(drifts: np.ndarray) -> np.ndarray:
    """Indices of at most `MOST_POINTS` steps, unless there are more reversals than that."""
    if len(drifts) <= MOST_POINTS:
        return np.arange(len(drifts))
    turns = np.flatnonzero(np.diff(np.sign(np.diff(drifts)))) + 1
    even = np.linspace(0, len(drifts) - 1, max(MOST_POINTS - len(turns), 2))
    return np.union1d(turns, even.round().astype(int))
