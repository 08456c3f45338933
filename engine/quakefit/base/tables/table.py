"""A table with named columns. Cells stay text until a column is wanted as numbers, so that an id
such as 007 is not changed, and every fault can be traced to its line."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.base.tables.cells import MISSING, SPREADSHEET_ERRORS, is_number, read_number

GAP_CODES = (-999.0, -9999.0, -99999.0, -999999.0, -999.9, -999.99, -9999.9, -9999.99, -999.25)
# These are gap codes less often, so where one stands far apart the user is asked.
_DOUBTFUL_CODES = (-99.0, -99.9, -888.0, -8888.0, -32768.0, 999.0, 999.9, 9999.0, 99999.0)
_NO_LABEL = {"?", *SPREADSHEET_ERRORS, "-999", "-9999", "-999.0", "-9999.0"}
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys((*MISSING, ".", "none"), np.nan)
_PERCENTAGE = re.compile(r"([-+−]?\d+(?:[.,]\d+)?)\s?%")
_IN_PERCENT = re.compile(r"%|(?<![a-z])(pct|percent)", re.IGNORECASE)
_SHOWN = 12
_JUDGED = 10_000


@dataclass(frozen=True)
class Table:
    """Named columns, each a sequence of text cells or, from a DataFrame, an array of numbers.

    A column is asked for by its heading, in any letter case.

    Examples
    --------
    >>> table = Table.of({"id": ["a", "b"], "PGV": [31.5, -999]}, "flatfile")
    >>> table.texts("id"), table.numbers("pgv")
    (['a', 'b'], array([31.5,  nan]))
    """

    path: Path | str  # or a name for messages
    columns: dict[str, Any]
    lines: Sequence[int]  # of each row, in the file
    decimal: str = "."
    counted_in: str = "line"

    @classmethod
    def of(cls, frame: Any, name: Path | str) -> "Table":
        """From a DataFrame or a mapping of columns."""
        import pandas as pd

        frame = pd.DataFrame(frame)
        if frame.empty or not frame.columns.is_unique:
            raise InputError(f"{name}: needs rows, and a different name for each column.")
        columns = {
            str(heading): column.to_numpy(float, na_value=np.nan)
            if column.dtype.kind in "fiub"
            else column.astype(object).where(column.notna(), "").map(str).str.strip().tolist()
            for heading, column in frame.items()
        }
        return cls(name, columns, range(1, len(frame) + 1), counted_in="row")

    def __len__(self) -> int:
        return len(self.lines)

    def heading(self, name: str) -> str:
        """The heading of the column that `name` means, which must be there."""
        if (found := find_name(name, self.columns)) is None:
            likely = sorted(self.columns, key=lambda other: name.casefold() not in other.casefold())
            listed = ", ".join(likely[:_SHOWN] + (["…"] if len(likely) > _SHOWN else []))
            raise InputError(f"{self.path}: has no column named {name!r}, only {listed}. Add it.")
        return found

    def place(self, row: int | np.integer) -> str:
        """The file and the line of a row, for a message."""
        return f"{self.path}, {self.counted_in} {self.lines[int(row)]}"

    def texts(self, name: str) -> list[str]:
        """A column of labels. A missing one is empty, but NA may be a label."""
        cells = self._cells(self.heading(name))
        labels = {cell: "" if cell in _NO_LABEL else _plain(cell) for cell in set(cells)}
        return [labels[cell] for cell in cells]

    def known_texts(self, name: str) -> list[str]:
        """As `texts`, for a column in which no mark of a missing value could be a label."""
        return ["" if cell.lower() in MISSING else cell for cell in self.texts(name)]

    def numbers(self, name: str, owners: Sequence[str] = ()) -> np.ndarray:
        """A column of numbers, with NaN for a missing one or a code such as -999.

        `owners` says whose each row is, for a message.
        """
        values = self._parsed(heading := self.heading(name))
        if values is None:
            values = self._converted(heading, owners)
        return self._without_gap_codes(values, heading)

    def complete_numbers(self, name: str) -> np.ndarray:
        """As `numbers`, but a missing value is an error."""
        for row in np.flatnonzero(np.isnan(values := self.numbers(name))):
            cell = self._cells(self.heading(name))[int(row)]
            fault = f"has no value, only the mark {cell}" if cell else "has no value"
            raise InputError(
                f"{self.place(row)}, {self.heading(name)}: {fault}. Fill it in, or leave the "
                "row out."
            )
        return values

    def is_numeric(self, name: str) -> bool:
        """Whether a column has values, and most of them are numbers."""
        if (values := self._parsed(name)) is not None:
            return not np.isnan(values).all()
        known = (cell for cell in self._cells(name) if cell.lower() not in MISSING)
        first = [
            is_number(cell.rstrip(" %")) or cell.lower() in ("true", "false")
            for cell in islice(known, _JUDGED)
        ]
        return 2 * sum(first) > len(first)

    def share_of_numbers(self, name: str) -> float:
        """Among the cells that are not missing; 1 if there are none."""
        cells = [cell for cell in self.texts(name) if cell.lower() not in MISSING]
        return sum(is_number(cell.rstrip(" %")) for cell in cells) / len(cells) if cells else 1.0

    def with_points(self, name: str) -> Sequence[str]:
        """The cells as they are, but for decimal commas."""
        cells = self._cells(name)
        if self.decimal == ".":
            return cells
        return [cell.replace(",", ".") if is_number(cell.rstrip(" %")) else cell for cell in cells]

    def _cells(self, heading: str) -> Sequence[str]:
        if isinstance(cells := self.columns[heading], np.ndarray):
            return [repr(v).removesuffix(".0") if v == v else "" for v in cells.tolist()]
        return cells

    def _parsed(self, heading: str) -> np.ndarray | None:
        """The numbers of a column that came as numbers, from pyarrow or a DataFrame."""
        cells = self.columns[heading]
        values = cells if isinstance(cells, np.ndarray) else getattr(cells, "values", None)
        return None if values is None or np.isinf(values).any() else values

    def _converted(self, heading: str, owners: Sequence[str]) -> np.ndarray:
        cells = self._cells(heading)
        plain = (
            cells if self.decimal == "." else [c.replace(".", "!").replace(",", ".") for c in cells]
        )
        try:
            values = np.array([cell if cell not in MISSING else "nan" for cell in plain], float)
            if not np.isinf(values).any() and "_" not in "".join(plain):  # to Python, 4_2 is 42
                return values
        except ValueError:
            values = np.empty(len(cells))
        # 1.33% is 1.33 under a heading in percent, and 0.0133 under any other.
        power = "" if _IN_PERCENT.search(heading) else "e-2"
        for row, cell in enumerate(cells):
            if (word := _WORDS.get(cell.lower())) is not None:
                values[row] = word
                continue
            if cell[-1] == "%" and (percentage := _PERCENTAGE.fullmatch(cell)):
                cell = percentage[1] + power
            whose = f"{owners[row]}, " if owners else ""
            place = f"{self.place(row)}, {whose}{heading}"
            values[row] = read_number(cell, self.decimal, place, "Correct it.")
        return values

    def _without_gap_codes(self, values: np.ndarray, heading: str) -> np.ndarray:
        """A code is a gap if it stands apart from the column's values, and a value among them."""
        if not (abs(values) >= 99).any():
            return values
        with np.errstate(over="ignore"):
            singles = values.astype(np.float32)  # as Parquet may hold them
        codes = [c for c in (*GAP_CODES, *_DOUBTFUL_CODES) if (singles == np.float32(c)).any()]
        if not codes:
            return values
        others = values[~np.isin(singles, np.array(codes, np.float32)) & ~np.isnan(values)]
        values = values.copy()
        for code in codes:
            rows, shares = np.flatnonzero(singles == np.float32(code)), others / code
            if code in _DOUBTFUL_CODES:
                is_ambiguous = len(others) >= 10 and (shares < 0.1).all()
            elif len(rows) > (abs(shares - 1) < 0.1).sum():
                is_ambiguous = len(rows) < 3 and (shares > 0.5).any()
                values[rows] = np.nan
            else:
                continue
            if is_ambiguous:
                raise InputError(
                    f"{self.place(rows[0])}, {heading}: {code:g} may mark a gap, or be a value. "
                    f"Empty the cell if it is a gap, or write {code - 0.01:.2f} if it is a value."
                )
        return values


def _plain(label: str) -> str:
    """Labels that look alike must be alike, or one group would be both fitted and held out."""
    return label if label.isascii() else unicodedata.normalize("NFC", label.replace("\xa0", " "))
