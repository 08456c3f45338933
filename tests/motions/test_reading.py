from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quakefit import InputError, read_records
from quakefit.base.units import G
from quakefit.motions.formats.numbers import read_numbers

TIMES = np.arange(63) * 0.02
VALUES = np.round(0.3 * np.sin(7 * TIMES + 0.3) * np.exp(-TIMES), 5)
OTHER = np.round(0.2 * np.cos(5 * TIMES), 5)


def rows(*columns, between=","):
    return "".join(between.join(f"{v:.5f}" for v in row) + "\n" for row in np.transpose(columns))


def wrapped(values, width=5, form="15.7E"):
    lines = (values[i : i + width] for i in range(0, len(values), width))
    return "".join("".join(f"{value:{form}}" for value in line) + "\n" for line in lines)


def at2(counts="NPTS=   63, DT=   .0200 SEC", component="270", body=None):
    return (
        "PEER NGA STRONG MOTION DATABASE RECORD\n"
        f"Some Valley-02, 5/19/1940, Array #9, {component}\n"
        f"ACCELERATION TIME SERIES IN UNITS OF G\n{counts}\n{body or wrapped(VALUES)}"
    )


def with_line(text, number, line):
    lines = text.split("\n")
    lines[number - 1] = line
    return "\n".join(lines)


ONE = rows(VALUES)
TWO = "Time (s),Acceleration (g)\n" + rows(TIMES, VALUES)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")

    def read(text, name="motion.txt", **options):
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_records(folder / name, **options)

    return read


def assert_is_the_motion(records, size=G):
    (record,) = records
    assert record.dt == 0.02
    np.testing.assert_allclose(record.acc, VALUES * size, rtol=1e-12)


SELF_DESCRIBING = {
    "NGA-West2": at2(),
    "NGA-West1": at2("63    0.0200    NPTS, DT"),
    "first PEER database": at2("NPTS=  63, DT= .02000 SEC").replace("OF G", "OF G. FILTER POINTS"),
    "AT2 with touching fields": at2(body=wrapped(VALUES, 8, "8.5f")),
    "AT2 with Fortran exponents": at2(body=wrapped(VALUES).replace("E", "D")),
    "AT2 in lower case": at2().lower(),
    "AT2 with decimal commas": at2().replace(".", ","),
    "AT2 from DOS": at2().replace("\n", "\r\n") + "\x1a",
    "CSV": TWO,
    "upper case": TWO.upper(),
    "byte-order mark": "\ufeff" + TWO,
    "Latin-1 title": ("Düzce\n" + TWO).encode("latin-1"),
    "semicolons and decimal commas": TWO.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "".join(
        '"' + line.replace(",", '";"').replace(".", ",").replace(";", ",") + '"\n'
        for line in TWO.splitlines()
    ),
    "titles": "1940 El Centro\n1940-05-18\n\n" + TWO,
    "empty rows and columns": "".join(f",{line},\n,,,\n" for line in TWO.splitlines()),
    "comments": TWO + "# the end\n",
    "a column of notes": TWO.replace("(g)\n", "(g),Remark\n").replace("\n0.04", ",checked\n0.04"),
    "a padded title and no header": "sep=,\nUnits: g,\nKobe,\n" + rows(TIMES, VALUES),
    "typeset spaces and brackets": TWO.replace(" (", "\xa0\uff08").replace(")", "\uff09"),
    "typeset minus": TWO.replace("-", "−"),
    "a row of units": "t,acc\ns,g\n" + rows(TIMES, VALUES),
    "milliseconds": "time_ms,acc_g\n" + rows(TIMES * 1000, VALUES),
    "time last": "acc [g],time [s]\n" + rows(VALUES, TIMES + 5),
    "with velocity": "t,a (g),v (cm/s),d (cm)\n" + rows(TIMES, VALUES, OTHER, OTHER),
    "a pandas index": ",time,acc (g)\n" + rows(np.arange(63), TIMES, VALUES),
    "statements": "Units: g\nTime step: 20 ms\n" + ONE,
    "count alone": "Units: g, dt: 0.02\n63\n" + ONE,
    "count and step": "Acceleration in g\n63 0.02\n" + ONE,
}


