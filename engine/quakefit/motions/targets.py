"""A user's target spectra, from tables by period."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from quakefit.base.errors import InputError
from quakefit.base.tables.headings import parse_heading
from quakefit.base.tables.reading import read_table
from quakefit.base.tables.table import Table
from quakefit.motions.record import Floats, checked_numbers

_EXPECTED = ("period", "periods", "period_s", "t", "tn", "sa", "sa_g", "median", "sigma")
_PERIOD = re.compile(r"(periods?|tn?)([ _,]*[(\[]?(s|sec|secs|seconds)[)\]]?)?", re.IGNORECASE)
_SIGMA = re.compile(r"sigma|σ|β|beta|deviation|dispersion|std|st\.? ?dev|^sd$", re.IGNORECASE)
_LOGARITHM = re.compile(r"(?<![a-z])(?:ln|log(?![a-z]))[ _]?(10)?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class TabledSpectrum:
    """A spectrum through given points, with straight lines between them on log-log axes.

    Parameters
    ----------
    periods : array_like
        Rising, in s.
    accelerations : array_like
        Sa at those periods, in m/s².
    source : str
        What messages call it.

    Examples
    --------
    >>> float(TabledSpectrum([1.0, 4.0], [8.0, 2.0])(2.0).round(6))
    4.0
    """

    periods: Floats
    accelerations: Floats
    source: str = "The target"

    def __post_init__(self) -> None:
        for name in ("periods", "accelerations"):
            object.__setattr__(self, name, checked_numbers(getattr(self, name), name))
        periods, sa = self.periods, self.accelerations
        if periods.ndim != 1 or periods.shape != sa.shape or not len(sa):
            raise InputError("periods and accelerations must be lists of one length.")
        if min(periods.min(), sa.min()) <= 0 or (np.diff(periods) < 0).any():
            raise InputError("periods must be positive and rising, and accelerations positive.")

    def __call__(self, periods: ArrayLike) -> Floats:
        """Sa in m/s² at `periods` in s."""
        return np.exp(self.interpolated(np.log(self.accelerations), periods))

    def interpolated(self, values: Floats, periods: ArrayLike) -> Floats:
        """Any `values` that go with the table's periods, at others. Nothing is extrapolated."""
        periods = np.asarray(periods, dtype=np.float64)
        first, last = self.periods[[0, -1]]
        if periods.min() < first * (1 - 1e-9) or periods.max() > last * (1 + 1e-9):
            raise InputError(
                f"{self.source}: the spectrum runs from {first:g} s to {last:g} s, but is to be "
                f"matched from {periods.min():g} s to {periods.max():g} s. Extend it, or set "
                "`periods` within it."
            )
        return np.asarray(np.interp(np.log(periods), np.log(self.periods), values))


def read_spectrum(path: Path, column: str | None = None) -> TabledSpectrum:
    """A table of period and Sa. `column` chooses among several columns of Sa."""
    return _spectrum(read_table(path, _EXPECTED), column, path)[0]


def read_scenario(path: Path, column: str | None = None) -> tuple[TabledSpectrum, Floats]:
    """A table of period, median Sa and the standard deviation of ln Sa."""
    table = read_table(path, _EXPECTED)
    headings = [heading for heading in table.columns if _SIGMA.search(heading)]
    if len(headings) != 1 or _acceleration_size(headings[0]):
        raise InputError(
            f"{path}: needs one column with the standard deviation of ln Sa, which has no unit. "
            "Head it `Sigma`."
        )
    median, rows = _spectrum(table, column, path)
    return median, table.complete_numbers(headings[0])[rows] * _natural_logs(headings[0])


def _spectrum(table: Table, column: str | None, path: Path) -> tuple[TabledSpectrum, np.ndarray]:
    """With the table's rows that it is made of."""
    period = next((name for name in table.columns if _PERIOD.fullmatch(name.strip())), None)
    if period is None:
        raise InputError(f"{path}: has no column of periods. Head it `Period (s)`.")
    heading, size = _acceleration_column(table, column)
    periods, values = table.complete_numbers(period), table.complete_numbers(heading)
    if _LOGARITHM.search(heading):
        values = np.exp((values * _natural_logs(heading)).clip(-100, 100))
    for row in np.flatnonzero((periods < 0) | (values <= 0)):
        raise InputError(f"{table.place(row)}: periods and Sa must be positive. Correct the row.")
    order = np.argsort(periods, kind="stable")
    for row in order[1:][(np.diff(periods[order]) == 0) & (np.diff(values[order]) != 0)]:
        raise InputError(f"{table.place(row)}: this period already has another Sa. Remove one.")
    order = order[periods[order] > 0]  # a row for the PGA has no place on a log axis
    if not len(order):
        raise InputError(f"{path}: has no period above 0 s. Add the spectrum's rows.")
    return TabledSpectrum(periods[order], values[order] * size, str(path)), order


def _natural_logs(heading: str) -> float:
    """How many natural logarithms make one of the heading's."""
    logarithm = _LOGARITHM.search(heading)
    return math.log(10) if logarithm and logarithm[1] else 1.0


def _acceleration_size(heading: str) -> float | None:
    unit = parse_heading(heading, "acceleration").unit
    return unit.size if unit else None


def _acceleration_column(table: Table, column: str | None) -> tuple[str, float]:
    headings = table.columns if column is None else [table.heading(column)]
    sizes = {heading: size for heading in headings if (size := _acceleration_size(heading))}
    if not sizes:
        raise InputError(
            f"{table.path}: no heading gives a unit of acceleration. Head the column like `Sa (g)`."
        )
    if len(sizes) > 1:
        raise InputError(
            f"{table.path}: {', '.join(sizes)} are all accelerations. Name one as `column`."
        )
    return sizes.popitem()
