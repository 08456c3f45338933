"""The self-centering frames of a job."""

import math
from collections.abc import Callable
from dataclasses import asdict
from itertools import product
from typing import Any

from quakefit.base.errors import InputError
from quakefit.campaigns.config.job import FrameJob
from quakefit.campaigns.config.structures import Exclusion, check_structure_count
from quakefit.campaigns.structures.structure_set import StructureSet
from quakefit.frames.design import Design, design_frame
from quakefit.frames.frame import Building, Frame
from quakefit.frames.summary import design_summary
from quakefit.store.variables import COORDINATES

_FEATURES = ("aspect", "height", "fy", "friction")  # with the best measures, those of Eq. 6


def frames_of(job: FrameJob) -> list[Frame]:
    table = job.structures
    axes: tuple[list[Any], ...] = (table.storeys, table.bay, table.fy, table.friction)
    check_structure_count(math.prod(map(len, axes)))
    building = Building(**table.building.model_dump(exclude_none=True))
    grid = [Frame(n, bay, fy, mu, building) for n, bay, fy, mu in product(*axes)]
    for number, rule in enumerate(table.exclude, 1):
        if not any(_matches(frame, rule) for frame in grid):
            raise InputError(f"exclude[{number}] matches no frame. Correct it or remove it.")
    frames = [frame for frame in grid if not any(_matches(frame, r) for r in table.exclude)]
    if not frames:
        raise InputError("every frame is excluded. Shorten `exclude`.")
    return frames


def frame_structures(
    job: FrameJob, check_size: Callable[[int], None] = lambda _: None
) -> StructureSet:
    check_size(len(frames := frames_of(job)))
    designs = list(map(design_frame, frames))
    labels = {
        key: [getattr(frame, key) for frame in frames]
        for key in ("storeys", "bay", "fy", "friction", "height")
    }
    labels["aspect"] = [frame.height / frame.bay for frame in frames]
    labels["period"] = [float(design.periods[0]) for design in designs]
    return StructureSet(
        [frame.name for frame in frames],
        [
            [asdict(d.frame), [s.name for s in d.sections], f"{d.pt.area:.6g} {d.pt.prestress:.6g}"]
            for d in designs
        ],
        labels,
        {name: COORDINATES[name] for name in labels},
        lambda index: designs[index].model(job.analysis.p_delta),
        _FEATURES,
        designs=designs,
    )


def designs_text(designs: list[Design]) -> str:
    return "\n\n".join(design_summary(design).rstrip() for design in designs)


def _matches(frame: Frame, rule: Exclusion) -> bool:
    keys = rule.model_dump(exclude_none=True)
    return all(getattr(frame, key) in values for key, values in keys.items())
