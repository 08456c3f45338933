"""The P695 stage: each archetype's collapse margin and verdict, and each performance group's."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from quakefit.base.errors import InputError, prefixed
from quakefit.base.files import write_text
from quakefit.base.names import counted, find_name
from quakefit.base.tables.output import table_text
from quakefit.base.toml_files import Number, Table, within
from quakefit.base.units import G, to_si
from quakefit.campaigns.config.job import Job
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.stages import ida
from quakefit.campaigns.stages.fragility import listed
from quakefit.campaigns.stages.measures import source_columns
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.mechanics import solving
from quakefit.mechanics.analysis import Analysis
from quakefit.mechanics.model import Model
from quakefit.motions.record import Record
from quakefit.risk import p695

GROUPS, PUSHOVERS = "p695_groups.csv", "p695_pushover.csv"
_FULL_SETS = {"p695-far": 44, "p695-near": 56}
_PLOTTED, _POINTS = 8, 200


def _one_of(choices: Mapping[str, Any]) -> BeforeValidator:
    def checked(text: Any) -> str:
        if (found := find_name(str(text), choices)) is None:
            raise ValueError(f"choose from {', '.join(choices)}, not {text!r}")
        return found

    return BeforeValidator(checked)


Rating = Annotated[str, _one_of(p695.QUALITY)]


class Quality(Table):
    design: Rating = "good"
    tests: Rating = "good"
    model: Rating = "good"


class Archetype(Table):
    category: Annotated[str, _one_of(p695.CATEGORIES)] = "Dmax"
    period: Annotated[float, within("time", "0.25 s", "10 s")] | None = None
    system: Annotated[str, _one_of(p695.SYSTEMS)] | None = None
    design_shear: Annotated[Number, Field(gt=0, le=5)] | str | None = None
    response_modification: Number | None = Field(default=None, ge=1, le=20)
    quality: Quality = Quality()
    group: str | None = None

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        if self.period and self.system:
            raise ValueError("give period or system, not both")
        if self.design_shear and self.response_modification:
            raise ValueError("give design_shear or response_modification, not both")
        if isinstance(self.design_shear, str) and to_si(self.design_shear, "force") <= 0:
            raise ValueError("design_shear must be above 0")
        return self


class P695Table(Archetype):
    record_set: Literal["far-field", "near-field"] | None = None
    archetypes: dict[str, Archetype] = {}


def _archetypes(study: ResponseHistoryStudy, settings: P695Table) -> list[Archetype]:
    """Each structure's keys: its own, and else those of the whole table."""
    names = study.labels["structure"]
    for name in settings.archetypes.keys() - set(names):
        raise InputError(f"archetypes: no structure is named {name!r}. One is {names[0]!r}.")
    found: list[Archetype] = []
    for name, group in zip(names, study.labels.get("class", ["all"] * len(names)), strict=True):
        given = settings.archetypes.get(name, Archetype())
        keys = {key: getattr(given, key) for key in given.model_fields_set}
        for alternatives in ({"period", "system"}, {"design_shear", "response_modification"}):
            if alternatives & keys.keys():
                keys = dict.fromkeys(alternatives) | keys
        ratings = given.quality.model_dump(exclude_unset=True)
        keys["quality"] = settings.quality.model_copy(update=ratings)
        keys["group"] = given.group or settings.group or group
        found.append(settings.model_copy(update=keys))
    return found


class _RecordSet(NamedTuple):
    records: list[Record]  # every component
    factors: np.ndarray  # that normalise them
    near_field: bool
    remarks: list[str]


def _record_set(study: ResponseHistoryStudy, settings: P695Table) -> _RecordSet:
    records = [part.source for j in source_columns(study)[0] for part in study.components[j]]
    (suite, *others), remarks = {table.suite for table in study.job.records}, []
    if not others and suite in _FULL_SETS:
        factors = np.array([p695.PUBLISHED_FACTORS[record.recording] for record in records])
    else:
        suite, factors = None, p695.normalisation_factors(records)
    record_set = settings.record_set or ("near-field" if suite == "p695-near" else "far-field")
    if len(records) != _FULL_SETS.get(suite or ""):
        remarks.append(
            "These records are not one of P695's whole sets, so the verdict is only indicative. "
            f"The spectral shape factor is that of the {record_set} set."
        )
    if len(study.components[0]) > 1:
        remarks.append(
            f"Both components act at once, so the ACMR has P695's factor of "
            f"{p695.THREE_DIMENSIONAL}. Each pair is applied in one orientation, and the pushover "
            "is along x; P695 asks for both."
        )
    return _RecordSet(records, factors, record_set == "near-field", remarks)


