"""A rectangular, barbell or flanged wall, from a row of a table and back to descriptors."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from quakefit.base.errors import InputError

STEEL_MODULUS = 200e9
_MM, _KN, _MPA, _GPA, _PCT = 1e-3, 1e3, 1e6, 1e9, 1e-2
_UNITS = {"mm": _MM, "kN": _KN, "MPa": _MPA, "GPa": _GPA, "pct": _PCT}

_STEELS = {
    "be": "the boundary's bars",
    "web_v": "the web's vertical bars",
    "web_h": "the web's horizontal bars",
    "hoop": "the hoops",
}
DESCRIPTORS: dict[str, str] = {
    "tw_mm": "Thickness of the web",
    "lw_mm": "Length of the section",
    "hw_mm": "Height of the wall",
    "shear_span_ratio": "Base moment ÷ (shear × length)",
    "curvature_type": "1 for a cantilever, 2 for double curvature",
    "inertia_mm4": "Second moment of area of the gross section",
    "axial_load_kN": "Axial compression",
    "axial_load_ratio": "Axial load ÷ (f'c × gross area)",
    "cover_mm": "Concrete outside the hoops",
    "fc_MPa": "Compressive strength of the concrete",
    "ft_MPa": "Tensile strength of the concrete",
    "Ec_GPa": "Modulus of the concrete",
    "be_b_mm": "Thickness of a boundary element, or width of a flange",
    "be_d_mm": "Length of a boundary element, along the wall",
    "be_bar_dia_mm": "Diameter of the boundary's bars",
    "be_bar_count": "Bars in one boundary element",
    "be_bar_s_mm": "Spacing of the boundary's bars, in two rows",
    "rho_be_long_pct": "Area of the boundary's bars ÷ that of the boundary element",
    "web_v_dia_mm": "Diameter of the web's vertical bars",
    "web_v_s_mm": "Spacing of the web's vertical bars",
    "rho_web_v_pct": "Ratio of vertical steel in the web",
    "web_h_dia_mm": "Diameter of the web's horizontal bars",
    "web_h_s_mm": "Spacing of the web's horizontal bars",
    "rho_web_h_pct": "Ratio of horizontal steel in the web",
    "hoop_dia_mm": "Diameter of the hoops, or 0 with none",
    "hoop_s_mm": "Spacing of the hoops, or the wall's height with none",
    "rho_sh_pct": "Area of a hoop's legs ÷ (spacing × boundary's thickness)",
    **{
        f"{group}_{key}": f"{meaning} of {bars}"
        for group, bars in _STEELS.items()
        for key, meaning in (
            ("fy_MPa", "Yield strength"),
            ("fu_MPa", "Ultimate strength"),
            ("eu_pct", "Strain at the ultimate strength"),
        )
    },
}
WALL_COLUMNS: tuple[str, ...] = (
    *(key for key in DESCRIPTORS if key not in ("inertia_mm4", "be_bar_s_mm")),
    "load_height_mm",
    "web_bar_count",
)


@dataclass(frozen=True)
class Steel:
    fy: float
    fu: float
    eu: float  # the strain at `fu`


@dataclass(frozen=True)
class Bars:
    """Evenly spaced bars: one direction of the web's mesh, or the hoops."""

    diameter: float
    spacing: float
    ratio: float
    steel: Steel


@dataclass(frozen=True)
class Boundary:
    """The boundary element at each end of the section."""

    length: float
    thickness: float
    bar_diameter: float
    bar_count: float
    ratio: float
    steel: Steel


@dataclass(frozen=True)
class Wall:
    """In metres, newtons and pascals."""

    name: str
    length: float
    thickness: float
    height: float
    shear_span: float  # from the base to the point of no moment
    double_curvature: bool
    axial_load: float  # compression is positive
    cover: float
    fc: float
    ft: float
    modulus: float
    boundary: Boundary
    hoops: Bars
    vertical: Bars
    horizontal: Bars

    @property
    def web_length(self) -> float:
        return self.length - 2 * self.boundary.length

    @property
    def inertia(self) -> float:
        """The gross section's second moment of area."""
        end = self.boundary
        extra = 2 * (end.thickness - self.thickness) * end.length
        gyration = end.length**2 / 12 + (self.length - end.length) ** 2 / 4
        return self.thickness * self.length**3 / 12 + extra * gyration

    @property
    def axial_load_ratio(self) -> float:
        return self.axial_load / (self.fc * _gross_area(self.length, self.thickness, self.boundary))

    @property
    def drift_height(self) -> float:
        """The height of the point whose displacement is reported."""
        return self.shear_span * (2 if self.double_curvature else 1)


