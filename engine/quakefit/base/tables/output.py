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


def csv_text(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    """CSV with numbers in full, NaN as an empty cell, and text that no spreadsheet will run."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def table_text(table: "pd.DataFrame") -> str:
    """`csv_text` of a DataFrame, without its index."""
    return csv_text(list(table.columns), table.itertuples(index=False, name=None))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        runs = value.startswith(_STARTS_A_FORMULA) and not _NEGATIVE.fullmatch(value)
        return f"'{value}" if runs else value
    return "" if isinstance(value, float) and math.isnan(value) else value
