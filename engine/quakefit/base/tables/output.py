"""Tables as CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_NEGATIVE = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_MAY_RUN = re.compile(rf"\0(?:[=+@\t]|(?=-)(?!{_NEGATIVE.pattern}(?:\0|\Z)))", re.ASCII)


def csv_text(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    """CSV with numbers in full, NaN as an empty cell, and text that no spreadsheet will run."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def columns_text(header: Sequence[str], columns: Sequence[Any]) -> str:
    """`csv_text` from two or more columns, each an array or text cells. It is several times as
    fast, since most columns need neither quotes nor a guard."""
    lines = map(",".join, zip(*map(_column, columns), strict=True))
    return csv_text(header, ()) + "\n".join(lines) + "\n"


def table_text(table: "pd.DataFrame") -> str:
    """`csv_text` of a DataFrame, without its index."""
    return csv_text(list(table.columns), table.itertuples(index=False, name=None))


def _column(values: Any) -> Iterable[str]:
    if hasattr(values, "dtype"):
        cells = list(map(repr, values.tolist()))
        return ["" if cell == "nan" else cell for cell in cells] if "nan" in cells else cells
    text = "\0" + "\0".join(values)
    if not any(mark in text for mark in ',"\n\r') and not _MAY_RUN.search(text):
        return values
    return (csv_text([cell, ""], ())[:-2] for cell in values)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        runs = value.startswith(_STARTS_A_FORMULA) and not _NEGATIVE.fullmatch(value)
        return f"'{value}" if runs else value
    return "" if isinstance(value, float) and math.isnan(value) else value
