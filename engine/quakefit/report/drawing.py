"""The look that every figure shares, and saving one."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, NullFormatter

from quakefit.base.errors import InputError
from quakefit.base.files import write_output

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#999999"
COLOURS = (BLUE, "#009e73", "#e69f00", ORANGE, "#cc79a7", "#56b4e9", "#33414e", "#8c6d31")
_FORMATS = ("svg", "pdf", "png")
_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9.5,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "svg.hashsalt": "quakefit",  # or each save would differ
    "text.parse_math": False,  # a name may hold a dollar sign
}


@contextmanager
def styled() -> Iterator[None]:
    """Figures are made and saved within this."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_axes(xlabel: str = "", ylabel: str = "", height: float = 4.0) -> tuple[Figure, Any]:
    figure = Figure(figsize=(6.8, height), layout="constrained")
    return figure, figure.add_subplot(xlabel=xlabel, ylabel=ylabel)


def panels(count: int, across: int, height: float) -> tuple[Figure, list[Any]]:
    """`height` is that of one row."""
    rows = math.ceil(count / (across := min(count, across)))
    figure = Figure(figsize=(6.8 if across < 4 else 9.0, 0.5 + rows * height), layout="constrained")
    return figure, [figure.add_subplot(rows, across, place + 1) for place in range(count)]


def logarithmic(axis: Any) -> None:
    """With plain numbers: the usual powers of ten would be set as mathematics."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def figure_bytes(figure: Figure, kind: str) -> bytes:
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    figure.savefig(file := io.BytesIO(), format=kind, dpi=150, metadata=undated)
    return file.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    if (kind := path.suffix.lower()[1:]) not in _FORMATS:
        raise InputError(f"{path}: a figure's name must end in .{', .'.join(_FORMATS)}.")
    write_output(path, figure_bytes(figure, kind))