@pytest.mark.parametrize("form", SELF_DESCRIBING)
def test_a_file_that_gives_its_step_and_units_needs_no_options(read, form):
    assert_is_the_motion(read(SELF_DESCRIBING[form]))


@pytest.mark.parametrize(
    "text",
    [ONE, ONE.replace(".", ","), wrapped(VALUES), wrapped(VALUES, 7), rows(TIMES, VALUES)],
    ids=["one column", "decimal commas", "wrapped", "wrapped evenly", "two columns"],
)
def test_a_bare_file_is_read_with_options_and_its_units_are_never_guessed(read, text):
    assert_is_the_motion(read(text, dt=0.02, units="g"))
    with pytest.raises(InputError, match=r"gives no units\. Add --units"):
        read(text, dt=0.02)


@pytest.mark.parametrize(
    ("units", "size"),
    [
        ("G", 9.80665),
        ("%g", 0.0980665),
        ("m/s²", 1),
        ("CM/SEC/SEC", 0.01),
        ("gal", 0.01),
        ("mm/s^2", 0.001),
        ("in/s2", 0.0254),
        ("ft/s**2", 0.3048),
    ],
)
def test_units_are_converted_from_the_option_or_the_heading(read, units, size):
    assert_is_the_motion(read(ONE, dt=0.02, units=units), size)
    assert_is_the_motion(read(TWO.replace("(g)", f"({units})")), size)


def test_channels_are_named_and_share_a_recording(read):
    records = read("time,NS (g),EW (gal),UD (g)\n" + rows(TIMES, VALUES, OTHER, OTHER))
    assert [r.name for r in records] == ["motion:NS", "motion:EW", "motion:UD"]
    assert [r.vertical for r in records] == [False, False, True]
    assert {r.recording for r in records} == {"motion"}
    np.testing.assert_allclose(records[1].acc, OTHER / 100)


def test_unnamed_channels_are_not_taken_for_one_wrapped_channel(read):
    first, second = read(rows(VALUES, OTHER, between=" "), dt=0.02, units="m/s2")
    np.testing.assert_allclose([first.acc, second.acc], [VALUES, OTHER])


def test_noise_in_columns_is_ambiguous_until_a_count_settles_it(read):
    text = wrapped(np.random.default_rng(3).normal(size=900), 3)
    with pytest.raises(InputError, match="NPTS=300 if they are separate, or NPTS=900"):
        read(text, dt=0.02, units="g")
    assert [r.npts for r in read("NPTS=300\n" + text, dt=0.02, units="g")] == [300] * 3
    assert [r.npts for r in read("NPTS=900\n" + text, dt=0.02, units="g")] == [900]


def test_peer_components_share_a_recording(read):
    (east,), (up,) = read(at2(), "ELC270.AT2"), read(at2(component="UP"), "ELC-UP.AT2")
    assert east.recording == up.recording
    assert (east.vertical, up.vertical) == (False, True)
    assert read(at2(), "RSN6_ELC270.AT2")[0].recording == "RSN6"


def test_a_files_name_can_mark_it_as_vertical(read):
    north, up = (read(TWO, name)[0] for name in ("kobe_NS.csv", "kobe_UD.csv"))
    assert (north.vertical, up.vertical, up.recording) == (False, True, north.recording)


@given(
    st.lists(st.from_regex(r"[-+]?[0-9]{0,9}\.?[0-9]{1,9}([eE][-+]?[012]?[0-9])?", fullmatch=True))
)
def test_the_parser_gives_the_very_values_that_float_does(cells):
    found = read_numbers(" ".join(cells) + "\n", Path("values"), 1)
    assert found.tobytes() == np.array([float(cell) for cell in cells]).tobytes()


