"""Which wall property each column of a table holds, and in what unit.

Tables of specimens are held in mm, kN and MPa, as engineers write them.
"""

import difflib
import re
import unicodedata
from collections.abc import Collection, Mapping
from typing import NamedTuple

from quakefit.base.errors import InputError
from quakefit.base.tables.headings import parse_heading
from quakefit.base.tables.table import Table
from quakefit.walls.wall import WALL_COLUMNS

PEAK, FAILURE_MODE = "measured_peak_kN", "measured_failure_mode"
_USUAL_NAMES = {*WALL_COLUMNS, PEAK}
_HELD_IN = {
    "length": ("mm", 1e-3),
    "force": ("kN", 1e3),
    "stress": ("MPa", 1e6),
    "ratio": ("pct", 1e-2),
}
_FRACTION = re.compile(r"(?i)(?:_fraction|\s*[(\[]\s*(?:-|–|fraction)\s*[)\]])$")
# The names that published tables use, in lower case and without punctuation. One that ends in
# "+other" has this meaning only beside that other name: ρl is the web's steel in ACI 318.
_ALIASES = {
    "tw_mm": "tw tweb webthickness wallthickness",
    "lw_mm": "lw walllength",
    "hw_mm": "hw wallheight",
    "shear_span_ratio": "shearspanratio m/vlw m/vl m/qd m/ql a/lw",
    "fc_MPa": "fc fck fcm fpc concretestrength compressivestrength concretecompressivestrength",
    "axial_load_kN": "p n pu nu axialload axialforce",
    "axial_load_ratio": "axialloadratio alr p/agfc p/fcag n/agfc n/fcag axialcompressionratio",
    "be_b_mm": "bf bbe flangewidth",
    "be_d_mm": "lbe tf+bf flangethickness",
    "rho_be_long_pct": "rhob rhobe rhobl rhovbe rhol+rhov",
    "be_fy_MPa": "fyb fybe fybl fyvbe fyl+fyv",
    "rho_web_v_pct": "rhov rhowv rhovw",
    "web_v_fy_MPa": "fyv fywv fyvw fyw",
    "rho_web_h_pct": "rhoh rhowh rhohw rhot",
    "web_h_fy_MPa": "fyh fywh fyhw fyt",
    "rho_sh_pct": "rhosh",
    "hoop_fy_MPa": "fysh",
    PEAK: "vmax vtest vexp vpeak peakforce peakload peakstrength",
    FAILURE_MODE: "failuremode",
}
# These could describe any member, so they are read only where walls are asked for.
_SHORT_ALIASES = {"tw_mm": "t thickness", "lw_mm": "l length", "hw_mm": "h height"}


class Heading(NamedTuple):
    stem: str
    unit: str  # mm, kN, MPa or pct; empty if the heading names none
    size: float  # of the heading's own unit, in that one

    @property
    def name(self) -> str:
        return f"{self.stem}_{self.unit}" if self.unit else self.stem


Headings = dict[str, tuple[str, Heading]]  # by name: the heading as written, and as read


def read_heading(text: str) -> Heading:
    """The stem is in lower case, with underscores for spaces."""
    name, unit, _ = parse_heading(unicodedata.normalize("NFKC", text), *_HELD_IN)
    if unit and (inner := parse_heading(name, unit.kind)).unit == unit:  # also in a row of units
        name = inner.name
    held_in, size = _HELD_IN[unit.kind] if unit else ("", 1.0)
    return Heading("_".join(name.lower().split()), held_in, unit.size / size if unit else 1.0)


WALL = {heading.stem: heading for heading in map(read_heading, WALL_COLUMNS)}
_KNOWN = WALL | {heading.stem: heading for heading in map(read_heading, (PEAK, FAILURE_MODE))}


def is_wall_table(names: Collection[str]) -> bool:
    return {"tw", "lw"} <= {read_heading(name).stem for name in names}


def unit_in(name: str) -> str:
    """The unit that ends one of quakefit's own names, or "1"."""
    ending = name.rpartition("_")[2]
    return ending if ending in ("mm", "mm4", "kN", "MPa", "GPa", "pct") else "1"


def wall_column(text: str) -> tuple[str, float]:
    """The wall column that a heading means, and the size of its unit in that column's."""
    heading = read_heading(text)
    known = WALL.get(heading.stem)
    if known is None or known.unit != heading.unit:
        raise _unknown(text)
    return next(c for c in WALL_COLUMNS if read_heading(c) == known), heading.size / known.size


