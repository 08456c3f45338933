"""Fragility curves on the page."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtr

from quakefit.base.units import heading
from quakefit.report.blocks import Block, Listing, Plot, Stored
from quakefit.report.drawing import COLOURS, panels
from quakefit.store.table import demands

PLACE = 60
_MOST_PANELS, _BINS, _MOST_STRIPES = 6, 10, 50
_METHODS = {"cloud": "cloud", "stripes": "multiple-stripe", "ida": "incremental dynamic"}


def answer(stored: Stored) -> Iterator[Block]:
    if outcome := stored.summary.get("fragility"):
        table = stored.stage_table("fragility")
        shown = pd.DataFrame({name: table[name] for name in ("structure", "limit", "threshold")})
        for name, label in (("median", f"median ({outcome['unit']})"), ("beta", "β")):
            figures = table[[name, f"{name}_low", f"{name}_high"]].itertuples(index=False)
            shown[label] = [
                "{:.3g} ({:.3g} to {:.3g})".format(*o) if o[0] > 0 else None for o in figures
            ]
        caption = (
            f"Lognormal fragility of {outcome['demand']} in {outcome['measure']}, by "
            f"{_METHODS[outcome['method']]} analysis, with 95% intervals."
        )
        # In the table, a note would run off the page.
        notes = {text: f"({i})" for i, text in enumerate(table["note"].dropna().unique(), 1)}
        yield Listing(
            caption, shown.assign(note=table["note"].map(notes)).dropna(axis=1, how="all")
        )
        yield from (f"{mark} {text.capitalize()}." for text, mark in notes.items())


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"Fragility": _evidence(stored)}


def _evidence(stored: Stored) -> Iterator[Block]:
    if not (outcome := stored.summary.get("fragility")):
        return
    asked, results = stored.settings("fragility")["fragility"], stored.results
    sizes = [
        heading("", results[n].attrs["units"])[1] for n in (outcome["variable"], asked["demand"])
    ]
    demand = demands(results, asked["demand"], asked["unconverged"]) / sizes[1]
    intensity = np.broadcast_to(results[outcome["variable"]].to_numpy() / sizes[0], demand.shape)
    groups = list(stored.stage_table("fragility").groupby("structure", sort=False))
    figure, each = panels(min(len(groups), _MOST_PANELS), 2, 3.0)
    points = []
    for place, (axes, (name, curves)) in enumerate(zip(each, groups, strict=False)):
        rows = slice(None) if asked["by"] == "all" else place
        cases = pd.DataFrame(
            {"intensity": intensity[rows].ravel(), "demand": demand[rows].ravel()}
        ).dropna()
        few = cases["intensity"].nunique() <= min(_MOST_STRIPES, len(cases) / 5)
        bins = cases["intensity"] if few else cases["intensity"].rank(pct=True) * _BINS // 1.000001
        grid = np.linspace(1e-6, cases["intensity"].max(), 150)
        for number, curve in enumerate(curves.itertuples()):
            passed = cases["demand"] >= np.nan_to_num(curve.threshold, nan=np.inf)
            shares = (
                cases.assign(share=passed).groupby(bins.to_numpy())[["intensity", "share"]].mean()
            )
            fitted = pd.DataFrame(
                {"intensity": grid, "probability": ndtr(np.log(grid / curve.median) / curve.beta)}
            )
            colour = COLOURS[number % len(COLOURS)]
            axes.plot(
                grid, fitted["probability"], color=colour, label=None if place else curve.limit
            )
            axes.plot(shares["intensity"], shares["share"], "o", color=colour, markersize=3.5)
            points.append(pd.concat([fitted, shares]).assign(structure=name, limit=curve.limit))
        axes.set(
            title=str(name)[:40],
            xlabel=f"{outcome['measure']} ({outcome['unit']})",
            ylim=(-0.03, 1.03),
        )
    figure.supylabel("Probability of reaching the limit", size=9.5)
    figure.legend(loc="outside upper center", ncols=4)
    caption = "The fitted curves. Points are the shares of analyses that reached each limit."
    caption += f" These are the first {len(each)} structures." * (len(groups) > len(each))
    yield Plot("fragility", caption, figure, pd.concat(points))
    yield (
        f"A collapse passes every limit. {outcome['unconverged']:,} cases that did not converge "
        f"count as collapses, and {outcome['left_out']:,} other failed cases are left out."
    )
