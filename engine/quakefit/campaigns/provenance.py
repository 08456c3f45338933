"""The record of what was run, on which inputs and with which packages."""

import platform
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from quakefit.campaigns.config.job import Job
from quakefit.store.folder import ResultFolder

_PACKAGES = {
    *("quakefit", "numpy", "numba", "scipy", "pandas", "xarray", "zarr", "dask", "distributed"),
    *("openseespy", "openseespylinux", "openseespymac", "openseespywin"),
}


def note_run(
    job: Job, study_hash: str, record_hashes: dict[str, str], folder: ResultFolder
) -> None:
    run = {"started": datetime.now(UTC).isoformat(timespec="seconds"), "versions": _versions()}
    folder.note(
        job=job.as_written,
        job_file=str((job.folder / Path(job.name).name).absolute()),
        job_in_si=job.model_dump(mode="json"),
        study_hash=study_hash,
        runs_cases=job.runs_cases,
        record_hashes=record_hashes,
        runs=[*folder.provenance()["runs"], run],
    )


def _versions() -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    for package in sorted(_PACKAGES):
        for found in metadata.distributions(name=package):
            versions.setdefault(package, found.version)
    return versions