def wall_from_columns(name: str, values: Mapping[str, float]) -> Wall:
    """The wall that a row describes. docs/wall-model.md lists what is assumed for each gap.

    Parameters
    ----------
    name : str
    values : mapping
        By the names in `WALL_COLUMNS`, each of which ends in its unit.

    Examples
    --------
    >>> row = dict(lw_mm=2000, tw_mm=100, hw_mm=2000, fc_MPa=30, axial_load_kN=960, be_b_mm=300)
    >>> row |= dict(be_d_mm=300, rho_be_long_pct=2, be_fy_MPa=420, rho_web_v_pct=0.4)
    >>> round(wall_from_columns("barbell", row).axial_load_ratio, 3)
    0.1
    """
    row = _Row(name, values)
    length, thickness, fc = row.need("lw_mm"), row.need("tw_mm"), row.need("fc_MPa")
    row.check("fc_MPa", 5 * _MPA <= fc <= 250 * _MPA, "between 5 and 250")
    modulus = row.get("Ec_GPa") or 4700 * math.sqrt(fc * _MPA)
    row.check("Ec_GPa", 100 * fc <= modulus <= 100 * _GPA, "between 100 f'c and 100")
    ft = row.get("ft_MPa") or 0.33 * math.sqrt(fc * _MPA)
    row.check("ft_MPa", ft < fc / 3, "less than a third of fc_MPa")

    row.need("load_height_mm", "shear_span_ratio", "hw_mm")
    bends = row.get("curvature_type") or 1
    row.check("curvature_type", bends in (1, 2), "1 or 2")
    span = (
        row.get("load_height_mm") / bends
        or row.get("shear_span_ratio") * length
        or row.get("hw_mm") / bends
    )
    height = row.get("hw_mm") or span * bends

    row.need_given("axial_load_kN", "axial_load_ratio")
    boundary = _boundary(row, length, thickness)
    squash = fc * _gross_area(length, thickness, boundary)
    axial_load = row.get("axial_load_kN") or row.get("axial_load_ratio") * squash

    least = min(thickness, boundary.thickness, boundary.length)
    cover = row.get("cover_mm") or min(least / 8, 40 * _MM)
    row.check("cover_mm", cover < least / 2, "less than half of the thickness and of be_d_mm")

    web_area = thickness * (length - 2 * boundary.length)
    counted = row.get("web_bar_count") * _area(row.get("web_v_dia_mm")) / web_area
    vertical = _bars(row, "web_v", "rho_web_v_pct", thickness, boundary.steel, counted)
    if not vertical.ratio:
        row.need_given("rho_web_v_pct")
    unknown = not row.given("rho_web_h_pct") and not row.get("web_h_dia_mm")
    horizontal = _bars(
        row, "web_h", "rho_web_h_pct", thickness, vertical.steel, vertical.ratio * unknown
    )
    hoops = _bars(row, "hoop", "rho_sh_pct", boundary.thickness, horizontal.steel)
    return Wall(
        name=name,
        length=length,
        thickness=thickness,
        height=height,
        shear_span=span,
        # With the point of no moment above its top, a wall bends one way whatever the row says.
        double_curvature=bends == 2 and span < height,
        axial_load=axial_load,
        cover=cover,
        fc=fc,
        ft=ft,
        modulus=modulus,
        boundary=boundary,
        hoops=hoops if hoops.ratio else Bars(0.0, height, 0.0, Steel(0.0, 0.0, 0.0)),
        vertical=vertical,
        horizontal=horizontal,
    )


def descriptors(wall: Wall) -> dict[str, float]:
    """The wall's value for each key of `DESCRIPTORS`, in the unit that ends the key."""
    end = wall.boundary
    si = {
        "tw_mm": wall.thickness,
        "lw_mm": wall.length,
        "hw_mm": wall.height,
        "shear_span_ratio": wall.shear_span / wall.length,
        "curvature_type": 1 + wall.double_curvature,
        "inertia_mm4": wall.inertia / _MM**4,
        "axial_load_kN": wall.axial_load,
        "axial_load_ratio": wall.axial_load_ratio,
        "cover_mm": wall.cover,
        "fc_MPa": wall.fc,
        "ft_MPa": wall.ft,
        "Ec_GPa": wall.modulus,
        "be_b_mm": end.thickness,
        "be_d_mm": end.length,
        "be_bar_dia_mm": end.bar_diameter,
        "be_bar_count": end.bar_count,
        "be_bar_s_mm": (end.length - 2 * wall.cover) / max(end.bar_count / 2 - 1, 1),
        "rho_be_long_pct": end.ratio,
        "rho_web_v_pct": wall.vertical.ratio,
        "rho_web_h_pct": wall.horizontal.ratio,
        "rho_sh_pct": wall.hoops.ratio,
    }
    spaced = {"web_v": wall.vertical, "web_h": wall.horizontal, "hoop": wall.hoops}
    for group, bars in spaced.items():
        si |= {f"{group}_dia_mm": bars.diameter, f"{group}_s_mm": bars.spacing}
    for group, steel in {"be": end.steel, **{g: bars.steel for g, bars in spaced.items()}}.items():
        si |= {f"{group}_fy_MPa": steel.fy, f"{group}_fu_MPa": steel.fu}
        si[f"{group}_eu_pct"] = steel.eu
    # Rounding undoes the noise of converting units, which a tree would otherwise split on.
    return {key: float(f"{si[key] / _unit(key):.10g}") for key in DESCRIPTORS}


