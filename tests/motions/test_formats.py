"""Agencies' formats, on small made-up files that follow each one's layout."""

import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from quakefit import InputError
from quakefit.base.units import G
from quakefit.motions.record_file import Given, entries_in

# In cm/s², large enough to fill a field, and with a mean of 0.
GALS = np.array([12.5, -250.25, 301.5, -101.75, 150, -122, 40, -30.5, 0.5, 8, -8, 111, -111])
N = len(GALS)


def block(values, across, form):
    rows = (values[i : i + across] for i in range(0, len(values), across))
    return "".join("".join(f"{value:{form}}" for value in row) + "\n" for row in rows)


def placed(count, usual, values):
    return [values.get(place, usual) for place in range(1, count + 1)]


def csmip(number=1, direction="90 Deg", new=True, step=0.01, location=""):
    def data(name, unit):
        rest = f", in {unit}. (8f10.5)" if new else f".  (UNITS: {unit})"
        opening = f"{N:6} points of {name} data equally spaced at {step:.3f} sec{rest}\n"
        return opening + block(GALS, 8, "10.5f" if new else "10.3f")

    text = (
        f"Corrected accelerogram   11111-S1-99001.01   Chan  {number}: {direction}  from\n"
        "Uncorrected Accelerogram Data\n11111-S1-99001.01  Start time:  1/02/99, 03:04:05.0 UTC\n"
        f"Station No. 11111   35.0N, 120.0W\nChan  {number}: {direction}"
        + (f"    Location: {location}\n" if location else "\n")
        + block(placed(100, 0, {61: step}), 8, "10.4f")
        + data("accel", "cm/sec2" if new else "cm/sec/sec")
        + data("veloc", "cm/sec")
        + f"/&  ----------  End of data for channel  {number}  ----------\n"
    )
    return text if new else text.upper()


CSMIP_V1 = (
    "Uncorrected Accelerogram Data\nChan  1: 360 Deg\n"
    f"{N:6} Accelerogram points at 100 pts/sec in units of g .      Format: (8f9.6)\n"
    + block(GALS / 100 / G, 8, "9.6f")
    + "/&\n"
)


def cosmos(
    azimuth=90, quantity=1, code=4, unit="cm/sec2", values=GALS, form="10.5f", step=10, station=-999
):
    integers = {1: 2, 2: quantity, 3: code, 19: station, 54: azimuth}
    return (
        "Corrected acceleration    (Format v01.20 with  4 text lines)\nAn earthquake\n"
        "Origin: 01/02/1999, 03:04:05.0 UTC\nStatn No: 01-11111  Code:CE-11111\n"
        " 100 Integer-header values follow on  10 lines, Format= (10I8)\n"
        + block(placed(100, -999, integers), 10, "8d")
        + " 100 Real-header values follow on  20 lines, Format= (5F15.6)\n"
        + block(placed(100, -999, {34: 0.005, 62: step}), 5, "15.6f")
        + '   1 Comment line(s) follow, each starting with a "|":\n| 12 end of data notes\n'
        + f"{N:8} acceleration pts, approx   0 secs, units={unit}({code:02}),"
        + f"Format=(8{form[-1].upper()}{form[:-1]})\n"
        + block(values, 8, form)
        + "End-of-data for Chan  1\n"
    )


def smc(kind="2 CORRECTED ACCELEROGRAM", angle=90, rate=100, wide=False, comment="", codes=()):
    integers = {13: angle, 16: 1, 17: N} | ({47: 8} if wide else {}) | dict(codes)
    return (
        f"{kind}\n*\n*\n     1999  01  02    0304 Somewhere\n*\nstation = A place  component= x\n"
        + "*\n" * 5
        + block(placed(48, -32768, integers), 8, "10d")
        + block(placed(50, 1.7e38, {2: rate}), 5, "15.7E")
        + f"|{comment}\n"
        + (block(GALS, 5, "14.7E") if wide else block(GALS, 8, "10.2f"))
    )


