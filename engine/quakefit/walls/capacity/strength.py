"""A wall's strength from mechanics, and the dimensionless descriptors that shape its curve.

The section is a web between two equal boundary elements, which may be wider than it: rectangular,
barbell or flanged. Lengths are in mm, stresses in MPa and forces in N. Every array has a value for
each wall.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

_STEEL_MODULUS = 200_000.0
_CRUSHING_STRAIN = 0.004
_BLOCK_STRESS, _BLOCK_DEPTH = 0.85, 0.8
_SHARPNESS = 6.0
_WEB_LAYERS = (np.arange(12) + 0.5) / 12
# What stands in for a property that no training wall has.
ORDINARY = {
    "tw_mm": 150.0,
    "lw_mm": 1500.0,
    "shear_span_ratio": 2.0,
    "fc_MPa": 30.0,
    "axial_load_ratio": 0.0,
    "be_d_ratio": 0.15,
    "rho_be_long_pct": 2.0,
    "rho_web_v_pct": 0.4,
    "rho_web_h_pct": 0.4,
    "be_fy_MPa": 450.0,
    "confinement": 0.0,
    "bar_slenderness": 15.0,
}
_ESSENTIAL = ("shear_span_ratio", "fc_MPa", "axial_load_ratio", "rho_be_long_pct")
_STEEL = ("be_d_ratio", "be_fy_MPa", "rho_web_v_pct", "rho_web_h_pct")
_COLUMN_FOR = {
    "shear_span_ratio": "hw_mm",
    "axial_load_ratio": "axial_load_kN",
    "be_d_ratio": "be_d_mm",
}
Columns = Mapping[str, np.ndarray]


class Section(NamedTuple):
    length: np.ndarray
    thickness: np.ndarray
    end_length: np.ndarray  # of each boundary element
    end_width: np.ndarray
    fc: np.ndarray
    end_steel: np.ndarray  # area, in each boundary element
    end_fy: np.ndarray
    web_steel: np.ndarray
    web_fy: np.ndarray
    axial_load: np.ndarray

    @property
    def web_area(self) -> np.ndarray:
        """Over the whole length."""
        return self.length * self.thickness

    @property
    def gross_area(self) -> np.ndarray:
        return self.web_area + 2 * self.end_length * (self.end_width - self.thickness)


class Member(NamedTuple):
    """A wall, with typical values in place of those that its row lacks."""

    section: Section
    horizontal_steel: np.ndarray  # ρ·f_y
    shear_span_ratio: np.ndarray
    height: np.ndarray


class Mechanics(NamedTuple):
    force: np.ndarray  # kN, like the two strengths
    flexure: np.ndarray
    shear: np.ndarray
    height: np.ndarray
    numbers: dict[str, np.ndarray]


def properties(given: Columns, version: int = 2) -> dict[str, np.ndarray]:
    """The keys of `ORDINARY`, each from its column or from others that imply it, or NaN.

    A model of format `version` 1 was fitted with the axial load ratio on the web's area alone.
    """
    tw, lw, fc = given["tw_mm"], given["lw_mm"], _first(given, "fc_MPa")

    def get(name: str) -> np.ndarray:
        return _first(given, name)

    def two_legs(bars: str, across: np.ndarray) -> np.ndarray:
        spacing = np.where(get(f"{bars}_s_mm") > 0, get(f"{bars}_s_mm"), np.nan)
        return np.where(
            get(f"{bars}_dia_mm") == 0, 0, 200 * _area(get(f"{bars}_dia_mm")) / (spacing * across)
        )

    bends, end_width = np.where(get("curvature_type") == 2, 2, 1), _first(given, "be_b_mm", tw)
    end_steel = get("be_bar_count") * _area(get("be_bar_dia_mm"))
    ratio = np.where(get("rho_be_long_pct") > 0, get("rho_be_long_pct"), np.nan)
    end = _first(given, "be_d_mm", 100 * end_steel / (ratio * end_width))
    end = np.where(end > 0, np.minimum(end, 0.45 * lw), np.nan)
    assumed_end = np.where(np.isnan(end), ORDINARY["be_d_ratio"] * lw, end)
    counted = (
        100 * get("web_bar_count") * _area(get("web_v_dia_mm")) / (tw * (lw - 2 * assumed_end))
    )
    hoops = _first(given, "rho_sh_pct", two_legs("hoop", end_width))
    bar = np.where(get("be_bar_dia_mm") > 0, get("be_bar_dia_mm"), np.nan)
    fy = _first(given, "be_fy_MPa", get("web_v_fy_MPa"))
    area = tw * lw if version == 1 else tw * lw + 2 * assumed_end * (end_width - tw)
    stress = fc if version == 1 else _either(fc, ORDINARY["fc_MPa"])
    found = {
        "tw_mm": tw,
        "lw_mm": lw,
        "shear_span_ratio": _first(
            given, "shear_span_ratio", _first(given, "load_height_mm", get("hw_mm")) / (bends * lw)
        ),
        "fc_MPa": fc,
        # A reported ratio is often the design value, so the load itself is trusted first.
        "axial_load_ratio": _either(
            1e3 * get("axial_load_kN") / (stress * area), get("axial_load_ratio")
        ),
        "be_d_ratio": _either(end / lw, 0 * end_steel + ORDINARY["be_d_ratio"]),
        "rho_be_long_pct": _first(
            given, "rho_be_long_pct", 100 * end_steel / (assumed_end * end_width)
        ),
        "rho_web_v_pct": _first(given, "rho_web_v_pct", _either(counted, two_legs("web_v", tw))),
        "rho_web_h_pct": _first(given, "rho_web_h_pct", two_legs("web_h", tw)),
        "be_fy_MPa": fy,
        "confinement": hoops / 100 * _first(given, "hoop_fy_MPa", fy) / fc,
        "bar_slenderness": np.where(hoops == 0, 30, np.minimum(get("hoop_s_mm") / bar, 30)),
    }
    if version > 1:
        # Tables give zeros for a wall with no boundary elements. Its web's steel runs to the edge.
        plain = (found["rho_be_long_pct"] == 0) & (end_width == tw)
        for name, value in (
            ("rho_be_long_pct", found["rho_web_v_pct"]),
            ("be_fy_MPa", _first(given, "web_v_fy_MPa", fy)),
            ("be_d_ratio", ORDINARY["be_d_ratio"]),
        ):
            found[name] = np.where(plain, value, found[name])
    return found


def unknown_properties(given: Columns, trained: Columns | None, unread: bool) -> list[str]:
    """The columns without which a table is refused: those of the height, concrete, load and
    boundary steel, and if some of its columns are `unread`, those of the other steel too. A
    property that the `trained` table lacked is not needed."""
    known = properties(given)
    before = properties(trained) if trained is not None else dict.fromkeys(known, np.zeros(1))
    return [
        _COLUMN_FOR.get(name, name)
        for name in (*_ESSENTIAL, *(_STEEL if unread else ()))
        if np.isnan(known[name]).all() and not np.isnan(before[name]).all()
    ]


def mechanics(given: Columns, typical: Mapping[str, float], version: int = 2) -> Mechanics:
    """Uncalibrated strengths and the descriptors, as a model of that format `version` has them.

    `typical` has a value for each key of `ORDINARY`, which stands in where a wall has none.
    """
    known = {name: _either(v, typical[name]) for name, v in properties(given, version).items()}
    tw, lw, fc, span = (known[name] for name in ("tw_mm", "lw_mm", "fc_MPa", "shear_span_ratio"))
    bends = np.where(_first(given, "curvature_type") == 2, 2, 1)
    height = _first(given, "hw_mm", _first(given, "load_height_mm", bends * span * lw))
    end, end_width = known["be_d_ratio"] * lw, _first(given, "be_b_mm", tw)
    web_fy = _first(given, "web_v_fy_MPa", known["be_fy_MPa"])
    section = Section(
        lw,
        tw,
        end,
        end_width,
        fc,
        known["rho_be_long_pct"] / 100 * end * end_width,
        known["be_fy_MPa"],
        known["rho_web_v_pct"] / 100 * tw * (lw - 2 * end),
        web_fy,
        known["axial_load_ratio"] * fc * tw * lw,
    )
    if version > 1:
        load = known["axial_load_ratio"] * fc * section.gross_area
        section = section._replace(axial_load=_either(1e3 * _first(given, "axial_load_kN"), load))
    horizontal = known["rho_web_h_pct"] / 100 * _first(given, "web_h_fy_MPa", web_fy)
    member = Member(section, horizontal, span, height)
    moment, depth = moment_capacity(section)
    concrete = np.sqrt(fc) * tw * lw
    flexure = np.maximum(moment / (span * lw), 0.005 * concrete)
    shear = (shear_strength if version > 1 else _first_shear_strength)(member, depth)
    force = combined(flexure, shear, _SHARPNESS if version > 1 else 2)
    numbers = {name: known[name] for name in ORDINARY if name not in ("lw_mm", "be_fy_MPa")} | {
        "flexure_over_shear": flexure / shear,
        "shear_stress_ratio": force / concrete,
        "neutral_axis_ratio": depth / lw,
        "compression_slenderness": depth * lw / end_width**2,
        "aspect_ratio": height / lw,
        "length_over_thickness": lw / tw,
        "boundary_steel_index": section.end_steel * section.end_fy / (fc * tw * lw),
        "web_vertical_index": known["rho_web_v_pct"] / 100 * web_fy / fc,
        "web_horizontal_index": horizontal / fc,
        "yield_strain": section.end_fy / _STEEL_MODULUS,
        "hardening": _first(given, "be_fu_MPa") / section.end_fy,
        "curvature_type": 1.0 * bends,
    }
    if version > 1:
        shear_strain = force / (4700 * concrete)
        numbers |= {
            "elastic_drift": shear_strain * (4 * span * height / (bends * lw) + 3),
            "yield_drift": 2 / 3 * numbers["yield_strain"] * span + 0.002,
            # The web beside a wide flange crushes whatever the flange's width.
            "compression_slenderness": depth * lw / np.minimum(end_width, 1.5 * tw) ** 2,
            "gross_over_web_area": section.gross_area / section.web_area,
            "slender_span_ratio": np.maximum(span, 1),
        }
    return Mechanics(force / 1e3, flexure / 1e3, shear / 1e3, height, numbers)


def combined(flexure: np.ndarray, shear: np.ndarray, sharpness: float = _SHARPNESS) -> np.ndarray:
    """The lesser strength, and less where they are close: each kind of cracking weakens the wall
    against the other."""
    return np.exp(-np.logaddexp(*(-sharpness * np.log(v) for v in (flexure, shear))) / sharpness)


def moment_capacity(section: Section) -> tuple[np.ndarray, np.ndarray]:
    """The moment (N·mm) and the neutral axis' depth as the concrete crushes. Sections stay plane,
    concrete has a rectangular stress block, and steel yields without hardening."""
    lw, tw, end, width, fc, end_steel, end_fy, web_steel, web_fy, load = (
        v[:, None] for v in section
    )
    quarters, ones = np.array([0.25, 0.75]), np.ones_like(_WEB_LAYERS)
    places = np.hstack([end * quarters, lw - end * quarters, end + (lw - 2 * end) * _WEB_LAYERS])
    areas = np.hstack([end_steel / 2 * np.ones(4), web_steel * ones / len(ones)])
    fy = np.hstack([end_fy * np.ones(4), web_fy * ones])
    low, high = 1e-3 * lw, 3 * lw
    for _ in range(40):
        depth = (low + high) / 2
        bars = areas * np.clip(_STEEL_MODULUS * _CRUSHING_STRAIN * (1 - places / depth), -fy, fy)
        block = np.minimum(_BLOCK_DEPTH * depth, lw)
        blocks = np.hstack([block, np.minimum(block, end)])
        forces = np.hstack([_BLOCK_STRESS * fc * blocks * np.hstack([tw, width - tw]), bars])
        over = forces.sum(axis=1, keepdims=True) > load
        low, high = np.where(over, low, depth), np.where(over, depth, high)
    return (forces * (lw / 2 - np.hstack([blocks / 2, places]))).sum(axis=1), depth[:, 0]


def shear_strength(member: Member, neutral_axis: np.ndarray) -> np.ndarray:
    """The geometric mean of three equations, which err in different ways."""
    return np.cbrt(hirosawa(member) * gulec_whittaker(member) * eurocode_8(member, neutral_axis))


def hirosawa(member: Member) -> np.ndarray:
    """The mean equation of Japanese practice, on a rectangle of the section's area."""
    section = member.section
    width = np.minimum(section.gross_area / section.length, 1.5 * section.thickness)
    depth = section.length - section.end_length / 2
    tension_steel = 100 * section.end_steel / (width * depth)
    span = member.shear_span_ratio.clip(0.5, 3)
    stress = (
        0.068 * tension_steel.clip(0.01) ** 0.23 * (section.fc + 18) / np.sqrt(span + 0.12)
        + 0.85 * np.sqrt(member.horizontal_steel * section.thickness / width)
        + 0.1 * section.axial_load.clip(0) / section.gross_area
    )
    return stress * width * 7 / 8 * depth


