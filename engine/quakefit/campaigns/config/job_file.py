"""Reading a job, and saying where it is wrong."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import create_model
from pydantic_core import to_jsonable_python

from quakefit.base.errors import InputError, prefixed
from quakefit.base.toml_files import as_list, plain, read_toml, validated
from quakefit.campaigns.config.job import (
    FrameJob,
    Job,
    ModelsJob,
    OpenSeesJob,
    PythonJob,
    VariedJob,
    WrittenJob,
)
from quakefit.campaigns.config.walls import WallJob
from quakefit.campaigns.stages import STAGES, stage_named
from quakefit.mechanics.model import Model
from quakefit.motions.record import Record

JobSource = str | os.PathLike[str] | Mapping[str, Any]
_KINDS: dict[str, type[Job]] = {
    "sccbf": FrameJob,
    "sdof": VariedJob,
    "shear": VariedJob,
    "model": WrittenJob,
    "opensees": OpenSeesJob,
    "python": PythonJob,
    "wall": WallJob,
}


def load_job(source: JobSource, seed: int | None = None, stages: bool = True) -> Job:
    """A job from a TOML file, or from a dictionary with the same keys.

    Without `stages`, their tables are passed over, and none of their libraries is loaded.
    """
    file = None if isinstance(source, Mapping) else Path(source)
    if file and file.suffix.lower() in (".tcl", ".py"):
        raise InputError(
            f"{file} is a script, and a job file is needed. Write one that names it, such as:\n"
            f'[structures]\nkind = "opensees"\nscript = "{file.name}"\nunits = ["kip", "in"]'
        )
    content = dict(source) if isinstance(source, Mapping) else read_toml(Path(source))
    content = {key: table for key, table in content.items() if stages or key not in STAGES}
    return job_of(content if seed is None else content | {"seed": seed}, file)


def job_of(content: dict[str, Any], file: Path | None) -> Job:
    content = _with_tables(content)
    structures = content.get("structures")
    named = structures.get("kind") if isinstance(structures, Mapping) else "sccbf"
    kinds = _KINDS if file else _KINDS | {"models": ModelsJob}
    if not isinstance(named, str) or named not in kinds:
        wanted = f"give one of {', '.join(_KINDS)}" + ("" if named is None else f", not {named!r}")
        raise InputError(f"{file or 'The job'}: structures.kind: {wanted}.")
    kind, name = kinds[named], str(file or "The job")
    every = frozenset(stage for stage, served in STAGES.items() if served == kind.study_kind)
    try:
        job: Any = validated(
            _with_stages(kind, every.intersection(content)), content, name, "quick"
        )
    except InputError:  # a hint may name a key of any stage
        job = validated(_with_stages(kind, every), content, name, "quick")
    return job.came_from(file, to_jsonable_python(_described(content), fallback=plain))


@cache
def _with_stages(kind: type[Job], names: frozenset[str]) -> type[Job]:
    """With the tables of those stages. The others' modules are not loaded, which saves a second."""
    tables: dict[str, Any] = {
        name: (table | None, None)
        for name in STAGES
        if name in names and (table := stage_named(name).table)
    }
    return create_model(kind.__name__, __base__=kind, **tables)


def blamed_on(job: Job, place: str) -> AbstractContextManager[None]:
    """Start the message of any InputError with the job file and a place in it."""
    return prefixed(f"{job.name}: {place}")


def _with_tables(content: dict[str, Any]) -> dict[str, Any]:
    """From Python, models may stand for the table of structures, and records for their tables."""
    tables, models = dict(content), content.get("structures")
    if isinstance(models, Model):
        models = {"model": models}
    elif isinstance(models, list | tuple):
        models = {f"model{number}": model for number, model in enumerate(models, 1)}
    if isinstance(models, Mapping) and any(isinstance(each, Model) for each in models.values()):
        tables["structures"] = {"kind": "models", "models": dict(models)}
    if any(isinstance(each, Record) for each in as_list(content.get("records"))):
        tables["records"] = [{"records": content["records"]}]
    return tables


def _described(value: Any) -> Any:
    """With a few words in the place of each object from Python."""
    if isinstance(value, Mapping):
        return {key: _described(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_described, value))
    if isinstance(value, Record | Model):
        return value.name if isinstance(value, Record) else value.digest
    return repr(value) if callable(value) else value
