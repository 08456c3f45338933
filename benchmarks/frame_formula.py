"""The frame study's formula against two baselines, over five folds of whole recordings.

    quakefit demo
    python benchmarks/frame_formula.py RESULT_FOLDER [--seeds 0 1 2 3 4]

Each fold repeats the ranking, the search and the baselines' fits without its own recordings.
"""

import argparse
import statistics
import time

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

import quakefit as qf
from formula_peers import DESIGN_COLUMNS
from quakefit.base.splits import group_folds
from quakefit.campaigns.stages.fitting import measure_columns
from quakefit.formulas.ranking import rank_features, top_features
from quakefit.formulas.scores import score
from quakefit.formulas.search.run import search_formula
from quakefit.formulas.settings import SearchSettings
from quakefit.store.table import fitting_table

FOLDS = 5
TARGET = "ln_peak_roof_drift"
MOST_COMPLEXITY = 60


def middle_rows(table: pd.DataFrame) -> np.ndarray:
    """Whether each row's frame has the middle bay, yield stress and friction."""
    axes = (table.bay_m, table.fy_MPa, table.friction)
    return np.all([axis == statistics.median_low(set(axis)) for axis in axes], axis=0)


def linear_fit(terms: np.ndarray, target: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Predictions for every row, from weights and an intercept fitted to the rows in `train`."""
    design = np.column_stack([terms, np.ones(len(terms))])
    return design @ np.linalg.lstsq(design[train], target[train])[0]


def power_law(table: pd.DataFrame, inputs: list[str], train: np.ndarray) -> np.ndarray:
    return linear_fit(np.log(table[inputs].to_numpy()), table[TARGET].to_numpy(), train)


def equation_7(table: pd.DataFrame, train: np.ndarray) -> np.ndarray:
    """The paper's Eq. 7 with every constant refitted, and one more that multiplies Sa(2T)."""
    target = table[TARGET].to_numpy()

    def predictions(ln_scales: np.ndarray) -> np.ndarray:
        first, second = np.exp(ln_scales)
        product = np.tanh(first * table.sa_t_scaled) * np.sqrt(table.fy_MPa)
        product *= second * table.sa_2t_scaled + table.aspect**2
        terms = np.column_stack([table.pgv_scaled, np.log(product)])
        return linear_fit(terms, target, train)

    fit = least_squares(lambda scales: (predictions(scales) - target)[train], np.log([2.0, 1.0]))
    return predictions(fit.x)


def compare(table: pd.DataFrame, seed: int, settings: SearchSettings) -> bool:
    """Print one five-fold comparison, and say whether the formula won it within the limit."""
    measures = measure_columns(papers=True)
    target = table[TARGET].to_numpy()
    folds = group_folds(table.recording, FOLDS, seed)
    held_out = {name: np.empty(len(table)) for name in ("formula", "Eq. 7", "power law")}
    complexities = []
    for fold in range(FOLDS):
        train = folds != fold
        rows, middle = table[train], table[train & middle_rows(table)]
        start = time.process_time()
        ranking = rank_features(middle[measures], middle[TARGET], middle.recording, seed=seed)
        inputs = [*top_features(ranking, 3), *DESIGN_COLUMNS]
        ranked = time.process_time()
        formula = search_formula(
            rows[inputs],
            rows[TARGET],
            rows.recording,
            settings=settings,
            seed=seed,
            target_name=TARGET,
        ).formula
        searched = time.process_time()
        held_out["formula"][~train] = formula.predict(table[~train])
        held_out["Eq. 7"][~train] = equation_7(table, train)[~train]
        held_out["power law"][~train] = power_law(table, inputs, train)[~train]
        complexities.append(formula.complexity)
        errors = (
            f"{name} {score(target[~train], values[~train])['rmse']:.4f}"
            for name, values in held_out.items()
        )
        print(
            f"seed {seed}, fold {fold + 1}: {', '.join(inputs[:3])}; "
            f"complexity {formula.complexity}; RMSE {', '.join(errors)}; "
            f"CPU {ranked - start:.1f} s ranking, {searched - ranked:.1f} s search\n"
            f"    {formula.text()}",
            flush=True,
        )
    pooled = {name: score(target, values) for name, values in held_out.items()}
    for name, figures in pooled.items():
        print(f"seed {seed}, pooled, {name:9}  RMSE {figures['rmse']:.4f}  R² {figures['r2']:.3f}")
    error = pooled.pop("formula")["rmse"]
    return max(complexities) <= MOST_COMPLEXITY and all(error < f["rmse"] for f in pooled.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", help="a finished result folder of `quakefit demo`")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5), help="one per repeat")
    options = parser.parse_args()
    table = fitting_table(qf.open_results(options.folder))
    print(f"{len(table)} rows from {table.recording.nunique()} recordings")
    wins = sum(compare(table, seed, SearchSettings()) for seed in options.seeds)
    print(
        f"Below both baselines, at a complexity of at most {MOST_COMPLEXITY}, "
        f"for {wins} of {len(options.seeds)} seeds"
    )


if __name__ == "__main__":
    main()
