"""Structures under records, as tasks for workers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from quakefit.campaigns.records import Motion
from quakefit.mechanics import solving
from quakefit.mechanics.analysis import Analysis
from quakefit.mechanics.model import Model
from quakefit.store.cases import columns_of
from quakefit.store.responses import Cases

# The horizontal components of some of a study's records, by their places in it.
Shared = Mapping[int, Sequence[Motion]]


class Task(NamedTuple):
    """One structure under some records. `factors` take the place of the first components' own."""

    model: Model
    analysis: Analysis
    structure: int
    records: Sequence[int]
    factors: Sequence[float] | None = None


def run_task(shared: Shared, task: Task) -> Cases:
    motions = [shared[record] for record in task.records]
    if task.factors is not None:
        motions = [
            [replace(each, factor=factor * (each.factor / parts[0].factor)) for each in parts]
            for parts, factor in zip(motions, task.factors, strict=True)
        ]
    records = [[each.record() for each in parts] for parts in motions]
    singles = [parts[0] if len(parts) == 1 else parts for parts in records]
    responses = solving.analyse(task.model, singles, task.analysis)
    structures = np.full(len(records), task.structure)
    return Cases(structures, np.array(task.records), columns_of(responses))
