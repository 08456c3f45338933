"""The bundled wall model's method, with whole programmes held out.

    python benchmarks/wall_curves.py DATA [--assignments 5] [--uncorrected]

DATA is as for tools/fit_wall_model.py. Every wall is predicted by a fit to the other four of five
folds of programmes, and the figures pool several assignments of the programmes to the folds.
"""

import argparse
import hashlib
import resource
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier

from quakefit.base.splits import group_folds
from quakefit.walls.capacity.model import fit_curves
from quakefit.walls.capacity.prediction import errors, peak_of

TOOL = runpy.run_path(str(Path(__file__).parents[1] / "tools/fit_wall_model.py"))
FOLDS = 5
SQUAT = 1.5  # a shear span ratio under this
ONE_WALL = (
    "tw_mm,lw_mm,hw_mm,fc_MPa,axial_load_kN,be_d_mm,rho_be_long_pct,be_fy_MPa,rho_web_v_pct,"
    "rho_web_h_pct\n200,2000,6000,35,700,300,1.5,500,0.3,0.3\n"
)


def in_view(programme: str) -> bool:
    """The three fifths of the programmes on which the method's form was chosen."""
    return hashlib.sha256(programme.encode()).digest()[0] < 154


def held_out(specimens, measured, raw, seed):
    """A row for each wall, with its errors and those of scikit-learn's learners."""
    folds, modes, parts = group_folds(specimens.groups, FOLDS, seed), specimens.failure_modes, []
    peaks = np.array(list(map(peak_of, measured)))
    for test in (folds == fold for fold in range(FOLDS)):
        known = [measured[i] for i in np.flatnonzero(~test)]
        model = fit_curves(specimens.rows(~test), known, TOOL["SETTINGS"], seed)
        predicted = model.predicted(specimens.rows(test))
        tests = [measured[i] for i in np.flatnonzero(test)]
        table = pd.DataFrame(map(errors, predicted.predictions, tests), np.flatnonzero(test))
        table["bias"] = [p.positive.curve.peak for p in predicted.predictions] / peaks[test] - 1
        table["flagged"] = list(map(bool, predicted.outside))

        labelled = ~test & (modes != "")
        forest = RandomForestClassifier(random_state=seed).fit(raw[labelled], modes[labelled])
        unknown = np.where(modes[test] == "", np.nan, 0)
        table["mode"] = (predicted.strengths["failure_mode"] == modes[test]) + unknown
        table["forest_mode"] = (forest.predict(raw[test]) == modes[test]) + unknown
        table["probability"] = predicted.strengths["failure_probability"] + unknown
        described = model.method.features(specimens)
        boosted = HistGradientBoostingRegressor("absolute_error", max_iter=60, max_depth=3)
        boosted.fit(described.x[~test], np.log(peaks / described.force)[~test])
        force = described.force[test] * np.exp(boosted.predict(described.x[test]))
        parts.append(table.assign(boosted_error=abs(force / peaks[test] - 1)))
    return pd.concat(parts)


def figures(table):
    flagged = table.flagged.to_numpy()
    return {
        "peak error": table.peak_error.median(),
        "  boosted trees on the mechanics": table.boosted_error.median(),
        "peak bias": table.bias.median(),
        "curve error": table.curve_error.median(),
        "ultimate displacement error": table.ultimate_error.median(),
        "band holds": table.coverage.mean(),
        "band width": table.band_width.median(),
        "flagged": flagged.mean(),
        "  their peak error": table.peak_error[flagged].median(),
        "  the others'": table.peak_error[~flagged].median(),
        "failure mode right": table["mode"].mean(),
        "  its mean probability": table.probability.mean(),
        "  scikit-learn's forest": table.forest_mode.mean(),
    }


def command_seconds():
    """The least wall time and CPU time of three runs, after one to warm up."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "wall.csv").write_text(ONE_WALL)
        command, runs = [sys.executable, "-m", "quakefit", "curves", "predict", path], []
        for _ in range(4):
            start = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            subprocess.run(command, check=True, capture_output=True)
            end = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            runs.append(np.subtract(end, start))
    return np.min(runs[1:], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--assignments", type=int, default=5)
    parser.add_argument("--uncorrected", action="store_true", help="take six moments as forces")
    options = parser.parse_args()
    specimens, measured = TOOL["tested_walls"](options.data, not options.uncorrected)
    peaks = pd.read_csv(options.data / "peaks.csv").set_index("id")
    columns = pd.DataFrame(specimens.named)
    raw = columns[[name for name in columns if name in peaks]]
    walls = pd.DataFrame(
        {
            "shape": peaks.section_shape.reindex(specimens.ids).fillna("rectangular").to_numpy(),
            "span": np.where(columns.shear_span_ratio < SQUAT, "squat", "slender"),
            "in_view": list(map(in_view, specimens.groups)),
            "has_curve": [not np.isscalar(test) for test in measured],
        }
    )
    runs = [held_out(specimens, measured, raw, seed) for seed in range(options.assignments)]
    table = pd.concat(runs).join(walls)
    overall = {
        "all": table,
        "in view": table[table.in_view],
        "not in view": table[~table.in_view],
        "with curves": table[table.has_curve],
    }
    by_shape = dict(iter(table.groupby("shape")))
    by_span = {" ".join(key): part for key, part in table.groupby(["span", "shape"])}
    print(f"{len(specimens)} walls in {len(set(specimens.groups))} programmes; figures in %")
    for parts in (overall | by_shape, by_span):
        shown = 100 * pd.DataFrame({name: figures(part) for name, part in parts.items()})
        shown.loc["walls"] = [part.index.nunique() for part in parts.values()]
        print(shown.round(1).to_string(), end="\n\n")
    print("One wall from the command line: {:.2f} s, or {:.2f} s of CPU".format(*command_seconds()))


if __name__ == "__main__":
    main()
