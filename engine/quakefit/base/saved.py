"""Schemas for saved models, which may have been cut short or edited.

They are Pydantic's core schemas. Its model classes take six times as long to import, which would
slow `show` and `predict` by half.

Examples
--------
>>> schema = record(target=TEXT, weights=array(None))
>>> validated(schema, {"target": "drift", "weights": [1, 2.5]})["weights"]
array([1. , 2.5])
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic_core import CoreSchema, SchemaValidator, ValidationError, core_schema

from quakefit.base.errors import InputError

ANY = core_schema.any_schema()
FLAG = core_schema.bool_schema(strict=True)
INTEGER = core_schema.int_schema(strict=True)
NUMBER = core_schema.float_schema(strict=True, allow_inf_nan=False)
TEXT = core_schema.str_schema(strict=True)


def record(**keys: CoreSchema) -> CoreSchema:
    """A JSON object with these keys. Any others are kept as they are."""
    fields = {key: core_schema.typed_dict_field(schema) for key, schema in keys.items()}
    return core_schema.typed_dict_schema(fields, extra_behavior="allow")


def listed(item: CoreSchema, least: int = 0) -> CoreSchema:
    """A list of at least so many items."""
    return core_schema.list_schema(item, min_length=least, fail_fast=True)


def mapping(value: CoreSchema) -> CoreSchema:
    """A JSON object with any keys."""
    return core_schema.dict_schema(TEXT, value)


def optional(schema: CoreSchema) -> CoreSchema:
    """A value that is None if it is null or its key is absent."""
    return core_schema.with_default_schema(core_schema.nullable_schema(schema), default=None)


def one_of(*choices: str | int) -> CoreSchema:
    """One of these very values."""
    return core_schema.literal_schema(list(choices))


def array(*shape: int | None, gaps: bool = False) -> CoreSchema:
    """Nested lists of finite numbers, read as a float array.

    None in `shape` allows any length. With `gaps`, a null is allowed, and is read as NaN.
    """
    schema: CoreSchema = core_schema.nullable_schema(NUMBER) if gaps else NUMBER
    for length in reversed(shape):
        schema = core_schema.list_schema(
            schema, min_length=length, max_length=length, fail_fast=True
        )

    def as_array(lists: list[Any]) -> np.ndarray:
        try:
            values = np.array(lists, np.float64)
        except ValueError:
            raise ValueError("its rows differ in length") from None
        return values.reshape(*values.shape, *(length or 0 for length in shape[values.ndim :]))

    return core_schema.no_info_after_validator_function(as_array, schema)


def validated(schema: CoreSchema, content: object) -> Any:
    """`content` as the schema reads it. An InputError names the first place that is wrong."""
    try:
        return SchemaValidator(schema).validate_python(content)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    name = f'"{place.lstrip(".")}"' if place else "it"
    if fault["type"] == "missing":
        raise damaged(f"{name} is missing")
    reason = fault["msg"].removeprefix("Value error, ")
    raise damaged(f"{name} is wrong ({reason[0].lower()}{reason[1:]})")


def check_shape(checked: Mapping[str, Any], key: str, shape: tuple[int, ...]) -> np.ndarray:
    """A validated array, which must have a shape that depends on other keys."""
    values: np.ndarray = checked[key]
    if values.shape == shape or (values.size == 0 and 0 in shape):
        return values.reshape(shape)
    raise damaged(f'"{key}" is not {" × ".join(map(str, shape))} numbers')


def check_version(content: object, kinds: Sequence[str], newest: int) -> int:
    """The format version of a model, which must be of one of these kinds."""
    if not isinstance(content, Mapping) or content.get("kind") not in kinds:
        wanted = " or ".join(f'"{kind}"' for kind in kinds)
        raise InputError(f'Not a saved model: "kind" should be {wanted}.')
    version: int = validated(record(format_version=INTEGER), content)["format_version"]
    if version > newest:
        raise InputError(
            f"The model has format version {version}, and this quakefit reads up to {newest}. "
            "Upgrade quakefit."
        )
    if version < 1:
        raise damaged(f"there is no format version {version}")
    return version


def damaged(fault: str) -> InputError:
    """The error for a fault that no schema can state."""
    return InputError(f"The saved model is damaged: {fault}. Restore it, or fit it again.")


def with_gaps(values: np.ndarray) -> Any:
    """Nested lists in which NaN is None, which JSON can hold."""
    return np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]
