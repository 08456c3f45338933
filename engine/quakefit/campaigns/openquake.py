"""A campaign's fragility and vulnerability curves, as the files that OpenQuake loads."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quakefit.base.errors import InputError
from quakefit.base.units import heading
from quakefit.campaigns.stages import fragility
from quakefit.campaigns.stages.measures import named_measure
from quakefit.risk import nrml
from quakefit.store.dataset import open_results
from quakefit.store.folder import ResultFolder

Remark = Callable[[str], None]


def fragility_file(folder: Path, remark: Remark) -> str:
    table, outcome = _stored(folder)
    fitted = table.groupby("limit", sort=False)["median"].count()
    if lacking := fitted.index[fitted == 0].tolist():
        remark(f"Left out, for want of any curve: {', '.join(lacking)}.")
    limits = table.sort_values("threshold", kind="stable")["limit"].unique().tolist()
    if not (limits := [name for name in limits if name not in lacking]):
        raise InputError(f"{folder}: no limit has a curve. See the notes in fragility.csv.")
    sets = list(_curve_sets(folder, table, limits, outcome.get("dispersion", 0.0)))
    return nrml.fragility_model(sets, limits)


def vulnerability_file(folder: Path, remark: Remark) -> str:
    table, outcome = _stored(folder)
    if not (ratios := outcome.get("loss_ratios")):
        raise InputError(f"{folder}: has no vulnerability curves. Give loss_ratios under [risk].")
    sets = list(_curve_sets(folder, table, list(ratios), outcome["dispersion"]))
    return nrml.vulnerability_model(sets, list(ratios.values()))


def _stored(folder: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The fragility curves, and the risk stage's outcome."""
    results = ResultFolder(folder)
    stages = results.provenance()["stages"]
    if "fragility" not in stages or not (file := results.path / fragility.STAGE.files[0]).exists():
        raise InputError(f"{folder}: has no fragility curves. Add [fragility] to the job, and run.")
    labels = dict.fromkeys(("structure", "limit"), str)
    table = pd.read_csv(file, dtype=labels, keep_default_na=False, na_values="")
    for column in labels:  # without the guard for spreadsheets
        table[column] = table[column].str.replace(r"^'(?=[-=+@])", "", regex=True)
    return table, stages.get("risk", {}).get("outcome", {})


def _curve_sets(
    folder: Path, table: pd.DataFrame, limits: list[str], dispersion: float
) -> Iterator[nrml.CurveSet]:
    results = open_results(folder)
    stage = ResultFolder(folder).provenance()["stages"]["fragility"]
    by = stage["outcome"].get("by") or stage["settings"]["fragility"]["by"]
    names = ["all"] * results.sizes["structure"] if by == "all" else results[by].to_numpy().tolist()
    periods = pd.Series(results["period"].to_numpy()).groupby(np.array(names, object)).agg(list)
    for name, rows in table.groupby("structure", sort=False):
        curves, measure = (
            rows.set_index("limit").loc[limits],
            named_measure(rows["measure"].iloc[0]),
        )
        for limit, note in curves["note"][curves["median"].isna()].items():
            raise InputError(
                f"{name} has no curve for {limit} ({note}), and OpenQuake needs every one. Add "
                "records that reach it, or [ida]."
            )
        medians = curves["median"].to_numpy() * heading("", measure.units)[1]
        betas = np.hypot(curves["beta"].to_numpy(), dispersion)
        yield nrml.CurveSet(str(name), measure.at(periods[name]), medians, betas)
