"""A table of specimens: their ids, groups, descriptors and measured results."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.base.tables.reading import read_table
from quakefit.base.tables.table import Table
from quakefit.trees.schema import Column, describe_column, encode
from quakefit.walls.columns import (
    FAILURE_MODE,
    PEAK,
    WALL,
    Heading,
    Headings,
    is_wall_table,
    read_heading,
    table_headings,
    wall_column,
)
from quakefit.walls.wall import Wall, wall_from_columns

Remark = Callable[[str], None]
MOST_SPECIMENS = 100_000
_EXPECTED = ("id", "tw_mm", "lw_mm")
_NAMES = ("specimen", "name", "wall")
_GROUPS = ("programme", "program", "reference")
_LABELS = ("id", *_NAMES, "source", "author", "authors", "year", "notes", *_GROUPS)
# Wide enough for any wall, and narrow enough to catch a column in other units than it says.
_PLAUSIBLE = {
    **dict.fromkeys(("tw_mm", "be_b_mm"), (10, 20_000)),
    **dict.fromkeys(("lw_mm", "hw_mm", "load_height_mm"), (50, 200_000)),
    **dict.fromkeys(("be_fy_MPa", "web_v_fy_MPa", "web_h_fy_MPa"), (100, 3_000)),
    **dict.fromkeys(("rho_web_v_pct", "rho_web_h_pct", "rho_be_long_pct"), (0, 50)),
    "tw_mm": (10, 5_000),
    "fc_MPa": (3, 300),
    "shear_span_ratio": (0.1, 50),
    "axial_load_ratio": (-0.5, 1),
    "axial_load_kN": (-1e6, 1e6),
}
_NONE_AT_0 = ("be_b_mm", "be_fy_MPa", "web_v_fy_MPa", "web_h_fy_MPa", "hoop_s_mm")


@dataclass(frozen=True)
class Specimens:
    """Rows of a table, in mm, kN and MPa."""

    ids: list[str]
    columns: tuple[Column, ...]
    x: np.ndarray  # [specimen, column]
    groups: np.ndarray  # of labels
    # A new wall's other wall columns, from which mechanics can tell what the model's ones lack.
    others: dict[str, np.ndarray] = field(default_factory=dict)
    measured: dict[str, np.ndarray] = field(default_factory=dict)  # `PEAK` and `FAILURE_MODE`
    unread: tuple[str, ...] = ()  # the headings of columns of numbers that were not used

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, chosen: np.ndarray) -> "Specimens":
        ids = np.array(self.ids, object)[chosen].tolist()
        others, measured = (
            {name: values[chosen] for name, values in part.items()}
            for part in (self.others, self.measured)
        )
        x, groups = self.x[chosen], self.groups[chosen]
        return Specimens(ids, self.columns, x, groups, others, measured, self.unread)

    @property
    def named(self) -> dict[str, np.ndarray]:
        return self.others | {column.name: self.x[:, i] for i, column in enumerate(self.columns)}

    @property
    def peaks(self) -> np.ndarray:
        """The table's measured peak forces, with NaN for none."""
        return self.measured.get(PEAK, np.full(len(self), np.nan))

    @property
    def failure_modes(self) -> np.ndarray:
        """The table's observed failure modes, with an empty label for none."""
        return self.measured.get(FAILURE_MODE, np.full(len(self), "", object))


def unsaid(_: str) -> None:
    """A `Remark` that goes nowhere."""


