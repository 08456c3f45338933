"""Reading a table with a header row: delimited text, a workbook, Parquet or ARFF."""

import os
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE, check_file, read_text
from quakefit.base.tables.body import data_table
from quakefit.base.tables.header import find_header
from quakefit.base.tables.rows import Rows
from quakefit.base.tables.separators import split_rows
from quakefit.base.tables.table import Table

SIZE_LIMIT = 500 * MEGABYTE
_MOST_CELLS = 250_000_000
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")


def read_table(file: str | os.PathLike[str], expected: Collection[str] = ()) -> Table:
    """Read a table as people save it, with titles, notes and summary rows left out.

    Parameters
    ----------
    file
        Delimited text, which may be gzipped, or an `.xlsx`, `.parquet` or `.arff` file.
    expected
        The names of some columns, which help to tell the header from a title.

    Raises
    ------
    InputError
        If the file is damaged or ambiguous. The message names the line.

    Examples
    --------
    >>> read_table("walls.csv", ["fc_MPa"]).numbers("fc_MPa")  # doctest: +SKIP
    array([30.5, 41. ])
    """
    path, wanted = Path(file), {name.casefold() for name in expected}
    suffix = path.suffix.lower()
    if suffix == ".arff":
        from quakefit.base.tables.arff import read_arff

        return read_arff(path).table
    if suffix in (".parquet", ".pq"):
        return _parquet(path)
    if suffix in _OTHER_SPREADSHEETS:
        raise InputError(f"{path}: {suffix} files are not read. Save it as .xlsx or .csv.")
    name: Path | str = path
    if suffix in (".xlsx", ".xlsm"):
        from quakefit.base.tables import workbooks

        check_file(path, workbooks.SIZE_LIMIT)
        name, text = workbooks.workbook_text(path.read_bytes(), path, wanted)
        rows = Rows.of(text).split_at("\t")
    else:
        # A byte that is not UTF-8 is spelt out, so that labels which differ in it stay different.
        rows = Rows.of(read_text(path, SIZE_LIMIT, errors="backslashreplace"))
        rows = split_rows(rows, path, wanted, several=False)
    if not rows:
        raise InputError(f"{name}: is empty.")
    end, names = find_header(rows, name, wanted)
    return data_table(name, rows[: end + 1], names, rows[end + 1 :])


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
