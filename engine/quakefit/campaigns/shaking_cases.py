"""Structures under records, as tasks."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from quakefit.campaigns.records import Motion
from quakefit.campaigns.structure_set import StructureSet
from quakefit.mechanics.analysis import Analysis, Response
from quakefit.mechanics.opensees import solver as opensees
from quakefit.store.responses import HISTORIES_IN_CHUNK, Cases
from quakefit.store.variables import HISTORIES

# Enough to keep the native solver's lanes full, and few enough that a kill costs a second or two.
_RECORDS_IN_TASK = 256
_NOT_STORED = {"base_shear", "residual_storey_drift"}


class Shared(NamedTuple):
    motions: dict[int, Motion]
    script: Any = None


class Task(NamedTuple):
    solver: str
    analysis: Analysis
    watch: opensees.Watch
    model: Any = None
    structure: int = 0
    records: Sequence[int] = ()


def run_task(shared: Shared, task: Task) -> Cases:
    records = [shared.motions[index].record() for index in task.records]
    if task.solver == "native":
        from quakefit.mechanics import native  # only workers need its kernels

        responses = native.analyse(task.model, records, task.analysis)
    else:
        responses = [
            opensees.analyse(task.model, record, task.analysis, task.watch, shared.script)
            for record in records
        ]
    return Cases(np.full(len(records), task.structure), np.array(task.records), _columns(responses))


def shaking_tasks(
    task: Task, structures: StructureSet, every: Sequence[Motion], pending: np.ndarray
) -> Iterator[tuple[Shared, Task]]:
    solver, analysis, count = task.solver, task.analysis, len(every)
    width = (
        HISTORIES_IN_CHUNK
        if analysis.histories
        else math.ceil(count / math.ceil(count / _RECORDS_IN_TASK))
    )
    # One block of records after another, so that a worker holds only the block in hand.
    for first in range(0, count, width):
        shared = Shared(dict(enumerate(every[first : first + width], first)), structures.script)
        for structure, row in enumerate(pending[:, first : first + width]):
            if len(records := first + np.flatnonzero(row)):
                model = structures.model(structure)
                for part in [records] if solver == "native" else records[:, None]:
                    yield (
                        shared,
                        task._replace(model=model, structure=structure, records=part.tolist()),
                    )


def _columns(responses: Sequence[Response]) -> dict[str, np.ndarray]:
    columns = {
        name: np.array([getattr(response, name) for response in responses])
        for name in ("end_time", "message", "status")
    }
    numbers = [response.peaks | response.histories for response in responses]
    for name in set().union(*numbers) - _NOT_STORED:
        values = {case: own[name] for case, own in enumerate(numbers) if name in own}
        shape = max(map(np.shape, values.values()))  # histories differ in length
        columns[name] = np.full(
            (len(responses), *shape), np.nan, "f4" if name in HISTORIES else "f8"
        )
        for case, value in values.items():
            columns[name][case, ...][tuple(map(slice, np.shape(value)))] = value
    return columns
