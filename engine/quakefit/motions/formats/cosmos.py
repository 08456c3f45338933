"""The COSMOS strong-motion format, version 1.20. Header values are numbered from 1, as there."""

from quakefit.base.units import INCH, G, parse_unit
from quakefit.motions.formats.page import Page, recording_of
from quakefit.motions.formats.statements import (
    Channel,
    Stated,
    not_acceleration,
    stated_step,
)
from quakefit.motions.formats.vocabulary import (
    names_borehole,
    names_direction,
    names_vertical,
    on_ground,
)
from quakefit.motions.record import BOREHOLE, UNCORRECTED

_STAGE, _QUANTITY, _UNITS, _STATION_CHANNEL, _AZIMUTH, _AZIMUTH_IN_STRUCTURE = 1, 2, 3, 51, 54, 55
_RAW_STEP, _STEP_IN_MS = 34, 62
_SIZES = {2: G, 4: 0.01, 7: INCH, 10: 0.01, 11: G / 1e3, 12: G / 1e6}
_OTHER_QUANTITIES = {2: "velocity", 3: "displacement", 4: "displacement"}
_UP_DOWN_OR_VERTICAL = (400, 401, 402)
_STATION_TYPE = 19
_STRUCTURES = {10: "building", 11: "bridge", 12: "dam", 13: "wharf", 14: "tunnel"}
_STRUCTURES |= dict.fromkeys((15, 20), "structure")
_END = r"^\s*/&|end.of.data"


def read_cosmos(page: Page) -> list[Channel]:
    if page[:1].index("spectr") == 0:
        raise not_acceleration("spectrum", page.path, page.first)
    channels, others = [], []
    while page := page[page.index(r"\S") :]:
        lines = page[:1].number(r"with\s*(\d+)\s*text lines", "the number of text lines")
        text, page = page.take(int(lines.value), "the text header")
        integers, page = _header(page, "Integer")
        reals, page = _header(page, "Real")
        page = page[1:]
        comments, page = page.take(page.index(r"^(?!\s*\|)"), "the comments")
        opening, page = page.take(1, "the comments")
        end = page.index(_END)
        # One file may hold a channel's acceleration, velocity and displacement in turn.
        if (code := integers.get(_QUANTITY, 1)) == 1:
            channels.append(_channel(text, comments, integers, reals, opening, page[:end]))
        else:
            quantity = _OTHER_QUANTITIES.get(int(code), "other")
            others.append(not_acceleration(quantity, page.path, text.first))
        page = page.take(end + 1, "a channel, before its End-of-data line")[1]
    if not channels:
        raise others[0]
    return channels


def _header(page: Page, kind: str) -> tuple[dict[int, float], Page]:
    """The values that are known, and the lines after them."""
    opening, page = page.take(1, "the header")
    count = opening.number(rf"(\d+)\s*{kind}.header", f"the number of {kind.lower()} values")
    lines = opening.number(r"follow on\s*(\d+)", "the number of lines")
    block, page = page.take(int(lines.value), "the header")
    values = block.fixed(opening.layout(), count).tolist()
    return {place: value for place, value in enumerate(values, 1) if value != -999}, page


def _channel(
    text: Page,
    comments: Page,
    integers: dict[int, float],
    reals: dict[int, float],
    opening: Page,
    data: Page,
) -> Channel:
    count = opening.number(r"^\s*(\d+)", "the number of points")
    units = _units(integers.get(_UNITS), text, opening)
    direction = text.find(r"^Sta\w* Cha\w*[\s:]*\d+\s*:\s*(\w+)").text
    azimuths = (integers.get(_AZIMUTH), integers.get(_AZIMUTH_IN_STRUCTURE))
    number = f"{integers[_STATION_CHANNEL]:g}" if _STATION_CHANNEL in integers else ""
    # Where the header has no direction, the SEED code in a comment may.
    code = comments.find(r"<SCNL>\s*\w*\.(\w{3})\.").text
    vertical = any(azimuth in _UP_DOWN_OR_VERTICAL for azimuth in azimuths)
    location = text.find(r"\blocation\s*:(.*)").text
    structure = _STRUCTURES.get(int(integers.get(_STATION_TYPE, 0)), "")
    uncorrected = integers.get(_STAGE) == 1
    return Channel(
        data.fixed(opening.layout(), count),
        _steps(reals, count, opening),
        units,
        label="-".join(filter(None, (number, direction))),
        recording=recording_of(
            text.find(r"Code:\s*(\w*-\s*\w+)").text or text.find(r"^Statn No:(.{10})").text,
            text.find(r"^Origin:\s*(\d[\d/, :.-]+)").text or text[1:2].find("(.*)").text,
        ),
        vertical=vertical or names_vertical(direction) or code.upper().endswith("Z"),
        variant=BOREHOLE if names_borehole(location) else UNCORRECTED if uncorrected else "",
        location=location or structure,
        ground=on_ground(location, at_structure=bool(structure)),
        oriented=names_direction(direction) or bool(code),
    )


def _units(code: float | None, text: Page, opening: Page) -> list[Stated]:
    pattern = r"units\s*=\s*([^(,]+)"
    if code is None:
        return opening.units(pattern)
    if code not in _SIZES:
        raise text.fault(
            opening.first,
            f"units code {code:g} means raw counts, volts or pairs of time and value, and not "
            "evenly spaced acceleration",
            "Give the corrected (V2) file.",
        )
    coded = Stated(_SIZES[int(code)], f"code {code:g}", text.first + len(text) + 1)
    written = parse_unit(opening.find(pattern).text, "acceleration", "velocity", "length")
    return [*opening.units(pattern), coded] if written else [coded]


def _steps(reals: dict[int, float], count: Stated, opening: Page) -> list[Stated]:
    step = reals[_STEP_IN_MS] / 1000 if _STEP_IN_MS in reals else reals.get(_RAW_STEP)
    if step is None:
        return []
    # Some writers put seconds where milliseconds belong.
    length = opening.find(r"approx\s*(\d{1,6})").text
    if length and abs(count.value * step - int(length)) > 1.5 + 0.1 * int(length):
        raise opening.fault(
            opening.first,
            f"{count.text} points at the header's step of {step:g} s do not last {length} s",
            f"Correct that length, or real value {_STEP_IN_MS}, the step in ms.",
        )
    return [stated_step(step, opening.first)]
