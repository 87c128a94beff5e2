import csv
import io

import pandas as pd
import pytest

from vrmfuzzy.tables.io import writer


def write_and_parse(frame):
    writer.write_csv(frame, text := io.StringIO())
    return list(csv.reader(io.StringIO(text.getvalue())))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\t=1", "-e1", "-1\n=1"])
def test_formula_text_is_escaped(text):
    assert write_and_parse(pd.DataFrame({text: ["plain", text]})) == [[f"'{text}"], ["plain"], [f"'{text}"]]


@pytest.mark.parametrize("text", ["+1", "-0,5", "-1e-3", "-5%", "-", "++", "a=b", "汉字"])
def test_numbers_and_plain_text_are_not_escaped(text):
    assert write_and_parse(pd.DataFrame({"a": [text, "=x"], "b": [-1.5, None]}))[1:] == [
        [text, "-1.5"],
        ["'=x", ""],
    ]


def test_batches_are_concatenated_in_order(monkeypatch):
    monkeypatch.setattr(writer, "_FLOATS_PER_CELL", 10**6)
    rows = [[str(row), 'a "b",\nc' if row == 150 else ""] for row in range(250)]
    assert write_and_parse(pd.DataFrame(rows, columns=["a", "b"])) == [["a", "b"], *rows]


def test_failed_write_preserves_the_existing_file(tmp_path, monkeypatch):
    def raise_disk_full(*arguments):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(writer.progress, "report_progress", raise_disk_full)
    with pytest.raises(OSError, match=r"out\.csv"):
        writer.write_csv(pd.DataFrame({"a": [1]}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
