"""The cells, units, line numbers and notes that are read from delimited text."""

import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.io.lines import ByteBitmap, Lines
from vrmfuzzy.tables.io.reader import read_table
from vrmfuzzy.tables.io.source import SourceFile
from vrmfuzzy.tables.options import ReadOptions

BODY = "1.5,20,3.25\n2.5,10,4.5\n0.5,40,6.5\n3.5,30,1.75\n"


@pytest.fixture
def read(tmp_path):
    def read_content(content, text_columns=None, **options):
        (path := tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options), text_columns)

    return read_content


def get_units(table):
    return {name: metadata.unit for name, metadata in table.metadata.items()}


@settings(derandomize=True, deadline=None)
@given(st.text("é,\r\n", max_size=150))
def test_lines_and_separator_counts_match_string_methods(text):
    lines, expected = Lines.from_utf8(text.encode()), re.split(r"\r*\n|\r", text)
    assert list(lines) == expected
    counts = ByteBitmap(lines.content, b",").count_between(lines.starts, lines.ends)
    assert counts.tolist() == [line.count(",") for line in expected]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r\r\n", "\r"])
def test_line_endings_change_no_line_number_or_cell(read, newline):
    text = 'Logger\nBench 2\nx,note\n1,"a\nb"\n\n2,c\n3,d'
    cells = read(text.replace("\n", newline), skip_rows=2).cells
    assert cells["note"].to_dict() == {4: "a\nb", 7: "c", 8: "d"}


@pytest.mark.parametrize("encoding", ["latin_1", "mac_roman", "cp850", "utf_16_le", "utf-8-sig", "utf-32"])
def test_encoding_accepts_python_codec_names(read, encoding):
    assert list(read(f"süd,b,y\n{BODY}".encode(encoding), encoding=encoding).cells) == ["süd", "b", "y"]


@pytest.mark.parametrize("encoding", ["klingon", "hex", "rot13"])
def test_encoding_must_be_a_text_codec(read, encoding):
    with pytest.raises(InputError, match="not a text encoding"):
        read(BODY, encoding=encoding)


def test_repeated_names_are_reported(read):
    table = read(f"temp,temp,temp\nK,°C,s\n{BODY}")
    assert get_units(table) == {"temp": "K", "temp.1": "°C", "temp.2": "s"}
    assert "Repeated column names, numbered: temp.1, temp.2" in table.notes


@pytest.mark.parametrize("separator", " ,\t;")
@pytest.mark.parametrize(
    ("quote", "cells"),
    [
        ('\\"', ['1" pipe', "hose"]),
        ('\\"', ['12"', '14"']),
        ('\\"', ['say "a, b"', "C:\\dir"]),
        ('""', ["C:\\dir\\", "D:\\"]),
        ('""', ['a\\"b', "C:\\dir\\"]),
    ],
)
def test_quotes_are_escaped_by_backslash_or_doubling(read, separator, quote, cells):
    rows = [["1.5", '"' + cell.replace('"', quote) + '"', '"p"'] for cell in cells]
    text = "\n".join(map(separator.join, [['"x"', '"note"', '"y"'], *rows]))
    assert read(text).cells["note"].tolist() == cells


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("mag,mag,mag", {"a": "mag", "b": "mag", "y": "mag"}),
        ("d,km/s, \n---,---,---", {"a": "d", "b": "km/s"}),
        ("[Msun],(mg/L),[-]", {"a": "Msun", "b": "mg/L"}),
        ("-,years,score", {"b": "years", "y": "score"}),
        ("1/s,cells/mL,m s-1", {"a": "1/s", "b": "cells/mL", "y": "m s-1"}),
    ],
)
def test_unit_row_becomes_metadata(read, rows, expected):
    table = read(f"a,b,y\n{rows}\n{BODY}")
    assert (get_units(table), len(table.cells)) == (expected, 4)
    assert table.notes[1].startswith("Units on line 2: ")


def test_workbook_unit_row_becomes_metadata(read):
    frame = pd.DataFrame([["(g)", None, "mag"], [1.5, 20, 3], [2.5, 10, 4], [4, 7, 9]], columns=list("aby"))
    frame.to_excel(buffer := io.BytesIO(), index=False)
    assert get_units(read(buffer.getvalue())) == {"a": "g", "y": "mag"}


@pytest.mark.parametrize(
    "row", ["0 mM,0 min,0.02 AU", "5 g,,lost", "n.d.,lost,not measured", "lost,broken,n.m.", "bdl,n.d.,<1"]
)
def test_first_row_of_measurements_or_markers_is_data(read, row):
    table = read(f"a,b,y\n{row}\n{BODY}")
    assert table.cells.loc[2].tolist() == row.split(",")
    assert not table.metadata


def test_numbers_equal_python_floats(read):
    generator = np.random.default_rng(0)
    values = generator.normal(size=1000) * 10.0 ** generator.integers(-30, 30, 1000)
    text = "x;y\n" + "".join(f"{value!r};{value:.25e}\n" for value in values.tolist())
    for decimal in ".,":
        np.testing.assert_array_equal(read(text.replace(".", decimal), []).cells, np.c_[values, values])


@pytest.mark.parametrize(
    ("format_cell", "is_numeric"),
    [
        (lambda row: f"{row / 7}", True),
        (lambda row: f"{row / 7:.3f}", True),
        (lambda row: f"{row % 9}.10", False),
        (lambda row: f"{row // 12}.{row % 12}", False),
        (lambda row: f"{row:05}", False),
    ],
)
def test_text_column_is_converted_unless_its_spelling_matters(read, format_cell, is_numeric):
    cells = list(map(format_cell, range(600)))
    text = "x,y\n" + "".join(f"1,{cell}\n" for cell in cells)
    assert read(text, ["y"]).cells["y"].tolist() == (list(map(float, cells)) if is_numeric else cells)
    assert read(text).cells["y"].tolist() == cells


def test_text_at_the_end_of_a_large_file_keeps_its_column_as_written(read):
    row_count, padding = 12_000, ",1" * 99  # pandas infers types for about a million cells at a time.
    header = ",".join(f"x{index}" for index in range(100))
    cells = read(f"{header}\n" + f"007{padding}\n" * row_count + f"A7{padding},\n", []).cells
    assert cells["x0"].tolist() == ["007"] * row_count + ["A7"]
    assert (cells["x99"] == 1).all()


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("payload", [b"\n" * 100, b"x" * 100])
def test_line_limits_apply_only_to_text(tmp_path, monkeypatch, compress, payload):
    monkeypatch.setattr(limits, "MAX_TABLE_ROWS", 10)
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 10)
    (path := tmp_path / "table").write_bytes(compress(content := b"$FL2\x02\0\0\0" + payload))
    source = SourceFile(path, ReadOptions(), None, ())
    assert source.content == content
    with pytest.raises(InputError, match="limit of 10"):
        list(source.lines)