def as_table(source: Any, name: str, expected: Collection[str] = ("id",)) -> Table:
    """From a file, a DataFrame, or a mapping of columns or of one row's values."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return read_table(source, expected)
    if isinstance(source, Mapping) and not any(map(np.ndim, source.values())):
        source = [source]
    if getattr(getattr(source, "index", None), "name", None) == "id" and "id" not in source:
        source = source.reset_index()
    return Table.of(source, name)


def read_specimens(
    source: Any,
    group: Any = None,
    remark: Remark = unsaid,
    mapping: Mapping[str, str] | None = None,
) -> Specimens:
    """Training specimens. `group` is a column's name, or a label for each specimen. `mapping`
    gives the heading that holds a property, by the property's name."""
    table, mapping = as_table(source, "The specimens", _EXPECTED), mapping or {}
    ids, headings = _ids(table, mapping), table_headings(table, mapping)
    _remark_on_aliases(table, headings, mapping, remark)
    group, groups = read_groups(table, ids, group, remark)
    values: dict[str, np.ndarray] = {}
    for name, (text, heading) in headings.items():
        if _is_label(heading) or not text or (group and text == table.heading(group)):
            continue
        if heading.unit or heading.stem in WALL or table.share_of_numbers(text) > 0.5:
            values[name] = _numbers(table, ids, text, heading, is_wall_table(headings))
        elif _recurs(cells := np.array(table.texts(text), object), groups):
            values[name] = cells
        else:
            remark(f"{text} is not used: its labels do not recur from one group to another.")
    values = {name: v for name, v in values.items() if v.dtype == object or (v == v).any()}
    if not values:
        raise InputError(f"{table.path}: has no descriptor. Add columns, such as tw_mm and lw_mm.")
    columns = tuple(describe_column(name, cells) for name, cells in values.items())
    measured = _measured(table, ids, headings)
    return Specimens(ids, columns, encode(columns, values), groups, measured=measured)


def read_groups(table: Table, ids: list[str], group: Any, remark: Remark) -> tuple[str, np.ndarray]:
    """The name of the column that groups the specimens, if one does, and each one's label."""
    if group is None and (
        group := next(filter(None, (find_name(name, table.columns) for name in _GROUPS)), None)
    ):
        remark(f"Specimens with the same {group} are held out together.")
    labels = table.texts(group) if isinstance(group, str) else ids if group is None else group
    groups = np.array([str(label) for label in labels], object)
    if groups.shape != (len(ids),):
        raise InputError(f"groups needs one label for each of the {len(ids):,} specimens.")
    for row in np.flatnonzero(groups == ""):
        raise InputError(f"{_place(table, ids, row)}: has no {group}. Give it one.")
    return group if isinstance(group, str) else "", groups


def read_new_specimens(
    source: Any,
    columns: Sequence[Column],
    remark: Remark = unsaid,
    derives: bool = False,
    mapping: Mapping[str, str] | None = None,
    measured: bool = False,
) -> Specimens:
    """Specimens to predict, with a model's columns. One that is absent counts as missing,
    unless the model `derives` a wall's properties from other columns."""
    table, mapping = as_table(source, "The specimens", _EXPECTED), mapping or {}
    names = [column.name for column in columns]
    walls = is_wall_table(names)
    ids, headings = _ids(table, mapping), table_headings(table, mapping, names, walls)
    _remark_on_aliases(table, headings, mapping, remark)
    stems = {heading.stem: text for text, heading in headings.values()}
    values: dict[str, Any] = dict.fromkeys(names, np.full(len(ids), np.nan))
    for name, categories in columns:
        if name in headings and categories:
            values[name] = np.array(table.texts(headings[name][0]), object)
        elif name in headings:
            values[name] = _numbers(table, ids, *headings[name], walls)
        elif other := stems.get(read_heading(name).stem):
            raise _no_unit(table, ids, other, name)
    unread = tuple(
        text
        for name, (text, heading) in headings.items()
        if name not in names and text and not _is_label(heading)
        if (heading.unit or table.is_numeric(text)) and not (derives and heading.stem in WALL)
    )
    absent = [name for name in names if name not in headings]
    sizes = [name for name in absent if name in ("tw_mm", "lw_mm")]
    if lacking := sizes or (absent if absent == names else []):
        raise lacks_columns(table.path, lacking, unread)
    if absent := [name for name in absent if not (derives and read_heading(name).stem in WALL)]:
        listed = ", ".join(absent)
        remark(f"{table.path}: these columns are absent, and count as missing: {listed}.")
    if unread:
        remark(f"{table.path}: the model does not use {', '.join(unread)}.")
    others = {
        name: _numbers(table, ids, text, heading, wall=True)
        for name, (text, heading) in headings.items()
        if walls and name not in names and heading.stem in WALL
    }
    if derives:
        _check_shapes(table, ids, headings, values | others)
    results = _measured(table, ids, headings) if measured else {}
    x = encode(columns, values)
    return Specimens(ids, tuple(columns), x, np.array(ids, object), others, results, unread)


