"""What plain files and workbooks hold, by their names, titles, headings and values."""

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import cumulative_trapezoid

import quakefit as qf
from quakefit.base.units import G

NORTH, EAST = (record.acc[400:1400] / G for record in qf.load_suite("p695-far")[:2])
TIMES = np.arange(1000) / 100
VELOCITY = 100 * G * cumulative_trapezoid(NORTH, TIMES, initial=0)
DISPLACEMENT = cumulative_trapezoid(VELOCITY, TIMES, initial=0)
ARIAS = np.cumsum(NORTH**2)
BARE = {"dt": 0.01, "units": "g"}


def rows(*columns, form=".5f"):
    return "".join(",".join(f"{v:{form}}" for v in row) + "\n" for row in np.transpose(columns))


SHORT = rows(NORTH[:30])


@pytest.fixture
def read(tmp_path):
    def read(text, name="motion.txt", **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return qf.read_records(tmp_path / name, **options)

    return read


def assert_are(records, *components):
    np.testing.assert_allclose([record.acc / G for record in records], components, atol=1e-5)


@pytest.mark.parametrize(
    ("horizontal", "vertical"),
    [
        ("kobe_NS_acc.txt", "kobe_UD_acc.txt"),
        ("kobe_H1.txt", "kobe_vertical.txt"),
        ("kobe-x-acc-g.txt", "kobe-z-acc-g.txt"),
        ("kobe N-S.txt", "kobe U-D.txt"),
        ("EW_kobe.txt", "UD_kobe.txt"),
        ("KobeEW.txt", "KobeUP.txt"),
        ("TaftN21E.txt", "TaftVert.txt"),
        ("TCU068N.txt", "TCU068V.txt"),
        ("XX.ABC.BNE.2020.txt", "XX.ABC.BNZ.2020.txt"),
        ("ABC_EHN.txt", "ABC_EHZ.txt"),
        ("ABC_hge.txt", "ABC_hgz.txt"),
        ("RSN57_ORR021.txt", "RSN57_ORRDWN.txt"),
        ("kobe.NS", "kobe.UD"),
        ("kobe/NS.txt", "kobe/UD.txt"),
    ],
)
def test_a_name_marks_the_vertical_component_of_a_recording(read, horizontal, vertical):
    (first,), (second,) = read(SHORT, horizontal, **BARE), read(SHORT, vertical, **BARE)
    assert (first.vertical, second.vertical, first.recording) == (False, True, second.recording)


@pytest.mark.parametrize(
    "stem",
    [
        *("kobe_v2", "kobe_ver_2", "kobe_scaled_up", "Station_Z_090", "Upland", "20200102T120000Z"),
        *(
            "velocity_pulse_1",
            "spectrum_matched_3",
            "Hillcrest",
            "3story_level_2",
            "Parkfield_N65E",
        ),
    ],
)
def test_other_names_mark_nothing(read, stem):
    (record,) = read(SHORT, f"{stem}.txt", **BARE)
    assert (record.vertical, record.ground) == (False, True)


@pytest.mark.parametrize(
    "heading",
    ["BNZ", "ELZ", "SHZ", "DWN", "acc_UD", "Vertical acc", "V;+", "az", "gFz", "U", "上下"],
)
def test_a_heading_marks_a_vertical_column(read, heading):
    records = read(f"time,NS,{heading}\n" + rows(TIMES, NORTH, EAST), units="g")
    assert [record.vertical for record in records] == [False, True]


@pytest.mark.parametrize("title", ["Component: UD", "Vertical acceleration at A", "Channel = HNZ"])
def test_a_title_marks_a_vertical_file(read, title):
    assert read(f"{title}\n\nmade up\n" + rows(TIMES, NORTH), units="g")[0].vertical


@pytest.mark.parametrize("owner", [", (CWB)", " (CDMG STATION 1)", " (USGS (NSMP))", ",", " (CWB"])
def test_an_at2s_components_are_one_recording_whatever_follows_them(read, owner):
    def at2(direction, name):
        return read(
            f"PEER NGA RECORD\nA SHOCK 01/02/99 2146, ABC001, {direction}{owner}\n"
            f"ACCELERATION IN UNITS OF G\n30 0.01 NPTS, DT\n{SHORT}*** End Data ***\n",
            name,
        )[0]

    north, up = at2("N", "gm1.at2"), at2("V", "gm3.at2")
    assert (north.vertical, up.vertical, north.recording, up.npts) == (0, 1, up.recording, 30)


@pytest.mark.parametrize(
    ("name", "what"),
    [
        ("kobe_vel.txt", "velocity"),
        ("KobeVelocity_NS.dat", "velocity"),
        ("velocity/kobe.txt", "velocity"),
        ("kobe_disp.txt", "displacement"),
        ("kobe.dis", "displacement"),
        ("kobe_spectrum.txt", "spectrum"),
        ("kobe_arias.txt", "another quantity"),
    ],
)
def test_a_name_marks_another_quantity_unless_the_file_says_acceleration(read, name, what):
    with pytest.raises(qf.InputError, match=f"by its name, this is .*{what}"):
        read(SHORT, name, **BARE)
    assert_are(read("acc (g)\n" + SHORT, name, dt=0.01), NORTH[:30])


def test_a_file_that_is_the_integral_of_another_is_passed_over(tmp_path):
    for number, values in enumerate([DISPLACEMENT, NORTH, VELOCITY, EAST]):
        (tmp_path / f"kobe{number}.txt").write_text(rows(values))
    (tmp_path / "time.txt").write_text(rows(TIMES))
    with pytest.warns(match=r"1 displacement channel \(kobe0\); 1 velocity channel \(kobe2\)"):
        assert_are(qf.read_records(tmp_path, **BARE), NORTH, EAST)


@pytest.mark.parametrize(
    ("header", "others"),
    [
        ("time,acc,Arias", [ARIAS]),
        ("time,NS,battery (V)", [12 + EAST]),
        ("time,Kobe,supply", [12 + EAST]),
        ("time,acc,Load (kN)", [EAST]),
        ("time,acc,gauge", [EAST]),
        ("time,acc x (g),Absolute acceleration (g)", [abs(NORTH)]),
        ("time,Kobe,first,second", [VELOCITY, DISPLACEMENT]),
        ("", [VELOCITY, DISPLACEMENT]),
        ("", [DISPLACEMENT.round(2)]),
    ],
)
def test_a_column_that_is_no_component_is_passed_over(read, header, others):
    with pytest.warns(match="passed over column"):
        records = read(f"{header}\n" + rows(TIMES, NORTH, *others), units="g")
    assert_are(qf.ground_motions(records), NORTH)


def test_no_true_component_is_taken_for_an_integral(read):
    for first, second in qf.paired(qf.load_suite("p695"))[::5]:
        text = rows(first.acc[::4], second.acc[::4])
        assert len(read(f"NPTS={len(first.acc[::4])}\n{text}", dt=4 * first.dt, units="m/s2")) == 2
    assert len(read(rows(TIMES, np.cos(9 * TIMES), np.sin(9 * TIMES)), units="g")) == 2


@pytest.mark.parametrize("header", ["", "time,ch1,ch2,ch3", "t,V1,V2,V3", "t,acc1,acc2,acc3"])
def test_columns_that_nothing_identifies_are_read_but_are_no_motions_until_named(read, header):
    text = f"{header}\n" + rows(TIMES, NORTH, EAST, EAST[::-1])
    with pytest.raises(qf.InputError, match="no heading says what these columns are"):
        qf.ground_motions(read(text, units="g"))
    assert_are(qf.ground_motions(read(text, units="g", columns="NS,EW,UP")), NORTH, EAST)
    assert_are(read(text, columns=["time", "skip", "EW (g)", "skip"]), EAST)
    with pytest.raises(qf.InputError, match="has 4 columns, but --columns"):
        read(text, units="g", columns="NS,EW")


@pytest.mark.parametrize(
    "title",
    [
        "% Test motion. Acc. in cm/sec^2 and dt=0.005 sec.",
        "Sampling rate: 200 Hz\nUnit = gal(cm/s/s)",
        "# fs=200, values in cm/s/s",
        "Kobe, PGA = 0.3 g, 30 points at .005 sec\nAcceleration data [cm/s2]",
        "delta t = 5 ms; the units are (gal)",
        "200 samples/sec, acceleration in cm/s², velocity in cm/s",
        "Sample interval (s): 0.005\nUnits: sec, cm/s2",
        "dt = 1/200 s, resampled from 50 sps\nPeak in g: 0.3\nUnits: gal",
    ],
)
def test_a_step_and_a_unit_in_prose_are_used_and_not_overruled(read, title):
    (record,) = read(f"{title}\n{SHORT}")
    assert (record.dt, record.acc[5]) == (0.005, pytest.approx(NORTH[5] / 100, abs=1e-7))
    for option in ({"dt": 0.01}, {"units": "g"}):
        with pytest.raises(qf.InputError, match="was asked for"):
            read(f"{title}\n{SHORT}", **option)


@pytest.mark.parametrize("top", ["Units: counts\nt,acc", "t,acc (mV)", "t,acc (g/10)"])
def test_a_unit_that_is_not_g_cannot_be_called_g(read, top):
    with pytest.raises(qf.InputError, match=r"no unit of acceleration|which is not g"):
        read(f"{top}\n" + rows(TIMES, NORTH), units="g")


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    "columns",
    [[NORTH], [NORTH, EAST], [TIMES, NORTH], [TIMES + 0.01, NORTH / 2], [TIMES, NORTH, EAST]],
    ids=["one", "two", "time", "time from dt", "time and two"],
)
def test_pandas_numbered_header_is_no_sample(read, columns, index):
    records = read(pd.DataFrame(np.transpose(columns)).to_csv(index=index), **BARE)
    assert_are(records, *(column for column in columns if np.diff(column).min() < 0))


