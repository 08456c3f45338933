"""The parts of a page, as plain data. The template alone turns text into HTML."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

MOST_ROWS = 1000  # shown on the page


class Plot(NamedTuple):
    """A figure, with the numbers that it shows."""

    name: str  # of its files
    caption: str
    figure: Figure
    data: pd.DataFrame


class Listing(NamedTuple):
    caption: str
    table: pd.DataFrame
    name: str = ""  # if the whole of it is saved as CSV
    folded: bool = False


class Verbatim(NamedTuple):
    text: str
    summary: str = ""  # if it is folded away


class Equation(NamedTuple):
    terms: Sequence[str]  # MathML, in which names are already escaped


@dataclass(frozen=True)
class Symbol:
    """A cell of a listing that is typeset."""

    mathml: str  # in which names are already escaped

    def __str__(self) -> str:
        return re.sub("<[^>]*>", "", self.mathml)

    def __html__(self) -> str:
        return f"<math>{self.mathml}</math>"


Block = str | Plot | Listing | Verbatim | Equation


class Section(NamedTuple):
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Stored:
    """What a result folder holds."""

    folder: Any
    results: Any
    summary: Mapping[str, Any]
    provenance: Mapping[str, Any]
    files: Mapping[str, str]  # the main file of each stage that has run
    figure_data: Mapping[str, Any]  # tables, as columns, that the run kept for the page

    def settings(self, stage: str) -> Mapping[str, Any]:
        return self.provenance["stages"][stage]["settings"]

    def stage_table(self, stage: str) -> pd.DataFrame:
        return self.table(self.files[stage])

    def table(self, name: str) -> pd.DataFrame:
        """Only an empty cell is missing: a structure may be named NA."""
        labels = dict.fromkeys(("structure", "record", "id", "limit"), str)
        table = pd.read_csv(self.folder / name, dtype=labels, keep_default_na=False, na_values="")
        for column in table.columns.intersection(labels):  # without the guard for spreadsheets
            table[column] = table[column].str.replace(r"^'(?=[-=+@])", "", regex=True)
        return table


def sections(parts: Mapping[str, Iterable[Block]]) -> list[Section]:
    listed = (Section(title, list(blocks)) for title, blocks in parts.items())
    return [section for section in listed if section.blocks]


def cell_text(value: Any) -> str | Symbol:
    if isinstance(value, Symbol):
        return value
    if value is None or value != value:
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.3g}".replace("inf", "∞")
    return f"{value:,}" if type(value) is int else str(value)
