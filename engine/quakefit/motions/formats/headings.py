"""What each column of a plain record holds, by its heading: `Time [s]`, `Acc NS (g)`, `Arias`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from quakefit.base.tables.headings import parse_heading
from quakefit.base.units import Unit, parse_unit
from quakefit.motions.formats.vocabulary import named_quantity, names_direction

_ROLES = {
    "time": r"t|time|times|elapsed time|time ?stamp|tiempo|tempo|temps|zeit|sec|seconds|時間|时间",
    "count": r"|i|n[or]\.?|index|sample|step|point|row|unnamed: 0",
    "period": r"periods?|freq|frequency",
    "skipped": r"skip",
    # What programs call a column that has no name. An azimuth is no such number.
    "unnamed": r"(?:ch|chan|channel|canal|col|column|var|v|data|unnamed)?[\W_]*[12]?\d",
}
# Letters that name quantities only in this company. Elsewhere V is a vertical component.
_SYMBOLS = {"a": "acceleration", "v": "velocity", "d": "displacement", "u": "displacement"}
_LONGEST = 300  # characters that are searched
_KINDS = {"acceleration": "acceleration", "velocity": "velocity", "length": "displacement"}


class Heading(NamedTuple):
    """`role` is a quantity, "direction", "unknown" or a key of `_ROLES`."""

    text: str
    name: str
    unit: Unit | None
    written: str  # the unit, known or not
    role: str


UNNAMED = Heading("", "", None, "", "unnamed")


def read_headings(texts: Sequence[str]) -> list[Heading]:
    texts = [text[:_LONGEST] for text in texts]
    parts = [_name_and_unit(text) for text in texts]
    names = {name.lower() for name, _, _ in parts}
    symbols = _SYMBOLS if "a" in names and "b" not in names else {}
    headings = [
        Heading(text, name, unit, written, symbols.get(name.lower()) or _role(name, unit, written))
        for text, (name, unit, written) in zip(texts, parts, strict=True)
    ]
    # Only the first column is an index for having no heading.
    return headings[:1] + [heading if heading.text else UNNAMED for heading in headings[1:]]


def _name_and_unit(text: str) -> tuple[str, Unit | None, str]:
    name, unit, written = parse_heading(text, *_KINDS, "time")
    if unit is None:
        if bare := parse_unit(text.strip("()[] "), "acceleration", "velocity"):
            return "", bare, text.strip("()[] ")
        shorter = re.sub(r"\s*[(\[].*", "", name)
        return shorter if _matches("time", shorter) else name, None, written
    if re.search(r"\d*\.\d+$", name) and text.endswith(written):  # as in "PGA = 0.3 g"
        return text, None, ""
    # The last letter of n_s, "Station m" and acc_n_s is no unit.
    is_letter = len(written) == 1 and written != "g" and not re.search(r"[(\[]", text)
    if is_letter and unit.kind != "acceleration":
        expected = "displacement" if unit.kind == "length" else "time"
        if _role(name, None, "") != expected:
            return text, None, ""
    return name, unit, written


def _matches(role: str, name: str) -> bool:
    return re.fullmatch(_ROLES[role], name, re.IGNORECASE) is not None


def _role(name: str, unit: Unit | None, written: str) -> str:
    quantity = named_quantity(name)
    if quantity == "other" or (unit is None and len(written) > 1 and parse_unit(written)):
        return "other"
    if unit and unit.kind != "time":
        # T is also a transverse component, and the unit tells them apart.
        return quantity if quantity and unit.kind == "acceleration" else _KINDS[unit.kind]
    if quantity and not unit:
        return quantity
    role = next((role for role in _ROLES if _matches(role, name)), "")
    if unit:  # of time, though in "Acc (S)" it is a direction
        return "period" if role == "period" else quantity or "time"
    return role or ("direction" if names_direction(name) else "unknown")
