"""Training tests: specimens with curves, joined by those with a peak force alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import counted, find_name
from quakefit.trees.schema import Column
from quakefit.walls.capacity import strength
from quakefit.walls.capacity.prediction import Measured, peak_of
from quakefit.walls.columns import FAILURE_MODE, PEAK, is_wall_table
from quakefit.walls.histories import read_envelopes
from quakefit.walls.specimens import (
    Remark,
    Specimens,
    as_table,
    lacks_columns,
    read_groups,
    read_new_specimens,
    read_specimens,
    unsaid,
)

_LINK = "id_in_specimens"
# Two rows are one test if these and the peak force agree, as closely as two compilers' would.
_IDENTIFYING = ("tw_mm", "lw_mm", "fc_MPa")
_SAME = 0.02


def read_training(
    specimens: Any,
    curves: Any,
    peaks: Sequence[Any] = (),
    *,
    group: Any = None,
    mapping: Mapping[str, str] | None = None,
    skip: bool = False,
    spare: bool = False,
    remark: Remark = unsaid,
) -> tuple[Specimens, list[Measured]]:
    """The specimens of all the tables, and what was measured of each.

    A specimen with a `measured_peak_kN` needs no curve. `peaks` are further tables of those, which
    may repeat tests. `skip` and `spare` are as for `read_envelopes`.
    """
    sources = [as_table(source, "The specimens") for source in (specimens, *peaks)]
    # Each table takes the part of the mapping that names its columns.
    mappings = [
        {
            name: text
            for name, text in (mapping or {}).items()
            if not text or find_name(text, table.columns)
        }
        for table in sources
    ]
    for name, text in (mapping or {}).items():
        if not any(name in part for part in mappings):
            sources[0].heading(text)
    table = read_specimens(sources[0], group, remark, mappings[0])
    optional = set() if skip else set(table.rows(table.peaks > 0).ids)
    tested, envelopes = read_envelopes(
        curves, table, skip=skip, spare=spare, optional=optional, remark=remark
    )
    found: dict[str, Measured] = dict(zip(table.ids, table.peaks.tolist(), strict=True))
    found |= dict(zip(tested.ids, envelopes, strict=True))
    table = table.rows(np.isin(table.ids, [*optional, *tested.ids]))
    measured = [found[specimen] for specimen in table.ids]
    for source, part in zip(sources[1:], mappings[1:], strict=True):
        grouping = group if isinstance(group, str) else None
        table, measured = _with_peaks(table, measured, source, grouping, part, remark)
    return table, measured


def _with_peaks(
    old: Specimens,
    measured: list[Measured],
    table: Any,
    group: str | None,
    mapping: Mapping[str, str],
    remark: Remark,
) -> tuple[Specimens, list[Measured]]:
    """A repeated test counts once, and its programmes in the two tables become one group.
    Otherwise it would be in training while it was held out."""
    walls = is_wall_table([column.name for column in old.columns])
    new = read_new_specimens(table, old.columns, remark, walls, mapping, measured=True)
    if PEAK not in new.measured:
        raise lacks_columns(table.path, [PEAK], new.unread)
    if walls and (unknown := strength.unknown_properties(new.named, old.named, bool(new.unread))):
        raise lacks_columns(table.path, unknown, new.unread)
    for row in np.flatnonzero(np.isnan(new.peaks)).tolist():
        raise InputError(f"{table.place(row)}: has no {PEAK}. Give it one, or remove the row.")
    groups = np.append(old.groups, read_groups(table, new.ids, group, unsaid)[1])
    links = table.texts(_LINK) if find_name(_LINK, table.columns) else [""] * len(new)
    modes, fresh = old.failure_modes.copy(), np.ones(len(new), bool)
    for row, twin in _twins(old, np.array(list(map(peak_of, measured))), new, links):
        pair = groups[twin], groups[len(old) + row]
        groups[np.isin(groups, pair)] = min(pair)
        modes[twin], fresh[row] = modes[twin] or new.failure_modes[row], False
    remark(
        f"{table.path}: adds {counted(int(fresh.sum()), 'specimen')} with no curve, and repeats "
        f"{int((~fresh).sum()):,}."
    )
    groups, new = groups[np.append(np.ones(len(old), bool), fresh)], new.rows(fresh)
    ids, taken = list(old.ids), set(old.ids)
    for specimen in new.ids:
        while specimen in taken:
            specimen += "'"
        taken.add(specimen)
        ids.append(specimen)
    gaps = np.full((len(old), len(new.others)), np.nan)
    x = np.vstack([np.hstack([old.x, gaps]), np.column_stack([new.x, *new.others.values()])])
    columns = (*old.columns, *map(Column, new.others))
    results = {FAILURE_MODE: np.append(modes, new.failure_modes)}
    return Specimens(ids, columns, x, groups, measured=results), [*measured, *new.peaks.tolist()]


def _twins(
    old: Specimens, peaks: np.ndarray, new: Specimens, links: list[str]
) -> list[tuple[int, int]]:
    """Pairs of a new row and the old row that is the same test."""
    places = {specimen: row for row, specimen in enumerate(old.ids)}
    numeric = [column.name for column in old.columns if not column.categories]
    names = [name for name in _IDENTIFYING if name in numeric] or numeric
    known = np.column_stack([peaks, *(old.named[name] for name in names)])
    order = np.argsort(peaks)
    bounds = np.searchsorted(peaks[order], np.outer(new.peaks, [1 - _SAME, 1 + _SAME]))
    rows = np.column_stack([new.peaks, *(new.named[name] for name in names)])
    twins = []
    for row, (link, values) in enumerate(zip(links, rows, strict=True)):
        near = order[slice(*bounds[row])]
        same = near[np.isclose(known[near], values, _SAME, equal_nan=True).all(axis=1)]
        if (linked := places.get(link, places.get(link.removesuffix(".0")))) is not None:
            twins.append((row, linked))
        elif len(same):
            twins.append((row, int(same[abs(peaks[same] - values[0]).argmin()])))
    return twins
