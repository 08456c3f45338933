"""The IDA stage: each record is scaled until it collapses each structure, by hunt and fill."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from quakefit.base.errors import InputError
from quakefit.base.files import write_text
from quakefit.base.names import counted
from quakefit.base.tables.output import table_text
from quakefit.base.toml_files import Count, Number, Table
from quakefit.base.units import heading, table_unit
from quakefit.campaigns.config.job import Job
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.stages.measures import ChosenMeasure, chosen_measure, source_columns
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.cases import Shared, Task, run_task
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED
from quakefit.risk.ida import HuntAndFill, Request, Trace, bracket, hunt_and_fill, quantiles
from quakefit.store.dataset import open_results

CURVES = "ida_curves.csv"
_JOURNAL = ".ida.journal"
_MOST_TRACES = 200_000
_LANES, _MOST_IN_TASK = 8, 256
_LISTED = 24


class IdaTable(Table):
    measure: str = "sa_t"
    tolerance: Number = Field(default=0.02, ge=0.001, le=0.5)
    analyses: Count = Field(default=12, ge=1, le=200)
    max_factor: Number = Field(default=1000.0, gt=0, le=1000)


class Point(NamedTuple):
    """One analysis."""

    status: str
    message: str
    peaks: dict[str, float]  # the largest over the storeys, in SI

    @property
    def drift(self) -> float:
        if self.status == FINISHED:
            return self.peaks["peak_storey_drift"]
        return math.inf if self.status == COLLAPSED else math.nan


_Key = tuple[str, str, float]  # the structure's and the record's hashes, and the factor


def _read_journal(path: Path) -> dict[_Key, Point]:
    """Every analysis that has ended in this folder. The hunt is a function of their results, so
    it resumes by starting again and finding them here."""
    points = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        try:
            structure, record, factor, *point = json.loads(line)
            points[structure, record, factor] = Point(*point)
        except (ValueError, TypeError):
            continue  # torn by a kill, so that analysis runs again
    return points


def analyse_batch(shared: Shared, task: Task) -> list[Point]:
    values = run_task(shared, task).values
    peaks = {
        name: np.fmax.reduce(column.reshape(len(task.records), -1), axis=1).tolist()
        for name, column in values.items()
        if name.startswith(("peak_", "residual_"))
    }
    return [
        Point(
            str(values["status"][i]), str(values["message"][i]), {n: v[i] for n, v in peaks.items()}
        )
        for i in range(len(task.records))
    ]


class _Runner:
    """Runs the hunt's analyses on the workers, unless the journal has them."""

    def __init__(self, study: ResponseHistoryStudy, context: Context) -> None:
        self.study, self._workers = study, context.workers
        self.columns = source_columns(study)[0]
        self.journal = context.folder / _JOURNAL
        self._points = _read_journal(self.journal)
        if context.retry_failed:
            self._points = {k: point for k, point in self._points.items() if point.status != FAILED}
        self._shared = {column: study.components[column] for column in self.columns}

    def case(self, trace: int) -> tuple[int, int]:
        """Its structure, and its column among the job's motions."""
        return trace // len(self.columns), self.columns[trace % len(self.columns)]

    def point(self, trace: int, factor: float) -> Point:
        return self._points[self._key(trace, factor)]

    def _key(self, trace: int, factor: float) -> _Key:
        row, column = self.case(trace)
        record = " ".join(motion.digest for motion in self.study.components[column])
        return self.study.labels["structure_hash"][row], record, factor

    def drifts(
        self,
        requests: list[Request],
        executor: Any,
        journal: IO[str],
        advance: Callable[[int], None],
    ) -> list[float]:
        missing = [request for request in requests if self._key(*request) not in self._points]
        advance(len(requests) - len(missing))
        batches = list(self._batches(missing))
        for place, points in executor.stream(analyse_batch, map(self._call, batches)):
            for request, point in zip(batches[place], points, strict=True):
                self._points[key := self._key(*request)] = point
                journal.write(f"\n{json.dumps([*key, *point])}")
            journal.flush()
            advance(len(points))
        return [self.point(*request).drift for request in requests]

    def _batches(self, requests: list[Request]) -> Iterator[list[Request]]:
        """As few as give every worker one, so that the native solver's lanes stay full."""
        by_structure = defaultdict(list)
        for request in sorted(requests, key=lambda request: -self._length(request[0])):
            by_structure[self.case(request[0])[0]].append(request)
        workers = sum(self._workers.client.nthreads().values())
        for wanted in by_structure.values():
            parts = min(math.ceil(workers / len(by_structure)), math.ceil(len(wanted) / _LANES))
            parts = max(parts, math.ceil(len(wanted) / _MOST_IN_TASK))
            if self.study.solvers[self.case(wanted[0][0])[0]] != "native":
                parts = len(wanted)
            yield from (wanted[part::parts] for part in range(parts))

    def _length(self, trace: int) -> float:
        return self.study.motions[self.case(trace)[1]].source.duration

    def _call(self, batch: list[Request]) -> tuple[Shared, Task]:
        row, analysis = self.case(batch[0][0])[0], replace(self.study.analysis, histories=False)
        columns, factors = [self.case(trace)[1] for trace, _ in batch], [f for _, f in batch]
        return self._shared, Task(self.study.structures.model(row), analysis, row, columns, factors)


