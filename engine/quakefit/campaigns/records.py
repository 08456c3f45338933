"""The ground motions of a job: read, chosen, scaled and named."""

import glob
import hashlib
from collections import Counter, defaultdict
from dataclasses import astuple, replace
from pathlib import Path

from quakefit.base.errors import InputError
from quakefit.base.seeds import fingerprint
from quakefit.base.units import G
from quakefit.campaigns.config.job import ResponseHistoryJob
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.config.records import Records
from quakefit.campaigns.scaling import Motion, scaled_motions
from quakefit.motions.processing import Processing, processed
from quakefit.motions.reading import column_names, read_listed, read_sources, summarised, told_apart
from quakefit.motions.record import Record
from quakefit.motions.record_file import Entry, Given, Remark
from quakefit.motions.recordings import ground_motions, grouped, horizontal_indices, pair_indices
from quakefit.motions.suites import load_suite

__all__ = ["Motion", "motion_pairs", "motions_of"]

MOST_RECORDS = 100_000
_STRONGEST = 10  # g


def motions_of(
    job: ResponseHistoryJob, remark: Remark = lambda text: None, pairs: bool = False
) -> tuple[list[Motion], list[str]]:
    """The motions, and the names of the vertical channels that were left out. `remark` is told
    of files that were passed over, and of other things that the user should check. With `pairs`,
    the two components of a recording are scaled and selected together, as a 3D model needs."""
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
            entries = [replace(e, record=c) for e, c in zip(entries, channels, strict=True)]
            entries = _located(entries, table, remark)
            vertical += [entry.record.name for entry in entries if entry.record.vertical]
            chosen = _chosen(entries, table, remark)
            sources = [_source(entry, table, recordings) for entry in chosen]
            for motion in scaled_motions(sources, table, job.folder, pairs, remark):
                _check_size(motion.source, motion.factor)
                _add(motions, replace(motion, set_name=f"Table {number}{motion.set_name}"))
    return list(motions.values()), vertical


def motion_pairs(motions: list[Motion]) -> list[tuple[Motion, Motion]]:
    """The two components of each recording, at each level that `motions_of` scaled them to."""
    sets = defaultdict(list)
    for index, motion in enumerate(motions):
        sets[motion.set_name, str(motion.level)].append(index)
    pairs = [
        (indices[first], indices[second])
        for indices in sets.values()
        for first, second in pair_indices([motions[index].source for index in indices])
    ]
    return [(motions[first], motions[second]) for first, second in sorted(pairs)]


def _entries(table: Records, folder: Path, remark: Remark) -> list[Entry]:
    if table.suite is not None:
        return [Entry(record) for record in load_suite(table.suite)]
    if table.records is not None:
        return [Entry(record) for record in table.records]
    given = Given(table.dt, table.units, column_names(table.columns))
    if table.manifest is not None:
        return read_listed(folder / table.manifest.expanduser(), given, remark)
    entries, seen = [], set[Path]()
    for pattern in table.files or []:
        if paths := [path for path in _paths(folder, pattern) if path not in seen]:
            entries += read_sources(paths, folder / pattern, given, remark)
        seen.update(paths)
    return entries


def _paths(folder: Path, pattern: Path) -> list[Path]:
    if (named := folder / pattern.expanduser()).exists():
        return [named]
    # Path.glob takes no absolute pattern.
    names = glob.glob(str(pattern.expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
    if not (paths := [folder / name for name in sorted(names) if (folder / name).is_file()]):
        raise InputError(f"no file matches {named}. Paths start from the job file's folder.")
    return paths


def _located(entries: list[Entry], table: Records, remark: Remark) -> list[Entry]:
    """The sensors that `location` names, wherever they are. Without it, those on the ground."""
    places = ", ".join(sorted({repr(e.record.location) for e in entries if e.record.location}))
    if table.location is not None:
        for text in table.location:
            if not any(_is_at(entry, [text]) for entry in entries):
                raise InputError(
                    f"no sensor's location has {text!r} in it. The files give {places or 'none'}."
                )
        return [
            replace(entry, record=replace(entry.record, ground=True))
            for entry in entries
            if _is_at(entry, table.location)
        ]
    above = [f"{e.record.name} at {e.record.location}" for e in entries if not e.record.ground]
    if len(above) == len(entries):
        raise InputError(
            f"no sensor is on the ground: they are at {places}. Name files of ground motion or, "
            'to run these, name their place, as in location = "Roof".'
        )
    if above:
        remark(f"Left out, as not on the ground: {summarised(above, 'channel')}.")
    return [entry for entry in entries if entry.record.ground]


def _is_at(entry: Entry, texts: list[str]) -> bool:
    return any(text.casefold() in entry.record.location.casefold() for text in texts)


def _chosen(entries: list[Entry], table: Records, remark: Remark) -> list[Entry]:
    if table.components == 2:  # which says that a file's only two columns are a pair
        counts = Counter(entry.path for entry in entries)
        entries = [
            replace(e, record=replace(e.record, identified=True)) if counts[e.path] == 2 else e
            for e in entries
        ]
    if not (horizontals := ground_motions([entry.record for entry in entries])):
        raise InputError("every channel is vertical. Name files of horizontal motion.")
    for indices in horizontal_indices(horizontals):
        if len(names := {horizontals[index].name for index in indices}) == 3:
            remark(
                f"{', '.join(sorted(names))} are one recording, and none is marked as vertical. "
                "If one is, head its column UP or leave its file out."
            )
    entries = [entry for entry in entries if not entry.record.vertical]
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
