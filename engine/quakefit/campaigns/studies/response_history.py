"""A job of structures under records, with its inputs read and checked."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import counted
from quakefit.base.seeds import fingerprint
from quakefit.campaigns.config.job import FrameJob, OwnJob
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.frames import designs_text, frame_structures
from quakefit.campaigns.own_structures import own_structures
from quakefit.campaigns.records import Motion, motions_of
from quakefit.campaigns.shaking_cases import Shared, Task, run_task, shaking_tasks
from quakefit.campaigns.structure_set import StructureSet
from quakefit.campaigns.studies.input_figures import input_figures
from quakefit.mechanics.analysis import HISTORY_STEP, Analysis
from quakefit.mechanics.opensees import solver as opensees
from quakefit.motions.measures import intensity_measures
from quakefit.store.folder import DESIGNS
from quakefit.store.variables import ANALYSIS_REVISION, CASE, Variable, is_peak, shaking_variables

MOST_CASES = 5_000_000


@dataclass(frozen=True)
class ResponseHistoryStudy:
    job: FrameJob | OwnJob
    structures: StructureSet
    motions: list[Motion]
    remarks: list[str]

    step = staticmethod(run_task)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.structures.names), len(self.motions)

    @property
    def analysis(self) -> Analysis:
        table = self.job.analysis
        return Analysis(
            collapse_drift=table.collapse_drift,
            free_vibration=table.free_vibration,
            histories=table.histories,
            opensees_step=table.opensees_step,
        )

    @cached_property
    def labels(self) -> dict[str, list[Any]]:
        """What is stored about each structure and each record. Two hashes identify a case."""
        table, motions = self.job.analysis, self.motions
        unused = {"audit", "time_limit", *["opensees_step"] * (table.solver == "native")}
        settings = table.model_dump(exclude=unused) | {"revision": ANALYSIS_REVISION}
        return {
            "structure": self.structures.names,
            "structure_hash": [fingerprint(own, settings) for own in self.structures.identities],
            **self.structures.labels,
            "record": [motion.name for motion in motions],
            "record_hash": [motion.hash for motion in motions],
            "recording": [motion.source.recording for motion in motions],
            "scale_factor": [motion.factor for motion in motions],
            **({"level": [motion.level for motion in motions]} if self._scaled_to else {}),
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
        return {motion.source.name: motion.digest for motion in self.motions}

    @cached_property
    def variables(self) -> dict[str, Variable]:
        variables = shaking_variables() | self.structures.variables
        if self._scaled_to:
            variables["level"] = Variable(("record",), self._scaled_to[1], self._scaled_to[0])
        return variables

    @property
    def demands(self) -> list[str]:
        return list(filter(is_peak, self.variables))

    @property
    def extent(self) -> str:
        structures, records = self.shape
        return (
            f"{counted(structures, 'structure')} × {counted(records, 'record')} = "
            f"{counted(structures * records, 'case')} for the {self.job.analysis.solver} solver"
        )

    @cached_property
    def sizes(self) -> dict[str, int]:
        sizes = dict(zip(CASE, self.shape, strict=True)) | {"storey": max(self.labels["storeys"])}
        if self.analysis.histories:
            sizes["time"] = max(self.analysis.history_samples(m.source) for m in self.motions)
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
        return input_figures(self.structures, self.motions, self.job.analysis.p_delta)

    def tasks(self, pending: np.ndarray, watch: opensees.Watch) -> Iterator[tuple[Shared, Task]]:
        task = Task(self.job.solver, self.analysis, watch)
        return shaking_tasks(task, self.structures, self.motions, pending)

    def known_in_advance(self) -> dict[str, Any]:
        """Every stored variable that needs no analysis."""
        periods, heights = self.labels["period"], self.labels["height"]
        values: dict[str, Any] = {"storey": np.arange(1, self.sizes["storey"] + 1)}
        # A record at a time, so that the scaled copies are never all in memory.
        for column, motion in enumerate(self.motions):
            raw, scaled = intensity_measures([motion.record()], periods, heights)
            for key, own in (raw | {f"{key}_scaled": own for key, own in scaled.items()}).items():
                if key not in values:
                    values[key] = np.empty(self.shape)
                values[key][:, column] = own[:, 0]
        if self.analysis.histories:
            values["time"] = (np.arange(self.sizes["time"]) * HISTORY_STEP).round(6)
        return self.labels | values


def response_history_study(job: FrameJob | OwnJob) -> ResponseHistoryStudy:
    if job.analysis.solver == "opensees":
        with blamed_on(job, "analysis"):
            opensees.require()
    remarks = [f"The audit is left out. {opensees.MISSING}"] * bool(
        job.audited and not opensees.installed()
    )
    motions, vertical = motions_of(job, remarks.append)
    remarks += [f"Vertical channels left out: {len(vertical)}, such as {n}." for n in vertical[:1]]

    def check_size(structures: int) -> None:
        if (cases := structures * len(motions)) > MOST_CASES:
            raise InputError(
                f"{cases:,} cases are past the limit of {MOST_CASES:,}. Split the job."
            )

    with blamed_on(job, "structures"):
        if isinstance(job, FrameJob):
            structures = frame_structures(job, check_size)
        else:
            structures = own_structures(job, check_size)
    study = ResponseHistoryStudy(job, structures, motions, remarks)
    if job.fit.target not in study.demands:
        raise InputError(f"{job.name}: fit.target: choose from {', '.join(study.demands)}.")
    return study
