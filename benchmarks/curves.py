"""Capacity curves of tested members, with whole programmes held out.

    python benchmarks/curves.py SPECIMENS CURVES [--assignments 3]

Each figure is the median over the specimens (the mean, for coverage), and then the mean over fixed
assignments of the programmes to five folds.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from quakefit.base.splits import group_folds
from quakefit.walls.capacity.model import fit_curves
from quakefit.walls.capacity.prediction import Banded, Prediction, scores
from quakefit.walls.capacity.settings import CurveSettings
from quakefit.walls.curve import Curve
from quakefit.walls.histories import read_envelopes
from quakefit.walls.specimens import read_specimens

FOLDS = 5
SHARES = np.linspace(0, 1, 21)


def quakefit(method):
    def predict(train, envelopes, test, seed):
        model = fit_curves(train, envelopes, CurveSettings(method=method), seed)
        return model.predicted(test).predictions

    return predict


def scikit_learn(logarithms):
    """A forest on each curve's end, and its forces at twenty even steps to the end."""
    there, back = (np.log1p, np.expm1) if logarithms else (np.asarray, np.asarray)

    def predict(train, envelopes, test, seed):
        y = [np.mean([[c.end, *c.at(SHARES[1:] * c.end)] for c in e.curves], 0) for e in envelopes]
        y = there(y)
        forest = RandomForestRegressor(100, max_features=1 / 3, random_state=seed)
        values = back(forest.fit(train.x, y / y.std(axis=0)).predict(test.x) * y.std(axis=0))
        curves = (Curve(SHARES * end, np.append(0, force)) for end, *force in values)
        return [Prediction(Banded(curve, curve.force, curve.force)) for curve in curves]

    return predict


def even_coverage(predictions, envelopes):
    """As `coverage`, but at even steps along each measured curve, and not at its corners."""
    inside, widths = [], []
    for prediction, envelope in zip(predictions, envelopes, strict=True):
        curve = envelope.curves[0]
        disp = SHARES[1:] * curve.end
        lower, upper = prediction.positive.bounds(disp)
        inside.append(np.mean((lower <= curve.at(disp)) & (curve.at(disp) <= upper)))
        widths.append(np.median(upper - lower) / curve.peak)
    return {"even_width": np.median(widths), "even_coverage": np.mean(inside)}


def cross_validate(predict, specimens, envelopes, seed):
    folds, predictions = group_folds(specimens.groups, FOLDS, seed), {}
    for held in (folds == fold for fold in range(FOLDS)):
        known = [envelopes[i] for i in np.flatnonzero(~held)]
        found = predict(specimens.rows(~held), known, specimens.rows(held), seed)
        predictions |= dict(zip(np.flatnonzero(held), found, strict=True))
    ordered = [predictions[i] for i in range(len(specimens))]
    return scores(ordered, envelopes) | even_coverage(ordered, envelopes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("specimens")
    parser.add_argument("curves")
    parser.add_argument("--assignments", type=int, default=3)
    options = parser.parse_args()
    table = read_specimens(options.specimens, "programme")
    specimens, envelopes = read_envelopes(options.curves, table, skip=True)
    print(f"{len(specimens)} specimens in {len(set(specimens.groups))} programmes; figures in %")
    methods = {
        "default": quakefit("mechanics"),
        "paper": quakefit("paper"),
        "scikit-learn": scikit_learn(logarithms=False),
        "scikit-learn, logs": scikit_learn(logarithms=True),
    }
    seeds = range(options.assignments)
    rows = {
        name: pd.DataFrame([cross_validate(method, specimens, envelopes, s) for s in seeds]).mean()
        for name, method in methods.items()
    }
    print((100 * pd.DataFrame(rows).T).round(1).to_string())


if __name__ == "__main__":
    main()
