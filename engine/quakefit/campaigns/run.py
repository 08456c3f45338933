"""A campaign from end to end."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from quakefit.base.errors import QuakefitError
from quakefit.base.files import write_json, write_text
from quakefit.base.names import counted
from quakefit.base.seeds import fingerprint
from quakefit.campaigns.config.job_file import AnyJob, JobSource, blamed_on, load_job
from quakefit.campaigns.config.walls import WallJob
from quakefit.campaigns.estimate import cost_lines
from quakefit.campaigns.frames import designs_text
from quakefit.campaigns.progress import Progress
from quakefit.campaigns.provenance import note_run
from quakefit.campaigns.shaking_study import ShakingStudy, shaking_study
from quakefit.campaigns.stages import fitting
from quakefit.campaigns.stages.audit import audit
from quakefit.campaigns.stages.figures import input_exhibits
from quakefit.campaigns.stages.fragility import fragility, settled
from quakefit.campaigns.stages.simulate import simulate
from quakefit.campaigns.stages.stage import Stages
from quakefit.campaigns.study import Study
from quakefit.campaigns.summary import summarise
from quakefit.campaigns.wall_study import WallStudy, wall_study
from quakefit.campaigns.workers import Workers
from quakefit.mechanics.analysis import FAILED
from quakefit.mechanics.opensees import solver as opensees
from quakefit.store.folder import DESIGNS, EXHIBITS, LOGS, REPORT, RUNNING, SUMMARY, ResultFolder
from quakefit.store.variables import PENDING

if TYPE_CHECKING:
    from distributed import Client


def run(
    job: JobSource,
    output: str | os.PathLike[str],
    *,
    client: "Client | None" = None,
    workers: int | None = None,
    scheduler: str | None = None,
    cluster: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    discard: bool = False,
    retry_failed: bool = False,
    report: bool = True,
    progress: bool = True,
) -> dict[str, Any]:
    """Run a job, or what is missing of it, into the folder `output`. Gives its `summary.json`.

    `job` is a TOML file, or a dictionary with the same keys. The work goes to `client`, to the
    `scheduler` at an address, to the `cluster` of a profile, or else to `workers` processes here:
    by default, one for each core.
    Stored cases that the job no longer has are an error, unless `discard` allows their deletion.
    """
    folder = ResultFolder(output)
    shown = Progress(progress, folder.path / RUNNING)
    pool = Workers(shown, client, workers, scheduler, cluster, folder.path / LOGS)
    study = load_study(job, seed)
    # On matrices this small, BLAS's threads only take cores from the workers.
    with _room_needed(folder), folder.held(), pool, threadpool_limits(1, "blas"):
        shown.note()
        if lost := folder.mend(study.hash, study.known_in_advance):
            shown.say(f"The store was damaged: {counted(lost, 'case')} will run again.")
        status, others = folder.reusable(study.labels, discard)
        pending = (status == PENDING) | ((status == FAILED) & retry_failed)
        shown.say(_extent(study, int((~pending).sum()), others))
        stages = Stages(study.job, study.hash, folder, outdated=bool(pending.any()))
        (folder.path / SUMMARY).unlink(missing_ok=True)
        stamp = fingerprint(study.hash, study.job.model_dump(mode="json"))
        if pending.any() or stages.missing or folder.provenance().get("reported") != stamp:
            folder.drop_report()
        if folder.provenance().get("study_hash") != study.hash:
            (folder.path / EXHIBITS).unlink(missing_ok=True)
        stages.drop_outdated()
        note_run(study.job, study.hash, study.record_hashes, folder)
        store = folder.store_for(study.hash, study.labels, study.variables, study.known_in_advance)
        if isinstance(study, ShakingStudy) and study.structures.designs:
            write_text(folder.path / DESIGNS, designs_text(study.structures.designs) + "\n")
        simulate(study, pending, store, pool)
        refusal = None
        try:
            if isinstance(study, WallStudy):
                _run_walls(study, stages, pool)
            else:
                _run_shaken(study, stages, pool)
        except QuakefitError as error:
            # The report shows why a fit had nothing to go on, such as cases that all failed.
            refusal = error
        summary = summarise(folder.path)
        write_json(folder.path / SUMMARY, summary)
        pool.close()
        if report:
            _report(study, folder, summary, stamp)
            shown.say(f"Report: {folder.path / REPORT}")
        if refusal:
            raise refusal
    return summary


def plan(
    job: JobSource,
    output: str | os.PathLike[str],
    seed: int | None = None,
    discard: bool = False,
    retry_failed: bool = False,
) -> str:
    """What `run` would do and cost, after all of its checks. Nothing is written."""
    study, folder = load_study(job, seed), ResultFolder(output)
    folder.check_is_ours()
    status, others = folder.reusable(study.labels, discard)
    pending = (status == PENDING) | ((status == FAILED) & retry_failed)
    if not pending.all():
        folder.check_whole()
    stages = Stages(study.job, study.hash, folder, outdated=bool(pending.any()))
    missing = ", ".join(["simulate"] * bool(pending.any()) + stages.missing)
    extent = _extent(study, int((~pending).sum()), others)
    return "\n".join([extent, f"Stages to run: {missing or 'none'}.", *cost_lines(study, pending)])


def load_study(source: JobSource, seed: int | None = None) -> ShakingStudy | WallStudy:
    return study_of(load_job(source, seed))


def study_of(job: AnyJob) -> ShakingStudy | WallStudy:
    """A job with every input read and checked."""
    if isinstance(job, WallJob):
        return wall_study(job)
    study = shaking_study(job)
    fitting.check_fitting(study)
    with blamed_on(job, "fragility"):
        if job.fragility:
            settled(study, job.fragility)
    return study


def _report(study: Study, folder: ResultFolder, summary: dict[str, Any], stamp: str) -> None:
    if (folder.path / REPORT).exists() and folder.provenance().get("reported") == stamp:
        return
    from quakefit.report.page import write_report

    if isinstance(study, ShakingStudy):
        write_json(folder.path / EXHIBITS, input_exhibits(study), compact=True)
    write_report(folder, summary)
    folder.note(reported=stamp)


@contextmanager
def _room_needed(folder: ResultFolder) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise QuakefitError(
            f"{error.filename or folder.path}: the disk or your quota is full. Make room and run "
            "again: what is stored is kept."
        ) from None


def _run_shaken(study: ShakingStudy, stages: Stages, pool: Workers) -> None:
    if study.job.audited and opensees.installed():
        stages.outcome("audit", lambda file: audit(study, file, pool))
    if curves := study.job.fragility:
        stages.outcome("fragility", lambda file: fragility(study, curves, file, pool))
    top = None
    if ranking := study.job.rank:
        top = stages.outcome("rank", lambda file: fitting.rank(study, ranking, file, pool))["top"]
    if search := study.job.formula:
        stages.outcome("formula", lambda file: fitting.formula(study, search, top, file, pool))
    if asked := study.job.comparison:
        stages.outcome("comparison", lambda file: fitting.comparison(study, asked, top, file, pool))


def _run_walls(study: WallStudy, stages: Stages, pool: Workers) -> None:
    from quakefit.campaigns.stages.curves import curves
    from quakefit.campaigns.stages.experiments import experiments

    for stage, compute in (("curves", curves), ("experiments", experiments)):
        if stage in stages.settings:
            stages.outcome(stage, partial(compute, study, workers=pool))


def _extent(study: Study, stored: int, others: int) -> str:
    lost = [f"To be deleted: {counted(others, 'stored case')} that this job does not have."]
    lines = f"{study.extent}; {stored:,} are stored already.", *lost * bool(others), *study.remarks
    return "\n".join(lines)