def lacks_columns(path: Path | str, names: Sequence[str], unread: Sequence[str]) -> InputError:
    mend = "Add them." if len(names) > 1 else "Add it."
    if unread:
        mend = (
            f"These columns were not read: {', '.join(unread[:20])}. Rename them, or say which is "
            f'which, as in --column "{names[0]}=HEADING".'
        )
    return InputError(f"{path}: nothing gives {', '.join(names)}, which the model needs. {mend}")


def read_walls(path: Path) -> dict[str, Wall]:
    """Walls to simulate, by id."""
    table = read_table(path, _EXPECTED)
    ids, values = _ids(table, {}), {}
    for text, heading in table_headings(table, {}).values():
        if heading.stem in WALL:
            numbers = _numbers(table, ids, text, heading, wall=True)
            name, size = wall_column(heading.name)
            values[name] = size * numbers
    return {
        wall: wall_from_columns(wall, {name: column[row] for name, column in values.items()})
        for row, wall in enumerate(ids)
    }


def _ids(table: Table, mapping: Mapping[str, str]) -> list[str]:
    """With no column of ids, distinct names serve, or else the rows' numbers from 1."""
    if len(table) > MOST_SPECIMENS:
        raise InputError(f"{table.path}: has more than the limit of {MOST_SPECIMENS:,} specimens.")
    heading = mapping.get("id", find_name("id", table.columns))
    for name in _NAMES if heading is None else ():
        if find_name(name, table.columns) and len(set(table.texts(name)) - {""}) == len(table):
            return table.texts(name)
    if not heading:
        return [str(row + 1) for row in range(len(table))]
    ids, lines = table.texts(heading), dict[str, int]()
    for specimen, line in zip(ids, table.lines, strict=True):
        if not specimen:
            raise InputError(f"{table.path}, line {line}: has no id. Give it one.")
        if lines.setdefault(specimen, line) != line:
            raise InputError(
                f"{table.path}, line {line}: specimen {specimen} is also on line "
                f'{lines[specimen]}. Give each its own id, or number the rows with --column "id=".'
            )
    return ids


def _is_label(heading: Heading) -> bool:
    stem = heading.stem
    return stem in _LABELS or stem.startswith("measured_") or stem.endswith("_in_specimens")


def _remark_on_aliases(
    table: Table, headings: Headings, mapping: Mapping[str, str], remark: Remark
) -> None:
    chosen = {table.heading(text) for text in mapping.values() if text}
    if renamed := [
        f"{text} as {name}"
        for name, (text, heading) in headings.items()
        if text not in chosen and read_heading(text).stem != heading.stem and text != name
    ]:
        remark(f"{table.path}: read {', '.join(renamed)}.")


def _measured(table: Table, ids: list[str], headings: Headings) -> dict[str, np.ndarray]:
    measured = {}
    if "measured_peak" in headings:
        raise _no_unit(table, ids, headings["measured_peak"][0], PEAK)
    if PEAK in headings:
        measured[PEAK] = abs(_numbers(table, ids, *headings[PEAK], wall=False))
        measured[PEAK][measured[PEAK] == 0] = np.nan
    if FAILURE_MODE in headings:
        labels = table.known_texts(headings[FAILURE_MODE][0])
        measured[FAILURE_MODE] = np.array([label.strip().lower() for label in labels], object)
    return measured


def _check_shapes(
    table: Table, ids: list[str], headings: Headings, values: Mapping[str, np.ndarray]
) -> None:
    """A barbell or flanged wall with no width for its ends would be taken for a rectangular one."""
    shapes = next((headings[n][0] for n in ("section_shape", "shape") if n in headings), None)
    widths = values.get("be_b_mm", np.full(len(ids), np.nan))
    for row, shape in enumerate(table.texts(shapes) if shapes else ()):
        if shape.lower().startswith(("barbell", "flange")) and np.isnan(widths[row]):
            raise InputError(
                f"{_place(table, ids, row)}: its section is {shape}, but nothing gives be_b_mm, "
                'the width of its ends. Add it, or name it with --column "be_b_mm=HEADING".'
            )


def _numbers(table: Table, ids: list[str], text: str, heading: Heading, wall: bool) -> np.ndarray:
    known = WALL.get(heading.stem) if wall else None
    if known and known.unit != heading.unit:
        raise _no_unit(table, ids, text, known.name)
    values = table.numbers(text, [f"specimen {specimen}" for specimen in ids]) * heading.size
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
        f'another kind. Write it like {name}, or give the unit as in --column "{name}={text}".'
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
