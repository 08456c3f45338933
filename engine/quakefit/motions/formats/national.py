"""National networks' files: Turkey's NSMN, Taiwan's CWB, Japan's JMA, Mexico's ASA and China's
CSMNC."""

import re
from dataclasses import replace

from quakefit.motions.formats.page import Found, Page, recording_of
from quakefit.motions.formats.statements import (
    Channel,
    Stated,
    check_count,
    not_acceleration,
    stated_step,
)
from quakefit.motions.formats.time_column import even_step
from quakefit.motions.formats.vocabulary import (
    names_borehole,
    names_structure,
    names_vertical,
    on_ground,
)
from quakefit.motions.record import BOREHOLE, UNCORRECTED


def read_nsmn(page: Page) -> list[Channel]:
    header, data = page.header_and_rest()
    labels = header.need(r"^((?:\s*[NEU]-[SWD]){3})$", "the headings N-S E-W U-D").text.split()
    columns = data.columns(len(labels))
    count = header.number(r"^NUMBER OF DATA\s*:(.*)", "the number of data")
    check_count([count], columns.shape[1], page.path)
    step = header.step(r"^SAMPLING INTERVAL[^:]*:(.*)")
    units = header.units(r"PGA VALUES\s*\((.*?)\)")
    recording = recording_of(
        header.find(r"^STATION ID\s*:(.*)").text, header.find(r"^EARTHQUAKE DATE\s*:([^(]*)").text
    )
    return [
        Channel(values, [step], units, label, recording, names_vertical(label))
        for values, label in zip(columns, labels, strict=True)
    ]


def read_cwb(page: Page) -> list[Channel]:
    header, data = page.header_and_rest()
    sequence, line = header.need(r"^#DataSequence:\s*Time(.*)", "the order of the columns")
    labels = re.findall(r"[A-Z]+", sequence.upper())
    if sorted(labels) not in (["E", "N", "U"], ["E", "N", "Z"]):
        raise page.fault(line, "the columns after the time must be U, N and E")
    times, *columns = data.columns(1 + len(labels))
    step = header.step_of_rate(r"^#SampleRate[^:]*:(.*)")
    seconds = header.number(r"^#RecordLength[^:]*:(.*)", "the record's length")
    # The sample at the very end may or may not be there.
    if (points := round(seconds.value / step.value, 0)) != len(times) - 1:
        check_count([Stated(points, f"{points:.0f}", seconds.line)], len(times), page.path)
    if len(times) < 2:
        raise page.fault(seconds.line, "a record needs two or more samples")
    lines = [number for number, text in enumerate(data.lines, data.first) if text]
    steps = [step, stated_step(even_step(times, lines, page.path), data.first)]
    units = header.units(r"^#AmplitudeUnit:\s*(\S+)")
    recording = recording_of(
        header.find(r"^#StationCode:(.*)").text,
        header.find(r"^#Origin Time.*?\):(.*)").text or header.find(r"^#StartTime.*?:(.*)").text,
    )
    return [
        Channel(values, steps, units, label, recording, label in "UZ")
        for values, label in zip(columns, labels, strict=True)
    ]


def read_jma(page: Page) -> list[Channel]:
    # A spreadsheet pads every line to one width.
    page = replace(page, lines=[line.replace('"', "").rstrip(",; ") for line in page.lines])
    end = page.index(r"^\W*INITIAL TIME") + 1
    header, data = page.take(end, "the JMA header")
    names = data[:5].find(r"^\W*([A-Z][A-Z-]*(?:[\s,;|]+[A-Z][A-Z-]*)+)$")
    labels = re.findall(r"[\w-]+", names.text) or ["NS", "EW", "UD"]
    data = data[names.line + 1 - data.first :] if names.text else data
    step = header.step_of_rate(r"SAMPLING (?:RATE|FREQ\w*)\s*=\s*([^\sH]+)")
    units = header.units(r"\bUNIT\s*=\s*([^(,]+)")
    recording = recording_of(
        header.find(r"SITE CODE\s*=\s*((?a:\w)+)").text, header.find(r"INITIAL TIME\s*=(.*)").text
    )
    return [
        Channel(values, [step], units, label, recording, names_vertical(label))
        for values, label in zip(data.columns(len(labels)), labels, strict=True)
    ]


