"""A workbook's sheet, as the tab-separated text that a spreadsheet would save."""

import io
import re
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE
from quakefit.base.tables.header import is_data, matches
from quakefit.base.tables.rows import HEAD, Row, joined_line

SIZE_LIMIT = 50 * MEGABYTE
_UNPACKED_LIMIT = 1000 * MEGABYTE
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell\s[^>]*?ref=[\"']([A-Z]+\d+:[A-Z]+\d+)")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>]")


class _Sheet(NamedTuple):
    values: list[list[Any]]
    merged: list[tuple[int, int, int, int]]  # first column and row, last column and row, from 1
    has_formulas: bool


def workbook_text(
    content: bytes, path: Path, wanted: set[str] | None = None
) -> tuple[Path | str, str]:
    """A sheet's name for messages, and its text, with a line for each row.

    The sheet is the first with the most of the `wanted` names (in lower case) or, if none has any,
    with rows of numbers.
    """
    sheets = _sheets(content, path, data_only=True)

    def fit(title: str) -> tuple[int, bool, bool]:
        head = [Row(0, _cells(row)) for row in sheets[title].values[:HEAD]]
        named = max((matches(row, wanted or set()) for row in head), default=0)
        return named, sum(map(is_data, head)) > 1, any(any(row.cells) for row in head)

    sheet = sheets[title := max(sheets, key=fit)]
    name = f"{path}, sheet {title}" if len(sheets) > 1 else path
    return name, _text(sheet, title, content, path, name)


def sheet_texts(content: bytes, path: Path) -> dict[str, str]:
    """The text of every sheet, by its title."""
    return {
        title: _text(sheet, title, content, path, f"{path}, sheet {title}")
        for title, sheet in _sheets(content, path, data_only=True).items()
    }


def _text(sheet: _Sheet, title: str, content: bytes, path: Path, name: Path | str) -> str:
    if sheet.has_formulas and any(None in row for row in sheet.values):
        _check_worked_out(sheet.values, _sheets(content, path, False)[title].values, name)
    width = max(map(len, sheet.values), default=0)
    rows = [row + [None] * (width - len(row)) for row in sheet.values]
    _fill_merged(rows, sheet.merged)
    return "\n".join(joined_line(_cells(row), "\t") for row in rows)


def _sheets(content: bytes, path: Path, data_only: bool) -> dict[str, _Sheet]:
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.utils import range_boundaries

    try:
        reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=data_only)
        if sum(member.file_size for member in reader.archive.infolist()) > _UNPACKED_LIMIT:
            raise ValueError(f"it unpacks to more than {_UNPACKED_LIMIT // MEGABYTE:,} MB")
        reader.read()
        members = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        sheets = {}
        for sheet in reader.wb.worksheets:
            sheet.reset_dimensions()  # which some writers get wrong
            # openpyxl lists merged cells only in its other mode, which keeps every cell's style.
            xml = reader.archive.read(members[sheet.title])
            sheets[sheet.title] = _Sheet(
                [list(map(_shown, row)) for row in sheet.rows],
                [range_boundaries(span.decode()) for span in _MERGED.findall(xml)],
                bool(_FORMULA.search(xml)),
            )
        return sheets or {"": _Sheet([], [], False)}
    except MemoryError:
        raise
    except Exception as error:  # openpyxl lets zip, XML and key errors through
        raise InputError(f"{path}: not a readable workbook ({error}). Save it again.") from None


def _shown(cell: Any) -> Any:
    """A cell that shows 1.33% holds 0.0133. One whose format only adds the sign holds 1.33."""
    if type(cell.value) in (int, float):
        form = cell.number_format.replace('"%"', "").replace("\\%", "")
        if "%" in form:
            return f"{Decimal(repr(cell.value)).scaleb(2):f}%"
    return cell.value


def _cells(row: list[Any]) -> list[str]:
    return ["" if value is None else str(value).strip() for value in row]


def _check_worked_out(values: list[list[Any]], typed: list[list[Any]], name: Path | str) -> None:
    """A formula that no spreadsheet has worked out reads as empty. One that gives "" says so."""
    for line, rows in enumerate(zip(values, typed, strict=True), 1):
        for value, formula in zip(*rows, strict=True):
            if value is None and formula is not None and '""' not in str(formula):
                raise InputError(
                    f"{name}, line {line}: the formula {formula} has no stored value. Open the "
                    "workbook in a spreadsheet, and save it."
                )


def _fill_merged(rows: list[list[Any]], merged: list[tuple[int, int, int, int]]) -> None:
    """Give a merged cell's value to all its cells, in rows of data. Titles and headers keep it in
    the first, or a title would seem to name every column."""
    numeric = [any(type(value) in (int, float) for value in row) for row in rows]
    start = numeric.index(True) if any(numeric) else 1
    for left, top, right, bottom in merged:
        if not start < top <= len(rows) or left > len(rows[0]):
            continue
        value, right = rows[top - 1][left - 1], min(right, len(rows[0]))
        for row in rows[top - 1 : bottom]:
            # A row that has nothing else is a note across the table, or the lower half of a row.
            if any(cell is not None for cell in row[: left - 1] + row[right:]):
                row[left - 1 : right] = [value] * (right - left + 1)
