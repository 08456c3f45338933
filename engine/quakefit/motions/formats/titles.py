"""The step, units and count that lines of free text give, such as `NPTS= 1800, DT= .02 SEC`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from quakefit.base.errors import InputError
from quakefit.base.tables.rows import Line
from quakefit.base.units import parse_unit
from quakefit.motions.formats.statements import Stated, not_acceleration, seconds_in, stated_step
from quakefit.motions.formats.vocabulary import named_quantity

_DECIMAL = r"(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:e[-+]?\d+)?"
_IS = r'(?:[\s:=;"]|,(?!0\d)|\bis\b|\bof\b)'  # the comma of ",0200" is a decimal mark
_BRACKET = r"\s*(?:[(\[](?P<unit>[\w/]+)[)\]])?"
_SECONDS = rf"(?P<value>-?{_DECIMAL})(?:/(?P<divisor>[1-9]\d*))?\s*(?P<milli>ms|milli)?"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_STEP = _pattern(
    rf"\b(?:dt|time[ _]?(?:step|increment)|sampling[ _]interval){_BRACKET}{_IS}+{_SECONDS}"
)
# Prose may tell of a record's past, as in "resampled from 200 sps", so it yields to the above.
_STEP_IN_PROSE = _pattern(
    r"(?:\b(?:delta(?:[ _]?t)?|[Δ∆]t|(?:time|sampl\w*)[ _](?:interval|period|spacing)|step[ _]size)"
    rf"{_BRACKET}{_IS}+|(?:\b(?:intervals?|step|spacing|increments?){_IS}+"
    rf"|\b(?:points|samples|values|spaced|sampled|digiti[sz]ed) (?:at|every) +)(?={_DECIMAL} *m?s))"
    + _SECONDS
)
_RATE = _pattern(
    rf"\b(?:sampl\w*[ _]?(?:rate|freq\w*)|sampled at|fs|sps(?= *[:=]))(?:_hz)?{_BRACKET}{_IS}+"
    rf"(?P<value>{_DECIMAL})\s*(?P<after>khz|m?s(?:ec\w*)?\b)?"
    rf"|(?P<rate>{_DECIMAL}) *(?:sps\b|(?:samples|pts|points) ?(?:/|per )s)"
)
_COUNT = _pattern(rf"\b(?:npts|n(?:umber|o\.?) of (?:points|samples)){_IS}+(\d{{1,12}})")
_COUNT_THEN_STEP = _pattern(rf"^\s*(\d{{1,12}})[\s,;]+({_DECIMAL})[\s,;]+npts\W+dt")

_UNIT_FOLLOWS = _pattern(
    rf"(?:\bunits?(?: of| are| in)?{_IS}+|^\W*(?:ground )?acc\w*(?: in\b(?! unit)|(?=\s*[(\[]))"
    r"|\b(?:vel|disp)\w*\.? in\b)[\s(\[]*([^\s,;()\]\"]+(?: s\^?-2)?)"
)
# What may be a unit of acceleration, with any multiple on either side.
_POWER = r"0?[.,]0*1|10 ?(?:\^|\*\*) ?-?\d|10+|1e[-+]?\d+|milli|micro|centi"
_UNIT_IN_PROSE = _pattern(
    rf"(?<![\w/.,])(?:(?P<before>{_POWER})[ *x×]*)?"
    r"(?P<unit>[%m]?g(?:'s|als?)?|[a-z]+ s\^?-2"
    r"|[a-z]+ ?/ ?s(?:ec)?(?:/s(?:ec)?|(?:\^|\*\*)?[2²]|s))"
    rf"(?: ?[x×*/] ?(?P<after>{_POWER}))?(?![\w/])"
)
_INTRODUCED = _pattern(r"\bunits?\b|\bin\W*$|\b(?:acc|data|values|amplitude)[^=:]*[(\[:=] *$")
_OF_A_PEAK = _pattern(r"\b(?:pga|peak|max|rms|sa\b|scaled to|threshold|range|full.scale)[^,;]*$")
_OTHER_QUANTITY = _pattern(
    r"^\W*(?:(?:data[ _]?)?(?:type|quantity)\W+)?(?:ground )?(velocity|displacement)"
    r"(?: time| history| record| in |\s*[(\[]|\W*$)"
)
_DIRECTION = _pattern(
    r"\b(?:comp(?:onent)?|direction|orientation|channel)\s*[:=.,]\s*([\w-]+)"
    r"|\b(vertical) (?:acc|comp|ground|motion)"
)
_LOCATION = _pattern(r"\b(?:location|position)\s*[:=]\s*([^,;]*)")
_RAW = _pattern(r"counts?|volts?|m?v|ticks|lsb")
_PREFIXES = {"milli": 1e-3, "micro": 1e-6, "centi": 1e-2}
_LONGEST = 1000  # characters of a line that are searched


@dataclass
class Statements:
    """What is said in prose counts only where nothing is said outright."""

    steps: list[Stated] = field(default_factory=list)
    units: list[Stated] = field(default_factory=list)
    counts: list[Stated] = field(default_factory=list)
    steps_in_prose: list[Stated] = field(default_factory=list)
    units_in_prose: list[Stated] = field(default_factory=list)
    direction: str = ""
    location: str = ""


def read_titles(titles: list[Line], path: Path) -> Statements:
    found, others = Statements(), []
    titles = [Line(number, text[:_LONGEST]) for number, text in titles]
    for number, text in titles:
        if other := _OTHER_QUANTITY.match(text):
            others.append(not_acceleration(other[1], path, number))
        for match in _UNIT_FOLLOWS.finditer(text):
            written = match[1].rstrip(".")
            check_not_raw(written, path, number)
            unit = parse_unit(written, "acceleration", "velocity", "length")
            if unit and unit.kind != "acceleration":
                others.append(not_acceleration(unit.kind, path, number))
            elif unit and not re.match(r"\s*[x×*/]\s*\d", text[match.end() :], re.IGNORECASE):
                found.units.append(Stated(unit.size, written, number))
        if direction := _DIRECTION.search(text):
            found.direction = found.direction or direction[1] or direction[2]
        if location := _LOCATION.search(text):
            found.location = found.location or location[1].strip()
        if both := _COUNT_THEN_STEP.match(text):
            found.counts.append(Stated(int(both[1]), both[1], number))
            found.steps.append(stated_step(_number(both[2]), number))
            continue
        if count := _COUNT.search(text):
            found.counts.append(Stated(int(count[1]), count[1], number))
        found.steps += _steps(_STEP, text, path, number)
    for number, text in [] if found.steps else titles:
        found.steps_in_prose += [*_steps(_STEP_IN_PROSE, text, path, number), *_rates(text, number)]
    for number, text in [] if found.units else titles:
        found.units_in_prose += units_in_prose(text, number)
    # A title may go on to the units of the velocity and displacement beside the acceleration.
    has_acceleration = any(named_quantity(text) == "acceleration" for _, text in titles)
    if others and not (has_acceleration and (found.units or found.units_in_prose)):
        raise others[0]
    return found


def units_in_prose(text: str, line: int) -> Iterator[Stated]:
    """As in "values in cm/s/s" or "Acc (0.001 g)", but not "PGA in g" or "scaled to 0.1 g"."""
    for match in _UNIT_IN_PROSE.finditer(text):
        before = text[: match.start()]
        unit = parse_unit(match["unit"], "acceleration")
        is_value = re.search(r"\d\s*$", before) or _OF_A_PEAK.search(before)
        if unit and not is_value and _INTRODUCED.search(before):
            multiple = _number(match["before"] or match["after"] or "1")
            yield Stated(unit.size, match[0], line, multiple)


def check_not_raw(unit: str, path: Path, line: int) -> None:
    if _RAW.fullmatch(unit) and unit.lower() != "v":  # V is also a direction
        raise InputError(
            f"{path}, line {line}: the values are in {unit}, which is no unit of acceleration. "
            "Give the corrected record, or convert the values and correct this line."
        )


def _steps(pattern: re.Pattern[str], text: str, path: Path, line: int) -> Iterator[Stated]:
    if step := pattern.search(text):
        size = seconds_in(step["unit"] or ("ms" if step["milli"] else "s"), path, line)
        yield stated_step(_number(step["value"]) / float(step["divisor"] or 1) * size, line)


def _rates(text: str, line: int) -> Iterator[Stated]:
    if (rate := _RATE.search(text)) and (value := _number(rate["value"] or rate["rate"])):
        written = (rate["unit"] or rate["after"] or "").lower()
        if interval := parse_unit(written, "time"):  # as in "sampling rate: 0.01 s"
            yield stated_step(value * interval.size, line)
        else:
            yield stated_step(1 / (value * (1000 if written == "khz" else 1)), line)


def _number(text: str) -> float:
    text = re.sub(r"^10 ?(?:\^|\*\*) ?", "1e", text.lower())
    return _PREFIXES.get(text) or float(text.replace(",", "."))
