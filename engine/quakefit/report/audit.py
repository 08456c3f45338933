"""The audit on the page."""

from collections.abc import Iterable, Iterator

import pandas as pd

from quakefit.base.names import counted
from quakefit.report.blocks import Block, Listing, Plot, Stored
from quakefit.report.drawing import GREY, panels

PLACE = 90


def warnings(stored: Stored) -> Iterator[str]:
    if failed := stored.summary["audit"].get("failed"):
        yield (
            f"The audit failed: the native solver and OpenSees disagree on {', '.join(failed)}. "
            'Do not use these results. Run the job again with solver = "opensees".'
        )


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"The OpenSees audit": _audit(stored)}


def _audit(stored: Stored) -> Iterator[Block]:
    outcome = stored.summary["audit"]
    yield (
        f"{counted(outcome['cases'], 'case')}, drawn at random, ran again in OpenSees. "
        f"{outcome['status_differs']} ended with another status."
    )
    if not outcome["differences"]:
        yield "No case finished in both solvers."
        return
    table = stored.stage_table("audit")
    figure, each = panels(2, 2, 2.9)
    for axes, name in zip(each, ("peak_roof_drift", "peak_floor_acceleration_g"), strict=True):
        axes.axline((0, 0), slope=1, color=GREY, linewidth=1)
        axes.plot(table[f"{name}_opensees"], table[name], "o")
        axes.set(title=name, xlabel="OpenSees", ylabel="Native solver")
    yield Plot("audit", "Each audited case in both solvers.", figure, table)
    shares = 100 * pd.DataFrame(outcome["differences"]).T.rename_axis("response")
    yield Listing("How far the native solver is from OpenSees, in %.", shares.reset_index())
