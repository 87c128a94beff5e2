"""SPSS, Stata and SAS files give their values, labels, missing values and dates."""

import io
import struct
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError

FRAME = pd.DataFrame(
    {"mass": [1.5, np.nan, 2.25], "site": [1, 2, np.nan], "score": [1.0, 3, 5], "note": [*"abc"]}
)
LABELS = {"site": {1: "north", 2: "south", 3: "east"}, "score": {1: "low", 5: "high"}}


def save_stata(frame, **options):
    frame.to_stata(buffer := io.BytesIO(), write_index=False, **options)
    return buffer.getvalue()


@pytest.fixture
def save_frame(tmp_path):
    def save_as_bytes(frame, kind, labels=None, **options):
        if kind.startswith("dta"):
            return save_stata(frame, version=int(kind[3:]), value_labels=labels)
        if kind == "xpt":
            pyreadstat.write_xport(frame, tmp_path / "saved", **options)
        else:
            options |= {"variable_value_labels": labels, "compress": kind == "zsav"}
            pyreadstat.write_sav(frame, tmp_path / "saved", **options)
        return (tmp_path / "saved").read_bytes()

    return save_as_bytes


@pytest.mark.parametrize("kind", ["sav", "zsav", "dta114", "dta117", "dta118"])
def test_labels_become_categories_only_if_every_value_has_one(read_content, save_frame, kind):
    table = read_content(save_frame(FRAME, kind, LABELS))
    np.testing.assert_array_equal(table.cells[["mass", "score"]], FRAME[["mass", "score"]])
    assert (list(table.cells["site"]), list(table.cells["note"])) == (["north", "south", ""], [*"abc"])
    assert [column.metadata.is_categorical for column in table.columns] == [False, True, False, False]
    assert "Value labels not used, because some values have none: score" in table.notes


def test_spss_user_missing_values_are_missing(read_content, save_frame):
    frame = pd.DataFrame({"x": [1.5, -1, 97, 99], "site": [1.0, 2, 9, 1], "note": [*"abzc"]})
    missing_ranges = {"x": [-1, {"lo": 90, "hi": 99}], "site": [9], "note": ["z"]}
    cells = read_content(save_frame(frame, "sav", LABELS, missing_ranges=missing_ranges)).cells
    np.testing.assert_array_equal(cells["x"], [1.5, np.nan, np.nan, np.nan])
    assert (list(cells["site"]), list(cells["note"])) == (
        ["north", "south", "", "north"],
        ["a", "b", "", "c"],
    )


def test_stata_extended_missing_values_and_floats(read_content):
    content = save_stata(pd.DataFrame({"x": np.float32([-9.9, 7.25]), "count": np.int32([3, 123456789])}))
    content = content.replace(struct.pack("<fi", 7.25, 123456789), struct.pack("<2i", 0x7F000800, 2**31 - 1))
    np.testing.assert_array_equal(read_content(content).cells, [[-9.9, 3], [np.nan, np.nan]])  # .a and .z


@pytest.mark.parametrize("kind", ["sav", "dta118", "xpt"])
def test_dates_are_dates(read_content, save_frame, kind):
    days = [date(2024, 1, 2), None]
    frame = pd.DataFrame({"day": pd.to_datetime(days) if kind == "dta118" else days, "x": [1.5, -2]})
    table = read_content(save_frame(frame, kind))
    assert (table.columns[0].unique_texts, list(table.cells["x"])) == (["2024-01-02", ""], [1.5, -2])


@pytest.mark.parametrize("kind", ["sav", "zsav", "dta114", "dta118", "xpt"])
def test_truncated_file_is_rejected(read_content, save_frame, kind):
    content = save_frame(FRAME, kind)
    for length in 30, len(content) // 2 + 1, len(content) - 9:
        with pytest.raises(InputError, match=r"(Save|Copy) it again"):
            read_content(content[:length])


@pytest.mark.parametrize("kind", ["sav", "zsav", "dta118", "xpt"])
def test_cell_limit_is_enforced(read_content, save_frame, monkeypatch, kind):
    content = save_frame(FRAME, kind)
    monkeypatch.setattr(limits, "MAX_CELLS", FRAME.size)
    assert read_content(content).cells.shape == FRAME.shape
    monkeypatch.setattr(limits, "MAX_CELLS", 5)
    with pytest.raises(InputError, match="more cells than the limit"):
        read_content(content)


def test_byte_limit_applies_to_decompressed_spss(read_content, save_frame, monkeypatch):
    content = save_frame(pd.DataFrame({"text": ["a" * 200] * 500}), "zsav")
    monkeypatch.setattr(limits, "MAX_TABLE_BYTES", 10 * len(content))
    with pytest.raises(InputError, match="decompressed"):
        read_content(content)


def test_crash_of_the_spss_parser_is_an_input_error(read_content, save_frame):
    content = bytearray(save_frame(FRAME, "sav", LABELS))
    offset = content.index(b"SITE    ") - 20  # The variable's type, which is 0 or the length of a string.
    content[offset] = 66
    with pytest.raises(InputError, match="not a readable SPSS file"):
        read_content(bytes(content))
