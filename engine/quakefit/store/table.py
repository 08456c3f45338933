"""A campaign's results as a table with a row for each case. Formulas use its column names."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from quakefit.base.units import heading
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED, NO_CONVERGENCE
from quakefit.store.variables import (
    CASE,
    COORDINATES,
    PEAKS,
    WALL_PEAKS,
    Variable,
    capacity_variables,
    measure_variables,
    responses_among,
    wall_variables,
)

_ROWS_AT_ONCE = 100_000
_LABELS = ("structure", "record", "recording", "status")


def input_columns(declared: Mapping[str, Variable]) -> dict[str, str]:
    """The columns of numbers that are known before an analysis, and the variable behind each."""
    responses = responses_among(declared)
    return {
        heading(name, variable.units)[0]: name
        for name, variable in declared.items()
        if variable.dtype != "str" and set(variable.dims) <= set(CASE) and name not in responses
    }


def stored_variables(results: xr.Dataset) -> dict[str, Variable]:
    """In a steady order, which Zarr does not keep."""
    known = [*COORDINATES, *PEAKS, "end_time", *measure_variables(), *capacity_variables()]
    stored = {str(name): variable for name, variable in results.variables.items()}
    return {
        name: Variable(
            tuple(map(str, variable.dims)),
            variable.attrs["units"],
            "",
            "" if variable.dtype.kind in "fi" else "str",
        )
        for name in sorted(
            stored, key=lambda n: (known.index(n) if n in known else len(COORDINATES) - 0.5, n)
        )
        if set((variable := stored[name]).dims) <= {*CASE, "storey"} and name != "storey"
    }


def case_tables(results: xr.Dataset) -> Iterator[pd.DataFrame]:
    """The whole table, some structures at a time."""
    if "family" in results.coords:
        labels = ["structure", "family", "record", "status"]
        described = [name for name in wall_variables() if name in results.coords]
        described = [name for name in described if results[name].dtype.kind == "f"]
        table = _table(results, [*labels, *WALL_PEAKS, "message"], by_storey=False)
        for name in reversed(described):
            table.insert(len(labels), name, results[name].to_numpy())
        yield table.rename(columns={"ultimate_disp_m": "ultimate_disp_mm"}).assign(
            ultimate_disp_mm=1e3 * table["ultimate_disp_m"]
        )
        return
    others = stored_variables(results).keys() - {
        *_LABELS,
        "structure_hash",
        "record_hash",
        "message",
    }
    names = [*_LABELS, *(name for name in stored_variables(results) if name in others), "message"]
    names[-1:-1] = [name for name in PEAKS if name in results and "element" in results[name].dims]
    step = max(1, _ROWS_AT_ONCE // results.sizes["record"])
    for first in range(0, results.sizes["structure"], step):
        yield _table(results.isel(structure=slice(first, first + step)), names, by_storey=True)


def fitting_table(
    results: xr.Dataset, target: str = "peak_roof_drift", columns: list[str] | None = None
) -> pd.DataFrame:
    """The finished cases, with the inputs in `columns` (or all) and, last, ln of the target."""
    inputs = input_columns(stored_variables(results))
    names = [*_LABELS, *(inputs[column] for column in (inputs if columns is None else columns))]
    table = _table(results, [*names, target], by_storey=False)
    response = table.pop(table.columns[-1])
    usable = (table.pop("status") == FINISHED) & (response > 0)
    return table[usable].assign(**{f"ln_{response.name}": np.log(response[usable])})


def demands(results: xr.Dataset, name: str, unconverged: str) -> np.ndarray:
    """[structure, record]: infinite for a collapse, and NaN for a failure."""
    return as_demands(results["status"], largest(results, name), results["message"], unconverged)


def largest(results: xr.Dataset, name: str) -> np.ndarray:
    """[structure, record]: a peak over all storeys. A case that stopped has its peak so far."""
    values = results[name].to_numpy()
    return np.asarray(np.fmax.reduce(values.reshape(*results["status"].shape, -1), axis=2))


def as_demands(
    status: ArrayLike, peaks: np.ndarray, messages: ArrayLike, unconverged: str
) -> np.ndarray:
    """A numerical failure is a collapse only if the job says so, by `unconverged`."""
    status = np.asarray(status)
    collapsed = status == COLLAPSED
    if unconverged == "collapse" and (failed := status == FAILED).any():
        collapsed[failed] = [NO_CONVERGENCE in text for text in np.asarray(messages)[failed]]
    return np.where(collapsed, np.inf, np.where(status == FINISHED, peaks, np.nan))


def wall_histories(results: xr.Dataset) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each wall's displacements (mm) and forces (kN). `results` has no record dimension."""
    pairs = zip(1e3 * results["disp"].to_numpy(), results["force"].to_numpy() / 1e3, strict=True)
    return [(disp[disp == disp], force[disp == disp]) for disp, force in pairs]


def _table(results: xr.Dataset, names: list[str], by_storey: bool) -> pd.DataFrame:
    sizes = {dim: results.sizes[dim] for dim in CASE}
    columns = {}
    for name in names:
        variable, units = results[name].variable.to_base_variable(), results[name].attrs["units"]
        parts = {name: variable}
        if "storey" in variable.dims:
            # The plain name is the largest over the storeys. Shorter frames end in NaN.
            parts[name] = variable.load().reduce(np.fmax.reduce, "storey")
            if by_storey:
                parts |= {f"{name}_{i + 1}": variable[..., i] for i in range(variable.shape[-1])}
        if "element" in variable.dims:  # forces and moments side by side, so they stay in SI
            labels, units = results["element"].to_numpy().tolist(), "1"
            parts = {
                f"{name}_{e.replace(' ', '_')}_SI": variable[..., i] for i, e in enumerate(labels)
            }
        for part, values in parts.items():
            column, size = heading(part, units)
            if values.dtype.kind not in "fi":
                values = values.astype(object)
            flat = values.set_dims(sizes).to_numpy().ravel()
            columns[column] = flat if size == 1 else flat / size
    return pd.DataFrame(columns)