def gulec_whittaker(member: Member) -> np.ndarray:
    """Their equation for squat walls (2009), up to ACI 318's limit."""
    section = member.section
    concrete = np.sqrt(section.fc) * section.web_area
    steel = 0.25 * section.web_steel * section.web_fy + 0.4 * section.end_steel * section.end_fy
    strength = 0.125 * concrete + steel + 0.4 * section.axial_load.clip(0)
    return np.minimum(strength / np.sqrt(member.height / section.length), 0.83 * concrete)


def eurocode_8(member: Member, neutral_axis: np.ndarray) -> np.ndarray:
    """Part 3's resistance to diagonal tension before yielding, with no partial factor."""
    section, span, area = member.section, member.shear_span_ratio, member.section.web_area
    load = section.axial_load.clip(0, 0.55 * section.fc * area)
    arch = (1 - np.minimum(neutral_axis / section.length, 1)) / (2 * span) * load
    concrete = 0.16 * np.maximum(0.5, _steel_pct(section)) * (1 - 0.16 * np.minimum(5, span))
    return arch + (0.9 * concrete * np.sqrt(section.fc) + 0.8 * member.horizontal_steel) * area


def _first_shear_strength(member: Member, neutral_axis: np.ndarray) -> np.ndarray:
    """What models of format version 1 were scaled by. It has ACI 318 and web crushing."""
    section, span = member.section, member.shear_span_ratio
    area, concrete = section.web_area, np.sqrt(section.fc) * section.web_area
    truss = np.interp(span, (1.5, 2), (0.25, 0.17)) * concrete + member.horizontal_steel * area
    by_code = np.maximum(np.minimum(truss, 0.83 * concrete), gulec_whittaker(member))
    load_ratio = (section.axial_load / (section.fc * area)).clip(0, 0.15)
    crushing = 0.68 * (1 + 1.8 * load_ratio) * (1 + 0.25 * np.minimum(1.75, _steel_pct(section)))
    crushing *= (1 - 0.2 * np.minimum(2, span)) * concrete
    return np.cbrt(by_code * eurocode_8(member, neutral_axis) * crushing)


def _steel_pct(section: Section) -> np.ndarray:
    return 100 * (2 * section.end_steel + section.web_steel) / section.web_area


def _first(given: Columns, name: str, otherwise: np.ndarray | float = np.nan) -> np.ndarray:
    return _either(given.get(name, np.nan * given["tw_mm"]), otherwise)


def _either(values: np.ndarray, otherwise: np.ndarray | float) -> np.ndarray:
    return np.where(np.isnan(values), otherwise, values)


def _area(diameter: np.ndarray) -> np.ndarray:
    return np.pi / 4 * diameter**2
