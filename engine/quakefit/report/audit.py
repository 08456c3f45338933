"""The audit on the page."""

from collections.abc import Iterable, Iterator

import pandas as pd

from quakefit.base.names import counted
from quakefit.report.blocks import Block, Listing, Plot, Stored
from quakefit.report.drawing import GREY, panels

PLACE = 90


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"The OpenSees audit": _audit(stored)}


def _audit(stored: Stored) -> Iterator[Block]:
    outcome, table = stored.summary["audit"], stored.stage_table("audit")
    yield (
        f"{counted(outcome['cases'], 'case')}, drawn at random, ran again in OpenSees. "
        f"{outcome['status_differs']} ended with another status."
    )
    figure, axes = panels(2, 2, 2.9)
    for own, name in zip(axes, ("peak_roof_drift", "peak_floor_acceleration_g"), strict=True):
        own.axline((0, 0), slope=1, color=GREY, linewidth=1)
        own.plot(table[f"{name}_opensees"], table[name], "o")
        own.set(title=name, xlabel="OpenSees", ylabel="Native solver")
    yield Plot("audit", "Each audited case in both solvers.", figure, table)
    shares = 100 * pd.DataFrame(outcome["differences"]).T.rename_axis("response")
    yield Listing("How far the native solver is from OpenSees, in %.", shares.reset_index())
