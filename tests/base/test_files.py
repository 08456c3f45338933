import json
import math

import pytest

from quakefit.base import files
from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE, read_text, write_json, write_text


def test_marks_line_ends_and_stray_bytes_do_not_stop_reading(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfD\xfczce\r\n1\r2")
    assert read_text(tmp_path / "a", MEGABYTE) == "D\ufffdzce\n1\n2"


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent", "no such file"), ("large", "limit of 1 MB"), ("wide", "Save it as UTF-8")],
)
def test_an_unreadable_file_is_named(tmp_path, name, message):
    (tmp_path / "large").write_bytes(b"1" * (MEGABYTE + 1))
    (tmp_path / "wide").write_text("1", encoding="utf-16")
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_text(tmp_path / name, MEGABYTE)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a"
    write_text(path, "first")
    write_text(path, "second")
    with pytest.raises(UnicodeEncodeError):
        write_text(path, "\ud800")
    assert path.read_text() == "second"
    assert list(tmp_path.iterdir()) == [path]


def test_json_reads_back_and_never_holds_nan(tmp_path):
    write_json(tmp_path / "a", {"θ": [0.1, None]})
    with pytest.raises(ValueError, match="not JSON compliant"):
        write_json(tmp_path / "a", math.nan)
    assert json.loads((tmp_path / "a").read_bytes()) == {"θ": [0.1, None]}


def test_only_what_quakefit_wrote_is_replaced_or_deleted(tmp_path):
    path = tmp_path / "table.csv"
    files.write_output(path, "first")
    files.write_output(path, "second")
    path.write_text("second, with a note")
    with pytest.raises(InputError, match="edited since"):
        files.write_output(path, "third")
    files.remove_output(path)
    assert path.read_text() == "second, with a note"
    path.write_text("second")
    files.remove_output(path)
    assert not path.exists()


def test_a_copy_a_link_and_an_input_are_not_outputs(tmp_path):
    files.write_output(ours := tmp_path / "a", "text")
    (tmp_path / "copy").write_text("text")
    (tmp_path / "link").symlink_to(ours)
    (tmp_path / "dangling").symlink_to(tmp_path / "absent")
    for name in ("copy", "link", "dangling"):
        with pytest.raises(InputError, match="did not write it"):
            files.check_output(tmp_path / name)
    with pytest.raises(InputError, match="used for something else"):
        files.check_output(ours, tmp_path / "link")


def test_a_saved_model_is_known_by_its_content(tmp_path):
    files.write_output(path := tmp_path / "m.json", '{"kind": "tree", "format_version": 1}')
    assert files.is_ours(path)
    assert list(tmp_path.iterdir()) == [path]
    path.write_text('{"kind": "tree", "species": "oak"}')
    assert not files.is_ours(path)
