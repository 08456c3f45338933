"""ObsPy's and IRIS's text forms of SEED traces: SLIST lists the samples, and TSPAIR stamps each."""

from dataclasses import replace

from quakefit.motions.formats.page import Page, recording_of
from quakefit.motions.formats.statements import Channel

_OPENING = r"^TIMESERIES\s"


def read_timeseries(page: Page) -> list[Channel]:
    channels, page = [], page[page.index(_OPENING) :]
    while page:
        header, page = page.take(1, "a trace")
        end = page.index(_OPENING)
        channels.append(_channel(header, page[:end]))
        page = page[end:]
    return channels


def _channel(header: Page, data: Page) -> Channel:
    # The source is network_station_location_channel_quality.
    source = header.need(r"^TIMESERIES\s+([^\s,]*_[^\s,]*_[^\s,]*_[^\s,]*)", "the channel")
    network, station, _, code, *_ = source.text.split("_")
    if header.find(r"\b(TSPAIR)\b").text:
        data = replace(data, lines=[line.strip().partition(" ")[2] for line in data.lines])
    units = header.units(r"(?:SLIST|TSPAIR),\s*\w+,(.*)")
    return Channel(
        data.free(header.number(r"(\d+) samples", "the number of samples")),
        [header.step_of_rate(r"(\S+) sps")],
        units,
        label=code,
        recording=recording_of(
            station and f"{network}.{station}", header.find(r"(\d+-\d+-\d+T\d+:\d+)").text
        ),
        vertical=code.upper().endswith("Z"),
        oriented=bool(code),
        assumed=not units,
    )
