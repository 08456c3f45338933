"""The simulate stage: every pending case, through a solver and into the store."""

import numpy as np

from quakefit.campaigns.study import Study
from quakefit.campaigns.workers import Workers
from quakefit.mechanics.opensees.solver import Watch
from quakefit.store.responses import ResponseStore
from quakefit.store.writer import Writer


def simulate(study: Study, pending: np.ndarray, store: ResponseStore, workers: Workers) -> None:
    """`pending` is [structure, record]."""
    if not pending.any():
        return
    tasks, done = study.tasks(pending, Watch(study.job.time_limit)), int((~pending).sum())
    with (
        workers.stage("simulate", pending.size, done) as (executor, advance),
        Writer(store) as kept,
    ):
        for _, cases in executor.stream(study.step, tasks):
            kept.add(cases)
            advance(len(cases.records))