def knet(direction="E-W"):
    return (
        "Origin Time       1999/01/02 03:04:00\nLat.              41.0\nStation Code      ABC001\n"
        f"Sampling Freq(Hz) 100Hz\nDuration Time(s)  0.13\nDir.              {direction}\n"
        "Scale Factor      2000(gal)/8000000\nMemo.\n" + block(GALS * 4000 + 777, 8, "9.0f")
    )


def esm(stream="HNE", kind="ACCELERATION"):
    return (
        "EVENT_NAME: SOMEWHERE\nEVENT_DATE_YYYYMMDD: 19990102\nEVENT_TIME_HHMMSS: 030405\n"
        f"NETWORK: XX\nSTATION_CODE: ABC\nSAMPLING_INTERVAL_S: 0.010000\nNDATA: {N}\n"
        f"STREAM: {stream}\nUNITS: cm/s^2\nDATA_TYPE: {kind}\nUSER5: \n" + block(GALS, 1, ".6E")
    )


def itaca(orientation="WE", last="Accelaration time series in m/s/s"):
    return (
        "Event Date & Time   : 1999-01-02 03:04:05\nStation Code / Name  : 12 / A place\n"
        f"Orientation  : {orientation}\nTime Increment (s)  : 0.01\nNumber of Data  : {N}\n"
        f"{last}\n" + block(GALS / 100, 5, "14.7E")
    )


def geonet(component="N10E", corrected=True):
    others = N * corrected
    return (
        f"{'C' if corrected else 'Unc'}orrected accelerogram 19990102_030405_ABCS_20 GNS Science\n"
        + "Site ABCS\n"
        + "text\n" * 8
        + ("text\n" if corrected else "Raw readings in units of 0.50 mm/s/s  at intervals\n")
        + f"text\nComponent {component}\nAcceleration:  peak   3015.0 mm/s/s at\ntext\ntext\n"
        + block(placed(40, 0, {31: 99, 34: N, 35: others, 36: others}), 10, "8d")
        + block(placed(60, 0, {26: 0.01}), 10, "8.4f")
        + block(GALS * (10 if corrected else 20), 10, "8.2f") * (3 if corrected else 1)
    )


NSMN = (
    "STRONG GROUND MOTION RECORDS OF TURKIYE\nEARTHQUAKE DATE  : 1999/01/02 03:04:05 (GMT)\n"
    f"STATION ID  : 0101\nNUMBER OF DATA  : {N}\nSAMPLING INTERVAL (sec) : 0.01\n"
    "RAW PGA VALUES (gal)    : (N-S) 1\n       N-S          E-W          U-D\n"
    + block(GALS.repeat(3), 3, "13.6f")
)
CWB = (
    "#Origin Time(GMT+08): 1999/01/02-03:04:05\n\n#StationCode: ABC\n#RecordLength(sec): 0.13\n"
    "#SampleRate(Hz): 100\n#AmplitudeUnit:  gal. DCoffset(corr)\n"
    "#DataSequence: Time U(+); N(+); E(+)\n#Data: 4F10.3\n"
    + block(np.c_[np.arange(N) / 100, GALS, GALS, GALS].ravel(), 4, "10.3f")
)

