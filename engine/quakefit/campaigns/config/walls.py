"""The keys of a job file whose structures are walls."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from quakefit.base.toml_files import Count, Number, Table
from quakefit.campaigns.config.job import Job, TimeLimit
from quakefit.walls.capacity.settings import CurveSettings


class Family(Table):
    """Walls varied from one base. Any other key is a wall column, with a value or a range."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Any] = Field(init=False)

    base: Annotated[str, Field(coerce_numbers_to_str=True)]
    name: str | None = None
    count: Count = Field(ge=1, le=100_000)


class Walls(Table):
    kind: Literal["wall"]
    bases: Path | None = None
    families: tuple[Family, ...] = ()


class Loading(Table):
    solver: Literal["opensees"] = "opensees"
    drifts: list[Annotated[Number, Field(gt=0, le=0.2)]] | None = Field(
        default=None, min_length=1, max_length=100
    )
    cycles: Count = Field(default=1, ge=1, le=5)
    time_limit: TimeLimit = 3600.0


class Curves(CurveSettings):
    hold_out: Literal["families", "walls"] = "families"


class Experiments(Table):
    trees: bool = False
    scalings: bool = False
    extension: str | None = None
    wrong_values: Number = Field(default=0, ge=0, le=1)
    repeats: Count = Field(default=10, ge=1, le=1000)


class WallJob(Job):
    structures: Walls
    analysis: Loading = Loading()
    curves: Curves | None = None
    experiments: Experiments | None = None

    @model_validator(mode="after")
    def _experiments_have_a_method(self) -> Self:
        if (own := self.experiments) is None:
            return self
        if not (own.trees or own.scalings or own.extension or own.wrong_values):
            raise ValueError("[experiments] names none. Add one, such as trees = true")
        if self.curves is None or self.curves.method != "paper" or not self.curves.test_share:
            raise ValueError('[experiments] needs [curves], with method = "paper" and a test share')
        return self

    @property
    def common(self) -> dict[str, Any]:
        return {"seed": self.seed, "set_aside": self.experiments and self.experiments.extension}

    @property
    def stages(self) -> dict[str, dict[str, Any]]:
        stages = {}
        if self.curves:
            stages["curves"] = self.common | {"curves": self.curves.model_dump()}
        if self.experiments:
            stages["experiments"] = stages["curves"] | {
                "experiments": self.experiments.model_dump()
            }
        return stages
