"""The numbered lines of an agency's file: header fields, and blocks of numbers."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.tables.cells import read_number
from quakefit.base.units import parse_unit
from quakefit.motions.formats.numbers import parted, read_numbers, without_end_marker
from quakefit.motions.formats.statements import (
    Stated,
    check_count,
    not_acceleration,
    stated_step,
)
from quakefit.motions.record import Floats

WHOLE_COPY = "Get a whole, unedited copy of the file."
# Fortran's edit descriptor, as in (8F10.5), (5(1PE15.7)) or (10I8).
_DESCRIPTOR = re.compile(
    r"\([\d\s(]*(?:\dP,?\d*)?(?:([IFDG])|E[SN]?)([1-9]\d?)(?!\d)", re.IGNORECASE
)
_FIELD = re.compile(r" *[-+]?(?:\d+\.?\d*|\.\d+)(?:[ED][-+ ]?\d+|(?<=\d)[-+]\d{3})?", re.IGNORECASE)
# Fortran drops the E from an exponent of three digits, and some compilers drop the plus.
_EXPONENT = re.compile(r"[ED] ?|(?<=\d)(?=[-+])", re.IGNORECASE)
_STARTS_AS_NUMBER = re.compile(r"\s*[-+]?\.?\d")
_SPLITS = (re.compile(r"[^\s;]+").findall, re.compile(r"[^\s,]+").findall)


class Found(NamedTuple):
    text: str
    line: int


class Fields(NamedTuple):
    """The layout of a block of fixed-width numbers."""

    width: int
    whole: bool = False
    drops_point: bool = False  # from a number that would otherwise touch the one before


@dataclass(frozen=True)
class Page:
    """Consecutive lines of a file, without their trailing spaces. Slicing keeps their numbers."""

    path: Path
    format: str
    lines: list[str]
    first: int

    @classmethod
    def of(cls, text: str, path: Path, format: str) -> "Page":
        lines = [line.rstrip() for line in text.replace("\x1a", "\n").split("\n")]
        page = cls(path, format, lines, 1)
        return page[page.index(r"\S") :]

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, part: slice) -> "Page":
        return replace(self, lines=self.lines[part], first=self.first + part.indices(len(self))[0])

    def fault(self, line: int, cause: str, remedy: str = WHOLE_COPY) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}. {remedy}")

    def take(self, count: int, what: str) -> tuple["Page", "Page"]:
        """The first `count` lines, which must be there, and the rest."""
        if not 0 <= count <= len(self):
            raise self.fault(self.first + len(self) - 1, f"the file ends within {what}")
        return self[:count], self[count:]

    def index(self, pattern: str) -> int:
        """The first line that `pattern` is found in, or else the number of lines."""
        search = re.compile(pattern, re.IGNORECASE).search
        return next((i for i, line in enumerate(self.lines) if search(line)), len(self))

    def header_and_rest(self) -> tuple["Page", "Page"]:
        end = self.index(f"^{_STARTS_AS_NUMBER.pattern}")
        return self[:end], self[end:]

    def find(self, pattern: str) -> Found:
        """The first group of `pattern`, where it is first found. Its text is empty if nowhere."""
        for number, line in enumerate(self.lines, self.first):
            if match := re.search(pattern, line, re.IGNORECASE):
                return Found(match[1].strip(), number)
        return Found("", self.first)

    def need(self, pattern: str, what: str) -> Found:
        if not (found := self.find(pattern)).text:
            raise self.fault(found.line, f"this {self.format} header does not give {what}")
        return found

    def number(self, pattern: str, what: str) -> Stated:
        """A positive number that the header must give."""
        text, line = self.need(pattern, what)
        value = read_number(text, ".", f"{self.path}, line {line}", f"Correct {what}.")
        if value <= 0:
            raise self.fault(line, f"{what} must be positive, not {text}", "Correct it.")
        return Stated(value, text, line)

    def step(self, pattern: str) -> Stated:
        seconds = self.number(pattern, "the time step")
        return stated_step(seconds.value, seconds.line)

    def step_of_rate(self, pattern: str) -> Stated:
        rate = self.number(pattern, "the sampling rate")
        return stated_step(1 / rate.value, rate.line)

    def units(self, pattern: str) -> list[Stated]:
        """None where the header leaves them out, so that the caller may give them."""
        text, line = self.find(pattern)
        if not (text := text.rstrip(".,")):
            return []
        if (unit := parse_unit(text, "acceleration", "velocity", "length")) is None:
            remedy = "Give a file that is in g or cm/s2, or correct the unit."
            raise self.fault(line, f"{text!r} is not a known unit of acceleration", remedy)
        if unit.kind != "acceleration":
            raise not_acceleration(unit.kind, self.path, line)
        return [Stated(unit.size, text, line)]

    def layout(self, data: "Page | None" = None) -> Fields:
        """The Fortran format that the first line states, or else that `data` is laid out in."""
        if match := _DESCRIPTOR.search(self.lines[0]):
            return Fields(int(match[2]), match[1] in ("I", "i"))
        if data is None:
            raise self.fault(self.first, "the numbers' format, such as (8F10.5), is missing")
        # Every field has a point, and ends at its last digit.
        first = data.lines[0] if data else ""
        return Fields(round(len(first) / max(first.count("."), 1)) or 1)

    def free(self, count: Stated | None = None) -> Floats:
        """Numbers that white space parts."""
        return self._counted(read_numbers("\n".join(self.lines), self.path, self.first), count)

    def fixed(self, fields: Fields, count: Stated | None = None) -> Floats:
        """Numbers in fields that may touch."""
        values = [
            self._field(line[start : start + fields.width], number, fields)
            for number, line in enumerate(self.lines, self.first)
            for start in range(0, len(line), fields.width)
        ]
        return self._counted(np.array(values), count)

    def columns(self, width: int) -> Floats:
        """Rows of `width` numbers, as an array [column, row]."""
        text = without_end_marker("\n".join(self.lines))
        lines = parted(text).split("\n")
        for number, line in enumerate(lines, self.first):
            # A comma parts columns, unless something else does and it is the decimal mark.
            if line and width not in (found := [len(split(line)) for split in _SPLITS]):
                cause = f"{min(found, key=lambda n: abs(n - width))} values"
                raise self.fault(number, f"{cause} where the header names {width} columns")
        values = read_numbers(text, self.path, self.first)
        if len(values) != width * sum(map(bool, lines)):
            raise self.fault(self.first, f"the rows below are not {width} numbers each")
        return values.reshape(-1, width).T

    def _counted(self, values: Floats, count: Stated | None) -> Floats:
        check_count([count] if count else [], len(values), self.path)
        return values

    def _field(self, cell: str, line: int, fields: Fields) -> float:
        # A lost or added character shifts every later field, and then one of these fails.
        if len(cell) == fields.width and _FIELD.fullmatch(cell):
            try:
                value = float(cell)
            except ValueError:
                value = float(_EXPONENT.sub("e", cell))
            long = fields.drops_point and len(cell.lstrip()) + 2 >= fields.width
            if math.isfinite(value) and (fields.whole != ("." in cell) or long or not value):
                return value
        raise self.fault(line, f"{cell!r} is not a number in a field {fields.width} wide")


def recording_of(*parts: str) -> str | None:
    """A name from a header's station and event. Either alone would join unrelated records."""
    return " ".join(" ".join(parts).split()) if all(part.strip("* ") for part in parts) else None
