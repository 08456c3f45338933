"""One cantilever in Tcl and in Python: 3 m high, 30 t, and T = 0.5 s with no load."""

import math

import quakefit as qf
from quakefit.mechanics.scripts.reading import Script, Variant, read_models

STIFFNESS = 30 * (2 * math.pi / 0.5) ** 2  # kN/m
TCL = f"""\
model BasicBuilder -ndm 2 -ndf 3
set m 30.0
node 1 0 0; node 2 0 3
fix 1 1 1 1
mass 2 $m 0 0
geomTransf PDelta 1
element elasticBeamColumn 1 1 2 1e3 1e6 {9e-6 * STIFFNESS} 1
rayleigh 1.0 0 0 0
"""
PYTHON = f"""\
from openseespy.opensees import *
model("basic", "-ndm", 2)
m = 30.0
node(1, 0, 0); node(2, 0, 3)
fix(1, 1, 1, 1); mass(2, m, 0, 0)
geomTransf("PDelta", 1)
element("elasticBeamColumn", 1, 1, 2, 1e3, 1e6, {9e-6 * STIFFNESS}, 1)
rayleigh(1.0, 0, 0, 0)
"""
BY_NAME = {"frame.tcl": TCL, "frame.py": PYTHON}


def read(path, text, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("latin-1"))
    return qf.read_model(path, **{"units": ["kN", "m"], "floors": [1, 2], **options})


def read_each(path, text, *variants):
    """In one child process. A variant may be its parameters alone."""
    path.write_text(text)
    listed = {str(i): v if isinstance(v, Variant) else Variant(v) for i, v in enumerate(variants)}
    return read_models(Script(path, ["kN", "m"], [1, 2]), listed)


def named(model, *names):
    return [command for command in model.commands if command[0] in names]
