import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quakefit.base.tables.output import columns_text, csv_text, table_text


def test_numbers_are_in_full_and_nan_is_empty():
    assert (
        csv_text("abc", [(-0.1 - 0.2, math.nan, "x,y")]) == 'a,b,c\n-0.30000000000000004,,"x,y"\n'
    )


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@A1"])
def test_text_cannot_run_in_a_spreadsheet(text):
    assert csv_text([text], [[text]]) == f"'{text}\n'{text}\n"


def test_a_data_frame_loses_its_index_and_keeps_its_integers():
    table = pd.DataFrame({"n": [1, 2], "x": [0.5, math.nan]}, index=["p", "q"])
    assert table_text(table) == "n,x\n1,0.5\n2,\n"


@given(st.lists(st.tuples(st.text('-+=1.e,"\n\ta', max_size=4), st.floats()), min_size=1))
def test_columns_give_the_same_text_as_rows(rows):
    cells, numbers = zip(*rows, strict=True)
    assert columns_text(["a", "b"], [cells, np.array(numbers)]) == csv_text(["a", "b"], rows)
