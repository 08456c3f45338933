"""A table with named columns. Cells stay text until a column is wanted as numbers, so that an id
such as 007 is not changed, and every fault can be traced to its line."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.base.tables.delimited import is_number, read_number

_MISSING = {"", "?", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null"}
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(_MISSING, np.nan)
_SHOWN = 12
_JUDGED = 10_000


@dataclass(frozen=True)
class Table:
    path: Path | str  # or a name for messages
    columns: dict[str, Any]  # text cells, or from a DataFrame an array of numbers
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
            likely = sorted(self.columns, key=lambda own: name.casefold() not in own.casefold())
            listed = ", ".join(likely[:_SHOWN]) + ", …" * (len(likely) > _SHOWN)
            raise InputError(f"{self.path}: has no column named {name!r}, only {listed}. Add it.")
        return found

    def texts(self, name: str) -> list[str]:
        """A missing value is empty."""
        if isinstance(cells := self.columns[self.heading(name)], np.ndarray):
            return [repr(v).removesuffix(".0") if v == v else "" for v in cells.tolist()]
        return ["" if cell in ("?", "#N/A") else cell for cell in cells]

    def known_texts(self, name: str) -> list[str]:
        """As `texts`, for a column in which no mark of a missing value could be a label."""
        return ["" if cell.lower() in _MISSING else cell for cell in self.texts(name)]

    def numbers(self, name: str, owners: Sequence[str] = ()) -> np.ndarray:
        """A missing value is NaN. `owners` says whose each row is, for a message."""
        cells = self.columns[heading := self.heading(name)]
        if isinstance(cells, np.ndarray):
            if not np.isinf(cells).any():
                return cells
            cells = self.texts(name)
        plain = (
            cells if self.decimal == "." else [c.replace(".", "!").replace(",", ".") for c in cells]
        )
        try:
            values = np.array([cell if cell not in _MISSING else "nan" for cell in plain], float)
            if not np.isinf(values).any():
                return values
        except ValueError:
            values = np.empty(len(cells))
        mend = "Correct it."
        for row, cell in enumerate(cells):
            place = f"{self.place(row)}, {f'{owners[row]}, ' if owners else ''}"
            word = _WORDS.get(cell.lower())
            values[row] = (
                read_number(cell, self.decimal, place + heading, mend) if word is None else word
            )
        return values

    def complete_numbers(self, name: str) -> np.ndarray:
        """As `numbers`, but a missing value is an error."""
        for row in np.flatnonzero(np.isnan(values := self.numbers(name))):
            raise InputError(
                f"{self.place(row)}, {self.heading(name)}: has no value. Fill it in, or leave the "
                "row out."
            )
        return values

    def place(self, row: int | np.integer) -> str:
        return f"{self.path}, {self.counted_in} {self.lines[int(row)]}"

    def is_numeric(self, name: str) -> bool:
        """Whether it has values, and most of them are numbers."""
        if isinstance(cells := self.columns[name], np.ndarray):
            return not np.isnan(cells).all()
        known = (cell for cell in cells if cell.lower() not in _MISSING)
        first = [is_number(cell) or cell.lower() in _WORDS for cell in islice(known, _JUDGED)]
        return 2 * sum(first) > len(first)

    def share_of_numbers(self, name: str) -> float:
        """Among the cells that are not missing; 1 if there are none."""
        cells = [c for c in self.texts(name) if c.lower() not in _MISSING]
        return sum(map(is_number, cells)) / len(cells) if cells else 1.0

    def with_points(self, name: str) -> Sequence[str]:
        """The cells as they are, but for decimal commas."""
        if isinstance(cells := self.columns[name], np.ndarray):
            return self.texts(name)
        if self.decimal == ".":
            return cells
        return [cell.replace(",", ".") if is_number(cell) else cell for cell in cells]
