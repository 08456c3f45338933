"""A job of structures under records, with its inputs read and checked."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from quakefit.base.errors import InputError, prefixed
from quakefit.base.names import counted
from quakefit.base.seeds import fingerprint
from quakefit.campaigns.config.job import ResponseHistoryJob
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.frames import designs_text
from quakefit.campaigns.records import Motion, motion_pairs, motions_of
from quakefit.campaigns.structures.loading import structures_of
from quakefit.campaigns.structures.structure_set import StructureSet
from quakefit.campaigns.studies.cases import Shared, Task, run_task
from quakefit.campaigns.studies.input_figures import input_figures
from quakefit.mechanics.analysis import HISTORY_STEP, Analysis
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees import solver as opensees
from quakefit.mechanics.solving import Choice, choose_solver
from quakefit.motions.measures import intensity_measures
from quakefit.store.cases import channel_labels, response_variables
from quakefit.store.folder import DESIGNS
from quakefit.store.responses import HISTORIES_IN_CHUNK
from quakefit.store.variables import (
    ANALYSIS_REVISION,
    CASE,
    Variable,
    is_peak,
    response_history_variables,
)

MOST_CASES = 5_000_000
# Enough to keep the native solver's lanes full, and few enough that a kill costs a few seconds.
_RECORDS_IN_TASK, _RECORDS_IN_SCRIPT_TASK = 256, 32


@dataclass(frozen=True)
class ResponseHistoryStudy:
    job: ResponseHistoryJob
    structures: StructureSet
    components: list[tuple[Motion, ...]]  # of each record: one, or two that shake a 3D model
    remarks: list[str]

    step = staticmethod(run_task)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.structures.names), len(self.components)

    @cached_property
    def motions(self) -> list[Motion]:
        """The first component of each record."""
        return [parts[0] for parts in self.components]

    @cached_property
    def source_names(self) -> list[str]:
        """Of each record before it was scaled. Two components go by their recording's name."""
        return [
            parts[0].source.recording if len(parts) > 1 else parts[0].source.name
            for parts in self.components
        ]

    @cached_property
    def analysis(self) -> Analysis:
        return self.job.analysis.settings

    @cached_property
    def _models(self) -> dict[int, Model]:
        return self.structures.representatives()

    @cached_property
    def _alike(self) -> Sequence[int]:
        return self.structures.alike or [0] * self.shape[0]

    @cached_property
    def choices(self) -> list[Choice]:
        """Each structure's solver, with the reason."""
        found = {}
        for index, model in self._models.items():
            with prefixed(self.structures.names[index]):
                found[index] = choose_solver(model, self.analysis)
        return [found[index] for index in self._alike]

    @cached_property
    def solvers(self) -> list[str]:
        return [choice.solver for choice in self.choices]

    def is_scripted(self, structure: int) -> bool:
        return self._models[self._alike[structure]].scripted

    def batch(self, structure: int) -> int:
        if self.solvers[structure] != "native":
            return opensees.cases_in_call(self._models[self._alike[structure]])
        return _RECORDS_IN_SCRIPT_TASK if self.is_scripted(structure) else _RECORDS_IN_TASK

    @cached_property
    def labels(self) -> dict[str, list[Any]]:
        """What is stored about each structure and each record. Two hashes identify a case."""
        common = self.job.analysis.model_dump(exclude={"audit", "time_limit", "components"})
        common["revision"] = ANALYSIS_REVISION
        settings = {
            "native": fingerprint(common | {"solver": "native", "opensees_step": None}),
            "opensees": fingerprint(common | {"solver": "opensees"}),
        }
        structures = zip(self.structures.identities, self.solvers, strict=True)
        records = zip(self.source_names, self.motions, strict=True)
        return {
            "structure": self.structures.names,
            "structure_hash": [fingerprint(each, settings[solver]) for each, solver in structures],
            **self.structures.labels,
            "record": [name + m.name.removeprefix(m.source.name) for name, m in records],
            "record_hash": [
                fingerprint(*(part.hash for part in parts)) if len(parts) > 1 else parts[0].hash
                for parts in self.components
            ],
            "recording": [motion.source.recording for motion in self.motions],
            "scale_factor": [motion.factor for motion in self.motions],
            **({"level": [motion.level for motion in self.motions]} if self._scaled_to else {}),
        }

    @cached_property
    def _scaled_to(self) -> tuple[str, str] | None:
        """The measure and its units, if every record was scaled to the same one."""
        measures = {motion.scaled_to for motion in self.motions}
        return measures.pop() if len(measures) == 1 else None

    @cached_property
    def hash(self) -> str:
        """Of all that is stored. A period's last bits depend on the processor."""
        labels = self.labels | {"period": [f"{period:.5g}" for period in self.labels["period"]]}
        units = {name: variable.units for name, variable in self.variables.items()}
        return fingerprint(labels, units, self._scaled_to)

    @property
    def record_hashes(self) -> dict[str, str]:
        return {part.source.name: part.digest for parts in self.components for part in parts}

    @cached_property
    def variables(self) -> dict[str, Variable]:
        responses = response_variables(list(self._models.values()), self.analysis)
        variables = response_history_variables() | self.structures.variables | responses
        if self._scaled_to:
            variables["level"] = Variable(("record",), self._scaled_to[1], self._scaled_to[0])
        return variables

    @property
    def demands(self) -> list[str]:
        """The peaks that a fit may take."""
        return [n for n, v in self.variables.items() if is_peak(n) and "element" not in v.dims]

    @property
    def extent(self) -> str:
        structures, records = self.shape
        solvers = sorted(set(self.solvers))
        return (
            f"{counted(structures, 'structure')} × "
            f"{counted(records, 'record' if len(self.components[0]) == 1 else 'recording')} = "
            f"{counted(structures * records, 'case')} for the {' and '.join(solvers)} "
            + ("solvers" if len(solvers) > 1 else "solver")
        )

    @cached_property
    def channels(self) -> list[str]:
        return channel_labels(list(self._models.values()), self.analysis)

    @cached_property
    def sizes(self) -> dict[str, int]:
        sizes = dict(zip(CASE, self.shape, strict=True)) | {"storey": max(self.labels["storeys"])}
        if self.analysis.histories:
            sources = ([part.source for part in parts] for parts in self.components)
            sizes["time"] = max(map(self.analysis.history_samples, sources))
        if self.channels:
            sizes["element"] = len(self.channels)
        return sizes

    @cached_property
    def shared(self) -> dict[str, Any]:
        sources = [[m.source.name, m.source.magnitude, m.source.distance] for m in self.motions]
        return {
            "seed": self.job.seed,
            "fit": self.job.fit.model_dump(),
            "record_metadata": fingerprint(sources),
        }

    def input_files(self) -> dict[str, str]:
        designs = self.structures.designs
        return {DESIGNS: designs_text(designs) + "\n"} if designs else {}

    def input_figures(self) -> dict[str, Any]:
        motions = [part for parts in self.components for part in parts]
        return input_figures(self.structures, motions, self.job.analysis)

    def tasks(self, pending: np.ndarray, watch: opensees.Watch) -> Iterator[tuple[Shared, Task]]:
        analysis = replace(self.analysis, time_limit=watch.seconds, echo=watch.echo)
        count = self.shape[1]
        width = math.ceil(count / math.ceil(count / _RECORDS_IN_TASK))
        width = HISTORIES_IN_CHUNK if analysis.histories else width
        # One block of records after another, so that a worker holds only the block in hand.
        for first in range(0, count, width):
            shared = dict(enumerate(self.components[first : first + width], first))
            for structure, row in enumerate(pending[:, first : first + width]):
                if len(records := first + np.flatnonzero(row)):
                    model = self.structures.model(structure)
                    parts = math.ceil(len(records) / self.batch(structure))
                    for part in np.array_split(records, parts):
                        yield shared, Task(model, analysis, structure, part.tolist())

    def known_in_advance(self) -> dict[str, Any]:
        """Every stored variable that needs no analysis."""
        periods, heights = self.labels["period"], self.labels["height"]
        values: dict[str, Any] = {"storey": np.arange(1, self.sizes["storey"] + 1)}
        # A record at a time, so that the scaled copies are never all in memory.
        for column, parts in enumerate(self.components):
            raw, scaled = intensity_measures([part.record() for part in parts], periods, heights)
            for key, found in (raw | {f"{key}_scaled": scaled[key] for key in scaled}).items():
                if key not in values:
                    values[key] = np.empty(self.shape)
                # Of two components, the geometric mean.
                values[key][:, column] = np.sqrt(found.prod(1)) if len(parts) > 1 else found[:, 0]
        if self.analysis.histories:
            values["time"] = (np.arange(self.sizes["time"]) * HISTORY_STEP).round(6)
        if self.channels:
            values["element"] = self.channels
        return self.labels | values