def test_a_first_row_of_whole_numbers_may_be_a_sample(read):
    assert read("0\n" + SHORT, **BARE)[0].npts == 31
    assert read("0,0\n" + rows(TIMES[1:], NORTH[1:]), units="g")[0].npts == 1000
    assert read("0,1\n" + rows(TIMES[1:], 99 * NORTH[1:].round(2), form="g"), units="gal")[0].npts
    assert_are(read("90,360\n" + rows(NORTH, EAST), **BARE), NORTH, EAST)
    with pytest.raises(qf.InputError, match="may be a header that numbers the columns"):
        read("0,1\n" + rows(TIMES[1:], 99 * NORTH[1:]), units="gal")


@pytest.mark.parametrize(
    "text",
    [
        'acc\n""\n' + SHORT,
        "0,\n" + rows(TIMES[1:], NORTH[1:]),
        "time,acc\n0.0,NaN\n" + rows(TIMES[1:], NORTH[1:]),
        ",1\n" + rows(NORTH, EAST),
        "NS,EW\n,0.1\n" + rows(NORTH, EAST),
        "0.00\n" + rows(TIMES[1:], NORTH[1:]).replace(",", " "),
    ],
    ids=range(6),
)
def test_a_blank_first_value_is_refused(read, text):
    with pytest.raises(qf.InputError, match=r"line [12]: "):
        read(text, **BARE)


