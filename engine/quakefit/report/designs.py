"""The designs, side by side on the page."""

from collections.abc import Iterable, Iterator

import pandas as pd

from quakefit.report.blocks import Block, Listing, Stored

PLACE = 20


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"The designs": _designs(stored)}


def _designs(stored: Stored) -> Iterator[Block]:
    outcome, table = stored.summary["designs"], stored.stage_table("designs")
    demand, limit = outcome["demand"], f"{100 * outcome['limit']:g}%"
    if "sobol" in outcome:
        caption = (
            f"Sobol indices: the share of the variance of ln median {demand}, from design to "
            "design, that each parameter causes alone, and with its interactions. They come from a "
            f"polynomial whose leave-one-out R² is {outcome['r2']:.2f}."
        )
        indices = pd.DataFrame(outcome["sobol"]).round(3)
        yield Listing(caption, indices.rename(columns={"first_order": "alone"}), "sobol")
    else:
        yield f"There are no Sobol indices: {outcome['no_indices']}"
    table["median"] *= 100
    table = table.rename(columns={"median": "median, %", "p_exceed": f"P(above {limit})"})
    overall = table["records"] == "all"
    caption = (
        f"Each design's median {demand} over the job's records, and the share of them under which "
        f"it exceeds {limit}. A collapse exceeds the limit, and a failed case is left out."
    )
    yield Listing(caption, table[overall].drop(columns="records"))
    if not overall.all():
        yield Listing("The same for each set of records", table[~overall], folded=True)
