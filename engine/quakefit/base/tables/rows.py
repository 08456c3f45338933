"""Lines of delimited text, as rows or as columns.

pyarrow reads the columns. Single lines, such as those that show the separator and the header, are
split by the `csv` module, and so is a table so short or so irregular that pyarrow has no use.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from quakefit.base.errors import InputError
from quakefit.base.tables.cells import MISSING, is_number

SPACES = " "
HEAD = 200  # rows in which to look for the header
_SAMPLED = 400
_LINE_BREAK = "\x1f"  # stands for one inside a quoted cell
_QUOTED = re.compile(r'(?:^|(?<=[,;\t|])) *"(?:[^"]|"")*+"(?= *(?:[,;\t|]|$))', re.MULTILINE)
_SPACED_QUOTE = re.compile(r'[,;\t|\n] +"')
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_NULLS = sorted({form for mark in MISSING for form in (mark, mark.upper(), "NaN")})


class Line(NamedTuple):
    """A line of a file, counted from 1."""

    number: int
    text: str


class Row(NamedTuple):
    """The cells of a row, and the line on which it starts."""

    line: int
    cells: list[str]


def split_line(text: str, separator: str) -> list[str]:
    """The cells of one line, without their quotes or outer spaces."""
    if '"' not in text:
        if separator == SPACES:
            return text.split()
        return [cell.strip() for cell in text.split(separator)]
    if separator == SPACES:
        text = text.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell past the module's limit, which is no part of a table
        return [text]
    return [cell.strip().replace(_LINE_BREAK, "\n") for cell in cells]


def joined_line(cells: Iterable[str], separator: str) -> str:
    """The line that `split_line` takes apart into these cells."""
    line = io.StringIO()
    csv.writer(line, delimiter=separator, lineterminator="\n").writerow(cells)
    return line.getvalue()[:-1].replace("\n", _LINE_BREAK).replace("\r", "")


class Column(Sequence[str]):
    """The cells of a long column, which become Python strings only if they are asked for.

    `values` holds them as numbers, with NaN for a missing one, or is None unless all are numbers.
    """

    def __init__(self, rows: "Rows", index: int, values: NDArray[np.float64] | None) -> None:
        self._rows, self._index, self.values = rows, index, values

    @cached_property
    def _cells(self) -> list[str]:
        return self._rows.long_column(self._index)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return self._cells[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)


class Rows(Sequence[Row]):
    """Lines that are not blank, with their numbers in the file. A slice is `Rows` too."""

    def __init__(self, lines: NDArray[np.int64], texts: list[str], separator: str) -> None:
        self.lines, self.texts, self.separator = lines, texts, separator
        self._numeric: dict[str, list[NDArray[np.float64] | None] | None] = {}

    @classmethod
    def of(cls, text: str, first_line: int = 1) -> "Rows":
        """The lines of a file, as if spaces parted the cells. See `separators.split_rows`."""
        texts = text.rstrip("\x1a\n").split("\n")
        lines = np.arange(first_line, first_line + len(texts))
        if '"' in text and any(line.count('"') % 2 for line in texts):
            flat = _QUOTED.sub(lambda cell: cell[0].replace("\n", _LINE_BREAK), "\n".join(texts))
            texts = flat.split("\n")
            lines = first_line + np.cumsum([0, *(1 + t.count(_LINE_BREAK) for t in texts[:-1])])
        blank = [i for i, line in enumerate(texts) if not line.strip(' \t\xa0,;|"')]
        return cls(lines, texts, SPACES).without(blank)

    def __len__(self) -> int:
        return len(self.texts)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> "Rows": ...
    def __getitem__(self, index: int | slice) -> "Row | Rows":
        if isinstance(index, slice):
            return Rows(self.lines[index], self.texts[index], self.separator)
        if "_rows" in vars(self):
            return self._rows[index]
        return Row(int(self.lines[index]), split_line(self.texts[index], self.separator))

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)

    @cached_property
    def _rows(self) -> list[Row]:
        cells = (split_line(text, self.separator) for text in self.texts)
        return list(map(Row, self.lines.tolist(), cells))

    @cached_property
    def widths(self) -> NDArray[np.int64]:
        """The number of cells in each row."""
        if self.separator != SPACES and '"' not in self._text:
            return np.array([text.count(self.separator) + 1 for text in self.texts], np.int64)
        return np.array([len(split_line(text, self.separator)) for text in self.texts], np.int64)

    def split_at(self, separator: str) -> "Rows":
        """The same lines, with this separator."""
        return Rows(self.lines, self.texts, separator)

    def at(self, indices: Sequence[int]) -> "Rows":
        """These rows alone."""
        return Rows(self.lines[list(indices)], [self.texts[i] for i in indices], self.separator)

    def without(self, indices: Iterable[int]) -> "Rows":
        """All but these rows."""
        if not (dropped := set(indices)):
            return self
        return self.at([i for i in range(len(self)) if i not in dropped])

    def only(self, columns: Sequence[int]) -> "Rows":
        """The rows without their other columns."""
        picked = ([cells[i] for i in columns if i < len(cells)] for _, cells in self)
        texts = [joined_line(cells, self.separator) for cells in picked]
        return Rows(self.lines, texts, self.separator)

    def sample(self) -> "Rows":
        """A few hundred rows from the second half, which is clear of titles."""
        return self[len(self) // 2 :: len(self) // (2 * _SAMPLED) + 1]

    def decimal_mark(self, path: Path | str) -> str:
        """A comma, if more numbers have one than have a point."""
        sign = '"' if self.separator == "," else ","
        if sign not in self._text:
            return "."
        likely = [i for i, text in enumerate(self.texts) if sign in text][:_SAMPLED]
        rows = self.at(sorted({*likely, *range(0, len(self), len(self) // _SAMPLED + 1)}))
        numbers = [(line, c) for line, cells in rows for c in cells if is_number(c.rstrip(" %"))]
        commas = [(line, cell) for line, cell in numbers if "," in cell]
        if not commas or sum("." in cell for _, cell in numbers) > len(commas):
            return "."
        if all(_THOUSANDS.fullmatch(cell) for _, cell in commas):
            line, cell = commas[0]
            raise InputError(
                f"{path}, line {line}: the comma in {cell!r} may mark decimals or thousands. "
                "Use decimal points, and no thousands separator."
            )
        return ","

    def numeric(self, decimal: str) -> list[NDArray[np.float64] | None] | None:
        """Each column's `Column.values`. None if the rows are few, or differ in length."""
        if decimal not in self._numeric:
            table = self._read(decimal_point=decimal, null_values=_NULLS)
            self._numeric[decimal] = None if table is None else list(map(_floats, table.columns))
        return self._numeric[decimal]

    def columns(self, decimal: str) -> list[Sequence[str]]:
        """The cells, column by column. A short row is filled out with empty cells."""
        if (numeric := self.numeric(decimal)) is not None:
            return [Column(self, index, values) for index, values in enumerate(numeric)]
        width = max((len(row.cells) for row in self), default=0)
        return list(zip(*(cells + [""] * (width - len(cells)) for _, cells in self), strict=True))

    def long_column(self, index: int) -> list[str]:
        """For `Column`."""
        cells = self._strings.column(index).to_pylist()
        if not self._is_padded:
            return cells
        return [cell.strip().replace(_LINE_BREAK, "\n") for cell in cells]

    @cached_property
    def _text(self) -> str:
        return "\n".join(self.texts)

    @cached_property
    def _is_padded(self) -> bool:
        return any(space in self._text for space in " \t\xa0" + _LINE_BREAK)

    @cached_property
    def _strings(self) -> Any:
        names = (f"f{index}" for index in range(len(self[0].cells)))
        return self._read(column_types=dict.fromkeys(names, "string"))

    def _read(self, **conversion: Any) -> Any:
        if len(self) <= HEAD:
            return None
        text = self._text
        # pyarrow takes neither a run of spaces as one separator, nor a quote after a space.
        if '"' in text and (self.separator == SPACES or _SPACED_QUOTE.search(text)):
            text = "\n".join(joined_line(row.cells, self.separator) for row in self)
        elif self.separator == SPACES:
            text = "\n".join([" ".join(line.split()) for line in self.texts])

        import pyarrow
        from pyarrow import csv as arrow

        try:
            table = arrow.read_csv(
                pyarrow.BufferReader(text.encode()),
                arrow.ReadOptions(use_threads=False, autogenerate_column_names=True),
                arrow.ParseOptions(delimiter=self.separator),
                arrow.ConvertOptions(**conversion),
            )
        except pyarrow.ArrowInvalid:
            return None
        return table if table.num_rows == len(self) else None  # a stray quote joins lines


def _floats(column: Any) -> NDArray[np.float64] | None:
    """Read from its buffers, because `to_numpy` would import pandas."""
    if (kind := {"double": np.float64, "int64": np.int64}.get(str(column.type))) is None:
        return None
    parts = []
    for chunk in filter(len, column.chunks):
        known, data = chunk.buffers()
        parts.append(np.frombuffer(data, kind, len(chunk)).astype(np.float64))
        if chunk.null_count:
            bits = np.unpackbits(
                np.frombuffer(known, np.uint8), count=len(chunk), bitorder="little"
            )
            parts[-1][bits == 0] = np.nan
    values = np.concatenate(parts)
    return None if np.isinf(values).any() else values
