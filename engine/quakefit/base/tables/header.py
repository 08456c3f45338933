"""Which rows of a table name its columns."""

import re
from collections import Counter
from pathlib import Path

from quakefit.base.errors import InputError
from quakefit.base.tables.cells import is_comment, is_number
from quakefit.base.tables.headings import with_units
from quakefit.base.tables.rows import HEAD, Row, Rows

_BRACKET = re.compile(r"\s?[(\[][^()\[\]]*[)\]]$")


def matches(row: Row, wanted: set[str]) -> int:
    """How many of the wanted names a row has, with or without a unit in brackets."""
    if not wanted:
        return 0
    names = {" ".join(cell[:200].lstrip("# ").split()).casefold() for cell in row.cells}
    return len(wanted & (names | {_BRACKET.sub("", name) for name in names if name[-1:] in ")]"}))


def is_data(row: Row) -> bool:
    """Whether most of a row is numbers, whatever its separator."""
    words = [word for cell in row.cells for word in re.split(r"[;,|\t]", cell) if word]
    return 2 * sum(is_number(word.removesuffix("%")) for word in words) > len(words)


def find_header(rows: Rows, path: Path | str, wanted: set[str]) -> tuple[int, list[str]]:
    """The index of the header's last row, and a name for each column."""
    head = list(rows[:HEAD])
    end, names = _names(head, path, wanted)
    names = [" ".join(name.split()) if "\n" in name else name for name in names]
    if end + 2 < len(head) and (joined := with_units(names, head[end + 1].cells)):
        # Under units come numbers. Under a label such as N or S come other labels.
        pairs = zip(head[end + 1].cells, head[end + 2].cells, strict=False)
        below = [cell for unit, cell in pairs if unit.strip("()[]-– ")]
        if not below or any(map(is_number, below)):
            end, names = end + 1, joined
    counts = Counter(name.casefold() for name in names)
    if wanted and all(counts[name] == 1 for name in wanted):
        # Flatfiles repeat some names. That is no fault if the columns in use have their own.
        repeated = {name for name, count in Counter(names).items() if name and count > 1}
        names = [f"{n} #{i}" if n in repeated else n for i, n in enumerate(names, 1)]
    return end, names


def _names(rows: list[Row], path: Path | str, wanted: set[str]) -> tuple[int, list[str]]:
    """The row with the most wanted names, or else the first that names every column."""
    later = rows[len(rows) // 2 :]
    used = set().union(*map(_filled, [r for r in later if not is_comment(r.cells[0])] or later))
    needed = used - {0} if len(used) > 1 else used  # pandas leaves its index with no heading
    start = max(range(len(rows)), key=lambda i: matches(rows[i], wanted))
    if not matches(rows[start], wanted):
        covering = [i for i, row in enumerate(rows) if needed <= _filled(row)] or [0]
        start = _after_titles(rows, covering, used)
    whole = needed <= _filled(rows[start]) and not is_data(rows[start])
    distinct = len(set(rows[start].cells) - {""}) == len(_filled(rows[start]))
    if not (whole and distinct) and (stacked := _stacked(rows, used)):
        return stacked
    if not (whole or matches(rows[start], wanted)):
        raise InputError(f"{path}: no row names the columns. Add a header with a name for each.")
    first, *others = rows[start].cells
    if first in ("#", "%") and len(others) == max(used, default=0) + 1:  # as NumPy writes it
        return start, others
    return start, [first.removeprefix("# "), *others]


def _after_titles(rows: list[Row], covering: list[int], used: set[int]) -> int:
    """The first of these rows, unless it is a note or has too many cells and a later one fits."""
    width = max(used, default=0) + 1
    for i in covering:
        if any(map(is_number, rows[i].cells)) and not is_comment(rows[i].cells[0]):
            break
        if not is_comment(rows[i].cells[0]) and not any(rows[i].cells[width:]):
            return i if any(map(is_data, rows)) else covering[0]
    return covering[0]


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
    stacks: list[list[str]] = [[] for _ in range(width)]
    begun: set[int] = set()
    for row in rows[start:end]:
        over = ""
        for i, cell in enumerate((row.cells + [""] * width)[:width]):
            over = cell or ("" if i in begun else over)  # a group ends with the one above it
            if over:
                stacks[i].append(over)
        begun |= _filled(row)
    lowest = Counter(stack[-1] for stack in stacks if stack)
    names = (
        # A unit alone is no name.
        stack[-1:] if stack and lowest[stack[-1]] == 1 and stack[-1][0] not in "([" else stack
        for stack in stacks
    )
    return end - 1, [" ".join(" ".join(parts).split()) for parts in names]
