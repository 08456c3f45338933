"""Fit the wall model that comes with quakefit.

    python tools/fit_wall_model.py DATA

DATA is a folder with specimens.csv, backbones.csv and peaks.csv, which are not distributed with
quakefit. The model holds coefficients and summary statistics, and no row of them.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from quakefit.walls.capacity.model import CurveModel, fit_curves
from quakefit.walls.capacity.settings import CurveSettings
from quakefit.walls.capacity.training import read_training

MODEL = Path(__file__).parents[1] / "engine/quakefit/walls/data/wall_model.json"
SETTINGS = CurveSettings(trees=0)
# These walls' "forces" are base moments in kN·m: over the shear span, they suit the sections.
MOMENTS = range(82, 88)
SOURCES = (
    "{walls} laboratory tests in {groups} programmes. {curves} rectangular walls with curves were "
    "collected by S. Tahaei Yaghoubi (github.com/SiamakTY/ML-for-Equivalent-Damping-Ratio). The "
    "other peak forces, and the failure modes, were collected by Mehmet Tan (github.com/mt-tan/"
    "ML-Based-Framework-for-Failure-Forecast-and-Shear-Strength-Estimation-of-Conventional-RC-"
    "Shear-Walls). Both cite the experimenters. Programmes and overlaps are model-labelled."
)


def tested_walls(data: Path, corrected: bool = True):
    """The specimens of both collections, and each one's envelope or peak force."""
    specimens, curves = pd.read_csv(data / "specimens.csv"), pd.read_csv(data / "backbones.csv")
    if corrected:
        spans = (specimens.shear_span_ratio * specimens.lw_mm / 1e3).set_axis(specimens.id)
        curves["force_kN"] /= curves.id.map(spans).where(curves.id.isin(MOMENTS), 1)
    return read_training(specimens, curves, [data / "peaks.csv"])


def wall_model(data: Path) -> CurveModel:
    specimens, measured = tested_walls(data)
    curves = sum(not np.isscalar(test) for test in measured)
    credit = SOURCES.format(walls=len(specimens), groups=len(set(specimens.groups)), curves=curves)
    model = fit_curves(specimens, measured, SETTINGS, seed=0).without_rows(credit)
    return replace(model, held_out={name: round(v, 4) for name, v in model.held_out.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    fitted = wall_model(parser.parse_args().data)
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in fitted.to_dict().items())
    MODEL.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(fitted.text())
