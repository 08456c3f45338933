"""What a campaign's analyses will cost, from a few of them run here."""

import math
import time

import numpy as np

from quakefit.base.names import counted, duration_text
from quakefit.campaigns.studies.study import Study
from quakefit.mechanics.analysis import FAILED
from quakefit.mechanics.opensees.solver import Watch

_TRIAL, _LONGEST_CASE = 4.0, 60.0  # seconds
_MOST_STRUCTURES = 12


def cost_lines(study: Study, pending: np.ndarray) -> list[str]:
    """`pending` is the number of analyses to come for each structure and record."""
    size = sum(
        math.prod(study.sizes[dim] for dim in variable.dims)
        * (1 if variable.dtype == "str" else np.dtype(variable.dtype).itemsize)
        for variable in study.variables.values()
        if set(variable.dims) <= set(study.sizes)
    )
    disk = f"Disk: up to about {_size_text(size + 200e3)}."
    return [*([_time_line(study, pending)] if pending.any() else []), disk]


def _time_line(study: Study, pending: np.ndarray) -> str:
    random, rows = np.random.default_rng(0), np.flatnonzero(pending.any(axis=1))
    watch = Watch(min(_LONGEST_CASE, study.job.time_limit))
    seconds, cases, faults = 0.0, 0, []
    for row in np.resize(random.permutation(rows), min(_MOST_STRUCTURES, pending.sum())):
        chosen, columns = (
            np.zeros_like(pending, bool),
            random.permutation(np.flatnonzero(pending[row])),
        )
        # Neighbours, which share a task as they will in the run.
        near = columns[np.argsort(abs(columns - columns[0]), kind="stable")]
        chosen[row, near[: math.ceil(study.batch(row) / 2)]] = True
        for call in study.tasks(chosen, watch):
            if study.batch(row) > 1:
                study.step(*call)  # compiles
            start = time.monotonic()
            values = study.step(*call).values
            seconds, cases = seconds + time.monotonic() - start, cases + len(values["status"])
            faults += values["message"][values["status"] == FAILED].tolist()
        if seconds > _TRIAL:
            break
    cost = duration_text(seconds / cases * pending.sum())
    line = f"CPU time for the analyses: {'over' if seconds > _LONGEST_CASE else 'about'} {cost}"
    line += f", judging by {counted(cases, 'case')} run here."
    return line + (f" Of those, {len(faults)} failed: {faults[0]}" if faults else "")


def _size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
