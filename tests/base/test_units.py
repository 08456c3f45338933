import json
import subprocess
import sys

import pytest

from quakefit.base.errors import InputError
from quakefit.base.units import (
    EXTRACT,
    FOOT,
    INCH,
    KIP,
    KSI,
    G,
    extract_text,
    in_system,
    parse_unit,
    quantity_of,
    to_si,
)


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("30 ft", "length", 30 * FOOT),
        (" 1.5e3mm ", "length", 1.5),
        ("30 FT", "length", 9.144),
        ("50 ksi", "stress", 50 * KSI),
        ("345 MPa", "stress", 345e6),
        ("830 kip", "force", 830 * KIP),
        ("20 ms", "time", 0.02),
        ("0.5 g", "acceleration", 4.903325),
        ("981 cm/s²", "acceleration", 9.81),
        ("2 m/s^2", "acceleration", 2),
    ],
)
def test_quantities_are_converted_to_si(text, kind, value):
    assert to_si(text, kind) == pytest.approx(value, rel=1e-10)


def test_one_length_in_two_units_is_one_number():
    assert to_si("30 ft", "length") == to_si("9.144 m", "length") == to_si("360 in", "length")


@pytest.mark.parametrize(
    "quantity", [30, "30", "ft", "30 ksi", "30 g", "30 cubits!", "9,1 m", "1e999 m", "1 m*2"]
)
def test_anything_else_is_refused_with_an_example(quantity):
    with pytest.raises(InputError, match='Write it as "30 ft"'):
        to_si(quantity, "length")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("5 KN", 5),
        ("30 Mpa", 30_000),
        ("1e8 mm4", 1e-4),
        ("100 kN*m", 100),
        ("1 kip-ft", 1.3558179),
        ("2400 kg/m³", 2.4),
        ("50 psf", 2.3940129),
        ("3 kN*s/mm", 3000),
        ("30ft", 9.144),
    ],
)
def test_a_quantity_of_any_kind_comes_in_kilonewtons_and_metres(text, value):
    assert in_system(*quantity_of(text), 1000, 1) == pytest.approx(value)


@pytest.mark.parametrize("text", ["2D", "15M", "1000 lb", "60 ton", "3 bays"])
def test_labels_and_ambiguous_units_are_no_quantities(text):
    assert quantity_of(text) is None


def test_the_extract_is_what_pint_gives():
    pints = {name: pytest.approx(v, 1e-13, 0) for name, v in json.loads(extract_text()).items()}
    assert json.loads(EXTRACT.read_text()) == pints
    constants = {"g": G, "in": INCH, "ft": FOOT, "kip": KIP, "ksi": KSI}
    assert {name: parse_unit(name).size for name in constants} == pytest.approx(constants, 1e-14)


def test_usual_units_do_not_load_pint():
    program = "import sys; from quakefit.base.units import to_si; to_si('3 kip/in', 'stiffness'); "
    subprocess.run([sys.executable, "-c", program + "sys.exit('pint' in sys.modules)"], check=True)


@pytest.mark.parametrize(
    ("spellings", "kind", "size"),
    [
        ("g|G|g's", "acceleration", 9.80665),
        ("mg|milli-g", "acceleration", 9.80665e-3),
        ("%g", "acceleration", 9.80665e-2),
        ("gal|Gals|CM/SEC/SEC|cm/s/s|cm/s²|cm_s2|cm s-2|cms^-2|cm/sec**2", "acceleration", 0.01),
        ("m s⁻²|ms-2|m/ss|m.s-2|m per s2|m/sec.^2", "acceleration", 1),
        ("ms|msec|MS", "time", 1e-3),
        ("mN", "force", 1e-3),
        ("MN", "force", 1e6),
        ("tf", "force", 9806.65),
        ("N/mm2|N/mm²|mpa|MPA|MN/m^2", "stress", 1e6),
        ("kgf/cm2", "stress", 98066.5),
        ("kNm|kN-m|kN·m|KN M|kN.m", "moment", 1e3),
        ("%|pct", "ratio", 0.01),
    ],
)
def test_spellings_of_a_unit(spellings, kind, size):
    for text in spellings.split("|"):
        assert parse_unit(text) == (kind, pytest.approx(size)), text


@pytest.mark.parametrize("text", ["mn", "lb", "ton", "rad/s", "s-1", "mm/mm", "NS", "", "/s", "m/"])
def test_what_is_no_unit_or_is_ambiguous(text):
    assert parse_unit(text) is None


def test_rare_units_and_pounds_of_force():
    assert to_si("2 yd", "length") == 1.8288
    assert to_si("1 Mg", "mass") == 1000
    assert parse_unit("lbs", "force", "length").size == pytest.approx(KIP / 1000)
    for text, kind in (("5 lb", "mass"), ("5 rpm", "frequency"), ("5 mn", "force")):
        with pytest.raises(InputError, match="not a known"):
            to_si(text, kind)
