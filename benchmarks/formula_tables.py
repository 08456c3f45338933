"""The default formula against a power law on two tables of tests, over folds of whole programmes.

    python benchmarks/formula_tables.py DATA [FIRST_SEED]

Each seed draws the five folds and seeds the searches. Each fold repeats the whole default study,
with its own cross-validation, without the programmes that then score it.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from quakefit.base.splits import group_folds
from quakefit.formulas.evidence import within_domain
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.sample import Sample, checked_sample
from quakefit.formulas.settings import StudySettings
from quakefit.formulas.study import found_formula

FOLDS, SEEDS = 5, 5
# For each table: the target, the sizes and strengths with which it must not fall, and other inputs.
TABLES = {
    "tables/punching.csv": ("V_kN", "d_mm u0_mm fc_MPa", "rho_pct round"),
    "walls/peaks.csv": (
        "measured_peak_kN",
        "tw_mm lw_mm be_b_mm be_d_mm fc_MPa be_fy_MPa web_v_fy_MPa web_h_fy_MPa",
        "hw_mm shear_span_ratio axial_load_kN rho_be_long_pct rho_web_v_pct rho_web_h_pct",
    ),
}


def power_law(whole: Sample, held: np.ndarray) -> np.ndarray:
    """Least squares on the logarithms. An input that is ever zero enters as it is."""
    terms = [np.log(x) if x.min() > 0 else x for x in whole.columns.values()]
    design = np.column_stack([*terms, np.ones(len(held))])
    return design[held] @ np.linalg.lstsq(design[~held], whole.target[~held])[0]


def wrong_way(formula: Formula, train: Sample, names: list[str]) -> list[str]:
    """The inputs with which it falls anywhere, as each sweeps its range from each training row."""
    wrong = []
    for name in names:
        grid = np.linspace(train.columns[name].min(), train.columns[name].max(), 40)
        curves = [formula.predict(train.columns | {name: value}) for value in grid]
        if (np.diff(curves, axis=0) < -1e-9).any():
            wrong.append(name)
    return wrong


def main(data: Path, first_seed: int) -> None:
    for file, (target, rising, others) in TABLES.items():
        table = pd.read_csv(data / file)
        features = table[[*rising.split(), *others.split()]]
        whole = checked_sample(features, np.log(table[target]), table["programme"])
        for seed in range(first_seed, first_seed + SEEDS):
            folds, wrong = group_folds(table["programme"], FOLDS, seed), []
            predicted = np.empty((2, len(table)))
            for fold in range(FOLDS):
                held = folds == fold
                train = whole.rows(~held)
                formula = found_formula(train, None, StudySettings(), seed, f"ln_{target}")
                ours = formula.predict(within_domain(whole.rows(held), train).columns)
                predicted[:, held] = ours, power_law(whole, held)
                wrong += wrong_way(formula, train, rising.split())
            error, rival = np.sqrt(np.square(predicted - whole.target).mean(axis=1))
            print(
                f"{file}, seed {seed}: RMSE {error:.3f}, power law {rival:.3f} "
                f"({error / rival - 1:+.1%}); wrong-way trends: {', '.join(wrong) or 'none'}\n"
                f"    {formula.text()}",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0)
