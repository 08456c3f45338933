"""The records in one file."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.files import decoded
from quakefit.base.tables.workbooks import sheet_texts
from quakefit.base.units import parse_unit, to_si
from quakefit.motions.formats.column_roles import Columns
from quakefit.motions.formats.detection import check_not_binary, read_channels
from quakefit.motions.formats.statements import (
    UNIT_CHOICES,
    Channel,
    NotAccelerationError,
    Stated,
    not_acceleration,
    settle,
    stated_step,
)
from quakefit.motions.formats.time_column import are_times
from quakefit.motions.formats.vocabulary import read_file_name
from quakefit.motions.record import Record, checked_step
from quakefit.motions.scaling import scaled, scaled_name

Remark = Callable[[str], None]

# No accelerograph samples this slowly: such a step is in other units, or counts rows.
_LONGEST_STEP = 0.5
_SHORTEST_STEP = 1e-6
_LARGEST = 1e30  # beyond it lie marks for a missing value, and squares that overflow
_NUMERIC_ROW = re.compile(r"^\t*[-+]?\.?\d", re.MULTILINE)
_FEWEST_ROWS = 10  # of a sheet that is a record, where there are others


class Given(NamedTuple):
    """What the user says of files: the step in s, the units, and the columns' names."""

    dt: float | None = None
    units: str | None = None
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """A record as its file has it, and a manifest's factor on it."""

    record: Record
    path: Path | None = None  # where its name is taken from, if from a file's
    factor: float = 1.0
    assumed: bool = False  # nothing says that it is acceleration

    def scaled(self) -> Record:
        if self.factor == 1:
            return self.record
        return scaled(self.record, self.factor, scaled_name(self.record, self.factor))


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def texts_of(content: bytes, path: Path) -> dict[str, str]:
    """A file's text or, by their titles, that of a workbook's sheets of numbers."""
    if not is_workbook(path):
        check_not_binary(content[:4000], path)
        return {"": decoded(content, path)}
    sheets = sheet_texts(content, path)
    counts = {title: len(_NUMERIC_ROW.findall(text)) for title, text in sheets.items()}
    titles = [title for title, count in counts.items() if count >= _FEWEST_ROWS]
    if len(titles) < 2:
        return {"": sheets[max(sheets, key=lambda title: (counts[title], len(sheets[title])))]}
    return {title: sheets[title] for title in titles}


def entries_in(texts: dict[str, str], path: Path, given: Given, remark: Remark) -> list[Entry]:
    """The records in `texts_of` a file. Each of several sheets is like a file, named after both."""
    if "" in texts:
        return _entries(texts[""], path, given, remark)
    entries, others = [], []
    for title, text in texts.items():
        sheet = path.with_stem(f"{path.stem}_{title.replace('/', '-')}")
        try:
            entries += _entries(text, sheet, given, remark)
        except NotAccelerationError as error:
            others.append(error)
            remark(f"{path}: passed over the sheet {title}, which is no acceleration.")
        except InputError as error:
            raise InputError(str(error).replace(str(sheet), f"{path}, sheet {title}")) from None
    if not entries:
        raise others[0]
    return entries


def _entries(text: str, path: Path, given: Given, remark: Remark) -> list[Entry]:
    try:
        given_step = None if given.dt is None else stated_step(checked_step(given.dt), 0)
        given_unit = None if given.units is None else _given_unit(given.units)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

    with np.errstate(all="ignore"):  # values that overflow are refused below
        channels = read_channels(text, path, Columns(given.columns, given.dt, remark))
    named = read_file_name(path)
    if named.quantity and all(channel.assumed for channel in channels):
        raise not_acceleration(named.quantity, path, None)
    labels = [channel.label for channel in channels]
    if len(set(labels)) < len(labels):
        labels = [f"{label}#{number}" for number, label in enumerate(labels, 1)]
    entries = []
    for channel, label in zip(channels, labels, strict=True):
        step = settle("dt", given_step, channel.steps, path)
        _check(channel, step, path)
        if len(channels) == 1 and not channel.oriented:
            channel = replace(channel, vertical=channel.vertical or named.vertical)
        if named.location and not (channel.location or channel.recording):
            channel = replace(channel, location=named.location, ground=False)
        record = Record(
            name=f"{path.stem}:{label}" if label else path.stem,
            acc=channel.values * settle("units", given_unit, channel.units, path),
            dt=step,
            recording=channel.recording or named.recording,
            vertical=channel.vertical,
            variant=channel.variant,
            location=channel.location,
            ground=channel.ground,
            identified=channel.identified,
        )
        entries.append(Entry(record, path, assumed=channel.assumed))
    return entries


def _check(channel: Channel, step: float, path: Path) -> None:
    if len(channel.values) < 2:
        raise InputError(f"{path}: a record needs two or more samples. Check the file.")
    if channel.steps and not _SHORTEST_STEP <= step <= _LONGEST_STEP:
        raise InputError(
            f"{path}, line {channel.steps[0].line}: {step:g} s cannot be a record's time step. "
            "Give times in seconds, or head the column `time (ms)`. If it counts rows, head it "
            "`sample` and add --dt or a job file's `dt` key."
        )
    if not (sizes := np.abs(channel.values)).max() <= _LARGEST:
        raise InputError(
            f"{path}: sample {sizes.argmax() + 1} is {sizes.max():g}, which is no acceleration. "
            "Correct it."
        )
    if are_times(channel.values, step):
        if not channel.label and re.search(r"time|(?<![a-z])t$", path.stem, re.IGNORECASE):
            raise not_acceleration("time", path, None)
        raise InputError(
            f"{path}: a column rises by {step:g} a row, so it holds times, not motion. "
            "Give one column of times, with the accelerations beside it."
        )


def _given_unit(units: str) -> Stated:
    if unit := parse_unit(str(units), "acceleration"):
        return Stated(unit.size, units, 0)
    with suppress(InputError):
        if (size := to_si(units, "acceleration")) > 0:  # a multiple, such as "0.1 g"
            return Stated(size, units, 0)
    raise InputError(
        f"{units!r} is not a known unit of acceleration. "
        f"Set --units or a job file's `units` key to {UNIT_CHOICES}."
    )
