"""Writes 0.1.0.tar.xz: a result folder and a saved model of every kind, from simulated inputs.

Run it in an empty folder, with release 0.1.0 and its tests/ on PYTHONPATH. Beside each result is
what that release printed for it, which later releases must still print.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import zarr
from click.testing import CliRunner

import quakefit as qf
from quakefit.cli.main import main
from quakefit.cluster.clients import local_client
from support import jobs, walls

SHORT = jobs.RECORDS + jobs.ANALYSIS
JOBS = {
    "sccbf": jobs.PLAIN.replace('["15 ft", "20 ft"]', '"20 ft"').replace("audit = 0", "audit = 1")
    + jobs.FITS
    + "[comparison]\nseeds = 1\n",
    "sdof": """
[structures]
kind = "sdof"
period = ["0.3 s", "0.5 s"]
strength = 0.1
height = "3 m"
[[records]]
files = "motions/*.txt"
dt = 0.01
units = "g"
scale = { measure = "pga", level = ["0.1 g", "0.3 g", "0.9 g"] }
[analysis]
audit = 0
free_vibration = "1 s"
collapse_drift = 0.03
[fragility]
limits = { slight = 0.005 }
resamples = 40
""",
    "shear": """
[structures]
kind = "shear"
spring = "flag"
storeys = [1, 2]
storey_height = "3 m"
floor_weight = "1 MN"
period = "0.4 s"
strength = 0.2
"""
    + SHORT.replace("scale = [1, 2]", "last = 2")
    + "histories = true\n",
    "model": """
[structures]
kind = "model"
k = ["20 kN/mm", "30 kN/mm"]
[structures.model]
floors = [{ node = "top", gravity_load = "500 kN" }]
springs = [{ nodes = ["base", "top"], stiffness = "$k", yield_force = "200 kN" }]
nodes.base = { x = "0 m", y = "0 m", fixed = "xy" }
nodes.top = { x = "0 m", y = "3 m", mass = "50 t", fixed = "y" }
"""
    + SHORT,
    "python": """
[structures]
kind = "python"
function = "spring.py:build"
units = ["kN", "m"]
iterations = [1, 20]
"""
    + SHORT.replace("scale = [1, 2]", "last = 2"),
    "wall": jobs.WALLS + "[experiments]\ntrees = true\nrepeats = 2\n",
}
SPRING = """
import openseespy.opensees as ops

def build(iterations):
    ops.model("basic", "-ndm", 1, "-ndf", 1)
    ops.node(1, 0.0); ops.node(2, 0.0); ops.fix(1, 1); ops.mass(2, 100.0)
    ops.uniaxialMaterial("Steel01", 1, 100.0, 1.6e4, 0.02)
    ops.element("zeroLength", 1, 1, 2, "-mat", 1, "-dir", 1)
    ops.rayleigh(1.2, 0, 0, 0)
    return {
        "floors": [1, 2],
        "heights": [4.0],
        "responses": {"shear": (lambda: ops.eleForce(1, 1), "kN")},
        "analysis": lambda: ops.test("NormUnbalance", 1e-6, iterations),
    }
"""


def keep(file, *words):
    Path(file).write_text(CliRunner().invoke(main, words, catch_exceptions=False).stdout, "utf-8")


def write_results():
    jobs.write_job(Path()).unlink()
    Path("spring.py").write_text(SPRING)
    with local_client(1) as client:
        for kind, text in JOBS.items():
            Path(f"{kind}.toml").write_text(text, "utf-8")
            qf.run(f"{kind}.toml", kind, client=client, progress=False, report=kind == "sdof")
    # As a kill leaves it.
    shutil.copytree("model", "stopped")
    shutil.copy("model.toml", "stopped.toml")
    Path("stopped/summary.json").unlink()
    zarr.open_group("stopped/responses.zarr")["status"][1] = "pending"
    for kind in [*JOBS, "stopped"]:
        keep(f"{kind}.csv", "export", kind)


def write_models():
    Path("models").mkdir()
    specimens = walls.specimens(24)
    curves, x = walls.backbones(specimens), specimens[["lw_mm", "fc_MPa", "bond"]]
    y = pd.DataFrame({"peak": x.lw_mm / 5 + 90 * (x.bond == "good"), "end": np.sqrt(x.fc_MPa)})
    walls.specimens(4, seed=1).to_csv("new.csv", index=False)
    for name, estimator in {
        "tree": qf.ClusteringTree(random_state=0),
        "forest": qf.ClusteringForest(n_estimators=4, random_state=0),
        "rules": qf.RuleEnsemble(n_estimators=5, random_state=0),
    }.items():
        estimator.fit(x, y).save(f"models/{name}.json")
    search = qf.FormulaRegressor(generations=5, random_state=0)
    search.fit(x[["lw_mm", "fc_MPa"]], y.peak).save("models/formula.json")
    for name in ("tree", "forest", "rules", "formula"):
        keep(f"models/{name}.csv", "predict", f"models/{name}.json", "new.csv")
    keep("sccbf-formula.csv", "predict", "sccbf/formula.json", "sccbf.csv")
    for name, options in {"curves": {}, "paper": {"method": "paper", "refits": 5}}.items():
        qf.CapacityCurveModel(trees=5, **options).fit(specimens, curves).save(f"models/{name}.json")
        keep(f"models/{name}.csv", "curves", "predict", f"models/{name}.json", "new.csv")
    keep("wall-curves.csv", "curves", "predict", "wall/curves.json", "wall/database.csv")


if __name__ == "__main__":
    write_results()
    write_models()
    shutil.make_archive(str(Path(__file__).with_name("0.1.0")), "xztar")
