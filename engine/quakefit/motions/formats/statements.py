"""What a record file says about itself, and how that is squared with what the caller says."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from quakefit.base.errors import InputError
from quakefit.base.tables.delimited import Line
from quakefit.base.units import FOOT, INCH, G
from quakefit.motions.record import Floats

UNIT_CHOICES = "g, m/s2, cm/s2 (gal), mm/s2, in/s2 or ft/s2"
_NAMED_UNITS = {
    "g": G,
    "g's": G,
    "mg": G / 1000,
    "milli-g": G / 1000,
    "%g": G / 100,
    "gal": 0.01,
    "gals": 0.01,
}
_LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": INCH, "inch": INCH, "ft": FOOT}
_PER_TIME = {"": "displacement", "s": "velocity"} | dict.fromkeys(
    ("s2", "ss", "s-2"), "acceleration"
)
_SECONDS = {"s": 1.0, "sec": 1.0, "secs": 1.0, "second": 1.0, "seconds": 1.0}
TIME_UNITS = _SECONDS | {"ms": 0.001, "msec": 0.001}
# Two statements of a step or a unit agree if they differ by no more than rounding.
_AGREEMENT = 1e-3

_DECIMAL = r"((?:\d+(?:[.,]\d+)?|[.,]\d+)(?:e[-+]?\d+)?)"
_IS = r'(?:[\s:=;"]|,(?!0\d))'  # the comma of ",0200" is a decimal mark
_STEP = re.compile(
    rf"\b(?:dt|time[ _]?(?:step|increment)|sampling[ _]interval)\s*(?:[(\[](\w+)[)\]])?{_IS}+"
    rf"(-?){_DECIMAL}\s*(ms)?",
    re.IGNORECASE,
)
_COUNT = re.compile(rf"\b(?:npts|number of (?:points|samples)){_IS}+(\d{{1,12}})", re.IGNORECASE)
_COUNT_THEN_STEP = re.compile(rf"^\s*(\d{{1,12}})[\s,;]+{_DECIMAL}[\s,;]+npts\W+dt", re.IGNORECASE)
_UNITS = re.compile(
    rf"(?:\bunits?(?: of| are| in)?{_IS}+|^\W*(?:ground )?acc\w*(?: in\b(?! unit)|(?=\s*[(\[])))"
    r"[\s(\[]*([^\s,;)\]\"]+(?: s\^?-2)?)",
    re.IGNORECASE,
)
_OTHER_QUANTITY = re.compile(
    r"^\W*(?:ground )?(velocity|displacement)(?: time| history| record| in |\s*[(\[]|\W*$)",
    re.IGNORECASE,
)
_VERTICAL = re.compile(
    r"(?<![a-z])(?:up|dwn|down|u-?d|ver|vrt|vert|vertical|v|a?z|acc?z|[bh][ghln]z)(?![a-z])",
    re.IGNORECASE,
)


class Unit(NamedTuple):
    quantity: str
    size: float  # in SI


class Stated(NamedTuple):
    """A value that a file gives: in SI, as written, and where."""

    value: float
    text: str
    line: int


@dataclass
class Statements:
    steps: list[Stated] = field(default_factory=list)
    units: list[Stated] = field(default_factory=list)
    counts: list[Stated] = field(default_factory=list)


@dataclass(frozen=True)
class Channel:
    """What each format's reader returns: values in the file's units, and what it says of them."""

    values: Floats
    steps: list[Stated]
    units: list[Stated]
    label: str = ""
    recording: str | None = None
    vertical: bool = False
    variant: str = ""


def parse_unit(text: str) -> Unit | None:
    """A unit of ground motion in any usual spelling, such as CM/SEC/SEC, m/s² or m_s2."""
    plain = re.sub(r"[\s/_^*·.]", "", text.lower()).replace("sec", "s")
    plain = plain.replace("²", "2").replace("⁻", "-")
    if plain in _NAMED_UNITS:
        return Unit("acceleration", _NAMED_UNITS[plain])
    length, second, power = plain.partition("s")
    if length in _LENGTHS and second + power in _PER_TIME and text.lower() not in TIME_UNITS:
        return Unit(_PER_TIME[second + power], _LENGTHS[length])
    return None


def names_vertical(component: str) -> bool:
    return _VERTICAL.search(component) is not None


class NotAccelerationError(InputError):
    """A sound file of something else, which a folder or a zip may hold beside its records."""

    quantity = ""


def not_acceleration(quantity: str, path: Path, line: int) -> NotAccelerationError:
    quantity = quantity.lower()
    error = NotAccelerationError(
        f"{path}, line {line}: this is a {quantity}{' history' * (quantity != 'spectrum')}. "
        "Give the acceleration instead (from PEER, the .AT2 file)."
    )
    error.quantity = quantity
    return error


def read_titles(titles: list[Line], path: Path) -> Statements:
    """The step, units and count in lines such as `NPTS= 1800, DT= .02 SEC` or `Units: g`."""
    found = Statements()
    for number, text in titles:
        if other := _OTHER_QUANTITY.match(text):
            raise not_acceleration(other[1], path, number)
        found.units.extend(_units(text, path, number))
        if both := _COUNT_THEN_STEP.match(text):
            found.counts.append(Stated(int(both[1]), both[1], number))
            found.steps.append(stated_step(float(both[2].replace(",", ".")), number))
            continue
        if count := _COUNT.search(text):
            found.counts.append(Stated(int(count[1]), count[1], number))
        if step := _STEP.search(text):
            size = seconds_in(step[1] or step[4] or "s", path, number)
            value = float(step[2] + step[3].replace(",", "."))
            found.steps.append(stated_step(value * size, number))
    return found


def _units(text: str, path: Path, line: int) -> Iterator[Stated]:
    for match in _UNITS.finditer(text):
        multiplied = re.match(r"\s*[x×*/]\s*\d", text[match.end() :], re.IGNORECASE)
        if (unit := parse_unit(match[1])) and not multiplied:
            if unit.quantity != "acceleration":
                raise not_acceleration(unit.quantity, path, line)
            yield Stated(unit.size, match[1].rstrip("."), line)


def seconds_in(unit: str, path: Path, line: int) -> float:
    if unit.lower() not in TIME_UNITS:
        raise InputError(f"{path}, line {line}: {unit!r} is not a known unit of time. Use s or ms.")
    return TIME_UNITS[unit.lower()]


def stated_step(seconds: float, line: int) -> Stated:
    return Stated(seconds, f"{seconds:g} s", line)


def check_count(counts: list[Stated], found: int, path: Path) -> None:
    for count in counts:
        if count.value != found:
            raise InputError(
                f"{path}, line {count.line}: the header gives {count.text} points, but the file "
                f"holds {found}. Get a whole copy of the file, or correct the count."
            )


def settle(option: str, given: Stated | None, stated: list[Stated], path: Path) -> float:
    """The one value of `dt` or `units` on which the caller and the file agree."""
    if not stated:
        if given is None:
            lacking, example, choices = {
                "dt": ("time step", "0.01", "in seconds"),
                "units": ("units", "g", f"as {UNIT_CHOICES}"),
            }[option]
            raise InputError(
                f"{path}: the file gives no {lacking}. Add --{option} (as in --{option} "
                f"{example}) or a job file's `{option}` key, {choices}."
            )
        return given.value
    first = stated[0]
    says = f"{path}, line {first.line}: the file gives {option} as {first.text}"
    for other in stated[1:]:
        if not math.isclose(first.value, other.value, rel_tol=_AGREEMENT):
            raise InputError(f"{says}, but line {other.line} gives {other.text}. Correct one.")
    if given and not math.isclose(first.value, given.value, rel_tol=_AGREEMENT):
        raise InputError(
            f"{says}, but {given.text} was asked for. "
            f"Leave out --{option} (a job file's `{option}` key), or correct the file."
        )
    return first.value
