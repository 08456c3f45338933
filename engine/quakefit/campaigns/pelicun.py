"""One structure's demands at each intensity, as the CSV files that pelicun loads."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from quakefit.base.errors import InputError
from quakefit.base.names import counted, find_name
from quakefit.base.tables.output import csv_text
from quakefit.base.units import G, heading, quantity_of, table_unit
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED

STRIPES = "stripes.csv"
# pelicun's name for each response. Roof drift is at location 1.
_DEMANDS = {
    "peak_floor_acceleration": "PFA",
    "peak_storey_drift": "PID",
    "peak_roof_drift": "PRD",
    "residual_storey_drift": "RID",
}


class Stripe(NamedTuple):
    text: str  # of its demand file; empty if no case finished
    finished: int
    collapsed: int
    failed: int

    @property
    def collapse_probability(self) -> float:
        """A failure shows neither a collapse nor its absence, so it is left out."""
        ended = self.finished + self.collapsed
        return self.collapsed / ended if ended else np.nan

    @property
    def bounds(self) -> tuple[float, float]:
        """If none of the failures were a collapse, and if all were."""
        total = max(self.finished + self.collapsed + self.failed, 1)
        return self.collapsed / total, (self.collapsed + self.failed) / total


def demand_file(
    results: xr.Dataset,
    structure: str | None,
    level: str | None,
    directions: int,
    remark: Callable[[str], None],
) -> str:
    """Of one intensity. A column is EVENT-TYPE-FLOOR-DIRECTION, and floor 0 is the ground."""
    stripe = _stripe(_at_level(_of_structure(results, structure), level), directions)
    counts = f"{counted(stripe.collapsed, 'case')} collapsed and {stripe.failed:,} failed"
    if not stripe.text:
        raise InputError(f"No case finished, so there are no demands: {counts}.")
    if stripe.collapsed or stripe.failed:
        text = f"{counts}, and are left out. The collapse probability is "
        text += f"{stripe.collapse_probability:.3g}"
        if stripe.failed:
            text += ", or from {:.3g} to {:.3g} with the failures".format(*stripe.bounds)
        remark(f"{text}.")
    return stripe.text


def stripe_files(
    results: xr.Dataset, structure: str | None, level: str | None, directions: int
) -> dict[str, str]:
    """A demand file for each intensity and, last, a table of them with their collapses."""
    cases = _of_structure(results, structure)
    cases = cases if level is None else _at_level(cases, level)
    label, name, size, parts = "", "level", 1.0, [(np.nan, cases)]
    if "level" in cases.coords:
        levels, about = cases["level"].to_numpy(), cases["level"].attrs
        label, (name, size) = about["long_name"], heading("level", about["units"])
        parts = [(value, cases.isel(record=levels == value)) for value in np.unique(levels)]
    files, rows = {}, []
    for number, (value, part) in enumerate(parts, 1):
        stripe, file = _stripe(part, directions), f"demands_{number}.csv"
        if stripe.text:
            files[file] = stripe.text
        figures = *stripe[1:], stripe.collapse_probability, *stripe.bounds
        rows.append([file if stripe.text else "", label, float(f"{value / size:.10g}"), *figures])
    chances = [f"collapse_probability{end}" for end in ("", "_low", "_high")]
    return files | {
        STRIPES: csv_text(["file", "measure", name, *Stripe._fields[1:], *chances], rows)
    }


def _of_structure(results: xr.Dataset, structure: str | None) -> xr.Dataset:
    if "peak_storey_drift" not in results:
        raise InputError("Only a campaign of response histories has demands for pelicun.")
    if not results["status"].isin([FINISHED, COLLAPSED, FAILED]).any():
        raise InputError(
            "No case is stored. For pelicun, scale the [[records]] to levels, and run."
        )
    names = results["structure"].to_numpy().tolist()
    if (found := find_name(structure or (names[0] if len(names) == 1 else ""), names)) is None:
        raise InputError(f"pelicun takes one structure. Name it, as in --structure {names[0]}")
    return results.isel(structure=names.index(found))


def _stripe(cases: xr.Dataset, directions: int) -> Stripe:
    status = cases["status"].to_numpy()
    if "peak_storey_drift_x" in cases:
        sides = [dict(_columns(cases, "_x")), dict(_columns(cases, "_y"))]
    elif directions == 2:
        pairs = _pairs(cases)
        sides = [dict(_columns(cases.isel(record=members), "")) for members in pairs]
        # The building collapses if it does so in either direction.
        both = status[pairs]
        status = np.select(
            [(both == COLLAPSED).any(0), (both == FAILED).any(0), (both == FINISHED).all(0)],
            [COLLAPSED, FAILED, FINISHED],
            "",
        )
    else:
        sides = [dict(_columns(cases, ""))]
    columns = {
        f"1-{name}-{direction}": values[status == FINISHED]
        for direction, side in enumerate(sides, 1)
        for name, values in side.items()
    }
    units = ["Units", *("g" if "PFA" in name else "unitless" for name in columns)]
    rows = [[i, *row] for i, row in enumerate(np.column_stack(list(columns.values())).tolist())]
    counts = (int((status == key).sum()) for key in (FINISHED, COLLAPSED, FAILED))
    return Stripe(csv_text(["", *columns], [units, *rows]) if rows else "", *counts)


def _columns(cases: xr.Dataset, side: str) -> Iterator[tuple[str, np.ndarray]]:
    yield "PFA-0", cases.get(f"pga{side}", cases["pga"]).to_numpy() / G
    for variable, name in _DEMANDS.items():
        # Release 0.1.0 stored no residual drift by storey.
        if (found := cases.get(f"{variable}{side}", cases.get(variable))) is not None:
            values = found.to_numpy().reshape(cases.sizes["record"], -1)[:, : int(cases["storeys"])]
            for location, column in enumerate(values.T, 1):
                yield f"{name}-{location}", column / (G if name == "PFA" else 1)


def _pairs(cases: xr.Dataset) -> np.ndarray:
    """(2, recordings): the places of each recording's two components."""
    members: dict[Any, list[int]] = {}
    scales = cases["level" if "level" in cases.coords else "scale_factor"].to_numpy().tolist()
    for place, key in enumerate(zip(cases["recording"].to_numpy().tolist(), scales, strict=True)):
        members.setdefault(key, []).append(place)
    for (recording, _), places in members.items():
        if len(places) != 2:
            raise InputError(
                f"--directions 2 needs two components of each recording at one scale, and "
                f"{recording} has {len(places)}. Pair the records, or export one direction."
            )
    return np.array(list(members.values())).T


def _at_level(cases: xr.Dataset, level: str | None) -> xr.Dataset:
    if "level" not in cases.coords:
        if level is not None:
            raise InputError("--level: these records were not all scaled to one measure.")
        return cases
    levels, units = cases["level"].to_numpy(), cases["level"].attrs["units"]
    wanted = quantity_of(level) if level else (levels[0], units) if np.ptp(levels) == 0 else None
    if (
        not wanted
        or wanted[1] != units
        or not (chosen := np.isclose(levels, wanted[0], 1e-3, 0)).any()
    ):
        size = heading("", units)[1]
        listed = ", ".join(f'"{each / size:.4g} {table_unit(units)}"' for each in np.unique(levels))
        raise InputError(
            f"A file holds one intensity. Give --level as one of {listed}, or -o DIR for all."
        )
    return cases.isel(record=chosen)
