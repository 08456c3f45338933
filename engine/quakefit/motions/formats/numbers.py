"""A run of numbers under a header, parted by white space."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.tables.delimited import split_table
from quakefit.motions.formats.numbers_kernels import parse_decimals
from quakefit.motions.record import Floats

# Fixed-width fields leave no space before a minus sign.
_TOUCHING = re.compile(r"-(?<=\d-)(?=\d*\.\d)")
_LAST_FEW = 8


def parted(text: str) -> str:
    return _TOUCHING.sub(" -", text)


def read_numbers(text: str, path: Path, first_line: int) -> Floats:
    """Every value of `text`, which starts at `first_line` of `path`, in reading order."""
    if not text[-1:].isspace():
        _check_last(text, path, first_line)
    values = np.empty(len(text) // 2 + 1)
    if (count := parse_decimals(np.frombuffer(f"{text}\n".encode(), np.uint8), values)) >= 0:
        return values[:count].copy()
    text = parted(text)
    with suppress(ValueError):
        values = np.array(text.split(), dtype=np.float64)
        if np.isfinite(values).all() and "_" not in text:
            return values
    # Other separators and decimal marks, or a fault whose line must be found.
    table = split_table(text, path, first_line)
    for line in table.titles:
        for cell in line.text.split():
            table.number(cell, line.number)
    return table.numbers(table.rows)


def _check_last(text: str, path: Path, first_line: int) -> None:
    """A file cut within its last value has the right count, and .5E-04 has become .5. That value
    is then shorter than those before it, or out of line with its column."""
    *others, last = parted(text[-400:]).split()[-_LAST_FEW:] or [""]
    tails = {len(other.partition(".")[2]) for other in others}
    shorter = len(tails) == 1 and len(last.partition(".")[2]) < min(tails)
    *above, line = text[-1000:].split("\n")[-_LAST_FEW:]
    edges = {tuple(word.end() for word in re.finditer(r"\S+", each)) for each in above}
    astray = tails == {0} and len(edges) == 1 and len(line) not in min(edges)
    if (shorter or astray) and not last.endswith("\x1a"):
        number = first_line + text.count("\n")
        raise InputError(
            f"{path}, line {number}: the last value, {last!r}, is cut short. "
            "Get a whole copy of the file or, if the value is right, end its line."
        )
