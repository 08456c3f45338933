"""The `KEY: value` files of ESM, AFAD and later ITACA releases, and those of ITACA 1."""

from quakefit.motions.formats.page import Page, recording_of
from quakefit.motions.formats.statements import Channel, not_acceleration
from quakefit.motions.formats.vocabulary import names_vertical
from quakefit.motions.record import BOREHOLE, UNCORRECTED


def read_esm(page: Page) -> list[Channel]:
    header, data = page.header_and_rest()
    _check_quantity(header, r"^DATA_TYPE:(.*)")

    def given(key: str) -> str:
        return header.find(rf"^{key}:(.*)").text

    stream = given("(?:STREAM|COMPONENT)")
    when = f"{given('EVENT_DATE_YYYYMMDD')} {given('EVENT_TIME_HHMMSS')}".strip()
    buried = header.find(r"^SENSOR_DEPTH_M:\s*([1-9][\d.]*)").text
    raw = given("PROCESSING").lower() == "none"
    return [
        Channel(
            data.free(header.number(r"^NDATA:(.*)", "NDATA")),
            [header.step(r"^SAMPLING_INTERVAL_S:(.*)")],
            header.units(r"^UNITS:(.*)"),
            recording=recording_of(
                given("STATION_CODE") and f"{given('NETWORK')}.{given('STATION_CODE')}",
                when or given("EVENT_ID"),
            ),
            vertical=stream.upper().endswith(("Z", "U")) or names_vertical(stream),
            variant=BOREHOLE if buried else UNCORRECTED if raw else "",
            location=f"{buried} m deep" if buried else "",
        )
    ]


def read_itaca(page: Page) -> list[Channel]:
    header, data = page.header_and_rest()
    _check_quantity(header[-1:], "(.*)")
    return [
        Channel(
            data.free(header.number(r"^Number of Data\s*:(.*)", "the number of data")),
            [header.step(r"^Time Increment \(s\)\s*:(.*)")],
            header.units(r"(?:^PGA \(|time series in )([^)]*)"),
            recording=recording_of(
                header.find(r"^Station Code[^:]*:([^/]*)").text,
                header.find(r"^Event Date[^:]*:(.*)").text,
            ),
            vertical=names_vertical(header.find(r"^Orientation\s*:(.*)").text),
        )
    ]


def _check_quantity(header: Page, pattern: str) -> None:
    """Both give spectra, velocities and displacements under the same header."""
    text, line = header.find(pattern)
    for mark, quantity in (
        ("spectr", "spectrum"),
        ("velocity", "velocity"),
        ("displacement", "displacement"),
    ):
        if mark in text.lower():
            raise not_acceleration(quantity, header.path, line)
