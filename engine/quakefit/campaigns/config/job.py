"""The keys of a job file. Quantities arrive as text with a unit, and are held in SI."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
)

from quakefit.base.toml_files import Count, Number, Several, Table, as_list, within
from quakefit.campaigns.config.records import Acceleration, Records
from quakefit.campaigns.config.structures import PythonModel, Varied, WrittenModel
from quakefit.campaigns.stages import RESPONSE_HISTORY, stages_for

if TYPE_CHECKING:
    from quakefit.campaigns.stages.stage import Stage

Length = Annotated[float, within("length", "1 m", "100 m")]
Stress = Annotated[float, within("stress", "50 MPa", "2000 MPa")]
Weight = Annotated[float, within("force", "1 kN", "1000000 kN")]
Duration = Annotated[float, within("time", "0.1 s", "600 s")]
Step = Annotated[float, within("time", "0.00001 s", "0.01 s")]
TimeLimit = Annotated[float, within("time", "1 s", "30 day")]
Storeys = Annotated[Count, Field(ge=1, le=30)]
Friction = Annotated[Number, Field(ge=0, le=1.5)]


class Exclusion(Table):
    """Leaves out the frames that match every key given."""

    storeys: Several[Storeys] | None = None
    bay: Several[Length] | None = None
    fy: Several[Stress] | None = None
    friction: Several[Friction] | None = None


class BuildingTable(Table):
    """Keys that are left out take the values of `frames.frame.Building`."""

    first_storey: Length | None = None
    upper_storey: Length | None = None
    floor_weight: Weight | None = None
    roof_weight: Weight | None = None
    sds: Acceleration | None = None
    sd1: Acceleration | None = None
    response_modification: Number | None = Field(default=None, ge=1, le=20)
    damping: Number | None = Field(default=None, ge=0, le=0.3)


class Structures(Table):
    kind: Literal["sccbf"]
    storeys: Several[Storeys]
    bay: Several[Length]
    fy: Several[Stress]
    friction: Several[Friction]
    exclude: list[Exclusion] = []
    building: BuildingTable = BuildingTable()


class AnalysisTable(Table):
    solver: Literal["native", "opensees"] = "native"
    audit: Count = Field(default=12, ge=0)
    p_delta: bool = True
    collapse_drift: Number = Field(default=0.10, gt=0, lt=1)
    free_vibration: Duration | None = None
    histories: bool = False
    opensees_step: Step = 0.001
    time_limit: TimeLimit = 3600.0


class Fit(Table):
    """What the ranking and the formula have in common."""

    target: str = "peak_roof_drift"
    folds: Count = Field(default=5, ge=2)
    test_fold: Count = Field(default=1, ge=1)


class Job(Table):
    """What jobs of every kind have. `job_file` adds a table for each stage."""

    study_kind: ClassVar[str]
    seed: Count = 0
    analysis: Any

    # Where the job came from, for messages, relative paths and provenance.
    _file: Path | None = PrivateAttr(default=None)
    _written: Any = PrivateAttr(default=None)

    def came_from(self, file: Path | None, written: Any) -> Self:
        self._file, self._written = file, written
        return self

    @property
    def name(self) -> str:
        return str(self._file or "The job")

    @property
    def folder(self) -> Path:
        return self._file.parent if self._file else Path()

    @property
    def solver(self) -> str:
        return str(self.analysis.solver)

    @property
    def time_limit(self) -> float:
        return float(self.analysis.time_limit)

    @property
    def as_written(self) -> Any:
        return self._written

    @property
    def stages(self) -> "list[Stage[Any, Any]]":
        """Those that it asks for, in the order of running."""
        return [stage for stage in stages_for(self.study_kind) if stage.requested(self)]

    @property
    def runs_cases(self) -> bool:
        """Whether every structure is run under every record."""
        return True


class ResponseHistoryJob(Job):
    study_kind = RESPONSE_HISTORY
    records: Annotated[list[Records], BeforeValidator(as_list)] = []
    analysis: AnalysisTable = AnalysisTable()
    fit: Fit = Fit()

    @property
    def audited(self) -> int:
        return self.analysis.audit if self.analysis.solver == "native" else 0

    @property
    def runs_cases(self) -> bool:
        """Not if a stage runs analyses of its own, and nothing asks for any others."""
        tabled = [stage for stage in stages_for(self.study_kind) if stage.settings(self)]
        return (
            not any(stage.runs_analyses for stage in tabled)
            or any(stage.reads_cases(self) for stage in tabled)
            or any("scale" in table.model_fields_set for table in self.records)
        )


class FrameJob(ResponseHistoryJob):
    structures: Structures


class OwnJob(ResponseHistoryJob):
    structures: Varied


class WrittenJob(OwnJob):
    structures: WrittenModel


class ScriptedAnalysis(AnalysisTable):
    """P-Δ is the function's own business, and only peaks are stored."""

    solver: Literal["opensees"] = "opensees"
    p_delta: Literal[True] = True
    histories: Literal[False] = False
    opensees_step: Step = 0.005


class PythonJob(OwnJob):
    structures: PythonModel
    analysis: ScriptedAnalysis = ScriptedAnalysis()
