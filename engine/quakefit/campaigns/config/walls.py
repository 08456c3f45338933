"""The keys of a job file whose structures are walls."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from quakefit.base.toml_files import Count, Number, Table
from quakefit.campaigns.config.analysis import TimeLimit
from quakefit.campaigns.config.job import Job
from quakefit.campaigns.stages import WALLS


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


class WallJob(Job):
    study_kind = WALLS
    structures: Walls
    analysis: Loading = Loading()
