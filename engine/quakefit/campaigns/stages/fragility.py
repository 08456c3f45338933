"""The fragility stage: a curve for each limit, and each structure or class."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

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
from quakefit.campaigns.config.job import Job
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.stages import ida
from quakefit.campaigns.stages.measures import (
    LEVEL,
    ChosenMeasure,
    chosen_measure,
    named_measure,
    one_period,
    source_columns,
)
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.mechanics.analysis import FAILED
from quakefit.risk.fragility import COLLAPSE, Curves, Fragility, fit_curves, observed_shares
from quakefit.risk.fragility_methods import Analyses
from quakefit.store.dataset import open_results
from quakefit.store.table import as_demands, demands, largest

Result = TypeVar("Result")
POINTS = "fragility_points.csv"
_LISTED, _PLOTTED = 24, 6
_FEW = 8  # groups, which are fitted sooner than workers could start
# At which hazard maps are usually given, in s.
_MAPPED_PERIODS = np.array([0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5])
_MEDIANS = [name for name in Fragility._fields if name.startswith("median")]


class FragilityTable(Table):
    limits: dict[str, Number | str] = Field(default={}, max_length=100)
    demand: str = "peak_storey_drift"
    measure: str | None = None
    method: Literal["probit", "stripes", "ida", "cloud"] | None = None
    by: Literal["structure", "class", "all"] | None = None
    ordered: bool = True
    unconverged: Literal["omit", "collapse"] = "omit"
    resamples: Count = Field(default=1000, ge=40, le=10_000)


class Fitting(NamedTuple):
    limits: dict[str, float]  # in SI
    method: str
    resamples: int
    seed: int
    ordered: bool

    def curves(self, sample: "Sample") -> Curves:
        limits = list(self.limits.values())
        return fit_curves(sample.cases, limits, *self[1:], reached=sample.reached)


class Group(NamedTuple):
    """The structures that share a curve."""

    name: str
    rows: list[int]
    measure: ChosenMeasure


class Sample(NamedTuple):
    cases: Analyses
    reached: np.ndarray  # each case's peak, which for a failure is its peak so far
    counted_as_collapses: int  # failures, at the job's request


def settled(study: ResponseHistoryStudy, asked: FragilityTable) -> tuple[Fitting, list[Group]]:
    """With every default filled in."""
    hunt = ida.STAGE.settings(study.job)
    groups = list(_groups(study, asked, hunt))
    levelled = groups[0].measure.name == LEVEL
    method = asked.method or ("ida" if hunt else "stripes" if levelled else "probit")
    if asked.demand not in study.demands:
        raise InputError(f"demand: choose from {', '.join(study.demands)}.")
    if hunt and method != "ida":
        # The hunt chooses each intensity by the results so far, which would bias any other fit.
        raise InputError('method: with [ida] the curves come from its analyses, by "ida".')
    if hunt and not groups[0].measure.power:
        raise InputError(f"measure: scaling does not change {asked.measure}.")
    if not hunt and levelled and len(set(study.labels[LEVEL])) < 2:
        raise InputError("one level gives no curve. Scale the records to several.")
    if not hunt and method == "ida" and len(source_columns(study)[0]) == study.shape[1]:
        raise InputError('method: "ida" needs each record at several scales. Add [ida].')
    seed = derive_seed(study.job.seed, "fragility")
    return Fitting(_limits(study, asked), method, asked.resamples, seed, asked.ordered), groups


def _groups(
    study: ResponseHistoryStudy, asked: FragilityTable, hunt: ida.IdaTable | None
) -> Iterator[Group]:
    by = asked.by or ("class" if "class" in study.labels else "structure")
    if by == "class" and by not in study.labels:
        raise InputError("by: the structures have no class. Add a `class` column to their table.")
    members = defaultdict(list)
    for row, name in enumerate(["all"] * study.shape[0] if by == "all" else study.labels[by]):
        members[str(name)].append(row)
    default = hunt.measure if hunt else LEVEL if LEVEL in study.labels else "sa_t"
    measure = chosen_measure(asked.measure or default, study)
    stated = asked.measure or (hunt and "measure" in hunt.model_fields_set)
    for name, rows in members.items():
        periods = [study.labels["period"][row] for row in rows]
        # Sa at each building's own period is not one measure, and no hazard curve describes it.
        if measure.at_own_period and not stated and (by == "class" or not one_period(periods)):
            nearest = np.abs(np.log(_MAPPED_PERIODS / np.median(periods))).argmin()
            yield Group(name, rows, named_measure(f"Sa({_MAPPED_PERIODS[nearest]} s)"))
        else:
            yield Group(name, rows, measure)


def _limits(study: ResponseHistoryStudy, asked: FragilityTable) -> dict[str, float]:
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
    limits.setdefault(COLLAPSE, np.inf)
    return limits


def samples(
    study: ResponseHistoryStudy, asked: FragilityTable, groups: list[Group], folder: Path
) -> list[Sample]:
    """Each group's analyses: those of the IDA, if the job has one, or else the stored cases."""
    results, measures = open_results(folder), {group.measure for group in groups}
    if ida.STAGE.requested(study.job):
        table = ida.read_curves(study, folder)
        rows, columns, status = (table[name].to_numpy() for name in ("row", "column", "status"))
        name, size = heading(asked.demand, study.variables[asked.demand].units)
        reached, factors = table[name].to_numpy() * size, table["scale_factor"].to_numpy()
        demand = as_demands(status, reached, table["message"], asked.unconverged)
        intensities = {
            measure: ida.as_read(study, folder, measure)[rows, columns] * factors**measure.power
            for measure in measures
        }
    else:
        rows, columns = np.indices(study.shape).reshape(2, -1)
        status, reached = (
            results["status"].to_numpy().ravel(),
            largest(results, asked.demand).ravel(),
        )
        demand = demands(results, asked.demand, asked.unconverged).ravel()
        intensities = {measure: measure.values(study, results).ravel() for measure in measures}
    recordings = np.unique(study.labels["recording"], return_inverse=True)[1][columns]
    traces = rows * study.shape[1] + source_columns(study)[1][columns]
    starts = np.searchsorted(rows, np.arange(study.shape[0] + 1))
    found = []
    for group in groups:
        kept = np.concatenate([np.arange(starts[row], starts[row + 1]) for row in group.rows])
        kept = kept[intensities[group.measure][kept] > 0]
        cases = Analyses(intensities[group.measure], demand, recordings, traces).where(kept)
        promoted = int(((status[kept] == FAILED) & (cases.demand == np.inf)).sum())
        found.append(Sample(cases, reached[kept], promoted))
    return found


