"""Which channels belong together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import counted
from quakefit.motions.record import Record


def grouped(channels: Sequence[Record], components: int) -> list[Record]:
    """Each run of `components` channels as one recording, where their names do not show it."""
    if len(channels) % components:
        raise InputError(
            f"{len(channels)} channels do not divide into recordings of {components} components. "
            "Look for a missing file."
        )
    return [
        replace(channel, recording=channels[index - index % components].recording)
        for index, channel in enumerate(channels)
    ]


def ground_motions(records: Sequence[Record]) -> list[Record]:
    """The horizontal ground accelerations, which are what a structure is analysed under.

    Parameters
    ----------
    records : sequence of Record
        Vertical channels, and sensors on roofs, floors, decks and dams, are left out.

    Raises
    ------
    InputError
        For columns whose headings do not say what they are.

    Examples
    --------
    >>> north, up = Record("NS", [0, 1], 0.01), Record("UP", [0, 1], 0.01, vertical=True)
    >>> [record.name for record in ground_motions([north, up])]
    ['NS']
    """
    if unknown := [record.name for record in records if not record.identified]:
        raise InputError(
            f"{', '.join(unknown[:4])}: no heading says what these columns are, so any may be "
            "vertical, or no acceleration. Head them in the file, or name them, as in "
            'columns = ["time", "NS", "EW", "UP"].'
        )
    return [record for record in records if record.ground and not record.vertical]


def horizontal_indices(channels: Sequence[Record]) -> list[list[int]]:
    """The indices of each recording's horizontal channels on the ground. Where a site has more
    than two, each sensor's location is taken by itself."""
    recordings = defaultdict(list)
    for index, channel in enumerate(channels):
        if channel.ground and not channel.vertical:
            recordings[channel.recording, channel.variant].append(index)
    groups = defaultdict(list)
    for recording, indices in recordings.items():
        for index in indices:
            groups[recording, channels[index].location if len(indices) > 2 else ""].append(index)
    return list(groups.values())


def pair_indices(channels: Sequence[Record]) -> list[list[int]]:
    """As `horizontal_indices`, where every recording must have two, at one step."""
    for indices in (pairs := horizontal_indices(channels)):
        components = [channels[index] for index in indices]
        if len(components) != 2:
            raise InputError(
                f"this needs pairs of components, but the recording {components[0].recording} has "
                f"{counted(len(components), 'horizontal channel')}: "
                f"{', '.join(channel.name for channel in components[:4])}. Give both components, "
                "or pair them with --components 2 (a job file's `components` key) or a manifest's "
                "`recording` column. A job file's `location` key chooses among sensors."
            )
        first, second = components
        if first.dt != second.dt:
            raise InputError(
                f"{first.name} and {second.name} have different time steps, so they cannot act "
                "together. Check that they are a pair."
            )
    return pairs


def paired(records: Sequence[Record]) -> list[tuple[Record, Record]]:
    """The two horizontal components of each recording, as a 3D model takes them.

    Parameters
    ----------
    records : sequence of Record
        Only horizontal ground motion is taken. Each `recording` must have two channels of it, at
        one time step.

    Returns
    -------
    list of (Record, Record)
        In the order given. Zeros lengthen the shorter of a pair.

    Examples
    --------
    >>> north, east = Record("NS", [0, 1], 0.01, "Kobe"), Record("EW", [0, 2, 1], 0.01, "Kobe")
    >>> [(first.npts, second.npts) for first, second in paired([north, east])]
    [(3, 3)]
    """
    return [equally_long(*(records[index] for index in pair)) for pair in pair_indices(records)]


def equally_long(first: Record, second: Record) -> tuple[Record, Record]:
    """Both, with zeros after the shorter."""
    npts = max(first.npts, second.npts)
    first, second = (replace(r, acc=np.pad(r.acc, (0, npts - r.npts))) for r in (first, second))
    return first, second
