"""`read_table` selects a format by content, and imports its library only then."""

import subprocess
import sys

import pytest

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.io.reader import FORMATS, read_table
from vrmfuzzy.tables.options import ReadOptions


def test_csv_path_may_be_a_string_and_needs_no_extra(tmp_path):
    (path := tmp_path / "table.csv").write_text("x,y\n1,2\n3,4\n")
    script = """
import sys
from vrmfuzzy.tables.io.reader import ReadOptions, read_table
assert read_table(sys.argv[1], ReadOptions()).cells.shape == (2, 2)
assert not {"astropy", "openpyxl", "pyreadstat", "pyarrow.parquet"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_unsupported_file_error_lists_the_formats():
    with pytest.raises(InputError, match=r"table\.ods: Cannot read a \.ods file") as caught:
        read_table("table.ods", ReadOptions())
    assert all(file_format.description in str(caught.value) for file_format in FORMATS)


@pytest.mark.parametrize(
    ("content", "module", "extra"),
    [
        (b"PAR1\x15", "pyarrow", "parquet"),
        (b"$FL2@(#)", "pyreadstat", "spss"),
        (b"|  x|\n 1.5\n", "astropy.io", "astronomy"),
    ],
)
def test_missing_library_error_names_the_extra(read_content, monkeypatch, content, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=f"Install the '{extra}' extra"):
        read_content(content)
