from pathlib import Path

import pytest

from quakefit.base.errors import InputError
from quakefit.base.tables.delimited import split_table

PATH = Path("table.csv")


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "   "])
def test_titles_headers_and_rows_are_told_apart(separator):
    text = "Test 4\n\ndrift (mm)~force (kN)\n1.5~-2\n# pause\n3~4e1\n".replace("~", separator)
    table = split_table(text, PATH)
    assert table.titles[0].text == "Test 4"
    assert table.headers[-1].cells == ["drift (mm)", "force (kN)"]
    assert [row.line for row in table.rows] == [4, 6]
    assert table.numbers(table.rows).tolist() == [1.5, -2, 3, 40]


def test_a_column_of_quoted_names_is_kept_until_it_is_dropped():
    table = split_table('id,x\n"wall, tall",1\nsquat,2\n', PATH)
    assert [row.cells for row in table.rows] == [["wall, tall", "1"], ["squat", "2"]]
    numeric = table.only([1])
    assert numeric.headers[-1].cells == ["x"]
    assert numeric.numbers(numeric.rows).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("text", "numbers"), [("12,5\n3,07\n", [12.5, 3.07]), ("12,5\n3,-7\n", [12, 5, 3, -7])]
)
def test_other_lines_settle_what_a_comma_means(text, numbers):
    table = split_table(text, PATH)
    assert table.numbers(table.rows).tolist() == numbers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("12,5\n3,7\n", "one number with a decimal comma, or two"),
        ("1;1,250\n2;3,500\n", "thousands"),
    ],
)
def test_an_ambiguous_comma_is_not_guessed(text, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        split_table(text, PATH)
