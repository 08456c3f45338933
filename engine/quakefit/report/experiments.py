"""The wall experiments on the page."""

from collections.abc import Iterable, Iterator

import pandas as pd

from quakefit.report.blocks import Block, Listing, Stored

PLACE = 20


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"Experiments": _experiments(stored)}


def _experiments(stored: Stored) -> Iterator[Block]:
    if outcome := stored.summary.get("experiments"):
        table = pd.DataFrame(outcome["medians"])
        shown = table[["experiment", "variant", "distance"]].assign(
            **{"Eq. 11 (%)": 100 * table["mae_avg"], "curve error (%)": 100 * table["curve_error"]}
        )
        yield Listing(
            f"The paper's method on simulated walls, as medians over {outcome['repeats']} splits.",
            shown,
        )
