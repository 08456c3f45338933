"""The page of a campaign of structures under records: its responses and its inputs."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from quakefit.base.names import counted
from quakefit.base.units import heading
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED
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
    if not stored.summary["cases"]:
        return
    status = stored.results["status"]
    drifts = 100 * stored.results["peak_roof_drift"].where(status == FINISHED).to_pandas()
    table = drifts.quantile([0.16, 0.5, 0.84, 1], axis=1).T
    table.columns = pd.Index(["16%", "median", "84%", "largest"])
    for ending in (COLLAPSED, FAILED):
        table[ending] = (status == ending).sum("record").to_numpy()
    yield Listing("Peak roof drift in %, over the finished cases.", table.reset_index(), "drifts")


def _drawing(lines: pd.DataFrame, name: str) -> Plot:
    figure, axes = new_axes("x (m)", "Height (m)", 4.8)
    for part, rows in lines.groupby("part", sort=False):
        ends = rows[["x0_m", "y0_m", "x1_m", "y1_m"]].to_numpy().reshape(-1, 2, 2)
        if part in _PARTS:
            axes.add_collection(LineCollection(ends, label=part, **_PARTS[str(part)]))
        else:
            axes.plot(*ends[:, 0].T, "o", color=ORANGE, markersize=3, label=part)
    for line in lines[lines["label"] != ""].itertuples():
        place = line.x1_m, line.y1_m
        axes.annotate(line.label, place, (6, -4), textcoords="offset points", va="top", size=8)
    axes.axhline(0, color="black", linewidth=1)
    axes.set_aspect("equal", "datalim")
    axes.autoscale()
    axes.grid(False)
    figure.legend(loc="outside upper center", ncols=4)
    return Plot("structure", f"The model of {name}.", figure, lines)


def _modes(shapes: pd.DataFrame, name: str) -> Plot:
    figure, axes = new_axes("Movement of the floors", "Height (m)")
    spatial = shapes["direction"].nunique() > 1
    for mode, rows in shapes.groupby("mode"):
        first = rows.iloc[0]
        label = f"Mode {mode}: {first.period_s:.3g} s, {first.mass_participation:.0%} of the mass"
        label += f" along {first.direction}" if spatial else ""
        axes.plot(rows["shape"], rows["height_m"], "o-", markersize=4, label=label)
    axes.set_xlim(-1.1, 1.1)
    figure.legend(loc="outside upper center", ncols=2)
    return Plot("modes", f"The modes of {name} that have the most mass.", figure, shapes)


def _pushover(curve: pd.DataFrame, name: str) -> Plot:
    if "base_shear_kN" in curve:
        figure, axes = new_axes("Roof drift (%)", "Base shear (kN)")
        axes.plot(100 * curve["roof_drift"], curve["base_shear_kN"])
        caption = f"A pushover of {name}, under forces of its fundamental mode."
        return Plot("pushover", caption, figure, curve)
    figure, axes = new_axes("Roof drift (%)", "Overturning moment (MN·m)")
    axes.plot(100 * curve["roof_drift"], curve["overturning_moment_kNm"] / 1e3)
    caption = (
        f"A cyclic pushover of {name}. The frame rocks, friction opens the flag, and the "
        "post-tensioning brings it back."
    )
    return Plot("pushover", caption, figure, curve)


def _structures(stored: Stored) -> Iterator[Block]:
    kept = stored.figure_data
    for name, plot in (("drawing", _drawing), ("modes", _modes), ("pushover", _pushover)):
        if name in kept:
            yield plot(pd.DataFrame(kept[name]), kept["shown"])
        elif failure := kept.get(f"{name}_failure"):
            yield f"The {name} of {kept['shown']} could not be found: {failure}"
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
    for number, (name, rows) in enumerate(table.groupby("set", sort=False)):
        colour, periods = COLOURS[number % len(COLOURS)], rows["period_s"]
        axes.fill_between(periods, rows["p16_g"], rows["p84_g"], color=colour, alpha=0.13, lw=0)
        axes.plot(periods, rows["median_g"], color=colour, label=name)
        axes.plot(periods, rows["target_g"], "--", color=colour)
    for period in np.quantile(stored.results["period"], [0, 1]):
        axes.axvline(period, color=GREY, linestyle=":")
    logarithmic(axes.xaxis)
    logarithmic(axes.yaxis)
    axes.legend(loc="lower left")
    caption = "Spectra of the scaled records: the median, and the 16th to 84th percentiles. "
    if table["target_g"].notna().any():
        caption += "Dashed lines are their targets. "
    yield Plot("spectra", caption + "Dotted lines bound the first periods.", figure, table)
