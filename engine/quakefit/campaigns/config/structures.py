"""The keys of `[structures]`. Those of one oscillator or building are checked where it is built."""

from collections.abc import Callable, Mapping
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    PlainSerializer,
    PrivateAttr,
    model_validator,
)

from quakefit.base.errors import InputError
from quakefit.base.toml_files import Count, Number, Several, Table, as_list, plain, within
from quakefit.campaigns.config.records import Acceleration
from quakefit.mechanics.model import Model

MOST_STRUCTURES = 100_000

Length = Annotated[float, within("length", "1 m", "100 m")]
Stress = Annotated[float, within("stress", "50 MPa", "2000 MPa")]
Weight = Annotated[float, within("force", "1 kN", "1000000 kN")]
Storeys = Annotated[Count, Field(ge=1, le=30)]
Friction = Annotated[Number, Field(ge=0, le=1.5)]
PtArea = Annotated[float, within("area", "10 mm2", "1 m2")]
Reduction = Annotated[Number, Field(ge=1, le=20)]
FRAME_AXES = ("storeys", "bay", "fy", "friction", "pt_area", "prestress", "response_modification")


Height = Annotated[float, within("length", "0.01 m", "1000 m")]


def check_structure_count(count: int) -> None:
    if count > MOST_STRUCTURES:
        raise InputError(f"{count:,} are past the limit of {MOST_STRUCTURES:,}. Split the job.")


class Sampling(Table):
    method: Literal["lhs", "sobol"] = "lhs"
    count: Count = Field(ge=1, le=MOST_STRUCTURES)


class Exclusion(Table):
    """Leaves out the frames that match every key given."""

    storeys: Several[Storeys] | None = None
    bay: Several[Length] | None = None
    fy: Several[Stress] | None = None
    friction: Several[Friction] | None = None
    pt_area: Several[PtArea] | None = None
    prestress: Several[Weight] | None = None
    response_modification: Several[Reduction] | None = None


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
    pt_area: Several[PtArea] | None = None
    prestress: Several[Weight] | None = None
    response_modification: Several[Reduction] | None = None
    sample: Sampling | None = None
    exclude: list[Exclusion] = []
    building: BuildingTable = BuildingTable()
    _ranges: dict[str, Any] = PrivateAttr(default={})

    @property
    def ranges(self) -> dict[str, Any]:
        """The keys that are sampled, as they were written. Their fields hold their two ends."""
        return self._ranges

    @model_validator(mode="wrap")
    @classmethod
    def _with_ranges(cls, given: Any, handler: Callable[[Any], Self]) -> Self:
        if not isinstance(given, Mapping):
            return handler(given)
        ranges = {key: given[key] for key in FRAME_AXES if isinstance(given.get(key), Mapping)}
        ends = {
            k: [span[end] for end in ("from", "to") if end in span] for k, span in ranges.items()
        }
        table = handler({**given, **ends})
        if table.response_modification and table.building.response_modification:
            raise ValueError("response_modification is under building too. Remove it from one")
        table._ranges = ranges
        return table


class FrameKeys(Table):
    """Of one frame."""

    storeys: Storeys
    bay: Length
    fy: Stress
    friction: Friction
    pt_area: PtArea | None = None
    prestress: Weight | None = None
    building: BuildingTable = BuildingTable()


class Varied(Table):
    """Every key that is not declared is a parameter."""

    model_config = ConfigDict(extra="allow")
    kind: Literal["sdof", "shear"]
    table: Path | None = None
    sample: Sampling | None = None

    _plain = model_validator(mode="before")(plain)

    def lone_name(self) -> str:
        """The structure's name where nothing varies."""
        return self.kind


class WrittenModel(Varied):
    kind: Literal["model"]  # type: ignore[assignment]
    model: dict[str, Any]


def _force_and_length(units: Any) -> Any:
    if not isinstance(units, list | tuple) or len(units) != 2:
        raise ValueError(
            f'give the force and the length, as in ["kip", "in"], not {units!r}. Time is in seconds'
        )
    return units


ModelUnits = Annotated[tuple[str, str], BeforeValidator(_force_and_length)]


class PythonModel(Varied):
    kind: Literal["python"]  # type: ignore[assignment]
    function: Annotated[str | Callable[..., Any], PlainSerializer(str)]
    units: ModelUnits
    files: Several[str] = []


class OpenSeesScript(Varied):
    kind: Literal["opensees"]  # type: ignore[assignment]
    script: Path
    units: ModelUnits
    floors: list[Count] | None = Field(default=None, min_length=2)
    heights: Annotated[list[Any], BeforeValidator(as_list)] | None = None
    paths: dict[str, str] = {}

    def lone_name(self) -> str:
        return self.script.stem


class GivenModels(Table):
    """In a job from Python."""

    kind: Literal["models"]
    models: dict[str, Annotated[InstanceOf[Model], PlainSerializer(attrgetter("digest"), str)]] = (
        Field(min_length=1, max_length=MOST_STRUCTURES)
    )
