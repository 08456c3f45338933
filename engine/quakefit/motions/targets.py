"""A user's target spectrum, from a table of period and Sa."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from quakefit.base.errors import InputError
from quakefit.base.tables.reading import read_table
from quakefit.base.tables.table import Table
from quakefit.motions.formats.headings import name_and_unit
from quakefit.motions.formats.statements import parse_unit
from quakefit.motions.record import Floats

_PERIOD = re.compile(r"(periods?|tn?)([ _,]*[(\[]?(s|sec|secs|seconds)[)\]]?)?", re.IGNORECASE)


@dataclass(frozen=True)
class TabledSpectrum:
    """Sa in m/s² at rising periods in s, with straight lines between them on log-log axes."""

    path: Path
    periods: Floats
    accelerations: Floats

    def __call__(self, periods: ArrayLike) -> Floats:
        periods = np.asarray(periods, dtype=np.float64)
        first, last = self.periods[[0, -1]]
        if periods.min() < first or periods.max() > last:
            raise InputError(
                f"{self.path}: the spectrum runs from {first:g} s to {last:g} s, but is to be "
                f"matched from {periods.min():g} s to {periods.max():g} s. Set `periods` within it."
            )
        return np.exp(np.interp(np.log(periods), np.log(self.periods), np.log(self.accelerations)))


def read_spectrum(path: Path, column: str | None = None) -> TabledSpectrum:
    """`column` chooses among several columns of Sa."""
    table = read_table(path, ("period", "periods", "period_s", "t", "tn", "sa", "sa_g"))
    period = next((name for name in table.columns if _PERIOD.fullmatch(name.strip())), None)
    if period is None:
        raise InputError(f"{path}: has no column of periods. Head it `Period (s)`.")
    heading, size = _acceleration_column(table, column)
    periods, values = table.complete_numbers(period), table.complete_numbers(heading) * size
    for row in np.flatnonzero((periods < 0) | (values <= 0)):
        raise InputError(f"{table.place(row)}: periods and Sa must be positive. Correct the row.")
    order = np.argsort(periods, kind="stable")
    for row in order[1:][(np.diff(periods[order]) == 0) & (np.diff(values[order]) != 0)]:
        raise InputError(f"{table.place(row)}: this period already has another Sa. Remove one.")
    order = order[periods[order] > 0]  # a row for the PGA has no place on a log axis
    if not len(order):
        raise InputError(f"{path}: has no period above 0 s. Add the spectrum's rows.")
    return TabledSpectrum(path, periods[order], values[order])


def _acceleration_column(table: Table, column: str | None) -> tuple[str, float]:
    sizes = {}
    for heading in table.columns if column is None else [table.heading(column)]:
        unit = parse_unit(name_and_unit(heading)[1] or "")
        if unit and unit.quantity == "acceleration":
            sizes[heading] = unit.size
    if not sizes:
        raise InputError(
            f"{table.path}: no heading gives a unit of acceleration. Head the column like `Sa (g)`."
        )
    if len(sizes) > 1:
        raise InputError(
            f"{table.path}: {', '.join(sizes)} are all accelerations. Name one as `column`."
        )
    return sizes.popitem()
