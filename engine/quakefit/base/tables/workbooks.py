"""The rows of a workbook's sheet, as the text that a spreadsheet would save."""

from decimal import Decimal
from pathlib import Path
from typing import Any

from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE, check_file
from quakefit.base.tables.delimited import Row
from quakefit.base.tables.rows import HEAD, is_data, matches

_SIZE_LIMIT = 50 * MEGABYTE


def sheet_rows(path: Path, wanted: set[str]) -> tuple[Path | str, list[Row]]:
    """Of the first sheet with the most of the wanted names or, if none has any, with rows of
    numbers. Its name for messages comes first."""
    check_file(path, _SIZE_LIMIT)
    sheets = _sheets(path, data_only=True)

    def fit(title: str) -> tuple[int, bool, bool]:
        head = _rows(sheets[title][:HEAD])
        named = max((matches(row, wanted) for row in head), default=0)
        return named, sum(map(is_data, head)) > 1, bool(head)

    values = sheets[title := max(sheets, key=fit)]
    name = f"{path}, sheet {title}" if len(sheets) > 1 else path
    if any(None in row for row in values):
        # A formula that no spreadsheet has worked out reads as empty. One that gives "" says so.
        for line, both in enumerate(zip(values, _sheets(path, False)[title], strict=True), 1):
            for value, typed in zip(*both, strict=True):
                if value is None and typed is not None and '""' not in str(typed):
                    raise InputError(
                        f"{name}, line {line}: the formula {typed} has no stored value. Open the "
                        "workbook in a spreadsheet, and save it."
                    )
    return name, _rows(values)


def _sheets(path: Path, data_only: bool) -> dict[str, list[list[Any]]]:
    import openpyxl

    try:
        with path.open("rb") as file:
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=data_only).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # which some writers get wrong
            found = {own.title: [list(map(_shown, row)) for row in own.rows] for own in sheets}
            return found or {"": []}
    except Exception as error:  # openpyxl lets zip, XML and key errors through
        raise InputError(f"{path}: not a readable workbook ({error}). Save it again.") from None


def _shown(cell: Any) -> Any:
    """A cell that shows 1.33% holds 0.0133. One whose format only adds the sign holds 1.33."""
    if type(cell.value) in (int, float):
        form = cell.number_format.replace('"%"', "").replace("\\%", "")
        if "%" in form:
            return f"{Decimal(repr(cell.value)).scaleb(2):f}%"
    return cell.value


def _rows(values: list[list[Any]]) -> list[Row]:
    width = max(map(len, values), default=0)
    rows = (
        Row(
            line,
            ["" if own is None else str(own).strip() for own in row] + [""] * (width - len(row)),
        )
        for line, row in enumerate(values, 1)
    )
    return [row for row in rows if any(row.cells)]