JMA = (
    "SITE CODE= 123試験,35.0,139.0,10,7.0\n LAT.= 35.1\n LON.= 139.1\n SAMPLING RATE= 100Hz\n"
    " UNIT  = gal(cm/s/s)\nINITIAL TIME = 1999 01 02 03 04 05\n NS,EW,UD\n"
    + "".join(f"{value:.3f},{value:.3f},{value:.3f}\n" for value in GALS)
)
ASA = (
    "ARCHIVO ESTANDAR DE ACELERACION:\nNOMBRE DE LA ESTACION : UN SITIO\n"
    "CLAVE DE LA ESTACION : ABCD\nNUMERO DE CANALES : 3\n"
    "ORIENTACION C1-C6 (rumbo;orientacion) : /V;+/N00E;/N90E;\nORIENTACION C7-C12 : \n"
    "INTERVALO DE MUESTREO, C1-C6 (s) : /0.01/0.01/0.01\nFECHA DEL SISMO [GMT] : 1999/01/02\n"
    f"HORA EPICENTRO (GMT) : 03:04:05\nNUM. TOTAL DE MUESTRAS, C1-C6 : /{N}/{N}/{N}\n"
    "UNIDADES DE LOS DATOS : Gal (cm/s/s)\nDATOS DE ACELERACION:\n---------+---------+\n"
    "   CANAL-1   CANAL-2   CANAL-3\n       V;+     N00E;     N90E;\n---------+---------+\n"
    + block(GALS.repeat(3), 3, "10.5f")
)


def csmnc(direction="EW", point="GROUND"):
    return (
        "011ABC990102030401\n990102030405 1999-01-02 03-04-05 BTM\nAN EARTHQUAKE, A PLACE,CHN\n"
        f"STATION: 11ABC 39.8N 116.2E\nOBSERVING POINT: {point}\nCOMP. {direction}\n"
        "CORRECTED ACCELERATION    UNIT: CM/SEC/SEC\n"
        f"NO. OF POINTS:  {N}  EQUALLY SPACED INTERVALS OF:  .010  SEC\n"
        "PEAK VALUE: 301.5 AT 0.02 SEC  DURATION: 0.13 SEC\nCSMNC\n\n" + block(GALS, 8, "14.6E")
    )


def timeseries(code="HNE", layout="SLIST"):
    stamped = (f"1999-01-02T03:04:05.{i:02}0000  {value:+.6e}\n" for i, value in enumerate(GALS))
    return (
        f"TIMESERIES XX_ABC__{code}_D, {N} samples, 100 sps, 1999-01-02T03:04:05.000000, "
        f"{layout}, FLOAT, CM/S**2\n"
        + (block(GALS, 6, "+15.6e") if layout == "SLIST" else "".join(stamped))
    )


def edited(text, *changes):
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return text


# Each file, and which of its channels are vertical.
FILES = {
    "CSMIP": (csmip() + csmip(2, "Up"), [0, 1]),
    "CSMIP in capitals": (csmip(1, "UP", new=False) + csmip(2, new=False), [1, 0]),
    "CSMIP V1": (CSMIP_V1, [0]),
    "COSMOS": (cosmos() + cosmos(quantity=2, code=5, unit="cm/sec") + cosmos(400), [0, 1]),
    "COSMOS in g": (cosmos(code=2, unit="g", values=GALS / 100 / G, form="13.6E"), [0]),
    "SMC": (smc(), [0]),
    "SMC uncorrected": (smc("1 UNCORRECTED ACCELEROGRAM", angle=180), [1]),
    "SMC converted": (smc("0 UNKNOWN", wide=True, comment="ACCELERATION TIME HISTORY"), [0]),
    "K-NET": (knet("U-D"), [1]),
    "KiK-net": (knet("5"), [0]),
    "ESM": (esm("HNZ"), [1]),
    "ITACA": (itaca(), [0]),
    "GeoNet V2A": (geonet() + geonet("Up"), [0, 1]),
    "GeoNet V1A": (geonet("Up", corrected=False) + geonet(corrected=False), [1, 0]),
    "NSMN": (NSMN, [0, 0, 1]),
    "CWB": (CWB, [1, 0, 0]),
    "CSMIP V1, nine wide": (
        edited(
            CSMIP_V1,
            (
                "Accelerogram points at 100 pts/sec",
                "POINTS OF ACCEL DATA EQUALLY SPACED AT .010 SEC.",
            ),
            ("in units of g .      Format: (8f9.6)", "(UNITS: G)"),
        ),
        [0],
    ),
    "COSMOS with a SEED code": (edited(cosmos(0), ("| 12 end", "|<SCNL>ABC.BNZ.XX.-- ")), [1]),
    "JMA": (JMA, [0, 0, 1]),
    "JMA from a spreadsheet": (edited(JMA, ("Hz\n", "Hz,,\n"), ("s/s)\n", "s/s),,\n")), [0, 0, 1]),
    "ASA": (ASA, [1, 0, 0]),
    "CSMNC": (csmnc("UD"), [1]),
    "SLIST": (timeseries() + timeseries("EHZ"), [0, 1]),
    "TSPAIR": (timeseries(layout="TSPAIR"), [0]),
}


