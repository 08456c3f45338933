"""PEER's AT2 files, from the first database to NGA-West2."""

import re
from pathlib import Path

from quakefit.base.tables.rows import Line
from quakefit.motions.formats.numbers import read_numbers
from quakefit.motions.formats.statements import Channel, check_count
from quakefit.motions.formats.titles import read_titles
from quakefit.motions.formats.vocabulary import names_direction, names_vertical, sequence_recording

_LAST_HEADER_LINE = re.compile(r"^(?=.*\bnpts\b)(?=.*\bdt\b).*\n", re.IGNORECASE | re.MULTILINE)
_FIRST_HEADER_LINE = re.compile(r"\s*(?:peer|pacific eng)\b.*\n", re.IGNORECASE)
_OWNER = re.compile(r"[\s,]*\((?:[^()]|\([^()]*\))*\)?[\s,]*$")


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
    return [
        Channel(
            values,
            stated.steps or stated.steps_in_prose,
            stated.units or stated.units_in_prose,
            recording=recording,
            vertical=names_vertical(component),
            oriented=names_direction(component),
        )
    ]


def place_and_component(description: str) -> tuple[str | None, str]:
    """Split `event, date, station, component (owner)`."""
    *place, component = _OWNER.sub("", description[:200]).rstrip(", ").split(",")
    words = component.split()
    if not place or not (len(words) == 1 or (len(words) == 2 and all(map(_is_direction, words)))):
        return None, ""
    # An event alone would join its stations.
    recording = " ".join(",".join(place).upper().split()) if len(place) > 1 else None
    return recording, " ".join(words)


def _is_direction(word: str) -> bool:
    return names_direction(word) or word.lower().startswith(("deg", "comp"))
