"""PEER's AT2 files, from the first database to NGA-West2."""

import re
from pathlib import Path

from quakefit.base.tables.delimited import Line
from quakefit.motions.formats.numbers import read_numbers
from quakefit.motions.formats.statements import Channel, check_count, names_vertical, read_titles
from quakefit.motions.record import peer_recording

_LAST_HEADER_LINE = re.compile(r"^(?=.*\bnpts\b)(?=.*\bdt\b).*\n", re.IGNORECASE | re.MULTILINE)
_FIRST_HEADER_LINE = re.compile(r"\s*(?:peer|pacific eng)\b.*\n", re.IGNORECASE)
_SEQUENCE_NUMBER = re.compile(r"(?<![a-z])(?:rsn|nga_?(?:no)?)[_ ]?(\d{1,6})(?!\d)", re.IGNORECASE)


def is_at2(head: str, path: Path) -> bool:
    """Whether a file that starts with `head` has PEER's header."""
    marked = path.suffix.lower() in (".at2", ".vt2", ".dt2") or _FIRST_HEADER_LINE.match(head)
    return bool(marked and _LAST_HEADER_LINE.search(head))


def read_at2(text: str, path: Path) -> list[Channel]:
    end = next(_LAST_HEADER_LINE.finditer(text)).end()
    lines = text[: end - 1].split("\n")
    titles = [Line(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    stated = read_titles(titles, path)
    values = read_numbers(text[end:], path, first_line=len(lines) + 1)
    check_count(stated.counts, len(values), path)

    description = titles[-3].text if len(titles) >= 3 else ""
    place, component = place_and_component(description)
    recording = sequence_recording(path.name) or sequence_recording(description) or place
    vertical = names_vertical(component)
    return [Channel(values, stated.steps, stated.units, recording=recording, vertical=vertical)]


def sequence_recording(text: str) -> str | None:
    """The recording that text such as RSN953_NORTHR_MUL009 or NGA_no_953 names."""
    number = _SEQUENCE_NUMBER.search(text)
    return peer_recording(int(number[1])) if number else None


def place_and_component(description: str) -> tuple[str | None, str]:
    """Split `event, date, station, component (owner)`."""
    *place, component = re.sub(r"\([^()]*\)\s*$", "", description).split(",")
    if len(place) < 2 or len(component.split()) != 1:
        return None, ""
    return " ".join(",".join(place).upper().split()), component