def read(text, name="motion.dat", units=None):
    return [entry.record for entry in entries_in({"": text}, Path(name), Given(None, units), print)]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("padded", [False, True])
def test_each_format_gives_its_channels(name, padded):
    text, vertical = FILES[name]
    records = read("\n" + text.replace("\n", "   \n") + "\n\n\x1a" if padded else text)
    assert [record.vertical for record in records] == vertical
    assert len({record.name for record in records}) == len(records)
    assert len({record.recording for record in records}) == 1
    for record in records:
        assert record.dt == 0.01
        np.testing.assert_allclose(record.acc, GALS / 100, atol=1e-5)


@pytest.mark.parametrize(
    "texts",
    [
        (csmip(), csmip(2, "Up")),
        (cosmos(), cosmos(400)),
        (smc(), smc(angle=0)),
        (knet("1"), knet("6")),
        (esm(), esm("HNN")),
        (itaca(), itaca("UP")),
        (timeseries(), timeseries("HNZ")),
    ],
    ids=["CSMIP", "COSMOS", "SMC", "KiK-net", "ESM", "ITACA", "SLIST"],
)
def test_separate_files_share_a_recording_by_event_and_station(texts):
    (one,), (other,) = read(texts[0], "a"), read(texts[1], "b")
    (later,) = read(texts[0].replace("03:04", "09:04").replace("0304", "0904"), "a")
    assert one.recording == other.recording != later.recording


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("given", [Given(dt=0.02), Given(units="ft/s2")], ids=["dt", "units"])
def test_an_option_that_contradicts_a_header_is_refused(name, given):
    with pytest.raises(InputError, match="was asked for"):
        entries_in({"": FILES[name][0]}, Path("motion"), given, print)


def test_geonet_drops_the_point_from_values_past_1_g():
    text = edited(geonet(), ("-2502.50", "  -11026"))
    assert read(text)[0].acc[1] == -11.026
    with pytest.raises(InputError, match="is not a number in a field"):
        read(edited(geonet(), ("-2502.50", "    -250")))


GROUND = [
    "Ground Floor: Center",
    "1st Floor: East Wall",
    "Basement NW corner",
    "Free Field",
    "Bent 3: South Column, Grnd Level",
    "FOOTING OF CENTER COLUMN",
    "On Ground: Near East Abutment",
    "Level 1",
]
ABOVE = [
    "Roof: Center",
    "2nd Floor: North Wall",
    "11th Floor",
    "Level 12",
    "Deck: Near West Abutment",
    "Bent 4: North Column, Top",
    "Center Crest",
    "Abutment 1",
    "Basement: above the isolators",
    "Somewhere",
]


@pytest.mark.parametrize("location", GROUND + ABOVE)
def test_a_sensor_at_a_structure_is_on_the_ground_only_if_its_location_says_so(location):
    in_building = edited(cosmos(station=10), ("An earthquake", f"Location: {location}"))
    for text in (csmip(location=location), in_building, csmnc(point=location)):
        (record,) = read(text)
        assert (record.location, record.ground) == (location, location in GROUND)