@pytest.mark.parametrize(
    ("dt", "count", "form"),
    [(0.005, 20_040, ".5g"), (0.0025, 5000, ".3E"), (0.005, 300, ".2f"), (1 / 256, 3000, ".4g")],
)
def test_coarsely_printed_times_give_the_step_but_a_lost_row_is_seen(read, dt, count, form):
    lines = [f"{i * dt:{form}},{np.sin(i / 9):.2f}\n" for i in range(count)]
    (record,) = read("".join(lines), units="g")
    assert (record.dt, record.npts) == (dt, count)
    with pytest.raises(qf.InputError, match="uneven"):
        read("".join(lines[: count // 2] + lines[count // 2 + 2 :]), units="g")


def test_each_sheet_of_numbers_in_a_workbook_is_a_record(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "kobe.xlsx") as book:
        pd.DataFrame({"Station": ["Takatori"]}).to_excel(book, sheet_name="Notes", index=False)
        for name, values in (("NS", NORTH), ("UD", EAST)):
            sheet = pd.DataFrame({"Time (s)": TIMES[:40], "Acc (g)": values[:40]})
            sheet.to_excel(book, sheet_name=name, index=False)
    pd.DataFrame({"Mw": EAST[:20]}).to_excel(tmp_path / "events.xlsx", index=False)
    with pytest.warns(match=r"1 other file \(events.xlsx\)"):
        in_folder = qf.read_records(tmp_path, **BARE)
    for records in (qf.read_records(path), in_folder):
        assert_are(records, NORTH[:40], EAST[:40])
        described = [(record.name, record.recording, record.vertical) for record in records]
        assert described == [("kobe_NS", "kobe", False), ("kobe_UD", "kobe", True)]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (np.full(200, -12345, "<f4").tobytes(), "a SAC file"),
        (np.r_[0.01, np.full(200, -12345)].astype(">f4").tobytes(), "a SAC file"),
        (b"000001D ABC  \0\0", "a miniSEED file"),
        (b"MATLAB 5.0 MAT-file\0", "a MATLAB file"),
        (NORTH.astype("f4").tobytes() + b"\0" * 4, "a binary file"),
    ],
    ids=range(5),
)
def test_a_format_that_is_not_read_is_called_that(read, content, name):
    with pytest.raises(qf.InputError, match=f"this is {name}, a format that is not read"):
        read(content, **BARE)