class Pushed(NamedTuple):
    roof_drift: np.ndarray
    base_shear: np.ndarray  # N
    participation: float  # C0
    weight: float  # N
    collapsed: bool  # it ended at the collapse drift


def push(analysis: Analysis, item: tuple[str, Model]) -> Pushed:
    name, model = item
    with prefixed(f"{name}: the pushover"):
        modes = solving.modes(model, analysis.solver)
        curve = solving.pushover(model, solver=analysis.solver)
    drift = np.abs(curve["storey_drift"]).max(axis=1)
    # A collapse that the model does not simulate ends the pushover as it does the IDA.
    past = np.flatnonzero(drift >= analysis.collapse_drift * (1 - 1e-6))
    end, first = past[0] + 1 if len(past) else None, modes.fundamental
    participation = float(modes.factors[first, 0] * modes.shapes[first, 0, -1])
    roof, shear = curve["roof_drift"][:end], curve["base_shear"][:end]
    return Pushed(roof, shear, participation, model.weight, bool(len(past)))


def _archetype_row(
    keys: Archetype,
    first_period: float,
    height: float,
    pushed: Pushed,
    records: _RecordSet,
    traces: pd.DataFrame,
) -> dict[str, Any]:
    notes = []
    period = keys.period or (keys.system and p695.code_period(height, keys.system, keys.category))
    if not period:
        period = max(first_period, p695.SHORTEST_PERIOD)
        notes.append("the model's period stands for the code's: give `system` or `period`")
    capacity = p695.pushover_capacity(
        pushed.roof_drift * height,
        pushed.base_shear,
        pushed.weight,
        max(period, first_period),
        pushed.participation,
    )
    if not (capacity.softened or pushed.collapsed):
        notes.append("the pushover ended above 80% of its peak, so the ductility is a lower bound")
    design_shear = _design_shear(keys, period, pushed.weight)
    if math.isnan(design_shear):
        notes.append("overstrength needs `design_shear` or `response_modification`")

    components = len(records.records) // len(traces)
    intensity = p695.set_intensity(records.records, records.factors, period)
    low, high = (
        traces["standing_factor"].to_numpy(),
        traces["collapse_factor"].fillna(np.inf).to_numpy(),
    )
    middle = np.where(high < np.inf, (low + high) / 2, np.inf)
    collapse, least, most = (
        p695.median_collapse_intensity(factors, records.factors[::components], intensity)
        for factors in (middle, low, high)
    )
    ratings = list(keys.quality.model_dump().values())
    margin_of = partial(
        p695.collapse_margin,
        period=period,
        ductility=capacity.ductility,
        category=keys.category,
        ratings=ratings,
        near_field=records.near_field,
        three_dimensional=components > 1,
    )
    margin = margin_of(collapse)
    bounds = margin.acmr, margin.acmr
    if unsettled := traces["note"].count():
        # A curve that stopped early may have been about to collapse, or far from it.
        bounds = margin_of(least).acmr, math.inf if math.isnan(most) else margin_of(most).acmr
        notes.append(
            f"{counted(unsettled, 'record')} did not bracket collapse, so the ACMR is from "
            f"{bounds[0]:.2f} to {bounds[1]:.2f}: see ida.csv"
        )
    return {
        "group": keys.group,
        "category": keys.category,
        "period_s": period,
        "first_period_s": first_period,
        "design_shear_kN": design_shear / 1e3,
        "max_base_shear_kN": capacity.max_base_shear / 1e3,
        "overstrength": capacity.max_base_shear / design_shear,
        "yield_roof_drift": capacity.yield_displacement / height,
        "ultimate_roof_drift": capacity.ultimate_displacement / height,
        "ductility": capacity.ductility,
        "s_ct_g": collapse / G,
        "s_mt_g": p695.mce_intensity(period, keys.category) / G,
        **margin._asdict(),
        "verdict": p695.verdict(*bounds, margin.acmr_20),
        "acmr_least": bounds[0],
        "acmr_most": bounds[1],
        "failed": int(traces["failed"].sum()),
        "note": "; ".join(notes),
    }


