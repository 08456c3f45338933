"""CSMIP's Volume 1 and Volume 2 files, as CESMD serves them."""

from contextlib import suppress

from quakefit.base.errors import InputError
from quakefit.motions.formats.page import Fields, Page, recording_of
from quakefit.motions.formats.statements import (
    Channel,
    Stated,
    not_acceleration,
    stated_step,
)
from quakefit.motions.formats.vocabulary import names_borehole, names_vertical, on_ground
from quakefit.motions.record import BOREHOLE, UNCORRECTED

_F10 = Fields(10)
_CORRECTED = r"points of accel\w* data equally spaced"
_UNCORRECTED = r"accelerogram points at"
_REAL_LINES, _REAL_STEP = 13, 60


def read_csmip(page: Page) -> list[Channel]:
    if page.lines[0].lower().startswith("response"):
        raise not_acceleration("spectrum", page.path, page.first)
    channels = []
    while page := page[page.index(r"\S") :]:
        end = page.index(r"^\s*/&")
        channels.append(_channel(page[:end]))
        page = page.take(end + 1, "a channel, before its closing line /&")[1]
    return channels


def _channel(page: Page) -> Channel:
    start = page.index(f"{_CORRECTED}|{_UNCORRECTED}")
    if start == len(page):
        raise page.fault(
            page.first,
            "this CSMIP channel has no block of evenly spaced acceleration. Early V1 files, with "
            "pairs of time and value, are a format that is not read",
            "Give a whole copy of the corrected (V2) file.",
        )
    header, opening, rest = page[:start], page[start : start + 1], page[start + 1 :]
    if (again := rest.index(f"{_CORRECTED}|{_UNCORRECTED}")) < len(rest):
        raise page.fault(rest.first + again, "the channel before this has no closing line /&")
    by_step = opening.index(_CORRECTED) == 0
    corrected = by_step and not page.lines[0].lower().lstrip().startswith("uncorrected")
    count = opening.number(r"^\s*(\d+)", "the number of points")
    direction = header.find(r"^\s*chan\w*\s*\d+\s*:\s*(\w+)").text
    number = header.find(r"^\s*chan\w*\s*(\d+)\s*:").text
    # Only the channels of structures and arrays have a location.
    location = header.find(r"\blocation\s*:(.*)").text
    # Early files have no time, but their record's number has the year and the day.
    when = header.find(r"(?:trigger|start) time:\s*([\d/ ]+,\s*\d+:\d+)").text
    data = rest[: rest.index(r"points of")]
    return Channel(
        data.fixed(opening.layout(data), count),
        [_step(header, opening) if by_step else opening.step_of_rate(r"at\s*(\S+)\s*pts")],
        opening.units(r"(?:units:|units of|sec[.,]+\s*in)\s*([^\s()]+)"),
        label=f"{number}-{direction}" if number and direction else number,
        recording=recording_of(
            header.find(r"^\s*station (?:no|id)\W*(\w+)").text,
            when or header.find(r"\b\w{5}-\w{5}-(\d{5}\.\d+)").text,
        ),
        vertical=names_vertical(direction),
        variant=BOREHOLE if names_borehole(location) else "" if corrected else UNCORRECTED,
        location=location,
        ground=on_ground(location, at_structure=bool(location)),
    )


def _step(header: Page, opening: Page) -> Stated:
    """The text has three decimals, too few for 0.0125 s. The real header may have more."""
    step = opening.step(r"spaced at\s*([\d.]+)")
    with suppress(InputError, IndexError):
        exact = float(header[-_REAL_LINES:].fixed(_F10)[_REAL_STEP])
        if abs(exact - step.value) < 0.00051:
            return stated_step(exact, step.line)
    return step