def for_each(
    context: Context,
    stage: str,
    step: Callable[[Any, Any], Result],
    shared: Any,
    items: Sequence[Any],
) -> list[Result]:
    if len(items) <= _FEW:
        return [step(shared, item) for item in items]
    with context.workers.stage(stage, len(items), count_tasks=True) as (executor, _):
        return executor.map(step, shared, items)


def fit_sample(fitting: Fitting, sample: Sample) -> list[Fragility]:
    return fitting.curves(sample).curves


def listed(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """Its first rows, as JSON data."""
    return list(table.head(_LISTED).replace([np.inf, np.nan], None).to_dict("records"))


def _points(fitting: Fitting, groups: list[Group], sets: list[Sample], size: float) -> pd.DataFrame:
    parts = []
    for group, sample in zip(groups[:_PLOTTED], sets, strict=False):
        for name, limit in fitting.limits.items():
            intensity, share = observed_shares(sample.cases, limit, fitting.method)
            columns = {"structure": group.name, "limit": name, "intensity": intensity / size}
            parts.append(pd.DataFrame(columns | {"share": share}))
    return pd.concat(parts)


class FragilityStage(Stage[ResponseHistoryStudy, FragilityTable]):
    name = "fragility"
    table = FragilityTable
    files = ("fragility.csv", POINTS)
    needs = ("ida", "capacity")

    def settings(self, job: Job) -> FragilityTable | None:
        """The stages around it imply a curve of collapse."""
        implied = ida.STAGE.requested(job) or getattr(job, "risk", None)
        return super().settings(job) or (FragilityTable() if implied else None)

    def reads_cases(self, job: Job) -> bool:
        return not ida.STAGE.requested(job)

    def check(self, study: ResponseHistoryStudy, settings: FragilityTable) -> None:
        with blamed_on(study.job, self.name):
            settled(study, settings)

    def run(
        self, study: ResponseHistoryStudy, settings: FragilityTable, context: Context
    ) -> Outcome:
        fitting, groups = settled(study, settings)
        sets = samples(study, settings, groups, context.folder)
        fitted = for_each(context, self.name, fit_sample, fitting, sets)

        units = groups[0].measure.units
        demand, demand_size = heading(settings.demand, study.variables[settings.demand].units)
        shared = {"method": fitting.method, "unit": table_unit(units), "demand": demand}
        table = pd.DataFrame(
            {"structure": group.name, "limit": name, "threshold": limit / demand_size}
            | curve._asdict()
            | {"method": fitting.method, "measure": group.measure.label}
            for group, curves in zip(groups, fitted, strict=True)
            for (name, limit), curve in zip(fitting.limits.items(), curves, strict=True)
        ).assign(**shared)
        table.loc[table["threshold"] == np.inf, "threshold"] = np.nan
        table[_MEDIANS] /= (size := heading("", units)[1])
        write_text(context.folder / POINTS, table_text(_points(fitting, groups, sets, size)))
        write_text(context.file, table_text(table))
        return shared | {
            "measure": " or ".join(dict.fromkeys(group.measure.label for group in groups)),
            "by": settings.by or ("class" if "class" in study.labels else "structure"),
            "curves": listed(table),
            "count": len(table),
            "unconverged": sum(sample.counted_as_collapses for sample in sets),
            "left_out": sum(curves[0].failed for curves in fitted),
        }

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
            measure = curve.get("measure", outcome["measure"])
            name = curve["structure"] + ("" if measure == outcome["measure"] else f" in {measure}")
            return f"  {name}, {curve['limit']}: {'; '.join(filter(None, parts))}"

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
            if outcome[key]:
                lines.append(f"{counted(outcome[key], 'case')} {fate}.")
        return lines


STAGE = FragilityStage()
