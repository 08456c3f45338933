"""Reading test histories: one file, a folder of them, or a long table."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.files import read_text
from quakefit.base.names import find_name
from quakefit.base.tables.delimited import split_table
from quakefit.base.tables.reading import SIZE_LIMIT, read_table
from quakefit.base.tables.table import Table
from quakefit.walls.columns import read_heading
from quakefit.walls.envelope import Envelope, envelope
from quakefit.walls.specimens import Remark, Specimens, as_table, unsaid

History = tuple[np.ndarray, np.ndarray]  # mm and kN
_WORDS = {
    "mm": {"disp", "displ", "displacement", "defl", "deflection", "delta", "d", "u"},
    "kN": {"force", "load", "shear", "f", "v"},
}
# Any other word, such as axial or slip, may mean another gauge.
_PLAIN = {"lateral", "horizontal", "measured"}
_PLACES = {"mm": {"top", "tip", "roof", "total"}, "kN": {"base", "applied"}}
_SUFFIXES = (".csv", ".txt", ".tsv", ".dat", ".xlsx")
_NAMED = 5


def read_history(path: Path, units: Sequence[str] = ()) -> History:
    """`units`, of displacement and then force, serve a two-column file that names none."""
    if path.suffix.lower() == ".xlsx":
        table = read_table(path, ("disp_mm", "force_kN", *_WORDS["mm"], *_WORDS["kN"]))
    elif not any(map(str.isdigit, text := read_text(path, SIZE_LIMIT))):
        raise InputError(f"{path}: the history is empty. Add its points, or leave it out.")
    else:
        parts = split_table(text, path, several=True)
        width = max(len(row.cells) for row in parts.rows)
        cells = zip(
            *(row.cells + [""] * (width - len(row.cells)) for row in parts.rows), strict=True
        )
        # A row of units may stand under the names.
        names = [" ".join(row.cells[i] for row in parts.headers[-2:]) for i in range(width)]
        names = [
            name if names.count(name) == 1 else f"{i + 1}:{name}" for i, name in enumerate(names)
        ]
        lines = [row.line for row in parts.rows]
        table = Table(path, dict(zip(names, cells, strict=True)), lines, parts.decimal)
    if find_name("id", table.columns) and len(set(table.texts("id"))) > 1:
        raise InputError(f"{path}: has the histories of several ids. Give one specimen's alone.")
    if units and not any(read_heading(name).unit for name in table.columns):
        if len(table.columns) != 2 or len(units) != 2:
            raise InputError(f"{path}: --units, such as mm,kN, serves a file of two columns.")
        first, second = table.columns
        for name in table.columns:
            if re.search(r"[(\[]", name):
                raise InputError(f"{path}: {name!r} names no known unit. Write it like disp_mm.")
        turned = _unit_by_name(first) == "kN" or _unit_by_name(second) == "mm"
        order = (second, first) if turned else (first, second)
        named = {f"{i}_{units[i].strip()}": table.columns[name] for i, name in enumerate(order)}
        table = Table(path, named, table.lines, table.decimal)
    return _history(table, ())


def read_envelopes(
    source: Any,
    specimens: Specimens,
    *,
    skip: bool = False,
    spare: bool = False,
    optional: Collection[str] = (),
    remark: Remark = unsaid,
) -> tuple[Specimens, list[Envelope]]:
    """The envelope of each specimen. `source` is a folder of `<id>.csv`, a long table, a mapping
    from id to displacements (mm) and forces (kN), or a list of those in the specimens' order.
    `spare` allows histories of other specimens, and `skip` also specimens with no history.
    The `optional` ids need none."""
    if isinstance(source, list | tuple | np.ndarray):
        if len(source) != len(specimens):
            raise InputError(f"There are {len(source):,} curves for {len(specimens):,} specimens.")
        source = dict(zip(specimens.ids, source, strict=True))
    name, histories = _histories(source)
    keys = {s: find_name(s, histories) or f"{s}.0" for s in specimens.ids}
    lacking = [s for s, key in keys.items() if key not in histories and s not in optional]
    strays = sorted(histories.keys() - set(keys.values())) if lacking or not spare else []
    if (lacking or strays) and not skip:
        faults = [f"no history for specimen {_some(lacking)}"] if lacking else []
        if strays:
            faults.append(f"a history for {_some(strays)}, which is not among the specimens")
        mend = "Match the ids" if spare else "Match the ids, or add --skip-unmatched"
        raise InputError(f"{name}: has {', and '.join(faults)}. {mend}.")
    found = {}
    for row, (specimen, key) in enumerate(keys.items()):
        if key in histories:
            try:
                found[row] = envelope(*_given_history(histories[key]))
            except InputError as error:
                if not (skip and "is empty" in str(error)):
                    raise InputError(f"{name}: specimen {specimen}: {error}") from None
                lacking.append(specimen)
    if lacking:
        remark(f"Left out, with no history: specimen {_some(lacking)}.")
    return specimens.rows(np.array(list(found), int)), list(found.values())


def _given_history(given: Any) -> History:
    if isinstance(given, str | os.PathLike):
        return read_history(Path(given))
    if hasattr(given, "columns") or isinstance(given, Mapping):
        return _history(Table.of(given, "its curve"), ())
    try:
        points = np.asarray(given, float)
        disp, force = points if len(points) == 2 else points.T
    except (TypeError, ValueError):
        raise InputError("give its displacements (mm) and forces (kN), as two columns.") from None
    return disp, force


def _histories(source: Any) -> tuple[str, dict[str, Any]]:
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        files: dict[str, Any] = {}
        for path in sorted(Path(source).iterdir()):
            wanted = path.suffix.lower() in _SUFFIXES and not path.name.startswith((".", "~$"))
            if wanted and files.setdefault(path.stem, path) != path:
                raise InputError(f"{source}: specimen {path.stem} has two files. Remove one.")
        return str(source), files
    if isinstance(source, Mapping) and "id" not in source:
        return "The curves", {str(specimen): history for specimen, history in source.items()}
    table = as_table(source, "The curves")
    ids, rows = table.texts("id"), defaultdict(list)
    for row, specimen in enumerate(ids):
        rows[specimen].append(row)
    if "" in rows:
        raise InputError(f"{table.path}, line {table.lines[rows[''][0]]}: has no id. Give it one.")
    owners = {specimen: f"specimen {specimen}" for specimen in rows}
    disp, force = _history(table, [owners[specimen] for specimen in ids])
    return str(table.path), {
        specimen: (disp[places], force[places]) for specimen, places in rows.items()
    }


def _history(table: Table, owners: Sequence[str]) -> History:
    disp, force = (_column(table, unit, owners) for unit in _WORDS)
    return disp, force


def _words(name: str) -> set[str]:
    return set(re.findall("[a-z]+", read_heading(name).stem))


def _unit_by_name(name: str) -> str | None:
    """Displacement is asked first, because "shear displacement" is one."""
    return next((unit for unit, words in _WORDS.items() if words & _words(name)), None)


def _column(table: Table, unit: str, owners: Sequence[str]) -> np.ndarray:
    headings = {text: read for text in table.columns if (read := read_heading(text)).unit == unit}
    plain = _WORDS[unit] | _PLACES[unit] | _PLAIN
    if named := {text: read for text, read in headings.items() if set() < _words(text) <= plain}:
        headings = named
    if len(headings) != 1:
        whose = f"for {owners[0]} and the rest, " if owners else ""
        fault = "more than one column might be" if headings else "no heading gives the unit of"
        raise InputError(
            f"{table.path}: {whose}{fault} the {'displacement' if unit == 'mm' else 'force'}. "
            "Name the columns like disp_mm and force_kN, or disp_in and force_kip."
        )
    ((text, heading),) = headings.items()
    values = table.numbers(text, owners)
    for row in np.flatnonzero(np.isnan(values)).tolist():
        whose = f", {owners[row]}" if owners else ""
        raise InputError(
            f"{table.path}, line {table.lines[row]}{whose}: {text} is missing. Fill it in, or "
            "remove the row."
        )
    return values * heading.size


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:_NAMED]) + (f" and {len(ids) - _NAMED:,} more" if ids[_NAMED:] else "")
