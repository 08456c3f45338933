"""What the report shows of a campaign's inputs. It is kept, so that the page needs only results."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.units import G
from quakefit.campaigns.records import Motion
from quakefit.campaigns.structure_set import StructureSet
from quakefit.frames.design import Design
from quakefit.frames.pushover import pushover
from quakefit.mechanics.elements import ShearSpring, Tendon, Truss
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees import solver as opensees
from quakefit.motions.spectra import response_spectrum

_PERIODS = np.geomspace(0.05, 5, 60).round(4)
_MOST_SETS, _MOST_SPECTRA = 6, 300
_CYCLES = (0.004, -0.004, 0.008, -0.008, 0.0)


def input_figures(structures: StructureSet, motions: list[Motion], p_delta: bool) -> dict[str, Any]:
    """Tables, as columns. The structure that is drawn is the middle one."""
    middle = len(structures.names) // 2
    kept = {"shown": structures.names[middle], "spectra": _columns(_spectra(motions))}
    design = structures.designs[middle] if structures.designs else None
    if isinstance(model := structures.model(middle), Model) and any(
        type(e) is Truss for e in model.elements.values()
    ):
        kept["drawing"] = _columns(_lines(model, design))
    if design:
        kept["designs"] = _columns(map(_design_row, structures.designs))
        try:
            loop = pushover(design, _CYCLES, p_delta, increment=1e-4)
        except (opensees.OpenSeesError, InputError) as error:
            kept["pushover_failure"] = str(error)
        else:
            kept["pushover"] = {
                "roof_drift": loop["roof_drift"].round(8).tolist(),
                "overturning_moment_kNm": (loop["overturning_moment"] / 1e3).round(1).tolist(),
            }
    return kept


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
        own = sets[names[place]]
        drawn = (motion.record() for motion in own[:: -(-len(own) // _MOST_SPECTRA)])
        spectra = [response_spectrum(record.acc, record.dt, _PERIODS) / G for record in drawn]
        for period, figures in zip(
            _PERIODS, np.quantile(spectra, [0.16, 0.5, 0.84], 0).T, strict=True
        ):
            row = {"set": f"{names[place]} ({len(own)})", "period_s": period, "target_g": None}
            with suppress(InputError):  # past the end of a user's table
                row["target_g"] = own[0].target and float(own[0].target(period)) / G
            yield row | dict(zip(("p16_g", "median_g", "p84_g"), figures, strict=True))


def _lines(model: Model, design: Design | None) -> Iterator[dict[str, Any]]:
    def line(part: str, *ends: float, label: str = "") -> dict[str, Any]:
        return {"part": part, "label": label} | dict(
            zip(("x0_m", "y0_m", "x1_m", "y1_m"), ends, strict=True)
        )

    places = [node.coordinates for node in model.nodes.values()]
    left, right = min(places)[0] - 1, max(places)[0] + 1
    for storey, height in enumerate(model.floor_heights, 1):
        parts = zip(design.frame.groups, design.sections, strict=True) if design else ()
        label = "\n".join(
            f"{group.part} {own.name}" for group, own in parts if group.storey == storey
        )
        yield line("Floors", left, height, right, height, label=label)
    parts = {Truss: "Members", Tendon: "Post-tensioning", ShearSpring: "Springs"}
    for element in model.elements.values():
        if type(element) in parts:
            start, end = (model.nodes[node].coordinates for node in element.nodes)
            yield line(parts[type(element)], *start, *end)


def _design_row(design: Design) -> dict[str, Any]:
    first = zip(design.frame.groups, design.sections, strict=True)
    return {
        "eta": design.eta,
        "pt_area_mm2": design.pt.area * 1e6,
        "pt_force_kN": design.pt.prestress / 1e3,
        "om_d_kNm": design.decompression_moment / 1e3,
        "om_y_kNm": design.pt_yield_moment / 1e3,
    } | {f"first_{group.part}": own.name for group, own in first if group.storey == 1}