class _Row:
    """A row's values in SI units. One that is not given reads as 0."""

    def __init__(self, name: str, values: Mapping[str, float]) -> None:
        self._name = name
        self._values: dict[str, float] = {}
        for key in WALL_COLUMNS:
            raw = values.get(key)
            try:
                value = math.nan if raw is None else float(raw)
            except (TypeError, ValueError):
                raise InputError(f"Wall {name}: {key} must be a number, not {raw!r}.") from None
            if not math.isnan(value):
                self._values[key] = value
                self.check(key, 0 <= value < math.inf, "finite and not negative")

    def given(self, key: str) -> bool:
        return key in self._values

    def get(self, key: str) -> float:
        return self._values.get(key, 0.0) * _unit(key)

    def need_given(self, *keys: str) -> None:
        if not any(map(self.given, keys)):
            raise InputError(f"Wall {self._name}: give {' or '.join(keys)}.")

    def need(self, *keys: str) -> float:
        """The first of `keys` that is given, which must be positive."""
        self.need_given(*keys)
        key = next(filter(self.given, keys))
        self.check(key, self.get(key) > 0, "positive")
        return self.get(key)

    def check(self, key: str, holds: bool, rule: str) -> None:
        if not holds:
            found = f"not {self._values[key]:g}" if self.given(key) else "as other columns imply it"
            raise InputError(f"Wall {self._name}: {key} must be {rule}, {found}.")


def _boundary(row: _Row, wall_length: float, wall_thickness: float) -> Boundary:
    thickness = row.get("be_b_mm") or wall_thickness
    length, ratio = row.get("be_d_mm"), row.get("rho_be_long_pct")
    diameter, count = row.get("be_bar_dia_mm"), row.get("be_bar_count")
    # Tables often count the bars of one face only, so the ratio is trusted first.
    area = ratio * length * thickness
    if not area:
        area = row.need("be_bar_count") * _area(row.need("be_bar_dia_mm"))
    length = length or (area / (ratio * thickness) if ratio else 0.15 * wall_length)
    ratio = area / (length * thickness)
    row.check("rho_be_long_pct", ratio < 0.5, "less than 50")
    row.check("be_d_mm", length < wall_length / 2, "less than half of lw_mm")
    count = count or (area / _area(diameter) if diameter else 4.0)
    diameter = diameter or math.sqrt(area / count / _area(1.0))
    row.need("be_fy_MPa")
    return Boundary(length, thickness, diameter, count, ratio, _steel(row, "be"))


def _bars(
    row: _Row, group: str, ratio_key: str, thickness: float, like: Steel, implied: float = 0.0
) -> Bars:
    """Two legs or curtains across `thickness`. Two of size, spacing and ratio give the third."""
    diameter, spacing = row.get(f"{group}_dia_mm"), row.get(f"{group}_s_mm")
    ratio = row.get(ratio_key) or implied
    if diameter and not row.given(ratio_key) and not ratio:
        ratio = 2 * _area(diameter) / (row.need(f"{group}_s_mm") * thickness)
    row.check(ratio_key, ratio < 0.2, "less than 20")
    if not spacing:
        spacing = 2 * _area(diameter) / (ratio * thickness) if diameter and ratio else thickness
    if not (diameter and ratio):
        diameter = math.sqrt(ratio * spacing * thickness / 2 / _area(1.0))
    return Bars(diameter, spacing, ratio, _steel(row, group, like))


def _steel(row: _Row, group: str, like: Steel | None = None) -> Steel:
    """A group's steel. With no yield strength of its own, it is of the same grade as `like`."""
    fy, fu, eu = (row.get(f"{group}_{key}") for key in ("fy_MPa", "fu_MPa", "eu_pct"))
    if like and not fy:
        fy, fu, eu = like.fy, fu or like.fu, eu or (0.0 if fu else like.eu)
    row.check(f"{group}_fy_MPa", 100 * _MPA <= fy <= 2500 * _MPA, "between 100 and 2500")
    fu = fu or 1.25 * fy
    row.check(f"{group}_fu_MPa", fy <= fu <= 3 * fy, f"one to three times {group}_fy_MPa")
    # Eurocode 2's ductility classes A, B and C, then mild steel: what hardens more stretches more.
    eu = eu or float(np.interp(fu / fy, (1.05, 1.08, 1.15, 1.35), (0.025, 0.05, 0.075, 0.10)))
    row.check(f"{group}_eu_pct", 2 * fy / STEEL_MODULUS <= eu <= 0.5, "twice yield or more, to 50")
    return Steel(fy, fu, eu)


def _gross_area(length: float, thickness: float, end: Boundary) -> float:
    return thickness * length + 2 * end.length * (end.thickness - thickness)


def _area(diameter: float) -> float:
    return math.pi * diameter**2 / 4


def _unit(key: str) -> float:
    return _UNITS.get(key.rpartition("_")[2], 1.0)
