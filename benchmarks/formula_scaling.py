"""The formula search on two workers against one, and on long tables of simulated rows.

python benchmarks/formula_scaling.py
"""

import resource
import subprocess
import sys
import time

import numpy as np
import pandas as pd

from quakefit.base.executor import Executor, Threads
from quakefit.cluster.clients import local_client
from quakefit.cluster.executor import DaskExecutor
from quakefit.formulas.sample import Sample, checked_sample
from quakefit.formulas.settings import StudySettings
from quakefit.formulas.study import found_formula


def simulated(rows: int) -> Sample:
    random = np.random.default_rng(0)
    x = pd.DataFrame(random.uniform(0.2, 3, (rows, 7)), columns=list("abcdefg"))
    y = x.a + np.log(np.tanh(2 * x.b) * (x.c + x.d**2)) + random.normal(0, 0.3, rows)
    return checked_sample(x, y, None)


def seconds(sample: Sample, executor: Executor | None = None) -> tuple[float, float]:
    """Until the islands' last generation, and until the front is fitted and has its evidence."""
    found_formula(simulated(100), None, StudySettings(generations=2), 0, "y", executor)
    marks = [time.perf_counter()]
    found_formula(
        sample, None, StudySettings(), 0, "y", executor, lambda _: marks.append(time.perf_counter())
    )
    return marks[-1] - marks[0], time.perf_counter() - marks[0]


def compare(name: str, one: Executor, two: Executor) -> None:
    """In turns, so that a busy spell of the machine falls on both."""
    sample = simulated(10_000)
    times = np.median([[seconds(sample, executor) for executor in (one, two)] for _ in range(9)], 0)
    for part, (alone, both) in zip(("islands", "whole search"), times.T, strict=True):
        print(f"{name}, {part}: one {alone:.2f} s, two {both:.2f} s: {alone / both:.2f}×")


if __name__ == "__main__" and sys.argv[1:]:
    took = seconds(simulated(rows := int(sys.argv[1])))[1]
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{rows:,} rows: {took:.1f} s, {memory:.0f} MB")
elif __name__ == "__main__":
    # First, because a child's peak memory starts from its parent's.
    for rows in (10_000, 100_000, 1_000_000):
        subprocess.run([sys.executable, __file__, str(rows)], check=True)
    compare("Threads", Threads(1), Threads(2))
    with local_client(1) as first, local_client(2) as second:
        compare("Dask workers", DaskExecutor(first, "formula"), DaskExecutor(second, "formula"))