def as_read(study: ResponseHistoryStudy, folder: Path, measure: ChosenMeasure) -> np.ndarray:
    """[structure, record]: the measure at a factor of 1."""
    factors = np.array(study.labels["scale_factor"])
    return measure.values(study, open_results(folder)) / factors**measure.power


def read_curves(study: ResponseHistoryStudy, folder: Path) -> pd.DataFrame:
    """Every analysis, with its structure's `row` and its `column` among the job's motions."""
    texts = dict.fromkeys(("structure", "record", "status", "message"), str)
    table = pd.read_csv(folder / CURVES, dtype=texts, keep_default_na=False, na_values="")
    # Both are in the job's order, so no name needs to be matched.
    columns = np.array(source_columns(study)[0])[pd.factorize(table["record"])[0]]
    rows = pd.factorize(table["structure"])[0]
    return table.assign(row=rows, column=columns, message=table["message"].fillna(""))


def _curves_table(
    runner: _Runner, traces: list[Trace], measure: ChosenMeasure, unit: np.ndarray
) -> pd.DataFrame:
    study = runner.study
    requests = [(place, factor) for place, trace in enumerate(traces) for factor in sorted(trace)]
    points = [runner.point(*request) for request in requests]
    rows, columns = np.array([runner.case(place) for place, _ in requests]).T
    factors = np.array([factor for _, factor in requests])
    name, size = heading("intensity", measure.units)
    table = {
        "structure": np.array(study.labels["structure"], object)[rows],
        "record": [study.source_names[column] for column in columns],
        "scale_factor": factors,
        name: unit[rows, columns] * factors**measure.power / size,
        "status": [point.status for point in points],
    }
    for peak in study.demands:
        name, size = heading(peak, study.variables[peak].units)
        table[name] = np.array([point.peaks.get(peak, np.nan) for point in points]) / size
    return pd.DataFrame(table | {"message": [point.message for point in points]})


def _collapse_table(
    runner: _Runner,
    traces: list[Trace],
    measure: ChosenMeasure,
    unit: np.ndarray,
    rule: HuntAndFill,
) -> pd.DataFrame:
    rows, study = [], runner.study
    (collapse, size), standing = (
        heading("collapse_intensity", measure.units),
        heading("standing_intensity", measure.units)[0],
    )
    for place, trace in enumerate(traces):
        (row, column), (low, high) = runner.case(place), bracket(trace)
        if high == math.inf:
            note = f"no collapse up to a factor of {low:g}" if low else "every analysis failed"
        elif not low:
            note = "no analysis below it finished"
        elif high > low * (1 + rule.tolerance):
            note = "failed analyses leave the bracket wide"
        else:
            note = ""
        high = high if high < math.inf else math.nan
        rows.append(
            {
                "structure": study.labels["structure"][row],
                "record": study.source_names[column],
                collapse: unit[row, column] * high**measure.power / size,
                standing: unit[row, column] * low**measure.power / size,
                "collapse_factor": high,
                "standing_factor": low,
                "measure": measure.label,
                "analyses": len(trace),
                "failed": sum(map(math.isnan, trace.values())),
                "note": note,
            }
        )
    return pd.DataFrame(rows)


