"""Which of a plain file's columns are the time, and which are channels of acceleration."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quakefit.base.errors import InputError
from quakefit.motions.formats.headings import UNNAMED, Heading, read_headings
from quakefit.motions.formats.integrals import find_integrals
from quakefit.motions.formats.statements import (
    Channel,
    Stated,
    not_acceleration,
    seconds_in,
    stated_step,
)
from quakefit.motions.formats.time_column import even_step, rises_like_time
from quakefit.motions.formats.titles import Statements, check_not_raw, units_in_prose
from quakefit.motions.formats.vocabulary import (
    named_quantity,
    names_direction,
    names_structure,
    names_vertical,
)
from quakefit.motions.record import Floats

_MANY_COLUMNS = 20
# Accelerations that are worked out from the components beside them.
_DERIVED = re.compile(r"abs|resultant|magnitude|\bnorm\b|total|envelope|rms|response|relat", re.I)


class Columns(NamedTuple):
    """What the caller says of a file's columns, and hears of those that are passed over."""

    names: tuple[str, ...] = ()
    dt: float | None = None
    remark: Callable[[str], None] = lambda text: None


class Grid(NamedTuple):
    path: Path
    values: Floats  # [column, row]
    lines: NDArray[np.int64]  # of the rows
    headings: list[Heading]  # none, or one for each column
    heading_line: int
    stated: Statements


def channels_of(grid: Grid, columns: Columns) -> list[Channel]:
    path, (width, length) = grid.path, grid.values.shape
    if width > max(length, _MANY_COLUMNS):
        raise InputError(
            f"{path}: {length} rows of {width} values look like channels that run along the rows. "
            "Save each channel as a column."
        )
    headings = _renamed(grid, columns.names) if columns.names else _with_time(grid)
    roles = [heading.role for heading in headings]
    if roles[0] == "period":
        raise not_acceleration("spectrum", path, grid.heading_line)
    steps = grid.stated.steps
    if "time" in roles:
        time = roles.index("time")
        size = seconds_in(headings[time].written or "s", path, grid.heading_line)
        step = even_step(grid.values[time], grid.lines, path) * size
        steps = [*steps, stated_step(step, int(grid.lines[1]))]
    steps = steps or grid.stated.steps_in_prose

    kept = _accelerations(grid, headings, columns, steps[0].value if steps else columns.dt or 1.0)
    labels = [headings[index].name for index in kept]
    if len(set(labels)) < len(labels) or not all(labels):
        labels = [str(number) for number in range(1, len(kept) + 1)]
    channels = [
        _channel(grid, index, headings[index], steps, label if len(kept) > 1 else "")
        for index, label in zip(kept, labels, strict=True)
    ]
    # One of acc1, acc2 and acc3 is most likely vertical.
    if len(kept) == 3 and not (columns.names or any(c.oriented or c.location for c in channels)):
        return [replace(channel, identified=False) for channel in channels]
    return channels


def _with_time(grid: Grid) -> list[Heading]:
    """The headings, with the time found by its values where they do not name it."""
    headings = list(grid.headings or [UNNAMED] * len(grid.values))
    for index, heading in enumerate(headings):
        # Beside L and V, T is the transverse component.
        if heading.text == "T" and not rises_like_time(grid.values[index]):
            headings[index] = heading._replace(role="direction")
    if len(headings) == 1:  # its heading may be any title
        (heading,) = headings
        if len(heading.name.split()) > 3 and named_quantity(heading.name) == "acceleration":
            return [UNNAMED._replace(role="acceleration")]  # its units are read as a title's
        is_prose = len(heading.name.split()) > 3 and not heading.unit
        not_times = heading.role == "time" and not rises_like_time(grid.values[0])
        if is_prose or not_times or heading.role == "count":
            return [heading._replace(role="unknown", written="")]
    elif all(heading.role != "time" for heading in headings):
        first = int(headings[0].role == "count" and len(headings) > 2)  # after an index
        if headings[first].role not in ("count", "period") and rises_like_time(grid.values[first]):
            headings[first] = headings[first]._replace(role="time", written="")
    return headings


