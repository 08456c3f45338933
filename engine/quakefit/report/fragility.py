"""Fragility curves on the page."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from quakefit.base.names import counted
from quakefit.base.units import heading
from quakefit.report.blocks import MOST_ROWS, Block, Listing, Plot, Stored
from quakefit.report.drawing import COLOURS, panels
from quakefit.risk.fragility import observed_shares, probabilities
from quakefit.risk.fragility_methods import Analyses
from quakefit.store.table import demands

PLACE = 60
_MOST_PANELS = 6
_METHODS = {
    "probit": "maximum likelihood on which cases exceeded each limit",
    "cloud": "cloud analysis",
    "stripes": "multiple-stripe analysis",
    "ida": "incremental dynamic analysis",
}


def with_intervals(table: pd.DataFrame, name: str, size: float = 1.0) -> list[str | None]:
    """A column, times `size`, as text with the ends of its interval."""
    figures = (table[[name, f"{name}_low", f"{name}_high"]] * size).itertuples(index=False)
    return [
        "{:.3g} ({:.3g} to {:.3g})".format(*row).replace("inf", "∞") if row[0] >= 0 else None
        for row in figures
    ]


def with_notes(caption: str, shown: pd.DataFrame, notes: pd.Series) -> Iterator[Block]:
    """The notes go under the table, in which they would run off the page."""
    marks = {text: f"({i})" for i, text in enumerate(notes.head(MOST_ROWS).dropna().unique(), 1)}
    yield Listing(caption, shown.assign(note=notes.map(marks)).dropna(axis=1, how="all"))
    for text, mark in marks.items():
        yield f"{mark} {text if text[0] == 'β' else text[0].upper() + text[1:]}."


def answer(stored: Stored) -> Iterator[Block]:
    outcome, table = stored.summary["fragility"], stored.stage_table("fragility")
    shown = table[["structure", "limit", "threshold"]].copy()
    if table["measure"].nunique() > 1:
        shown["measure"] = table["measure"]
    shown[f"median ({outcome['unit']})"] = with_intervals(table, "median")
    shown["β"] = with_intervals(table, "beta")
    caption = (
        f"Lognormal fragility of {outcome['demand']} in {outcome['measure']}, by "
        f"{_METHODS[outcome['method']]}, with 95% intervals."
    )
    if outcome["measure"] == "Sa(T)":  # FEMA P695's T, on the same page, is the code's period
        caption += " T is each structure's first-mode period, T₁."
    if outcome.get("by") == "class":
        shown = shown.rename(columns={"structure": "class"})
    yield from with_notes(caption, shown, table["note"])


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"Fragility": _evidence(stored)}


def _evidence(stored: Stored) -> Iterator[Block]:
    outcome, table = stored.summary["fragility"], stored.stage_table("fragility")
    groups = list(table.groupby("structure", sort=False))
    older = "variable" in outcome
    points = _points_of_cases(stored, groups) if older else stored.table("fragility_points.csv")
    figure, each = panels(min(len(groups), _MOST_PANELS), 2, 3.0)
    drawn = [points]
    for axes, (name, curves) in zip(each, groups, strict=False):
        observed = points[points["structure"] == name]
        drawn += _draw(axes, curves, observed, labelled=axes is each[0])
        label = f"{curves['measure'].iloc[0]} ({outcome['unit']})"
        axes.set(title=str(name)[:40], xlabel=label, ylim=(-0.03, 1.03))
    figure.supylabel("Probability of reaching the limit", size=9.5)
    figure.legend(loc="outside upper center", ncols=4)
    caption = "The fitted curves. Points are the shares of analyses that reached each limit."
    if len(groups) > len(each):
        caption += f" These are the first {len(each)} of {len(groups):,}."
    yield Plot("fragility", caption, figure, pd.concat(drawn))
    text = "A collapse exceeds every limit."
    if outcome["unconverged"]:
        text += (
            f" {counted(outcome['unconverged'], 'case')} did not converge, and count as collapses."
        )
    if outcome["left_out"]:
        text += f" {counted(outcome['left_out'], 'case')} failed, and are left out."
    yield text


def _draw(
    axes: Any, curves: pd.DataFrame, points: pd.DataFrame, labelled: bool
) -> Iterator[pd.DataFrame]:
    curves = curves.sort_values("threshold", kind="stable")  # collapse, which has none, is last
    grid = np.linspace(1e-6, 1.1 * np.nanmax([1e-3, *points["intensity"]]), 150)
    fitted = probabilities(grid, curves["median"].to_numpy(), curves["beta"].to_numpy())
    for number, (curve, values) in enumerate(zip(curves.itertuples(), fitted, strict=True)):
        colour, shares = COLOURS[number % len(COLOURS)], points[points["limit"] == curve.limit]
        axes.plot(grid, values, color=colour, label=curve.limit if labelled else None)
        axes.plot(shares["intensity"], shares["share"], "o", color=colour, markersize=3)
        names = {"structure": curve.structure, "limit": curve.limit}
        yield pd.DataFrame(names | {"intensity": grid, "probability": values})


def _points_of_cases(stored: Stored, groups: list[tuple[Any, pd.DataFrame]]) -> pd.DataFrame:
    """For a folder of release 0.1.0, which kept no points."""
    asked, results = stored.settings("fragility")["fragility"], stored.results
    variable = results[stored.summary["fragility"]["variable"]]
    demand = demands(results, asked["demand"], asked["unconverged"])
    demand /= heading("", results[asked["demand"]].attrs["units"])[1]
    size = heading("", variable.attrs["units"])[1]
    intensity, parts = np.broadcast_to(variable.to_numpy() / size, demand.shape), []
    for place, (name, curves) in enumerate(groups[:_MOST_PANELS]):
        rows = slice(None) if asked["by"] == "all" else place
        numbers = np.arange(demand[rows].size)
        cases = Analyses(intensity[rows].ravel(), demand[rows].ravel(), numbers, numbers)
        for limit, threshold in zip(
            curves["limit"], curves["threshold"].fillna(np.inf), strict=True
        ):
            x, share = observed_shares(cases, threshold, "probit")
            parts.append(
                pd.DataFrame({"structure": name, "limit": limit, "intensity": x, "share": share})
            )
    return pd.concat(parts)
