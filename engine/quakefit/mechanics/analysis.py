"""What an analysis is asked to do and what it gives back, for every solver."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.model import Model
from quakefit.motions.record import Record

FINISHED, FAILED, COLLAPSED = "finished", "failed", "collapsed"
NO_CONVERGENCE = "No convergence"  # how the message of such a case starts
# Solvers advance in blocks of this many seconds, and check for collapse after each.
BLOCK = 0.1
HISTORY_STEP = 0.01
SOLVERS = ("auto", "native", "opensees")
_SHORTEST_TAIL = 5.0  # s
_PERIODS_IN_TAIL = 4
_MOST_STEPS = 1_000_000  # of a pushover

# One horizontal component, or one for each of a 3D model's directions.
Motion = Record | Sequence[Record]


def components(motion: Motion) -> tuple[Record, ...]:
    return (motion,) if isinstance(motion, Record) else tuple(motion)


def check_motions(model: Model, motions: Sequence[Motion]) -> None:
    for motion in motions:
        if not 0 < len(components(motion)) <= len(model.directions):
            raise InputError(
                f"A {model.dimensions}D model cannot take {len(components(motion))} components "
                "of ground motion at once."
            )


def check_pushover(
    model: Model, pattern: Sequence[float], drifts: Sequence[float] | None, increment: float
) -> None:
    if len(pattern) != (floors := len(model.storey_heights)) or not 0 < sum(pattern) < np.inf:
        raise InputError(f"pattern needs {floors} forces, one for each floor, with a positive sum.")
    if drifts is not None and not all(abs(drift) < 1 for drift in drifts):
        raise InputError(f"drifts are ratios, such as 0.02 for 2%, not {list(drifts)}.")
    if not 0 < increment < 1:
        raise InputError(f"increment must be a positive drift, such as 5e-5, not {increment!r}.")
    if drifts is not None and abs(np.diff(drifts, prepend=0)).sum() > _MOST_STEPS * increment:
        raise InputError(f"that is over {_MOST_STEPS:,} steps. Raise the increment.")


def pushover_path(drifts: Sequence[float] | None, increment: float) -> tuple[np.ndarray, float]:
    """The roof drift at each step, and the share of the peak load at which to stop, or 0."""
    turns, legs = [0.0, *([0.1] if drifts is None else drifts)], [np.zeros(0)]
    for start, end in pairwise(turns):
        legs.append(np.linspace(start, end, math.ceil(abs(end - start) / increment - 1e-9) + 1)[1:])
    return np.concatenate(legs), 0.5 if drifts is None else 0.0


@dataclass(frozen=True)
class Analysis:
    """The settings of a response-history analysis.

    Attributes
    ----------
    collapse_drift
        The storey drift at which a case stops, and counts as a collapse.
    free_vibration
        Seconds of still ground after the record. By default it lasts until the residual drift
        has settled, and histories keep its first 5 s.
    histories
        Whether to keep responses in time, every 0.01 s.
    opensees_step
        In place of `step`, for OpenSees alone.
    solver
        "auto", "native" or "opensees".
    step
        The longest step of Newmark's method, in s. A record's own step shortens it.
    elements
        The tags of elements whose forces and deformations are recorded.
    time_limit, echo
        The seconds after which a case in OpenSees is stopped, and whether its output is shown.
    """

    collapse_drift: float = 0.10
    free_vibration: float | None = None
    histories: bool = False
    opensees_step: float | None = None
    solver: str = "auto"
    step: float | None = None
    elements: tuple[int, ...] = ()
    time_limit: float | None = None
    echo: bool = False

    def __post_init__(self) -> None:
        if self.solver not in SOLVERS:
            raise InputError(f"solver is one of {', '.join(SOLVERS)}, not {self.solver!r}.")
        for name in ("collapse_drift", "opensees_step", "step"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(f"{name} must be positive, not {value!r}.")

    def newmark_step(self, model: Model, motion: Motion, opensees: bool = False) -> float:
        """The step, in s. A whole number of them make a `HISTORY_STEP`."""
        # Contact and impact need short steps, and only models built here are known to have them.
        usual = 0.005 if model.scripted else 0.001
        longest = (opensees and self.opensees_step) or self.step or usual
        longest = min([longest, *(record.dt for record in components(motion))])
        return HISTORY_STEP / math.ceil(HISTORY_STEP / longest - 1e-9)

    @property
    def tail_blocks(self) -> int:
        """Those of free vibration that histories keep."""
        seconds = _SHORTEST_TAIL if self.free_vibration is None else self.free_vibration
        return max(1, round(seconds / BLOCK))

    def first_window(self, period: float) -> int:
        """The blocks of free vibration that every case runs, for a first period in s."""
        if self.free_vibration is not None:
            return self.tail_blocks
        return max(self.tail_blocks, min(math.ceil(_PERIODS_IN_TAIL * period / BLOCK), 1200))

    def shaking_blocks(self, motion: Motion) -> int:
        if not isinstance(motion, Record):
            return max(map(self.shaking_blocks, motion))
        return math.ceil(len(motion.acc) * motion.dt / BLOCK - 1e-9)

    def blocks(self, motion: Motion) -> int:
        """Those that histories cover."""
        return self.shaking_blocks(motion) + self.tail_blocks

    def history_samples(self, motion: Motion) -> int:
        return self.blocks(motion) * round(BLOCK / HISTORY_STEP) + 1


@dataclass(frozen=True)
class Response:
    """One case, in SI. One that stopped early has its peaks so far, and no residual drift."""

    status: str
    end_time: float
    peaks: dict[str, np.ndarray | float] = field(default_factory=dict)
    histories: dict[str, np.ndarray] = field(default_factory=dict)
    message: str = ""


class Modes(NamedTuple):
    """Modes of vibration, from the longest period down.

    Attributes
    ----------
    periods
        [mode], in s.
    shapes
        [mode, direction, floor]: the floors' movement, with a largest magnitude of 1.
    participation
        [mode, direction]: the effective mass, as a share of all that the direction shakes.
    factors
        [mode, direction]: the participation factor Γ of each of `shapes`.
    """

    periods: np.ndarray
    shapes: np.ndarray
    participation: np.ndarray
    factors: np.ndarray

    @property
    def fundamental(self) -> int:
        """The mode with the most mass in the direction of shaking."""
        return int(self.participation[:, 0].argmax())

    @property
    def period(self) -> float:
        """T₁, that mode's period."""
        return float(self.periods[self.fundamental])


