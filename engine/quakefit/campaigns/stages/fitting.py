"""What the rank, formula and comparison stages share: the cases, less those of the test fold."""

from pathlib import Path

import numpy as np
import pandas as pd

from quakefit.base.errors import InputError, QuakefitError
from quakefit.base.seeds import derive_seed
from quakefit.base.splits import group_folds
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.formulas.sample import FEWEST_GROUPS
from quakefit.motions.measures import MEASURES
from quakefit.store.dataset import open_results
from quakefit.store.table import fitting_table, input_columns
from quakefit.store.variables import measure_variables


def measure_columns(papers: bool = False) -> list[str]:
    """The scaled measures: all, or the paper's 14."""
    scaled = {f"{key}_scaled" for key, measure in MEASURES.items() if measure.papers or not papers}
    return [column for column, name in input_columns(measure_variables()).items() if name in scaled]


def held_out_recordings(study: ResponseHistoryStudy) -> list[str]:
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


def split_cases(
    study: ResponseHistoryStudy,
    folder: Path,
    columns: list[str],
    structures: list[str] | None = None,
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
