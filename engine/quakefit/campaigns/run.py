"""A campaign from end to end."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_limits

from quakefit.base.errors import QuakefitError
from quakefit.base.files import write_json, write_text
from quakefit.base.names import counted
from quakefit.base.seeds import fingerprint
from quakefit.campaigns.config.job_file import JobSource
from quakefit.campaigns.estimate import cost_lines
from quakefit.campaigns.progress import Progress
from quakefit.campaigns.provenance import note_run
from quakefit.campaigns.schedule import Schedule
from quakefit.campaigns.studies.loading import load_study
from quakefit.campaigns.studies.study import Study
from quakefit.campaigns.summary import stage_files, summarise
from quakefit.campaigns.workers import Workers
from quakefit.mechanics.analysis import FAILED
from quakefit.mechanics.opensees.solver import Watch
from quakefit.store.folder import DESIGNS, FIGURE_DATA, LOGS, REPORT, RUNNING, SUMMARY, ResultFolder
from quakefit.store.responses import ResponseStore
from quakefit.store.variables import PENDING
from quakefit.store.writer import Writer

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
    """Run a campaign, or what is missing of it.

    A script needs no `if __name__ == "__main__"` guard, unless it starts a cluster of its own.

    Parameters
    ----------
    job : path or dict
        A job file, or a dictionary with the same keys, whose paths start from the working folder.
        Its `structures` may also be a model, a list of models or a dictionary of them by name.
        Its `records` may be a list of records, or a table such as `{"records": […], "scale": 2}`.
    output : path
        The result folder.
    client : distributed.Client, optional
        Your own, which is left open. Its workers may have several threads. `quakefit init script`
        writes an example.
    workers : int, optional
        Processes on this machine. By default, one for each core.
    scheduler, cluster : optional
        The address of a running Dask scheduler, or the path of a cluster profile.
    seed : int, optional
        Takes the place of the job's.
    discard : bool
        Delete stored cases that the job no longer has. Otherwise they are an error.
    retry_failed : bool
        Run the failed cases again.
    report, progress : bool
        Whether to write `report.html`, and whether to print anything.

    Returns
    -------
    dict
        What `summary.json` holds: counts by status, and each stage's outcome.

    Examples
    --------
    >>> sdof = {"kind": "sdof", "period": ["0.4 s", "0.8 s"], "strength": 0.3, "height": "6 m"}
    >>> job = {"structures": sdof, "records": {"suite": "p695-far"}}
    >>> run(job, "out", workers=1)["cases"]  # doctest: +SKIP
    88
    """
    folder = ResultFolder(output)
    shown = Progress(progress, folder.path / RUNNING)
    pool = Workers(shown, client, workers, scheduler, cluster, folder.path / LOGS)
    study = load_study(job, seed)
    # On matrices this small, BLAS's threads only take cores from the workers.
    with (
        _room_needed(folder),
        folder.held(),
        pool,
        threadpool_limits(1, "blas"),
    ):
        shown.note()
        if lost := folder.mend(study.hash, study.known_in_advance):
            shown.say(f"The store was damaged: {counted(lost, 'case')} will run again.")
        status, others = folder.reusable(study.labels, discard)
        pending = _pending(study, status, retry_failed)
        shown.say(_extent(study, int((status != PENDING).sum()), others))
        stages = Schedule(study, folder, bool(pending.any()), retry_failed)
        inputs = study.input_files()
        _check_names(folder, stages, inputs, report)
        folder.written.remove([SUMMARY])
        stamp = fingerprint(study.hash, study.shared, study.job.name, study.job.as_written)
        if pending.any() or stages.missing or folder.provenance().get("reported") != stamp:
            folder.drop_report()
        if folder.provenance().get("study_hash") != study.hash:
            folder.written.remove([FIGURE_DATA, DESIGNS])
        stages.drop_outdated()
        note_run(study.job, study.hash, study.record_hashes, folder)
        store = folder.store_for(study.hash, study.labels, study.variables, study.known_in_advance)
        for name, text in inputs.items():
            with folder.written.writing(name):
                write_text(folder.path / name, text)
        store.forget(pending & (status == FAILED))  # or a shorter run would leave parts of the last
        _simulate(study, pending, store, pool)
        refusal = None
        try:
            stages.run(pool)
        except QuakefitError as error:
            # The report shows why a fit had nothing to go on, such as cases that all failed.
            refusal = error
        summary = summarise(folder.path)
        stages.keep_text(summary)
        with folder.written.writing(SUMMARY):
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
    report: bool = True,
) -> str:
    """What `run` would do and cost, after all of its checks. Nothing is written."""
    study, folder = load_study(job, seed), ResultFolder(output)
    folder.check_is_usable()
    status, others = folder.reusable(study.labels, discard)
    pending = _pending(study, status, retry_failed)
    if (status != PENDING).any():
        folder.check_whole()
    stages = Schedule(study, folder, bool(pending.any()), retry_failed)
    _check_names(folder, stages, study.input_files(), report)
    missing = ", ".join(["simulate", *stages.missing] if pending.any() else stages.missing)
    extent = _extent(study, int((status != PENDING).sum()), others)
    costs = cost_lines(study, pending + stages.analyses_for_each_case)
    return "\n".join([extent, f"Stages to run: {missing or 'none'}.", *costs])


def _check_names(
    folder: ResultFolder, stages: Schedule, inputs: Iterable[str], report: bool
) -> None:
    """Before the work, refuse a folder in which somebody else's file is in the way."""
    pages = [REPORT, FIGURE_DATA] if report else []
    folder.written.check(dict.fromkeys([SUMMARY, *inputs, *stages.files_to_write, *pages]))


def _pending(study: Study, status: np.ndarray, retry_failed: bool) -> np.ndarray:
    return ((status == PENDING) & study.job.runs_cases) | ((status == FAILED) & retry_failed)


def _report(study: Study, folder: ResultFolder, summary: dict[str, Any], stamp: str) -> None:
    if (folder.path / REPORT).exists() and folder.provenance().get("reported") == stamp:
        return
    from quakefit.report.page import write_report

    if figures := study.input_figures():
        with folder.written.writing(FIGURE_DATA):
            write_json(folder.path / FIGURE_DATA, figures, compact=True)
    write_report(folder, summary, stage_files(summary))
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


def _simulate(study: Study, pending: np.ndarray, store: ResponseStore, workers: Workers) -> None:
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


def _extent(study: Study, stored: int, others: int) -> str:
    lost = [f"To be deleted: {counted(others, 'stored case')} that this job does not have."]
    lines = [f"{study.extent}; {stored:,} are stored already."] if study.job.runs_cases else []
    return "\n".join([*lines, *(lost if others else []), *study.remarks])
