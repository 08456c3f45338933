"""What a solver reads as it steps, and the named responses that come of it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import (
    BLOCK,
    COLLAPSED,
    FAILED,
    FINISHED,
    HISTORY_STEP,
    Analysis,
    Response,
)
from quakefit.mechanics.elements.element import Component
from quakefit.mechanics.model import Model

_AXES = ("_x", "_y")  # the first and the second horizontal direction
_BY_DIRECTION = ("roof_drift", "storey_drift", "floor_acceleration", "base_shear")


class Recorders:
    """Where each quantity sits in the vector that a solver samples. All are in SI.

    The first four groups have one part for each of the model's directions. Drifts are measured
    from the state under gravity, and floor accelerations are absolute. Base shear is the sum of
    the elements' forces on the supports, without Rayleigh damping, and has the sign of the drift.

    Attributes
    ----------
    channels
        The tag and component of each recorded element force and deformation.
    bases, tendons, yielding
        The tags of the elements behind `uplift`, `pt_force` and `ductility`.
    """

    def __init__(
        self,
        model: Model,
        analysis: Analysis,
        channels: list[tuple[int, Component]] | None = None,
    ) -> None:
        self.analysis, self.directions = analysis, len(model.directions)
        self.storeys = len(model.storey_heights)
        self.channels = _channels(model, analysis) if channels is None else channels
        elements = {} if model.scripted else model.elements
        self.bases, self.tendons, self.yielding = (
            [tag for tag, element in elements.items() if element.recorded == group]
            for group in ("uplift", "pt_force", "ductility")
        )
        sizes = [self.directions * size for size in (1, self.storeys, self.storeys, 1)]
        lists: tuple[list[Any], ...] = (
            self.bases,
            self.tendons,
            self.channels,
            self.channels,
            self.yielding,
        )
        sizes += [len(found) for found in lists]
        ends = list(accumulate(sizes))
        (
            self.roof_drift,
            self.storey_drift,
            self.floor_acceleration,
            self.base_shear,
            self.uplift,  # never below zero
            self.pt_force,
            self.element_force,
            self.element_deformation,
            self.ductility,  # a member's or a spring's deformation over that at yield
        ) = (slice(end - size, end) for size, end in zip(sizes, ends, strict=True))
        self.count = ends[-1]
        self.drifts = self.storey_drift.stop
        self.in_history = self.ductility.start

    def response(
        self,
        end_time: float,
        peak: np.ndarray,
        residual: np.ndarray | None,
        samples: np.ndarray | None = None,
        failure: str = "",
    ) -> Response:
        """A case that has ended.

        Parameters
        ----------
        peak
            The largest magnitude of each quantity so far.
        residual
            The level of each drift, or None if the case stopped early.
        samples
            [time, quantity], `HISTORY_STEP` apart from t = 0.
        failure
            Why the solver stopped. It is a collapse all the same if a drift shows one.
        """
        levels = np.full(self.drifts, np.nan) if residual is None else residual
        return self.responses([end_time], peak[None], levels[None], [samples], [failure])[0]

    def responses(
        self,
        end_times: Sequence[float],
        peak: np.ndarray,
        residual: np.ndarray,
        samples: Sequence[np.ndarray | None],
        failures: Sequence[str],
    ) -> list[Response]:
        """`response` for many cases, which are the first axis of each argument."""
        finite = np.isfinite(peak).all(axis=1).tolist()
        exceeded = (peak[:, self.storey_drift].max(axis=1) > self.analysis.collapse_drift).tolist()
        columns, found = self._peaks(peak.T, residual.T), []
        values = zip(*(v.tolist() if v.ndim == 1 else v.T for v in columns.values()), strict=True)
        lasting = [name for name in columns if name.startswith("residual")]
        for case, (time, failure, row) in enumerate(zip(end_times, failures, values, strict=True)):
            if not finite[case]:
                found.append(Response(FAILED, time, message=failure or "The response overflowed."))
                continue
            status = COLLAPSED if exceeded[case] else FAILED if failure else FINISHED
            peaks, histories = dict(zip(columns, row, strict=True)), {}
            for name in lasting if status != FINISHED else ():
                del peaks[name]
            if self.analysis.histories and (kept := samples[case]) is not None:
                histories = self.histories(kept[: int(time / HISTORY_STEP + 1e-6) + 1])
            found.append(
                Response(status, time, peaks, histories, "" if exceeded[case] else failure)
            )
        return found

    def collapsed(self, peak: np.ndarray) -> bool:
        return bool(peak[self.storey_drift].max() > self.analysis.collapse_drift)

    def _peaks(self, peak: np.ndarray, residual: np.ndarray) -> dict[str, np.ndarray]:
        """From [quantity, case]. In 3D each is by direction too; the plain name is the larger."""
        sized = {f"peak_{name}": self._by_direction(peak, name) for name in _BY_DIRECTION}
        for name in _BY_DIRECTION[:2]:
            sized[f"residual_{name}"] = abs(self._by_direction(residual, name))
        peaks = {name: values.max(axis=0) for name, values in sized.items()}
        for place, axis in enumerate(_AXES if self.directions > 1 else ()):
            peaks |= {name + axis: values[place] for name, values in sized.items()}
        for name, present in (("uplift", self.bases), ("pt_force", self.tendons)):
            if present:
                peaks[f"peak_{name}"] = peak[getattr(self, name)].max(axis=0)
        if self.yielding:
            peaks["peak_member_ductility"] = peak[self.ductility].max(axis=0)
            peaks["yielded_members"] = (peak[self.ductility] > 1).sum(axis=0, dtype=float)
        for name in ("element_force", "element_deformation") if self.channels else ():
            peaks[f"peak_{name}"] = peak[getattr(self, name)]
        return peaks

    def histories(self, samples: np.ndarray) -> dict[str, np.ndarray]:
        """From samples [time, quantity]. A 3D model's names end in their direction."""
        histories = {}
        for name in _BY_DIRECTION:
            values = self._by_direction(samples.T, name)
            for place, axis in enumerate(_AXES if self.directions > 1 else ("",)):
                histories[name + axis] = values[place].T
        for name, present in (("uplift", self.bases), ("pt_force", self.tendons)):
            if present:
                histories[name] = samples[:, getattr(self, name)].max(axis=1)
        for name in ("element_force", "element_deformation") if self.channels else ():
            histories[name] = samples[:, getattr(self, name)]
        return histories

    def names(self) -> tuple[list[str], list[str]]:
        """Those of a finished case's peaks, and of its histories."""
        blank = np.zeros(self.count)
        return list(self._peaks(blank, blank)), list(self.histories(blank[None]))

    def _by_direction(self, values: np.ndarray, name: str) -> np.ndarray:
        by_storey = (self.storeys,) if name in ("storey_drift", "floor_acceleration") else ()
        return values[getattr(self, name)].reshape(self.directions, *by_storey, *values.shape[1:])


def seconds(blocks: int) -> float:
    return round(int(blocks) * BLOCK, 6)


def _channels(model: Model, analysis: Analysis) -> list[tuple[int, Component]]:
    for tag in analysis.elements:
        if tag not in model.elements:
            raise InputError(f"elements: the model has no element {tag} whose forces can be read.")
    return [(tag, part) for tag in analysis.elements for part in model.elements[tag].components]
