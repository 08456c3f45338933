"""The rows of a table file that a formula is fitted to."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import counted, find_name
from quakefit.base.tables.headings import parse_heading
from quakefit.base.tables.reading import read_table
from quakefit.base.tables.table import Table
from quakefit.formulas.sample import Sample, checked_sample

_REPEATED = re.compile(r"(.*) #\d+")  # as the reader numbers them
_RECORDING = "recording"  # as `quakefit export` names it


class Columns(NamedTuple):
    target: str
    features: Sequence[str] = ()  # by default, every other column of numbers
    group: str | None = None
    log: bool = False
    drop_missing: bool = False


def read_sample(path: Path, asked: Columns, remark: Callable[[str], None]) -> tuple[Sample, str]:
    """The rows, and the name of their target."""
    table = read_table(path, [asked.target, *asked.features, *filter(None, [asked.group])])
    target, group = table.heading(asked.target), asked.group and table.heading(asked.group)
    features = [table.heading(name) for name in asked.features]
    if not group and (group := find_name(_RECORDING, table.columns.keys() - {target, *features})):
        remark(f"{path}: the rows of each {group} are held out together.")
    if target in (*features, group):
        raise InputError(f"{path}: {target!r} is the target, so it cannot be a feature or group.")
    features = list(dict.fromkeys(features)) or _numeric(table, {target, group}, remark)
    read = table.numbers if asked.drop_missing else table.complete_numbers
    columns = {name: read(name) for name in (*features, target)}
    kept = ~np.any([np.isnan(values) for values in columns.values()], axis=0)
    groups = np.array(table.texts(group), object) if group else None
    if groups is not None:
        for row in np.flatnonzero(groups == "") if not asked.drop_missing else ():
            raise InputError(f"{table.place(row)}, {group}: has no value. Give the row a group.")
        kept &= groups != ""
        groups = groups[kept]
    if not kept.all():
        remark(f"{path}: left out {counted(int((~kept).sum()), 'row')} with a missing value.")
    values = columns.pop(target)
    if asked.log:
        for row in np.flatnonzero(kept & (values <= 0)):
            raise InputError(f"{table.place(row)}, {target}: {values[row]:g} has no logarithm.")
    values, target = (np.log(values[kept]), f"ln_{target}") if asked.log else (values[kept], target)
    try:
        return checked_sample({n: x[kept] for n, x in columns.items()}, values, groups), target
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def heading_units(names: Sequence[str], target: str) -> dict[str, str]:
    """The units that the headings of these columns, and of the target, state."""
    quantity = target.removeprefix("ln_")
    headings = {name: parse_heading(name) for name in (*names, quantity)}
    units = {name: heading.written for name, heading in headings.items() if heading.unit}
    if quantity != target and quantity in units:
        units[target] = f"ln({units.pop(quantity)})"
    return {name: unit.replace("_", "/").replace("pct", "%") for name, unit in units.items()}


def _numeric(table: Table, taken: set[str | None], remark: Callable[[str], None]) -> list[str]:
    """A column that is mostly numbers counts, so that a mistake in it is reported."""
    others = [name for name in table.columns if name not in taken]
    numeric = [name for name in others if name and table.is_numeric(name)]
    numbered = Counter(found[1] for name in numeric if (found := _REPEATED.fullmatch(name)))
    for name in (name for name, count in numbered.items() if count > 1):
        raise InputError(
            f"{table.path}: two columns are named {name!r}. Rename one, or name the --features."
        )
    if left := [name or "the one with no name" for name in others if name not in numeric]:
        remark(f"{table.path}: these columns are not features: {', '.join(left)}.")
    return numeric
