"""A Parquet file gives the cells of its CSV equivalent, and the metadata that it declares."""

import io
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from vrmfuzzy.exceptions import InputError


def save_arrow_table(table):
    parquet.write_table(table, buffer := io.BytesIO())
    return buffer.getvalue()


def find_flagged_names(table, flag):
    return [column.name for column in table.columns if getattr(column.metadata, flag)]


def test_declared_categories_are_categorical(read_content):
    frame = pd.DataFrame(
        {"code": pd.Categorical([3, None, 7]), "site": pd.Categorical([*"aba"]), "text": [*"aba"]}
    )
    arrow_table = pa.Table.from_pandas(frame).replace_schema_metadata()
    for content in frame.to_parquet(), frame.to_parquet(store_schema=False), save_arrow_table(arrow_table):
        table = read_content(content)
        assert table.cells.to_dict("list") == {"code": [3, "", 7], "site": [*"aba"], "text": [*"aba"]}
    for content in frame.to_parquet(), save_arrow_table(arrow_table):
        assert find_flagged_names(read_content(content), "is_categorical") == ["code", "site"]


def test_polars_categories_are_categorical(read_content):
    schema = {"category": pl.Categorical, "enum": pl.Enum(["1", "2"]), "text": pl.String}
    pl.DataFrame({name: ["1", "2"] for name in schema}, schema).write_parquet(buffer := io.BytesIO())
    assert find_flagged_names(read_content(buffer.getvalue()), "is_categorical") == ["category", "enum"]


def test_only_unnamed_index_levels_are_indices(read_content):
    index = pd.MultiIndex.from_arrays([[4, 9], [1, 7], ["a", "b"]], names=[None, "dose", None])
    table = read_content(pd.DataFrame({"x": [1.5, 2.5]}, index).to_parquet())
    assert list(table.cells) == ["x", "rownames", "dose", "rownames.1"]
    assert find_flagged_names(table, "is_index") == ["rownames", "rownames.1"]


@pytest.mark.parametrize(("name", "expected"), [("dose", {"dose": [10, 20]}), (None, {})])
def test_range_index_is_a_column_if_it_is_named(read_content, name, expected):
    frame = pd.DataFrame({"x": [1.5, 2.5]}, pd.RangeIndex(10, 30, 10, name=name))
    assert read_content(frame.to_parquet()).cells.to_dict("list") == {"x": [1.5, 2.5]} | expected


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (pa.array([-9.9, None], pa.float32()), [-9.9, np.nan]),
        (pa.array(np.array([0.1, 2], np.float16)), [0.1, 2]),
        (pa.array([Decimal("1.234"), None]), [1.234, np.nan]),
        (pa.array([3, None]), [3, np.nan]),
    ],
)
def test_numbers_equal_their_decimal_text(read_content, array, expected):
    table = read_content(save_arrow_table(pa.table({"x": array})), decimal=",")
    np.testing.assert_array_equal(table.columns[0].numbers.values, expected)


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (pa.array([2**53 + 1, None]), "9007199254740993"),
        (pa.array([2**64 - 1, None], pa.uint64()), "18446744073709551615"),
        (pa.array([Decimal(10**20 + 1), None]), "100000000000000000001"),
        (pa.array([date(2024, 1, 2), None]), "2024-01-02"),
        (pa.array([datetime(2024, 1, 2, 3), None], pa.timestamp("ns")), "2024-01-02 03:00:00"),
        (pa.array([datetime(2024, 1, 2, 3), None], pa.timestamp("ms", "UTC")), "2024-01-02 03:00:00+00:00"),
        (pa.array([True, None]), "True"),
    ],
)
def test_other_types_keep_their_text(read_content, array, expected):
    assert read_content(save_arrow_table(pa.table({"x": array}))).columns[0].unique_texts == [expected, ""]


def test_repeated_names_are_numbered(read_content):
    content = save_arrow_table(pa.table([[1.5], ["a"], ["b"]], names=["temp", "temp", "temp "]))
    assert read_content(content).cells.to_dict("list") == {"temp": [1.5], "temp.1": ["a"], "temp.2": ["b"]}


def test_nested_column_is_rejected(read_content):
    with pytest.raises(InputError, match="'x' holds lists"):
        read_content(save_arrow_table(pa.table({"x": [[1, 2]]})))
