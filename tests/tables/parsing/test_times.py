import numpy as np
import pandas as pd
import pytest

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.parsing.cells import CellFormat
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.parsing.times import parse_time_ranks


def rank_cells(cells):
    return list(parse_time_ranks(Column(pd.Series(cells, name="when"), CellFormat())))


@pytest.mark.parametrize(
    "date_format",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M",
        "%Y%m%d",
        "%d.%m.%Y",
        "%m/%d/%Y %I:%M %p",
        "%d-%b-%Y",
        "%B %d, %Y",
        "%Y-%m",
        "%b %Y",
    ],
)
def test_shuffled_dates_are_ranked(date_format):
    ranks = np.random.default_rng(0).integers(0, 40, 200)
    timestamps = pd.Timestamp("2019-11-20") + pd.to_timedelta(ranks * 775, "h")
    assert rank_cells(timestamps.strftime(date_format)) == list(np.unique(ranks, return_inverse=True)[1])


@pytest.mark.parametrize(
    "cells",
    [
        ["9:30", "10:05:01", "100:00"],
        ["12:30 am", "11:00 AM", "1:00pm"],
        ["-1", "9,5", "10"],
        [0.5, 2.0, 10.0],
        ["2020-01-01 12:00+05:00", "2020-01-01 09:00+00:00", "2020-01-02"],
    ],
)
def test_times_numbers_and_time_zones_are_ranked(cells):
    assert rank_cells([cells[1], cells[2], cells[0]]) == [1, 2, 0]


def test_sorted_rows_resolve_day_month_ambiguity():
    assert rank_cells(["11/01/20", "12/01/20", "01/02/20", "02/02/20"]) == [0, 1, 2, 3]
    with pytest.raises(InputError, match="which number is the day"):
        rank_cells(["03/01/2020", "01/02/2020", "05/05/2020", "02/03/2020"])


@pytest.mark.parametrize(
    "valid_cells", [["2020-01-01", "2020-01-02"], ["13.1.2020", "14.1.2020"], ["1", "2"]]
)
@pytest.mark.parametrize(("invalid_cell", "expected_text"), [("soon", "'soon'"), ("", "an empty cell")])
def test_error_message_locates_invalid_cell(valid_cells, invalid_cell, expected_text):
    with pytest.raises(InputError, match=f"row 2, column 'when'.*got {expected_text}"):
        rank_cells([*valid_cells, invalid_cell])