def _design_shear(keys: Archetype, period: float, weight: float) -> float:
    if isinstance(keys.design_shear, str):
        return to_si(keys.design_shear, "force")
    if keys.response_modification:
        return weight * p695.design_coefficient(period, keys.category, keys.response_modification)
    return weight * (keys.design_shear or math.nan)


def _group_table(table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for group, members in table.groupby("group", sort=False):
        means = members[["overstrength", "acmr", "acmr_10"]].mean(skipna=False)
        margins = members[["acmr_least", "acmr_most", "acmr_10", "acmr_20"]].to_numpy().T
        note = "P695 asks for three archetypes or more" if len(members) < 3 else ""
        rows.append((group, len(members), *means, p695.group_verdict(*margins), note))
    names = "group", "archetypes", "mean_overstrength", "mean_acmr", "acmr_10", "verdict", "note"
    return pd.DataFrame(rows, columns=names)


def _pushover_table(names: list[str], curves: list[Pushed]) -> pd.DataFrame:
    parts = []
    for name, curve in zip(names[:_PLOTTED], curves, strict=False):
        kept = np.unique(np.linspace(0, len(curve.roof_drift) - 1, _POINTS).round().astype(int))
        columns = {
            "roof_drift": curve.roof_drift[kept],
            "base_shear_kN": curve.base_shear[kept] / 1e3,
        }
        parts.append(pd.DataFrame({"structure": name} | columns))
    return pd.concat(parts)


class P695Stage(Stage[ResponseHistoryStudy, P695Table]):
    name = "p695"
    table = P695Table
    files = ("p695.csv", GROUPS, PUSHOVERS)
    needs = ("ida",)
    shared = ()

    def reads_cases(self, job: Job) -> bool:
        return False

    def inputs(self, study: ResponseHistoryStudy, settings: P695Table) -> dict[str, Any]:
        given = settings.model_dump(mode="json", exclude_unset=True)
        return {self.name: given, "suites": [table.suite for table in study.job.records]}

    def check(self, study: ResponseHistoryStudy, settings: P695Table) -> None:
        with blamed_on(study.job, self.name):
            _archetypes(study, settings)

    def run(self, study: ResponseHistoryStudy, settings: P695Table, context: Context) -> Outcome:
        labels, records = study.labels, _record_set(study, settings)
        models = [(name, study.structures.model(i)) for i, name in enumerate(labels["structure"])]
        with context.workers.stage(self.name, len(models), count_tasks=True) as (executor, _):
            curves = executor.map(push, study.analysis, models)
        collapses = pd.read_csv(context.folder / ida.STAGE.files[0])
        count, rows = len(collapses) // len(models), []
        for i, keys in enumerate(_archetypes(study, settings)):
            traces = collapses[i * count : (i + 1) * count]
            row = _archetype_row(
                keys, labels["period"][i], labels["height"][i], curves[i], records, traces
            )
            rows.append({"structure": labels["structure"][i]} | row)
        table = pd.DataFrame(rows)
        groups = _group_table(table)
        write_text(
            context.folder / PUSHOVERS, table_text(_pushover_table(labels["structure"], curves))
        )
        write_text(context.folder / GROUPS, table_text(groups))
        write_text(context.file, table_text(table))
        return {
            "archetypes": listed(table),
            "count": len(table),
            "groups": listed(groups),
            "remarks": records.remarks,
        }

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        archetype = (
            "  {structure} ({category}): {verdict}. ACMR {acmr} against {acmr_20}, from CMR {cmr} "
            "and SSF {ssf}; β {beta_total}, ductility {ductility}, overstrength {overstrength}"
        )
        group = "  Group {group}: {verdict}. Mean ACMR {mean_acmr} against {acmr_10}"
        lines = ["FEMA P695:"]
        for form, rows in ((archetype, outcome["archetypes"]), (group, outcome["groups"])):
            for row in rows:
                shown = {
                    k: f"{v:.3g}" if isinstance(v, float) else v or "unknown"
                    for k, v in row.items()
                }
                lines.append("; ".join(filter(None, (form.format(**shown), row["note"]))))
        if more := outcome["count"] - len(outcome["archetypes"]):
            lines.append(f"  and {more:,} more archetypes in {self.files[0]}.")
        return [*lines, *outcome["remarks"]]


STAGE = P695Stage()
