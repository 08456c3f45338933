"""The risk stage: annual rates under a site's hazard, and losses from damage states."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from quakefit.base.errors import InputError
from quakefit.base.files import write_text
from quakefit.base.seeds import fingerprint
from quakefit.base.tables.output import table_text
from quakefit.base.toml_files import Count, Number, Several, Table
from quakefit.base.units import heading
from quakefit.campaigns.config.job import Job
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.stages import fragility
from quakefit.campaigns.stages.measures import one_period
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.risk.fragility import Curves, interval
from quakefit.risk.hazard import HazardCurve, curve_for, probability_in
from quakefit.risk.hazard_files import read_hazard
from quakefit.risk.vulnerability import (
    damage_states,
    expected_annual_loss,
    intensity_levels,
    vulnerability,
)

LOSSES, VULNERABILITY, HAZARD_USED = "loss.csv", "vulnerability.csv", "risk_hazard.csv"
_NOTABLE_SHARE = 0.05  # of a rate, from beyond the hazard curve's ends
_PLOTTED = 6
_LOSS = "expected_annual_loss_ratio"


class RiskTable(Table):
    hazard: Several[Path] | None = None
    site: Count | str | None = None
    measure: str | None = None
    years: Count = Field(default=50, ge=1, le=10_000)
    modelling_dispersion: Number = Field(default=0.0, ge=0, le=2)
    loss_ratios: dict[str, Annotated[Number, Field(ge=0, le=1)]] = {}

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not (self.hazard or self.loss_ratios):
            raise ValueError('give hazard = "hazard.csv", loss_ratios, or both')
        return self


class _Plan(NamedTuple):
    fitting: fragility.Fitting
    dispersion: float
    states: dict[str, float]  # the loss ratios, by limit, in rising order


class _Assessed(NamedTuple):
    rates: list[dict[str, Any]]
    loss: dict[str, Any]
    vulnerability: tuple[np.ndarray, ...]


def _hazard_curves(job: Job, settings: RiskTable) -> list[HazardCurve]:
    curves = [
        curve
        for path in settings.hazard or ()
        for curve in read_hazard(job.folder / path.expanduser(), settings.site, settings.measure)
    ]
    measures = [curve.measure for curve in curves if curve.measure]
    for measure in measures:
        if measures.count(measure) > 1:
            raise InputError(f"hazard: there are two curves in {measure.label}. Keep one.")
    return curves


def _settled(
    study: ResponseHistoryStudy, settings: RiskTable
) -> tuple[_Plan, list[fragility.Group], list[HazardCurve | None]]:
    """With each group's hazard curve."""
    fitting, groups = fragility.settled(study, _fragility_settings(study))
    plan = _Plan(
        fitting, settings.modelling_dispersion, damage_states(fitting.limits, settings.loss_ratios)
    )
    if not (curves := _hazard_curves(study.job, settings)):
        return plan, groups, [None] * len(groups)
    periods = study.labels["period"]
    measures = [group.measure.at([periods[row] for row in group.rows]) for group in groups]
    matched = {measure: curve_for(curves, measure) for measure in dict.fromkeys(measures)}
    for curve in curves:
        served = [m.period for m, found in matched.items() if found is curve and m.period]
        if served and not one_period(served):
            raise InputError(
                f"hazard: one curve cannot serve periods from {min(served):.3g} to "
                f"{max(served):.3g} s. Give curves at periods around those, or set one measure "
                f'under [fragility], as in measure = "Sa({np.median(served):.2g} s)".'
            )
    return plan, groups, [matched[measure] for measure in measures]


def _fragility_settings(study: ResponseHistoryStudy) -> fragility.FragilityTable:
    return fragility.STAGE.settings(study.job) or fragility.FragilityTable()


