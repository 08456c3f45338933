"""The rank stage: intensity measures, in order of how well each predicts the target."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from quakefit.base.errors import InputError
from quakefit.base.files import write_text
from quakefit.base.seeds import derive_seed
from quakefit.base.tables.output import table_text
from quakefit.base.toml_files import Count, Table
from quakefit.campaigns.config.structures import Structures
from quakefit.campaigns.stages.fitting import held_out_recordings, measure_columns, split_cases
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.formulas.ranking import rank_features, top_features
from quakefit.risk.measures import measure_figures
from quakefit.store.variables import CAPACITY_MEASURES

_SHOWN = [
    "rank",
    "feature",
    "r2",
    "re2",
    "re2_held_out",
    "gain_percent",
    "f_rank",
    "efficiency",
    "ties_with",
]


class Rank(Table):
    designs: Literal["all", "middle"] = "all"
    by: Literal["held_out", "in_sample"] = "held_out"
    top: Count = Field(default=3, ge=1)
    measures: Literal["all", "paper"] = "all"


def middle_structures(study: ResponseHistoryStudy) -> list[str]:
    """The frames of every height that have the middle bay, yield stress and friction."""
    if not isinstance(table := getattr(study.job, "structures", None), Structures):
        return []
    middle = [sorted(axis)[(len(axis) - 1) // 2] for axis in (table.bay, table.fy, table.friction)]
    frames = (design.frame for design in study.structures.designs)
    return [frame.name for frame in frames if [frame.bay, frame.fy, frame.friction] == middle]


def rank(study: ResponseHistoryStudy, settings: Rank, context: Context) -> Outcome:
    file, usual = context.file, measure_columns(settings.measures == "paper")
    followed = [f"{key}_scaled" for key in CAPACITY_MEASURES if "capacity" in context.outcomes]
    columns = [*usual, *followed]
    structures = middle_structures(study) if settings.designs == "middle" else None
    train, _, target = split_cases(study, file.parent, [*columns, "scale_factor"], structures)
    with context.workers.stage("rank", len(columns), count_tasks=True) as (executor, _):
        ranking = rank_features(
            train[columns],
            train[target],
            train["recording"],
            seed=derive_seed(study.job.seed, "rank"),
            by=settings.by,
            target_name=target,
            executor=executor,
            curves=True,
        )
    curves = dict(zip(ranking["feature"], ranking.pop("curve"), strict=True))
    ranking = ranking.join(_efficiencies(study, train, list(ranking["feature"]), target))
    write_text(file, table_text(ranking))
    return {
        "target": target,
        "rows": len(train),
        "structures": structures,
        "test_recordings": held_out_recordings(study),
        "top": top_features(ranking[ranking["feature"].isin(usual)], settings.top),
        "curves": {name: curve.to_dict() for name, curve in curves.items()},
        "ranking": ranking[_SHOWN].replace([np.inf, np.nan], None).to_dict("records"),
    }


def _efficiencies(
    study: ResponseHistoryStudy, train: pd.DataFrame, features: list[str], target: str
) -> pd.DataFrame:
    sources = [motion.source for motion in study.motions]
    places = pd.Index(study.labels["record"]).get_indexer(train["record"])
    others = {
        "magnitude": np.array([source.magnitude for source in sources])[places],
        "distance": np.log1p([source.distance / 1e3 for source in sources])[places],
        "scale_factor": np.log(train["scale_factor"].to_numpy()),
    }
    structures, recordings = (pd.factorize(train[name])[0] for name in ("structure", "recording"))
    rest = train[target].to_numpy(), structures, recordings, others
    return pd.DataFrame(measure_figures(train[name].to_numpy(), *rest) for name in features)


class RankStage(Stage[ResponseHistoryStudy, Rank]):
    name = "rank"
    table = Rank
    files = ("ranking.csv",)
    needs = ("capacity",)
    shared = ("seed", "fit", "record_metadata")

    def inputs(self, study: ResponseHistoryStudy, settings: Rank) -> dict[str, Any]:
        middle = middle_structures(study) if settings.designs == "middle" else None
        return super().inputs(study, settings) | {"ranked_structures": middle}

    def check(self, study: ResponseHistoryStudy, settings: Rank) -> None:
        held_out_recordings(study)
        if settings.designs == "middle" and not middle_structures(study):
            raise InputError(
                f'{study.job.name}: rank.designs: there are no middle frames. Use "all".'
            )

    def run(self, study: ResponseHistoryStudy, settings: Rank, context: Context) -> Outcome:
        return rank(study, settings, context)

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        def row(each: dict[str, Any]) -> str:
            gain = (
                ">999%"
                if each["gain_percent"] is None or each["gain_percent"] > 999
                else f"{each['gain_percent']:.0f}%"
            )
            scatter = "" if each["efficiency"] is None else f"{each['efficiency']:.2f}"
            cells = (
                "{rank:4}  {feature:20}{r2:6.2f}{re2:6.2f}{re2_held_out:10.2f}{gain:>8}{f_rank:8}"
            )
            return f"{cells.format(gain=gain, **each)}{scatter:>12}  {each['ties_with']}".rstrip()

        return [
            f"Measures ranked against {outcome['target']}, on {outcome['rows']:,} training cases:",
            "rank  measure                 R²   Re²  held out    gain  F-test  efficiency  "
            "ties with",
            *map(row, outcome["ranking"]),
            f"The best usual measures that do not tie: {', '.join(outcome['top'])}.",
        ]


STAGE = RankStage()
