"""What one cell holds: a number, a mark of a missing value, or text."""

import math
import re

from quakefit.base.errors import InputError

SPREADSHEET_ERRORS: tuple[str, ...] = (
    "#N/A",
    "#VALUE!",
    "#DIV/0!",
    "#NUM!",
    "#REF!",
    "#NAME?",
    "#NULL!",
)
SPREADSHEET_ERRORS += ("#NV", "#WERT!", "#N/D", "#¡VALOR!", "#¡DIV/0!", "#VALEUR!")  # translated
MISSING = {"", "?", "-", "--", "–", "—", "na", "n/a", "n.a.", "<na>", "nan", "null"} | {
    error.lower() for error in SPREADSHEET_ERRORS
}
"""In lower case."""

# Some marks of a missing value count as numbers, so that they never pass for a header.
_NUMBER = re.compile(
    r"[-+−]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[ed][-+−]?\d+)?|nan|inf(?:inity)?)|n/?a|"
    + "|".join(map(re.escape, SPREADSHEET_ERRORS)),
    re.IGNORECASE,
)
_AS_PYTHON = str.maketrans(",−dD_", ".-ee!")
_COMMENT = ("#", "%", "//")


def is_number(cell: str) -> bool:
    """Whether a cell is written as a number, with either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def is_comment(text: str) -> bool:
    """Whether a line starts with `#`, `%` or `//`, and not with a cell such as `#N/A`."""
    text = text.lstrip(' \t"')
    return text.startswith(_COMMENT) and not _NUMBER.match(text)


def read_number(cell: str, decimal: str, place: str, remedy: str) -> float:
    """A finite number with this decimal mark. `place` and `remedy` go into any error's message."""
    try:
        value = float(cell.translate(_AS_PYTHON))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{place}: {cell[:40]!r} is not a finite number. {remedy}")
    if ("," if decimal == "." else ".") in cell:
        raise InputError(
            f"{place}: {cell!r} does not have the decimal mark {decimal!r} of the other "
            "numbers. Use one decimal mark, and no thousands separator."
        )
    return value
