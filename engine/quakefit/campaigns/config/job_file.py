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
from quakefit.campaigns.stages import stages_for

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
    job: Any = validated(_with_stages(_KINDS[named]), content, str(file or "The job"), "quick")
    return job.came_from(file, to_jsonable_python(content, fallback=_jsonable))


@cache
def _with_stages(kind: type[Job]) -> type[Job]:
    tables: dict[str, Any] = {
        stage.name: (stage.table | None, None)
        for stage in stages_for(kind.study_kind)
        if stage.table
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
