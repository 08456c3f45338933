"""The page of a wall campaign."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
from matplotlib.collections import LineCollection

from quakefit.report.blocks import Block, Listing, Plot, Stored
from quakefit.report.curve_figures import history_figure
from quakefit.report.drawing import COLOURS, new_axes
from quakefit.store.table import case_tables, wall_histories
from quakefit.walls.envelope import envelope

PLACE = 80
_MOST_ENVELOPES = 400


def answer(stored: Stored) -> Iterator[Block]:
    table = next(case_tables(stored.results))
    columns = ["structure", "status", "peak_force_kN", "ultimate_disp_mm", "message"]
    yield Listing(
        "Each simulated wall's strength and ultimate displacement.", table[columns], "walls"
    )


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"The walls": _envelopes(stored)}


def _envelopes(stored: Stored) -> Iterator[Block]:
    results = stored.results.isel(record=0)
    results = results.isel(structure=(results["status"] == "finished").to_numpy())
    if not (count := results.sizes["structure"]):
        return
    results = results.isel(structure=slice(None, None, -(-count // _MOST_ENVELOPES)))
    names, histories = results["structure"].to_numpy().tolist(), wall_histories(results)
    found = [envelope(*history) for history in histories]
    table = pd.concat(
        pd.DataFrame(dict(zip(("disp_mm", "force_kN"), test.signed(), strict=True))).assign(
            id=name, family=family
        )
        for name, family, test in zip(
            names, results["family"].to_numpy().tolist(), found, strict=True
        )
    )
    figure, axes = new_axes("Displacement (mm)", "Force (kN)", 4.8)
    for number, (family, walls) in enumerate(table.groupby("family", sort=False)):
        lines = [wall[["disp_mm", "force_kN"]].to_numpy() for _, wall in walls.groupby("id")]
        look: Any = {"color": COLOURS[number % len(COLOURS)], "linewidth": 0.7, "alpha": 0.7}
        axes.add_collection(
            LineCollection(lines, label=f" {family}" if number < len(COLOURS) else None, **look)
        )
    axes.autoscale()
    axes.legend(loc="lower right")
    yield Plot("envelopes", f"The envelopes of {len(names):,} simulated walls.", figure, table)
    figure = history_figure(*histories[0], found[0], f"{names[0]}, simulated")
    history = pd.DataFrame(dict(zip(("disp_mm", "force_kN"), histories[0], strict=True)))
    yield Plot("history", "One wall's history, with its envelope and key points.", figure, history)
