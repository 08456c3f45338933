"""The paper's bootstrap, 100 refits of 100 trees, against the same loop in scikit-learn.

    quakefit demo walls
    python benchmarks/refits.py walls-results [--workers 2]

Both run on the same Dask workers, warmed up, and predict the test walls.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from quakefit.cluster.clients import local_client
from quakefit.cluster.executor import DaskExecutor
from quakefit.trees.tree.growing import columns_to_draw
from quakefit.walls.capacity.model import held_out_rows
from quakefit.walls.capacity.paper_method import fit_paper
from quakefit.walls.capacity.settings import CurveSettings
from quakefit.walls.histories import read_envelopes
from quakefit.walls.specimens import read_specimens

REFITS = 100


def scikit_learn_refits(shared, seeds):
    x, y, new = shared
    predictions = []
    for seed in seeds:
        rows = np.random.default_rng(seed).integers(len(x), size=len(x))
        drawn = columns_to_draw("log2", x.shape[1])
        forest = RandomForestRegressor(
            100, max_features=drawn, min_samples_leaf=2, random_state=seed
        )
        predictions.append(forest.fit(x[rows], y[rows]).predict(new))
    return predictions


def best_time(call):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    table = read_specimens(options.folder / "database.csv", "id")
    specimens, envelopes = read_envelopes(options.folder / "database_curves.csv", table)
    held = held_out_rows(specimens.groups, 0.3, 0)
    train, test = specimens.rows(~held), specimens.rows(held)
    known = [envelopes[i] for i in np.flatnonzero(~held)]
    tasks = [range(first, first + 10) for first in range(0, REFITS, 10)]
    with local_client(options.workers) as client, DaskExecutor(client, "refits") as executor:
        # scikit-learn clusters on whatever it predicts, so it is given the same columns as targets.
        for tree in ("targets", "conventional"):
            model = fit_paper(train, known, CurveSettings(method="paper", tree=tree), 0)
            y = np.hstack([model.y, train.x]) if tree == "conventional" else model.y
            y = y[:, np.ptp(y, axis=0) > 0]
            shared = train.x, y / y.std(axis=0), test.x
            ours = best_time(lambda model=model: model.refitted(test, executor))
            other = best_time(lambda s=shared: executor.map(scikit_learn_refits, s, tasks))
            print(
                f"{tree:13} quakefit {ours:.3f} s, scikit-learn {other:.2f} s: {other / ours:.1f}×"
            )


if __name__ == "__main__":
    main()
