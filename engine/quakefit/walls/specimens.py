"""A table of specimens: their ids, groups and descriptors."""

import difflib
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.base.tables.reading import read_table
from quakefit.base.tables.table import Table
from quakefit.trees.schema import Column, describe_column, encode
from quakefit.walls.headings import Heading, read_heading
from quakefit.walls.wall import WALL_COLUMNS, Wall, wall_from_columns

Remark = Callable[[str], None]
MOST_SPECIMENS = 100_000
_WALL = {heading.stem: heading for heading in map(read_heading, WALL_COLUMNS)}
_GROUPS = ("programme", "program", "reference")
_LABELS = ("id", "name", "specimen", "source", "author", "authors", "year", "notes", *_GROUPS)
# Wide enough for any wall, and narrow enough to catch a column in other units than it says.
_PLAUSIBLE = {
    **dict.fromkeys(("tw_mm", "be_b_mm"), (10, 5_000)),
    **dict.fromkeys(("lw_mm", "hw_mm", "load_height_mm"), (50, 200_000)),
    **dict.fromkeys(("be_fy_MPa", "web_v_fy_MPa", "web_h_fy_MPa"), (100, 3_000)),
    "fc_MPa": (3, 300),
    "shear_span_ratio": (0.1, 50),
    "axial_load_ratio": (-0.5, 1),
    "axial_load_kN": (-1e6, 1e6),
}

_NONE_AT_0 = ("be_b_mm", "be_fy_MPa", "web_v_fy_MPa", "web_h_fy_MPa", "hoop_s_mm")


@dataclass(frozen=True)
class Specimens:
    ids: list[str]
    columns: tuple[Column, ...]
    x: np.ndarray  # [specimen, column], in mm, kN and MPa
    groups: np.ndarray  # of labels
    # A new wall's other wall columns, from which mechanics can tell what the model's ones lack.
    others: dict[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, chosen: np.ndarray) -> "Specimens":
        ids = np.array(self.ids, object)[chosen].tolist()
        others = {name: values[chosen] for name, values in self.others.items()}
        return Specimens(ids, self.columns, self.x[chosen], self.groups[chosen], others)

    @property
    def named(self) -> dict[str, np.ndarray]:
        return self.others | {column.name: self.x[:, i] for i, column in enumerate(self.columns)}


def unsaid(_: str) -> None:
    """A `Remark` that goes nowhere."""


def is_wall_table(names: Collection[str]) -> bool:
    return {"tw", "lw"} <= {read_heading(name).stem for name in names}


def as_table(source: Any, name: str, expected: Collection[str] = ("id",)) -> Table:
    """From a file, a DataFrame or a mapping of columns."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return read_table(source, expected)
    if getattr(getattr(source, "index", None), "name", None) == "id" and "id" not in source:
        source = source.reset_index()
    return Table.of(source, name)


def read_specimens(source: Any, group: Any = None, remark: Remark = unsaid) -> Specimens:
    """Training specimens. `group` is a column's name, or a label for each specimen."""
    table = as_table(source, "The specimens")
    ids, headings = _ids(table), _headings(table)
    if group is None and (
        group := next(filter(None, (find_name(g, table.columns) for g in _GROUPS)), None)
    ):
        remark(f"Specimens with the same {group} are held out together.")
    labels = table.texts(group) if isinstance(group, str) else ids if group is None else group
    groups = np.array([str(label) for label in labels], object)
    if groups.shape != (len(ids),):
        raise InputError(f"groups needs one label for each of the {len(ids):,} specimens.")
    for row in np.flatnonzero(groups == ""):
        raise InputError(f"{_place(table, ids, row)}: has no {group}. Give it one.")

    values: dict[str, np.ndarray] = {}
    for name, (text, heading) in headings.items():
        grouping = isinstance(group, str) and text == table.heading(group)
        if grouping or heading.stem in _LABELS or heading.stem.startswith("measured_") or not text:
            continue
        if heading.unit or heading.stem in _WALL or table.share_of_numbers(text) > 0.5:
            values[name] = _numbers(table, ids, text, heading, is_wall_table(headings))
        elif _recurs(cells := np.array(table.texts(text), object), groups):
            values[name] = cells
        else:
            remark(f"{text} is not used: its labels do not recur from one group to another.")
    values = {n: own for n, own in values.items() if own.dtype == object or (own == own).any()}
    if not values:
        raise InputError(f"{table.path}: has no descriptor. Add columns, such as tw_mm and lw_mm.")
    columns = tuple(describe_column(name, own) for name, own in values.items())
    return Specimens(ids, columns, encode(columns, values), groups)


