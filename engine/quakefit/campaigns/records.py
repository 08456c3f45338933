"""The ground motions of a job: read, chosen, scaled and named."""

import glob
import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from quakefit.base.errors import InputError
from quakefit.base.seeds import fingerprint
from quakefit.base.units import G, heading, table_unit
from quakefit.campaigns.config.job import ResponseHistoryJob
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.config.records import (
    Records,
    ToDesignSpectrum,
    ToMeasure,
    ToTabledSpectrum,
)
from quakefit.motions.processing import Processing, processed
from quakefit.motions.reading import Entry, Remark, read_listed, read_source, told_apart
from quakefit.motions.record import Record
from quakefit.motions.recordings import grouped, horizontal_indices
from quakefit.motions.scaling import DesignSpectrum, best_matches, match, scaled, scaled_name
from quakefit.motions.suites import load_suite
from quakefit.motions.targets import read_spectrum

MOST_RECORDS = 100_000
_STRONGEST = 10  # g
_LARGEST_FACTOR = 1000


@dataclass(frozen=True)
class Motion:
    """A record as it was read and processed, and the factor on it."""

    source: Record
    digest: str  # of the step and values that were read, and of how they were processed
    factor: float
    level: float = math.nan  # the intensity that it was scaled to, in SI
    scaled_to: tuple[str, str] | None = None  # that intensity's label and SI unit
    set_name: str = ""  # of the motions that were scaled alike
    target: Callable[[float], Any] | None = None  # the spectrum that it was scaled to

    @property
    def name(self) -> str:
        return scaled_name(self.source, self.factor)

    @cached_property
    def hash(self) -> str:
        return fingerprint(self.digest, self.factor)

    def record(self) -> Record:
        return scaled(self.source, self.factor, self.name)


def motions_of(
    job: ResponseHistoryJob, remark: Remark = lambda text: None
) -> tuple[list[Motion], list[str]]:
    """The motions, and the names of the vertical channels that were left out. `remark` is told
    of files that were passed over, and of other things that the user should check."""
    if not job.records:
        raise InputError(f'{job.name}: there are no records. Add [[records]], suite = "p695-far".')
    read = []
    for number, table in enumerate(job.records, 1):
        with blamed_on(job, f"records[{number}]"):
            read.append(_entries(table, job.folder, remark))

    motions: dict[str, Motion] = {}
    vertical: list[str] = []
    recordings: dict[str, str] = {}
    for number, (table, entries) in enumerate(zip(job.records, told_apart(read), strict=True), 1):
        with blamed_on(job, f"records[{number}]"):
            channels = grouped([entry.record for entry in entries], table.components)
            vertical += [channel.name for channel in channels if channel.vertical]
            _doubt_threes(channels, remark)
            entries = [replace(e, record=c) for e, c in zip(entries, channels, strict=True)]
            sources = [_source(entry, table, recordings) for entry in _chosen(entries, table)]
            for motion in _scaled(sources, table, job.folder):
                _check_size(motion.source, motion.factor)
                _add(motions, replace(motion, set_name=f"Table {number}{motion.set_name}"))
    return list(motions.values()), vertical


def _entries(table: Records, folder: Path, remark: Remark) -> list[Entry]:
    if table.suite is not None:
        return [Entry(record) for record in load_suite(table.suite)]
    if table.manifest is not None:
        return read_listed(folder / table.manifest.expanduser(), table.dt, table.units, remark)
    paths = dict.fromkeys(path for pattern in table.files or [] for path in _paths(folder, pattern))
    return [entry for path in paths for entry in read_source(path, table.dt, table.units, remark)]


