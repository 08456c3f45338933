"""The keys of a job's [[records]]."""

from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    InstanceOf,
    PlainSerializer,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from quakefit.base.toml_files import Count, Number, Several, Table, as_list, within
from quakefit.base.units import to_si
from quakefit.motions.record import Record

if TYPE_CHECKING:
    from quakefit.motions.intensities import Intensity

Factor = Annotated[Number, Field(gt=0, le=1000)]
Level = Annotated[float, Field(gt=0)]
Acceleration = Annotated[float, within("acceleration", "0.01 g", "10 g")]
Period = Annotated[float, within("time", "0.01 s", "100 s")]
Frequency = Annotated[float, within("frequency", "0.001 Hz", "1000 Hz")]
# A bare number is seconds here, as after --dt.
RecordStep = Annotated[
    Number, BeforeValidator(lambda dt: to_si(dt, "time") if isinstance(dt, str) else dt)
]
GivenRecord = Annotated[InstanceOf[Record], PlainSerializer(attrgetter("name"), str)]  # from Python
_MOST_LEVELS = 1000
_RANGE = '{ from = "0.1 g", to = "2 g", count = 20 }'


class ToSpectrum(Table):
    """A spectrum, times each `level`, matched between two periods: record by record, or as a suite
    by ASCE 7's `rule`, for a structure's first-mode `period`."""

    periods: tuple[Period, Period] | None = None
    level: Several[Factor] | None = None
    rule: Literal["asce7"] | None = None
    period: Several[Period] | None = None

    @model_validator(mode="after")
    def _period_needs_rule(self) -> Self:
        if self.period is not None and self.rule is None:
            raise ValueError('period goes with rule = "asce7". Add that, or give `periods`')
        return self


class ToDesignSpectrum(ToSpectrum):
    sds: Acceleration
    sd1: Acceleration
    long_period: Period = 8.0


class ToTabledSpectrum(ToSpectrum):
    spectrum: Path
    column: str | None = None


class _AtLevels(Table):
    """Reads the `level` of a subclass, in the unit of its `measure` at its `period`."""

    @field_validator("level", mode="before", check_fields=False)
    @classmethod
    def _in_si(cls, level: Any, others: ValidationInfo) -> list[float]:
        if "measure" not in others.data or "period" not in others.data:
            return [1.0]  # their own faults are reported
        intensity = _intensity(others.data["measure"] or "sa", others.data["period"])
        if not isinstance(level, dict):
            return [intensity.level(each) for each in as_list(level)]
        count, spacing = level.get("count"), level.get("spacing", "linear")
        if level.keys() - {"spacing"} != {"from", "to", "count"} or spacing not in (
            "linear",
            "log",
        ):
            raise ValueError(f'write a range as {_RANGE}, with spacing = "log" if wanted')
        if not isinstance(count, int) or not 2 <= count <= _MOST_LEVELS:
            raise ValueError(f"count must be a whole number from 2 to {_MOST_LEVELS}")
        low, high = intensity.level(level["from"]), intensity.level(level["to"])
        if low >= high:
            raise ValueError("`from` must be less than `to`")
        shares = (step / (count - 1) for step in range(count))
        levels = (
            low * (high / low) ** share if spacing == "log" else low + (high - low) * share
            for share in shares
        )
        return [float(f"{each:.12g}") for each in levels]


class ToMeasure(_AtLevels):
    """Each record at each `level` of one measure."""

    measure: str
    period: Period | None = None
    level: Several[Level]

    @property
    def intensity(self) -> "Intensity":
        return _intensity(self.measure, self.period)


class ToConditionalSpectrum(_AtLevels):
    """Recordings selected for each `level` of Sa at `period`, from a table of median and sigma."""

    conditional: Path
    column: str | None = None
    measure: Literal["rotd50", "rotd100", "sa"] | None = None
    period: Period
    periods: tuple[Period, Period] | None = None
    level: Several[Level] | None = None


def _intensity(measure: str, period: float | None) -> "Intensity":
    from quakefit.motions.intensities import parse_intensity  # loads Numba, which can wait

    return parse_intensity(measure, period)


def _kind_of_scale(scale: Any) -> str:
    """The tags are blank so that messages leave them out."""
    keys = dict(scale) if isinstance(scale, dict | Table) else None
    if keys is None:
        return ""
    if "conditional" in keys:
        return " " * 4
    if "spectrum" in keys:
        return " " * 2
    to_spectrum = keys.keys() & {"sds", "sd1", "rule"} or not keys.keys() & {"measure", "period"}
    return " " if to_spectrum else " " * 3


class Records(Table):
    suite: str | None = None
    files: Several[Path] | None = None
    manifest: Path | None = None
    records: Annotated[list[GivenRecord], BeforeValidator(as_list), Field(min_length=1)] | None = (
        None
    )
    dt: RecordStep | None = None
    units: str | None = None
    columns: list[str] | str | None = None
    location: Several[Annotated[str, Field(min_length=1)]] | None = None
    components: Count = Field(default=1, ge=1, le=3)
    first: Count = Field(default=1, ge=1)
    last: Count | None = Field(default=None, ge=1)
    baseline: Literal["mean", "linear", "quadratic", "cubic"] | None = None
    highpass: Frequency | None = None
    lowpass: Frequency | None = None
    filter_order: Count = Field(default=4, ge=1, le=8)
    scale: Annotated[
        Annotated[Several[Factor], Tag("")]
        | Annotated[ToDesignSpectrum, Tag(" ")]
        | Annotated[ToTabledSpectrum, Tag("  ")]
        | Annotated[ToMeasure, Tag("   ")]
        | Annotated[ToConditionalSpectrum, Tag("    ")],
        Discriminator(_kind_of_scale),
    ] = [1.0]
    best: Count | None = Field(default=None, ge=1)
    max_factor: Factor | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        sources = self.suite, self.files, self.manifest, self.records
        if sum(source is not None for source in sources) != 1:
            raise ValueError(
                'give either suite = "p695-far", files = "motions/*.AT2" or manifest = "list.csv"'
            )
        if (self.suite or self.records) and (self.dt, self.units, self.columns) != (None,) * 3:
            raise ValueError("a suite has its own dt and units, and no columns. Remove those keys")
        if isinstance(self.scale, ToConditionalSpectrum):
            if self.best is None:
                raise ValueError("say how many recordings to select, as in best = 20")
        elif not isinstance(self.scale, ToSpectrum):
            if self.best is not None:
                raise ValueError(
                    'best needs a spectrum to fit, as in scale = { spectrum = "uhs.csv" }'
                )
        elif self.scale.rule is not None:
            return self  # the rule has a count of its own
        if self.max_factor is not None and self.best is None:
            raise ValueError("max_factor limits the records that `best` chooses from. Add best")
        return self
