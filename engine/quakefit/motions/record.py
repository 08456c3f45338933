"""One channel of ground acceleration."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quakefit.base.errors import InputError

Floats = NDArray[np.float64]
UNCORRECTED, BOREHOLE = "uncorrected", "borehole"


@dataclass(frozen=True, eq=False)
class Record:
    """One channel of acceleration, sampled evenly from time 0.

    Parameters
    ----------
    name : str
    acc : array_like, shape (samples,)
        In m/s².
    dt : float
        The time step in s.
    recording : str, optional
        Shared by the components of one recording and all their scaled copies. Pairs are taken from
        it, and a train/test split keeps it together. The default is `name`.
    vertical : bool
    magnitude, distance : float, optional
        Of the earthquake, and from its source in m.
    variant : str
        "uncorrected" or "borehole" where a header says so: a recording may have such channels
        beside its usual ones.
    location : str
        The sensor's place, where the file gives it, such as "Roof: Center".
    ground : bool
        False for a sensor on a roof, floor, deck or dam, which records a structure's response.
    identified : bool
        False for one of several columns whose headings do not say what they are.

    Examples
    --------
    >>> Record("pulse", [0.0, 2.0, 0.0], dt=0.5).duration
    1.0
    """

    name: str
    acc: Floats
    dt: float
    recording: str = ""
    vertical: bool = False
    magnitude: float = math.nan
    distance: float = math.nan  # from the source, in m
    variant: str = ""
    location: str = ""
    ground: bool = True
    identified: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "recording", self.recording or self.name)
        try:
            object.__setattr__(self, "acc", checked_history(self.acc))
            object.__setattr__(self, "dt", checked_step(self.dt))
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    @property
    def npts(self) -> int:
        return len(self.acc)

    @property
    def duration(self) -> float:
        """Seconds from the first sample to the last."""
        return (self.npts - 1) * self.dt


def components_of(acc: ArrayLike, dt: float) -> tuple[Record, ...]:
    """The records in an array of one component, or of two as its rows."""
    rows = np.atleast_2d(checked_numbers(acc, "acc"))
    if len(rows) > 2:
        raise InputError(f"acc must be one component or two rows, but its shape is {rows.shape}.")
    return tuple(Record("the motion", row, dt) for row in rows)


def checked_numbers(values: ArrayLike, name: str) -> Floats:
    """Finite float64 values in the one memory layout that kernels are compiled for."""
    try:
        numbers = np.require(values, np.float64, ["C", "W", "E"])
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers.") from None
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} must be finite, with no NaN or infinity.")
    return numbers


def checked_history(acc: ArrayLike) -> Floats:
    history = checked_numbers(acc, "acc")
    if history.ndim != 1 or len(history) < 2:
        raise InputError(
            f"acc must be one channel of two or more samples, but its shape is {history.shape}."
        )
    return history


def checked_step(dt: float) -> float:
    try:
        if 0 < dt < math.inf:
            return float(dt)
    except (TypeError, ValueError):
        pass
    raise InputError(f"dt must be a positive number of seconds, such as 0.01, not {dt!r}.")


def peer_recording(sequence_number: int) -> str:
    """The `recording` of a PEER record sequence number, alike for bundled and users' records."""
    return f"RSN{sequence_number}"
