"""The USGS's SMC format. Header values are numbered from 1, as in its description."""

from quakefit.motions.formats.page import Fields, Page, recording_of
from quakefit.motions.formats.peer import place_and_component
from quakefit.motions.formats.statements import (
    Channel,
    Stated,
    not_acceleration,
    stated_step,
)
from quakefit.motions.formats.vocabulary import names_vertical, on_ground
from quakefit.motions.record import UNCORRECTED

_ANGLE_FROM_UP, _COMMENT_LINES, _POINTS, _PRECISION = 13, 16, 17, 47
_STRUCTURE, _FLOOR, _ON_BRIDGE, _ON_DAM = 19, 25, 27, 28
_UNKNOWN = -32768
# By their codes. The first two of each are the ground.
_BRIDGE_PLACES = ("free field", "base of a pier", "abutment", "deck at a pier", "deck")
_DAM_PLACES = ("free field", "base", "crest", "abutment")
_RATE = 2
_UNKNOWN_REAL = 1e37  # written as 1.7E+38
_OTHER_KINDS = {"3": "velocity", "4": "displacement", "5": "spectrum", "6": "spectrum"}


def read_smc(page: Page) -> list[Channel]:
    kind = page.lines[0].lstrip()[0]
    if kind in _OTHER_KINDS:
        raise not_acceleration(_OTHER_KINDS[kind], page.path, page.first)
    text, page = page.take(11, "the text header")
    integers, page = _header(page, 6, 48, Fields(10, whole=True))
    reals, page = _header(page, 10, 50, Fields(15))
    if not 0 < reals[_RATE] < _UNKNOWN_REAL:
        raise page.fault(
            text.first + 17,
            "there is no sampling rate, so the record is unevenly sampled",
            "Give the corrected file, or resample the record at one step.",
        )
    comments, page = page.take(max(int(integers[_COMMENT_LINES]), 0), "the comments")
    count = Stated(integers[_POINTS], f"{integers[_POINTS]:.0f}", text.first + 13)

    # Files converted from PEER's keep its description among their comments.
    place, component = place_and_component(comments.find(r"^\|(.*\d/\d\d.*,.*,.*)").text)
    component = text.find(r"component\s*=\s*(\S+)").text or component
    station = text.find(r"^station\s*=(.*?)(?:component\s*=|$)").text
    location, ground = _location(integers, station)
    return [
        Channel(
            page.fixed(Fields(14 if integers[_PRECISION] == 8 else 10), count),
            [stated_step(1 / reals[_RATE], text.first + 17)],
            _units(kind, text, comments),
            recording=recording_of(station, text.lines[3]) or place,
            vertical=integers[_ANGLE_FROM_UP] in (0, 180) or names_vertical(component),
            variant=UNCORRECTED if kind == "1" else "",
            location=location,
            ground=ground,
            oriented=bool(component) or integers[_ANGLE_FROM_UP] != _UNKNOWN,
        )
    ]


def _location(integers: dict[int, float], station: str) -> tuple[str, bool]:
    """The sensor's place, and whether that is the ground."""
    structure, floor = int(integers[_STRUCTURE]), int(integers[_FLOOR])
    if structure == 1 and floor != _UNKNOWN:
        return f"building, floor {floor}", floor <= 1
    for code, name, key, places in (
        (2, "bridge", _ON_BRIDGE, _BRIDGE_PLACES),
        (3, "dam", _ON_DAM, _DAM_PLACES),
    ):
        if structure == code and 0 <= (place := int(integers[key])) < len(places):
            return f"{name}, {places[place]}", place <= 1
    # Otherwise the station's name may end in the place, as in "Del Valle Dam, crest".
    ending = station.rpartition(",")[2].strip() if "," in station or structure > 0 else ""
    ground = on_ground(ending, at_structure=structure > 0)
    return (ending or "structure") if structure > 0 or not ground else "", ground


def _header(page: Page, lines: int, count: int, fields: Fields) -> tuple[dict[int, float], Page]:
    block, page = page.take(lines, "the header")
    if len(values := block.fixed(fields)) != count:
        raise page.fault(block.first, f"this SMC header has {len(values)} values, not {count}")
    return dict(enumerate(values.tolist(), 1)), page


def _units(kind: str, text: Page, comments: Page) -> list[Stated]:
    """SMC's accelerations are in cm/s². A file of unknown kind must say that it holds them."""
    if kind not in "12":
        quantity, line = comments.find(r"(acceleration|velocity|displacement) time")
        if not quantity:
            return []
        if quantity.lower() != "acceleration":
            raise not_acceleration(quantity, text.path, line)
    return [Stated(0.01, "cm/s2", text.first)]
