"""A run of numbers under a header, parted by white space."""

import re
from pathlib import Path

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.tables.delimited import split_table
from quakefit.motions.record import Floats

# Fixed-width fields leave no space before a minus sign.
_TOUCHING = re.compile(r"-(?<=\d-)(?=\d*\.\d)")
_END_MARKER = re.compile(r"\n[^\w\n]*(?:(?:end|eof|fin)\b.*|[-=/&]{2,})[\s\x1a]*\Z", re.IGNORECASE)
_LAST_FEW = 8


def parted(text: str) -> str:
    return _TOUCHING.sub(" -", text)


def without_end_marker(text: str) -> str:
    """Less any last lines such as `*** End Data ***`."""
    while marker := _END_MARKER.search(text, max(len(text) - 300, 0)):
        text = text[: marker.start() + 1]
    return text


def read_numbers(text: str, path: Path, first_line: int) -> Floats:
    """Every value of `text`, which starts at `first_line` of `path`, in reading order."""
    text = without_end_marker(text)
    if not text[-1:].isspace():
        _check_last(text, path, first_line)
    if (values := _plain_numbers(text)) is not None:
        return values
    if (values := _plain_numbers(text := parted(text))) is not None:
        return values
    # Other separators and decimal marks, or a fault whose line must be found.
    table = split_table(text, path, first_line)
    for line in table.titles:
        for cell in line.text.split():
            table.number(cell, line.number)
    return table.numbers(table.rows)


def _plain_numbers(text: str) -> Floats | None:
    import pyarrow as pa
    import pyarrow.compute as pc

    if not (content := text.strip().encode()):
        return np.empty(0)
    # Through buffers, because pyarrow's other ways in and out import pandas.
    offsets = pa.py_buffer(np.array([0, len(content)], np.int32))
    whole = pa.StringArray.from_buffers(1, offsets, pa.py_buffer(content))
    try:
        numbers = pc.ascii_split_whitespace(whole).values.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    values = np.frombuffer(numbers.buffers()[1], count=len(numbers)).copy()
    return values if np.isfinite(values).all() else None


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
