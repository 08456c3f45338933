"""The keys of a cluster profile."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from quakefit.base.errors import InputError
from quakefit.base.toml_files import Count, Table, read_toml, validated, within

_FEWEST_BYTES = 400e6  # for a worker and its OpenSees child


def _bytes(text: object) -> int:
    from dask.utils import parse_bytes

    with suppress(ValueError, OverflowError):
        named = isinstance(text, str) and text.strip().lower().endswith(("b", "g", "m", "t"))
        if named and (size := parse_bytes(str(text))) >= _FEWEST_BYTES:
            return size
    raise ValueError(f'{text!r} is not an amount of memory of 400 MB or more. Write it as "8 GB"')


def _from_clock(text: object) -> object:
    """Batch systems write a time as HH:MM:SS, or D-HH:MM:SS."""
    parts = re.fullmatch(r"(?:(\d{1,3})-)?(\d{1,4}):(\d\d):(\d\d)", str(text))
    if parts is None:
        return text
    days, hours, minutes, seconds = map(int, parts.groups("0"))
    return f"{((24 * days + hours) * 60 + minutes) * 60 + seconds} s"


Memory = Annotated[int, BeforeValidator(_bytes)]
Walltime = Annotated[float, within("time", "1 min", "365 day"), BeforeValidator(_from_clock)]
Word = Annotated[str, Field(pattern=r"^[\w.,:@+/-]+$")]
Line = Annotated[str, Field(pattern=r"^[^\r\n]+$")]


class WorkerJobs(Table):
    """The size of each job of workers, in bytes and seconds, and how many there may be."""

    cores: Count = Field(default=1, ge=1, le=1024)
    memory: Memory
    walltime: Walltime
    min_jobs: Count = Field(default=1, ge=0)
    max_jobs: Count = Field(ge=1, le=10_000)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_jobs > self.max_jobs:
            raise ValueError("min_jobs is above max_jobs")
        if self.memory < self.cores * _FEWEST_BYTES:
            raise ValueError("memory is for a whole job, and needs at least 400 MB for each core")
        return self


class DriverJob(Table):
    """The one job that `submit` queues."""

    cores: Count = Field(default=1, ge=1, le=1024)
    memory: Memory = 4 * 10**9
    walltime: Walltime = 24 * 3600.0
    restarts: Count = Field(default=10, ge=0, le=1000)


class BatchProfile(Table):
    """A SLURM or PBS cluster."""

    kind: Literal["slurm", "pbs"]
    queue: Word | None = None
    account: Word | None = None
    interface: Word | None = None
    directives: tuple[Line, ...] = ()
    prologue: tuple[str, ...] = ()
    workers: WorkerJobs
    driver: DriverJob = DriverJob()


class SchedulerProfile(Table):
    """A Dask scheduler that already runs."""

    kind: Literal["scheduler"]
    address: str
    ca_file: Path | None = None
    certificate: Path | None = None
    key: Path | None = None

    @model_validator(mode="after")
    def _certified(self) -> Self:
        if self.address.startswith("tls://") != bool(self.ca_file and self.certificate):
            raise ValueError("a tls:// address, ca_file and certificate go together")
        return self


def load_profile(file: str | os.PathLike[str]) -> BatchProfile | SchedulerProfile:
    """Read and check a profile, such as `quakefit init slurm` writes."""
    content = read_toml(path := Path(file))
    if content.get("kind") != "scheduler":
        return validated(BatchProfile, content, str(path), "slurm")
    profile = validated(SchedulerProfile, content, str(path), "scheduler")
    given = {key: value for key, value in profile if isinstance(value, Path)}
    files = {key: path.parent / name.expanduser() for key, name in given.items()}
    for key, located in files.items():
        if not located.is_file():
            raise InputError(f"{path}: {key}: there is no file {located}. Check the path.")
    return profile.model_copy(update=files)
