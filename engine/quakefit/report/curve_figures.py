"""Figures of capacity curves: an envelope, predictions with their bands, and the distance radar."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from quakefit.report.drawing import BLUE, GREY, ORANGE
from quakefit.walls.capacity.model import Predicted
from quakefit.walls.envelope import Envelope, zeroed

MOST_PANELS = 24
_MOST_LABELS = 12


def history_figure(disp: np.ndarray, force: np.ndarray, envelope: Envelope, title: str) -> Figure:
    figure = Figure(figsize=(6.4, 4.8), layout="constrained")
    axes = _curve_axes(figure.subplots(), title)
    axes.plot(*zeroed(disp, force), color=GREY, linewidth=0.5, label="History")
    axes.plot(*envelope.signed(), color=BLUE, label="Envelope")
    sides = [(s, c.key_points()) for s, c in zip((1, -1), envelope, strict=True) if c is not None]
    for first, name, marker in ((0, "Yield", "s"), (2, "Peak", "^"), (4, "Ultimate", "o")):
        points = np.array([sign * np.array(found[first : first + 2]) for sign, found in sides])
        axes.plot(*points.T, marker, color=ORANGE, label=name)
    axes.legend(frameon=False, loc="lower right")
    return figure


def measured_lines(predicted: Predicted, measured: Mapping[str, Envelope]) -> dict[str, list[Any]]:
    """Where a prediction is of magnitudes, both directions of its test are drawn as such."""
    columns: dict[str, list[Any]] = {"id": [], "line": [], "disp_mm": [], "force_kN": []}
    for specimen, prediction in zip(predicted.specimens.ids, predicted.predictions, strict=True):
        if test := measured.get(specimen):
            lines = [test.signed()] if prediction.signed()[0][0] < 0 else test.curves
            for number, (disp, force) in enumerate(lines):
                columns["id"] += [specimen] * len(disp)
                columns["line"] += [number] * len(disp)
                columns["disp_mm"] += disp.tolist()
                columns["force_kN"] += force.tolist()
    return columns


def prediction_figure(
    predicted: pd.DataFrame,
    measured: pd.DataFrame,
    level: float,
    measured_label: str = "Envelope of the test",
    paper: pd.DataFrame | None = None,
) -> Figure:
    """A panel for each of the first `MOST_PANELS` specimens, from `Predicted.columns` and
    `measured_lines`. `paper` adds the curves of the paper's method, as magnitudes."""
    ids = predicted["id"].unique()[:MOST_PANELS]
    columns = min(4, math.ceil(math.sqrt(len(ids))))
    rows = math.ceil(len(ids) / columns)
    figure = Figure(figsize=(max(3.6 * columns, 6), 2.9 * rows + 0.5), layout="constrained")
    legend: Any = {}
    for index, name in enumerate(ids):
        curve = predicted[predicted["id"] == name]
        title = f"{name} (extrapolating)" if curve["extrapolating"].any() else name
        axes = _curve_axes(figure.add_subplot(rows, columns, index + 1), title)
        band = curve["disp_mm"], curve["lower_kN"], curve["upper_kN"]
        axes.fill_between(*band, color=BLUE, alpha=0.2, lw=0, label=f"{level:.0%} band")
        axes.plot(curve["disp_mm"], curve["force_kN"], color=BLUE, label="Predicted")
        for _, line in measured[measured["id"] == name].groupby("line"):
            axes.plot(line["disp_mm"], line["force_kN"], "k--", lw=1.2, label=measured_label)
        if paper is not None:
            rival = paper[(paper["id"] == name) & (paper["disp_mm"] >= 0)]
            axes.plot(rival["disp_mm"], rival["force_kN"], color=ORANGE, label="The paper's method")
        legend |= {
            label: line for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
    figure.legend(
        legend.values(),
        legend,
        loc="outside upper center",
        ncols=2 if paper is not None else 3,
        frameon=False,
    )
    return figure


def radar_figure(training: np.ndarray, ids: Sequence[str], distances: np.ndarray) -> Figure:
    """Each specimen on a spoke of its own, at its Mahalanobis distance (the paper's Fig. 8)."""
    figure = Figure(figsize=(6.4, 6.6), layout="constrained")
    axes: Any = figure.add_subplot(projection="polar")
    around = np.linspace(0, 2 * np.pi, len(training), endpoint=False)
    spokes = np.linspace(0, 2 * np.pi, len(ids), endpoint=False) + 0.3
    axes.fill(around, training, color=GREY, alpha=0.25)
    axes.plot(around, training, ".", color=GREY, label="Training")
    axes.plot(spokes, distances, "*", color=ORANGE, markersize=10, label="Predicted")
    for i in np.argsort(-distances)[:_MOST_LABELS]:
        place = spokes[i], distances[i]
        axes.annotate(ids[i][:30], place, (5, 5), textcoords="offset points", fontsize=8)
    if distances.max() > 5 * training.max():
        axes.set_rscale("symlog")
        axes.yaxis.set_major_formatter("{x:g}")
    axes.set(xticks=[], rmin=0, title="Mahalanobis distance from the training specimens")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def _curve_axes(axes: Any, title: str) -> Any:
    axes.set(xlabel="Displacement (mm)", ylabel="Force (kN)")
    axes.set_title(title[:70])
    return axes
