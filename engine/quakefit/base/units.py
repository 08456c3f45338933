"""Units are converted on reading. Inside quakefit everything is SI.

Every size comes from Pint. Loading it takes longer than most commands do, so the usual units are
read from `data/units.json`, an extract of its table that `python -m quakefit.base.units` writes.
"""

import json
import math
import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from quakefit.base.errors import InputError

G = 9.80665
INCH = 0.0254
FOOT = 0.3048
KIP = 4448.2216152605
KSI = KIP / INCH**2

EXTRACT = Path(__file__).with_name("data") / "units.json"


class Unit(NamedTuple):
    """A kind of quantity, such as "force", and the unit's size in SI."""

    kind: str
    size: float

    @property
    def powers(self) -> tuple[int, int, int]:
        """Of mass, length and time."""
        return _KINDS[self.kind].powers


class _Kind(NamedTuple):
    si_unit: str
    powers: tuple[int, int, int]  # of mass, length and time
    example: str = ""


_KINDS = {
    "length": _Kind("m", (0, 1, 0), '"30 ft" or "9.1 m"'),
    "stress": _Kind("Pa", (1, -1, -2), '"50 ksi" or "345 MPa"'),
    "force": _Kind("N", (1, 1, -2), '"830 kip" or "3700 kN"'),
    "time": _Kind("s", (0, 0, 1), '"0.01 s"'),
    "frequency": _Kind("Hz", (0, 0, -1), '"0.1 Hz"'),
    "velocity": _Kind("m/s", (0, 1, -1), '"30 cm/s" or "0.3 m/s"'),
    "acceleration": _Kind("m/s2", (0, 1, -2), '"0.6 g" or "5.9 m/s2"'),
    "area": _Kind("m2", (0, 2, 0), '"12 in2" or "77 cm2"'),
    "stiffness": _Kind("N/m", (1, 0, -2), '"600 kip/in" or "105 kN/mm"'),
    "mass": _Kind("kg", (1, 0, 0), '"40 t"'),
    "moment": _Kind("N*m", (1, 2, -2), '"900 kip*ft" or "1200 kN*m"'),
    "section modulus": _Kind("m3", (0, 3, 0), '"90 in3" or "1500 cm3"'),
    "second moment": _Kind("m4", (0, 4, 0), '"800 in4" or "3e8 mm4"'),
    "density": _Kind("kg/m3", (1, -3, 0), '"2400 kg/m3"'),
    "unit weight": _Kind("N/m3", (1, -2, -2), '"150 pcf" or "24 kN/m3"'),
    "mass per length": _Kind("kg/m", (1, -1, 0), '"75 kg/m"'),
    "viscosity": _Kind("N*s/m", (1, 0, -1), '"3 kN*s/mm"'),
    "ratio": _Kind("1", (0, 0, 0), '"2 pct"'),
}
_KIND_OF = {kind.powers: name for name, kind in _KINDS.items()}
# Each usual name, with what Pint calls it. To Pint, g is a gram and gal a gallon.
_USUAL = "mm cm m km in inch ft feet s sec ms N kN MN kip kips lbf Pa kPa MPa GPa psi ksi kg t Hz"
_LONGER = (
    "nm um µm inches foot meter meters metre metres millimeters millimetres centimeters "
    "centimetres secs second seconds msec min mN daN kgf tf newton newtons tonne tonnes percent %"
)
_NAMES = {name: name for name in (*_USUAL.split(), *_LONGER.split())} | {
    **dict.fromkeys(("g", "g's"), "gravity"),
    **dict.fromkeys(("mg", "milli-g"), "milligravity"),
    **dict.fromkeys(("gal", "gals"), "Gal"),
    **{"%g": "percent*gravity", "pct": "percent", "μm": "um"},
    **{"kNm": "kN*m", "Nm": "N*m", "Nmm": "N*mm", "kNmm": "kN*mm"},
    **{"psf": "lbf/ft**2", "ksf": "kip/ft**2", "pcf": "lbf/ft**3"},
}
# A usual name may be in any letter case, unless that makes it another unit.
_OTHER_UNITS = ("Mm", "mPa", "Mg")
_ALIKE = {low: [name for name in _NAMES if name.lower() == low] for low in map(str.lower, _NAMES)}
# Each is a force to some and a mass to others, and a ton has three sizes.
_AMBIGUOUS = re.compile(r"(?<![a-z])(lbs?|pounds?|tons?)(?![a-z_])", re.IGNORECASE)
_IN_TABLES = {"m/s2": ("g", G), "Pa": ("MPa", 1e6), "N": ("kN", 1e3)}
_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\W\d].{0,30}?)\s*")
# A name and its power, after the sign that joins it to the last. Pint would evaluate arithmetic.
_FACTOR = re.compile(
    r"(?:^|(\s*[/_]\s*|\sper\s)|\s*[*·⋅.\s-]\s*)([^\W\d_]+)(?:\.(?![^\W\d]))?(?:\^?(-?[1-4]))?"
)
# Record files run these together, and there "ms" is no millisecond.
_PER_SECOND_SQUARED = re.compile(r"(?i)^([cmn]?m|in|ft)(?:\s?s(?:ec)?\^?-?2|/ss)$")