def response_history_study(job: ResponseHistoryJob) -> ResponseHistoryStudy:
    components, remarks = _ground_motions(job, job.analysis.components or 1)

    def check_size(structures: int) -> None:
        if (cases := structures * len(components)) > MOST_CASES:
            raise InputError(
                f"{cases:,} cases are past the limit of {MOST_CASES:,}. Split the job."
            )

    structures = structures_of(job, check_size)
    with blamed_on(job, "analysis"):
        count = job.analysis.component_count(structures.model(0))
    if (job.analysis.components or job.default_components or count) > len(components[0]):
        try:
            components, remarks = _ground_motions(job, count)
        except InputError as error:
            remedy = "To shake a 3D model along x alone, set components = 1 under [analysis]."
            raise InputError(f"{error} {remedy}") from None
    study = ResponseHistoryStudy(job, structures, components, remarks)
    with blamed_on(job, "analysis"):
        if "opensees" in study.solvers:
            opensees.require()
        if study.analysis.elements and not study.channels:
            raise InputError("elements: none of these has a force that can be read.")
    with blamed_on(job, "structures"):
        demands = study.demands
    if job.fit.target not in demands:
        raise InputError(f"{job.name}: fit.target: choose from {', '.join(demands)}.")
    remarks += [*structures.remarks, *_solver_remarks(study)]
    return study


def _ground_motions(job: ResponseHistoryJob, count: int) -> tuple[list[Any], list[str]]:
    """Each record's `count` components, and what the user should know of them."""
    remarks: list[str] = []
    motions, vertical = motions_of(job, remarks.append, pairs=count == 2)
    if vertical:
        remarks.append(f"Vertical channels left out: {len(vertical)}, such as {vertical[0]}.")
    with blamed_on(job, "records"):
        return motion_pairs(motions) if count == 2 else [(each,) for each in motions], remarks


def _solver_remarks(study: ResponseHistoryStudy) -> list[str]:
    models = study.structures.representatives().values()
    remarks = [remark for model in models for remark in model.remarks]
    if study.job.analysis.components is None and any(
        len(model.directions) > len(study.components[0]) for model in models
    ):
        remarks.append(
            "This 3D model is shaken along x alone. For both directions, set components = 2."
        )
    if study.analysis.solver == "auto":
        reasons = (choice.reason for choice in study.choices if choice.solver == "opensees")
        remarks += (f"OpenSees runs the analyses, since {reason}." for reason in reasons)
    if study.job.analysis.audit != 0 and not opensees.installed():
        remarks.append(f"The audit is left out. {opensees.MISSING}")
    return list(dict.fromkeys(remarks))
