"""The bundled FEMA P695 records. `data/NOTICE` gives their source."""

import csv
from pathlib import Path

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.units import G
from quakefit.motions.record import Record, peer_recording

INDEX = Path(__file__).with_name("data") / "p695.csv"
HISTORIES = INDEX.with_suffix(".npz")
# Histories are stored as changes from sample to sample in whole counts, which compress well.
COUNTS_PER_G = 10_000_000

# Each suite's name, and the P695 sets in it.
SUITES = {
    "p695-far": ("far",),
    "p695-near": ("near-pulse", "near-no-pulse"),
    "p695": ("far", "near-pulse", "near-no-pulse"),
}


def load_suite(name: str) -> list[Record]:
    """Load a bundled suite of FEMA P695 records.

    Parameters
    ----------
    name : {"p695-far", "p695-near", "p695"}

    Returns
    -------
    list of Record
        In m/s², as recorded, in P695's order, with each recording's two components adjacent.

    Examples
    --------
    >>> len(load_suite("p695-far"))
    44
    """
    if name not in SUITES:
        raise InputError(f"{name!r} is not a bundled suite. Choose from {', '.join(SUITES)}.")
    with INDEX.open(encoding="utf-8", newline="") as index, np.load(HISTORIES) as changes:
        return [
            Record(
                name=row["record"],
                acc=np.cumsum(changes[row["record"]], dtype=np.float64) * (G / COUNTS_PER_G),
                dt=float(row["dt"]),
                recording=peer_recording(int(row["rsn"])),
                magnitude=float(row["magnitude"]),
            )
            for row in csv.DictReader(index)
            if row["set"] in SUITES[name]
        ]
