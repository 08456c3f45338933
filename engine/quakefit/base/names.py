"""Names as people type them and as messages say them."""

from collections.abc import Collection


def find_name(name: str, names: Collection[str]) -> str | None:
    """`name` if it is there, or else the only one that differs just in case, outer spaces, or the
    apostrophe that keeps text from a spreadsheet."""
    if name in names:
        return name
    plain = name.strip().casefold()
    alike = [other for other in names if other.strip().casefold() in (plain, f"'{plain}")]
    return alike[0] if len(alike) == 1 else None


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def duration_text(seconds: float) -> str:
    """Such as "4.2 s", "12 min" or "3.5 h"."""
    size, unit = (3600, "h") if seconds >= 5400 else (60, "min") if seconds >= 90 else (1, "s")
    return f"{seconds / size:,.{1 if seconds < 10 * size else 0}f} {unit}"
