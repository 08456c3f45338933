"""FEMA P695's verdict on the page, and the pushovers behind it."""

from collections.abc import Iterable, Iterator

from quakefit.report.blocks import Block, Listing, Plot, Stored
from quakefit.report.drawing import new_axes
from quakefit.report.fragility import with_notes

PLACE = 50
_VERDICT = {
    "structure": "archetype",
    "cmr": "CMR",
    "ssf": "SSF",
    "acmr": "ACMR",
    "beta_total": "β total",
    "acmr_20": "acceptable",
    "verdict": "verdict",
}
_GROUPS = {"mean_overstrength": "mean Ω", "mean_acmr": "mean ACMR", "acmr_10": "acceptable"}
_EVIDENCE = {
    "structure": "archetype",
    "category": "category",
    "period_s": "T (s)",
    "first_period_s": "T₁ (s)",
    "overstrength": "Ω",
    "ductility": "μT",
    "s_ct_g": "SCT (g)",
    "s_mt_g": "SMT (g)",
}


def answer(stored: Stored) -> Iterator[Block]:
    table, groups = stored.stage_table("p695"), stored.table("p695_groups.csv")
    caption = (
        "FEMA P695. An archetype passes if its adjusted collapse margin ratio (ACMR) gives at most "
        "a 20% chance of collapse in the maximum considered earthquake."
    )
    yield from with_notes(caption, table[list(_VERDICT)].rename(columns=_VERDICT), table["note"])
    caption = "A group passes if all its archetypes do, and their mean ACMR gives at most 10%."
    yield from with_notes(caption, groups.rename(columns=_GROUPS), groups["note"])
    yield from stored.summary["p695"]["remarks"]


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"FEMA P695": _evidence(stored)}


def _evidence(stored: Stored) -> Iterator[Block]:
    table, curves = stored.stage_table("p695"), stored.table("p695_pushover.csv")
    yield Listing(
        "Overstrength Ω and period-based ductility μT are the pushover's. SCT is the normalised "
        "record set's intensity when half of it causes collapse, and SMT that of the maximum "
        "considered earthquake, both at the period T.",
        table[list(_EVIDENCE)].rename(columns=_EVIDENCE),
    )
    figure, axes = new_axes("Roof drift", "Base shear (kN)", 3.4)
    groups = curves.groupby("structure", sort=False)
    for (name, curve), row in zip(groups, table.itertuples(), strict=False):
        roof, shear = curve["roof_drift"], curve["base_shear_kN"]
        (line,) = axes.plot(roof, shear, label=str(name)[:40])
        ends = [row.yield_roof_drift, row.ultimate_roof_drift]
        axes.plot(
            [0, *ends],
            [0, *[row.max_base_shear_kN] * 2],
            ":o",
            color=line.get_color(),
            markersize=4,
            markevery=[1, 2],
        )
    if len(groups) > 1:
        axes.legend()
    caption = "First-mode pushover. The points are at the effective yield and the ultimate drift."
    yield Plot("p695", caption, figure, curves)
