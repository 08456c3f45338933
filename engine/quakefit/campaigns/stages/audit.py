"""The audit stage: a seeded sample of the native solver's cases, repeated in OpenSees.

A response that is sensitive to the record's last half percent is as sensitive to the solver. So
each case is judged by how far OpenSees lies outside the native results for such small changes.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from quakefit.base.files import write_text
from quakefit.base.names import counted
from quakefit.base.seeds import generator
from quakefit.base.tables.output import table_text
from quakefit.base.units import heading
from quakefit.campaigns.config.job import Job
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.cases import Shared, Task, run_task
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED
from quakefit.mechanics.elements import FrictionBearing, Gap
from quakefit.mechanics.opensees import solver as opensees
from quakefit.store.dataset import open_results
from quakefit.store.variables import HISTORIES, PEAKS

# By a word of the response's name; the first that matches holds.
_LIMITS = {
    "residual": 0.10,
    "drift": 0.05,
    "pt_force": 0.05,
    "acceleration": 0.15,
    "ductility": 0.20,
    "yielded": 0.20,
    "": 0.10,
}
# Rocking and contact are sensitive to the step, in either solver.
_WITH_IMPACTS = 2
_GROSS = 4  # times the limit, at which one case fails the audit
# Differences are shares of OpenSees' value, or of this if it is larger.
_SMALLEST = {"uplift": 0.002, "yielded": 10.0}
_NEARBY = (1.0, 0.995, 0.998, 1.002, 1.005)  # factors on the record
_LADDER = tuple(2.0 ** (step / 2) for step in range(-8, 8))
# About how many native cases cost as much as one in OpenSees.
_SCRIPT_RATIO, _BUILT_RATIO = 400, 3000
_FEWEST, _MOST = 2, 48
_CASES_IN_TRACE = 10  # of a stage that chooses its own intensities


class Audited(NamedTuple):
    """Responses by name. A history stands as its root mean square."""

    factor: float
    native: dict[str, np.ndarray]  # [nearby case, ...]; the first is the case itself
    opensees: dict[str, np.ndarray]  # [1, ...]


def audit_case(shared: Shared, task: Task) -> Audited:
    """With no `factors`, the record is scaled to about half of the collapse drift."""

    def run(solver: str, factors: list[float], histories: bool) -> dict[str, np.ndarray]:
        analysis = replace(task.analysis, solver=solver, histories=histories)
        cases = task._replace(analysis=analysis, records=[record] * len(factors), factors=factors)
        values = run_task(shared, cases).values
        for name in HISTORIES.keys() & values.keys():
            squares = values.pop(name).astype(float) ** 2
            samples = np.maximum(np.isfinite(squares).sum(axis=1), 1)
            values[f"rms_{name}"] = np.sqrt(np.nansum(squares, axis=1) / samples)
        return values

    (record,) = task.records
    if task.factors:
        (factor,) = task.factors
    else:
        ladder = [shared[record][0].factor * step for step in _LADDER]
        drifts = _largest(run("native", ladder, False).get("peak_storey_drift", [np.nan]))
        too_strong = np.append(~(drifts <= task.analysis.collapse_drift / 2), True)
        factor = ladder[max(int(too_strong.argmax()) - 1, 0)]
    histories = task.analysis.histories
    native = run("native", [factor * nearby for nearby in _NEARBY], histories)
    return Audited(factor, native, run("opensees", [factor], histories))


def limits_of(study: ResponseHistoryStudy, names: Iterable[str]) -> dict[str, float]:
    models = study.structures.representatives().values()
    elements = (element for model in models for element in model.elements.values())
    slack = _WITH_IMPACTS if any(isinstance(e, Gap | FrictionBearing) for e in elements) else 1
    return {
        name: slack * next(limit for word, limit in _LIMITS.items() if word in name)
        for name in names
    }


def excesses(case: Audited, names: list[str], collapse_drift: float) -> dict[str, float]:
    """How far each of OpenSees' responses is outside the nearby native ones, as a share."""
    status, reference = case.native["status"], case.opensees["status"][0]
    if reference == FAILED or (status == FAILED).all():
        return {}
    if COLLAPSED in (reference, status[0]):  # then only the way to collapse can be compared
        drifts, drift = (
            np.minimum(_largest(values["peak_storey_drift"]), collapse_drift)
            for values in (case.native, case.opensees)
        )
        return {"peak_storey_drift": _outside(drifts[status != FAILED], drift[0], drift[0])}
    return {
        name: _outside(
            case.native[name][status == FINISHED], case.opensees[name][0], _size(case, name)
        )
        for name in names
        if name in case.opensees and FINISHED in status
    }


