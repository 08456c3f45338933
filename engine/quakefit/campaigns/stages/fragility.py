"""The fragility stage: a curve for each structure and limit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from quakefit.base.errors import InputError
from quakefit.base.files import write_text
from quakefit.base.names import counted
from quakefit.base.seeds import derive_seed
from quakefit.base.tables.output import table_text
from quakefit.base.toml_files import Count, Number, Table
from quakefit.base.units import heading, quantity_of, table_unit
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.campaigns.workers import Workers
from quakefit.mechanics.analysis import FAILED
from quakefit.motions.measures import MEASURES
from quakefit.risk.fragility import Analyses, Fragility, fit_fragility
from quakefit.store.dataset import open_results
from quakefit.store.table import demands

_LISTED = 24
_Plan = tuple[dict[str, float], str, int, int]  # the limits, the method, resamples and the seed


class FragilityTable(Table):
    limits: dict[str, Number | str] = Field(default={}, max_length=100)
    demand: str = "peak_storey_drift"
    measure: str | None = None
    method: Literal["cloud", "stripes", "ida"] | None = None
    by: Literal["structure", "all"] = "structure"
    unconverged: Literal["collapse", "omit"] = "collapse"
    resamples: Count = Field(default=1000, ge=40, le=10_000)


def settled(
    study: ResponseHistoryStudy, asked: FragilityTable
) -> tuple[str, str, dict[str, float]]:
    """The method, the measure's variable and the limits in SI, with every default filled in."""
    levelled = "level" in study.labels
    measure = asked.measure or ("level" if levelled else "sa_t")
    method = asked.method or ("stripes" if measure == "level" else "cloud")
    if measure not in (choices := [*MEASURES, *["level"] * levelled]):
        raise InputError(f"measure: choose from {', '.join(choices)}.")
    if asked.demand not in study.demands:
        raise InputError(f"demand: choose from {', '.join(study.demands)}.")
    if measure == "level" and len(set(study.labels["level"])) < 2:
        raise InputError("one level gives no curve. Scale the records to several.")
    if method == "ida" and len(study.record_hashes) == len(study.motions):
        raise InputError('method: "ida" needs each record at several scales. Add some.')
    units, limits = study.variables[asked.demand].units, {}
    unit = quantity_of(1 if units == "1" else f"1 {units}") or (1.0, "1")
    for name, given in asked.limits.items():
        if not (found := quantity_of(given)) or found[1] != unit[1] or found[0] <= 0:
            form = "a plain number" if unit[1] == "1" else f'text, as in "1 {table_unit(units)}"'
            raise InputError(f"limits.{name}: give a {asked.demand} above 0, as {form}.")
        if "drift" in asked.demand and found[0] >= study.analysis.collapse_drift:
            raise InputError(
                f"limits.{name}: {given} is not below collapse_drift. A drift is a ratio, so "
                "write 2% as 0.02."
            )
        limits[name] = found[0] / unit[0]
    return method, measure, limits | {"collapse": np.inf} if "collapse" not in limits else limits


def fragility(
    study: ResponseHistoryStudy, asked: FragilityTable, file: Path, workers: Workers
) -> dict[str, Any]:
    (method, measure, limits), results = settled(study, asked), open_results(file.parent)
    demand = demands(results, asked.demand, asked.unconverged)
    recordings = np.unique(study.labels["recording"], return_inverse=True)[1]
    sources = np.unique([motion.source.name for motion in study.motions], return_inverse=True)[1]
    rows = np.arange(len(demand))[:, None]
    grids = np.broadcast_arrays(
        results[measure].to_numpy(), demand, recordings, rows * len(sources) + sources
    )
    usable = ~np.isnan(demand) & (grids[0] > 0)
    parts = {name: slice(i, i + 1) for i, name in enumerate(study.labels["structure"])}
    parts = {"all": slice(None)} if asked.by == "all" else parts
    sets = [Analyses(*(grid[own][usable[own]] for grid in grids)) for own in parts.values()]
    plan = limits, method, asked.resamples, derive_seed(study.job.seed, "fragility")
    with workers.stage("fragility", len(sets), count_tasks=True) as (executor, _):
        fitted = executor.map(fit_limits, plan, sets)

    (_, size), (_, demand_size) = (
        heading("", results[n].attrs["units"]) for n in (measure, asked.demand)
    )
    table = pd.DataFrame(
        {"structure": structure, "limit": name, "threshold": limit / demand_size} | curve._asdict()
        for structure, curves in zip(parts, fitted, strict=True)
        for (name, limit), curve in zip(limits.items(), curves, strict=True)
    )
    table.loc[table["threshold"] == np.inf, "threshold"] = np.nan
    table[["median", "median_low", "median_high"]] /= size
    label = results[measure].attrs["long_name"] if measure == "level" else MEASURES[measure].label
    shared = {
        "method": method,
        "measure": label,
        "unit": table_unit(results[measure].attrs["units"]),
    }
    shared["demand"] = heading(asked.demand, results[asked.demand].attrs["units"])[0]
    write_text(file, table_text(table.assign(**shared)))
    listed = table.head(_LISTED).replace([np.inf, np.nan], None).to_dict("records")
    failed = results["status"].to_numpy() == FAILED
    counts = {
        "unconverged": (failed & usable).sum(),
        "left_out": (~usable).sum(),
        "count": len(table),
    }
    return shared | {"variable": measure, "curves": listed} | {k: int(v) for k, v in counts.items()}


def fit_limits(plan: _Plan, cases: Analyses) -> list[Fragility]:
    limits, method, resamples, seed = plan
    return [fit_fragility(cases, limit, method, resamples, seed) for limit in limits.values()]


class FragilityStage(Stage[ResponseHistoryStudy, FragilityTable]):
    name = "fragility"
    table = FragilityTable
    files = ("fragility.csv",)

    def check(self, study: ResponseHistoryStudy, settings: FragilityTable) -> None:
        with blamed_on(study.job, self.name):
            settled(study, settings)

    def run(
        self, study: ResponseHistoryStudy, settings: FragilityTable, context: Context
    ) -> Outcome:
        return fragility(study, settings, context.file, context.workers)

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        def row(curve: dict[str, Any]) -> str:
            shown = {
                name: "∞" if value is None else f"{value:.3g}"
                for name, value in curve.items()
                if not isinstance(value, str)
            }
            figures = "median {median} ({median_low} to {median_high}), "
            figures += "β {beta} ({beta_low} to {beta_high})"
            parts = figures.format(**shown) if curve["median"] else "no curve", curve["note"]
            return f"  {curve['structure']}, {curve['limit']}: {'; '.join(filter(None, parts))}"

        lines = [
            "Fragility of {demand} in {measure} ({unit}), by {method}, with 95% intervals:".format(
                **outcome
            )
        ]
        lines += map(row, outcome["curves"])
        if more := outcome["count"] - len(outcome["curves"]):
            lines.append(f"  and {more:,} more in {self.files[0]}.")
        for key, fate in (
            ("unconverged", "did not converge, and count as collapses"),
            ("left_out", "failed, and are left out"),
        ):
            lines += [f"{counted(outcome[key], 'case')} {fate}."] * bool(outcome[key])
        return lines


STAGE = FragilityStage()
