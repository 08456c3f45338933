"""A job's walls, read and checked, and their simulated tests as tasks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import counted, find_name
from quakefit.base.seeds import fingerprint
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.config.walls import Family, WallJob
from quakefit.mechanics.analysis import FAILED, FINISHED
from quakefit.mechanics.opensees import solver as opensees
from quakefit.mechanics.opensees.solver import Watch
from quakefit.store.responses import Cases
from quakefit.store.variables import ANALYSIS_REVISION, Variable, wall_variables
from quakefit.walls.database import base_walls, varied
from quakefit.walls.envelope import envelope
from quakefit.walls.simulation import MOST_POINTS, Protocol, cycle_wall
from quakefit.walls.specimens import MOST_SPECIMENS, read_walls, wall_column
from quakefit.walls.wall import Wall, descriptors


def run_wall(protocol: Protocol, task: tuple[int, Wall, Watch]) -> Cases:
    status, disp, force, message = cycle_wall(task[1], protocol, task[2])
    values: dict[str, Any] = {}
    try:
        found = envelope(disp, force) if status == FINISHED else None
    except InputError:
        found, status, message = None, FAILED, f"It took no lateral load. {message}"
    if found and found.curves:
        peak, end = found.peak_and_ultimate()
        values = {"peak_force": peak, "ultimate_disp": end, "disp": disp, "force": force}
    values |= {"message": message, "status": status}
    return Cases(np.array([task[0]]), np.array([0]), {n: np.array([v]) for n, v in values.items()})


@dataclass(frozen=True)
class WallStudy:
    job: WallJob
    walls: list[Wall]
    families: list[str]  # of each wall
    protocol: Protocol

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.walls), 1

    @cached_property
    def labels(self) -> dict[str, list[Any]]:
        described = list(map(descriptors, self.walls))
        return {
            "structure": [wall.name for wall in self.walls],
            "structure_hash": [
                fingerprint(asdict(replace(w, name="")), ANALYSIS_REVISION) for w in self.walls
            ],
            "family": self.families,
            **{name: [row[name] for row in described] for name in described[0]},
            "record": list(self.record_hashes),
            "record_hash": list(self.record_hashes.values()),
        }

    @cached_property
    def hash(self) -> str:
        keys = ("structure", "structure_hash", "family", "record_hash")
        return fingerprint(*(self.labels[key] for key in keys))

    @property
    def record_hashes(self) -> dict[str, str]:
        return {"protocol": fingerprint(asdict(self.protocol))}

    @property
    def variables(self) -> dict[str, Variable]:
        return wall_variables()

    @property
    def extent(self) -> str:
        return f"{counted(len(self.walls), 'wall')} to cycle in OpenSees"

    @property
    def remarks(self) -> list[str]:
        return []

    @property
    def shared(self) -> dict[str, Any]:
        experiments = getattr(self.job, "experiments", None)
        return {"seed": self.job.seed, "set_aside": experiments and experiments.extension}

    def input_files(self) -> dict[str, str]:
        return {}

    def input_figures(self) -> dict[str, Any]:
        return {}

    def known_in_advance(self) -> dict[str, Any]:
        return self.labels | {"step": np.arange(1, MOST_POINTS + 1)}

    @property
    def sizes(self) -> dict[str, int]:
        return {"structure": len(self.walls), "record": 1, "step": MOST_POINTS}

    step = staticmethod(run_wall)

    def batch(self, structure: int) -> int:
        return 1

    def tasks(self, pending: np.ndarray, watch: Watch) -> Iterator[tuple[Protocol, Any]]:
        walls = np.flatnonzero(pending).tolist()
        return ((self.protocol, (index, self.walls[index], watch)) for index in walls)


def wall_study(job: WallJob) -> WallStudy:
    table = job.structures
    with blamed_on(job, "analysis"):
        opensees.require()
    with blamed_on(job, "structures.bases"):
        given = read_walls(job.folder / table.bases.expanduser()) if table.bases else {}
    if sum(family.count for family in table.families) > MOST_SPECIMENS:
        raise InputError(f"{job.name}: has more than the limit of {MOST_SPECIMENS:,} walls.")
    # With no family, the base walls themselves are the structures.
    walls = [] if table.families else list((given or base_walls()).values())
    families = [wall.name for wall in walls]
    for number, family in enumerate(table.families, 1):
        with blamed_on(job, f"structures.families[{number}]"):
            walls += _members(family, base_walls() | given, job.seed)
        families += [family.name or family.base] * family.count
    name, copies = Counter(wall.name for wall in walls).most_common(1)[0]
    if copies > 1:
        raise InputError(f"{job.name}: two families would both have {name}. Give one a `name`.")
    protocol = Protocol(tuple(job.analysis.drifts or Protocol().drifts), job.analysis.cycles)
    return WallStudy(job, walls, families, protocol)


def _members(family: Family, bases: dict[str, Wall], seed: int) -> list[Wall]:
    if (base := find_name(family.base, bases)) is None:
        raise InputError(f"there is no base wall {family.base}. Choose from {', '.join(bases)}.")
    ranges = {}
    for key, given in (family.model_extra or {}).items():
        ends = list(given) if isinstance(given, list | tuple) else [given, given]
        if len(ends) != 2 or not all(isinstance(e, Real) and not isinstance(e, bool) for e in ends):
            raise InputError(f"{key} must be a number, or a range such as [30, 60].")
        name, size = wall_column(key)
        ranges[name] = size * ends[0], size * ends[1]
    return varied(replace(bases[base], name=family.name or base), ranges, family.count, seed)
