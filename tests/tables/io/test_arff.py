"""Valid ARFF is read as Weka reads it, and invalid ARFF gives an error that names the line."""

import time
from contextlib import suppress

import numpy as np
import pytest

from vrmfuzzy.exceptions import InputError, TableWarning

HEADER = "@relation r\n@attribute x numeric\n@attribute site {p,'q r'}\n@data\n"


def make_single_column(declaration, *rows):
    return "\n".join(["@relation r", f"@attribute x {declaration}", "@data", *rows])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows",
    [
        "1.5,p\n0,'q r'",
        '1.5\tp\n\n0 \t "q r"\n',
        " 1.5 , p , % it's {checked}\n% comment\n'0','q r'%",
        "1.5,,p\n0,'q r',",
        "{0 1.5}\n{ 1 'q r' } % sparse",
        "{1 p,0 1.5}, {2}\n0,'q r' {2}",
    ],
)
def test_row_spellings_give_the_same_cells(read_content, rows):
    assert read_content(HEADER + rows).cells.to_dict("list") == {"x": [1.5, 0], "site": ["p", "q r"]}


def test_header_spellings_are_accepted(read_content):
    table = read_content(
        "% comment\n @Relation 'a, b' % comment\n@ATTRIBUTE\t'a \\'b\\''\tInteger [0,9]\n"
        '@attribute "a" REAL {0.5}\n@attribute a{ 1 2, "}" }% comment\n@attribute s String\n@DATA % rows\n'
        "1.5,2,1,z\n"
    )
    assert table.cells.to_dict("index") == {8: {"a 'b'": 1.5, "a": 2, "a.1": "1", "s": "z"}}
    assert [column.metadata.is_categorical for column in table.columns] == [False, False, True, False]


def test_special_numbers_and_missing_values(read_content):
    cells = read_content(make_single_column("integer", "Infinity", "-Infinity", "NaN", "?", "1E3")).cells
    np.testing.assert_array_equal(cells["x"], [np.inf, -np.inf, np.nan, np.nan, 1000])
    assert list(read_content(make_single_column("integer", "9007199254740993", "?")).cells["x"]) == [
        2**53 + 1,
        "",
    ]
    cells = read_content(HEADER + "1.5,\n,'q r'\n{0 ?,1 ?}\n{}").cells
    np.testing.assert_array_equal(cells["x"], [1.5, np.nan, np.nan, 0])
    assert list(cells["site"]) == ["", "q r", "", "p"]


def test_quotes_and_escapes(read_content):
    rows = [r"'a\'b'", r'"a, {b} 5% \"c\""', r"'\\n\n\t\101\u00e9\%'", "O'Brien"]
    expected = ["a'b", 'a, {b} 5% "c"', "\\n\n\tAé%", "O'Brien"]
    assert list(read_content(make_single_column("string", *rows)).cells["x"]) == expected


@pytest.mark.parametrize(
    ("date_format", "text", "expected"),
    [
        ("", "2024-02-01T03:04:05", "2024-02-01 03:04:05"),
        ("yyyyMMdd", "20240201", "2024-02-01"),
        ('"dd/MM/yy"', "01/02/24", "2024-02-01"),
        ("\"d MMM yyyy 'at' h:mm a Z\"", "1 Feb 2024 at 3:04 PM +0100", "2024-02-01 14:04:00"),
        ('"d MMMM yyyy"', "1 février 2024", "1 février 2024"),
        ("\"YYYY-'W'ww\"", "2024-W05", "2024-W05"),
    ],
)
def test_dates_of_any_format(read_content, date_format, text, expected):
    content = make_single_column(f"date {date_format}", f'"{text}"', "?")
    assert list(read_content(content).cells["x"]) == [expected, ""]


def test_unequal_instance_weights_give_a_warning(read_content):
    with pytest.warns(TableWarning, match="weights, as on line 6, are not used"):
        assert list(read_content(HEADER + "1,p\n2,p,{5}\n").cells["x"]) == [1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "1,p\n2", "line 6 has 1 values for 2 attributes"),
        (HEADER + "1,'q r", "line 5 has an unclosed quote"),
        (HEADER + "1,p\n\n2,s", "line 7, column 'site': 's' is not among"),
        (HEADER + "1,p,{heavy}", "line 5 has an instance weight"),
        (HEADER + "{0 1", "line 5 has a brace"),
        *((HEADER + row, "line 5 must be .INDEX") for row in ["{2 1}", "{0 1,0 2}", "{-1 1}", "{0}"]),
        (HEADER, "empty"),
        (HEADER.removesuffix("@data\n"), "no @data line"),
        (HEADER.replace("@data", "1,p"), "line 4 must be '@attribute"),
        (make_single_column("float"), "line 2 must declare"),
        (make_single_column("relational\n@attribute a real\n@end x"), "line 2, column 'x': a relational"),
    ],
)
def test_invalid_arff_error_names_the_line(read_content, content, message):
    with pytest.raises(InputError, match=message):
        read_content(content)


def test_text_in_a_numeric_attribute_is_located(load):
    with pytest.raises(InputError, match="line 8, column 'x': 'oops' is not a number"):
        load(HEADER + "1,p\n2.5,'q r'\n3,p\noops,p\n7,p\n9,'q r'", target="site")


@pytest.mark.parametrize("pattern", ["a,", " ", ", ", "'", "\\'", "'a' ", "{", "1", "y"])
def test_long_lines_are_read_in_linear_time(read_content, pattern):
    text, start = pattern * 30_000, time.process_time()
    for content in [
        make_single_column("{" + text + " b c", "a"),
        make_single_column(f'date "{text}"', "a"),
        make_single_column("string", f"a,{text}b"),
        make_single_column("string", f"{{0 '{text}b"),
    ]:
        with suppress(InputError):
            read_content(content)
    assert time.process_time() - start < 2
