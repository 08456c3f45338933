"""Forests against scikit-learn's, with the same settings, on one thread and simulated data.

    python benchmarks/trees.py [--rows 150 100000] [--trees 100]

Each package runs in a fresh process, so that its peak memory is its own. The default run takes two
minutes, most of it in scikit-learn.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from sklearn.ensemble import RandomForestRegressor

import quakefit as qf

COLUMNS, TARGETS, PREDICTED = 32, 8, 100_000


def simulated(rows, seed):
    """Smooth responses of unit variance, so that both forests weigh the targets alike."""
    mixing, random = (
        np.random.default_rng(0).normal(size=(12, TARGETS)),
        np.random.default_rng(seed),
    )
    x = random.uniform(size=(rows, COLUMNS))
    terms = np.hstack([np.sin(3 * x[:, :6]), x[:, 6:12] * x[:, 12:18]])
    y = terms @ mixing + 0.2 * random.normal(size=(rows, TARGETS))
    return x, y


def best_time(call, budget=2.0):
    """The least CPU time of as many calls as fit in the budget."""
    times = []
    while sum(times) < budget:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def measure(package, rows, trees, max_features):
    kind = qf.ClusteringForest if package == "quakefit" else RandomForestRegressor
    forest = kind(trees, max_features=max_features, min_samples_leaf=2, random_state=0)
    (x, y), (new, truth) = simulated(rows, 1), simulated(PREDICTED, 2)
    y, truth = y / y.std(axis=0), truth / y.std(axis=0)
    forest.fit(x[:50], y[:50]).predict(new[:2])  # compiles, or loads from the cache
    fit = best_time(lambda: forest.fit(x, y))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    one, many = best_time(lambda: forest.predict(new[:1])), best_time(lambda: forest.predict(new))
    error = np.sqrt(np.mean((forest.predict(new[:10_000]) - truth[:10_000]) ** 2))
    return 1000 * fit, 1000 * one, 1000 * many, megabytes, error


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[150, 100_000])
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--max-features", type=int, default=6)
    options = parser.parse_args()
    names = "fit, ms", "predict 1 row, ms", f"predict {PREDICTED:,}, ms", "peak MB", "test RMSE"
    for rows in options.rows:
        results = []
        for package in ("quakefit", "scikit-learn"):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                call = process.submit(measure, package, rows, options.trees, options.max_features)
                results.append(call.result())
        print(f"{f'{rows:,} × {COLUMNS}':24}{'quakefit':>14}{'scikit-learn':>14}{'ratio':>8}")
        for name, ours, other in zip(names, *results, strict=True):
            print(f"{name:24}{ours:14,.3f}{other:14,.3f}{other / ours:8.2f}", flush=True)


if __name__ == "__main__":
    main()
