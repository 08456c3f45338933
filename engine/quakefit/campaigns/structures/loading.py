"""From a job to its structures."""

from collections.abc import Callable

from quakefit.base.errors import InputError
from quakefit.campaigns.config import job as jobs
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.frames import frame_structures
from quakefit.campaigns.structures.parametric import parametric_structures
from quakefit.campaigns.structures.recorded import given_structures, script_structures
from quakefit.campaigns.structures.structure_set import StructureSet


def structures_of(
    job: jobs.Job, check_size: Callable[[int], None] = lambda _: None
) -> StructureSet:
    """`check_size` is told their number before any is built."""
    with blamed_on(job, "structures"):
        if isinstance(job, jobs.FrameJob):
            return frame_structures(job, check_size)
        if isinstance(job, jobs.ScriptJob):
            return script_structures(job, check_size)
        if isinstance(job, jobs.ModelsJob):
            return given_structures(job, check_size)
        if isinstance(job, jobs.VariedJob):
            return parametric_structures(job, check_size)
        raise InputError("these are not shaken by records.")
