"""The page of a campaign of structures under records: its responses and its inputs."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from quakefit.base.names import counted
from quakefit.base.units import heading
from quakefit.report.blocks import Block, Listing, Plot, Stored
from quakefit.report.drawing import BLUE, COLOURS, GREY, ORANGE, logarithmic, new_axes
from quakefit.store.table import input_columns, stored_variables

PLACE = 80
_PARTS: dict[str, Any] = {
    "Members": {"color": "#33414e", "linewidth": 2},
    "Post-tensioning": {"color": ORANGE, "linewidth": 2},
    "Springs": {"color": BLUE, "linewidth": 3},
    "Floors": {"color": GREY, "linewidth": 1, "linestyle": "--"},
}


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"Structures": _structures(stored), "Ground motions": _spectra(stored)}


def answer(stored: Stored) -> Iterator[Block]:
    drifts = 100 * stored.results["peak_roof_drift"].to_pandas()
    table = drifts.quantile([0.16, 0.5, 0.84, 1], axis=1).T
    table.columns = pd.Index(["16%", "median", "84%", "largest"])
    table["collapsed"] = (stored.results["status"] == "collapsed").sum("record").to_numpy()
    yield Listing("Peak roof drift in %, over the finished cases.", table.reset_index(), "drifts")


def _structures(stored: Stored) -> Iterator[Block]:
    kept = stored.figure_data
    if "drawing" in kept:
        lines = pd.DataFrame(kept["drawing"])
        figure, axes = new_axes("x (m)", "Height (m)", 4.8)
        for part, own in lines.groupby("part", sort=False):
            ends = own[["x0_m", "y0_m", "x1_m", "y1_m"]].to_numpy().reshape(-1, 2, 2)
            axes.add_collection(LineCollection(ends, label=part, **_PARTS[str(part)]))
        for line in lines[lines["label"] != ""].itertuples():
            place = line.x1_m, line.y1_m
            axes.annotate(line.label, place, (6, -4), textcoords="offset points", va="top", size=8)
        axes.axhline(0, color="black", linewidth=1)
        axes.set_aspect("equal", "datalim")
        axes.autoscale()
        axes.grid(False)
        axes.legend(loc="upper left")
        yield Plot("structure", f"The model of {kept['shown']}.", figure, lines)
    if "pushover" in kept:
        loop = pd.DataFrame(kept["pushover"])
        figure, axes = new_axes("Roof drift (%)", "Overturning moment (MN·m)")
        axes.plot(100 * loop["roof_drift"], loop["overturning_moment_kNm"] / 1e3)
        caption = (
            f"A cyclic pushover of {kept['shown']} in OpenSees. The frame rocks, friction opens "
            "the flag, and the post-tensioning brings it back."
        )
        yield Plot("pushover", caption, figure, loop)
    if "pushover_failure" in kept:
        yield f"The pushover of {kept['shown']} failed: {kept['pushover_failure']}"
    declared, results = stored_variables(stored.results), stored.results
    table = pd.DataFrame({"structure": results["structure"].to_numpy()})
    for column, name in input_columns(declared).items():
        if declared[name].dims == ("structure",):
            size, values = heading(name, declared[name].units)[1], results[name].to_numpy()
            table[column] = values if size == 1 else values / size
    caption = counted(len(table), "structure") + (
        ", whose design calculations are in designs.txt." if "designs" in kept else "."
    )
    yield Listing(caption, table.assign(**kept.get("designs", {})), "structures")


def _spectra(stored: Stored) -> Iterator[Block]:
    if "spectra" not in stored.figure_data:
        return
    table = pd.DataFrame(stored.figure_data["spectra"]).astype({"target_g": float})
    figure, axes = new_axes("Period (s)", "Sa at 5% damping (g)", 4.6)
    for number, (name, own) in enumerate(table.groupby("set", sort=False)):
        colour, periods = COLOURS[number % len(COLOURS)], own["period_s"]
        axes.fill_between(periods, own["p16_g"], own["p84_g"], color=colour, alpha=0.13, lw=0)
        axes.plot(periods, own["median_g"], color=colour, label=name)
        axes.plot(periods, own["target_g"], "--", color=colour)
    for period in np.quantile(stored.results["period"], [0, 1]):
        axes.axvline(period, color=GREY, linestyle=":")
    logarithmic(axes.xaxis)
    logarithmic(axes.yaxis)
    axes.legend(loc="lower left")
    caption = "Spectra of the scaled records: the median, and the 16th to 84th percentiles. "
    caption += "Dashed lines are their targets. " * bool(table["target_g"].notna().any())
    yield Plot("spectra", caption + "Dotted lines bound the first periods.", figure, table)