def _renamed(grid: Grid, names: tuple[str, ...]) -> list[Heading]:
    """The caller's headings, which may leave out the time. The file's units still hold."""
    found, given = _with_time(grid), read_headings(names)
    if len(given) == len(found) - 1 and found[0].role == "time":
        given = [found[0], *given]
    if len(given) != len(found):
        raise InputError(
            f"{grid.path}: has {len(found)} columns, but --columns (a job file's `columns` key) "
            f"names {len(names)}. Name each, as in time,NS,EW,UP, with `skip` for one to leave out."
        )
    headings = []
    for theirs, stated in zip(given, found, strict=True):
        if theirs.unit and stated.unit and theirs.unit != stated.unit:
            raise InputError(
                f"{grid.path}, line {grid.heading_line}: the file heads a column {stated.text!r}, "
                f"but it was named {theirs.text!r}. Correct one."
            )
        heading = theirs._replace(unit=stated.unit, written=stated.written)
        heading = theirs if theirs.unit else heading
        is_transverse = theirs.text == "T" and stated.role != "time"
        if theirs.role in ("direction", "unknown", "unnamed") or is_transverse:
            heading = heading._replace(role="acceleration")
        headings.append(heading)
    return headings


def _accelerations(grid: Grid, headings: list[Heading], columns: Columns, dt: float) -> list[int]:
    """The indices of the columns that hold acceleration. A column that is not said to may be one,
    but not beside those that are."""

    def having(*roles: str) -> list[int]:
        return [index for index, heading in enumerate(headings) if heading.role in roles]

    said = having("acceleration", "direction")
    kept = [index for index in said if not _DERIVED.search(headings[index].name)] or said
    if not kept:
        kept = having("unknown", "unnamed")
        # A ground motion swings about zero, unlike a voltage or a running sum.
        swinging = [i for i in kept if headings[i].role == "unnamed" or _swings(grid.values[i])]
        kept = swinging or kept
    elif all(headings[index].role == "direction" for index in kept):
        kept = sorted(kept + having("unnamed"))  # as in "0,90"
    reasons = dict.fromkeys(set(having("unknown", "unnamed", "other") + said) - set(kept), "")
    if any(headings[index].role != "acceleration" for index in kept):
        for place, quantity in find_integrals(list(grid.values[kept]), dt).items():
            reasons[kept[place]] = f", which is the {quantity} of another"
    if not (kept := [index for index in kept if index not in reasons]):
        for role in ("velocity", "displacement", "other", "time"):
            if having(role) and (role != "time" or len(headings) == 1):
                raise not_acceleration(role, grid.path, grid.heading_line)
        raise InputError(
            f"{grid.path}, line {grid.heading_line}: no column holds acceleration. Add one."
        )
    if reasons:
        listed = (
            f"{repr(headings[index].text) if headings[index].text else index + 1}{reason}"
            for index, reason in sorted(reasons.items())
        )
        columns.remark(f"{grid.path}: passed over column {'; column '.join(listed)}.")
    return kept


def _swings(values: Floats) -> bool:
    return bool(values.min() < 0 < values.max())


def _channel(grid: Grid, index: int, heading: Heading, steps: list[Stated], label: str) -> Channel:
    check_not_raw(heading.written, grid.path, grid.heading_line)
    if heading.unit and heading.unit.kind == "acceleration":
        units = [Stated(heading.unit.size, heading.written, grid.heading_line)]
    else:
        units = list(units_in_prose(f"in {heading.written}", grid.heading_line))
    units = [*units, *grid.stated.units] or grid.stated.units_in_prose
    # The heading of a lone column may be any title, such as "scaled up by 2".
    words = len(heading.name.split())
    is_title = len(grid.values) == 1 and words > (3 if heading.role == "acceleration" else 1)
    name = "" if is_title or heading.role == "unnamed" else heading.name
    location = name if names_structure(name) else grid.stated.location
    direction = name if label or names_direction(name) else grid.stated.direction
    return Channel(
        grid.values[index],
        steps,
        units,
        label,
        vertical=names_vertical(direction),
        location=location,
        ground=not names_structure(location),
        identified=not label or heading.role != "unnamed",
        oriented=names_direction(direction),
        assumed=not units and heading.role != "acceleration",
    )
