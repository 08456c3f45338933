"""Rows that sum up the others, such as totals and means."""

import re
from collections import Counter

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.tables.rows import Row, Rows
from quakefit.base.tables.table import Table

_SUMS = r"(?:grand |sub-? ?)?totals?|sum(?:me|a)?|Σ|合计"
_MEANS = r"average|avg|mean|mittelwert|moyenne|promedio|平均值?"
_SPREADS = r"st(?:d|andard)?[._ ]*(?:dev(?:iation)?|error)|variance|count"
_SPREADS += r"|c\.?o\.?v|coef\w*\.? of variation"
_EXTREMES = r"median|min(?:imum)?|max(?:imum)?"
# These are as often labels, so they count only beside other statistics.
_DOUBTFUL = r"std|s\.?d|cv|n|range|σ|[μµ]|\d\d%"
STATISTIC = rf"(?:(?P<sum>{_SUMS})|(?P<mean>{_MEANS})|(?P<spread>{_SPREADS})|{_EXTREMES}"
STATISTIC += rf"|(?P<doubtful>{_DOUBTFUL}))"
STATISTIC += r"(?: values?| (?:of|for|over) [\w ]{1,30}| ?\([^()]{1,20}\))?\.? ?[:=]?"
_LABEL = re.compile(STATISTIC, re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"-?\d{1,30}([.,]\d{1,30})?")
_FOOT = 4  # rows
_FEWEST_SUMMED = 3
_MOST_SUMMARIES = 1000


def is_labelled(row: Row) -> bool:
    """Whether a row starts with the name of a statistic."""
    return _LABEL.fullmatch(_label(row)[1]) is not None


def summary_rows(rows: dict[int, Row], plain: Table) -> set[int]:
    """Among rows with a label such as Mean, those that sum up `plain`, the table without them."""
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


def is_unlabelled_total(row: Row, table: Table) -> bool:
    """Whether the last row has no first cell, unlike the others, and holds their sums."""
    if row.cells[0] or len(table) <= _FEWEST_SUMMED:
        return False
    first = next(iter(table.columns.values()))
    return first[-1] == "" and all(first[:-1]) and _adds_up(row, _numbers(table)[:-1])


def check_foot(table: Table, rows: Rows, names: list[str]) -> None:
    """Refuse a row near the end that, whatever its label, holds the sums or means of those above
    it to more digits than chance would give."""
    for index in range(max(len(table) - _FOOT, _FEWEST_SUMMED), len(table)):
        row = rows[int(np.searchsorted(rows.lines, table.lines[index]))]
        cells = {name: cell for name, cell in zip(names, row.cells, strict=False) if name}
        for noun in ("sums", "means"):
            if _chance(cells, table, index, noun == "sums") < 1e-4:
                raise InputError(
                    f"{table.place(index)}: holds the {noun} of the rows above it. Remove any such "
                    "summary rows or, if this one is data, move it to the top."
                )


def _chance(cells: dict[str, str], table: Table, index: int, summed: bool) -> float:
    """Roughly, that a row of data would agree as well. It is 1 if any number disagrees."""
    chance = 1.0
    for name, cell in cells.items():
        if not _PLAIN_NUMBER.fullmatch(cell):
            continue
        try:
            values = table.numbers(name)[:index]
        except InputError:
            continue
        values = values[~np.isnan(values)]
        if len(values) < _FEWEST_SUMMED or not np.ptp(values) or (np.diff(values) == 1).all():
            continue  # a constant or a running number tells nothing
        given, rounding = _rounded(cell)
        if not abs((values.sum() if summed else values.mean()) - given) <= rounding:
            return 1.0
        # Zero ends a cyclic test, and the middle of each range ends a designed experiment.
        if given and abs((values.min() + values.max()) / 2 - given) > rounding:
            chance *= min(1.0, rounding / values.std())
    return chance


def _rounded(cell: str) -> tuple[float, float]:
    """A number, and the most by which it may have been rounded."""
    value, decimals = float(cell.replace(",", ".")), re.split("[.,]", cell + ".")[1]
    return value, 0.51 * 10.0 ** -len(decimals) + 1e-12 * abs(value)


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
        if _PLAIN_NUMBER.fullmatch(cell) and len(values) >= _FEWEST_SUMMED:
            given, rounding = _rounded(cell)
            statistic = values.sum() if kind == "sum" else values.mean()
            agreed.append(abs(statistic - given) <= rounding and np.ptp(values) > 0)
    return 2 * sum(agreed) > len(agreed)


def _label(row: Row) -> tuple[int, str]:
    """The first cell that is not empty, with its column."""
    return next(((i, cell) for i, cell in enumerate(row.cells) if cell), (0, ""))


def _is_numeric(table: Table, column: int) -> bool:
    names = list(table.columns)
    return column < len(names) and table.is_numeric(names[column])