def _outside(nearby: np.ndarray, reference: Any, size: Any) -> float:
    distance = np.maximum(nearby.min(axis=0) - reference, reference - nearby.max(axis=0))
    return float(np.max(np.maximum(distance, 0) / size))


def _size(case: Audited, name: str) -> Any:
    """What a difference is a share of: for a residual drift, the peak; over storeys, the largest.
    One direction's response is set against the larger direction's."""
    name = name.replace("residual_", "peak_")
    kin = [name[:-1] + axis for axis in "xy"] if name.endswith(("_x", "_y")) else [name]
    values = np.max([case.opensees[each][0] for each in kin], axis=0)
    smallest = next((size for word, size in _SMALLEST.items() if word in name), 1e-9)
    return np.maximum(values if "element" in name else values.max(), smallest)


def _largest(values: Any) -> np.ndarray:
    """Of each case."""
    return np.asarray(np.fmax.reduce(np.reshape(values, (len(values), -1)), axis=1))


class AuditStage(Stage[ResponseHistoryStudy, Any]):
    name = "audit"
    files = ("audit.csv",)

    def requested(self, job: Job) -> bool:
        return job.analysis.audit != 0

    def can_run(self) -> bool:
        return opensees.installed()

    def applies(self, study: ResponseHistoryStudy) -> bool:
        return "native" in study.solvers

    def inputs(self, study: ResponseHistoryStudy, settings: None) -> dict[str, Any]:
        keys = study.job.analysis.model_dump(include={"audit", "opensees_step", "time_limit"})
        return keys | {"runs_cases": study.job.runs_cases}

    def run(self, study: ResponseHistoryStudy, settings: None, context: Context) -> Outcome:
        results = open_results(context.folder)
        sample = _sample(study, results)
        calls = (
            (
                {record: study.components[record]},
                Task(
                    study.structures.model(structure),
                    study.analysis,
                    structure,
                    [record],
                    [study.motions[record].factor] if study.job.runs_cases else None,
                ),
            )
            for structure, record in sample
        )
        with context.workers.stage(self.name, len(sample), count_tasks=True) as (executor, _):
            audited = {sample[i]: case for i, case in executor.stream(audit_case, calls)}

        units = {name: study.variables[name].units for name in PEAKS if name in study.variables}
        if study.analysis.histories:
            units |= {f"rms_{n}": v.units for n, v in HISTORIES.items() if n in study.variables}
        cases, limits = dict(sorted(audited.items())), limits_of(study, units)
        beyond = [excesses(c, list(units), study.analysis.collapse_drift) for c in cases.values()]
        table = pd.DataFrame(
            _row(study, *place, case, units, excess, limits)
            for (place, case), excess in zip(cases.items(), beyond, strict=True)
        )
        write_text(context.file, table_text(table))
        return _outcome(table, limits, beyond)

    def refusal(self, outcome: Outcome) -> str | None:
        if not outcome.get("failed"):
            return None
        return (
            f"The audit failed: the native solver and OpenSees disagree on "
            f"{', '.join(outcome['failed'])}. See audit.csv. No later stage has run. To run the "
            'campaign in OpenSees, set solver = "opensees" under [analysis], and name another '
            "folder with -o."
        )

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        lines = [
            f"Audit: {counted(outcome['cases'], 'case')} repeated in OpenSees, of which "
            f"{outcome['status_differs']} ended with another status."
        ]
        if outcome["differences"]:
            lines[0] += " The native solver differs by:"
        row = "  {:27} median {median:5.1%}   worst {worst:5.1%}   mean {bias:+6.1%}"
        for name, shares in outcome["differences"].items():
            limit = f"   limit {shares['limit']:.0%}" if "limit" in shares else ""
            lines.append(row.format(name, **shares) + limit)
        if outcome.get("compared") == 0:
            lines.append("No case ended in both solvers, so the native results are unchecked.")
        return [*lines, *filter(None, [self.refusal(outcome)])]


