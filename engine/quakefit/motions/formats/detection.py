"""The one table of formats, each known by its first lines and never by a file's name alone."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from quakefit.base.errors import InputError
from quakefit.base.tables.delimited import split_table
from quakefit.motions.formats.column_roles import Columns
from quakefit.motions.formats.columns import read_columns
from quakefit.motions.formats.cosmos import read_cosmos
from quakefit.motions.formats.csmip import read_csmip
from quakefit.motions.formats.european import read_esm, read_itaca
from quakefit.motions.formats.geonet import read_geonet
from quakefit.motions.formats.knet import read_knet
from quakefit.motions.formats.national import read_asa, read_csmnc, read_cwb, read_jma, read_nsmn
from quakefit.motions.formats.numbers import parted, without_end_marker
from quakefit.motions.formats.page import Page
from quakefit.motions.formats.peer import is_at2, read_at2
from quakefit.motions.formats.seed import read_timeseries
from quakefit.motions.formats.smc import read_smc
from quakefit.motions.formats.statements import Channel

_HEAD = 4000  # characters in which a format shows itself
_TYPESET = {"\xa0": " ", "\uff08": "(", "\uff09": ")"}  # from web pages and East Asian keyboards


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
    Format("JMA", r"^\W*SITE CODE *=(.*\n){1,6}\W*INITIAL TIME *=", read_jma),
    Format("ASA", r"^ARCHIVO ESTANDAR DE ACEL|^INTERVALO DE MUESTREO, C1", read_asa),
    Format("CSMNC", r"^ *NO\. OF POINTS *:.*EQUALLY SPACED INTERVALS OF", read_csmnc),
    Format("SLIST or TSPAIR", r"^TIMESERIES \S+, \d+ samples", read_timeseries),
)
# Known formats that are not read, by their text or by their bytes.
_UNREAD = {
    "an Iranian BHRC file": r"\A\* VOL1DS",
    "a USC Volume 1 file, with pairs of time and value": r"^UNITS ARE SEC AND G/10",
    "an alphanumeric SAC file": r"(?:-12345\.0* +){3}(.*\n)+.*-12345 +-12345 ",
}
_BINARY = {
    "a SAC file": rb"(?s)\A.{0,280}(?:\x00\xe4\x40\xc6|\xc6\x40\xe4\x00){2}",
    "a miniSEED file": rb"\A[\d \0]{6}[DRQM][ \0]|\AMS\x03",
    "a MATLAB file": rb"\AMATLAB",
    "an HDF5 file": rb"\A\x89HDF",
    "a NumPy file": rb"\A\x93NUMPY",
    "a workbook in the old .xls format": rb"\A\xd0\xcf\x11\xe0",
}


def read_channels(text: str, path: Path, columns: Columns) -> list[Channel]:
    """`columns` is what the caller says of a plain file's columns."""
    if not text.isascii():
        for typeset, plain in _TYPESET.items():
            text = text.replace(typeset, plain)
    head = text[:_HEAD]
    if is_at2(head, path):
        _check_no_names(columns, "PEER AT2", path)
        return read_at2(text, path)
    for name, signature, read in FORMATS:
        if re.search(signature, head.lstrip(), re.IGNORECASE | re.MULTILINE):
            _check_no_names(columns, name, path)
            return read(Page.of(text, path, name))
    for name, signature in _UNREAD.items():
        if re.search(signature, head, re.IGNORECASE | re.MULTILINE):
            raise _unread(name, path)
    return read_columns(split_table(parted(without_end_marker(text)), path), columns)


def check_not_binary(head: bytes, path: Path) -> None:
    """Name the format of a file that starts with `head`, if it is not text in any encoding."""
    is_utf16 = head[:2] in (b"\xff\xfe", b"\xfe\xff")
    if b"\0" in head and not is_utf16:
        known = (name for name, signature in _BINARY.items() if re.search(signature, head))
        raise _unread(next(known, "a binary file"), path)


def _unread(name: str, path: Path) -> InputError:
    return InputError(
        f"{path}: this is {name}, a format that is not read. Export it as text, with columns of "
        "time and acceleration."
    )


def _check_no_names(columns: Columns, name: str, path: Path) -> None:
    if columns.names:
        raise InputError(
            f"{path}: this {name} file names its own channels. Leave out --columns (a job file's "
            "`columns` key)."
        )
