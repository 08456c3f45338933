"""Small frames as OpenSees commands, in kN and m, with each native element in turn."""

from quakefit.mechanics.model import Units
from quakefit.mechanics.reading import from_commands

STEEL, CONCRETE, HINGE, STIFF, BRACE = range(1, 6)
MATERIALS = [
    ("uniaxialMaterial", "Steel02", STEEL, 4e5, 2e8, 0.02, 18.0, 0.925, 0.15),
    ("uniaxialMaterial", "Concrete02", CONCRETE, -3e4, -0.002, -2e4, -0.02, 0.1, 2e3, 1e6),
    ("uniaxialMaterial", "Steel01", HINGE, 60.0, 2e4, 0.05),
    ("uniaxialMaterial", "Elastic", STIFF, 5e6),
    ("uniaxialMaterial", "Steel01", BRACE, 3e5, 2e8, 0.03),
]
RAYLEIGH = ("rayleigh", 0.4, 0.0, 0.001, 0.0)
FIBRES, ELASTIC, AGGREGATED, ROUND = 1, 2, 3, 4


def _sections(dimensions):
    torsion = ("-GJ", 2e4) if dimensions == 3 else ()
    elastic = (3e7, 0.1, 8e-4, *((6e-4, 1e7, 1e-3) if dimensions == 3 else ()))
    more = (HINGE, "My", STIFF, "T", STIFF, "Vz") if dimensions == 3 else ()
    return [
        ("section", "Fiber", FIBRES, *torsion),
        ("patch", "quad", CONCRETE, 6, 4, -0.16, -0.15, 0.2, -0.12, 0.2, 0.12, -0.16, 0.15),
        ("layer", "straight", STEEL, 3, 3e-4, 0.16, -0.1, 0.16, 0.1),
        ("layer", "straight", STEEL, 1, 4e-4, -0.12, -0.1, -0.12, 0.1),
        ("fiber", -0.1, 0.05, 3e-4, STEEL),
        ("section", "Elastic", ELASTIC, *elastic),
        ("section", "Aggregator", AGGREGATED, STIFF, "P", HINGE, "Mz", STIFF, "Vy", *more),
        ("section", "Fiber", ROUND, *torsion),
        ("patch", "circ", CONCRETE, 8, 2, 0.0, 0.0, 0.05, 0.2, 0.0, 360.0),
        ("patch", "rect", CONCRETE, 2, 2, -0.03, -0.03, 0.03, 0.03),
        ("layer", "circ", STEEL, 6, 3e-4, 0.0, 0.0, 0.16),
    ]


def gravity(loads):
    pattern = [("timeSeries", "Linear", 1), ("pattern", "Plain", 1, 1)]
    return [*pattern, *loads, ("analyze", 1.0), ("loadConst", "-time", 0.0)]


def _model(commands, floors):
    return from_commands(commands, Units(1e3, 1.0), floors)


def portal(member, transformation=("PDelta",), extra=(), damping=(RAYLEIGH,), loaded=True):
    """Two columns, one leaning, and a beam. `member(tag, i, j)` gives each one's commands."""
    commands = [
        ("model", "basic", "-ndm", 2, "-ndf", 3),
        *(("node", *node) for node in [(1, 0.0, 0.0), (2, 5.5, 0.0), (3, 0.0, 3.0), (4, 5.0, 3.0)]),
        *(("fix", node, 1, 1, 1) for node in (1, 2)),
        *(("mass", node, 12.0, 2.0, 0.0) for node in (3, 4)),
        *MATERIALS,
        *_sections(2),
        ("geomTransf", transformation[0], 1, *transformation[1:]),
        *(c for tag, ends in enumerate([(1, 3), (2, 4), (3, 4)], 1) for c in member(tag, *ends)),
        *extra,
    ]
    loads = [("load", node, 0.0, -300.0, 0.0) for node in (3, 4)]
    if loaded:
        loads.append(("eleLoad", "-ele", 3, "-type", "-beamUniform", -12.0))
        loads.append(("eleLoad", "-ele", 1, "-type", "-beamUniform", 0.0, -3.0))
    return _model([*commands, *gravity(loads), *damping], (1, 3))


def table(member, kind="PDelta", offsets=(), extra=()):
    """Four columns and four beams under a rigid diaphragm whose mass is off centre. z is up."""
    corners = list(enumerate([(0.0, 0.0), (5.0, 0.0), (5.0, 4.0), (0.0, 4.0)], 1))
    members = [(i, i, i + 10, 1) for i, _ in corners]
    members += [(i + 10, i + 10, i % 4 + 11, 2) for i, _ in corners]
    commands = [
        ("model", "basic", "-ndm", 3, "-ndf", 6),
        *(("node", i + up, *place, 0.3 * up) for i, place in corners for up in (0, 10)),
        *(("fix", i, *[1] * 6) for i, _ in corners),
        ("node", 20, 2.0, 1.5, 3.0, "-mass", 45.0, 45.0, 0.0, 0.0, 0.0, 120.0),
        ("fix", 20, 0, 0, 1, 1, 1, 0),
        ("rigidDiaphragm", 3, 20, 11, 12, 13, 14),
        *MATERIALS,
        *_sections(3),
        ("geomTransf", kind, 1, 1.0, 0.3, 0.0, *offsets),
        ("geomTransf", "Linear", 2, 0.0, 0.0, 1.0),
        *(command for ends in members for command in member(*ends)),
        *extra,
    ]
    loads = [("load", i + 10, 0.0, 0.0, -250.0, 0.0, 0.0, 0.0) for i, _ in corners]
    loads.append(("eleLoad", "-range", 11, 14, "-type", "-beamUniform", 1.0, -8.0))
    return _model([*commands, *gravity(loads), RAYLEIGH], (1, 20))


def elastic(*options, section=(0.1, 3e7, 8e-4), name="elasticBeamColumn"):
    return lambda tag, i, j, axes=1: [("element", name, tag, i, j, *section, axes, *options)]


def integrated(kind, *rule, options=()):
    return lambda tag, i, j, axes=1: [
        ("beamIntegration", rule[0], tag, *rule[1:]),
        ("element", kind, tag, i, j, axes, tag, *options),
    ]


def hinged(tag, i, j, *options):
    """An elastic member with a rotational spring at its first end, which is tied in a chain."""
    place = {1: (0.0, 0.0), 2: (5.5, 0.0), 3: (0.0, 3.0)}[i]
    return [
        *(("node", 10 * n + tag, *place) for n in (1, 2)),
        ("equalDOF", i, 10 + tag, 1, 2, 3),
        ("equalDOF", 10 + tag, 20 + tag, 1, 2),
        ("element", "zeroLength", 10 + tag, 10 + tag, 20 + tag, "-mat", HINGE, "-dir", 6, *options),
        *elastic()(tag, 20 + tag, j),
    ]
