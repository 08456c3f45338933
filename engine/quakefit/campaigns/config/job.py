"""The keys of a job file. Quantities arrive as text with a unit, and are held in SI."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
)

from quakefit.base.toml_files import Count, Number, Several, Table, as_list, within
from quakefit.campaigns.config.records import Acceleration, Records
from quakefit.campaigns.config.structures import PythonModel, Varied, WrittenModel
from quakefit.formulas.settings import StudySettings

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
    free_vibration: Duration = 5.0
    histories: bool = False
    opensees_step: Step = 0.001
    time_limit: TimeLimit = 3600.0


class Fit(Table):
    """What the ranking and the formula have in common."""

    target: str = "peak_roof_drift"
    folds: Count = Field(default=5, ge=2)
    test_fold: Count = Field(default=1, ge=1)


class Rank(Table):
    designs: Literal["all", "middle"] = "all"
    by: Literal["held_out", "in_sample"] = "held_out"
    top: Count = Field(default=3, ge=1)
    measures: Literal["all", "paper"] = "all"


class FormulaTable(StudySettings):
    features: Several[str] | None = None


class Comparison(Table):
    seeds: Count = Field(default=5, ge=1, le=1000)


class FragilityTable(Table):
    limits: dict[str, Number | str] = Field(default={}, max_length=100)
    demand: str = "peak_storey_drift"
    measure: str | None = None
    method: Literal["cloud", "stripes", "ida"] | None = None
    by: Literal["structure", "all"] = "structure"
    unconverged: Literal["collapse", "omit"] = "collapse"
    resamples: Count = Field(default=1000, ge=40, le=10_000)


class Job(Table):
    """What jobs of every kind have."""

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
    def stages(self) -> dict[str, dict[str, Any]]:
        """The stages after the analyses, each with every setting that its outcome depends on."""
        raise NotImplementedError

    @property
    def common(self) -> dict[str, Any]:
        """Those of the settings that outlast a stage's own table."""
        return {"seed": self.seed}


class ShakingJob(Job):
    records: Annotated[list[Records], BeforeValidator(as_list)] = []
    analysis: AnalysisTable = AnalysisTable()
    fit: Fit = Fit()
    rank: Rank | None = None
    formula: FormulaTable | None = None
    comparison: Comparison | None = None
    fragility: FragilityTable | None = None

    @property
    def audited(self) -> int:
        return self.analysis.audit if self.analysis.solver == "native" else 0

    @property
    def common(self) -> dict[str, Any]:
        return {"seed": self.seed, "fit": self.fit.model_dump()}

    @property
    def stages(self) -> dict[str, dict[str, Any]]:
        stages: dict[str, dict[str, Any]] = {}
        ranking = self.common | {"rank": self.rank and self.rank.model_dump()}
        if self.audited:
            step = self.analysis.opensees_step
            stages["audit"] = {"seed": self.seed, "cases": self.audited, "opensees_step": step}
        if self.rank:
            stages["rank"] = ranking
        if self.formula:
            stages["formula"] = ranking | {"formula": self.formula.model_dump()}
        if self.comparison:
            stages["comparison"] = stages.get("formula", ranking) | self.comparison.model_dump()
        if self.fragility:
            stages["fragility"] = {"seed": self.seed, "fragility": self.fragility.model_dump()}
        return stages


class FrameJob(ShakingJob):
    structures: Structures


class OwnJob(ShakingJob):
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
