"""The rank, formula and comparison stages. All keep away from the recordings of the test fold."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quakefit.base.errors import InputError, QuakefitError
from quakefit.base.files import write_json, write_text
from quakefit.base.seeds import derive_seed
from quakefit.base.splits import group_folds
from quakefit.base.tables.output import table_text
from quakefit.base.units import table_unit
from quakefit.campaigns.config.job import Comparison, FormulaTable, Rank, Structures
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.shaking_study import ShakingStudy
from quakefit.campaigns.workers import Workers
from quakefit.formulas.baselines.comparison import RUNS, compare_methods, spread
from quakefit.formulas.expression.parsing import parse_formula
from quakefit.formulas.expression.trees import inputs_of
from quakefit.formulas.ranking import rank_features, top_features
from quakefit.formulas.sample import FEWEST_GROUPS, Sample, checked_sample
from quakefit.formulas.study import found_formula
from quakefit.motions.measures import MEASURES
from quakefit.risk.measures import measure_figures
from quakefit.store.dataset import open_results
from quakefit.store.folder import CHECKPOINT
from quakefit.store.table import fitting_table, input_columns
from quakefit.store.variables import measure_variables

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


def measure_columns(papers: bool = False) -> list[str]:
    """The scaled measures: all, or the paper's 14."""
    scaled = {f"{key}_scaled" for key, measure in MEASURES.items() if measure.papers or not papers}
    return [column for column, name in input_columns(measure_variables()).items() if name in scaled]


def check_fitting(study: ShakingStudy) -> None:
    """Raise now what would otherwise come to light after the analyses."""
    job, inputs = study.job, input_columns(study.variables)
    if job.rank or job.formula or job.comparison:
        held_out_recordings(study)
    if job.fit.target not in study.demands:
        raise InputError(f"{job.name}: fit.target: choose from {', '.join(study.demands)}.")
    if job.rank and job.rank.designs == "middle" and not middle_structures(study):
        raise InputError(f'{job.name}: rank.designs: there are no middle frames. Use "all".')
    for key in ("features", "require", "increasing", "decreasing") if job.formula else ():
        for feature in getattr(job.formula, key) or []:
            if feature not in inputs:
                raise InputError(
                    f"{job.name}: formula.{key}: {feature!r} is not known. "
                    f"Choose from {', '.join(inputs)}."
                )
    with blamed_on(job, "formula.start"):
        _started_from(study, job.formula or FormulaTable())


def _started_from(study: ShakingStudy, settings: FormulaTable) -> list[str]:
    """The inputs of the formulas that the search starts from."""
    inputs = input_columns(study.variables)
    genes = [gene for text in settings.start for gene in parse_formula(text, inputs).genes]
    return sorted(set().union(*(inputs_of(gene.tree) for gene in genes)))


def held_out_recordings(study: ShakingStudy) -> list[str]:
    recordings, fit = np.unique(study.labels["recording"]), study.job.fit
    with blamed_on(study.job, "fit"):
        folds = min(fit.folds, len(recordings))
        if len(recordings) - -(-len(recordings) // folds) < FEWEST_GROUPS:
            raise InputError(
                f"{len(recordings)} recordings are too few to hold some out and fit to at least "
                f"{FEWEST_GROUPS}. Add records, or remove [rank] and [formula]."
            )
        if fit.test_fold > folds:
            raise InputError(f"test_fold must be from 1 to {folds}.")
    fold = group_folds(recordings, folds, derive_seed(study.job.seed, "test"))
    return recordings[fold == fit.test_fold - 1].tolist()


def middle_structures(study: ShakingStudy) -> list[str]:
    """The frames of every height that have the middle bay, yield stress and friction."""
    if not isinstance(table := study.job.structures, Structures):
        return []
    middle = [sorted(axis)[(len(axis) - 1) // 2] for axis in (table.bay, table.fy, table.friction)]
    frames = (design.frame for design in study.structures.designs)
    return [frame.name for frame in frames if [frame.bay, frame.fy, frame.friction] == middle]


def rank(study: ShakingStudy, settings: Rank, file: Path, workers: Workers) -> dict[str, Any]:
    columns = measure_columns(settings.measures == "paper")
    structures = middle_structures(study) if settings.designs == "middle" else None
    train, _, target = _split(study, file.parent, [*columns, "scale_factor"], structures)
    with workers.stage("rank", len(columns), count_tasks=True) as (executor, _):
        ranking = rank_features(
            train[columns],
            train[target],
            train["recording"],
            seed=derive_seed(study.job.seed, "rank"),
            by=settings.by,
            target_name=target,
            executor=executor,
        )
    ranking = ranking.join(_efficiencies(study, train, list(ranking["feature"]), target))
    write_text(file, table_text(ranking))
    return {
        "target": target,
        "rows": len(train),
        "structures": structures,
        "test_recordings": held_out_recordings(study),
        "top": top_features(ranking, settings.top),
        "ranking": ranking[_SHOWN].replace([np.inf, np.nan], None).to_dict("records"),
    }


def _efficiencies(
    study: ShakingStudy, train: pd.DataFrame, features: list[str], target: str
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


def formula(
    study: ShakingStudy,
    settings: FormulaTable,
    top: Sequence[str] | None,
    file: Path,
    workers: Workers,
) -> dict[str, Any]:
    train, test, target, recordings = _samples(study, settings, top, file.parent)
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


def comparison(
    study: ShakingStudy, asked: Comparison, top: Sequence[str] | None, file: Path, workers: Workers
) -> dict[str, Any]:
    settings, seed = study.job.formula or FormulaTable(), derive_seed(study.job.seed, "formula")
    train, test, target, _ = _samples(study, settings, top, file.parent)
    with workers.stage("comparison", RUNS * asked.seeds, count_tasks=True) as (executor, _):
        table = compare_methods(train, test, settings, asked.seeds, seed, target, executor)
    write_text(file, table_text(table))
    return {"seeds": asked.seeds, "methods": spread(table)}


def _samples(
    study: ShakingStudy, settings: FormulaTable, top: Sequence[str] | None, folder: Path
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
    train, test, target = _split(study, folder, columns)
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


def _split(
    study: ShakingStudy, folder: Path, columns: list[str], structures: list[str] | None = None
) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """The training rows, the test rows and the target's column."""
    results = open_results(folder)
    if structures:
        results = results.isel(structure=np.isin(study.labels["structure"], structures))
    table = fitting_table(results, study.job.fit.target, columns)
    held = table["recording"].isin(held_out_recordings(study))
    if table["recording"][~held].nunique() < FEWEST_GROUPS:
        raise QuakefitError(
            f"Too few cases finished for a fit: {len(table):,} of {results['status'].size:,}. "
            f"The responses are stored; see `quakefit status {folder}`."
        )
    return table[~held], table[held], table.columns[-1]