class IdaStage(Stage[ResponseHistoryStudy, IdaTable]):
    name = "ida"
    table = IdaTable
    files = ("ida.csv", CURVES)
    shared = ()
    runs_analyses = True

    def settings(self, job: Job) -> IdaTable | None:
        return super().settings(job) or (IdaTable() if getattr(job, "p695", None) else None)

    def reads_cases(self, job: Job) -> bool:
        return False

    def analyses_for_each_case(self, settings: IdaTable) -> int:
        return settings.analyses

    def check(self, study: ResponseHistoryStudy, settings: IdaTable) -> None:
        with blamed_on(study.job, self.name):
            if not chosen_measure(settings.measure, study).power:
                raise InputError(f"measure: scaling does not change {settings.measure}.")
            if (count := study.shape[0] * len(source_columns(study)[0])) > _MOST_TRACES:
                raise InputError(
                    f"{count:,} IDA curves are past the limit of {_MOST_TRACES:,}. Split the job."
                )

    def run(self, study: ResponseHistoryStudy, settings: IdaTable, context: Context) -> Outcome:
        measure, runner = chosen_measure(settings.measure, study), _Runner(study, context)
        tolerance = (1 + settings.tolerance) ** (1 / measure.power) - 1
        drift = study.analysis.collapse_drift
        rule = HuntAndFill(tolerance, settings.analyses, drift, settings.max_factor)
        sa, labels = as_read(study, context.folder, ChosenMeasure("sa_t")), study.labels
        first = [
            rule.first_factor(sa[row, column], labels["period"][row], labels["height"][row])
            for row, column in map(runner.case, range(len(sa) * len(runner.columns)))
        ]
        with (
            context.workers.stage(self.name, len(first) * settings.analyses) as (executor, advance),
            runner.journal.open("a", encoding="utf-8") as journal,
        ):
            traces = hunt_and_fill(
                lambda requests: runner.drifts(requests, executor, journal, advance), first, rule
            )

        unit = as_read(study, context.folder, measure)
        curves = _curves_table(runner, traces, measure, unit)
        table = _collapse_table(runner, traces, measure, unit, rule)
        write_text(context.folder / CURVES, table_text(curves))
        write_text(context.file, table_text(table))
        column = table[heading("collapse_intensity", measure.units)[0]]
        by_structure = column.fillna(np.inf).to_numpy().reshape(len(sa), -1)[:_LISTED]
        spreads = (quantiles(values, (0.16, 0.5, 0.84)).tolist() for values in by_structure)
        failed = curves[curves["status"] == FAILED]
        return {
            "measure": measure.label,
            "unit": table_unit(measure.units),
            "tolerance": settings.tolerance,
            "curves": len(table),
            "analyses": len(curves),
            "collapsed": int((curves["status"] == COLLAPSED).sum()),
            "failed": len(failed),
            "first_failures": failed[["structure", "record", "scale_factor", "message"]]
            .head(3)
            .to_dict("records"),
            "not_bracketed": int((table["note"] != "").sum()),
            "structures": len(sa),
            "percentiles": {
                name: [value if value == value else None for value in spread]
                for name, spread in zip(labels["structure"], spreads, strict=False)
            },
        }

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        lines = [
            "IDA: {analyses:,} analyses, of which {collapsed:,} collapsed and {failed:,} failed. "
            "{measure} at collapse, in {unit}:".format(**outcome)
        ]
        for name, values in outcome["percentiles"].items():
            low, median, high = ("not reached" if v is None else f"{v:.3g}" for v in values)
            lines.append(f"  {name}: median {median} (16% {low}, 84% {high})")
        if more := outcome["structures"] - len(outcome["percentiles"]):
            lines.append(f"  and {more:,} more in {self.files[0]}.")
        if outcome["not_bracketed"]:
            lines.append(
                f"{outcome['not_bracketed']:,} of {counted(outcome['curves'], 'curve')} did not "
                f"bracket collapse to {100 * outcome['tolerance']:g}%: see {self.files[0]}."
            )
        failure = "  Failed: {structure} under {record} × {scale_factor:g}: {message}"
        lines += [failure.format(**case) for case in outcome["first_failures"]]
        if outcome["failed"]:
            lines.append("To run the failed analyses again, add --retry-failed.")
        return lines


STAGE = IdaStage()
