"""What a column's heading says: `Time [s]`, `Acc NS (g)`, `vel_cm_s`."""

import re
from typing import NamedTuple

from quakefit.base.tables.delimited import Row
from quakefit.motions.formats.statements import TIME_UNITS, parse_unit

_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
# "0.001 g" and "milli g" are not g.
_MULTIPLIER = re.compile(
    r"(?:[\s:=(\[/*x×](?:0?[.,]0*1|10+|10\s?(?:\^|\*\*)\S+|1e[-+]?\d+)|milli|micro|centi)\W{0,3}$",
    re.IGNORECASE,
)
_QUANTITIES = {
    "acceleration": r"(?<![a-z])ac(c|el)",
    "velocity": r"(?<![a-z])vel(oc|(?![a-z]))",
    "displacement": r"(?<![a-z])dis(p|(?![a-z]))",
    "time": r"^(t|time|times|elapsed time|time ?stamp|tiempo|tempo|temps|zeit|sec|seconds)$",
    "count": r"^(|i|n[or]\.?|index|sample|step|point|row)$",
    "period": r"^(periods?|freq|frequency)$",
}
# Letters that name quantities only in this company. Elsewhere V is a vertical component.
_SYMBOLS = {"a": "acceleration", "v": "velocity", "d": "displacement", "u": "displacement"}


class Heading(NamedTuple):
    name: str
    unit: str | None
    quantity: str | None
    line: int


def read_headings(headers: list[Row]) -> list[Heading]:
    """A heading for each column, from a row of names with or without a row of units below it."""
    line, texts = headers[-1]
    units = [text.strip("()[] ") for text in texts]
    if all(_is_unit(unit) for unit in units if unit):
        names = headers[-2].cells if len(headers) > 1 else [""] * len(units)
        texts = [f"{name} [{u}]" if u else name for name, u in zip(names, units, strict=True)]
    parts = [name_and_unit(text) for text in texts]
    symbols = _SYMBOLS if "a" in (name.lower() for name, _ in parts) else {}
    return [
        Heading(name, unit, _quantity(name, unit) or symbols.get(name.lower()), line)
        for name, unit in parts
    ]


def _is_unit(text: str) -> bool:
    return text.lower() in TIME_UNITS or parse_unit(text) is not None


def name_and_unit(text: str) -> tuple[str, str | None]:
    name, unit = _split(text)
    return (text, None) if unit and _MULTIPLIER.search(name) else (name, unit)


def _split(text: str) -> tuple[str, str | None]:
    for match in _BRACKETED.finditer(text):
        unit, name = match[1].strip(), text.replace(match[0], "").strip()
        if _is_unit(unit) or (_quantity(name, None) == "time" and name):
            return name, unit
    for match in re.finditer(r"\s+in\s+|[_\s,/]+", text):
        name, unit = text[: match.start()], text[match.end() :]
        known = parse_unit(unit)
        # Without brackets a lone letter is more often a name, as in "Station M" or "N_S".
        if (known and known.quantity != "displacement") or (
            _is_unit(unit) and _quantity(name, None) in ("time", "displacement")
        ):
            return name, unit
    return text, None


def _quantity(name: str, unit: str | None) -> str | None:
    known = parse_unit(unit) if unit else None
    if known and known.quantity != "acceleration":
        return known.quantity
    for quantity, pattern in _QUANTITIES.items():
        # T is also a transverse component, and the unit tells them apart.
        if re.search(pattern, name.lower()) and not (known and quantity in ("time", "count")):
            return "time" if unit and quantity == "count" else quantity
    if unit:
        return known.quantity if known else "time"
    return None
