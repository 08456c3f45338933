"""One structure's demands at one intensity, as the CSV file that pelicun loads."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.base.tables.output import csv_text
from quakefit.base.units import G, heading, quantity_of, table_unit
from quakefit.mechanics.analysis import COLLAPSED, FINISHED


def demand_file(
    results: xr.Dataset, structure: str | None, level: str | None, remark: Callable[[str], None]
) -> str:
    """A column is EVENT-TYPE-FLOOR-DIRECTION. Floor 0 is the ground."""
    if "peak_storey_drift" not in results:
        raise InputError("Only a campaign of shaken structures has demands for pelicun.")
    names = results["structure"].to_numpy().tolist()
    if (found := find_name(structure or names[0] * (len(names) == 1), names)) is None:
        raise InputError(f"pelicun takes one structure. Name it, as in --structure {names[0]}")
    cases = _at_level(results.isel(structure=names.index(found)), level)
    status, storeys = cases["status"].to_numpy(), int(cases["storeys"])
    if not (kept := status == FINISHED).any():
        raise InputError(f"None of those {len(status)} cases finished, so there are no demands.")
    if not kept.all():
        fell = (status == COLLAPSED).sum()
        remark(
            f"{(~kept).sum()} of {len(status)} cases have no demands, and are left out. {fell} of "
            f"them collapsed, so the collapse probability is {fell / (fell + kept.sum()):.3g}."
        )
    drifts, shaking = (
        cases[f"peak_{n}"].to_numpy().T for n in ("storey_drift", "floor_acceleration")
    )
    columns = {"1-PFA-0-1": ("g", cases["pga"].to_numpy() / G)}
    columns |= {f"1-PFA-{i + 1}-1": ("g", shaking[i] / G) for i in range(storeys)}
    columns |= {f"1-PID-{i + 1}-1": ("unitless", drifts[i]) for i in range(storeys)}
    columns["1-PRD-0-1"] = "unitless", cases["peak_roof_drift"].to_numpy()
    values = np.column_stack([own[kept] for _, own in columns.values()]).tolist()
    rows = [["Units", *(unit for unit, _ in columns.values())]]
    return csv_text(["", *columns], rows + [[i, *row] for i, row in enumerate(values)])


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
        listed = ", ".join(f'"{own / size:.4g} {table_unit(units)}"' for own in np.unique(levels))
        raise InputError(f"pelicun takes one intensity. Give --level as one of {listed}.")
    return cases.isel(record=chosen)