def table_headings(
    table: Table,
    mapping: Mapping[str, str],
    descriptors: Collection[str] = (),
    walls: bool | None = None,
) -> Headings:
    """What each column holds.

    `mapping` gives the heading for a name, as `--column` does. The names of a model's `descriptors`
    are never aliases. `walls` says whether the rows are walls, if that is known.
    """
    found: Headings = {}
    for name, text in mapping.items():
        if name != "id":
            heading = _mapped(table, name, table.heading(text), descriptors)
            found[heading.name] = table.heading(text), heading
    mapped, taken = set(found), {table.heading(text) for text in mapping.values() if text}
    for text in (text for text in table.columns if text not in taken):
        plain = "_".join(text.lower().split())
        heading = Heading(plain, "", 1.0) if plain in descriptors else read_heading(text)
        heading = _in_unit_of(_KNOWN.get(_stem(text)), text) or heading
        if heading.name in mapped:
            continue
        if (other := found.setdefault(heading.name, (text, heading))[0]) != text:
            raise InputError(f"{table.path}: {other} and {text} are one property. Remove one.")
    if walls is False:
        return found
    renamed = _with_aliases(table, found, {*descriptors, *mapped}, short=bool(walls))
    return renamed if walls or is_wall_table(renamed) else found


def _with_aliases(table: Table, found: Headings, kept: set[str], short: bool) -> Headings:
    keys = {name: _key(text) for name, (text, _) in found.items()}
    renamed = dict(found)
    for column, aliases in _ALIASES.items():
        known, spellings = read_heading(column), aliases.split()
        spellings += _SHORT_ALIASES.get(column, "").split() if short else []
        split = (spelling.split("+") for spelling in spellings)
        usable = {alias for alias, *beside in split if set(beside) <= set(keys.values())}
        matches = {
            name: heading
            for name, key in keys.items()
            if key in usable and name not in kept and known.name not in found
            if (heading := _in_unit_of(known, found[name][0]))
        }
        if len(matches) > 1:
            first, second, *_ = (found[name][0] for name in matches)
            raise InputError(
                f"{table.path}: both {first} and {second} may be {column}. Choose one, as in "
                f'--column "{column}={first}".'
            )
        for name, heading in matches.items():
            renamed[known.name] = renamed.pop(name)[0], heading
    return renamed


def _mapped(table: Table, name: str, text: str, descriptors: Collection[str]) -> Heading:
    """The column's own unit serves. If it has none, the one that ends `name` does."""
    stated = read_heading(name)
    known = _KNOWN.get(_stem(name)) or (stated if stated.name in descriptors else None)
    if known is None:
        raise _unknown(name)
    by_name, by_heading = _in_unit_of(known, name), _in_unit_of(known, text)
    has_unit = bool(read_heading(text).unit or _FRACTION.search(text))
    if has_unit and by_heading and (by_name in (None, by_heading) or name in _USUAL_NAMES):
        return by_heading
    if has_unit:
        raise InputError(f"{table.path}: the unit of {text!r} does not suit {name}.")
    if by_name is None:
        raise InputError(
            f"{table.path}: {text!r} has no unit. Give it in the name, as in "
            f'--column "{known.name}={text}".'
        )
    return by_name


def _in_unit_of(known: Heading | None, text: str) -> Heading | None:
    """A heading as that property, if its unit suits it. A ratio may be a fraction or in percent."""
    if known is None:
        return None
    unit, size = ("fraction", 100.0) if _FRACTION.search(text) else read_heading(text)[1:]
    if known.unit == "pct" and unit in ("pct", "fraction"):
        return known._replace(size=size)
    if known.stem == "axial_load_ratio" and unit == "pct":
        return known._replace(size=size / 100)
    if not known.unit and unit == "fraction":
        return known
    return known._replace(size=size) if unit == known.unit else None


def _stem(text: str) -> str:
    return read_heading(_FRACTION.sub("", text)).stem


def _key(text: str) -> str:
    return re.sub(r"[^a-z0-9/]", "", _stem(text).replace("ρ", "rho"))


def _unknown(text: str) -> InputError:
    close = difflib.get_close_matches(text, WALL_COLUMNS, n=1, cutoff=0)
    return InputError(f"{text} is not a wall column with its unit. Did you mean {close[0]}?")
