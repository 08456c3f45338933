"""The one table of formats, each known by its first lines and never by a file's name alone."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from quakefit.base.tables.delimited import split_table
from quakefit.motions.formats.columns import read_columns
from quakefit.motions.formats.cosmos import read_cosmos
from quakefit.motions.formats.csmip import read_csmip
from quakefit.motions.formats.european import read_esm, read_itaca
from quakefit.motions.formats.geonet import read_geonet
from quakefit.motions.formats.knet import read_knet
from quakefit.motions.formats.national import read_cwb, read_nsmn
from quakefit.motions.formats.numbers import parted
from quakefit.motions.formats.page import Page
from quakefit.motions.formats.peer import is_at2, read_at2
from quakefit.motions.formats.smc import read_smc
from quakefit.motions.formats.statements import Channel

_HEAD = 4000  # characters in which a format shows itself


class Format(NamedTuple):
    name: str
    signature: str
    read: Callable[[Page], list[Channel]]


# Read as plain columns, these could give a wrong record with no error. So each signature also has
# a second mark, which still holds if the first line is damaged or has a title above it.
FORMATS = (
    Format("COSMOS", r"\(Format v\d|Integer-header values follow", read_cosmos),
    Format("GeoNet", r"\A.*accelerogram.*GNS Science|^Site .*\n(.*\n){10}Component ", read_geonet),
    Format(
        "CSMIP",
        r"\A(un)?corrected accelerogram(.*chan| data)|\Aresponse and fourier amplitude"
        r"|points of instrument- and baseline|accelerogram points at",
        read_csmip,
    ),
    Format(
        "USGS SMC",
        r"\A\d (unknown|(un)?corrected accelerogram|velocity|displacement|response spec|fourier)"
        r".*\n(.*\n){10}[ \d-]{70}|^ {4}-32768[ \d-]{70}\n(.*\n){5}.*E\+3\d",
        read_smc,
    ),
    Format("K-NET or KiK-net", r"^Origin Time .*\nLat\.|^Scale Factor .*\(gal\)/", read_knet),
    Format("ESM or AFAD", r"^EVENT_NAME:|^SAMPLING_INTERVAL_S:", read_esm),
    Format("ITACA", r"^Event Date & Time +:|^Station Code / Name +:", read_itaca),
    Format("Turkish NSMN", r"\ASTRONG GROUND MOTION RECORDS OF T|^RAW PGA VALUES", read_nsmn),
    Format("Taiwan CWB", r"^#StationCode:|^#DataSequence:", read_cwb),
)


def read_channels(text: str, path: Path) -> list[Channel]:
    head = text[:_HEAD]
    if is_at2(head, path):
        return read_at2(text, path)
    for name, signature, read in FORMATS:
        if re.search(signature, head.lstrip(), re.IGNORECASE | re.MULTILINE):
            return read(Page.of(text, path, name))
    return read_columns(split_table(parted(text), path))
