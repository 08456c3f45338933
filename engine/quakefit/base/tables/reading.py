"""Reading a table with a header row: delimited text, a workbook, Parquet or ARFF."""

import csv
import gc
import io
import os
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE, check_file, read_text
from quakefit.base.tables.arff import read_arff
from quakefit.base.tables.delimited import SEPARATORS, SPACES, Row, is_number
from quakefit.base.tables.rows import HEAD, is_data, matches, table_of_rows
from quakefit.base.tables.table import Table
from quakefit.base.tables.workbooks import sheet_rows

SIZE_LIMIT = 500 * MEGABYTE
_MOST_CELLS = 250_000_000


def read_table(file: str | os.PathLike[str], expected: Collection[str] = ()) -> Table:
    """`expected` names some of the columns, which helps to tell the header from a title."""
    path, wanted = Path(file), {name.casefold() for name in expected}
    if path.suffix.lower() == ".arff":
        return read_arff(path).table
    if path.suffix.lower() in (".parquet", ".pq"):
        return _parquet(path)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return table_of_rows(*sheet_rows(path, wanted), wanted, commas=True, percents=True)
    text = read_text(path, SIZE_LIMIT)
    try:
        separator = max(SEPARATORS, key=lambda each: _fit(text, each, wanted))
        with _no_collections():
            rows = list(_text_rows(text, separator))
            commas = '"' in text if separator == "," else "," in text
            return table_of_rows(path, rows, wanted, commas, percents="%" in text)
    except csv.Error as error:
        raise InputError(f"{path}: {error}. Look for a quote that is never closed.") from None


def _parquet(path: Path) -> Table:
    import pyarrow
    import pyarrow.parquet

    check_file(path, SIZE_LIMIT)
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            if file.metadata.num_rows * file.metadata.num_columns > _MOST_CELLS:
                raise InputError(f"{path}: has more than the limit of {_MOST_CELLS:,} cells.")
            for name, count in Counter(file.schema_arrow.names).items():
                if count > 1:
                    raise InputError(f"{path}: two columns are named {name!r}.")
            frame = file.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({error}).") from None
    # An index with a name is data. One without is pandas' own count.
    return Table.of(frame.reset_index() if all(frame.index.names) else frame, path)


@contextmanager
def _no_collections() -> Iterator[None]:
    """A million new rows would set off the garbage collector again and again, to find nothing."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _text_rows(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text.rstrip("\x1a"))
    spaced = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(
        spaced if separator == SPACES else lines, delimiter=separator, skipinitialspace=True
    )
    line, padded = 1, any(space in text for space in " \t\xa0")
    for cells in reader:
        cells = [cell.strip() for cell in cells] if padded else cells
        if any(cells):
            yield Row(line, cells)
        line = reader.line_num + 1


def _fit(text: str, separator: str, wanted: set[str]) -> tuple[int, float, bool]:
    """How well a separator splits the top of a file."""
    rows = list(islice(_text_rows(text[:MEGABYTE], separator), HEAD))
    cells = [cell for row in rows[len(rows) // 2 :] for cell in row.cells if cell]
    # Split at spaces, a title or a heading with its unit gives more cells than any row has.
    width = max((len(row.cells) for row in rows[len(rows) // 2 :]), default=0)
    named = max((matches(row, wanted) for row in rows if not any(row.cells[width:])), default=0)
    # A separator that splits nothing leaves a lone column, which may still be all numbers.
    splits = any(len(row.cells) > 1 for row in rows[-1:])
    if splits and all(len(row.cells) < len(rows[-1].cells) or is_data(row) for row in rows):
        return named, 0.0, False
    return named, sum(map(is_number, cells)) / max(len(cells), 1), splits
