"""Every encoding of a table gives the same rows, or an error that names the location and the fix."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.io import reader
from vrmfuzzy.tables.io.reader import read_table
from vrmfuzzy.tables.io.source import FileFormat
from vrmfuzzy.tables.options import ReadOptions
from vrmfuzzy.tables.parsing.cells import CellFormat
from vrmfuzzy.tables.table import Table

HEADER = "site,mass,length,y\n"
BODY = "north,1234.5,3.25,cat\nsouth,20.75,-4.5,dog\nnorth,34.5,5.125,cat\nsouth,7,6.5,dog\n"
CLEAN = HEADER + BODY
SEMICOLONS = CLEAN.replace(",", ";")


def assert_equals_clean_table(table):
    assert table.features.reset_index(drop=True).to_dict("list") == {
        "site": ["north", "south", "north", "south"],
        "mass": [1234.5, 20.75, 34.5, 7],
        "length": [3.25, -4.5, 5.125, 6.5],
    }
    assert list(table.target.written) == ["cat", "dog", "cat", "dog"]


def insert_row(row):
    return CLEAN.replace("north,34.5", row + "\nnorth,34.5")


EQUIVALENT_FILES = {
    "plain": CLEAN,
    "byte order mark": "\ufeff" + CLEAN.replace("site", '"site"'),
    "windows": CLEAN.replace("\n", "\r\n"),
    "UTF-16 LE": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16 BE": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "padded with commas": (SEMICOLONS + ";;;\n").replace("\n", ",,\n").replace("dog,,", "dog"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "quoted cells between spaces": '"' + CLEAN.replace(",", '" "').replace("\n", '"\n"')[:-1],
    "from NumPy": "# " + CLEAN.replace(",", " "),
    "markdown": (HEADER + "---,---,---,---\n" + BODY).replace(",", " | "),
    "title as wide as the table": "Field work, north, south, spring\n" + CLEAN,
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234", "1\xa0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": '"'
    + SEMICOLONS.replace(".", ",").replace(";", '","').replace("\n", '"\n"')[:-1],
    "sep line": "sep=;\n" + SEMICOLONS,
    "padding": CLEAN.replace(",", " , "),
    "title": "Field work, spring\n\n" + CLEAN,
    "padded title": "Field work,,,\n,,,\n" + CLEAN,
    "export details": "Operator,Kim\nSamples,4\n\n" + CLEAN,
    "group names": "Place,Size,,Result\n" + CLEAN,
    "units": HEADER + ",g,mm,\n" + BODY,
    "dashes for units": HEADER + ",-,-,-\n" + BODY,
    "one unit for all": HEADER + ",ppm,ppm,\n" + BODY,
    "catalog": "#\n#Column,a,(F4.1),1\n" * 200 + "\n" + HEADER + " ,g,mm, \n----,--,--,-\n" + BODY,
    "comment with a unmatched quote": '# 5" disc\n# of 2 kinds\n' + CLEAN,
    "comment among the rows": insert_row("# recalibrated"),
    "three header rows": "field,scale,ruler,vet\n" + HEADER + ",g,mm,\n" + BODY,
    "concatenated files with units": HEADER
    + ",g,mm,\n"
    + insert_row("\n" + HEADER + ",g,mm,")[len(HEADER) :],
    "empty rows": insert_row("\n,,,\n   ") + ",,,\n\n",
    "second header": insert_row("\nAutumn\n" + HEADER),
    "totals and footnote": CLEAN + "Total,1296.75,10.375,\n\nSource: own work,,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + BODY.replace("\n", ",\n"),
    "letter case": CLEAN.replace(",y", ",Y ").replace("north,34", "NORTH,34"),
    "unicode minus": CLEAN.replace("-4.5", "−4.5"),
    "parenthesized negative": CLEAN.replace("-4.5", "(4.5)"),
    "currency": CLEAN.replace("20.75", "$20.75"),
    "full-width digits": CLEAN.replace("20.75", "２０．７５"),
    "nul": CLEAN.replace("south", "south\0"),
}


@pytest.mark.parametrize("text", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_equivalent_files_give_the_same_table(load, text):
    assert_equals_clean_table(load(text))


INVALID_FILES = {
    "short row": (insert_row("north,1,cat"), r"table.csv, line 4: expected 4 fields but found 3"),
    "long row": (insert_row("north,1,5,2,cat"), "line 4: expected 4 fields but found 5"),
    "long first row": (HEADER + "north,1,5,2,cat\n" + BODY, "line 2: expected 4"),
    "unquoted comma before an empty cell": (insert_row("north,1,2,\nnorth,1,5,2,"), "line 5: expected 4"),
    "text in a numeric column": (
        insert_row("north,trace,1,cat"),
        "line 4, column 'mass': 'trace' is not a number.*`missing",
    ),
    "line after a two-line cell": (insert_row('"far\nnorth",1,2,cat\n\nnorth,?!,1,cat'), "line 7, column"),
    "infinity": (insert_row("north,inf,1,cat"), "line 4, column 'mass'.*too large"),
    "mixed decimal separators": (
        insert_row('north,"1,5",1,cat'),
        "line 4, column 'mass'.*decimal separator",
    ),
    "unclosed quote": (insert_row('north,1,2,"cat'), "line 4: a quote"),
    "ditto marks": (insert_row('north,1,2,"\nnorth,3,4,"'), "line 4: a quote"),
    "ditto marks around an empty line": (insert_row('north,1,2,"\n\nnorth,3,4,"'), "line 4: a quote"),
    "padded ditto marks": (insert_row('north,1,2, "\nnorth,3,4, "'), "line 4: a quote"),
    "ditto marks in aligned columns": (
        insert_row('north,1,2,"\nnorth,3,4,"').replace(",", "   "),
        "line 4: a quote",
    ),
    "ditto marks among words": ('a,b,y\np,q,r\np,",s\np,",r\nt,q,s\n', "line 3: a quote"),
    "unmatched quotes on two rows": (insert_row('"north,1,2,cat\nsouth",3,4,dog'), "line 4: a quote"),
    "unmatched quotes on three rows": (insert_row('north,1,2,"cat\nx,,5,cat\nx,3,4,dog"'), "line 4: a quote"),
    "unmatched quotes over detection limits": (insert_row('x,1,2,"cat\nx,<1,<2,dog"'), "line 4: a quote"),
    "unmatched quote before a quoted cell": (insert_row('north,1,2,"cat\nx,3,4,"a, b"'), "line 4: a quote"),
    "no header": (BODY, "line 1.*no_header=True"),
    "no header, numbers only": ("1.5,2,0\n2.5,1,1\n0.5,4,0\n", "line 1.*no_header=True"),
    "measurements are not a header": ("0 mM,0 min,0.02 AU\n1,5,0.3\n2,9,0.4\n", "line 1.*no_header=True"),
    "two tables": (CLEAN + "\n#Two\nname,c\ns1,1\n", "line 8: a second table.*skip_rows=0.*skip_rows=7"),
    "two tables of one width": (CLEAN + "\nSites\na,b,c,d\nx,1,2,z\n", "line 8: a second table"),
    "decimal commas are not row names": ("site,x,y\np,1,5,a\nq,2,5,b\nr,3,5,a\n", "expected 3 fields"),
    "corrupt gzip": (gzip.compress(CLEAN.encode())[:-9], "corrupt or truncated"),
    "corrupt Parquet": (b"PAR1\x15 and no more", "not a readable Parquet"),
    "corrupt ARFF": ("@relation r\n@attribute y real\n@data\n1\n2,5%\n", "not valid ARFF.*line 5"),
    "header only": (HEADER, "no rows"),
    "empty": ("\n", "empty"),
    "ambiguous comma": ('x,y\n"1,234",a\n"2,500",b\n7,a\n9,b\n', "line 2, column 'x'.*`decimal"),
    "ambiguous point": ("x;y\n1.234;a\n2.500;b\n7;a\n9;b\n", "line 2.*`decimal"),
    "not UTF-8": (insert_row("süd,1,2,cat").encode("cp1252"), "line 4.*`encoding"),
    "corrupt workbook": (b"PK\x03\x04 and no more", "not a readable xlsx"),
}


@pytest.mark.parametrize(("content", "message"), INVALID_FILES.values(), ids=INVALID_FILES)
def test_invalid_file_names_the_location(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_options_resolve_ambiguous_files(load):
    text = "x;y\n1.234;a\n2.500;b\n7;a\n9;b\n"
    assert list(load(text, decimal=",").features["x"]) == [1234, 2500, 7, 9]
    assert list(load(text, decimal=".").features["x"]) == [1.234, 2.5, 7, 9]
    assert_equals_clean_table(load(CLEAN.encode("utf-16"), encoding="utf-16"))
    assert_equals_clean_table(load(CLEAN.replace(",", ":"), sep=":"))
    assert_equals_clean_table(load(BODY + CLEAN, skip_rows=4))
    table = load(BODY, no_header=True, target="4")
    assert (table.target_name, len(table.target)) == ("column4", 4)


def test_skip_rows_selects_either_of_two_tables(load):
    other = "a,b\n1,2\n3,4\n"
    with pytest.warns(UserWarning, match="Another table starts on line 7"):
        assert_equals_clean_table(load(CLEAN + "\n" + other, skip_rows=0))
    assert_equals_clean_table(load(other + "\n" + CLEAN, skip_rows=4))


@pytest.mark.parametrize(("sep", "quoting"), [(" ", 2), (",", 2), ("\t", 0)])
@pytest.mark.parametrize("names", ["pqrs", "1234"])
def test_r_row_names_are_detected(load, sep, quoting, names):
    frame = pd.read_csv(io.StringIO(CLEAN)).set_axis(list(names))
    assert_equals_clean_table(load(frame.to_csv(sep=sep, quoting=quoting, index_label=False)))


def test_expected_columns_select_the_header_row(tmp_path):
    (path := tmp_path / "new.csv").write_text("ICP,XRF\nCu,Zn\nppm,ppm\n1.5,2.5\n")
    cells = read_table(path, ReadOptions(), expected_columns=["Cu"]).cells
    assert cells.to_dict("list") == {"Cu": ["1.5"], "Zn": ["2.5"]}


def test_gzip_and_parquet_are_read(load):
    assert_equals_clean_table(load(gzip.compress(CLEAN.encode()), "table.csv.gz"))
    frame = pd.read_csv(io.StringIO(CLEAN)).set_axis(list("pqrs"))
    frame = frame.astype({"site": "category"}).assign(day=pd.date_range("2024-01-01", periods=4))
    assert_equals_clean_table(load(frame.to_parquet(), "table.parquet"))
    nullable = pd.DataFrame({"x": [1, None, 3, 7, 5], "y": [0, 1, 0, 1, None]}, dtype="Int64")
    table = load(nullable.to_parquet())
    np.testing.assert_array_equal(table.features["x"], [1, np.nan, 3, 7])
    assert list(table.target.written) == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "compress", [lambda frame: gzip.compress(frame.to_csv().encode()), pd.DataFrame.to_parquet]
)
def test_byte_limit_applies_to_decompressed_size(load, monkeypatch, compress):
    content = compress(pd.DataFrame({"x": "a" * 100_000, "y": [1, 2]}))
    monkeypatch.setattr(limits, "MAX_TABLE_BYTES", len(content))
    with pytest.raises(InputError, match=r"decompressed.*limit"):
        load(content)


def test_arff_column_types_are_preserved(load):
    table = load(
        "% a comment\n@RELATION r\n@ATTRIBUTE\tmass\tREAL\n@attribute 'the site' {süd,'far north'}\n"
        "@attribute grade {1,2,3}\n@attribute y {1,2,3}\n@data\n"
        "1.5,süd,1,1\n?,'far north',2,2\n{0 4,2 3,3 3}\n2,süd,1,1\n3,süd,?,2\n5,süd,2,3\n"
    )
    np.testing.assert_array_equal(table.features["mass"], [1.5, np.nan, 4, 2, 3, 5])
    assert list(table.features["the site"][:3]) == ["süd", "far north", "süd"]
    assert list(table.features["grade"]) == ["1", "2", "3", "1", "", "2"]
    assert list(table.target.labels) == [1, 2, 3]


def test_missing_tokens_become_nan_without_dropping_rows(load):
    missing_tokens = ["", "NA", "n/a", "NaN", "?", "-", "#DIV/0!", "-999.0", "lost"]
    table = load({"x": [1.5, 2.5, *missing_tokens], "y": "ababababab" + "a"}, missing=("-999", "LOST"))
    np.testing.assert_array_equal(table.features["x"], [1.5, 2.5] + [np.nan] * len(missing_tokens))


@pytest.mark.parametrize("names", [["400", "410", "420", "430"], ["Na", "1998", "2004", "7.5"]])
def test_numeric_column_names_are_accepted(load, names):
    values = np.random.default_rng(0).random((4, 6)).round(2)
    assert list(load(dict(zip(names, values, strict=True)) | {"y": "ababab"}).features) == names


@pytest.mark.parametrize(
    ("row", "cell"),
    [
        ('0.5,"{}",1', "a, b\nc, d, e\nf, g"),
        ('0.5,"{}",1', "a,b\nc,d,e\nf,g"),
        ('0.5,"{}",1', "1, 2\n3, 4, 5\n6, 7"),
        ('0.5,"{}",1', "a,b\n\nc,d"),
        ('p,"{}",q', "a, b\nc, d, e\nf, g"),
        ('p,"{}",q', "a,b\nc,d"),
    ],
)
def test_multiline_cell_with_separators_is_one_cell(tmp_path, row, cell):
    (path := tmp_path / "table.csv").write_text("\n".join(["x,note,y", row.format("ok"), row.format(cell)]))
    assert list(read_table(path, ReadOptions(skip_rows=0)).cells["note"]) == ["ok", cell]


@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize(
    "text",
    ["0.0000000000000000113", "-0.000000000000012345678", "000000000000000000123.5", "1" * 25, "9" * 19],
)
def test_long_numbers_keep_their_precision(load, text, decimal):
    table = load(f"x;y\n{text};a\n1.5;b\n2.5;a\n3.5;b\n".replace(".", decimal))
    assert table.features["x"].iloc[0] == pytest.approx(float(text), rel=1e-12, abs=0)


@pytest.mark.parametrize("name", ["2SE", "±", "SD", "err", "+/-", "2σ", "1s", "temp", "U"])
def test_repeated_column_names_are_numbered_as_in_pandas(tmp_path, name):
    path = tmp_path / "table.csv"
    path.write_text(f"U,{name},Th,{name},He,{name}\n1,.1,2,.4,3,.2\n4,.3,5,.1,7,.6\n", encoding="utf-8")
    cells, expected = read_table(path, ReadOptions(), text_columns=[]).cells, pd.read_csv(path)
    assert list(cells.to_dict("list").items()) == list(expected.to_dict("list").items())


@pytest.mark.parametrize(
    "limit", ["MAX_TABLE_BYTES", "MAX_TABLE_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_TRAINING_ROWS"]
)
def test_size_limits_are_enforced(load, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match=r"limit of 3\b|than the 3 "):
        load(CLEAN)


def test_registered_file_format_is_used(load, monkeypatch):
    def read_json(source):
        return Table(pd.read_json(io.BytesIO(source.content)), CellFormat(source.options.missing))

    json_format = FileFormat("JSON files", lambda source: source.content.startswith(b"[{"), read_json)
    monkeypatch.setattr(reader, "FORMATS", (json_format, *reader.FORMATS))
    assert_equals_clean_table(load(pd.read_csv(io.StringIO(CLEAN)).to_json(orient="records")))
    assert_equals_clean_table(load(CLEAN))
