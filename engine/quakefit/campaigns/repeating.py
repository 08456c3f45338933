"""One stored case, run again by itself."""

from pathlib import Path

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.campaigns.config.job_file import job_of
from quakefit.campaigns.studies.loading import load_study, study_of
from quakefit.campaigns.studies.study import Study
from quakefit.mechanics.opensees.solver import Watch
from quakefit.store.folder import ResultFolder
from quakefit.store.responses import ResponseStore
from quakefit.store.variables import CASE


def repeated(path: Path, structure: str, record: str | None, job: Path | None) -> str:
    folder = ResultFolder(path)
    store, provenance = ResponseStore(folder.responses), folder.provenance()
    hashes = {}
    for dim, name in zip(CASE, (structure, record), strict=True):
        names = store.read(dim).tolist()
        if (found := find_name(name or (names[0] if len(names) == 1 else ""), names)) is None:
            raise InputError(f"{path}: name one of its {dim}s, such as {names[0]}, not {name!r}.")
        hashes[dim] = store.read(f"{dim}_hash")[names.index(found)]
    tables = provenance["job_in_si"].get("records", [])
    from_python = provenance["job"]["structures"]["kind"] == "models"
    if not job and (from_python or any(table.get("records") for table in tables)):
        raise InputError(f"{path}: its models or records came from Python. Use qf.analyse there.")
    seed, as_run = (
        provenance["job_in_si"]["seed"],
        (provenance["job"], Path(provenance["job_file"])),
    )
    return _run_case(load_study(job, seed) if job else study_of(job_of(*as_run)), hashes, path)


def _run_case(study: Study, hashes: dict[str, str], path: Path) -> str:
    if any(hashes[dim] not in study.labels[f"{dim}_hash"] for dim in CASE):
        raise InputError(
            f"{path}: that case's inputs have changed since it ran. Run the job again."
        )
    chosen = np.zeros(study.shape, np.bool_)
    chosen[tuple(study.labels[f"{dim}_hash"].index(hashes[dim]) for dim in CASE)] = True
    watch = Watch(study.job.time_limit, echo=True)
    values = study.step(*next(study.tasks(chosen, watch))).values
    return "\n".join(
        f"{name}: {value[0].tolist()} {study.variables[name].units}".removesuffix(" 1")
        for name, value in sorted(values.items(), key=lambda item: (item[0] != "status", item[0]))
        if not {"time", "step"} & set(study.variables[name].dims)
    )