def test_rounded_times_give_the_true_step(read):
    text = "".join(f"{i / 256:.3f} {np.sin(i / 9):.4f}\n" for i in range(3000))
    assert read(text, units="g")[0].dt == pytest.approx(1 / 256, rel=1e-4)


BARE = {"dt": 0.02, "units": "g"}
REFUSED = [
    ("", {}, "no columns of numbers"),
    ("0.1\n", BARE, "two or more samples"),
    (TWO.encode("utf-16"), {}, "Save it as UTF-8"),
    (ONE, {"units": "g"}, "gives no time step. Add --dt"),
    (ONE, {"dt": -1, "units": "g"}, "dt must be a positive"),
    (ONE, {"dt": 0.02, "units": "cm/s"}, "not a known unit of acceleration"),
    (at2(), {"dt": 0.01}, "line 4: the file gives dt as 0.02 s, but 0.01 s"),
    (at2(), {"units": "m/s2"}, "line 3: the file gives units as G"),
    (at2(body=wrapped(VALUES[:60])), {}, "line 4: the header gives 63 points, .* holds 60"),
    (with_line(at2(), 7, "1.0 NaN 1.0 1.0 1.0"), {}, "line 7: 'NaN' is not a finite"),
    (with_line(at2(), 5, "******* 1.0 1.0 1.0 1.0"), {}, r"line 5: '\*+' is not a finite"),
    (at2().replace("ACCELERATION", "VELOCITY"), {}, "line 3: this is a velocity history"),
    (TWO.replace("Acceleration (g)", "Disp (cm)"), BARE, "displacement history"),
    (TWO.replace("Time", "Period"), {}, "this is a spectrum"),
    (TWO.replace("(s)", "(ticks)"), {}, "'ticks' is not a known unit of time"),
    ("dt = 0.01\n" + TWO, {}, "line 1: the file gives dt as 0.01 s, but line 4 gives 0.02 s"),
    (with_line(TWO, 9, ""), {}, "line 10: the time column is uneven"),
    (with_line(TWO, 9, "0.14,"), {}, "line 9: 1 value where other rows have 2"),
    (with_line(TWO, 2, ",0.1"), {}, "line 2: a value is missing"),
    (with_line(TWO, 2, "about 0.0,0.1"), {}, "line 2: 'about 0.0' is not a finite"),
    (with_line(ONE, 1, "(0.1)"), BARE, r"line 1: '\(0.1\)' is not a finite"),
    (with_line(ONE, 1, "#DIV/0!"), BARE, "line 1: '#DIV/0!' is not a finite"),
    (with_line(ONE, 9, '""'), BARE, "line 9: a value is missing"),
    (with_line(ONE, 9, "0,25"), BARE, "line 9: .* decimal mark"),
    (rows(TIMES), BARE, "holds times, not motion"),
    (wrapped(np.r_[TIMES, VALUES], 63), {"units": "g"}, "Save each channel as a column"),
    ("1940\n" + ONE, BARE, "line 1: the header gives 1940 points"),
    (rows(np.arange(63), VALUES), {"units": "g"}, "1 s cannot be a record's time step"),
    ("EVENT_NAME: GREECE\n" + ONE, BARE, "ESM or AFAD header does not give NDATA"),
    (at2()[:-2], {}, "line 17: the last value, .* is cut short"),
]


@pytest.mark.parametrize(("text", "options", "message"), REFUSED, ids=[c[2] for c in REFUSED])
def test_a_faulty_file_is_refused_with_its_name_and_the_cause(read, text, options, message):
    with pytest.raises(InputError, match=rf"motion\.txt.*{message}"):
        read(text, **options)