def read_new_specimens(
    source: Any, columns: Sequence[Column], remark: Remark = unsaid, derives: bool = False
) -> Specimens:
    """Specimens to predict, with a model's columns. One that is absent counts as missing,
    unless the model `derives` a wall's properties from other columns."""
    table = as_table(source, "The specimens")
    ids, headings, names = _ids(table), _headings(table), [column.name for column in columns]
    stems = {heading.stem: text for text, heading in headings.values()}
    values: dict[str, Any] = dict.fromkeys(names, np.full(len(ids), np.nan))
    for name, categories in columns:
        if name in headings and categories:
            values[name] = np.array(table.texts(headings[name][0]), object)
        elif name in headings:
            values[name] = _numbers(table, ids, *headings[name], is_wall_table(names))
        elif other := stems.get(read_heading(name).stem):
            raise _no_unit(table, ids, other, name)
    absent = [name for name in names if name not in headings]
    if len(absent) == len(names) or {"tw_mm", "lw_mm"} & set(absent):
        raise InputError(f"{table.path}: lacks the model's columns {', '.join(absent)}. Add them.")
    absent = [name for name in absent if not (derives and read_heading(name).stem in _WALL)]
    if absent:
        remark(
            f"{table.path}: these columns are absent, and count as missing: {', '.join(absent)}."
        )
    unused = [
        text
        for name, (text, heading) in headings.items()
        if name not in names
        and (heading.unit or (text and heading.stem not in _LABELS and table.is_numeric(text)))
        and not (derives and heading.stem in _WALL)
    ]
    if unused := [text for text in unused if not text.lower().startswith("measured_")]:
        remark(f"{table.path}: the model does not use {', '.join(unused)}.")
    others = {
        name: _numbers(table, ids, text, heading, wall=True)
        for name, (text, heading) in headings.items()
        if name not in names and heading.stem in _WALL and is_wall_table(names)
    }
    return Specimens(ids, tuple(columns), encode(columns, values), np.array(ids, object), others)


def read_walls(path: Path) -> dict[str, Wall]:
    """Walls to simulate, by id."""
    table = read_table(path, ["id"])
    ids, values = _ids(table), {}
    for text, heading in _headings(table).values():
        if heading.stem in _WALL:
            numbers = _numbers(table, ids, text, heading, wall=True)
            name, size = wall_column(heading.name)
            values[name] = size * numbers
    return {
        own: wall_from_columns(own, {name: column[row] for name, column in values.items()})
        for row, own in enumerate(ids)
    }


def wall_column(text: str) -> tuple[str, float]:
    """The wall column that a heading means, and the size of its unit in that column's."""
    heading = read_heading(text)
    known = _WALL.get(heading.stem)
    if known is None or known.unit != heading.unit:
        close = difflib.get_close_matches(text, WALL_COLUMNS, n=1, cutoff=0)
        raise InputError(f"{text} is not a wall column with its unit. Did you mean {close[0]}?")
    return next(c for c in WALL_COLUMNS if read_heading(c) == known), heading.size / known.size


def _ids(table: Table) -> list[str]:
    ids, lines = table.texts("id"), dict[str, int]()
    if len(ids) > MOST_SPECIMENS:
        raise InputError(f"{table.path}: has more than the limit of {MOST_SPECIMENS:,} specimens.")
    for own, line in zip(ids, table.lines, strict=True):
        if not own:
            raise InputError(f"{table.path}, line {line}: has no id. Give it one.")
        if lines.setdefault(own, line) != line:
            raise InputError(
                f"{table.path}, line {line}: specimen {own} is also on line {lines[own]}. "
                "Give each its own id."
            )
    return ids


def _headings(table: Table) -> dict[str, tuple[str, Heading]]:
    """By the name in mm, kN and MPa: the heading as written, and as read."""
    found: dict[str, tuple[str, Heading]] = {}
    for text in table.columns:
        heading = read_heading(text)
        if (other := found.setdefault(heading.name, (text, heading))[0]) != text:
            raise InputError(f"{table.path}: {other} and {text} are one property. Remove one.")
    return found


def _numbers(table: Table, ids: list[str], text: str, heading: Heading, wall: bool) -> np.ndarray:
    known = _WALL.get(heading.stem) if wall else None
    if known and known.unit != heading.unit:
        raise _no_unit(table, ids, text, known.name)
    values = table.numbers(text, [f"specimen {own}" for own in ids]) * heading.size
    if known:
        low, high = _PLAUSIBLE.get(known.name, (0, np.inf))
        if known.name in _NONE_AT_0:  # 0 for no such part
            values = np.where(values == 0, np.nan, values)
        for row in np.flatnonzero((values < low) | (values > high)):
            raise InputError(
                f"{_place(table, ids, row)}: {text} is {values[row] / heading.size:g}, which no "
                "wall has. Check its unit, or leave the cell empty if it is not known."
            )
    # Rounding makes a length in inches the same number as its twin in millimetres.
    return np.array([float(f"{value:.10g}") for value in values])


def _no_unit(table: Table, ids: list[str], text: str, name: str) -> InputError:
    return InputError(
        f"{_place(table, ids, 0)} and the rest: the heading {text!r} has no unit, or one of "
        f"another kind. Write it like {name}."
    )


def _place(table: Table, ids: list[str], row: Any) -> str:
    return f"{table.path}, line {table.lines[row]}, specimen {ids[row]}"


def _recurs(labels: np.ndarray, groups: np.ndarray) -> bool:
    """Whether labels describe specimens, and do not just name them or their groups."""
    owners = defaultdict(set)
    for label, group in zip(labels, groups, strict=True):
        owners[label].add(group)
    shared = sum(len(owners[label]) > 1 for label in labels if label)
    return 2 * shared > (labels != "").sum() and len(owners) <= min(max(3, len(labels) / 4), 200)
