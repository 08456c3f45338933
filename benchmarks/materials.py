"""Every uniaxial material against OpenSees, with random parameters and histories to failure.

    python benchmarks/materials.py [--specimens 100] [NAME...]

Each specimen takes two histories: growing cycles in 4,000 fine steps, and 2,000 coarse steps with
many small reversals. Stress errors are shares of the history's largest stress. The energy error is
the largest at any time, as a share of the most work done.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from quakefit.mechanics.materials import LAWS
from quakefit.mechanics.opensees.solver import in_child

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.specimens import case
from support.uniaxial import agreement, built, in_opensees, in_quakefit

POINTS = {"cycles": 4000, "shaking": 2000}


def compare(name: str, specimens: int) -> None:
    keys = [(seed, history) for seed in range(specimens) for history in POINTS]
    cases = [case(name, seed, history, POINTS[history]) for seed, history in keys]
    expected = in_child(in_opensees, cases)[0]
    within, stress, energy, tangents = np.transpose(
        [
            agreement(strains, in_quakefit(built(commands), strains), theirs)
            for (commands, strains), theirs in zip(cases, expected, strict=True)
        ]
    )
    missed = np.flatnonzero(~((within >= 0.99) & (energy <= 0.01)))
    print(
        f"{name:20}{len(keys) - len(missed):>5} of {len(keys):<5}{within.mean():>10.3%}"
        f"{stress.max():>10.1e}{energy.max():>10.1e}{tangents.mean():>10.2%}",
        *(keys[index] for index in missed[:6]),
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[law.name for law in LAWS])
    parser.add_argument("--specimens", type=int, default=100)
    options = parser.parse_args()
    print(f"{'':20}{'histories':>14}{'points':>10}{'worst':>10}{'worst':>10}{'same':>10}")
    print(f"{'':20}{'that pass':>14}{'within 1%':>10}{'stress':>10}{'energy':>10}{'tangent':>10}")
    for name in options.names:
        compare(name, options.specimens)