def _sample(study: ResponseHistoryStudy, results: Any) -> list[tuple[int, int]]:
    """One case from each band of drift, so that even two cases include a strong one."""
    native = np.flatnonzero(np.array(study.solvers) == "native")
    ratios = (_SCRIPT_RATIO if study.is_scripted(row) else _BUILT_RATIO for row in native.tolist())
    worth = sum(study.shape[1] / ratio for ratio in ratios)
    usable = np.zeros(study.shape, np.bool_)
    usable[native] = results["status"].to_numpy()[native] != FAILED
    drifts = _largest(results["peak_storey_drift"].to_numpy().reshape(usable.size, -1))
    # Rounded, so that the order is the same on every processor.
    order = np.argsort(drifts.round(6), kind="stable")
    order = order[usable.ravel()[order]]
    if not study.job.runs_cases:
        worth *= _CASES_IN_TRACE
    count = min(study.job.analysis.audit or min(max(math.floor(worth), _FEWEST), _MOST), len(order))
    random, bands = (
        generator(study.job.seed, "audit"),
        np.array_split(order, count) if count else [],
    )
    # The longest first, so that the workers end together.
    return sorted(
        (divmod(int(random.choice(band)), study.shape[1]) for band in bands),
        key=lambda c: -study.labels["storeys"][c[0]] * study.motions[c[1]].source.duration,
    )


def _row(
    study: ResponseHistoryStudy,
    structure: int,
    record: int,
    case: Audited,
    units: Mapping[str, str],
    excess: Mapping[str, float],
    limits: Mapping[str, float],
) -> dict[str, Any]:
    statuses = str(case.native["status"][0]), str(case.opensees["status"][0])
    names = study.labels["record"] if study.job.runs_cases else study.source_names
    row: dict[str, Any] = {
        "structure": study.labels["structure"][structure],
        "record": names[record],
        "scale_factor": case.factor,
        "status": statuses[0],
        "status_opensees": statuses[1],
    }
    for name, unit in units.items():
        column, size = (name, 1.0) if "element" in name else heading(name, unit)
        native, other = (_largest(v.get(name, [np.nan]))[0] for v in (case.native, case.opensees))
        row |= {column: native / size, f"{column}_opensees": other / size}
        comparable = statuses == (FINISHED, FINISHED) and name in case.opensees
        row[f"{name}_difference"] = (
            (native - other) / np.max(_size(case, name)) if comparable else np.nan
        )
    over = [name for name, share in excess.items() if not share <= limits[name]]
    return row | {
        "over_limit": " ".join(over),
        "message_opensees": str(case.opensees["message"][0]),
    }


def _outcome(
    table: pd.DataFrame, limits: Mapping[str, float], beyond: list[dict[str, float]]
) -> Outcome:
    differences, failed = {}, []
    for name in limits if len(table) else ():
        if len(shares := table[f"{name}_difference"].dropna()):
            figures = {"median": shares.abs().median(), "worst": shares.abs().max()}
            differences[name] = figures | {"bias": shares.mean(), "limit": limits[name]}
        times = np.array([excess[name] for excess in beyond if name in excess]) / limits[name]
        # One case of several may pass a limit by chance.
        most = (times > 1).sum() > max(len(times), min(len(table), 2)) / 2
        if most or not (times <= _GROSS).all():
            failed.append(name)
    return {
        "cases": len(table),
        "compared": sum(map(bool, beyond)),
        "status_differs": int((table["status"] != table["status_opensees"]).sum()) if beyond else 0,
        "differences": differences,
        "failed": failed,
    }


STAGE = AuditStage()
