"""The demo's three formulas, over five folds of whole recordings and on the SAC motions.

    quakefit demo -o RESULTS
    python benchmarks/frame_formula.py RESULTS DATA

On a copy of the results, each fold repeats the learning of the measures, the ranking and the
searches without its own recordings.
"""

import argparse
import json
import shutil
import tempfile
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

import quakefit as qf
from quakefit.campaigns.config.templates import template_path
from quakefit.campaigns.stages.formula import SEARCHES
from quakefit.formulas.expression.formula import Formula
from quakefit.store.table import fitting_table

FOLDS = 5
TARGET = "ln_peak_roof_drift"


def rmse(errors: pd.Series) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def equation_7(table: pd.DataFrame, train: np.ndarray) -> np.ndarray:
    """The paper's Eq. 7 with every constant refitted, and one more that multiplies Sa(2T)."""
    target = table[TARGET].to_numpy()

    def predictions(ln_scales: np.ndarray) -> np.ndarray:
        first, second = np.exp(ln_scales)
        product = np.tanh(first * table.sa_t_scaled) * np.sqrt(table.fy_MPa)
        product *= second * table.sa_2t_scaled + table.aspect**2
        design = np.column_stack([table.pgv_scaled, np.log(product), np.ones(len(table))])
        return design @ np.linalg.lstsq(design[train], target[train])[0]

    fit = least_squares(lambda scales: (predictions(scales) - target)[train], np.log([2.0, 1.0]))
    return predictions(fit.x)


def held_out_cases(formula: Formula, table: pd.DataFrame) -> pd.DataFrame:
    cases = table[table.recording.isin(formula.evidence["test_recordings"])]
    low, high = formula.interval(predicted := formula.predict(cases))
    observed = cases[TARGET]
    inside = (low < observed) & (observed < high)
    columns = {"predicted": predicted, "error": predicted - observed, "inside": inside}
    return pd.DataFrame(columns | {"terms": len(formula.genes)})


def over_folds(job: dict, folder: Path, workers: int) -> None:
    held, papers = {key: [] for key in SEARCHES}, []
    for fold in range(1, FOLDS + 1):
        qf.run(
            job | {"fit": {"test_fold": fold}},
            folder,
            workers=workers,
            report=False,
            progress=False,
        )
        table = fitting_table(qf.open_results(folder))
        for key, search in SEARCHES.items():
            formula = qf.load_model(folder / search.file)
            held[key].append(held_out_cases(formula, table))
            print(f"fold {fold}, {rmse(held[key][-1].error):.3f}: {formula.text()}", flush=True)
        train = ~table.recording.isin(formula.evidence["test_recordings"]).to_numpy()
        papers.append((equation_7(table, train) - table[TARGET])[~train])
    for key, parts in held.items():
        cases = pd.concat(parts)
        shares = cases.groupby(pd.qcut(cases.predicted, 5), observed=True).inside.mean()
        print(
            f"{key}: RMSE {rmse(cases.error):.3f} with at most {cases.terms.max()} terms; "
            f"by fifths, 95% intervals hold {', '.join(f'{share:.1%}' for share in shares)}"
        )
    print(f"Eq. 7, refitted: RMSE {rmse(pd.concat(papers)):.3f}", flush=True)


def on_sac(job: dict, results: Path, data: Path, folder: Path, workers: int) -> None:
    """The formulas as they stand, with the measures as the demo learned them."""
    manifest = pd.read_csv(data / "records" / "manifest.csv")
    motions = manifest[manifest.iloc[:, 0].str.startswith("sac_la/")]
    records = [
        {
            "files": str(data / "records" / file),
            "dt": f"{dt} s",
            "units": "cm/s2",
            "scale": [0.5, 0.6],
        }
        for file, dt in motions.iloc[:, [0, 4]].itertuples(index=False)
    ]
    learned = json.loads((results / "summary.json").read_text("utf-8"))["capacity"]
    learned.pop("learned")
    kept = {key: job[key] for key in ("seed", "structures", "analysis")}
    qf.run(
        kept | {"records": records, "capacity": learned},
        folder,
        workers=workers,
        report=False,
        progress=False,
    )
    table = fitting_table(qf.open_results(folder))
    for key, search in SEARCHES.items():
        errors = qf.load_model(results / search.file).predict(table) - table[TARGET]
        print(
            f"{key}, on {len(table):,} cases of {len(motions)} SAC motions: RMSE {rmse(errors):.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path, help="a finished result folder of `quakefit demo`")
    parser.add_argument("data", type=Path, help="the reference data")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    job = tomllib.loads(template_path("frames").read_text("utf-8"))
    job["analysis"]["audit"] = 0
    with tempfile.TemporaryDirectory() as scratch:
        on_sac(job, options.results, options.data.resolve(), Path(scratch, "sac"), options.workers)
        over_folds(job, shutil.copytree(options.results, Path(scratch, "folds")), options.workers)


if __name__ == "__main__":
    main()