@given(
    values=st.lists(st.floats(-999, 999), min_size=2, max_size=40),
    dt=st.sampled_from([0.001, 0.0025, 0.005, 0.02]),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", " .", " ,"]),
    form=st.sampled_from([".4f", ".7E", "+.3e"]),
    title=st.sampled_from(["", "Station 12, north\n", "# a note\n\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
)
def test_a_table_reads_back_however_it_is_saved(read, values, dt, marks, form, title, newline):
    between, decimal = marks
    cells = [
        ("Time(s)", "Acc(m/s2)"),
        *((f"{i * dt:.4f}", f"{v:{form}}") for i, v in enumerate(values)),
    ]
    text = "".join(between.join(row).replace(".", decimal) + newline for row in cells)
    (record,) = read(title + text)
    assert record.dt == dt
    assert record.acc.tolist() == [float(f"{value:{form}}") for value in values]


@given(st.lists(st.floats(-9, 9), min_size=2, max_size=40), st.integers(1, 9))
def test_an_at2_file_reads_back_at_any_width(read, values, width):
    (record,) = read(at2(f"NPTS= {len(values)}, DT= .02", body=wrapped(values, width, "16.7E")))
    np.testing.assert_allclose(record.acc / G, values, rtol=1e-7, atol=1e-300)


@pytest.mark.parametrize("text", [at2(), TWO, ONE], ids=["AT2", "two columns", "one column"])
@given(st.integers(0, 500), st.integers(0, 900), st.text('019.,;-eE"#( \t\nx', max_size=9))
def test_a_damaged_file_raises_no_other_error_than_input_error(read, text, start, cut, typed):
    with suppress(InputError):
        assert read(text[:start] + typed + text[start + cut :], **BARE)


def test_real_peer_and_sac_files_match_their_manifest(shared_data):
    folder = shared_data / "records"
    for row in pd.read_csv(folder / "manifest.csv").itertuples():
        options = {} if row.file.endswith(".AT2") else {"dt": row.dt, "units": row.units}
        (record,) = read_records(folder / row.file, **options)
        assert (record.dt, record.npts, record.vertical) == (row.dt, row.npts, False), row.file
        assert np.abs(record.acc).max() / G == pytest.approx(row.pga_g, abs=1e-5), row.file


def test_real_files_in_every_format_give_their_step_count_and_peak(shared_data):
    folder = shared_data / "record-formats"
    for name, channels in pd.read_csv(folder / "expected.csv").fillna({"dt": 0.02}).groupby("file"):
        first = channels.iloc[0]
        if first.format in ("PEER VT2", "PEER DT2"):
            with pytest.raises(InputError, match="Give the acceleration instead"):
                read_records(folder / name)
            continue
        units = first.units.split()[0]
        lacking = "NOT in file" in first.basis or name in ("la01.dat", "test_motion_dt0p01.txt")
        records = read_records(folder / name, *((first["dt"], units) if lacking else ()))
        size = {"g": G, "m/s2": 1, "cm/s2": 0.01, "mm/s2": 0.001}[units]
        assert [(r.dt, r.npts) for r in records] == [(first["dt"], n) for n in channels.npts], name
        peaks = [np.abs(record.acc).max() / size for record in records]
        assert peaks == pytest.approx(list(channels.peak_computed), rel=1e-6), name
        assert len({record.recording for record in records}) == 1
        vertical = channels.channel.isin(["CHAN  2: UP", "Up", "U-D", "U"]) | ("DWN" in name)
        assert [record.vertical for record in records] == list(vertical), name


@pytest.mark.parametrize(
    "title",
    ["Acceleration in units of 0.001 g", "Units: 10^-3 g", "Units: milli g", "Units: g x 1000"],
)
def test_a_multiple_of_a_unit_is_not_that_unit(tmp_path, title):
    (file := tmp_path / "r.txt").write_text(f"dt=0.02\n{title}\n0.5\n100.0\n-20.0\n")
    with pytest.raises(InputError, match="gives no units"):
        read_records(file)
    with pytest.raises(InputError, match="which is not g"):
        read_records(file, units="g")
    assert read_records(file, units="mg")[0].acc.max() == pytest.approx(0.980665)
