"""Tested over predicted against each input, which is how a design equation is judged."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from quakefit.base.files import write_output
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.sample import Sample
from quakefit.formulas.scores import ratio_figures
from quakefit.report.drawing import BLUE, ORANGE, figure_bytes, panels, styled

_MOST_POINTS = 20_000


def ratio_figure(
    ratios: np.ndarray,
    across: Mapping[str, np.ndarray],
    label: str,
    held_out: np.ndarray | None = None,
) -> Figure:
    """A panel for each column, with lines at 1 and at the 5% fractile. Held-out rows are orange."""
    figure, each = panels(len(across), 3, 1.9)
    held = np.zeros(len(ratios), bool) if held_out is None else held_out
    many, figures = len(ratios) > 1000, ratio_figures(ratios, np.ones(len(ratios)))
    look = {"markersize": 3 if many else 6, "mew": 0, "alpha": 0.5, "rasterized": many}
    for axes, (name, values) in zip(each, across.items(), strict=True):
        for rows, colour in ((~held, BLUE), (held, ORANGE)):
            axes.plot(values[rows], ratios[rows], ".", color=colour, **look)
        axes.axhline(1, color="black", linewidth=1)
        if figures:
            axes.axhline(figures["fractile_5"], color="black", linewidth=1, linestyle="--")
        axes.set_xlabel(name)
        axes.locator_params(nbins=4)
    figure.supylabel(label, size=9.5)
    return figure


def save_ratio_plot(formula: Formula, sample: Sample, path: Path) -> None:
    """Against the prediction and every feature, since a trend in one that it lacks matters most."""
    sample = sample.thinned(_MOST_POINTS, 0)
    tested, predicted = sample.target, formula.predict(sample.columns)
    with np.errstate(all="ignore"):
        if formula.is_logarithmic:
            tested, predicted = np.exp(tested), np.exp(predicted)
        ratios = tested / predicted
    names = list(dict.fromkeys([*formula.inputs, *sample.columns]))[: max(29, len(formula.inputs))]
    across = {f"predicted {formula.quantity}": predicted} | {n: sample.columns[n] for n in names}
    with styled():
        figure = ratio_figure(ratios, across, "Tested / predicted")
        write_output(path, figure_bytes(figure, path.suffix[1:].lower()))