def parse_unit(text: str, *kinds: str) -> Unit | None:
    """Read a usual unit, in any usual spelling.

    Parameters
    ----------
    text
        Such as "kN", "CM/SEC/SEC", "m s-2", "N/mm²" or "cm_s2".
    *kinds
        The kinds of quantity that it may measure; by default, any. Pounds are known only where a
        force is asked for.

    Returns
    -------
    Unit or None
        None if it is not a usual unit of those kinds.

    Examples
    --------
    >>> parse_unit("cm/s/s")
    Unit(kind='acceleration', size=0.01)
    """
    return _parsed(text[:80], kinds, rare=False)


def to_si(quantity: object, kind: str) -> float:
    """The SI value of a quantity. A bare number is refused: units are never guessed.

    Parameters
    ----------
    quantity
        Text with a number and any unit that Pint knows.
    kind
        Such as "length", "force", "stress", "time" or "acceleration".

    Examples
    --------
    >>> to_si("30 ft", "length")
    9.144
    """
    example = _KINDS[kind].example
    parts = _QUANTITY.fullmatch(quantity) if isinstance(quantity, str) else None
    if parts is None:
        raise InputError(f"{quantity!r} is not a number with a unit. Write it as {example}.")
    unit = _parsed(parts[2], (kind,), rare=True)
    if unit is None or not math.isfinite(value := float(parts[1]) * unit.size):
        remedy = f"Write it as {example}.{doubt(parts[2])}"
        raise InputError(f"{quantity!r} is not a known {kind}. {remedy}")
    # Rounding makes "30 ft" and "9.144 m" the same number, and so the same structure.
    return float(f"{value:.12g}")


def doubt(unit: str) -> str:
    """A sentence to end a message about an unknown unit, if it is one that has several senses."""
    if re.search(r"\b(mn|Mn)\b", unit):
        return " Write MN for meganewtons, or mN for millinewtons."
    return " For pounds and tons, write lbf, t or tf." if _AMBIGUOUS.search(unit) else ""


def quantity_of(given: object) -> tuple[float, str] | None:
    """The SI value and unit of text such as "30 ft", or a number and "1". Otherwise None."""
    if isinstance(given, int | float):
        return (float(given), "1") if abs(given) < 1e300 else None
    if not (isinstance(given, str) and looks_like_quantity(given)):
        return None
    parts = _QUANTITY.fullmatch(given)
    unit = parts and _parsed(parts[2], (), rare=True)
    if not (parts and unit and unit.kind != "ratio" and math.isfinite(float(parts[1]) * unit.size)):
        return None
    return to_si(given, unit.kind), _KINDS[unit.kind].si_unit


