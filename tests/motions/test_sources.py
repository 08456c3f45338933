"""Folders, zips and manifests."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from quakefit import InputError, read_records
from quakefit.base.units import G
from quakefit.motions import bundles


def peer(quantity="ACCELERATION", unit="G"):
    return (
        "PEER NGA STRONG MOTION DATABASE RECORD\nValley, 5/19/1940, Array, 90\n"
        f"{quantity} TIME SERIES IN UNITS OF {unit}\nNPTS= 3, DT= .02 SEC\n .1 -.3 .2\n"
    )


def kik(direction):
    return (
        "Origin Time  1999/01/02\nLat. 41\nStation Code  A\nSampling Freq(Hz) 2Hz\n"
        f"Duration Time(s)  1\nDir.  {direction}\nScale Factor  1(gal)/1\n 1 -1\n"
    )


DOWNLOAD = {
    "RSN6_090.AT2": peer(),
    "RSN6_090.VT2": peer("VELOCITY", "CM/S"),
    "RSN6_090.DT2": peer("DISPLACEMENT", "CM"),
    "more/RSN7_090.at2": peer().replace("\n", "\r\n"),
    "_SearchResults.csv": "Result ID,1\n",
    "__MACOSX/._RSN6_090.AT2": "\0",
    ".DS_Store": "\0",
}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture(params=["folder", "zip", "zip in a zip"])
def bundle(request, tmp_path):
    def bundle(files):
        if request.param != "folder":
            content = zipped(files if request.param == "zip" else {"inner.zip": zipped(files)})
            (tmp_path / "records.ZIP").write_bytes(content)
            return tmp_path / "records.ZIP"
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, newline="")
        return tmp_path

    return bundle


def test_a_peer_download_gives_its_accelerations_and_names_the_rest(bundle):
    with pytest.warns(match="passed over 1 displacement file .* 1 velocity file .* 1 other file"):
        records = read_records(bundle(DOWNLOAD))
    assert [record.name for record in records] == ["RSN6_090", "RSN7_090"]
    assert records[1].acc / G == pytest.approx([0.1, -0.3, 0.2])


@pytest.mark.parametrize("text", [peer()[:-4], peer()[:60], "", "\0"])
def test_a_damaged_record_is_never_passed_over(bundle, text):
    with pytest.raises(InputError, match=r"RSN8\.AT2"):
        read_records(bundle(DOWNLOAD | {"RSN8.AT2": text}))


def test_a_bundle_with_no_acceleration_says_what_it_has(bundle):
    with pytest.raises(InputError, match="holds no acceleration, only 1 velocity file"):
        read_records(bundle({"a.VT2": peer("VELOCITY", "CM/S")}))


def test_a_borehole_channel_gives_way_to_the_surface(bundle):
    with pytest.warns(match="1 borehole channel"):
        records = read_records(bundle({"A.NS1": kik(1), "A.NS2": kik(4), "A.EW2": kik(5)}))
    assert [record.name for record in records] == ["A:EW2", "A:NS2"]


def test_files_of_one_name_are_told_apart(bundle):
    records = read_records(bundle({"a/acc.txt": "1\n-2\n", "b/acc.txt": "1\n-3\n"}), 0.01, "g")
    assert [(r.name, r.recording) for r in records] == [
        ("a/acc.txt", "a/acc"),
        ("b/acc.txt", "b/acc"),
    ]


def test_a_damaged_zip_is_refused_or_read_rightly(tmp_path):
    content, path = zipped({"a.AT2": peer()}), tmp_path / "a.zip"
    for at in range(len(content)):
        for damaged in (content[:at], content[:at] + b"\xff" + content[at + 1 :]):
            path.write_bytes(damaged)
            try:
                (record,) = read_records(path)
            except InputError:
                continue
            assert record.acc / G == pytest.approx([0.1, -0.3, 0.2])


@pytest.mark.parametrize("limit", ["FILE_LIMIT", "ZIP_LIMIT"])
def test_a_zip_that_unpacks_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(bundles, limit, 1000)
    (tmp_path / "a.zip").write_bytes(zipped({"a.txt": "0\n" * 5000}))
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_records(tmp_path / "a.zip")


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "a.txt").write_text("1\n-2\n")
    (tmp_path / "b.AT2").write_text(peer())

    def listed(text):
        (tmp_path / "list.csv").write_text(text, encoding="utf-8-sig")
        return read_records(tmp_path / "list.csv")

    return listed


def test_a_manifest_gives_what_the_files_lack(listed):
    with pytest.warns(match="not used: note"):
        a, b = listed(
            "File;dt (s);Units;Scale factor;recording;name;note\n"
            "data\\a.txt;0,005;cm/s2;1,5;Kobe;Port;x\nb.AT2;;;;Kobe;;\n"
        )
    assert (a.name, a.dt, a.recording) == ("Port@1.5", 0.005, "Kobe")
    assert (b.name, b.dt, b.recording) == ("b", 0.02, "Kobe")
    assert a.acc == pytest.approx([0.015, -0.03])


def test_a_spreadsheets_error_is_no_scale_factor(listed):
    with pytest.raises(InputError, match="line 2: scale must be a positive number"):
        listed("file,scale\nb.AT2,#DIV/0!\nb.AT2,2\n")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("absent.txt,,", "no such file"),
        ("data/a.txt,0.01,", "gives no units"),
        ("b.AT2,0.01,", "gives dt as 0.02 s"),
        ("b.AT2,soon,", "dt must be a positive number"),
        (",0.01,gal", "no file is named"),
    ],
)
def test_a_manifests_fault_names_its_line(listed, row, message):
    with pytest.raises(InputError, match=rf"list\.csv, line 3: .*{message}"):
        listed(f"file,dt,units\nb.AT2,,\n{row}\n")


def test_a_record_with_a_file_in_its_title_is_no_manifest(listed):
    (record,) = listed("File,run3.dat\ntime (s),acc (g)\n0,1E-2\n0.01,-2E-2\n0.02,1E-2\n")
    assert record.npts == 3


def test_a_real_manifest_is_read(shared_data):
    path = shared_data / "records" / "manifest.csv"
    with pytest.warns(match="not used"):
        peaks = [np.abs(record.acc).max() / G for record in read_records(path)]
    assert peaks == pytest.approx(list(pd.read_csv(path).pga_g), abs=1e-5)