def modes_of(
    squares: np.ndarray, floors: np.ndarray, excitation: np.ndarray, masses: np.ndarray
) -> Modes:
    """From ω² [mode] and, for shapes of unit modal mass, the floors' movement [mode, direction,
    floor] and φᵀ·M·ι [mode, direction]. `masses` is ιᵀ·M·ι [direction]."""
    # Any mix of modes with one period is a mode. Take the mix that has all of the first direction.
    floors, excitation = floors.copy(), excitation.copy()
    distinct = np.flatnonzero(np.diff(squares) > 1e-6 * abs(squares[1:])) + 1
    edges = pairwise([0, *distinct.tolist(), len(squares)])
    for alike in (slice(start, end) for start, end in edges if end > start + 1):
        mix = np.linalg.qr(excitation[alike], "complete")[0].T
        floors[alike], excitation[alike] = (
            np.tensordot(mix, floors[alike], 1),
            mix @ excitation[alike],
        )
    flat = floors.reshape(len(floors), -1)
    largest = flat[np.arange(len(flat)), abs(flat).argmax(axis=1)]
    largest = np.where(largest == 0, 1.0, largest)
    with np.errstate(divide="ignore", invalid="ignore"):
        periods, shares = 2 * np.pi / np.sqrt(squares), np.nan_to_num(excitation**2 / masses)
    return Modes(periods, floors / largest[:, None, None], shares, excitation * largest[:, None])
