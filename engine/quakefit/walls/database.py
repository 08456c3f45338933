"""The base walls of Yang and Cho (2021), and families of walls varied from any base."""

import csv
import math
from collections.abc import Mapping
from importlib.resources import files

from quakefit.base.errors import InputError
from quakefit.base.seeds import generator
from quakefit.walls.wall import WALL_COLUMNS, Wall, descriptors, wall_from_columns

# A column that is not varied itself changes as the product of these powers of others, in this
# order. Bars keep their size and spacing unless their ratio is varied, which resizes them.
_FOLLOWS: dict[str, dict[str, float]] = {
    "load_height_mm": {"hw_mm": 1},
    "hw_mm": {"load_height_mm": 1},
    "Ec_GPa": {"fc_MPa": 0.5},
    "ft_MPa": {"fc_MPa": 0.5},
    "be_b_mm": {"tw_mm": 1},
    **{f"{bars}_fu_MPa": {f"{bars}_fy_MPa": 1} for bars in ("be", "web_v", "web_h", "hoop")},
    "web_v_s_mm": {"web_bar_count": -1},
    "rho_be_long_pct": {"be_bar_dia_mm": 2, "be_bar_count": 1, "be_b_mm": -1, "be_d_mm": -1},
    "be_bar_dia_mm": {"rho_be_long_pct": 0.5, "be_bar_count": -0.5, "be_b_mm": 0.5, "be_d_mm": 0.5},
    "be_bar_count": {"rho_be_long_pct": 1, "be_bar_dia_mm": -2, "be_b_mm": 1, "be_d_mm": 1},
    "rho_web_v_pct": {"web_v_dia_mm": 2, "web_v_s_mm": -1, "tw_mm": -1},
    "web_v_dia_mm": {"rho_web_v_pct": 0.5, "web_v_s_mm": 0.5, "tw_mm": 0.5},
    "rho_web_h_pct": {"web_h_dia_mm": 2, "web_h_s_mm": -1, "tw_mm": -1},
    "web_h_dia_mm": {"rho_web_h_pct": 0.5, "web_h_s_mm": 0.5, "tw_mm": 0.5},
    "rho_sh_pct": {"hoop_dia_mm": 2, "hoop_s_mm": -1, "be_b_mm": -1},
    "hoop_dia_mm": {"rho_sh_pct": 0.5, "hoop_s_mm": 0.5, "be_b_mm": 0.5},
}
_RATIOS = {"web_v": "rho_web_v_pct", "web_h": "rho_web_h_pct", "hoop": "rho_sh_pct"}
_WHOLE = ("be_bar_count", "web_bar_count", "curvature_type")


def base_walls() -> dict[str, Wall]:
    """RW1, RW2 and WSH1-6. The data file gives their sources.

    Examples
    --------
    >>> base_walls()["WSH3"].length  # m
    2.0
    """
    text = files("quakefit.walls").joinpath("data/base_walls.csv").read_text(encoding="utf-8")
    walls = {}
    for row in csv.DictReader(line for line in text.splitlines() if not line.startswith("#")):
        name = row.pop("id")
        walls[name] = wall_from_columns(name, {key: float(value) for key, value in row.items()})
    return walls


def varied(
    base: Wall, ranges: Mapping[str, tuple[float, float]], count: int, seed: int
) -> list[Wall]:
    """`count` walls like `base`, spread over `ranges` by a scrambled Halton sequence.

    Parameters
    ----------
    base : Wall
    ranges : mapping
        The least and greatest value of a wall column, in the unit that ends its name.
    count : int
        A larger count adds walls and changes none.
    seed : int

    Examples
    --------
    >>> walls = varied(base_walls()["WSH3"], {"fc_MPa": (30, 60)}, count=2, seed=0)
    >>> [wall.name for wall in walls]
    ['WSH3-01', 'WSH3-02']
    """
    from scipy.stats import qmc

    for key, (low, high) in ranges.items():
        if key not in WALL_COLUMNS:
            raise InputError(
                f"Wall {base.name}: {key} cannot be varied. Choose from {', '.join(WALL_COLUMNS)}."
            )
        if not 0 <= low <= high < math.inf:
            raise InputError(
                f"Wall {base.name}: the range of {key} must go from low to high and not below 0, "
                f"not from {low:g} to {high:g}."
            )
        if key in _WHOLE and math.ceil(low) > high:
            raise InputError(f"Wall {base.name}: the range of {key} holds no whole number.")
    if count < 0:
        raise InputError(f"Wall {base.name}: count must not be negative, not {count}.")
    keys = sorted(ranges)
    sequence = qmc.Halton(max(len(keys), 1), seed=generator(seed, base.name, "varied"))
    walls = []
    for number, point in enumerate(sequence.random(count).tolist(), start=1):
        changes = {key: _value(key, *ranges[key], at) for key, at in zip(keys, point, strict=False)}
        walls.append(_changed(base, f"{base.name}-{number:02d}", changes))
    return walls


def _value(key: str, low: float, high: float, share: float) -> float:
    if key in _WHOLE:
        return float(math.floor(math.ceil(low) + share * (math.floor(high) - math.ceil(low) + 1)))
    return min(max(float(f"{low + share * (high - low):.4g}"), low), high)


def _changed(base: Wall, name: str, changes: Mapping[str, float]) -> Wall:
    old = _columns(base)
    new, fixed = old | dict(changes), set(changes)
    if "shear_span_ratio" in fixed and "load_height_mm" not in fixed:
        new["load_height_mm"] = new["shear_span_ratio"] * new["lw_mm"] * new["curvature_type"]
        fixed.add("load_height_mm")
    for key, powers in _FOLLOWS.items():
        if old.get(key) and key not in fixed:
            growths = [(new[k] / old[k], power) for k, power in powers.items() if old.get(k)]
            new[key] = old[key] * math.prod(by**power if by else 0.0 for by, power in growths)
    # The load keeps its ratio, unless it is varied itself.
    del new["axial_load_ratio" if "axial_load_kN" in fixed else "axial_load_kN"]
    # Bars that the base lacks have no ratio to scale, so it comes from their size and spacing.
    for bars, ratio in _RATIOS.items():
        if not old[ratio] and ratio not in fixed and f"{bars}_dia_mm" in fixed:
            del new[ratio]
    return wall_from_columns(name, new)


def _columns(wall: Wall) -> dict[str, float]:
    """A row that gives `wall` back."""
    row = descriptors(wall) | {"load_height_mm": 1e3 * wall.drift_height}
    if wall.vertical.ratio:
        steel = wall.vertical.ratio * wall.thickness * wall.web_length
        row["web_bar_count"] = steel / (math.pi / 4 * wall.vertical.diameter**2)
    if not wall.hoops.ratio:
        del row["hoop_s_mm"]
    return row
