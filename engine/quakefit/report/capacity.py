"""The measures that follow the pushovers, on the page."""

from collections.abc import Iterable

from quakefit.report.blocks import Block, Stored, Verbatim

PLACE = 71
_KEYS = ("band", "band_damping", "spectrum_damping", "oscillator_damping")


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    outcome = stored.summary["capacity"]
    text = (
        "Each structure's pushover gives an equivalent oscillator. sd_capacity is where the "
        "record's spectrum meets that oscillator's backbone, and sd_oscillator is its peak under "
        "the record. band_sa averages Sa over a band of periods. To use a formula on other "
        "records or structures, compute the measures with these same settings:"
    )
    keys = "\n".join(f"{key} = {outcome[key]}" for key in _KEYS)
    return {"Measures from the pushovers": [text, Verbatim(f"[capacity]\n{keys}")]}
