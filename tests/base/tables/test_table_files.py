import csv

import numpy as np
import openpyxl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from quakefit.base.errors import InputError
from quakefit.base.tables.arff import read_arff
from quakefit.base.tables.reading import read_table

CLEAN = 'id,name,fc\n007,"Oh, 2002",30.5\n8,Tran,\n9,Lu,-4.25\n'
FORMS = {
    "clean": CLEAN,
    "semicolons": "id;name;fc\n007;Oh, 2002;30,5\n8;Tran;n/a\n9;Lu;-4,25\n",
    "tabs": "ID\tName\tFC\n007\tOh, 2002\t30.5\n8\tTran\tNaN\n9\tLu\t-4.25\n",
    "spaces": 'id  name  fc\n007  "Oh, 2002"  30.5\n8  Tran  ?\n9  Lu  -4.25\n',
    "titled": "Walls,,\nexported 2020\n\n" + CLEAN.replace("\n8", "\n,,\n8"),
    "wordy title": "The id and fc of each wall\n" + CLEAN,
    "notes": CLEAN.replace("\n8", "\n# tested in 2019, by the city\n8"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
}
ARFF = """% walls
@RELATION\t"my walls"
@ATTRIBUTE\tid\tkey
@attribute 'f c' REAL % MPa
@attribute shape{'a, b', c}
@ DATA
007, 30.5, 'a, b'

{0 w2, 2 c}
w3,?,c % broken
"""


@pytest.mark.parametrize("expected", [(), ["fc"]])
@pytest.mark.parametrize("form", [*FORMS, "workbook"])
def test_a_table_as_people_save_it(tmp_path, form, expected):
    path = tmp_path / ("t.xlsx" if form == "workbook" else "t.csv")
    if form == "workbook":
        book = openpyxl.Workbook()
        rows = ["id", "name", "fc"], ["007", "Oh, 2002", 30.5], [8, "Tran"], [9, "Lu", -4.25]
        for row in (["Walls"], [], *rows):
            book.active.append(row)
        book.save(path)
    else:
        path.write_bytes(FORMS[form].encode())
    table = read_table(path, expected)
    assert (table.texts("id"), table.texts("name")) == (
        ["007", "8", "9"],
        ["Oh, 2002", "Tran", "Lu"],
    )
    np.testing.assert_array_equal(table.numbers("fc"), [30.5, np.nan, -4.25])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CLEAN.replace("30.5", "3O.5"), r"line 2, fc: '3O\.5' is not a finite number"),
        (CLEAN.replace("30.5", "inf"), "line 2, fc: 'inf'"),
        (CLEAN.replace("30.5", "30,5"), "line 2: has 4 cells"),
        (CLEAN.replace("Tran,", "Tran"), "line 3: has 2 cells"),
        (CLEAN.replace("name", "fc"), "two columns are named 'fc'"),
        (CLEAN.replace("fc", "fy"), "no column named 'fc', only id, name, fy"),
        ("a;fc\n1;2,5\n2;1.250\n3;4,5\n", "line 3, fc: .* decimal mark"),
        ("1;2.5\n3;4.5\n", "no row names the columns"),
        ("id,fc\na,1\nb,2\nc,4\nMean,3\n", "line 5: 'Mean' may sum up"),
        ("id,fc\na,1\nb,2\n#c,4\n", "line 4: starts with #"),
        ("id,fc\na,-700\nb,-999\nc,4\n", "line 3, fc: -999 may mark a gap"),
        ("fc\n" + "3\n" * 10 + "9999\n", "line 12, fc: 9999 may mark a gap"),
        ("fc\n-99\n" + "30\n" * 10, "line 2, fc: -99 may mark a gap"),
        ("x,fc\n1,20\n2.5,41\n4.5,87\n\n2.667,49.33\n", "line 6: holds the means"),
        ("n,id,fc\n1,a,20.125\n2,b,41\n3,c,87\n4,All,148.125\n", "line 5: holds the sums"),
        (CLEAN.replace("30.5", "3_0"), "line 2, fc: '3_0'"),
        ("id,fc\n", "no rows"),
        ("", "is empty"),
    ],
)
def test_a_fault_is_traced_to_its_line(tmp_path, text, said):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=said):
        read_table(tmp_path / "t.csv", ["fc"]).numbers("fc")


