"""Classification forests against scikit-learn's, each with its defaults, on one thread.

    python benchmarks/classifiers.py [--rows 20000] [--walls peaks.csv]

Accuracy is the mean over two repeats of three folds. The tables come with scikit-learn, but for
the simulated one and the walls, whose folds are of whole programmes.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import time

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier

import quakefit as qf
from quakefit.base.splits import group_folds


def tables(rows, walls):
    for name in ("wine", "breast_cancer", "digits"):
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield name, x, y, np.arange(len(y)), 6
    if walls:
        table = pd.read_csv(walls).dropna(subset="measured_failure_mode")
        x = table.loc[:, "tw_mm":"rho_sh_pct"].fillna(0).to_numpy()
        yield "walls", x, table.measured_failure_mode.to_numpy(str), table.programme, 6
    x, y = datasets.make_classification(rows, 32, n_informative=12, n_classes=4, random_state=0)
    yield "simulated", x, y, np.arange(rows), 1


def measure(kind, x, y, groups, runs):
    """Accuracy in percent, and the CPU milliseconds of a fit and of predicting a third."""
    found = []
    for run in range(runs):
        test = group_folds(groups, 3, run // 3) == run % 3
        start = time.process_time()
        forest = kind(random_state=run).fit(x[~test], y[~test])
        fitted = time.process_time()
        right = forest.predict(x[test]) == y[test]
        found.append(
            [100 * right.mean(), 1e3 * (fitted - start), 1e3 * (time.process_time() - fitted)]
        )
    return np.mean(found, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--walls")
    options = parser.parse_args()
    kinds, figures = (qf.ClusteringForestClassifier, RandomForestClassifier), {}
    for kind in kinds:  # compiles, or loads from the cache
        kind(2).fit([[0.0], [1.0]], [0, 1]).predict([[0.0]])
    for name, *data in tables(options.rows, options.walls):
        ours, theirs = (measure(kind, *data) for kind in kinds)
        figures[name] = [len(data[0]), ours[0], theirs[0], ours[1], *theirs[1:] / ours[1:]]
    names = "rows", "accuracy", "scikit-learn's", "fit, ms", "fit ratio", "predict ratio"
    print(pd.DataFrame(figures, names).T.round(1).to_string())


if __name__ == "__main__":
    main()
