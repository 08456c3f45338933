"""RCMRF's frames, from its example tables. `repository` and `kind` are given.

Its own examples need an old pandas, and the one with Haselton's hinges lacks their properties,
which are made up here.
"""

import sys
from pathlib import Path

import pandas as pd

sys.path.insert(0, repository)
from rcmrf import RCMRF

pd.Series.__float__ = lambda column: float(column.iloc[0])
pd.DataFrame.from_dict = lambda columns: pd.DataFrame({k: v for k, v in columns.items() if v})

inputs = Path(repository, "examples", "Inputs")
hinges, loads = pd.read_csv(inputs / "hinge_models2D.csv"), inputs / "action_hyst.csv"
options = {"hinge_model": kind}
if kind == "3D":
    table = pd.read_csv(inputs / "hinge_models_hyst.csv").query("Storey <= 4")
    both = pd.concat([table, table.assign(Direction=1)], ignore_index=True)
    frames = {"x": table, "y": table, "gravity": both}
    hinges = {name: frame.reset_index(drop=True) for name, frame in frames.items()}
    loads, options = inputs / "action.csv", {"flag3d": True}
elif kind == "Haselton":
    hinges = hinges.assign(
        Position=hinges.Position.str.title(),
        Ptotal=(hinges.Element == "Column") * 120.0 * (6 - hinges.Storey),
        **{"MyPos": hinges.m1, "MyNeg": hinges.m1Neg, "Length": hinges.length},
        **{"asl": 1, "Ash": 2.4e-4, "spacing": 0.1, "db": 20, "c": 1, "D": 1, "Res": 0.01},
        **{"ro_long_pos": 0.008, "ro_long_neg": 0.008},
    )
    pd.read_csv(loads).query("Pattern != 'pdelta'").to_csv(loads := Path("loads.csv"), index=False)
RCMRF(
    hinges, loads, inputs / "materials.csv", Path("results"), analysis_type=["PO"], **options
).run_model()