def assess(plan: _Plan, item: tuple[fragility.Sample, HazardCurve | None]) -> _Assessed:
    """The curves are fitted again, by the same seed, since an interval needs their resamples."""
    fitted, hazard = plan.fitting.curves(item[0]), item[1]
    with np.errstate(over="ignore"):
        medians, betas = np.exp(fitted.fits[..., 0]), np.hypot(fitted.fits[..., 1], plan.dispersion)
    rates = hazard.annual_rate(medians, betas) if hazard else np.full(medians.shape, np.nan)
    rows = [
        _with_interval("annual_rate", rates[place], fitted)
        | {"median": medians[place, 0], "beta": betas[place, 0]}
        | {"note": _rate_note(fitted, place, hazard, rates[place, 0], betas[place, 0])}
        for place in range(len(medians))
    ]
    names = list(plan.fitting.limits)
    places, ratios = [names.index(name) for name in plan.states], list(plan.states.values())
    if lacking := [names[place] for place in places if np.isnan(medians[place, 0])]:
        return _Assessed(rows, {"note": f"no curve for {', '.join(lacking)}"}, ())
    if not places:
        return _Assessed(rows, {}, ())
    loss = expected_annual_loss(rates[places], ratios)
    levels = intensity_levels(medians[places, 0], betas[places, 0])
    curve = levels, *vulnerability(levels, medians[places, 0], betas[places, 0], ratios)
    return _Assessed(rows, _with_interval(_LOSS, loss, fitted) | {"note": ""}, curve)


def _with_interval(name: str, values: np.ndarray, fitted: Curves) -> dict[str, Any]:
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        low, high = np.exp(interval(np.log(values), fitted.recordings))
    return {name: values[0], f"{name}_low": low, f"{name}_high": high}


def _rate_note(
    fitted: Curves, place: int, hazard: HazardCurve | None, rate: float, beta: float
) -> str:
    curve, notes = fitted.curves[place], []
    if np.isnan(curve.median):
        return f"no curve: {curve.note}"
    if hazard is None:
        return "no hazard curve was given"
    if (share := hazard.extrapolated_share(curve.median, beta)) > _NOTABLE_SHARE:
        notes.append(f"{share:.0%} of the rate comes from beyond the hazard curve's ends")
    if curve.failed:
        notes.append(f"{curve.failed:,} failed, and left out")
        if rate and curve.median_if_failed_exceed > 0:
            change = float(hazard.annual_rate(curve.median_if_failed_exceed, beta)) / rate - 1
            notes[-1] += (
                f": had they exceeded the limit, the rate would change by about {change:+.0%}"
            )
    return "; ".join(notes)


def _rate_table(
    plan: _Plan, groups: list[fragility.Group], found: list[_Assessed], years: int
) -> pd.DataFrame:
    table = pd.DataFrame(
        {"structure": group.name, "limit": limit} | row | {"measure": group.measure.label}
        for group, assessed in zip(groups, found, strict=True)
        for limit, row in zip(plan.fitting.limits, assessed.rates, strict=True)
    )
    for place, end in enumerate(("", "_low", "_high"), 5):
        chance = probability_in(years, table[f"annual_rate{end}"])
        table.insert(place, f"probability_{years}_years{end}", chance)
    table.insert(8, "return_period_years", 1 / table["annual_rate"])
    name, size = heading("median", groups[0].measure.units)
    return table.assign(median=table["median"] / size).rename(columns={"median": name})


def _curve_table(
    groups: list[fragility.Group], curves: list[tuple[np.ndarray, ...]], columns: list[str]
) -> pd.DataFrame:
    """Of curves whose first array is the intensity."""
    name, size = heading("intensity", groups[0].measure.units)
    rows = (
        (group.name, group.measure.label, intensity / size, *values)
        for group, curve in zip(groups, curves, strict=False)
        for intensity, *values in zip(*curve, strict=True)
    )
    return pd.DataFrame(rows, columns=["structure", "measure", name, *columns])


