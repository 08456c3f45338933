"""A model's descriptive columns, and the turning of a user's table into numbers for them."""

from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.base.saved import TEXT, listed, record

MOST_CATEGORIES = 1_000
COLUMNS_SCHEMA = listed(record(name=TEXT, categories=listed(TEXT)), least=1)


class Column(NamedTuple):
    name: str
    categories: tuple[str, ...] = ()  # none for a numeric column

    def codes(self, values: np.ndarray) -> np.ndarray:
        codes, cells = {label: code for code, label in enumerate(self.categories)}, values.tolist()
        known = {v: codes.get(_match(v, codes), np.nan) for v in set(cells) if not _is_missing(v)}
        return np.array([known.get(cell, np.nan) for cell in cells], np.float64)


def columns_to_dict(columns: Sequence[Column]) -> list[dict[str, Any]]:
    return [{"name": name, "categories": list(labels)} for name, labels in columns]


def columns_from_dict(checked: Sequence[Mapping[str, Any]]) -> tuple[Column, ...]:
    """From what `COLUMNS_SCHEMA` has validated."""
    return tuple(Column(column["name"], tuple(column["categories"])) for column in checked)


def category_counts(columns: Sequence[Column]) -> np.ndarray:
    return np.array([len(column.categories) for column in columns], np.int64)


def describe_column(name: str, values: Any, nominal: bool = False) -> Column:
    """A column is nominal if it is said to be, or if it holds text."""
    values = np.asarray(values)
    if values.dtype.kind in "mMc":
        raise InputError(f"Column {name!r} holds dates or complex numbers. Make them real numbers.")
    if values.dtype.kind in "fiub" and not nominal:
        return Column(name)
    distinct = {value for value in set(values.tolist()) if not _is_missing(value)}
    words = sorted(str(value) for value in distinct if not isinstance(value, Real))
    if not (nominal or words):
        return Column(name)
    if not nominal and len(words) < len(distinct):
        raise InputError(
            f"Column {name!r} mixes numbers with text, such as {words[0]!r}. Correct the text, "
            "or say that the column is categorical."
        )
    labels = sorted({label_of(value) for value in distinct})
    if len(labels) > MOST_CATEGORIES:
        raise InputError(
            f"Column {name!r} has {len(labels):,} different labels, and the limit is "
            f"{MOST_CATEGORIES:,}. If it names the rows, leave it out."
        )
    return Column(name, tuple(labels))


def encode(columns: Sequence[Column], table: Any) -> np.ndarray:
    """[row, column], from a DataFrame, a mapping of columns, or an array in the columns' order.

    A nominal column gets codes. A label that training never met counts as missing, which is NaN.
    """
    named = isinstance(table, Mapping) or hasattr(table, "columns")
    if not named:
        table = np.asarray(table)
        if table.ndim != 2 or table.shape[1] != len(columns):
            raise InputError(f"The model needs rows of {len(columns)} values, not {table.shape}.")
        if table.dtype.kind == "f" and not category_counts(columns).any():
            return _finite(table, columns)
    headings = {str(heading): heading for heading in table} if named else {}
    parts = []
    for index, column in enumerate(columns):
        if named and (found := find_name(column.name, headings)) is None:
            raise InputError(f"The model needs a column named {column.name!r}. Add it.")
        values = np.atleast_1d(table[headings[str(found)]] if named else table[:, index])
        if values.ndim > 1:
            raise InputError(f"{column.name!r} names more than one column. Keep one of them.")
        parts.append(column.codes(values) if column.categories else _numbers(column, values))
    if len({len(part) for part in parts} - {1}) > 1:
        raise InputError("The columns differ in length. Give each a value for every row.")
    return _finite(np.column_stack(np.broadcast_arrays(*parts)), columns)


def _finite(x: np.ndarray, columns: Sequence[Column]) -> np.ndarray:
    if np.isinf(x).any():
        row, column = np.argwhere(np.isinf(x))[0]
        raise InputError(
            f"Column {columns[column].name!r} is infinite in row {row + 1}. Use NaN for a missing "
            "value."
        )
    return x


def _numbers(column: Column, values: np.ndarray) -> np.ndarray:
    try:
        if values.dtype == object:
            return np.array([np.nan if _is_missing(v) else v for v in values], np.float64)
        return values.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InputError(f"Column {column.name!r} holds something other than numbers.") from None


def _match(value: Any, labels: Collection[str]) -> str:
    """The label that a value means, allowing for letter case and for 1.0 in place of 1."""
    label = label_of(value)
    plain = label.removesuffix(".0").removesuffix(",0")
    return find_name(label, labels) or find_name(plain, labels) or f"{plain}.0"


def label_of(value: Any) -> str:
    """A category as a model stores it."""
    # A column of whole numbers turns into floats as soon as one is missing.
    whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if whole else value).strip()


def _is_missing(value: Any) -> bool:
    return (value != value) is not False or value is None or value == ""  # pandas.NA is neither
