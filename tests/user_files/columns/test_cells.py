"""How one cell of a feature is read."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from sentlab.pipeline.portable.columns import DAY_FIRST, MONTH_FIRST, InputColumn, UnreadableCell
from sentlab.pipeline.portable.written_dates import seconds_in


@pytest.mark.parametrize(
    "cell",
    [
        *("2021-05-03", "2021/5/3", "2021-05", "2021-05-03T10:20:30.5Z", "2021-05-03 10:20:30+05:30", "2021.05.03"),
        *("2021-05-03T23:20:30-0800", "2021-05-03 10:20:30 UTC", "05/03/2021 12:05 AM", "5/3/21 1:05 pm", "05-03-2021"),
        *(
            "May 3, 2021",
            "3 June 2021",
            "3rd Sept 2021",
            "03-May-21",
            "March 2021",
            "2021-May-03",
            "Feb. 3, 2021 at 4:00 PM",
        ),
        *("Wed Oct 10 20:19:24 +0000 2018", "Mon, 03 May 2021 10:20:30 -0700", "Saturday, March 6, 2021", "1950-01-31"),
    ],
)
def test_a_date_is_read_as_pandas_reads_it(cell):
    assert seconds_in(cell, day_first=False) == pd.to_datetime(cell, utc=True).timestamp()


@pytest.mark.parametrize(
    "cell", ["2021-02-30", "13/13/2021", "1.2.3", "10:20", "May", "ma 3 2021", "2021", "", "2021-05-03 99:99"]
)
def test_what_is_no_date_is_not_read(cell):
    assert seconds_in(cell, day_first=False) is None


@pytest.mark.parametrize(
    ("kind", "notation", "values", "cell"),
    [
        ("number", ",", ["1.250", "1250", "1 250,0", 1250, 1250.0, np.int64(1250), Decimal(1250)], "1250.0"),
        ("number", ",", ["1,125", 1.125, np.float32(1.125)], "1.125"),
        ("number", ".", ["", " ", "NA", None, np.nan, pd.NA], ""),
        ("date", DAY_FIRST, ["02.01.1970", "1970-01-02", date(1970, 1, 2), pd.Timestamp("1970-01-02")], "1.0"),
        ("date", MONTH_FIRST, ["01/02/1970 12:00", np.datetime64("1970-01-02T12:00")], "1.5"),
        ("date", "", [pd.NaT, np.datetime64("NaT"), "null"], ""),
        ("category", "", ["TRUE", "True", True, np.True_], "true"),
        ("category", "", ["12", " 12.0", 12, 12.0], "12"),
        ("category", "", ["NA"], "NA"),
    ],
)
def test_a_value_is_one_cell_however_it_comes(kind, notation, values, cell):
    assert set(map(InputColumn("x", kind, notation).read, values)) == {cell}


@pytest.mark.parametrize(
    ("kind", "notation", "value", "message"),
    [
        ("number", "", "1,250", "decimals or thousands"),
        ("number", ".", "cheap", "'x' is 'cheap', which is not a number"),
        ("number", ".", float("inf"), "not a number"),
        ("number", ".", 10**400, "not a number"),
        ("date", "", "03/05/2021", "day first, or the month"),
        ("date", DAY_FIRST, "12/31/2021", "not a date with the day first"),
        ("category", "", ["a"], "of type list"),
    ],
    ids=range(7),
)
def test_a_cell_of_another_kind_is_refused(kind, notation, value, message):
    with pytest.raises(UnreadableCell, match=message):
        InputColumn("x", kind, notation).read(value)
