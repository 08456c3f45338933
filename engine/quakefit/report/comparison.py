"""The comparison of methods on the page."""

from collections.abc import Iterable, Iterator

from quakefit.report.blocks import Block, Listing, Plot, Stored
from quakefit.report.drawing import new_axes

PLACE = 20


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"Methods compared": _comparison(stored)}


def _comparison(stored: Stored) -> Iterator[Block]:
    table = stored.stage_table("comparison")
    figure, axes = new_axes("Expressional complexity", "Held-out R²")
    for method, runs in table.groupby("method", sort=False):
        axes.plot(runs["complexity"], runs["test_r2"], "o", label=method)
    axes.legend()
    yield Plot("comparison", "Each run of each method, on equal budgets.", figure, table)
    names = {"train_r2": "training R²", "test_r2": "held-out R²", "complexity": "complexity"}
    spread = table.groupby("method", sort=False)[list(names)].agg(
        lambda runs: f"{runs.median():.3g} ({runs.min():.3g} to {runs.max():.3g})"
    )
    caption = (
        f"The median and range over {stored.summary['comparison']['seeds']} seeds (Table III)."
    )
    yield Listing(caption, spread.rename(columns=names).reset_index())
