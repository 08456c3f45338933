"""Records from wherever users keep them: a file, a folder, a zip or a manifest."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from quakefit.base.errors import InputError
from quakefit.base.files import read_bytes
from quakefit.base.names import counted
from quakefit.motions.bundles import FILE_LIMIT, Member, is_bundle, members
from quakefit.motions.formats.integrals import find_integrals
from quakefit.motions.formats.statements import NotAccelerationError
from quakefit.motions.formats.vocabulary import read_file_name, sequence_recording
from quakefit.motions.manifests import is_manifest, read_manifest
from quakefit.motions.record import Record
from quakefit.motions.record_file import Entry, Given, Remark, entries_in, is_workbook, texts_of

# The names of what was passed over, by its kind.
Passed = dict[str, list[str]]

# Any other file in a folder or a zip must be readable, so that no damaged record goes unnoticed.
_DOCUMENT = re.compile(
    r"^_?(searchresults|read_?me|licen[cs]e|notice)|\.(pdf|png|jpe?g|gif|svg|e?ps|ps\.gz|md|html?"
    r"|xml|json|ya?ml|kml|docx?|xls|toml|py|m|tcl|ipynb|log|metadata|rs)$",
    re.IGNORECASE,
)
_OTHER_ARCHIVES = (".tar", ".tar.gz", ".tgz", ".7z", ".rar")
_SHOWN = 3


def read_records(
    path: str | os.PathLike[str],
    dt: float | None = None,
    units: str | None = None,
    columns: str | Sequence[str] | None = None,
) -> list[Record]:
    """Read every channel of acceleration in a file, folder, zip or manifest.

    Parameters
    ----------
    path : str or Path
    dt : float, optional
        The time step in s. It is needed where a file gives none, and must agree where one does.
    units : str, optional
        Such as "g" or "cm/s2", likewise.
    columns : str or sequence of str, optional
        Headings for a plain file's columns, such as "time,NS,EW,UP". "skip" leaves one out.

    Returns
    -------
    list of Record
        In m/s². Vertical channels, and sensors on a structure, are among them: `ground_motions`
        leaves those out. Files and columns that are passed over are named in a warning.

    Examples
    --------
    >>> (record,) = read_records("la01.dat", dt=0.02, units="cm/s2")  # doctest: +SKIP
    """
    remarks: list[str] = []
    given = Given(dt, units, column_names(columns))
    (entries,) = told_apart([read_source(Path(path), given, remarks.append)])
    for remark in remarks:
        warnings.warn(remark, stacklevel=2)
    return [entry.scaled() for entry in entries]


def column_names(columns: str | Sequence[str] | None) -> tuple[str, ...]:
    """The names in a list, or in text that commas or spaces part."""
    if isinstance(columns, str):
        columns = re.split("[,;]", columns) if re.search("[,;]", columns) else columns.split()
    return tuple(str(name).strip() for name in columns or ())


def read_source(path: Path, given: Given, remark: Remark) -> list[Entry]:
    if is_bundle(path):
        return _read_bundle(path, given, remark)
    _refuse_other_archives(path)
    texts = texts_of(read_bytes(path, FILE_LIMIT), path)
    if any(map(is_manifest, texts.values())):
        return read_listed(path, given, remark)
    return entries_in(texts, path, given, remark)


def read_sources(paths: Sequence[Path], place: object, given: Given, remark: Remark) -> list[Entry]:
    """The files that a pattern matches, less those that hold something else. Remarks and errors
    name the `place`."""
    if len(paths) == 1:
        return read_source(paths[0], given, remark)
    entries, passed = [], defaultdict(list)
    for path in paths:
        try:
            entries += read_source(path, given, remark)
        except NotAccelerationError as error:
            passed[f"{error.quantity} file"].append(path.name)
    return _sifted(entries, passed, place, remark)


def read_listed(manifest: Path, given: Given, remark: Remark) -> list[Entry]:
    """The files of a manifest. What is `given` serves the rows that leave it out."""
    entries = []
    for row in read_manifest(manifest, remark):
        columns = column_names(row.columns) or given.columns
        try:
            texts = texts_of(read_bytes(row.file, FILE_LIMIT), row.file)
            said = Given(row.dt or given.dt, row.units or given.units, columns)
            records = [entry.record for entry in entries_in(texts, row.file, said, remark)]
        except InputError as error:
            raise InputError(f"{row.place}: {error}") from None
        for record in records:
            channel = record.name.removeprefix(row.file.stem) if len(records) > 1 else ""
            name = row.name + channel if row.name else record.name
            record = replace(record, name=name, recording=row.recording or record.recording)
            record = replace(record, magnitude=row.magnitude, distance=row.distance)
            entries.append(Entry(record, None if row.name else row.file, row.scale))
    return entries


def _read_bundle(bundle: Path, given: Given, remark: Remark) -> list[Entry]:
    entries, passed = [], defaultdict(list)
    for member in members(bundle):
        _refuse_other_archives(member.path)
        try:
            if found := _read_member(member, given, remark):
                entries += found
            else:
                passed["other file"].append(member.path.name)
        except NotAccelerationError as error:
            passed[f"{error.quantity} file"].append(member.path.name)
        except InputError as error:
            raise InputError(f"{error} If it is no record, take it out of {bundle}.") from None
    return _sifted(entries, passed, bundle, remark)


def _read_member(member: Member, given: Given, remark: Remark) -> list[Entry]:
    """No entries for a document or a manifest."""
    path = member.path
    if _DOCUMENT.search(path.name):
        return []
    if is_workbook(path):
        # Most workbooks beside records are notes, so a record must give its own step.
        try:
            texts = texts_of(member.content(), path)
            entries_in(texts, path, Given(columns=given.columns, units=given.units), lambda _: None)
        except InputError:
            return []
    else:
        texts = texts_of(member.content(), path)
    return [] if any(map(is_manifest, texts.values())) else entries_in(texts, path, given, remark)


def _sifted(entries: list[Entry], passed: Passed, place: object, remark: Remark) -> list[Entry]:
    """Without what only its neighbours show to be unwanted. Tells of all that was passed over."""
    integrals = _integrals(entries)
    # Agencies send the uncorrected or borehole channels along with those that are wanted.
    plain = {e.record.recording for e in entries if e.record.ground and not e.record.variant}
    kept = []
    for index, entry in enumerate(entries):
        if index in integrals:
            passed[f"{integrals[index]} channel"].append(entry.record.name)
        elif entry.record.variant and entry.record.recording in plain:
            passed[f"{entry.record.variant} channel"].append(entry.record.name)
        else:
            kept.append(entry)
    told = "; ".join(summarised(names, kind) for kind, names in passed.items())
    if not kept:
        only = f", only {told}" if told else ""
        raise InputError(f"{place}: holds no acceleration{only}. Check the path.")
    if told:
        remark(f"{place}: passed over {told}.")
    return kept


def _integrals(entries: list[Entry]) -> dict[int, str]:
    """The unlabelled histories that are the velocity or displacement of another, by index."""
    alike = defaultdict(list)
    for index, entry in enumerate(entries):
        alike[entry.record.dt, entry.record.npts].append(index)
    return {
        indices[place]: quantity
        for (dt, _), indices in alike.items()
        if any(entries[index].assumed for index in indices)
        for place, quantity in find_integrals([entries[i].record.acc for i in indices], dt).items()
        if entries[indices[place]].assumed
    }


def summarised(names: Sequence[str], kind: str) -> str:
    """Such as "5 velocity files (a, b, c, …)"."""
    shown = [*names[:_SHOWN], "…"] if len(names) > _SHOWN else names
    return f"{counted(len(names), kind)} ({', '.join(shown)})"


def _refuse_other_archives(path: Path) -> None:
    if path.name.lower().endswith(_OTHER_ARCHIVES):
        raise InputError(f"{path}: of archives, only zips are read. Unpack it first.")


def told_apart(groups: Iterable[list[Entry]]) -> list[list[Entry]]:
    """Put the folder in the names of files such as kobe/acc.txt and chichi/acc.txt."""
    groups = list(groups)
    named = {entry.path for group in groups for entry in group if entry.path}
    if len({path.stem for path in named}) == len(named):
        return groups
    paths = defaultdict(set)
    for entry in (entry for group in groups for entry in group if entry.path):
        paths[_short_name(entry)].add(entry.path)
    return [
        [_with_folder(e, e.path) if e.path and len(paths[_short_name(e)]) > 1 else e for e in group]
        for group in groups
    ]


def _short_name(entry: Entry) -> str:
    return entry.path.stem if entry.path and _is_named_by(entry, entry.path) else entry.record.name


def _is_named_by(entry: Entry, path: Path) -> bool:
    return entry.record.recording == read_file_name(path).recording and not sequence_recording(
        path.name
    )


def _with_folder(entry: Entry, path: Path) -> Entry:
    folder, record = path.absolute().parent.name, entry.record
    name = f"{folder}/{path.name}{record.name.removeprefix(path.stem)}"
    recording = f"{folder}/{record.recording}" if _is_named_by(entry, path) else record.recording
    return replace(entry, record=replace(record, name=name, recording=recording))
