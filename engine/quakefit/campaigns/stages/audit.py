"""The audit stage: a seeded sample of the native solver's cases, repeated in OpenSees."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quakefit.base.files import write_text
from quakefit.base.names import counted
from quakefit.base.seeds import generator
from quakefit.base.tables.output import table_text
from quakefit.base.units import heading
from quakefit.campaigns.config.job import Job, ResponseHistoryJob
from quakefit.campaigns.shaking_cases import Shared, Task, run_task
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.campaigns.workers import Workers
from quakefit.mechanics.opensees import solver as opensees
from quakefit.mechanics.opensees.solver import Watch
from quakefit.store.dataset import open_results
from quakefit.store.variables import PEAKS

_COMPARED = (
    "peak_roof_drift",
    "peak_storey_drift",
    "peak_floor_acceleration",
    "peak_pt_force",
)


def audit(study: ResponseHistoryStudy, file: Path, workers: Workers) -> dict[str, Any]:
    """Write a row for each audited case, and sum up the differences, as shares of OpenSees'."""
    cases = math.prod(study.shape)
    drawn = generator(study.job.seed, "audit").choice(cases, min(study.job.audited, cases), False)
    # The longest first, so that the workers end together.
    sample = sorted(
        (divmod(case, study.shape[1]) for case in drawn.tolist()),
        key=lambda c: -study.labels["storeys"][c[0]] * study.motions[c[1]].source.duration,
    )
    task = Task("opensees", replace(study.analysis, histories=False), Watch(study.job.time_limit))
    calls = (
        (
            Shared({r: study.motions[r]}),
            task._replace(model=study.structures.model(s), structure=s, records=(r,)),
        )
        for s, r in sample
    )
    with workers.stage("audit", len(sample), count_tasks=True) as (executor, _):
        repeated = {sample[i]: cases.values for i, cases in executor.stream(run_task, calls)}

    results = open_results(file.parent)
    rows, compared = [], [name for name in _COMPARED if name in results]
    for (structure, record), reference in sorted(repeated.items()):
        native = results.isel(structure=structure, record=record)
        row = {name: native[name].item() for name in ("structure", "record")}
        row |= {"status": native["status"].item(), "status_opensees": str(reference["status"][0])}
        for name in compared:
            column, size = heading(name, PEAKS[name].units)
            own, other = float(native[name].max()), float(np.max(reference.get(name, np.nan)))
            row |= {column: own / size, f"{column}_opensees": other / size}
            row[f"{name}_difference"] = own / other - 1 if other else np.nan
        rows.append(row | {"message_opensees": str(reference["message"][0])})
    table = pd.DataFrame(rows)
    write_text(file, table_text(table))

    differences = {name: table[f"{name}_difference"].dropna() for name in compared}
    return {
        "cases": len(table),
        "status_differs": int((table["status"] != table["status_opensees"]).sum()),
        "differences": {
            name: {"median": own.abs().median(), "worst": own.abs().max(), "bias": own.mean()}
            for name, own in differences.items()
            if len(own)
        },
    }


class AuditStage(Stage[ResponseHistoryStudy, Any]):
    name = "audit"
    files = ("audit.csv",)

    def requested(self, job: Job) -> bool:
        assert isinstance(job, ResponseHistoryJob)
        return bool(job.audited) and job.runs_cases and opensees.installed()

    def inputs(self, study: ResponseHistoryStudy, settings: None) -> dict[str, Any]:
        return study.job.analysis.model_dump(include={"audit", "opensees_step", "time_limit"})

    def run(self, study: ResponseHistoryStudy, settings: None, context: Context) -> Outcome:
        return audit(study, context.file, context.workers)

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        lines = [
            f"Audit: {counted(outcome['cases'], 'case')} repeated in OpenSees, of which "
            f"{outcome['status_differs']} ended with another status. The native solver differs by:"
        ]
        row = "  {:24} median {median:5.1%}   worst {worst:5.1%}   mean {bias:+.1%}"
        return lines + [
            row.format(name, **shares) for name, shares in outcome["differences"].items()
        ]


STAGE = AuditStage()
