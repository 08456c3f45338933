"""The units in which a frame is named and its design is written out."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from quakefit.base.units import to_si

_KINDS = {"bay": "length", "fy": "stress", "pt_area": "area", "prestress": "force"}
_NAMES = {"storeys": "{}st", "friction": "mu{}", "pt_area": "A{}", "prestress": "P{}"}
_NAMES |= {"response_modification": "R{}"}
_US = ("ft", "feet", "foot", "in", "inch", "inches")


class FrameUnits(NamedTuple):
    """As a job writes them. `diameter` is that of the PT bars."""

    bay: str = "ft"
    fy: str = "ksi"
    pt_area: str = "in²"
    prestress: str = "kip"
    diameter: str = "in"

    @classmethod
    def as_in(cls, quantities: Mapping[str, str]) -> "FrameUnits":
        """From text such as "9 m". The bay says whether the others are US or metric by default."""
        units = {
            key: re.sub(r"^[-+.\d\s]+(?:[eE][-+]?\d+)?\s*", "", text).strip()
            for key, text in quantities.items()
        }
        usual = cls() if units["bay"].lower() in _US else cls("m", "MPa", "mm²", "kN", "mm")
        return usual._replace(**units)

    def number(self, key: str, value: float) -> float:
        """An SI value, in the unit of that key."""
        return value / to_si(f"1 {getattr(self, key)}", _KINDS.get(key, "length"))


def frame_name(values: Mapping[str, Any], units: FrameUnits) -> str:
    """Such as 4st-30ft-50ksi-mu0.3, from values in SI."""

    def part(key: str, value: float) -> str:
        if key not in _KINDS:
            return _NAMES[key].format(f"{value:g}")
        unit = re.sub(r"[^\w/]", "", getattr(units, key).replace("²", "2")).replace("/", "_")
        return _NAMES.get(key, "{}").format(f"{units.number(key, value):g}{unit}")

    return "-".join(part(key, value) for key, value in values.items())
