"""How far a campaign has come and what it found."""

import os
import shlex
from pathlib import Path
from typing import Any

import numpy as np

from quakefit.base.names import counted, duration_text
from quakefit.campaigns.stages import STAGES, stage_named
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED
from quakefit.store.folder import LOGS, RESPONSES, SUBMITTED, ResultFolder
from quakefit.store.responses import ResponseStore
from quakefit.store.variables import FORMAT_VERSION, PENDING

_LISTED = 10


def summarise(path: str | os.PathLike[str]) -> dict[str, Any]:
    folder = ResultFolder(path)
    store, provenance = ResponseStore(folder.responses), folder.provenance()
    status = store.read("status")
    for lost in store.lost_cases(histories=False).values():
        status[lost] = PENDING
    if not provenance.get("runs_cases", True):
        status = np.where(status == PENDING, "", status)
    counts = {key: int((status == key).sum()) for key in (FINISHED, COLLAPSED, FAILED, PENDING)}
    stages = {
        stage: record["outcome"]
        for stage, record in provenance["stages"].items()
        if stage in STAGES
        and (folder.path / (record.get("file") or stage_named(stage).files[0])).exists()
    }
    left = ["simulate"] if counts[PENDING] else []
    left += [stage for stage in provenance.get("planned", []) if stage not in stages]
    return {
        "format_version": FORMAT_VERSION,
        "structures": status.shape[0],
        "records": status.shape[1],
        "cases": sum(counts.values()),
        **counts,
        "stages_left": left,
        "first_failures": _failures(store, status) if counts[FAILED] else [],
        **{stage: stages[stage] for stage in STAGES if stage in stages},
    }


def stage_files(summary: dict[str, Any]) -> dict[str, str]:
    """The main file of each stage that has run."""
    return {name: stage_named(name).files[0] for name in STAGES if name in summary}


def status_of(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The summary and, under `running`, what a live driver last said, or else None."""
    folder = ResultFolder(path)
    running, started = folder.progress(), (folder.path / RESPONSES).exists()
    if not started and (folder.path / SUBMITTED).exists():
        return {"running": running, "submitted": (folder.path / SUBMITTED).read_text()}
    return summarise(path) | {"running": running}


def _failures(store: ResponseStore, status: np.ndarray) -> list[dict[str, str]]:
    structures, records, messages = map(store.read, ("structure", "record", "message"))
    return [
        {"structure": structures[row], "record": records[column], "message": messages[row, column]}
        for row, column in np.argwhere(status == FAILED)[:_LISTED]
    ]


def status_text(status: dict[str, Any], folder: Path) -> str:
    if "submitted" in status:
        return f"Job {status['submitted']} has stored nothing yet. Its log is in {folder / LOGS}."
    lines = [summary_text(status, folder)]
    if (now := status["running"]) and "stage" in now:
        pace = f"Running {now['stage']}: {now['done']:,} of {now['total']:,}"
        if now["per_second"] and now["seconds_left"] is not None:
            rate, left = 60 * now["per_second"], duration_text(now["seconds_left"])
            pace += f", at {rate:,.{1 if rate < 100 else 0}f} a minute, with {left} left"
        lines += [f"{pace}.", *now["dashboard"]]
    elif now is None and status["stages_left"]:
        lines.append("No driver is running. If none is queued, repeat the command to go on.")
        if (folder / SUBMITTED).exists():
            lines.append(f"The last driver's log is in {folder / LOGS}.")
    return "\n".join(lines)


def summary_text(summary: dict[str, Any], folder: str | os.PathLike[str]) -> str:
    counts = ", ".join(f"{summary[key]:,} {key}" for key in (FINISHED, COLLAPSED, FAILED, PENDING))
    cases = f"{counted(summary['cases'], 'case')} in {folder}: {counts}."
    lines = [cases if summary["cases"] else f"Results in {folder}."]
    lines += [
        "  {structure} under {record}: {message}".format(**f) for f in summary["first_failures"]
    ]
    for case in summary["first_failures"][:1]:
        command = shlex.join(["quakefit", "repeat", str(folder), case["structure"], case["record"]])
        lines += [f"To see one alone: {command}", "To run them all again, add --retry-failed."]
    if summary["stages_left"]:
        lines.append(f"Still to run: {', '.join(summary['stages_left'])}.")
    stored = ResultFolder(folder).provenance()["stages"]
    for name in filter(summary.__contains__, STAGES):
        text = stored.get(name, {}).get("text")
        lines += ["", *(text or stage_named(name).describe(summary[name], summary))]
    return "\n".join(lines)