def _paths(folder: Path, pattern: Path) -> list[Path]:
    if (named := folder / pattern.expanduser()).exists():
        return [named]
    # Path.glob takes no absolute pattern.
    names = glob.glob(str(pattern.expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
    if not (paths := [folder / name for name in sorted(names) if (folder / name).is_file()]):
        raise InputError(f"no file matches {named}. Paths start from the job file's folder.")
    return paths


def _doubt_threes(channels: list[Record], remark: Remark) -> None:
    for places in horizontal_indices(channels):
        if len(names := {channels[place].name for place in places}) == 3:
            remark(
                f"{', '.join(sorted(names))} are one recording, and none is marked as vertical. "
                "If one is, head its column UP or leave its file out."
            )


def _chosen(entries: list[Entry], table: Records) -> list[Entry]:
    if not (entries := [entry for entry in entries if not entry.record.vertical]):
        raise InputError("every channel is vertical. Name files of horizontal motion.")
    last = table.last or len(entries)
    if not table.first <= last <= len(entries):
        raise InputError(
            f"first = {table.first} and last = {last} must be in order, and no more than the "
            f"{len(entries)} records that there are. Correct them."
        )
    entries = entries[table.first - 1 : last]
    for entry in entries:
        if not entry.record.acc.any():
            raise InputError(f"{entry.record.name} is zero throughout. Leave it out.")
    return entries


def _source(entry: Entry, table: Records, recordings: dict[str, str]) -> Motion:
    """The motion before the job scales it. `recordings` has the histories met so far."""
    record = entry.record
    history = fingerprint(record.dt, hashlib.sha256(record.acc.data).hexdigest())
    # One history under two names must not fall on both sides of a split.
    record = replace(record, recording=recordings.setdefault(history, record.recording))
    processing = Processing(table.baseline, table.highpass, table.lowpass, table.filter_order)
    # Filtered values differ in their last bits from one processor to another, so are not hashed.
    digest = fingerprint(history, *astuple(processing)) if processing.asked else history
    return Motion(processed(record, processing), digest, entry.factor)


def _scaled(sources: list[Motion], table: Records, folder: Path) -> Iterator[Motion]:
    """Computed factors are rounded, so that they can be reported in full and are the same on
    every processor."""
    scale = table.scale
    if isinstance(scale, ToMeasure):
        yield from _to_measure(sources, scale)
    elif isinstance(scale, list):
        for motion in sources:
            for factor in scale:
                product = factor if motion.factor == 1 else _rounded(factor * motion.factor, 12)
                yield replace(motion, factor=product, set_name=f" × {factor:g}" * (factor != 1))
    else:
        yield from _to_spectrum(sources, scale, table, folder)


def _to_measure(sources: list[Motion], scale: ToMeasure) -> Iterator[Motion]:
    intensity = scale.intensity
    factors = intensity.factors([motion.source for motion in sources], scale.level)
    for motion, own in zip(sources, factors, strict=True):
        if own.max() > _LARGEST_FACTOR:
            raise InputError(
                f"{motion.source.name} needs a factor of {own.max():,.0f} to reach the highest "
                f"level of {intensity.label}. Check the units of both, or leave it out."
            )
        for factor, level in zip(own, scale.level, strict=True):
            scaled_to = (intensity.label, intensity.units)
            shown = f"{level / heading('', intensity.units)[1]:.3g} {table_unit(intensity.units)}"
            named = replace(motion, set_name=f", {intensity.label} = {shown}")
            yield replace(named, factor=_rounded(factor, 6), level=level, scaled_to=scaled_to)


def _to_spectrum(
    sources: list[Motion], scale: ToDesignSpectrum | ToTabledSpectrum, table: Records, folder: Path
) -> Iterator[Motion]:
    spectrum = (
        DesignSpectrum(scale.sds, scale.sd1, scale.long_period)
        if isinstance(scale, ToDesignSpectrum)
        else read_spectrum(folder / scale.spectrum.expanduser(), scale.column)
    )
    matches = [match(motion.source, spectrum, scale.periods) for motion in sources]
    largest = (table.max_factor or math.inf) / max(scale.level)
    for place in best_matches(matches, table.best or len(matches), largest):
        for level in scale.level:
            yield replace(
                sources[place],
                factor=_rounded(level * matches[place].factor, 4),
                set_name=f", level {level:g}",
                target=partial(_times, spectrum, level),
            )


def _times(spectrum: Callable[[float], Any], level: float, period: float) -> Any:
    return level * spectrum(period)


def _rounded(factor: float, digits: int) -> float:
    return float(f"{factor:.{digits}g}")


def _check_size(source: Record, factor: float) -> None:
    # A small factor may be there to convert the units.
    if (peak := abs(source.acc).max() / G) * min(factor, 1) > _STRONGEST:
        raise InputError(
            f"{source.name} peaks at {peak:.0f} g, far above any recorded motion. Check its units."
        )


def _add(motions: dict[str, Motion], motion: Motion) -> None:
    if motion.name in motions:
        raise InputError(f"{motion.name} is in the job twice. Leave one out, or rename its file.")
    if len(motions) == MOST_RECORDS:
        raise InputError(f"there are more than the limit of {MOST_RECORDS:,}. Split the job.")
    motions[motion.name] = motion