def looks_like_quantity(text: str) -> bool:
    """As "30 ft" and "30ft" do, and the labels "2D" and "15M" do not."""
    parts = _QUANTITY.fullmatch(text)
    if parts is None or parts.end(1) < parts.start(2):
        return parts is not None
    return re.split(r"[\W\d]", parts[2])[0] in (*_USUAL.split(), "g", "gal")


def in_system(value: float, si_unit: str, force: float, length: float) -> float:
    """The value in a system whose units of force and length have these sizes, with seconds."""
    masses, lengths, _ = next(kind.powers for kind in _KINDS.values() if kind.si_unit == si_unit)
    return float(f"{value / force**masses / length ** (lengths - masses):.10g}")


def heading(name: str, si_unit: str) -> tuple[str, float]:
    """A table's heading for a quantity, with its unit as a suffix, and that unit's size in SI."""
    unit, size = _IN_TABLES.get(si_unit, (si_unit, 1.0))
    return name if unit == "1" else f"{name}_{unit.replace('/', '_').replace('*', '')}", size


def table_unit(si_unit: str) -> str:
    """The unit in which tables give a quantity of this SI unit."""
    return _IN_TABLES.get(si_unit, (si_unit,))[0]


@cache
def _parsed(text: str, kinds: tuple[str, ...], rare: bool) -> Unit | None:
    """With `rare`, Pint is asked about any name that is not a usual one."""
    # NFKC lowers superscripts.
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("**", "^").strip()
    if "force" in kinds:
        text = re.sub(r"(?i)(?<![a-z])(lbs?|pounds?)(?![a-z])", "lbf", text)
    factors = _factors(_PER_SECOND_SQUARED.sub(r"\1/s2", text))
    size, powers = 1.0, [0, 0, 0]
    for name, power in factors:
        if (entry := _entry(name, rare)) is None:
            return None
        size *= entry[0] ** power
        powers = [total + power * each for total, each in zip(powers, entry[1:], strict=True)]
    kind = _KIND_OF.get((powers[0], powers[1], powers[2]))
    if not factors or kind is None or (kinds and kind not in kinds):
        return None
    # Pint takes 1 rad/s for 1 Hz, and an angle for a ratio.
    if kind in ("frequency", "ratio") and text.lower() not in _ALIKE:
        return None
    return Unit(kind, float(f"{size:.15g}"))


def _factors(text: str) -> list[tuple[str, int]]:
    """Each name with its power, or nothing if the text is not a product of up to four names."""
    if text.lower() in _ALIKE:
        return [(text, 1)]
    found = list(_FACTOR.finditer(text))
    if len(found) > 4 or "".join(factor[0] for factor in found) != text or not text[:1].isalpha():
        return []
    return [(factor[2], int(factor[3] or 1) * (-1 if factor[1] else 1)) for factor in found]


def _entry(name: str, rare: bool) -> list[Any] | None:
    """A name's size in SI, and its powers of mass, length and time."""
    alike = [name] if name in _NAMES else _ALIKE.get(name.lower(), [])
    if alike and name not in _OTHER_UNITS:
        return _extract()[alike[0]] if len(alike) == 1 else None
    return _from_pint(name) if rare and not _AMBIGUOUS.search(name) else None


@cache
def _extract() -> dict[str, list[Any]]:
    return json.loads(EXTRACT.read_bytes())


def _from_pint(name: str) -> list[Any] | None:
    import pint

    try:
        quantity = _registry().Quantity(1.0, name).to_base_units()
    except (pint.PintError, ValueError):
        return None
    powers = dict(quantity.dimensionality)
    basic = [round(powers.pop(f"[{base}]", 0)) for base in ("mass", "length", "time")]
    return None if powers else [float(f"{quantity.magnitude:.15g}"), *basic]


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def extract_text() -> str:
    """What `data/units.json` must hold."""
    entries = {name: _from_pint(pint_name) for name, pint_name in _NAMES.items()}
    lines = (f" {json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    EXTRACT.write_text(extract_text())