@pytest.mark.parametrize(
    ("text", "location", "ground"),
    [
        (cosmos(station=5), "", True),
        (cosmos(station=11), "bridge", False),
        (smc(), "", True),
        (smc(codes={19: 1, 25: 1}), "building, floor 1", True),
        (smc(codes={19: 1, 25: 42}), "building, floor 42", False),
        (smc(codes={19: 2, 27: 4}), "bridge, deck", False),
        (smc(codes={19: 3, 28: 0}), "dam, free field", True),
        (smc(codes={19: 3, 28: 2}), "dam, crest", False),
        (edited(smc(), ("A place", "A Hotel, roof")), "roof", False),
        (edited(ASA, ("UN SITIO", "EDIFICIO, AZOTEA")), "EDIFICIO, AZOTEA", False),
    ],
    ids=range(10),
)
def test_a_headers_codes_give_the_location(text, location, ground):
    assert {(record.location, record.ground) for record in read(text)} == {(location, ground)}


def test_kik_net_numbers_the_borehole_first():
    records = [read(knet(number))[0] for number in "123456"]
    assert [r.variant for r in records] == ["borehole"] * 3 + [""] * 3
    assert [r.vertical for r in records] == [False, False, True] * 2


def test_csmips_step_is_not_rounded_to_its_text():
    assert read(csmip(step=0.0125))[0].dt == 0.0125


REFUSED = [
    (cosmos(code=50, unit="counts"), "raw counts"),
    (cosmos(quantity=3), "line 1: this is a displacement history"),
    (cosmos(unit="g"), "gives units as g, but line 6 gives code 4"),
    (cosmos(step=400), "do not last 0 s"),
    (smc("3 VELOCITY"), "line 1: this is a velocity history"),
    (smc("0 UNKNOWN"), "gives no units"),
    (smc(rate=1.7e38), "line 18: .* unevenly sampled"),
    (smc()[:-11] + "\n", "line 14: the header gives 13 points, but the file holds 12"),
    (csmip().replace("-250.25", "-250.5", 1), "line 20: .* is not a number in a field 10 wide"),
    (CSMIP_V1.replace("Accelerogram points", "pairs"), "no block of evenly spaced"),
    (csmip().partition("/&")[0] + csmip(2), "line 43: .* no closing line"),
    ("* VOL1DS FILE: 1/01\n 1.0 2.0\n", "BHRC file, a format that is not read"),
    (edited(ASA, (f"/{N}/{N}/", f"/99/{N}/")), "line 10: the header gives 99 points"),
    (edited(timeseries(), ("CM/S**2", "Counts")), "'Counts' is not a known unit"),
    (knet("7"), "line 6: '7' is no direction"),
    (esm(kind="ACCELERATION RESPONSE SPECTRUM"), "line 10: this is a spectrum"),
    (esm().replace("cm/s^2", "counts"), "line 9: 'counts' is not a known unit"),
    (itaca(last="Velocity time series in m/s"), "line 6: this is a velocity history"),
    (CWB.replace("0.050", "0.056"), "line 14: the time column is uneven"),
    (NSMN.replace("   150.000000", "", 1), "line 12: 2 values where"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[case[1] for case in REFUSED])
def test_a_faulty_file_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=rf"motion\.dat.*{message}"):
        read(text)


@pytest.mark.parametrize("name", [name for name in FILES if "JMA" not in name])  # it has no count
def test_a_file_cut_short_never_gives_a_wrong_record(name):
    text = FILES[name][0]
    for end in [*range(0, len(text), 37), *range(len(text) - 40, len(text))]:
        with suppress(InputError):
            for record in read(text[:end]):
                np.testing.assert_allclose(record.acc, GALS / 100, atol=1e-5, err_msg=str(end))


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_raises_no_other_error_than_input_error(name):
    text, draw = FILES[name][0], random.Random(1)
    for _ in range(150):
        start = draw.randrange(len(text))
        typed = "".join(draw.choices("0199.-E *\nx", k=draw.randrange(5)))
        with suppress(InputError):
            assert read(text[:start] + typed + text[start + draw.choice([0, 1, len(typed), 90]) :])
