"""The keys of `[structures]` for a user's own models, and those of one such model."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator

from quakefit.base.errors import InputError
from quakefit.base.toml_files import Count, Number, Several, Table, as_list, plain, within
from quakefit.base.units import to_si

T = TypeVar("T")
MOST_STRUCTURES = 100_000


def check_structure_count(count: int) -> None:
    if count > MOST_STRUCTURES:
        raise InputError(f"{count:,} are past the limit of {MOST_STRUCTURES:,}. Split the job.")


def _in(kind: str) -> BeforeValidator:
    return BeforeValidator(lambda text: to_si(text, kind))


Place = Annotated[float, _in("length")]
Height = Annotated[float, within("length", "0.01 m", "1000 m")]
Period = Annotated[float, within("time", "0.02 s", "30 s")]
Load = Annotated[float, _in("force"), Field(ge=0)]
Force = Annotated[float, _in("force"), Field(gt=0)]
Stress = Annotated[float, _in("stress"), Field(gt=0)]
Stiffness = Annotated[float, _in("stiffness"), Field(gt=0)]
Hardening = Annotated[Number, Field(ge=0, lt=1)]
Damping = Annotated[Number, Field(ge=0, le=0.5)]
ByStorey = Annotated[list[T], BeforeValidator(as_list)]


class Sampling(Table):
    method: Literal["lhs", "sobol"] = "lhs"
    count: Count = Field(ge=1, le=MOST_STRUCTURES)


class Varied(Table):
    """Every key that is not declared is a parameter."""

    model_config = ConfigDict(extra="allow")
    kind: Literal["sdof", "shear"]
    table: Path | None = None
    sample: Sampling | None = None

    _plain = model_validator(mode="before")(plain)


class WrittenModel(Varied):
    kind: Literal["model"]  # type: ignore[assignment]
    model: dict[str, Any]


class PythonModel(Varied):
    kind: Literal["python"]  # type: ignore[assignment]
    function: Annotated[str | Callable[..., Any], PlainSerializer(str)]
    units: tuple[str, str]  # of force and of length
    files: Several[str] = []


class Hysteresis(Table):
    spring: Literal["bilinear", "flag", "peak-oriented"] = "bilinear"
    hardening: Hardening = 0.02
    dissipation: Number = Field(default=0.5, ge=0, le=1)
    cap_ductility: Number = Field(default=4.0, gt=1)
    residual_ductility: Number = Field(default=10.0, gt=1)
    residual_strength: Number = Field(default=0.2, gt=0, le=1)
    unloading: Number = Field(default=0.0, ge=0, le=0.5)

    @model_validator(mode="after")
    def _softens(self) -> Self:
        if self.residual_ductility <= self.cap_ductility:
            raise ValueError("residual_ductility must be above cap_ductility")
        return self


class Oscillator(Hysteresis):
    period: Period
    strength: Number = Field(gt=0, le=100, description="the yield force over the weight")
    height: Height
    damping: Damping = 0.05


class ShearBuilding(Hysteresis):
    storeys: Count = Field(ge=1, le=100)
    storey_height: ByStorey[Height]
    floor_weight: ByStorey[Force]
    period: Period | None = None
    stiffness: ByStorey[Stiffness] | None = None
    strength: Number | None = Field(default=None, gt=0, le=100)
    yield_force: ByStorey[Force] | None = None
    damping: Damping = 0.05

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for pair in (("period", "stiffness"), ("strength", "yield_force")):
            if sum(getattr(self, key) is None for key in pair) != 1:
                raise ValueError("give either {} or {}".format(*pair))
        for key, values in self:
            if isinstance(values, list) and len(values) not in (1, self.storeys):
                raise ValueError(f"{key} has {len(values)} values for {self.storeys} storeys")
        return self


class NodeTable(Table):
    x: Place
    y: Place
    mass: Annotated[float, _in("mass"), Field(ge=0)] = 0.0
    weight: Load = 0.0
    fixed: Literal["", "x", "y", "xy"] = ""


class FloorTable(Table):
    node: str
    gravity_load: Load


class MemberTable(Table):
    nodes: tuple[str, str]
    area: Annotated[float, _in("area"), Field(gt=0)]
    modulus: Stress
    fy: Stress
    hardening: Hardening = 0.02


class TendonTable(MemberTable):
    prestress: Load


class StopTable(Table):
    node: str
    direction: Literal["down", "left", "right"]
    stiffness: Stiffness


class BearingTable(Table):
    nodes: tuple[str, str]  # the floor's, and the column's
    direction: Literal["left", "right"]
    gap: Annotated[Place, Field(ge=0)]
    stiffness: Stiffness
    friction: Number = Field(ge=0, le=1.5)


class SpringTable(Hysteresis):
    nodes: tuple[str, str]
    stiffness: Stiffness
    yield_force: Force


class ModelTable(Table):
    nodes: dict[str, NodeTable] = Field(max_length=500)
    floors: list[FloorTable] = Field(min_length=1)
    members: list[MemberTable] = []
    tendons: list[TendonTable] = []
    stops: list[StopTable] = []
    bearings: list[BearingTable] = []
    springs: list[SpringTable] = []
    damping: Damping = 0.05
