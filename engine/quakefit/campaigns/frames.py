"""The self-centering frames of a job."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from itertools import product
from typing import Any

from quakefit.base.errors import InputError
from quakefit.base.toml_files import as_list
from quakefit.base.units import quantity_of
from quakefit.campaigns.config.job import FrameJob
from quakefit.campaigns.config.parameters import drawn
from quakefit.campaigns.config.structures import FRAME_AXES, Exclusion, check_structure_count
from quakefit.campaigns.structures.structure_set import StructureSet
from quakefit.frames.design import Design, design_frame
from quakefit.frames.frame import Building, Frame
from quakefit.frames.naming import FrameUnits, frame_name
from quakefit.frames.summary import design_summary
from quakefit.store.variables import COORDINATES, Variable

_FEATURES = ("aspect", "height", "fy", "friction")  # with the best measures, those of Eq. 6
_OPTIONAL = {
    "pt_area": Variable(("structure",), "m2", "area of the PT bars"),
    "prestress": Variable(("structure",), "N", "initial force in the PT bars"),
    "response_modification": Variable(("structure",), "1", "response modification coefficient, R"),
}


def frames_of(job: FrameJob) -> list[Frame]:
    grid = list(_points(job))
    for number, rule in enumerate(job.structures.exclude, 1):
        if not any(_matches(values, rule) for _, values in grid):
            raise InputError(f"exclude[{number}] matches no frame. Correct it or remove it.")
    building, units = Building(**job.structures.building.model_dump(exclude_none=True)), _units(job)
    frames = []
    for sample, values in grid:
        if not any(_matches(values, rule) for rule in job.structures.exclude):
            shown = {
                key: value for key, value in values.items() if key not in job.structures.ranges
            }
            name = "-".join(filter(None, (sample, frame_name(shown, units))))
            reduction = values.pop("response_modification", building.response_modification)
            served = replace(building, response_modification=reduction)
            frames.append(Frame(**values, building=served, label=name, units=units))
    if not frames:
        raise InputError("every frame is excluded. Shorten `exclude`.")
    return frames


def _points(job: FrameJob) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each sample's name with each point of the grid, in SI."""
    table = job.structures
    axes = {
        k: listed for k in FRAME_AXES if (listed := getattr(table, k)) and k not in table.ranges
    }
    samples = drawn(table.ranges, table.sample, job.seed)
    check_structure_count(len(samples) * math.prod(map(len, axes.values())))
    for sample, point in product(samples, product(*axes.values())):
        values = {
            k: v if type(v) is not str else (quantity_of(v) or [])[0]
            for k, v in sample.values.items()
        }
        yield sample.name, dict(zip(axes, point, strict=True)) | values


def _units(job: FrameJob) -> FrameUnits:
    written = job.as_written["structures"]
    firsts = {
        key: as_list(written[key])[0]
        for key in ("bay", "fy", "pt_area", "prestress")
        if written.get(key)
    }
    return FrameUnits.as_in({k: v["from"] if isinstance(v, dict) else v for k, v in firsts.items()})


def frame_structures(
    job: FrameJob, check_size: Callable[[int], None] = lambda _: None
) -> StructureSet:
    check_size(len(frames := frames_of(job)))
    designs = list(map(design_frame, frames))
    given = [key for key in _OPTIONAL if getattr(job.structures, key)]
    labels = {
        key: [
            getattr(frame.building if hasattr(frame.building, key) else frame, key)
            for frame in frames
        ]
        for key in ("storeys", "bay", "fy", "friction", "height", *given)
    }
    labels["aspect"] = [frame.height / frame.bay for frame in frames]
    labels["period"] = [float(design.periods[0]) for design in designs]
    remarks = []
    if len(set(labels["friction"])) > 1 and not job.structures.prestress:
        remarks.append(
            "Each frame is prestressed to rock at the code's moment, so more friction means less "
            "prestress. To vary friction alone, set prestress."
        )
    return StructureSet(
        [frame.name for frame in frames],
        list(map(_identity, designs)),
        labels,
        {name: (COORDINATES | _OPTIONAL)[name] for name in labels},
        lambda index: designs[index].model(job.analysis.p_delta),
        (*_FEATURES, *given),
        designs=designs,
        parameters=[key for key in FRAME_AXES if key in labels],
        remarks=remarks,
    )


def _identity(design: Design) -> list[Any]:
    """Whatever the frame is called, and whether its PT was given or designed."""
    frame = {
        k: v
        for k, v in asdict(design.frame).items()
        if k in ("storeys", "bay", "fy", "friction", "building")
    }
    sections = [section.name for section in design.sections]
    return [frame, sections, f"{design.pt.area:.6g} {design.pt.prestress:.6g}"]


def designs_text(designs: list[Design]) -> str:
    return "\n\n".join(design_summary(design).rstrip() for design in designs)


def _matches(values: dict[str, Any], rule: Exclusion) -> bool:
    keys = rule.model_dump(exclude_none=True)
    return all(values.get(key) in listed for key, listed in keys.items())
