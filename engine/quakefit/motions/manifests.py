"""A table that lists record files, with what the files themselves do not say."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from quakefit.base.errors import InputError
from quakefit.base.tables.delimited import is_number
from quakefit.base.tables.reading import read_table
from quakefit.base.tables.table import Table
from quakefit.base.units import to_si

_FILE = r"file(?:[ _]?name)?"
_COLUMNS = {
    "file": _FILE,
    "dt": r"(?:dt|time[ _]?step)(?:[ _]*[(\[]?s(?:ec)?[)\]]?)?",
    "units": r"units?",
    "columns": r"columns",
    "scale": r"scale|(?:scal(?:e|ing)[ _]?)?factor|sf",
    "recording": r"recording",
    "name": r"name",
    "magnitude": r"magnitude|mw?",
    "distance": r"(?:distance|r_?rup)[ _]*[(\[]?km[)\]]?",
}
_HEADER = re.compile(rf'(?:^|[,;|\t])[ "]*{_FILE}[ "]*(?:[,;|\t]|$| +dt\b)', re.IGNORECASE | re.M)
_FILE_NAME = re.compile(r"\.[a-z]\w|[a-z]{2}", re.IGNORECASE)


class Listed(NamedTuple):
    place: str  # in the manifest
    file: Path
    dt: float | None
    units: str | None
    columns: str
    scale: float
    recording: str
    name: str
    magnitude: float
    distance: float  # in m


def is_manifest(text: str) -> bool:
    """A record too may have a title such as `File,run3`, but most of its lines are numbers."""
    head = text[:4000]
    if "file" not in head.lower() or not (header := _HEADER.search(head)):
        return False
    rows = [line for line in text[header.start() :][:20_000].split("\n")[1:] if line.strip(',; "')]
    return 2 * sum(bool(_FILE_NAME.search(row)) for row in rows) > len(rows)


def read_manifest(path: Path, remark: Callable[[str], None]) -> list[Listed]:
    table = read_table(path, expected=_COLUMNS)
    headings = {"file": "file"}
    for key, pattern in _COLUMNS.items():
        found = [h for h in table.columns if re.fullmatch(pattern, h.strip(), re.IGNORECASE)]
        if len(found) > 1:
            raise InputError(f"{path}: {found[0]!r} and {found[1]!r} both give {key}. Remove one.")
        if found:
            headings[key] = found[0]
    cells = {key: table.known_texts(heading) for key, heading in headings.items()}
    if "scale" in headings:  # where #VALUE! must not pass for a factor of 1
        cells["scale"] = list(table.columns[headings["scale"]])
    # A misspelt `scale` would otherwise be lost without a word.
    if unused := [heading for heading in table.columns if heading not in headings.values()]:
        remark(f"{path}: these columns are not used: {', '.join(unused)}.")
    return [
        _listed(table, row, path.parent, {key: column[row] for key, column in cells.items()})
        for row in range(len(table))
    ]


def _listed(table: Table, row: int, folder: Path, cells: dict[str, str]) -> Listed:
    place = table.place(row)
    if not cells["file"]:
        raise InputError(f"{place}: no file is named. Name one, or remove the row.")

    def positive(key: str) -> float | None:
        if not (cell := cells.get(key, "").replace(table.decimal, ".")):
            return None
        try:
            value = to_si(cell, "time") if key == "dt" and not is_number(cell) else float(cell)
            if 0 < value < math.inf:
                return value
        except ValueError:
            pass
        raise InputError(f"{place}: {key} must be a positive number, not {cell!r}. Correct it.")

    return Listed(
        place,
        folder / cells["file"].replace("\\", "/"),
        positive("dt"),
        cells.get("units") or None,
        cells.get("columns", ""),
        positive("scale") or 1.0,
        cells.get("recording", ""),
        cells.get("name", ""),
        positive("magnitude") or math.nan,
        1e3 * (positive("distance") or math.nan),
    )
