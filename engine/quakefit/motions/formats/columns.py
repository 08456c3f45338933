"""Plain text records: one column, time and channels, or one channel wrapped across the lines."""

import re
from dataclasses import replace

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import counted
from quakefit.base.tables.delimited import Delimited
from quakefit.base.tables.headings import with_units
from quakefit.base.tables.rows import SPACES, Line
from quakefit.motions.formats.column_roles import Columns, Grid, channels_of
from quakefit.motions.formats.headings import Heading, read_headings
from quakefit.motions.formats.statements import Channel, check_count
from quakefit.motions.formats.time_column import rises_like_time
from quakefit.motions.formats.titles import Statements, read_titles
from quakefit.motions.record import Floats

# One order of reading is beyond doubt when its mean square jump is this share of the other's.
_CLEARLY_SMOOTHER = 0.7
_LEAST_COUNT = 50
_SAMPLED_ROWS = 200
_AS_PANDAS = re.compile(r"-?0\.0|-?0\.0*[1-9]\d{15,16}|-?[1-9]\.\d{15,16}")
_STARTS_AS_NUMBER = re.compile(r"\W*\d")


def read_columns(table: Delimited, columns: Columns) -> list[Channel]:
    table = _without_notes(_with_count_line_as_title(_with_numbered_header(table)))
    headings, rows = _headings(table), table.rows
    heading_line = table.headers[-1].line if headings else int(rows.lines[0])
    titles = [title for title in table.titles if len(headings) < 2 or title.number != heading_line]
    stated = read_titles(titles, table.path)

    values = table.numbers(rows)
    width = int(np.bincount(rows.widths).argmax()) if len(rows) > 2 else int(rows.widths[0])
    if len(rows) == 1:
        if headings or len(values) == 1:
            raise InputError(f"{table.path}: a record needs two or more samples. Check the file.")
        width = len(values) + 1  # one line, which is a last line that stops short
    for index in np.flatnonzero(rows.widths != width):
        if index < len(rows) - 1 or rows.widths[index] > width:
            raise _ragged(table, int(index), width)
    grid = values[: len(values) // width * width].reshape(-1, width).T

    named = headings or columns.names
    if width > 1 and not named and _is_wrapped(grid, len(values), stated, table):
        grid = values[None]
    elif grid.size < len(values):
        raise _ragged(table, -1, width)
    check_count(stated.counts, grid.shape[1], table.path)
    return channels_of(Grid(table.path, grid, rows.lines, headings, heading_line, stated), columns)


def _headings(table: Delimited) -> list[Heading]:
    """The header's headings, unless it is only a title with as many words as there are columns."""
    if not table.headers:
        return []
    last = table.headers[-1].cells
    if len(last) > 1 and not any(last[1:]):  # a title that a spreadsheet has padded
        return []
    above = table.headers[-2].cells if len(table.headers) > 1 else [""] * len(last)
    headings = read_headings(with_units(above, last) or last)
    if table.separator == SPACES and len(headings) > 1:
        directions = all(len(cell) <= 4 and cell[:1].isalpha() for cell in last)
        if not directions and not any(h.role == "time" or h.unit for h in headings):
            return [] if any(heading.role == "unknown" for heading in headings) else headings
    return headings


def _with_numbered_header(table: Delimited) -> Delimited:
    """pandas heads columns that have no names 0, 1 and so on, and some people by their azimuths."""
    (line, cells), rest = table.rows[0], table.rows[1 : _SAMPLED_ROWS + 1]
    names = cells[1:] if cells[0] == "" else cells
    if len(rest) < 3 or (rest.widths != len(cells)).any() or not all(map(_is_whole, names)):
        return table
    others = [cell for row in rest for cell in row.cells[-len(names) :]]
    if len(cells) == 1:
        # 0 is also how a first sample is written, but not by what writes 0.0 or 17 digits.
        as_pandas = any(map(_AS_PANDAS.fullmatch, table.rows.texts)) if names == ["0"] else False
        is_header = as_pandas and not any(map(_is_whole, others))
    else:
        is_header = _heads_columns(table, names, others)
    if not is_header:
        return table
    titles = [*table.titles, Line(line, table.rows.texts[0])]
    return replace(table, titles=titles, headers=[table.rows[0]], rows=table.rows[1:])


def _heads_columns(table: Delimited, names: list[str], others: list[str]) -> bool:
    numbers = [int(name) for name in names]
    counting = numbers[0] in (0, 1) and numbers == list(range(numbers[0], numbers[-1] + 1)[:999])
    if table.rows[0].cells[0] == "":  # over pandas' index
        return counting and rises_like_time(table.numbers(table.rows[1:-1])[:: len(names) + 1])
    columns = table.numbers(table.rows[1:-1])
    if len(columns) % len(names):
        return False
    first, *motions = columns.reshape(-1, len(names)).T
    towering = any(
        n > 2 * np.abs(motion).max() for n, motion in zip(numbers[1:], motions, strict=True)
    )
    whole = any(_is_whole(cell) and cell != "0" for cell in others[1 :: len(names)])
    if not rises_like_time(first):
        return towering if whole or not counting else True
    if not np.isclose(first[0] - numbers[0], first[1] - first[0], rtol=0.1):
        return counting
    if counting and not towering and not whole:
        raise InputError(
            f"{table.path}, line {table.rows.lines[0]}: this line may be a header that numbers the "
            "columns, or the first sample. Remove it, or write its numbers with decimal points."
        )
    return counting and towering


def _is_whole(cell: str) -> bool:
    return cell.removeprefix("-").isdecimal() and len(cell) < 12


def _with_count_line_as_title(table: Delimited) -> Delimited:
    """Many files open with the line `count step`, or with the count alone."""
    (line, cells), rest = table.rows[0], table.rows[1:]
    if len(rest) < 3 or not cells[0].isdecimal() or float(cells[0]) < 2:
        return table
    if len(cells) == 2 and len(rest[0].cells) != 2:
        title = f"NPTS= {cells[0]} DT= {cells[1]}"
    elif len(cells) == 1 and (
        len(rest[0].cells) > 1 or _stands_apart(cells[0], table.numbers(rest))
    ):
        title = f"NPTS= {cells[0]}"
    else:
        return table
    return replace(table, titles=[*table.titles, Line(line, title)], headers=[], rows=rest)


def _stands_apart(whole_number: str, others: Floats) -> bool:
    """Whether a first value is no sample: it counts the others, or towers over them."""
    first = float(whole_number)
    return first >= _LEAST_COUNT and (first == len(others) or first > 2 * np.abs(others).max())


def _without_notes(table: Delimited) -> Delimited:
    """Drop each column of words whose heading names no motion or time."""
    headings = _headings(table) if table.separator != SPACES else []
    kept = [
        i
        for i, heading in enumerate(headings)
        if heading.role in ("time", "acceleration")
        or any(
            i < len(cells) and _STARTS_AS_NUMBER.match(cells[i])
            for rows in (table.rows[:1], table.rows)
            for _, cells in rows
        )
    ]
    return table.only(kept) if 0 < len(kept) < len(headings) else table


def _ragged(table: Delimited, index: int, width: int) -> InputError:
    line, cells = table.rows[index]
    return InputError(
        f"{table.path}, line {line}: {counted(len(cells), 'value')} where other rows have "
        f"{width}. Complete or correct the row."
    )


def _is_wrapped(columns: Floats, count: int, stated: Statements, table: Delimited) -> bool:
    """Whether unnamed columns are one channel that runs along the lines."""
    if columns.shape[1] < 2 or any(c.value == count for c in stated.counts):
        return True
    if rises_like_time(columns[0]) or any(c.value == len(table.rows) for c in stated.counts):
        return False
    # Ground motion is continuous, so the true order is by far the smoother one. Separate channels
    # always jump somewhere: between two columns, or from the end of a line to the next.
    down = np.mean(np.diff(columns) ** 2)
    along = np.mean(np.diff([*columns[:, :-1], columns[0, 1:]], axis=0) ** 2, axis=1)
    if down < _CLEARLY_SMOOTHER * along.min():
        return False
    if stated.counts or columns.size < count or along.max() < _CLEARLY_SMOOTHER * down:
        return True
    raise InputError(
        f"{table.path}, line {table.rows[0].line}: these {len(columns)} columns may be "
        "separate channels, or one channel that runs along the lines. Above them, add the line "
        f"NPTS={len(table.rows)} if they are separate, or NPTS={count} if they are one."
    )