def test_arff_with_tabs_quotes_comments_and_sparse_rows(tmp_path):
    (tmp_path / "t.arff").write_text(ARFF)
    relation, attributes, table = read_arff(tmp_path / "t.arff")
    assert relation == "my walls"
    assert [a[:3] for a in attributes] == [
        *(("id", "key", ()), ("f c", "numeric", ()), ("shape", "nominal", ("a, b", "c")))
    ]
    np.testing.assert_array_equal(table.numbers("f c"), [30.5, 0, np.nan])
    assert (table.texts("shape"), list(table.lines)) == (["a, b", "c", "c"], [7, 9, 10])


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("@attribute 'f", "@atribute 'f", 4),
        ("REAL", "float", 4),
        (", c}", ", c", 5),
        ("shape{", "id {", 5),
        ("@ DATA\n", "", 6),
        ("30.5", "30,5", 7),
        ("2 c}", "3 c}", 9),
    ],
)
def test_bad_arff_names_the_line(tmp_path, old, new, line):
    (tmp_path / "t.arff").write_text(ARFF.replace(old, new, 1))
    with pytest.raises(InputError, match=rf"t\.arff, line {line}: "):
        read_arff(tmp_path / "t.arff")


def test_a_formula_with_no_value_is_not_a_missing_value(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b"], ["=500*2", 1]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match=r"line 2: the formula =500\*2 has no stored value"):
        read_table(tmp_path / "t.xlsx")


def test_a_workbook_with_notes_a_stacked_header_and_percentages(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these walls"])
    for name, last in (("Tests", 3), ("Old", 30)):
        sheet = book.create_sheet(name)
        sheet.append(["id", "Web", None, "Ends", None])
        sheet.append([None, "fy", "rho (%)", "fy", "share"])
        for row in range(1, last):
            sheet.append([row, 400, 0.0133, 500, 0.25])
            sheet.cell(row + 2, 3).number_format = sheet.cell(row + 2, 5).number_format = "0.00%"
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx")
    assert {name: table.numbers(name).tolist() for name in table.columns} == {
        "id": [1, 2],
        "Web fy": [400] * 2,
        "rho (%)": [1.33] * 2,
        "Ends fy": [500] * 2,
        "share": [0.25] * 2,
    }


def test_headings_with_units_are_not_split_at_their_spaces(tmp_path):
    (tmp_path / "t.txt").write_text("name\tperiod (s)\theight (m)\na\t0.35\t7\nb\t0.6\t11\n")
    table = read_table(tmp_path / "t.txt", ["name", "period", "height"])
    assert table.numbers("height (m)").tolist() == [7, 11]


def test_a_real_workbook_gives_the_table_that_was_taken_from_it(shared_data):
    book = read_table(shared_data / "walls" / "backbones161_original.xlsx")
    taken = read_table(shared_data / "walls" / "specimens.csv")
    for theirs, ours in (("Length", "lw_mm"), ("Axial Load (kN)", "axial_load_kN")):
        np.testing.assert_allclose(book.numbers(theirs), taken.numbers(ours), rtol=1e-4)


def table_of(tmp_path, text, expected=()):
    (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(tmp_path / "t.csv", expected)


@pytest.mark.parametrize("repeats", [1, 100])
@pytest.mark.parametrize("gap", ["-999", "-999.00", "-9999", "-9.99E+02", "#VALUE!", "#DIV/0!"])
def test_gap_markers_are_missing_values(tmp_path, gap, repeats):
    table = table_of(tmp_path, "x,y\n" + f"-3.5,1\n{gap},2\n80,3\n" * repeats)
    np.testing.assert_array_equal(table.numbers("x"), [-3.5, np.nan, 80] * repeats)
    with pytest.raises(InputError, match="line 3, x: has no value, only the mark"):
        table.complete_numbers("x")


def test_minus_999_among_its_neighbours_is_a_value(tmp_path):
    forces = [0, -600, -980, -999, -1010, 500]
    assert table_of(tmp_path, "\n".join(map(str, ["f", *forces]))).numbers("f").tolist() == forces


NAMED = "id,x\na,1\nb,2\nc,6\n"
NUMBERED = "id,x\n1,1\n2,2\n3,6\n"


@pytest.mark.parametrize(
    "text",
    [
        NUMBERED + "Mean,1.5\nStd dev,0.3\nCount,30\n",
        NUMBERED + "\nMAX:,6\n",
        NUMBERED.replace("\n2", "\n#2,99\n2"),
        NUMBERED.replace("\n2", "\n% 2,99\n2"),
        NAMED + "mean,3.0\n",
        NAMED + "Grand total,12\n",
        NAMED + "Median,2\nS.D.,2.6\nn,3\n",
        NAMED + ",9\n",
        NAMED + "Mean of all walls,3\nStandard error,1.5\n",
        NAMED + "Source: a report of 2019\n",
    ],
)
def test_summaries_and_commented_rows_are_left_out_and_named(tmp_path, text, caplog):
    assert table_of(tmp_path, text).numbers("x").tolist() == [1, 2, 6]
    assert "left out" in caplog.text


def test_subtotals_are_left_out(tmp_path):
    text = NAMED + "Average,3\nd,10\ne,20\nf,40\nAverage,23.3\n"
    assert table_of(tmp_path, text).texts("id") == list("abcdef")


@pytest.mark.parametrize(
    "labels",
    ["good average poor good average", "E Z W S N", "low median high", "min mean max", "#3 #4 D13"],
)
def test_labels_that_look_like_summaries_are_kept(tmp_path, labels):
    rows = (f"{label},{3**i}" for i, label in enumerate(labels.split()))
    assert table_of(tmp_path, "\n".join(["id,x", *rows])).texts("id") == labels.split()


def test_a_merged_cell_serves_all_its_rows(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    for row in (
        ["Walls"],
        ["paper", "fy_web", "fy_ends"],
        ["Oh", 400],
        [None, 410, 500],
        [None, 1, 2],
    ):
        sheet.append(row)
    for cells in ("A1:C1", "A3:A4", "B3:C3"):
        sheet.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx")
    assert table.texts("paper") == ["Oh", "Oh", ""]
    assert table.numbers("fy_ends").tolist() == [400, 500, 2]


def test_labels_that_are_not_utf_8_stay_different(tmp_path):
    text = "paper,x\nMüller,1\nMöller,2\nMüller,3\n"
    first, second, third = table_of(tmp_path, text.encode("cp1252")).texts("paper")
    assert first == third != second


@pytest.mark.parametrize(
    "header", ["id fc\n- MPa\n", "# id fc(MPa)\n", "Tests on three walls\nid fc(MPa)\n"]
)
def test_headers_over_columns_parted_by_spaces(tmp_path, header):
    table = table_of(tmp_path, header + "1 30\n2 40\n3 50\n")
    assert [name.replace(" ", "") for name in table.columns] == ["id", "fc(MPa)"]


@given(
    separator=st.sampled_from(",;\t| "),
    repeats=st.sampled_from([1, 120]),
    rows=st.lists(
        st.tuples(
            st.text('ab ,;"\né', max_size=5).map("w{}w".format),
            st.floats(-80, 1e20).filter(lambda x: "99" not in f"{x:.0f}"),  # no gap code
            st.integers(-80, 900) | st.just("NA"),
        ),
        min_size=2,
        max_size=4,
    ),
)
def test_what_a_csv_writer_wrote_reads_back_at_any_length(
    tmp_path_factory, separator, repeats, rows
):
    # Between spaces a lone quote may be an inch mark, so there no cell runs over two lines.
    assume(separator != " " or not any("\n" in label for label, _, _ in rows))
    last = "wz", -81.37, "NA"  # which no one could take for a row of totals
    rows, path = [*rows * repeats, last], tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("id", "x", "n"), *rows])
    table, (labels, x, n) = read_table(path, ["x"]), zip(*rows, strict=True)
    assert (table.texts("id"), table.numbers("x").tolist()) == (list(labels), list(x))
    np.testing.assert_array_equal(table.numbers("n"), [np.nan if v == "NA" else v for v in n])
    assert table.lines[-1] == 1 + len(rows) + "".join(labels[:-1]).count("\n")


def test_a_repeated_name_is_no_fault_if_other_columns_are_wanted(tmp_path):
    table = table_of(tmp_path, "N,pga,N\n1,0.3,2\n", ["PGA"])
    assert list(table.columns) == ["N #1", "pga", "N #3"]


def test_labels_that_look_alike_are_alike(tmp_path):
    text = "paper,x\nMüller 2001,1\nMu\u0308ller\xa02001,2\n"
    assert table_of(tmp_path, text).texts("paper") == ["Müller 2001"] * 2


def test_a_first_row_with_a_label_like_a_unit_is_data(tmp_path):
    assert table_of(tmp_path, "side,pga\nN,-\nE,0.3\nS,0.2\n").texts("side") == ["N", "E", "S"]
    assert len(table_of(tmp_path, "side,pga\n,-\nE,0.3\nS,0.2\n")) == 2


@pytest.mark.parametrize(
    "rows", ["9.5,300\n-9.5,-300\n20,450\n-20,-450\n0,0", "1,1\n1,3\n2,1\n2,3\n1.500,2.000"]
)
def test_the_end_of_a_cycle_and_a_centre_point_are_no_summaries(tmp_path, rows):
    assert len(table_of(tmp_path, f"a,b\n{rows}\n")) == 5
