"""Plain text records: one column, time and channels, or one channel wrapped across the lines."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.tables.delimited import SPACES, Delimited, Line
from quakefit.motions.formats.headings import Heading, read_headings
from quakefit.motions.formats.statements import (
    Channel,
    Stated,
    Statements,
    check_count,
    names_vertical,
    not_acceleration,
    parse_unit,
    read_titles,
    seconds_in,
    stated_step,
)
from quakefit.motions.formats.time_column import even_step, rises_like_time
from quakefit.motions.record import Floats

# One order of reading is beyond doubt when its mean square jump is this share of the other's.
_CLEARLY_SMOOTHER = 0.7
_LEAST_COUNT = 50
_MANY_COLUMNS = 20
_STARTS_AS_NUMBER = re.compile(r"\W*\d")


def read_columns(table: Delimited) -> list[Channel]:
    table = _without_notes(_with_count_line_as_title(table))
    headings = _headings(table)
    heading_line = headings[0].line if len(headings) > 1 else None
    stated = read_titles([t for t in table.titles if t.number != heading_line], table.path)

    values = table.numbers(table.rows)
    width = _usual_width(table)
    if len(table.rows) == 1:
        if headings or len(values) == 1:
            raise InputError(f"{table.path}: a record needs two or more samples. Check the file.")
        width = len(values) + 1  # one line, which is a last line that stops short
    for row in table.rows:
        if len(row.cells) > width or (len(row.cells) < width and row is not table.rows[-1]):
            raise _ragged(table, row.line, len(row.cells), width)
    columns = values[: len(values) // width * width].reshape(-1, width).T
    ragged = columns.size < len(values)

    if width > 1 and not headings and _is_wrapped(columns, len(values), stated, table):
        check_count(stated.counts, len(values), table.path)
        return [Channel(values, stated.steps, stated.units)]
    if ragged:
        raise _ragged(table, table.rows[-1].line, len(table.rows[-1].cells), width)
    check_count(stated.counts, len(table.rows), table.path)
    headings = headings or [Heading("", None, None, table.rows[0].line)] * width
    return _channels(columns, headings, stated, table)


def _headings(table: Delimited) -> list[Heading]:
    """The header's headings, unless it is only a title with as many words as there are columns."""
    headings = read_headings(table.headers) if table.headers else []
    last = table.headers[-1].cells if table.headers else []
    if table.separator == SPACES and len(headings) > 1:
        directions = all(len(cell) <= 4 and cell[:1].isalpha() for cell in last)
        if not directions and not any(h.quantity == "time" or h.unit for h in headings):
            named = sum(heading.quantity is not None for heading in headings)
            return headings if named == len(headings) else []
    return headings


def _with_count_line_as_title(table: Delimited) -> Delimited:
    """Many files open with the line `count step`, or with the count alone."""
    (line, cells), *rest = table.rows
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
    """Drop each column of words whose heading names no quantity."""
    headings = read_headings(table.headers) if table.headers and table.separator != SPACES else []
    kept = [
        i
        for i, heading in enumerate(headings)
        if heading.quantity not in (None, "count")
        or any(i < len(cells) and _STARTS_AS_NUMBER.match(cells[i]) for _, cells in table.rows)
    ]
    return table.only(kept) if 0 < len(kept) < len(headings) else table


def _usual_width(table: Delimited) -> int:
    return Counter(len(row.cells) for row in table.rows).most_common(1)[0][0]


def _ragged(table: Delimited, line: int, found: int, width: int) -> InputError:
    return InputError(
        f"{table.path}, line {line}: {found} value{'s' * (found != 1)} where other rows have "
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


def _channels(
    columns: Floats, headings: list[Heading], stated: Statements, table: Delimited
) -> list[Channel]:
    path = table.path
    if len(columns) > max(len(table.rows), _MANY_COLUMNS):
        raise InputError(
            f"{path}: {len(table.rows)} rows of {len(columns)} values look like channels that run "
            "along the rows. Save each channel as a column."
        )
    if headings[0].quantity == "period":
        raise not_acceleration("spectrum", path, headings[0].line)
    kinds = [heading.quantity for heading in headings]
    if len(columns) > 1 and "time" not in kinds and rises_like_time(columns[0]):
        kinds[0] = "count" if kinds[0] == "count" else "time"

    steps = stated.steps
    if "time" in kinds:
        time = kinds.index("time")
        heading, lines = headings[time], [row.line for row in table.rows]
        size = seconds_in(heading.unit or "s", path, heading.line)
        steps = [*steps, stated_step(even_step(columns[time], lines, path) * size, lines[1])]

    moving = [i for i, kind in enumerate(kinds) if kind in ("acceleration", None)]
    if not moving:
        for kind in ("velocity", "displacement"):
            if kind in kinds:
                raise not_acceleration(kind, path, headings[0].line)
        raise InputError(f"{path}, line {headings[0].line}: no column holds acceleration. Add one.")
    names = [headings[i].name for i in moving]
    if len(set(names)) < len(names):
        names = [str(place) for place in range(1, len(moving) + 1)]
    return [
        Channel(
            columns[i],
            steps,
            [*_stated_unit(headings[i]), *stated.units],
            label=name if len(moving) > 1 else "",
            vertical=_is_vertical(headings[i], alone=len(columns) == 1),
        )
        for i, name in zip(moving, names, strict=True)
    ]


def _stated_unit(heading: Heading) -> list[Stated]:
    if heading.unit and (unit := parse_unit(heading.unit)):
        return [Stated(unit.size, heading.unit, heading.line)]
    return []


def _is_vertical(heading: Heading, alone: bool) -> bool:
    # The heading of a lone column may be any title, such as "scaled up by 2".
    is_prose = alone and heading.quantity is None and len(heading.name.split()) > 1
    return not is_prose and names_vertical(heading.name)
