"""From rows of cells to a table: which row is the header, and which are titles or notes."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from quakefit.base.errors import InputError
from quakefit.base.tables.delimited import Row, decimal_mark, is_comment, is_number
from quakefit.base.tables.table import Table

HEAD = 200  # rows in which to look for the header and the separator
_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "mean")
_UNIT = re.compile(r"\s?[(\[][^()\[\]]*[)\]]$")
_PERCENTAGE = re.compile(r"([-+−]?\d+(?:[.,]\d+)?)\s?%")
_IN_PERCENT = re.compile(r"%|(?<![a-z])(pct|percent)", re.IGNORECASE)
_STRUCK_OUT = re.compile(r"#(?!\d|n/a)", re.IGNORECASE)  # but #4 is a bar or a specimen


def matches(row: Row, wanted: set[str]) -> int:
    """How many of the wanted names a row has, with or without a unit in brackets."""
    names = {cell.lstrip("# ").casefold() for cell in row.cells}
    return len(wanted & (names | {_UNIT.sub("", name[:200]) for name in names}))


def is_data(row: Row) -> bool:
    words = [word for cell in row.cells for word in re.split(r"[;,|\t]", cell) if word]
    return 2 * sum(is_number(word.removesuffix("%")) for word in words) > len(words)


def table_of_rows(
    path: Path | str, rows: list[Row], wanted: set[str], commas: bool, percents: bool
) -> Table:
    """`commas` and `percents` say whether a cell might hold one. Most files need no search."""
    if not rows:
        raise InputError(f"{path}: is empty.")
    start, names = _header(path, rows[:HEAD], wanted)
    body = _body(path, rows[start], names, rows[start + 1 :])
    columns: dict[str, Sequence[str]] = {}
    for name, cells in zip(names, zip(*(row.cells for row in body), strict=False), strict=False):
        if name in columns and (name or any(cells)):
            raise InputError(f"{path}, line {rows[start].line}: two columns are named {name!r}.")
        if name or any(cells):
            columns[name] = cells
    # Often the only % is in a heading, and then no row need be built again.
    if percents and (marked := [name for name in columns if "%" in "".join(columns[name])]):
        columns |= {name: _without_percents(name, columns[name]) for name in marked}
        body = [Row(row.line, own) for row, *own in zip(body, *columns.values(), strict=True)]
    decimal = decimal_mark(body, path) if commas else "."
    return Table(path, columns, [row.line for row in body], decimal)


def _header(path: Path | str, rows: list[Row], wanted: set[str]) -> tuple[int, list[str]]:
    """The row with the most expected names, or else the first that names every column."""
    used = set().union(*map(_filled, rows[len(rows) // 2 :]))
    needed = used - {0} if len(used) > 1 else used  # pandas leaves its index with no heading
    start = max(range(len(rows)), key=lambda i: matches(rows[i], wanted))
    if not matches(rows[start], wanted):
        start = next((i for i, row in enumerate(rows) if needed <= _filled(row)), 0)
    whole = needed <= _filled(rows[start]) and not is_data(rows[start])
    distinct = len(set(rows[start].cells) - {""}) == len(_filled(rows[start]))
    if not (whole and distinct) and (stacked := _stacked(rows, used)):
        return stacked
    if not (whole or matches(rows[start], wanted)):
        raise InputError(f"{path}: no row names the columns. Add a header with a name for each.")
    first, *others = rows[start].cells
    return start, [first.removeprefix("# "), *others]


def _filled(row: Row) -> set[int]:
    return {i for i, cell in enumerate(row.cells) if cell}


def _stacked(rows: list[Row], used: set[int]) -> tuple[int, list[str]] | None:
    """A header of several rows, in which one heading spans a group of columns. A column takes its
    lowest name or, if another has that too, all of its names."""
    end = next((i for i, row in enumerate(rows) if any(map(is_number, row.cells))), 0)
    covering = (i for i in range(end) if used <= set().union(*map(_filled, rows[i:end])))
    if (start := max(covering, default=end)) >= end - 1:
        return None
    width = max(used) + 1
    parts: list[list[str]] = [[] for _ in range(width)]
    begun: set[int] = set()
    for row in rows[start:end]:
        over = ""
        for i, cell in enumerate((row.cells + [""] * width)[:width]):
            over = cell or ("" if i in begun else over)  # a group ends with the one above it
            parts[i] += [over] * bool(over)
        begun |= _filled(row)
    lowest = Counter(own[-1] for own in parts if own)
    # A unit alone is no name.
    alone = [bool(own) and lowest[own[-1]] == 1 and own[-1][0] not in "([" for own in parts]
    names = (own[-1:] if short else own for own, short in zip(parts, alone, strict=True))
    return end - 1, [" ".join(" ".join(own).split()) for own in names]


def _body(path: Path | str, header: Row, names: list[str], rows: list[Row]) -> list[Row]:
    width, body, struck = max(i for i, name in enumerate(names) if name) + 1, [], []
    for row in rows:
        fits = len(row.cells) >= width and not any(row.cells[width:])
        if row.cells == header.cells:
            continue
        if is_comment(row.cells[0]):
            marked = _STRUCK_OUT.match(row.cells[0])
            if not any(row.cells[1:]) or (marked and not (fits and any(map(is_number, row.cells)))):
                continue
            struck += [row.line] * bool(marked)
        if not fits:
            raise InputError(
                f"{path}, line {row.line}: has {len(row.cells)} cells, and the header on line "
                f"{header.line} has {width}. Look for a missing or a stray separator."
            )
        body.append(row)
    if not body:
        raise InputError(f"{path}: has no rows under its header on line {header.line}.")
    if 0 < len(struck) < len(body):
        raise InputError(
            f"{path}, line {struck[0]}: starts with #, and may be a note or a row. Remove the "
            "line, or the #."
        )
    if (label := body[-1].cells[0]).lower().rstrip(":") in _SUMMARIES:
        raise InputError(f"{path}, line {body[-1].line}: {label!r} sums up the rows. Remove it.")
    return body


def _without_percents(name: str, cells: Sequence[str]) -> list[str]:
    """1.33% is 1.33 under a heading in percent, and 0.0133 under any other."""
    power = "" if _IN_PERCENT.search(name) else "e-2"
    return [
        found[1] + power if cell[-1:] == "%" and (found := _PERCENTAGE.fullmatch(cell)) else cell
        for cell in cells
    ]