def read_asa(page: Page) -> list[Channel]:
    """The Archivo Estándar de Aceleración, version 2.0, with up to twelve channels."""
    header, rest = page.take(page.index(r"^\s*DATOS DE ACELERACI") + 1, "the ASA header")
    names, data = rest.header_and_rest()
    width = int(header.number(r"^NUMERO DE CANALES\s*:(.*)", "the number of channels").value)
    written = [line for line in names.lines if re.search(r"\w", line) and "CANAL" not in line]
    directions = [cell for cell, _ in _by_channel(header, "ORIENTACION")]
    labels = [cell.partition(";")[0] for cell in directions or " ".join(written).split()]
    steps = _by_channel(header, "INTERVALO DE MUESTREO")
    if not width == len(labels) == len(steps):
        raise page.fault(
            header.first, f"this ASA header lacks a direction or step for its {width} channels"
        )
    if all(len(line) in (0, 10 * width) and line.count(".") in (0, width) for line in data.lines):
        spaced = (" ".join(re.findall(".{10}", line)) for line in data.lines)  # fields may touch
        data = replace(data, lines=list(spaced))
    columns = data.columns(width)
    # Some files hold a few samples more than they state.
    for text, line in _by_channel(header, "NUM. TOTAL DE MUESTRAS"):
        if text.isdecimal() and not 0 <= columns.shape[1] - int(text) <= 10:
            check_count([Stated(int(text), text, line)], columns.shape[1], page.path)
    units = header.units(r"^UNIDADES DE LOS DATOS\s*:([^(]*)")
    recording = recording_of(
        header.find(r"^CLAVE DE LA ESTACION\s*:(.*)").text,
        header.find(r"^FECHA DEL SISMO[^:]*:(.*)").text,
        header.find(r"^HORA EPICENTRO[^:]*:(.*)").text,
    )
    station = header.find(r"^NOMBRE DE LA ESTACION\s*:(.*)").text
    location = station if names_structure(station) else ""
    return [
        Channel(
            values,
            [replace(header, lines=[step.text], first=step.line).step("(.*)")],
            units,
            label,
            recording,
            names_vertical(label),
            location=location,
            ground=not location,
        )
        for values, label, step in zip(columns, labels, steps, strict=True)
    ]


def _by_channel(header: Page, key: str) -> list[Found]:
    """The cells of the lines such as `KEY, C1-C6 : /a/b/c` and `KEY, C7-C12 : /g`."""
    return [
        Found(cell.strip(), number)
        for number, line in enumerate(header.lines, header.first)
        if line.upper().startswith(key)
        for cell in line.partition(":")[2].split("/")
        if cell.strip()
    ]


def read_csmnc(page: Page) -> list[Channel]:
    # The header opens with numbers, and ends with the last line of words.
    start = page.index(r"^\s*NO\. OF POINTS") + 1
    header, data = page.take(start + len(page[start:].header_and_rest()[0]), "the CSMNC header")
    quantity, line = header.find(r"(velocity|displacement)\s+UNIT")
    if quantity:
        raise not_acceleration(quantity, page.path, line)
    direction = header.find(r"^\s*COMP\.\s*(\S+)").text
    location = header.find(r"^\s*OBSERVING POINT\s*:(.*)").text
    uncorrected = header.find(r"(UNCORRECTED)").text
    return [
        Channel(
            data.free(header.number(r"NO\. OF POINTS\s*:\s*(\S+)", "the number of points")),
            [header.step(r"INTERVALS OF\s*:\s*(\S+)")],
            header.units(r"\bUNIT\s*:\s*(\S+)"),
            recording=recording_of(
                header.find(r"^\s*STATION\s*:\s*(\S+)").text,
                header.find(r"(\d+-\d+-\d+\s+\d+[-:]\d+[-:]\d+)").text,
            ),
            vertical=names_vertical(direction),
            variant=BOREHOLE if names_borehole(location) else UNCORRECTED if uncorrected else "",
            location=location,
            ground=on_ground(location, at_structure=bool(location)),
            oriented=bool(direction),
        )
    ]
