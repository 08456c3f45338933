"""IDA curves on the page."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from quakefit.base.names import counted
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED
from quakefit.report.blocks import Block, Listing, Plot, Stored
from quakefit.report.drawing import BLUE, GREY, ORANGE, panels
from quakefit.risk.fragility_methods import Analyses
from quakefit.risk.ida import percentile_curves

PLACE = 65
_MOST_PANELS, _MOST_CURVES = 6, 100
_SHARES = (0.16, 0.5, 0.84)


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"Incremental dynamic analysis": _curves(stored)}


def _curves(stored: Stored) -> Iterator[Block]:
    outcome, table = stored.summary["ida"], stored.table("ida_curves.csv")
    yield (
        f"Hunt and fill ran {outcome['analyses']:,} analyses for "
        f"{counted(outcome['curves'], 'curve')}, of which {outcome['collapsed']:,} collapsed and "
        f"{outcome['failed']:,} failed. {outcome['curves'] - outcome['not_bracketed']:,} of the "
        f"curves bracket collapse to {100 * outcome['tolerance']:g}%."
    )
    if len(usable := table[table["status"] != FAILED]):
        groups = list(islice(usable.groupby("structure", sort=False), _MOST_PANELS))
        figure, each = panels(len(groups), 2, 3.6 if len(groups) == 1 else 3.0)
        data = []
        for axes, (name, points) in zip(each, groups, strict=True):
            data.append(_draw(axes, points, labelled=axes is each[0]).assign(structure=name))
            axes.set(title=str(name)[:40], xlabel="Peak storey drift")
        figure.supylabel(f"{outcome['measure']} ({outcome['unit']})", size=9.5)
        figure.legend(loc="outside upper center", ncols=4)
        caption = (
            "Each record's curve, flat from its collapse on, and the intensities by which 16%, 50% "
            "and 84% of the records have reached each drift."
        )
        if outcome["structures"] > len(groups):
            caption += f" These are the first {len(groups)} structures."
        yield Plot("ida", caption, figure, pd.concat(data))
    yield Listing(
        "Each record's collapse.", stored.stage_table("ida").dropna(axis=1, how="all"), folded=True
    )
    if len(failed := table[table["status"] == FAILED]):
        caption = "These analyses failed. They are left out, and do not count as collapses."
        columns = ["structure", "record", "scale_factor", "peak_storey_drift", "message"]
        yield Listing(caption, failed[columns], "ida_failed")


def _draw(axes: Any, points: pd.DataFrame, labelled: bool) -> pd.DataFrame:
    column = next(name for name in points if name.startswith("intensity"))
    drift = points["peak_storey_drift"].where(points["status"] == FINISHED, np.inf).to_numpy()
    traces = pd.factorize(points["record"])[0]
    cases = Analyses(points[column].to_numpy(), drift, traces, traces)
    edge = 1.05 * drift[points["status"] != COLLAPSED].max(initial=1e-3)
    for trace in range(min(traces.max() + 1, _MOST_CURVES)):
        x, y = (np.append(0.0, values[traces == trace]) for values in (drift, cases.intensity))
        if (standing := int(np.append(x, np.inf).argmax())) < len(x):
            x, y = np.append(x[:standing], edge), np.append(y[:standing], y[standing - 1])
        axes.plot(x, y, color=GREY, linewidth=0.6, alpha=0.7)
    drifts = np.linspace(edge / 200, edge, 60)
    curves = percentile_curves(cases, drifts, _SHARES)
    for share, curve, style in zip(_SHARES, curves, ("--", "-", "-."), strict=True):
        colour, label = ORANGE if share == 0.5 else BLUE, f"{share:.0%}" if labelled else None
        axes.plot(drifts, curve, style, color=colour, linewidth=1.8, label=label)
    axes.set_xlim(0, edge)
    axes.set_ylim(bottom=0)
    percentiles = {f"{column}_p{100 * s:.0f}": c for s, c in zip(_SHARES, curves, strict=True)}
    return pd.DataFrame({"peak_storey_drift": drifts} | percentiles)
