"""Columns of text as people save them: any usual separator, either decimal mark, titles on top."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quakefit.base.errors import InputError

SPACES = " "
# In order of preference, where two split a file equally well.
SEPARATORS = ("\t", ";", "|", ",", SPACES)
_SAMPLED_LINES = 400
_COMMENT = ("#", "%", "//")
# Spreadsheets' marks for a missing number count as numbers, so that they never pass for a header.
_NUMBER = re.compile(
    r"[-+−]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[ed][-+−]?\d+)?|nan|inf(?:inity)?)"
    r"|#?n/?a|#(?:div/0|value|num|ref)!",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
# Nobody writes whole numbers as 012, -0 or 12E-3, so a comma here is not a separator.
_SURELY_DECIMAL = re.compile(r",0\d|^\s*-0,|,\d+[eE]")
# A number with stray marks, such as (0.12) or 0.12-, but not a date.
_DAMAGED = re.compile(r"\W*\d+[^\w\s/:-]\d+\W*")
_AS_PYTHON = str.maketrans(",−dD", ".-ee")
# Headings may hold spaces, so a header is also tried split in these ways.
_BETWEEN_HEADINGS = (r"\s*[\t;,|]\s*", r"\s{2,}", r"(?<=[)\]])\s+", r"(?<!\s)\s+(?![\s(\[])")


class Line(NamedTuple):
    number: int
    text: str


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Delimited:
    """A file split into cells. Rows may differ in length; empty rows and columns are gone."""

    path: Path
    separator: str
    decimal: str
    titles: list[Line]  # all the text above the rows, the header's included
    headers: list[Row]  # the last titles that have a cell for each column, such as names and units
    rows: list[Row]

    def numbers(self, rows: list[Row]) -> NDArray[np.float64]:
        """The cells of `rows` in reading order. Each must be a finite number."""
        if self.decimal == ".":
            try:
                values = np.array([float(cell) for row in rows for cell in row.cells])
                if np.isfinite(values).all():
                    return values
            except ValueError:
                pass
        return np.array([self.number(cell, row.line) for row in rows for cell in row.cells])

    def only(self, columns: list[int]) -> "Delimited":
        """The table without its other columns."""
        return replace(
            self, headers=_picked(self.headers, columns), rows=_picked(self.rows, columns)
        )

    def number(self, cell: str, line: int) -> float:
        if not cell:
            raise _missing(self.path, line)
        mend = "Correct it, or start the line with # if it is a note."
        return read_number(cell, self.decimal, f"{self.path}, line {line}", mend)


def read_number(cell: str, decimal: str, place: str, mend: str) -> float:
    try:
        value = float(cell.translate(_AS_PYTHON))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{place}: {cell[:40]!r} is not a finite number. {mend}")
    if ("," if decimal == "." else ".") in cell:
        raise InputError(
            f"{place}: {cell!r} does not have the decimal mark {decimal!r} of the other "
            "numbers. Use one decimal mark, and no thousands separator."
        )
    return value


def split_table(text: str, path: Path, first_line: int = 1, several: bool = False) -> Delimited:
    """Split `text`, which starts at `first_line` of `path`. Some column must hold numbers.
    With `several`, there is known to be more than one column."""
    numbered = list(enumerate(text.rstrip("\x1a\n").split("\n"), first_line))
    lines = [Line(number, line) for number, line in numbered if line.strip(' \t\xa0,;|"')]
    body = [line for line in lines if not is_comment(line.text)]
    # The second half is clear of titles.
    sample = body[len(body) // 2 :: len(body) // (2 * _SAMPLED_LINES) + 1]
    try:
        separator = _separator(sample, body, path, several)
        start = _first_row(body, sample, separator, path)
        rows = list(_rows(body[start:], separator))
        titles = [line for line in lines if line.number < rows[0].line]
        filled = _filled_columns(rows)
        headers = _headers(titles, separator, filled)
    except csv.Error as error:
        raise InputError(f"{path}: {error}. Look for a quote that is never closed.") from None
    if len(filled) == 1:  # CSV writers quote a lone empty cell, to tell it from an empty row
        for number, line in numbered:
            if line == '""' and rows[0].line < number < rows[-1].line:
                raise _missing(path, number)
    if filled != list(range(len(filled))):
        rows = _picked(rows, filled)
    return Delimited(path, separator, decimal_mark(rows, path), titles, headers, rows)


def _missing(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: a value is missing. Fill it in.")


def is_comment(text: str) -> bool:
    text = text.lstrip(' \t"')
    return text.startswith(_COMMENT) and not _NUMBER.match(text)


def _rows(lines: list[Line], separator: str) -> Iterator[Row]:
    if separator == SPACES:
        for number, text in lines:
            yield Row(number, text.replace('"', " ").split())
        return
    reader = csv.reader((line.text for line in lines), delimiter=separator, skipinitialspace=True)
    start = 0
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        yield Row(lines[start].number, cells)
        start = reader.line_num


def _cells(line: Line, separator: str) -> list[str]:
    return next(_rows([line], separator)).cells


def _separator(sample: list[Line], body: list[Line], path: Path, several: bool) -> str:
    """The separator that leaves the largest share of cells as numbers."""
    shares = {}
    for separator in SEPARATORS:
        if separator == SPACES or 2 * sum(separator in line.text for line in sample) > len(sample):
            cells = [cell for line in sample for cell in _cells(line, separator) if cell]
            shares[separator] = sum(map(is_number, cells)) / max(len(cells), 1)
    best = max(shares, key=shares.__getitem__)
    if best != "," or several or not 0 < shares[","] == shares[SPACES]:
        return best
    # Lines such as 12,5 are one number or two, and only other lines can tell which.
    pairs = [line for line in body if "," in line.text and is_number(line.text.strip())]
    if any(_SURELY_DECIMAL.search(line.text) for line in pairs):
        return SPACES
    numeric = (line for line in body if all(map(is_number, _cells(line, ","))))
    if not pairs or any(not is_number(line.text.strip()) for line in numeric):
        return ","
    raise InputError(
        f"{path}, line {pairs[0].number}: {pairs[0].text.strip()!r} may be one number with a "
        "decimal comma, or two numbers. Use decimal points, or semicolons between columns."
    )


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _first_row(body: list[Line], sample: list[Line], separator: str, path: Path) -> int:
    """Where the titles end: the first line with a number where the rows have their first."""
    shapes: Counter[tuple[int, int]] = Counter()
    for line in sample:
        numeric = [is_number(cell) for cell in _cells(line, separator)]
        if any(numeric):
            shapes[numeric.index(True), sum(numeric)] += 1
    if not shapes:
        raise InputError(f"{path}: no columns of numbers were found. Check that it is the file.")
    (column, count), _ = shapes.most_common(1)[0]

    def is_row(line: Line) -> bool:
        # A row with a hole or a damaged number must be reported, not passed over as a title.
        cells = _cells(line, separator)
        numeric = [is_number(cell) or bool(_DAMAGED.fullmatch(cell)) for cell in cells]
        words = len(cells) - sum(numeric) - column
        if separator == SPACES and words >= count:  # such as "1940 El Centro"
            return False
        if any(numeric[column : column + 1]) or sum(numeric) == sum(map(bool, cells)):
            return True
        return (
            separator != SPACES
            and len(cells) - column == count == sum(numeric) + 1 > 1
            and any(character.isdigit() for character in cells[column])
        )

    return next((i for i, line in enumerate(body) if is_row(line)), len(body) // 2)


def _filled_columns(rows: list[Row]) -> list[int]:
    width = max(len(row.cells) for row in rows)
    return [i for i in range(width) if any(i < len(cells) and cells[i] for _, cells in rows)]


def _picked(rows: list[Row], columns: list[int]) -> list[Row]:
    return [Row(line, [cells[i] for i in columns if i < len(cells)]) for line, cells in rows]


def _headers(titles: list[Line], separator: str, filled: list[int]) -> list[Row]:
    headers: list[Row] = []
    for number, title in reversed(titles):
        text = title.lstrip("#%/ ")
        if not text.strip(" \t-=_|+"):  # a rule under the header
            continue
        cells = _cells(Line(number, text), separator) if separator != SPACES else []
        if len(cells) > filled[-1]:
            splits = [[cells[i] for i in filled]]
        else:
            splits = [[text], *(re.split(between, text.strip()) for between in _BETWEEN_HEADINGS)]
        fitting = next((split for split in splits if len(split) == len(filled)), None)
        if fitting is None:
            break
        headers.append(Row(number, [cell.strip(' \t"') for cell in fitting]))
    return headers[::-1]


def decimal_mark(rows: list[Row], path: Path | str) -> str:
    commas = [(line, c) for line, cells in rows for c in cells if "," in c and is_number(c)]
    if not commas:
        return "."
    if sum("." in cell and is_number(cell) for _, cells in rows for cell in cells) > len(commas):
        return "."
    if all(_THOUSANDS.fullmatch(cell) for _, cell in commas):
        line, cell = commas[0]
        raise InputError(
            f"{path}, line {line}: the comma in {cell!r} may mark decimals or thousands. "
            "Use decimal points, and no thousands separator."
        )
    return ","
