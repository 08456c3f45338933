"""The ranking of intensity measures on the page."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.parsing import parse_formula
from quakefit.report.blocks import Block, Listing, Plot, Stored
from quakefit.report.drawing import GREY, ORANGE, panels
from quakefit.store.table import fitting_table

PLACE = 70
_MOST_POINTS = 1500
_HEADINGS = {
    "rank": "rank",
    "feature": "measure",
    "r2": "R²",
    "re2": "Re²",
    "re2_held_out": "held out",
    "f_rank": "F-test rank",
    "efficiency": "efficiency",
    "p_magnitude": "p, magnitude",
    "p_distance": "p, distance",
    "p_scale_factor": "p, scale",
}


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"Intensity measures": _evidence(stored)}


def _curve(outcome: Mapping[str, Any], row: Any) -> Formula:
    if "curves" in outcome:
        return Formula.from_dict(outcome["curves"][row.feature])
    # Release 0.1.0 stored a curve only as text.
    return replace(parse_formula(row.expression, [row.feature]), ranges={row.feature: (0, 0)})


def _evidence(stored: Stored) -> Iterator[Block]:
    outcome, ranking = stored.summary["rank"], stored.stage_table("rank")
    features, target = list(ranking["feature"]), outcome["target"]
    caption = (
        f"Ranked against {target} on {outcome['rows']:,} training cases (Table II). Efficiency is "
        "the scatter about each structure's line in logarithms. A small p means that the measure "
        "alone is not sufficient."
    )
    table = ranking[list(_HEADINGS)].dropna(axis=1, how="all").rename(columns=_HEADINGS)
    yield Listing(caption, table)
    yield Listing("The fitted curves", ranking[["feature", "expression"]], folded=True)

    results, settings = stored.results, stored.settings("rank")
    ranked = results.sel(structure=outcome["structures"]) if outcome["structures"] else results
    cases = fitting_table(ranked, settings["fit"]["target"], features)
    cases = cases[~cases["recording"].isin(outcome["test_recordings"])]
    cases = cases.sample(min(len(cases), _MOST_POINTS), random_state=0).sort_index()
    figure, each = panels(len(features), 4, 1.75)
    curves = {}
    for axes, row in zip(each, ranking.itertuples(), strict=True):
        x, order = cases[row.feature], cases[row.feature].argsort().to_numpy()
        curves[f"curve_of_{row.feature}"] = y = _curve(outcome, row).predict(cases)
        axes.plot(x, cases[target], ".", color=GREY, markersize=2.5, mew=0, rasterized=True)
        axes.plot(x.to_numpy()[order], y[order], color=ORANGE)
        axes.set(
            title=f"{row.rank}. {row.feature}",
            ylim=np.array([-0.2, 0.2]) + cases[target].agg(["min", "max"]).to_numpy(),
        )
        axes.locator_params(nbins=3)
    figure.supylabel(target, size=9.5)
    caption = "The curve that evolution fitted to each measure, over training cases."
    yield Plot(
        "ranking", caption, figure, pd.concat([cases, pd.DataFrame(curves, cases.index)], axis=1)
    )
