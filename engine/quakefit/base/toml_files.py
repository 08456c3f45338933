"""Job files and profiles: reading their tables, and saying where one is wrong."""

import difflib
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE, read_text
from quakefit.base.units import to_si

T = TypeVar("T")
Kind = TypeVar("Kind", bound=BaseModel)
_SIZE_LIMIT = 10 * MEGABYTE
_MOST_FAULTS = 8


def plain(value: Any) -> Any:
    """What TOML would give for a value built in Python, which may hold arrays and ranges."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def as_list(value: Any) -> Any:
    """A list as it is, or a list of the one value."""
    return value if isinstance(value := plain(value), list) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("a value is listed twice. Remove one")
    return values


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number here, not true or false")
    return value


def within(kind: str, least: str, most: str) -> BeforeValidator:
    """Reads a quantity, such as "2 h", into SI, and holds it between two others."""

    @cache  # and not worked out at import, which would read the table of units
    def ends() -> tuple[float, float]:
        return to_si(least, kind), to_si(most, kind)

    def checked(text: object) -> float:
        low, high = ends()
        if not low <= (value := to_si(text, kind)) <= high:
            raise ValueError(f"{text!r} is not between {least} and {most}. Check its unit")
        return value

    return BeforeValidator(checked)


# One value, or a list of them.
Several = Annotated[
    list[T], BeforeValidator(as_list), Field(min_length=1), AfterValidator(_distinct)
]
Count = Annotated[int, BeforeValidator(_not_boolean)]
Number = Annotated[float, BeforeValidator(_not_boolean)]


class Table(BaseModel):
    """A TOML table, which refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def read_toml(file: Path) -> dict[str, Any]:
    """A file's tables, not yet checked."""
    try:
        return tomllib.loads(read_text(file, _SIZE_LIMIT))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{file}: not valid TOML: {error}. Text, such as "30 ft", needs quotes, and '
            "numbers need a decimal point, not a comma."
        ) from None


def validated(kind: type[Kind], content: Mapping[str, Any], name: str, template: str) -> Kind:
    """`content` as a `kind`, or an InputError that lists its faults.

    `name` is the file's, and `template` is the one that `quakefit init` would write as an example.
    """
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        # A misspelt key explains the missing one, so it comes first.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        lines = [f"{name}: {_described(fault, kind, template)}" for fault in faults[:_MOST_FAULTS]]
        raise InputError("\n".join(lines)) from None


def _described(fault: ErrorDetails, kind: type[BaseModel], template: str) -> str:
    place = "".join(
        f"[{part + 1}]" if isinstance(part, int) else f".{part}"
        for part in fault["loc"]
        if str(part).strip()  # the tags that tell kinds of scale apart are blank
    ).lstrip(".")
    if fault["type"] == "extra_forbidden":
        key = str(fault["loc"][-1])
        if key in _keys(kind):
            return f"{place}: this key belongs in another table. Move it."
        close = difflib.get_close_matches(key.lower(), _keys(_table_at(fault, kind)), n=1)
        return f"{place}: unknown key. " + (f"Did you mean {close[0]}?" if close else "Remove it.")
    if fault["type"] == "missing":
        return f"{place}: this is missing. Add it; `quakefit init {template}` writes an example."
    if fault["type"] == "value_error":
        return f"{place}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}.".lstrip(": ")
    if fault["type"] == "too_short" and not fault["input"]:
        return f"{place}: the list is empty. Give at least one value."
    wanted = "Input should be a table" if fault["type"] == "model_type" else fault["msg"]
    return f"{place}: {wanted}, not {str(fault['input'])[:60]!r}."


def _table_at(fault: ErrorDetails, job: type[BaseModel]) -> type[BaseModel]:
    """The outermost table that holds the fault."""
    outermost = job.model_fields.get(str(fault["loc"][0]))
    kinds: tuple[Any, ...] = (
        (outermost.annotation, *get_args(outermost.annotation)) if outermost else ()
    )
    return next((kind for kind in kinds if hasattr(kind, "model_fields")), job)


def _keys(table: Any) -> list[str]:
    """The keys of a table and of the tables within it."""
    if not hasattr(table, "model_fields"):
        return [key for part in get_args(table) for key in _keys(part)]
    fields = table.model_fields
    return [*fields, *(key for field in fields.values() for key in _keys(field.annotation))]
