"""From a job to its study."""

from importlib import import_module
from typing import Any

from quakefit.campaigns.config.job import Job
from quakefit.campaigns.config.job_file import JobSource, load_job
from quakefit.campaigns.stages import RESPONSE_HISTORY, WALLS

_READERS = {
    RESPONSE_HISTORY: ("response_history", "response_history_study"),
    WALLS: ("walls", "wall_study"),
}


def load_study(source: JobSource, seed: int | None = None) -> Any:
    return study_of(load_job(source, seed))


def study_of(job: Job) -> Any:
    """The `Study` of a job's kind, with every input read and checked."""
    module, reader = _READERS[job.study_kind]
    study = getattr(import_module(f"{__package__}.{module}"), reader)(job)
    for stage in job.stages:
        stage.check(study, stage.settings(job))
    return study
