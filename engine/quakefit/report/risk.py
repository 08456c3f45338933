"""Annual risk and loss on the page."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from quakefit.report.blocks import Block, Plot, Stored
from quakefit.report.drawing import logarithmic, new_axes
from quakefit.report.fragility import with_intervals, with_notes

PLACE = 55
_MOST_CURVES = 6


def answer(stored: Stored) -> Iterator[Block]:
    outcome, table = stored.summary["risk"], stored.stage_table("risk")
    if not outcome["hazard"]:
        return
    years, shown = outcome["years"], table[["structure", "limit"]].copy()
    shown["annual rate"] = with_intervals(table, "annual_rate")
    shown[f"% in {years} years"] = with_intervals(table, f"probability_{years}_years", 100)
    added = outcome["dispersion"]
    modelling = f"a modelling dispersion of {added:g}" if added else "no modelling dispersion"
    caption = (
        f"The risk of reaching each limit under the hazard of {', '.join(outcome['hazard'])}, with "
        f"{modelling}. The 95% intervals cover the choice of records, and not the hazard curve."
    )
    yield from with_notes(caption, shown, table["note"])
    if outcome["losses"]:
        table = stored.table("loss.csv")
        shown = table[["structure"]].copy()
        shown["% of replacement cost"] = with_intervals(table, "expected_annual_loss_ratio", 100)
        yield from with_notes("Expected annual loss.", shown, table["note"])


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"Hazard and loss": _curves(stored)}


def _curves(stored: Stored) -> Iterator[Block]:
    outcome, unit = stored.summary["risk"], stored.summary["fragility"]["unit"]
    if outcome["hazard"]:
        table = stored.table("risk_hazard.csv").query("annual_rate > 0")
        figure, axes, data = _plot(table, "annual_rate", "Annual rate of exceedance", unit)
        logarithmic(axes.xaxis)
        logarithmic(axes.yaxis)
        yield Plot("hazard", "The site's hazard, in each fragility curve's measure.", figure, data)
    if outcome["loss_ratios"] and len(table := stored.table("vulnerability.csv")):
        figure, axes, data = _plot(table, "mean_loss_ratio", "Mean loss ratio", unit)
        logarithmic(axes.xaxis)
        ratios = ", ".join(f"{name} {ratio:g}" for name, ratio in outcome["loss_ratios"].items())
        yield Plot("vulnerability", f"Vulnerability, from the loss ratios {ratios}.", figure, data)


def _plot(
    table: pd.DataFrame, column: str, label: str, unit: str
) -> tuple[Figure, Any, pd.DataFrame]:
    groups = dict(islice(table.groupby("structure", sort=False), _MOST_CURVES))
    data = pd.concat(groups.values())
    measures = data["measure"].unique()
    figure, axes = new_axes(f"{' or '.join(measures)} ({unit})", label, 3.4)
    intensity = next(name for name in table if name.startswith("intensity"))
    for name, curve in groups.items():
        measure = f", {curve['measure'].iloc[0]}" if len(measures) > 1 else ""
        axes.plot(curve[intensity], curve[column], label=f"{str(name)[:40]}{measure}")
    if len(groups) > 1:
        axes.legend()
    return figure, axes, data
