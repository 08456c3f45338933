"""GeoNet's V1A and V2A files: for each component, 26 lines of header and ten values a line."""

from quakefit.motions.formats.page import Fields, Page
from quakefit.motions.formats.statements import Channel, Stated, stated_step
from quakefit.motions.formats.vocabulary import names_vertical
from quakefit.motions.record import UNCORRECTED

_HEADER_LINES, _COUNTS_LINE, _STEP_LINE = 26, 19, 22
_F8, _I8 = Fields(8, drops_point=True), Fields(8, whole=True)
_OPENING = r"corrected accelerogram"


def read_geonet(page: Page) -> list[Channel]:
    channels = []
    while page := page[page.index(r"\S") :]:
        header, page = page.take(_HEADER_LINES, "a component's header")
        end = page.index(_OPENING)
        channels.append(_channel(header, page[:end]))
        page = page[end:]
    return channels


def _channel(header: Page, data: Page) -> Channel:
    digitised, _, _, points, velocities, displacements = _row(header, _COUNTS_LINE, _I8)[:6]
    points = points or digitised
    # Velocity and displacement follow in a V2A file, each from a new line.
    line, total = header.first + _COUNTS_LINE, points + velocities + displacements
    values = data.fixed(_F8, Stated(total, f"{total:.0f}", line))
    if not 2 <= points <= total:
        raise header.fault(line, f"{points:.0f} cannot be the number of points")
    size = r"readings in units of\s*(\S+)"
    component = header.need(r"^Component\s+(\S+)", "the component").text
    return Channel(
        values[: int(points)]
        * (header.number(size, "the unit").value if header.find(size).text else 1),
        [stated_step(_row(header, _STEP_LINE, _F8)[5], header.first + _STEP_LINE)],
        header.units(r"^Acceleration:\s*peak\s*\S+\s+(\S+)"),
        label=component,
        recording=header.find(rf"{_OPENING}\s+(\S*\d\S*)").text or None,
        vertical=names_vertical(component),
        variant=UNCORRECTED if header[:1].index("uncorrected") == 0 else "",
    )


def _row(header: Page, index: int, fields: Fields) -> list[float]:
    values: list[float] = header[index : index + 1].fixed(fields).tolist()
    if len(values) != 10:
        raise header.fault(header.first + index, "this line of the header must hold ten numbers")
    return values
