"""What a record file says about itself, and how that is squared with what the caller says."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from quakefit.base.errors import InputError
from quakefit.base.units import parse_unit
from quakefit.motions.record import Floats

UNIT_CHOICES = "g, m/s2, cm/s2 (gal), mm/s2, in/s2 or ft/s2"
# Two statements of a step or a unit agree if they differ by no more than rounding.
_AGREEMENT = 1e-3
_NOT_ACCELERATION = {
    "velocity": "a velocity history",
    "displacement": "a displacement history",
    "spectrum": "a spectrum",
    "time": "a list of times",
    "other": "a history of another quantity",
}


class Stated(NamedTuple):
    """A value that a file gives: in SI, as written, and where. A unit may have a `multiple`, as in
    "g x 1000", which some writers mean as a factor and others as a divisor."""

    value: float
    text: str
    line: int
    multiple: float = 1.0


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
    location: str = ""
    ground: bool = True
    identified: bool = True
    oriented: bool = True  # the file gives the direction, so its name has no say
    assumed: bool = False  # nothing in the file says that this is acceleration


class NotAccelerationError(InputError):
    """A sound file of something else, which a folder or a zip may hold beside its records."""

    quantity = ""


def not_acceleration(quantity: str, path: Path, line: int | None) -> NotAccelerationError:
    """With no `line`, it is the file's name that says so."""
    quantity = "displacement" if quantity == "length" else quantity.lower()
    what = _NOT_ACCELERATION[quantity]
    error = NotAccelerationError(
        f"{path}, line {line}: this is {what}. Give the acceleration instead (from PEER, the "
        ".AT2 file)."
        if line is not None
        else f"{path}: by its name, this is {what}. Give the acceleration instead or, if this is "
        "it, rename the file."
    )
    error.quantity = quantity
    return error


def seconds_in(unit: str, path: Path, line: int) -> float:
    if (known := parse_unit(unit, "time")) is None:
        raise InputError(f"{path}, line {line}: {unit!r} is not a known unit of time. Use s or ms.")
    return known.size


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
    if first.multiple != 1:
        return _settle_multiple(given, first, path)
    says = f"{path}, line {first.line}: the file gives {option} as {first.text}"
    for other in stated[1:]:
        if not _agree(first.value, other.value * other.multiple):
            raise InputError(f"{says}, but line {other.line} gives {other.text}. Correct one.")
    if given and not _agree(first.value, given.value):
        raise InputError(
            f"{says}, but {given.text} was asked for. "
            f"Leave out --{option} (a job file's `{option}` key), or correct the file."
        )
    return first.value


def _settle_multiple(given: Stated | None, unit: Stated, path: Path) -> float:
    readings = (unit.value * unit.multiple, unit.value / unit.multiple)
    if given and any(_agree(given.value, reading) for reading in readings):
        return given.value
    raise InputError(
        f"{path}, line {unit.line}: the file gives no units but a multiple, {unit.text!r}"
        f"{f', which is not {given.text}' if given else ''}. Say what one unit is with --units (a "
        'job file\'s `units` key), as in --units "0.001 g".'
    )


def _agree(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_AGREEMENT)
