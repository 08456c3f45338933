"""The name and the unit in a column's heading: `Time [s]`, `Acc NS (g)`, `fc_ksi`, `Force/kN`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from quakefit.base.units import Unit, parse_unit

_LONGEST = 200
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_BEFORE_UNIT = re.compile(r"[\s_]+in[\s_]+|[\s_,/:]+|(?=%$)", re.IGNORECASE)
# The unit after one of these is only a part: "0.001 g", "milli g", "k N" and "1/m".
_MULTIPLIER = re.compile(
    r"(?:[\s:=(\[/*x×_](?:0?[.,]0*1|10+|10\s?(?:\^|\*\*)\S+|10[⁻⁰¹²³⁴-⁹]+|1e[-+]?\d+)"
    r"|milli|micro|centi|kilo|mega|[\s_]per)\W{0,3}$",
    re.IGNORECASE,
)
_SPLIT_UNIT = re.compile(r"\s[kKmM] (N|Pa)$|[\s_]1/\w+$")
_NO_UNIT = ("", "-", "–", "--")


class Heading(NamedTuple):
    """With no known unit, `name` is the whole heading and `written` its last bracket's text."""

    name: str
    unit: Unit | None
    written: str


def parse_heading(text: str, *kinds: str) -> Heading:
    """Split a heading into its name and its unit.

    Parameters
    ----------
    text
        The unit may be in brackets, or at the end after a space, `_`, `/`, a comma or "in".
    *kinds
        The kinds of quantity that the column may hold, as for `parse_unit`; by default, any.

    Examples
    --------
    >>> parse_heading("Top disp. (in)")
    Heading(name='Top disp.', unit=Unit(kind='length', size=0.0254), written='in')
    >>> parse_heading("Acc (N)", "acceleration").unit is None
    True
    """
    text = text.strip()
    brackets = list(_BRACKETED.finditer(text[:_LONGEST]))
    for name, written in _readings(text, brackets, kinds) if len(text) <= _LONGEST else ():
        if unit := parse_unit(written, *kinds):
            if _MULTIPLIER.search(name):
                break
            return Heading(name, unit, written)
    return Heading(text, None, brackets[-1][1].strip() if brackets else "")


def with_units(names: Sequence[str], below: Sequence[str]) -> list[str] | None:
    """Headings such as `fc (MPa)`, if the row below the names is one of units. Otherwise None."""
    units = [cell.strip("()[] ") for cell in below]
    known = sum(parse_unit(unit) is not None for unit in units)
    # Some may be units that are not converted, such as deg, but none is a number.
    others = [unit for unit in units if unit not in _NO_UNIT and parse_unit(unit) is None]
    if known < len(others) or not any(units) or any(re.match(r"[-+.]?\d", unit) for unit in others):
        return None
    units += [""] * (len(names) - len(units))
    return [
        name if unit in _NO_UNIT else f"{name} ({unit})".strip()
        for name, unit in zip(names, units, strict=False)
    ]


def _readings(
    text: str, brackets: list[re.Match[str]], kinds: tuple[str, ...]
) -> Iterator[tuple[str, str]]:
    """Each way to split the text into a name and a unit, the likeliest first."""
    for bracket in reversed(brackets):
        name = f"{text[: bracket.start()].rstrip(' _')} {text[bracket.end() :].strip()}"
        yield name.strip(), bracket[1].strip()
    if _SPLIT_UNIT.search(text):
        return
    for gap in _BEFORE_UNIT.finditer(text):
        name, written = text[: gap.start()], text[gap.end() :]
        # In web_t_mm, t is a thickness and no tonne.
        if not name or re.match(r"(?i)t[\W_]", written) or _is_label(name, written, kinds):
            continue
        yield name, written
        if parse_unit(written):  # of another kind: kN/m does not end in a length
            return


def _is_label(name: str, written: str, kinds: tuple[str, ...]) -> bool:
    """Whether a lone letter in the wrong case is part of the name, as in "Station M" and "N_S"."""
    if written.lower() == "min":  # as in rho_min
        return kinds != ("time",)
    if len(written) != 1 or written in "msNtgG%":
        return False
    one_case = (name + written).isupper() or (name + written).islower()
    is_word = len(re.split(r"[\W_]", name)[-1]) > 1
    return not (is_word and (one_case or len(kinds) == 1))
