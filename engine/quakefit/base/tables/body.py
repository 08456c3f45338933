"""Which rows under a header are data, and which are notes, summaries or commented out."""

import logging
import re
from pathlib import Path

from quakefit.base.errors import InputError
from quakefit.base.tables.cells import is_comment, is_number
from quakefit.base.tables.rows import Row, Rows
from quakefit.base.tables.summaries import (
    STATISTIC,
    check_foot,
    is_labelled,
    is_unlabelled_total,
    summary_rows,
)
from quakefit.base.tables.table import Table

_LOG = logging.getLogger("quakefit")
_MAY_BE_NO_DATA = re.compile(rf'[\s,;|"]*+(?:[#%]|//|{STATISTIC}(?![\w-]))', re.IGNORECASE)
_FOOTNOTE = re.compile(r"[*†].*|\w+:\s.*|(?:\S+\s+){3}.*", re.DOTALL)


def data_table(path: Path | str, header: Rows, names: list[str], rows: Rows) -> Table:
    """The table of the data among `rows`. Other rows that hold numbers are named in the log.

    `header` is the rows above them, whose last few may be repeated further down.
    """
    line, repeats = int(header.lines[-1]), set(header.texts[-2:])
    width = max((i for i, name in enumerate(names) if name), default=0) + 1

    def table(left_out: set[int]) -> Table:
        return _table(path, line, names, width, rows.without(left_out))

    marked = {i: rows[i] for i, text in enumerate(rows.texts) if _MAY_BE_NO_DATA.match(text)}
    footnotes = _footnotes(rows, width) - marked.keys()
    notes = {i for i, text in enumerate(rows.texts) if text in repeats} | footnotes
    comments = {i for i, row in marked.items() if is_comment(row.cells[0])}
    notes |= {i for i in comments if _is_note(marked[i], width)}
    commented = {i: marked[i] for i in sorted(comments - notes)}
    labelled = {i: row for i, row in marked.items() if i not in notes and is_labelled(row)}
    last = next((i for i in reversed(range(len(rows))) if i not in notes), None)
    if last is None:
        raise InputError(f"{path}: has no rows under its header on line {line}.")
    doubted = commented.keys() | labelled.keys()
    if len(notes) + len(doubted) == len(rows):
        return table(notes)

    plain = table(notes | doubted)
    left_out = _commented_out(commented, plain) | summary_rows(labelled, plain)
    if last not in doubted and is_unlabelled_total(rows[last], plain):
        left_out.add(last)
    if lines := rows.lines[sorted(left_out | footnotes)].tolist():
        listed = ", ".join(map(str, lines[:10] + (["…"] if len(lines) > 10 else [])))
        noun = "lines" if len(lines) > 1 else "line"
        _LOG.warning("%s: left out as a summary or a note: %s %s.", path, noun, listed)
    data = plain if left_out == doubted else table(notes | left_out)
    check_foot(data, rows, names)
    return data


def _table(path: Path | str, line: int, names: list[str], width: int, rows: Rows) -> Table:
    decimal = rows.decimal_mark(path)
    columns = rows.columns(decimal)
    is_even = rows.numeric(decimal) is not None and len(columns) >= width
    if not is_even or any(any(cells) for cells in columns[width:]):
        for row in rows:
            if not _fits(row, width):
                raise InputError(
                    f"{path}, line {row.line}: has {len(row.cells)} cells, and the header on line "
                    f"{line} has {width}. Look for a missing or a stray separator."
                )
    named = {}
    for name, cells in zip(names[:width], columns, strict=False):
        if name or any(cells):
            if name in named:
                raise InputError(f"{path}, line {line}: two columns are named {name!r}.")
            named[name] = cells
    return Table(path, named, rows.lines.tolist(), decimal)


def _fits(row: Row, width: int) -> bool:
    return len(row.cells) >= width and not any(row.cells[width:])


def _is_note(row: Row, width: int) -> bool:
    """Whether a line behind a comment mark is prose, and not a row."""
    if not any(row.cells[1:]):
        return True
    is_label = re.match(r"#\d", row.cells[0])  # a bar size or a specimen
    return not is_label and not (_fits(row, width) and any(map(is_number, row.cells)))


def _footnotes(rows: Rows, width: int) -> set[int]:
    """The last lines, if each is one cell of prose under a table of several columns."""
    found = set()
    for i in reversed(range(1, len(rows) if width > 1 else 0)):
        filled = [cell for cell in rows[i].cells if cell]
        if (
            len(filled) != 1
            or not _FOOTNOTE.fullmatch(filled[0])
            or re.search(r"\d\s+\d|\d[,;]\d", filled[0])
        ):
            break
        found.add(i)
    return found


def _commented_out(rows: dict[int, Row], plain: Table) -> set[int]:
    """A mark before a number is a comment if the other rows start with bare numbers."""
    is_numeric = bool(rows) and any(map(plain.is_numeric, list(plain.columns)[:1]))
    if is_numeric and len(rows) < len(plain):
        return set(rows)
    for row in rows.values():
        if re.match(r"#(?!\d)|//", row.cells[0]) or is_numeric:
            raise InputError(
                f"{plain.path}, line {row.line}: starts with {row.cells[0][0]}, and may be a note "
                "or a row. Remove the line, or that mark."
            )
    return set()
