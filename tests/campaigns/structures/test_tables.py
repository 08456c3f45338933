"""Buildings from a table with a row for each storey."""

import pytest

import quakefit as qf
from quakefit.campaigns.config.job_file import load_job
from quakefit.campaigns.structures.loading import structures_of

HEADER = (
    "name,class,storey,storey_height (m),floor_mass (t),displacement_1 (mm),force_1 (kN),"
    "displacement_2 (mm),force_2 (kN),displacement_3 (mm),force_3 (kN)\n"
)
ROWS = """school,1,2,3.0,100,10,600,50,680,,
house,02,1,2.8,40,3,250,20,260,40,100
school,1,1,3.5,120,12,900,60,1000,90,400
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "stock.csv").write_text(text, "utf-8")
        table = {"kind": "shear", "spring": "pinching4", "table": tmp_path / "stock.csv"}
        return structures_of(load_job({"structures": table}))

    return read


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace("(", "\uff08").replace(")", "\uff09"),
        lambda text: "Stock\n\n" + text.replace(",", ";").replace(".", ",") + ";;;;;;;;;;\n",
        lambda text: text.replace("name,class,storey,", "Name,CLASS,Story,"),
    ],
)
def test_rows_in_any_order_give_each_building_its_storeys(read, saved):
    stock = read(saved(HEADER + ROWS))
    assert (stock.names, stock.labels["class"]) == (["school", "house"], ["1", "02"])
    assert stock.labels["storeys"] == [2, 1] and "class" not in stock.features
    assert stock.model(0) == qf.shear_building(
        spring="pinching4",
        storey_height=[3.5, 3],
        floor_mass=[120e3, 100e3],
        displacement_1=[0.012, 0.01],
        displacement_2=[0.06, 0.05],
        displacement_3=[0.09, None],
        force_1=[900e3, 600e3],
        force_2=[1000e3, 680e3],
        force_3=[400e3, None],
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("school,1,2", "school,1,3", "line 2: number the storeys of school"),
        ("school,1,2", "school,1,1", "number the storeys of school"),
        ("school,1,2", "school,7,2", "disagree on its class"),
        ("house,", ",", "line 3: name the building"),
        (",680,", ",,", "line 2, force_2 .kN.: has no value"),
        (",40,100", ",40,", "house: give displacement_N and force_N"),
    ],
)
def test_a_table_that_does_not_add_up_is_refused(read, old, new, message):
    with pytest.raises(qf.InputError, match=message):
        read(HEADER + ROWS.replace(old, new))