class RiskStage(Stage[ResponseHistoryStudy, RiskTable]):
    name = "risk"
    table = RiskTable
    files = ("risk.csv", LOSSES, VULNERABILITY, HAZARD_USED)
    needs = ("fragility",)

    def reads_cases(self, job: Job) -> bool:
        return fragility.STAGE.reads_cases(job)

    def inputs(self, study: ResponseHistoryStudy, settings: RiskTable) -> dict[str, Any]:
        curves = [
            [curve.measure, curve.intensities.tolist(), [f"{rate:.10g}" for rate in curve.rates]]
            for curve in _hazard_curves(study.job, settings)
        ]
        return super().inputs(study, settings) | {"hazard": fingerprint(curves)}

    def check(self, study: ResponseHistoryStudy, settings: RiskTable) -> None:
        with blamed_on(study.job, self.name):
            _settled(study, settings)

    def run(self, study: ResponseHistoryStudy, settings: RiskTable, context: Context) -> Outcome:
        plan, groups, hazards = _settled(study, settings)
        sets = fragility.samples(study, _fragility_settings(study), groups, context.folder)
        items = list(zip(sets, hazards, strict=True))
        found = fragility.for_each(context, self.name, assess, plan, items)

        outcome: Outcome = {"years": settings.years, "dispersion": plan.dispersion}
        files = [path.name for path in settings.hazard or ()]
        outcome |= {"hazard": files, "loss_ratios": plan.states, "losses": []}
        if used := [(curve.intensities, curve.rates) for curve in hazards[:_PLOTTED] if curve]:
            table = _curve_table(groups, list(used), ["annual_rate"])
            write_text(context.folder / HAZARD_USED, table_text(table))
        if plan.states:
            curves = [assessed.vulnerability for assessed in found]
            table = _curve_table(groups, curves, ["mean_loss_ratio", "cov"])
            write_text(context.folder / VULNERABILITY, table_text(table))
        if plan.states and settings.hazard:
            columns = ["structure", _LOSS, f"{_LOSS}_low", f"{_LOSS}_high", "note"]
            pairs = zip(groups, found, strict=True)
            table = pd.DataFrame(
                [{"structure": g.name} | a.loss for g, a in pairs], columns=columns
            )
            write_text(context.folder / LOSSES, table_text(table))
            outcome["losses"] = fragility.listed(table)
        table = _rate_table(plan, groups, found, settings.years)
        write_text(context.file, table_text(table))
        return outcome | {"rates": fragility.listed(table), "count": len(table)}

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        if not outcome["hazard"]:
            return [f"Vulnerability curves are in {VULNERABILITY}."]
        years, added = outcome["years"], outcome["dispersion"]
        modelling = f"a modelling dispersion of {added:g}" if added else "no modelling dispersion"
        lines = [f"Annual risk, with {modelling}, and 95% intervals:"]
        for row in outcome["rates"]:
            parts = [row["note"]]
            if row["annual_rate"] is not None:
                chance = _spread(row, f"probability_{years}_years", 100, "{:.3g}%")
                rate = _spread(row, "annual_rate", 1, "{:.2e}")
                parts.insert(0, f"{rate} a year; {chance} in {years} years")
            lines.append(f"  {row['structure']}, {row['limit']}: {'; '.join(filter(None, parts))}")
        if more := outcome["count"] - len(outcome["rates"]):
            lines.append(f"  and {more:,} more in {self.files[0]}.")
        if outcome["losses"]:
            lines.append("Expected annual loss, as a share of the replacement cost:")
        for row in outcome["losses"]:
            shown = row["note"] if row[_LOSS] is None else _spread(row, _LOSS, 100, "{:.3g}%")
            lines.append(f"  {row['structure']}: {shown}")
        return lines


def _spread(row: Mapping[str, Any], name: str, size: float, form: str) -> str:
    values = (row[f"{name}{end}"] for end in ("", "_low", "_high"))
    return "{} ({} to {})".format(*("∞" if v is None else form.format(size * v) for v in values))


STAGE = RiskStage()
