"""The comparison stage: the formula search beside other methods, on equal budgets."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from quakefit.base.files import write_text
from quakefit.base.seeds import derive_seed
from quakefit.base.tables.output import table_text
from quakefit.base.toml_files import Count, Table
from quakefit.campaigns.stages import formula
from quakefit.campaigns.stages.fitting import held_out_recordings
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.formulas.baselines.comparison import RUNS, compare_methods, spread
from quakefit.formulas.wording import comparison_lines


class Comparison(Table):
    seeds: Count = Field(default=5, ge=1, le=1000)


class ComparisonStage(Stage[ResponseHistoryStudy, Comparison]):
    name = "comparison"
    table = Comparison
    files = ("comparison.csv",)
    needs = ("capacity", "rank", "formula")
    shared = ("seed", "fit")

    def check(self, study: ResponseHistoryStudy, settings: Comparison) -> None:
        held_out_recordings(study)

    def run(self, study: ResponseHistoryStudy, settings: Comparison, context: Context) -> Outcome:
        search = formula.STAGE.settings(study.job) or formula.FormulaTable()
        seed, top = derive_seed(study.job.seed, "formula"), formula.top_measures(context)
        train, test, target, _ = formula.formula_samples(study, search, top, context.folder)
        runs = RUNS * settings.seeds
        with context.workers.stage(self.name, runs, count_tasks=True) as (executor, _):
            table = compare_methods(
                train, test, search.selecting("knee"), settings.seeds, seed, target, executor
            )
        write_text(context.file, table_text(table))
        return {"seeds": settings.seeds, "methods": spread(table)}

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        return comparison_lines(outcome["methods"])


STAGE = ComparisonStage()
