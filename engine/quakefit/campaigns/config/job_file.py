"""Reading a job, and saying where it is wrong."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import create_model
from pydantic_core import to_jsonable_python

from quakefit.base.errors import InputError
from quakefit.base.toml_files import plain, read_toml, validated
from quakefit.campaigns.config.job import FrameJob, Job, OwnJob, PythonJob, WrittenJob
from quakefit.campaigns.config.walls import WallJob
from quakefit.campaigns.stages import STAGES, stage_named

JobSource = str | os.PathLike[str] | Mapping[str, Any]
AnyJob = FrameJob | OwnJob | WallJob
_KINDS: dict[str, type[AnyJob]] = {
    "sccbf": FrameJob,
    "sdof": OwnJob,
    "shear": OwnJob,
    "model": WrittenJob,
    "python": PythonJob,
    "wall": WallJob,
}


def load_job(source: JobSource, seed: int | None = None) -> AnyJob:
    """A job from a TOML file, or from a dictionary with the same keys."""
    file = None if isinstance(source, Mapping) else Path(source)
    content = dict(source) if isinstance(source, Mapping) else read_toml(Path(source))
    return job_of(content if seed is None else content | {"seed": seed}, file)


def job_of(content: dict[str, Any], file: Path | None) -> AnyJob:
    structures = content.get("structures")
    named = structures.get("kind") if isinstance(structures, Mapping) else "sccbf"
    if not isinstance(named, str) or named not in _KINDS:
        wanted = f"give one of {', '.join(_KINDS)}" + f", not {named!r}" * (named is not None)
        raise InputError(f"{file or 'The job'}: structures.kind: {wanted}.")
    kind, name = _KINDS[named], str(file or "The job")
    every = frozenset(stage for stage, served in STAGES.items() if served == kind.study_kind)
    try:
        job: Any = validated(
            _with_stages(kind, every.intersection(content)), content, name, "quick"
        )
    except InputError:  # a hint may name a key of any stage
        job = validated(_with_stages(kind, every), content, name, "quick")
    return job.came_from(file, to_jsonable_python(content, fallback=_jsonable))


@cache
def _with_stages(kind: type[Job], names: frozenset[str]) -> type[Job]:
    """With the tables of those stages. The others' modules are not loaded, which saves a second."""
    tables: dict[str, Any] = {
        name: (table | None, None)
        for name in STAGES
        if name in names and (table := stage_named(name).table)
    }
    return create_model(kind.__name__, __base__=kind, **tables)


@contextmanager
def blamed_on(job: Job, place: str) -> Iterator[None]:
    """Start the message of any InputError with the job file and a place in it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{job.name}: {place}: {error}") from None


def _jsonable(value: Any) -> Any:
    return repr(value) if callable(value) else plain(value)
