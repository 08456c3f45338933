"""Columns of numbers that may have no header, as records and test histories are saved."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from quakefit.base.errors import InputError
from quakefit.base.tables.cells import is_comment, is_number, read_number
from quakefit.base.tables.rows import SPACES, Line, Row, Rows, split_line
from quakefit.base.tables.separators import split_rows
from quakefit.base.tables.table import Table

# A number with stray marks, such as (0.12) or 0.12-, but not a date.
_DAMAGED = re.compile(r"\W*\d+[^\w\s/:-]\d+\W*")
# Headings may hold spaces, so a header is also tried split in these ways.
_BETWEEN_HEADINGS = (r"[\t;,|]\s*", r"\s{2,}", r"(?<=[)\]])\s+", r"(?<!\s)\s+(?![\s(\[])")


@dataclass(frozen=True)
class Delimited:
    """A file split into cells. Rows may differ in length; empty rows and columns are gone."""

    path: Path
    separator: str
    decimal: str
    titles: list[Line]  # all the text above the rows, the header's included
    headers: list[Row]  # the last titles that have a cell for each column, such as names and units
    rows: Rows

    def numbers(self, rows: Sequence[Row]) -> NDArray[np.float64]:
        """The cells of `rows` in reading order. Each must be a finite number."""
        if isinstance(rows, Rows):
            columns = rows[:-1].numeric(self.decimal) or [None]  # the last row may be short
            whole = [values for values in columns if values is not None]
            if len(whole) == len(columns) and not np.isnan(grid := np.stack(whole, 1)).any():
                return np.concatenate([grid.ravel(), self.numbers([rows[-1]])])
        return np.array([self.number(cell, row.line) for row in rows for cell in row.cells])

    def number(self, cell: str, line: int) -> float:
        """One cell, which must be a finite number."""
        if not cell:
            raise _missing(self.path, line)
        remedy = "Correct it, or start the line with # if it is a note."
        return read_number(cell, self.decimal, f"{self.path}, line {line}", remedy)

    def only(self, columns: list[int]) -> "Delimited":
        """The table without its other columns."""
        headers = [
            Row(line, [cells[i] for i in columns if i < len(cells)]) for line, cells in self.headers
        ]
        return replace(self, headers=headers, rows=self.rows.only(columns))

    def table(self, names: Sequence[str]) -> Table:
        """The rows as a `Table`, given a different name for each column."""
        columns = dict(zip(names, self.rows.columns(self.decimal), strict=True))
        return Table(self.path, columns, self.rows.lines.tolist(), self.decimal)


def split_table(text: str, path: Path, first_line: int = 1, several: bool = False) -> Delimited:
    """Split `text`, which starts at `first_line` of `path`. Some column must hold numbers.
    With `several`, there is known to be more than one column."""
    lines = Rows.of(text, first_line)
    body = lines
    if any(mark in text for mark in "#%/"):
        body = lines.without(i for i, line in enumerate(lines.texts) if is_comment(line))
    body = _trimmed(split_rows(body, path, None, several))
    rows = body[_first_row(body, path) :]
    above = int(np.searchsorted(lines.lines, rows.lines[0]))
    titles = list(map(Line, lines.lines[:above].tolist(), lines.texts[:above]))
    filled = _filled_columns(rows)
    headers = _headers(titles, rows.separator, filled)
    if len(filled) == 1 and '""' in text:
        # CSV writers quote a lone empty cell, to tell it from an empty row.
        top = titles[-1].number if titles else 0
        for number, line in enumerate(text.split("\n"), first_line):
            if line == '""' and top < number < rows.lines[-1]:
                raise _missing(path, number)
    if filled != list(range(len(filled))):
        rows = rows.only(filled)
    return Delimited(path, rows.separator, rows.decimal_mark(path), titles, headers, rows)


def _missing(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: a value is missing. Fill it in.")


def _trimmed(rows: Rows) -> Rows:
    """Without the empty cells that end a row."""
    if rows.separator == SPACES:
        return Rows(rows.lines, [text.replace('"', " ") for text in rows.texts], SPACES)
    ends, empty = rows.separator + " \t\xa0", rows.separator + '""'
    texts = [text.rstrip(ends) for text in rows.texts]
    for i in [i for i, text in enumerate(texts) if text.endswith(empty)]:
        while texts[i].endswith(empty):
            texts[i] = texts[i].removesuffix(empty).rstrip(ends)
    return Rows(rows.lines, texts, rows.separator)


def _first_row(body: Rows, path: Path) -> int:
    """Where the titles end: the first line with a number where the rows have their first."""
    shapes: Counter[tuple[int, int]] = Counter()
    for row in body.sample():
        numeric = [is_number(cell) for cell in row.cells]
        if any(numeric):
            shapes[numeric.index(True), sum(numeric)] += 1
    if not shapes:
        raise InputError(f"{path}: no columns of numbers were found. Check that it is the file.")
    (column, count), _ = shapes.most_common(1)[0]

    def is_row(cells: list[str]) -> bool:
        # A row with a hole or a damaged number must be reported, not passed over as a title.
        numeric = [is_number(cell) or bool(_DAMAGED.fullmatch(cell)) for cell in cells]
        words = len(cells) - sum(numeric) - column
        if body.separator == SPACES and words >= count:  # such as "1940 El Centro"
            return False
        if any(numeric[column : column + 1]) or sum(numeric) == sum(map(bool, cells)):
            return True
        return (
            body.separator != SPACES
            and len(cells) - column == count == sum(numeric) + 1 > 1
            and any(character.isdigit() for character in cells[column])
        )

    return next((i for i in range(len(body)) if is_row(body[i].cells)), len(body) // 2)


def _filled_columns(rows: Rows) -> list[int]:
    width, filled = rows.widths.max(), set[int]()
    for text in rows.texts:
        filled.update(i for i, cell in enumerate(split_line(text, rows.separator)) if cell)
        if len(filled) == width:
            break
    return sorted(filled)


def _headers(titles: list[Line], separator: str, filled: list[int]) -> list[Row]:
    headers: list[Row] = []
    for number, title in reversed(titles):
        text = title.lstrip("#%/ ")
        if not text.strip(" \t-=_|+"):  # a rule under the header
            continue
        cells = split_line(text, separator) if separator != SPACES else []
        if any(cells[filled[-1] :]):
            splits = [[cells[i] for i in filled]]
        else:
            splits = [[text], *(re.split(between, text.strip()) for between in _BETWEEN_HEADINGS)]
        fitting = next((split for split in splits if len(split) == len(filled)), None)
        if fitting is None:
            break
        headers.append(Row(number, [cell.strip(' \t"') for cell in fitting]))
    return headers[::-1]
