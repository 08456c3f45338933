"""Whether pelicun and OpenQuake can use the exports. Each peer needs an environment of its own.

python benchmarks/exports.py --pelicun ENV/bin/python --openquake ENV/bin/python
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import lognorm

LEVELS = ["0.2 g", "0.4 g", "0.8 g", "1.5 g", "2.5 g", "4 g"]
JOB = {
    "structures": {
        "kind": "shear",
        "storeys": 3,
        "storey_height": "3.5 m",
        "floor_weight": "2500 kN",
        "period": "0.6 s",
        "strength": 0.3,
    },
    "records": [{"suite": "p695-far", "scale": {"measure": "Sa(0.6 s)", "level": LEVELS}}],
    "analysis": {"audit": 0},
    "fragility": {"limits": {"slight": 0.007, "moderate": 0.015, "extensive": 0.04}},
    "risk": {"loss_ratios": {"slight": 0.05, "moderate": 0.2, "extensive": 0.6}},
}
# A component for each demand: its type, unit, median capacity, location and column.
COMPONENTS = {
    "wall": ("Peak Interstory Drift Ratio", "unitless", 0.012, 2, "PID-2"),
    "roof": ("Peak Roof Drift Ratio", "unitless", 0.01, 1, "PRD-1"),
    "lean": ("Residual Interstory Drift Ratio", "unitless", 0.003, 1, "RID-1"),
    "ceiling": ("Peak Floor Acceleration", "g", 0.5, 3, "PFA-2"),  # pelicun takes the floor below
}
BETA, SAMPLES = 0.4, 20_000


def export(folder):
    import quakefit as qf

    qf.run(JOB, folder / "results", workers=1, report=False, progress=False)
    command = [sys.executable, "-m", "quakefit", "export", folder / "results", "--as"]
    subprocess.run([*command, "pelicun", "--directions", "2", "-o", folder], check=True)
    for kind in ("fragility", "vulnerability"):
        (folder / f"{kind}.xml").write_bytes(subprocess.check_output([*command, f"nrml-{kind}"]))


def pelicun(folder):
    """Its share of damaged components, beside the mean of their fragility over the demands."""
    from pelicun.assessment import Assessment

    assessment = Assessment({"PrintLog": False, "Seed": 1})
    assessment.demand.load_sample(str(folder / "demands_3.csv"))
    assessment.demand.calibrate_model({"ALL": {"DistributionFamily": "empirical"}})
    assessment.demand.generate_sample({"SampleSize": SAMPLES, "PreserveRawOrder": False})
    assessment.stories = 3
    quantities = {
        name: {"Units": "ea", "Location": str(row[3]), "Direction": "1,2", "Theta_0": "1"}
        for name, row in COMPONENTS.items()
    }
    assessment.asset.load_cmp_model({"marginals": pd.DataFrame(quantities).T})
    assessment.asset.generate_cmp_sample()
    fragilities = {
        name: {"Incomplete": 0, "Demand-Type": kind, "Demand-Unit": unit, "Demand-Offset": 0}
        | {"Demand-Directional": 1, "LS1-Family": "lognormal"}
        | {"LS1-Theta_0": median, "LS1-Theta_1": BETA}
        for name, (kind, unit, median, *_) in COMPONENTS.items()
    }
    pd.DataFrame(fragilities).T.to_csv(folder / "components.csv")
    assessment.damage.load_model_parameters([str(folder / "components.csv")], set(COMPONENTS))
    assessment.damage.calculate()
    damage = assessment.damage.ds_model.sample.mean()
    demands = pd.read_csv(folder / "demands_3.csv", index_col=0, skiprows=[1])
    for name, (_, _, median, location, column) in COMPONENTS.items():
        for direction in "12":
            expected = lognorm.cdf(demands[f"1-{column}-{direction}"], BETA, 0, median).mean()
            found = damage[name, str(location), direction, "0", "1"]
            print(f"pelicun, {column}-{direction}: {found:.3f} damaged; expected {expected:.3f}")
            assert abs(found - expected) < 0.015


def openquake(folder):
    from openquake.hazardlib import nrml
    from openquake.risklib import read_nrml

    read_nrml.update_validators()
    curves, x = pd.read_csv(folder / "results/fragility.csv"), np.geomspace(0.05, 6, 200)
    exact = np.array([lognorm.cdf(x, row.beta, 0, row.median) for row in curves.itertuples()])
    model = nrml.to_python(str(folder / "fragility.xml"))
    ((key, functions),) = model.items()
    found = [function(x) for function in functions.build(model.limitStates, 20, 1)]
    print(f"OpenQuake, fragility {key}: off by at most {abs(found - exact).max():.4f}")
    assert abs(found - exact).max() < 0.005
    ((key, function),) = nrml.to_python(str(folder / "vulnerability.xml")).items()
    function.init()
    found = np.interp(x, function.imls, function.mean_loss_ratios)
    error = abs(found - [0.05, 0.15, 0.4, 0.4] @ exact).max()
    print(f"OpenQuake, vulnerability {key}: off by at most {error:.4f}")
    assert error < 0.005


PEERS = {"pelicun": pelicun, "openquake": openquake}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name in PEERS:
        parser.add_argument(f"--{name}", metavar="PYTHON")
    parser.add_argument("--within", nargs=2, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.within:
        PEERS[asked.within[0]](Path(asked.within[1]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            export(Path(scratch))
            for name in PEERS:
                if python := getattr(asked, name):
                    subprocess.run([python, __file__, "--within", name, scratch], check=True)
