"""A public four-storey moment frame, from its Tcl script to FEMA P695's ACMR, with no audit.

python benchmarks/collapse.py CORPUS [--workers 2] [--keep FOLDER]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from corpus import MODELS

JOB = """
[structures]
kind = "opensees"
script = {}
units = {}
floors = {}
[[records]]
suite = "p695-far"
[analysis]
audit = 0
[ida]
[p695]
system = "steel moment frame"
response_modification = 8
"""


def main(corpus, workers, folder):
    entry = MODELS["SMF4B"]
    keys = str(entry.script(corpus)), entry.units, entry.floors
    (job := folder / "smf4b.toml").write_text(JOB.format(*map(json.dumps, keys)))
    command = [sys.executable, "-m", "quakefit", "run", job, "--workers", str(workers), "--quiet"]
    start = time.perf_counter()
    subprocess.run(command, check=True)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(f"{time.perf_counter() - start:.0f} s with {workers} workers, and {cpu:.0f} s of CPU")
    table = pd.read_csv(folder / "smf4b-results" / "ida.csv")
    collapse, count = table["collapse_intensity_g"], table["analyses"].sum()
    print(f"The widest bracket is {(collapse / table['standing_intensity_g']).max() - 1:.2%}")
    grid = np.ceil(collapse / (0.02 * collapse.min())).sum()
    print(
        f"{count} analyses: {count / grid:.0%} of one even grid that resolves 2% for every record, "
        f"and {count / (50 * len(table)):.0%} of a grid of 50 steps made to fit each record"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--keep", type=Path)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(asked.corpus, asked.workers, asked.keep or Path(scratch))
