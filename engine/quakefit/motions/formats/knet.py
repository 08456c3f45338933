"""NIED's K-NET and KiK-net ASCII files: one channel of counts."""

from quakefit.motions.formats.page import Page, recording_of
from quakefit.motions.formats.statements import Channel, Stated
from quakefit.motions.record import BOREHOLE

# KiK-net numbers the borehole's channels and then the surface's, and names its files like this.
_DIRECTIONS = {"N-S": "NS", "E-W": "EW", "U-D": "UD"} | dict(
    zip("123456", ("NS1", "EW1", "UD1", "NS2", "EW2", "UD2"), strict=True)
)


def read_knet(page: Page) -> list[Channel]:
    header, data = page.header_and_rest()
    step = header.step_of_rate(r"^Sampling Freq\S*\s+([^\sH]+)")
    seconds = header.number(r"^Duration Time\S*\s+(\S+)", "the duration")
    points = round(seconds.value / step.value, 0)
    counts = data.free(Stated(points, f"{points:.0f}", seconds.line))
    full_scale = header.number(r"^Scale Factor\s+([^(]+)\(", "the scale factor")
    divisor = header.number(r"^Scale Factor.*\)/(.*)", "the scale factor")
    direction, line = header.need(r"^Dir\.(.*)", "the direction")
    if (label := _DIRECTIONS.get(direction.upper())) is None:
        raise page.fault(line, f"{direction!r} is no direction", "Write N-S, E-W, U-D or 1 to 6.")
    if len(counts) < 2:
        raise page.fault(seconds.line, "a record needs two or more samples")
    return [
        Channel(
            # Counts carry the digitiser's offset. NIED too removes the mean for the stated peak.
            (counts - counts.mean()) * (full_scale.value / divisor.value),
            [step],
            header.units(r"^Scale Factor[^(]*\((.*)\)"),
            label=label,
            recording=recording_of(
                header.find(r"^Station Code(.*)").text, header.find(r"^Origin Time(.*)").text
            ),
            vertical=label.startswith("UD"),
            variant=BOREHOLE if label.endswith("1") else "",
            location={"1": BOREHOLE, "2": "surface"}.get(label[-1], ""),
        )
    ]
