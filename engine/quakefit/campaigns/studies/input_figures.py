"""What the report shows of a campaign's inputs. It is kept, so that the page needs only results."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from quakefit.base.errors import InputError, QuakefitError
from quakefit.base.units import G
from quakefit.campaigns.config.analysis import AnalysisTable
from quakefit.campaigns.records import Motion
from quakefit.campaigns.structures.structure_set import StructureSet
from quakefit.frames.design import Design
from quakefit.frames.pushover import pushover
from quakefit.mechanics import solving
from quakefit.mechanics.elements import FrictionBearing, LeaningColumn, ShearSpring, Tendon
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees import solver as opensees
from quakefit.motions.spectra import response_spectrum

_PERIODS = np.geomspace(0.05, 5, 60).round(4)
_MOST_SETS, _MOST_SPECTRA = 6, 300
_MOST_MODES = 3
_PARTS: dict[type, str] = {Tendon: "Post-tensioning", ShearSpring: "Springs"}
_NOT_DRAWN = (FrictionBearing, LeaningColumn)
_CYCLES = (0.004, -0.004, 0.008, -0.008, 0.0)


def input_figures(
    structures: StructureSet, motions: list[Motion], analysis: AnalysisTable
) -> dict[str, Any]:
    """Tables, as columns. The structure that is drawn is the middle one."""
    middle = len(structures.names) // 2
    model, design = (
        structures.model(middle),
        structures.designs[middle] if structures.designs else None,
    )
    kept: dict[str, Any] = {
        "shown": structures.names[middle],
        "spectra": _columns(_spectra(motions)),
        "drawing": _columns(_lines(model, design)),
    }
    if design:
        kept["designs"] = _columns(map(_design_row, structures.designs))
    analyses = {
        "modes": lambda: _columns(_mode_shapes(model, analysis.solver)),
        "pushover": lambda: (
            _rocking(design, analysis.p_delta) if design else _pushed(model, analysis)
        ),
    }
    for name, compute in analyses.items():
        try:
            kept[name] = compute()
        except QuakefitError as error:
            kept[f"{name}_failure"] = str(error)
    return kept


def _mode_shapes(model: Model, solver: str) -> Iterator[dict[str, Any]]:
    """The modes with the most mass, each along the direction in which it has that mass."""
    modes = solving.modes(model, solver)
    count = min(_MOST_MODES, len(model.storey_heights)) + len(model.directions) - 1
    for mode in np.sort(
        np.argsort(-modes.participation.max(axis=1), kind="stable")[:count]
    ).tolist():
        axis = int(modes.participation[mode].argmax())
        for height, movement in zip(
            [0.0, *model.floor_heights], [0.0, *modes.shapes[mode, axis]], strict=True
        ):
            yield {
                "mode": mode + 1,
                "direction": "xy"[axis],
                "period_s": float(f"{modes.periods[mode]:.6g}"),
                "mass_participation": round(float(modes.participation[mode, axis]), 6),
                "height_m": height,
                "shape": round(float(movement), 6),
            }


def _pushed(model: Model, analysis: AnalysisTable) -> dict[str, list[float]]:
    # For one small model, OpenSees is done before the native statics would have compiled.
    solver = "opensees" if opensees.installed() and not model.scripted else analysis.solver
    curve = solving.pushover(model, solver=solver)
    return {
        "roof_drift": curve["roof_drift"].round(8).tolist(),
        "base_shear_kN": [float(f"{shear / 1e3:.6g}") for shear in curve["base_shear"]],
    }


def _rocking(design: Design, p_delta: bool) -> dict[str, list[float]]:
    loop = pushover(design, _CYCLES, p_delta, increment=1e-4)
    return {
        "roof_drift": loop["roof_drift"].round(8).tolist(),
        "overturning_moment_kNm": (loop["overturning_moment"] / 1e3).round(1).tolist(),
    }


def _columns(rows: Iterator[dict[str, Any]]) -> dict[str, list[Any]]:
    columns = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    return columns


def _spectra(motions: list[Motion]) -> Iterator[dict[str, Any]]:
    sets = defaultdict(list)
    for motion in motions:
        sets[motion.set_name].append(motion)
    names = list(sets)
    for place in np.unique(np.linspace(0, len(names) - 1, _MOST_SETS).round().astype(int)):
        members = sets[names[place]]
        drawn = (motion.record() for motion in members[:: -(-len(members) // _MOST_SPECTRA)])
        spectra = [response_spectrum(record.acc, record.dt, _PERIODS) / G for record in drawn]
        for period, figures in zip(
            _PERIODS, np.quantile(spectra, [0.16, 0.5, 0.84], 0).T, strict=True
        ):
            row = {"set": f"{names[place]} ({len(members)})", "period_s": period, "target_g": None}
            with suppress(InputError):  # past the end of a user's table
                row["target_g"] = members[0].target and float(members[0].target(period)) / G
            yield row | dict(zip(("p16_g", "median_g", "p84_g"), figures, strict=True))


def _lines(model: Model, design: Design | None) -> Iterator[dict[str, Any]]:
    """An elevation in m, along the direction of shaking. A 3D model's depth is drawn obliquely."""

    def line(part: str, *ends: float, label: str = "") -> dict[str, Any]:
        names = "x0_m", "y0_m", "x1_m", "y1_m"
        return {"part": part, "label": label} | dict(zip(names, ends, strict=True))

    places = _places(model)
    across = [x for x, _ in places.values()]
    for storey, height in enumerate(model.floor_heights, 1):
        parts = zip(design.frame.groups, design.sections, strict=True) if design else ()
        label = "\n".join(
            f"{group.part} {shape.name}" for group, shape in parts if group.storey == storey
        )
        yield line("Floors", min(across) - 1, height, max(across) + 1, height, label=label)
    ends = {tag: element.nodes for tag, element in model.elements.items()}
    # The native solver's elements leave out those that only OpenSees knows.
    ends |= {c[2]: c[3:5] for c in model.commands if c[0] == "element" and c[2] not in ends}
    for tag, nodes in ends.items():
        kind = type(model.elements.get(tag))
        if kind not in _NOT_DRAWN and len(nodes) > 1 and all(node in places for node in nodes):
            start, end = places[nodes[0]], places[nodes[len(nodes) // 2]]
            part = _PARTS.get(kind, "Hinges and springs" if start == end else "Members")
            yield line(part, *start, *end)


def _places(model: Model) -> dict[int, tuple[float, float]]:
    along, *deep = model.directions
    (up,) = {0, 1, 2}.difference(model.directions) if deep else (1,)
    points = {tag: (*node.coordinates, 0.0, 0.0) for tag, node in model.nodes.items()}
    base, levels = points[model.floors[0]], dict(zip(model.floors, model.levels, strict=True))
    places = {}
    for tag, point in points.items():
        depth = point[deep[0]] - base[deep[0]] if deep else 0.0
        # A stick of zero-length springs has its storeys' heights in no coordinate.
        height = levels[tag] - model.levels[0] if tag in levels else point[up] - base[up]
        x, y = point[along] + 0.4 * depth, height + 0.25 * depth
        places[tag] = round(x * model.units.length, 4), round(y * model.units.length, 4)
    return places


def _design_row(design: Design) -> dict[str, Any]:
    first = zip(design.frame.groups, design.sections, strict=True)
    return {
        "eta": design.eta,
        "pt_area_mm2": design.pt.area * 1e6,
        "pt_force_kN": design.pt.prestress / 1e3,
        "om_d_kNm": design.decompression_moment / 1e3,
        "om_y_kNm": design.pt_yield_moment / 1e3,
    } | {f"first_{group.part}": shape.name for group, shape in first if group.storey == 1}
