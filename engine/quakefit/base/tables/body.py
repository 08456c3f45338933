"""Which rows under a header are data, and which are notes, summaries or commented out."""

import logging
import re
from collections import Counter
from decimal import Decimal
from pathlib import Path

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.tables.cells import is_comment, is_number
from quakefit.base.tables.rows import Row, Rows
from quakefit.base.tables.table import Table

_LOG = logging.getLogger("quakefit")
_SUMS = r"(?:grand |sub-? ?)?totals?|sum|Σ"
_MEANS = r"average|avg|mean"
_SPREADS = r"st(?:d|andard)?[._ ]*dev(?:iation)?|variance|count|c\.?o\.?v|coef\w*\.? of variation"
_EXTREMES = r"median|min(?:imum)?|max(?:imum)?"
# These are as often labels, so they count only beside other statistics.
_DOUBTFUL = r"std|s\.?d|cv|n|range|σ|[μµ]|\d\d%"
_STATISTIC = rf"(?:(?P<sum>{_SUMS})|(?P<mean>{_MEANS})|(?P<spread>{_SPREADS})|{_EXTREMES}"
_STATISTIC += rf"|(?P<doubtful>{_DOUBTFUL}))(?: values?| ?\([^()]{{1,20}}\))?\.? ?[:=]?"
_LABEL = re.compile(_STATISTIC, re.IGNORECASE)
_MAY_BE_NO_DATA = re.compile(rf'[\s,;|"]*+(?:[#%]|//|{_STATISTIC}(?![\w-]))', re.IGNORECASE)
_FOOTNOTE = re.compile(r"[*†].*|\w+:\s.*|(?:\S+\s+){3}.*", re.DOTALL)
_FEWEST_SUMMED = 3
_MOST_SUMMARIES = 1000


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
    labelled = {
        i: row for i, row in marked.items() if i not in notes and _LABEL.fullmatch(_label(row)[1])
    }
    last = next((i for i in reversed(range(len(rows))) if i not in notes), None)
    if last is None:
        raise InputError(f"{path}: has no rows under its header on line {line}.")
    doubted = commented.keys() | labelled.keys()
    if len(notes) + len(doubted) == len(rows):
        return table(notes)

    plain = table(notes | doubted)
    left_out = _commented_out(commented, plain) | _summaries(labelled, plain)
    if last not in doubted and _is_unlabelled_total(rows[last], plain):
        left_out.add(last)
    if lines := rows.lines[sorted(left_out | footnotes)].tolist():
        listed = ", ".join(map(str, lines[:10] + (["…"] if len(lines) > 10 else [])))
        noun = "lines" if len(lines) > 1 else "line"
        _LOG.warning("%s: left out as a summary or a note: %s %s.", path, noun, listed)
    return plain if left_out == doubted else table(notes | left_out)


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


def _label(row: Row) -> tuple[int, str]:
    """The first cell that is not empty, with its column."""
    return next(((i, cell) for i, cell in enumerate(row.cells) if cell), (0, ""))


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


def _is_numeric(table: Table, column: int) -> bool:
    names = list(table.columns)
    return column < len(names) and table.is_numeric(names[column])


def _commented_out(rows: dict[int, Row], plain: Table) -> set[int]:
    """A mark before a number is a comment if the other rows start with bare numbers."""
    if rows and _is_numeric(plain, 0) and len(rows) < len(plain):
        return set(rows)
    for row in rows.values():
        if re.match(r"#(?!\d)|//", row.cells[0]) or _is_numeric(plain, 0):
            raise InputError(
                f"{plain.path}, line {row.line}: starts with {row.cells[0][0]}, and may be a note "
                "or a row. Remove the line, or that mark."
            )
    return set()


def _summaries(rows: dict[int, Row], plain: Table) -> set[int]:
    """Among rows with a label such as Mean, those that sum up the others."""
    numeric = {column: _is_numeric(plain, column) for column, _ in set(map(_label, rows.values()))}
    # A word among numbers is no label of a row. 25% might be one of those numbers.
    found = {i for i, row in rows.items() if numeric[_label(row)[0]] and "%" not in _label(row)[1]}
    if found == rows.keys() or len(rows) > _MOST_SUMMARIES:
        return found
    numbers, lines, above = _numbers(plain), np.asarray(plain.lines), 0
    for i, row in rows.items():
        below = int(np.searchsorted(lines, row.line))
        if any(_adds_up(row, group) for group in (numbers[above:below], numbers)):
            found.add(i)
        above = below

    # The rest can be summaries only at the foot, under labels that no row above has.
    labels = Counter(_label(row)[1].lower() for row in rows.values())
    foot = {i: row for i, row in rows.items() if row.line > lines[-1]}
    single = {i: row for i, row in foot.items() if labels[_label(row)[1].lower()] == 1}
    kinds = [_kind(row) for row in single.values() if _kind(row) != "doubtful"]
    is_block = len(single) > 1 and len(plain) >= _FEWEST_SUMMED
    if found & foot.keys() or {"sum", "spread"} & set(kinds) or (kinds and is_block):
        return found | foot.keys()
    for row in single.values():
        if _kind(row) == "mean" or (kinds and len(plain) >= _FEWEST_SUMMED):
            raise InputError(
                f"{plain.path}, line {row.line}: {_label(row)[1]!r} may sum up the rows above it, "
                "or be one of them. Remove the row, or give it another name."
            )
    return found


def _kind(row: Row) -> str | None:
    found = _LABEL.fullmatch(_label(row)[1])
    return found.lastgroup if found else "sum"


def _is_unlabelled_total(row: Row, table: Table) -> bool:
    """Whether the last row has no first cell, unlike the others, and holds their sums."""
    if row.cells[0] or len(table) <= _FEWEST_SUMMED:
        return False
    first = next(iter(table.columns.values()))
    return first[-1] == "" and all(first[:-1]) and _adds_up(row, _numbers(table)[:-1])


def _numbers(table: Table) -> np.ndarray:
    """[row, column], with NaN throughout a column that is not all numbers."""
    numbers = np.full((len(table), len(table.columns)), np.nan)
    for column, name in enumerate(table.columns):
        try:
            numbers[:, column] = table.numbers(name) if table.is_numeric(name) else np.nan
        except InputError:
            continue
    return numbers


def _adds_up(row: Row, group: np.ndarray) -> bool:
    """Whether most of a row's numbers are the sums or means of the group's, as rounded."""
    kind = _kind(row)
    if kind not in ("sum", "mean"):
        return False
    agreed = []
    for cell, values in zip(row.cells, group.T, strict=False):
        values = values[~np.isnan(values)]
        if re.fullmatch(r"-?\d+([.,]\d+)?", cell) and len(values) >= _FEWEST_SUMMED:
            given = Decimal(cell.replace(",", "."))
            rounding = 0.51 * 10.0 ** int(given.as_tuple().exponent) + 1e-9 * abs(float(given))
            statistic = values.sum() if kind == "sum" else values.mean()
            agreed.append(abs(statistic - float(given)) <= rounding and np.ptp(values) > 0)
    return 2 * sum(agreed) > len(agreed)
