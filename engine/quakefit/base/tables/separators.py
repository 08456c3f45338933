"""Finding what parts the cells of a text file."""

import re
from collections import Counter
from pathlib import Path

from quakefit.base.errors import InputError
from quakefit.base.tables.cells import is_comment, is_number
from quakefit.base.tables.header import is_data, matches
from quakefit.base.tables.rows import HEAD, SPACES, Rows, split_line

# In order of preference, where two split a file equally well.
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_MOST_CHARACTERS = 20_000  # of the rows that are scored
# Nobody writes whole numbers as 012, -0 or 12E-3, so a comma here is not a separator.
_SURELY_DECIMAL = re.compile(r",0\d|^\s*-0,|,\d+[eE]")


def split_rows(rows: Rows, path: Path | str, wanted: set[str] | None, several: bool) -> Rows:
    """The lines, with the separator that leaves the most numbers in rows of one length.

    Parameters
    ----------
    wanted
        Some of the columns' names, in lower case. None means that there may be no header.
    several
        Whether there is known to be more than one column.
    """
    sample = rows.sample().texts
    sample = [text for text in sample if not is_comment(text)] or sample
    sample = sample[:: min(sum(map(len, sample)) // _MOST_CHARACTERS, len(sample) // 10) + 1]
    fits = {
        separator: _fit(rows[:HEAD].split_at(separator), sample, wanted)
        for separator in _SEPARATORS
        # Under a header, a separator that is nowhere leaves one column, whatever it holds.
        if separator == SPACES
        or 2 * sum(separator in text for text in sample) > len(sample)
        or (separator == "\t" and wanted is not None)
    }
    best = max(fits, key=fits.__getitem__)
    may_be_decimal = wanted is None and not several
    if best == "," and may_be_decimal and 0 < fits[","][1] == fits[SPACES][1]:
        best = _comma_or_spaces(rows, path)
    return rows.split_at(best)


def _fit(head: Rows, sample: list[str], wanted: set[str] | None) -> tuple[int, float, bool]:
    """The wanted names that are found, the share of numbers, and whether anything is split."""
    split = [split_line(text, head.separator) for text in sample]
    cells = [cell for row in split for cell in row if cell]
    share = sum(map(is_number, cells)) / max(len(cells), 1)
    if wanted is None or not split:
        return 0, share, False
    width, count = Counter(map(len, split)).most_common(1)[0]
    # Split at spaces, a title or a heading with its unit gives more cells than any row has.
    widest = max(map(len, split))
    named = max(matches(row, wanted) if not any(row.cells[widest:]) else 0 for row in head)
    filled = min(width, max(i + 1 for row in split for i, cell in enumerate(row) if cell or not i))
    has_header = any(len(row.cells) >= filled and not is_data(row) for row in head)
    return named, share * count / len(split) if has_header else 0.0, width > 1


def _comma_or_spaces(rows: Rows, path: Path | str) -> str:
    """Lines such as 12,5 are one number or two, and only other lines can tell which."""
    pairs = [i for i, text in enumerate(rows.texts) if "," in text and is_number(text.strip())]
    if any(_SURELY_DECIMAL.search(rows.texts[i]) for i in pairs):
        return SPACES
    numeric = (text for text in rows.texts if all(map(is_number, split_line(text, ","))))
    if not pairs or any(not is_number(text.strip()) for text in numeric):
        return ","
    raise InputError(
        f"{path}, line {rows.lines[pairs[0]]}: {rows.texts[pairs[0]].strip()!r} may be one number "
        "with a decimal comma, or two numbers. Use decimal points, or semicolons between columns."
    )
