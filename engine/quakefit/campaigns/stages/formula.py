"""The formula stage: the search, and the evidence for the formula that it chose."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from quakefit.base.errors import InputError, QuakefitError
from quakefit.base.files import write_json
from quakefit.base.names import counted
from quakefit.base.seeds import derive_seed
from quakefit.base.toml_files import Several
from quakefit.base.units import table_unit
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.stages.fitting import held_out_recordings, measure_columns, split_cases
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.campaigns.workers import Workers
from quakefit.formulas.expression.parsing import parse_formula
from quakefit.formulas.expression.trees import inputs_of
from quakefit.formulas.sample import Sample, checked_sample
from quakefit.formulas.settings import StudySettings
from quakefit.formulas.study import found_formula
from quakefit.formulas.wording import evidence_lines
from quakefit.mechanics.analysis import COLLAPSED, FAILED
from quakefit.store.table import input_columns

CHECKPOINT = ".formula.quakefit-checkpoint"


class FormulaTable(StudySettings):
    features: Several[str] | None = None


def _started_from(study: ResponseHistoryStudy, settings: FormulaTable) -> list[str]:
    """The inputs of the formulas that the search starts from."""
    inputs = input_columns(study.variables)
    genes = [gene for text in settings.start for gene in parse_formula(text, inputs).genes]
    return sorted(set().union(*(inputs_of(gene.tree) for gene in genes)))


def formula(
    study: ResponseHistoryStudy,
    settings: FormulaTable,
    top: Sequence[str] | None,
    file: Path,
    workers: Workers,
) -> dict[str, Any]:
    train, test, target, recordings = formula_samples(study, settings, top, file.parent)
    seed, checkpoint = derive_seed(study.job.seed, "formula"), file.with_name(CHECKPOINT)
    with workers.stage("formula", settings.generations) as (executor, advance):
        found = found_formula(train, test, settings, seed, target, executor, advance, checkpoint)
    inputs = {name: study.variables[input_columns(study.variables)[name]] for name in found.inputs}
    units = {name: table_unit(variable.units) for name, variable in inputs.items()}
    response = study.variables[study.job.fit.target].units
    content = found.to_dict() | recordings
    content["meanings"] = {name: variable.description for name, variable in inputs.items()}
    content["units"] = {name: unit for name, unit in units.items() if unit != "1"} | {
        target: f"ln({'ratio' if response == '1' else table_unit(response)})"
    }
    write_json(file, content)
    checkpoint.unlink(missing_ok=True)
    return {key: value for key, value in content.items() if key not in ("front", "genes")}


def formula_samples(
    study: ResponseHistoryStudy, settings: FormulaTable, top: Sequence[str] | None, folder: Path
) -> tuple[Sample, Sample, str, dict[str, list[str]]]:
    """The training rows, the test rows, the target's name, and the recordings of each part."""
    own = input_columns({name: study.variables[name] for name in study.structures.features})
    columns = settings.features or [*(top or measure_columns()), *own]
    named = [
        *settings.require,
        *settings.increasing,
        *settings.decreasing,
        *_started_from(study, settings),
    ]
    columns = list(dict.fromkeys([*columns, *named]))
    train, test, target = split_cases(study, folder, columns)
    if test.empty:
        raise QuakefitError("No case of the test fold finished, so no formula can be scored.")
    kept = [c for c in columns if train[c].nunique() > 1 or c in named] or columns
    rows = pd.concat([train, test])
    whole, held = (
        checked_sample(rows[kept], rows[target], rows["recording"]),
        rows.index.isin(test.index),
    )
    parts = {"train": train, "test": test}
    recordings = {
        f"{name}_recordings": sorted(set(own["recording"])) for name, own in parts.items()
    }
    return whole.rows(~held), whole.rows(held), target, recordings


def top_measures(context: Context) -> Sequence[str] | None:
    return context.outcomes.get("rank", {}).get("top")


class FormulaStage(Stage[ResponseHistoryStudy, FormulaTable]):
    name = "formula"
    table = FormulaTable
    files = ("formula.json",)
    needs = ("rank",)
    shared = ("seed", "fit")

    def check(self, study: ResponseHistoryStudy, settings: FormulaTable) -> None:
        held_out_recordings(study)
        inputs = input_columns(study.variables)
        for key in ("features", "require", "increasing", "decreasing"):
            for feature in getattr(settings, key) or []:
                if feature not in inputs:
                    raise InputError(
                        f"{study.job.name}: formula.{key}: {feature!r} is not known. "
                        f"Choose from {', '.join(inputs)}."
                    )
        with blamed_on(study.job, "formula.start"):
            _started_from(study, settings)

    def run(self, study: ResponseHistoryStudy, settings: FormulaTable, context: Context) -> Outcome:
        return formula(study, settings, top_measures(context), context.file, context.workers)

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        lines = evidence_lines(outcome)
        if left_out := summary[COLLAPSED] + summary[FAILED]:
            lines.append(
                f"The fit leaves out {counted(left_out, 'case')} that collapsed or failed "
                f"({left_out / summary['cases']:.2%}), so it holds only where a structure survives."
            )
        return lines


STAGE = FormulaStage()
