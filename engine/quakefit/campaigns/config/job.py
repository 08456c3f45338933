"""The keys of a job file. Quantities arrive as text with a unit, and are held in SI."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
)

from quakefit.base.toml_files import Count, Table, as_list
from quakefit.campaigns.config.analysis import AnalysisTable
from quakefit.campaigns.config.records import Records
from quakefit.campaigns.config.structures import (
    GivenModels,
    OpenSeesScript,
    PythonModel,
    Structures,
    Varied,
    WrittenModel,
)
from quakefit.campaigns.stages import RESPONSE_HISTORY, stages_for

if TYPE_CHECKING:
    from quakefit.campaigns.stages.stage import Stage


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
    structures: Any
    records: Annotated[list[Records], BeforeValidator(as_list)] = []
    analysis: AnalysisTable = AnalysisTable()
    fit: Fit = Fit()

    @property
    def default_components(self) -> int | None:
        """Of ground motion at once, where that is not one for each direction of the model."""
        return None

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


class VariedJob(ResponseHistoryJob):
    structures: Varied


class WrittenJob(VariedJob):
    structures: WrittenModel


class ScriptJob(ResponseHistoryJob):
    structures: OpenSeesScript | PythonModel


class OpenSeesJob(ScriptJob):
    structures: OpenSeesScript


class PythonJob(ScriptJob):
    structures: PythonModel

    @property
    def default_components(self) -> int | None:
        return 1


class ModelsJob(ResponseHistoryJob):
    structures: GivenModels
