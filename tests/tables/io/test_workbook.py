"""A worksheet gives the values that a spreadsheet displays, or an error."""

import io
import re
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.encoding import TableEncoder
from vrmfuzzy.tables.io.reader import read_table
from vrmfuzzy.tables.options import ReadOptions

MASS = [7.043, 1.423, 8.903, 2.5]
COLUMNS = {"site": ["north", "south", "north", "south"], "mass": MASS}
HEADER = ["site", "mass", "y"]
BODY = [list(row) for row in zip(*COLUMNS.values(), "abab", strict=True)]


def make_sheet(rows):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def save_workbook(sheet, *edits):
    """Return the workbook of `sheet` as bytes, with the (old, new) pairs of `edits` applied to its XML."""
    sheet.parent.save(original := io.BytesIO())
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(edited := io.BytesIO(), "w") as archive:
        parts = {
            name: re.sub("<v ?/>|<v></v>", "<v/>", source.read(name).decode()) for name in source.namelist()
        }
        for old, new in edits:
            assert any(old in text for text in parts.values())
            parts = {name: text.replace(old, new) for name, text in parts.items()}
        for name, text in parts.items():
            archive.writestr(name, text)
    return edited.getvalue()


def make_merged_workbook(rows, *ranges):
    """Return a workbook with merged `ranges`. openpyxl's merge_cells would allocate every covered cell."""
    tags = "".join(f'<mergeCell ref="{reference}"/>' for reference in ranges)
    return save_workbook(make_sheet(rows), ("</sheetData>", f"</sheetData><mergeCells>{tags}</mergeCells>"))


def get_features(table):
    return table.features.to_dict("list")


def test_sheet_and_table_are_detected(load):
    rows = [["Field work"], [], [None, *HEADER, "day"], *([None, *row, date(2024, 1, 2)] for row in BODY)]
    notes = make_sheet([["Read me"]])
    for title, extra_rows in ("spring", []), ("autumn", [[None, "east", "x", "a"]]):
        sheet = notes.parent.create_sheet(title)
        for row in rows + extra_rows:
            sheet.append(row)
    content = save_workbook(notes)
    for table in load(content, "table.XLSX"), load(content, sheet="2", skip_rows=2):
        assert (get_features(table), list(table.target.written)) == (COLUMNS, list("abab"))
    with pytest.raises(InputError, match="row 8, column 'mass'"):
        load(content, sheet="Autumn")
    with pytest.raises(InputError, match="Did you mean 'spring'"):
        load(content, sheet="sprung")


def test_byte_limit_applies_to_decompressed_workbook(load, monkeypatch):
    make_sheet([["x", "y"]] + [[1, "a"]] * 500).parent.save(content := io.BytesIO())
    monkeypatch.setattr(limits, "MAX_TABLE_BYTES", len(content.getvalue()))
    with pytest.raises(InputError, match="decompressed"):
        load(content.getvalue())


@pytest.mark.parametrize("decimal", [None, ",", "."])
def test_numeric_cells_ignore_the_decimal_separator(load, tmp_path, decimal):
    columns = {"mass": MASS, "pasted": ["1,5", "2,25", "3,1", "1,5"], "mixed": [1.125, "2,5", 3.375, 4.625]}
    content = save_workbook(make_sheet([[*columns, "y"], *zip(*columns.values(), MASS[::-1], strict=True)]))
    expected = np.transpose([MASS, [1.5, 2.25, 3.1, 1.5], [1.125, 2.5, 3.375, 4.625]])
    table = load(content, "table.xlsx", decimal=decimal)
    np.testing.assert_array_equal(table.features, expected)
    assert list(table.target.written) == MASS[::-1]

    encoder = TableEncoder().fit(table.features)
    to_predict = read_table(tmp_path / "table.xlsx", ReadOptions(decimal=decimal))
    np.testing.assert_array_equal(encoder.encoding_.encode(to_predict), expected)
    np.testing.assert_array_equal(encoder.transform(pd.read_excel(tmp_path / "table.xlsx")), expected)


def test_numeric_cells_do_not_determine_the_decimal_separator(load):
    content = save_workbook(make_sheet([HEADER, *BODY, ["north", "1,234", "a"]]))
    with pytest.raises(InputError, match=r"row 6, column 'mass'.*`decimal"):
        load(content)
    assert get_features(load(content, decimal=","))["mass"] == [*MASS, 1.234]


@pytest.mark.parametrize(
    ("number_format", "scale"),
    [("0%", 100), ("0.0%;[Red]-0.0%", 100), ('0.00"%"', 1), (r"0.00\%", 1), ("0.0_%", 1)],
)
def test_percent_cells_have_their_displayed_value(load, number_format, scale):
    displayed = [7, 45.6, -29, 100]
    rows = [(value / scale, y) for value, y in zip(displayed, "abab", strict=True)]
    sheet = make_sheet([["percentage", "y"], *rows])
    for cell in sheet["A"]:
        cell.number_format = number_format
    as_csv = {"percentage": [f"{value}%" for value in displayed], "y": "abab"}
    assert get_features(load(save_workbook(sheet))) == get_features(load(as_csv)) == {"percentage": displayed}


def test_percent_cells_as_class_labels_match_csv(load):
    sheet = make_sheet([["x", "y"], [1.5, 0.05], [2.5, None], [0.5, 0.1], [4, 0.1]])
    sheet.merge_cells("B2:B3")
    for cell in sheet["B"]:
        cell.number_format = "0%"
    assert list(load(save_workbook(sheet)).target.written) == ["5%", "5%", "10%", "10%"]


def test_merged_cells_fill_their_range(load):
    rows = [["patient", "left", "right", "y"], ["A", 1.5, 2, "a"], [None, 3.5, None, "b"]]
    rows += [["B", 4.5, None, "a"], [None, None, None, "b"], [None, 6, 7, "b"]]
    table = load(make_merged_workbook(rows, "A2:A3", "A4:A5", "B3:C3", "B4:C5"), group="patient")
    assert list(table.groups) == [0, 0, 1, 1, 2]
    assert get_features(table) == {"left": [1.5, 3.5, 4.5, 4.5, 6], "right": [2, 3.5, 4.5, 4.5, 7]}


MERGED_LAYOUTS = {
    "title": ([["Field work"], [], HEADER, *BODY], "A1:C2"),
    "details": ([["Samples", 4], HEADER, *BODY], "B1:C1"),
    "two header rows": ([["site", "Measured"], [None, "mass", "y"], *BODY], "A1:A2", "B1:C1"),
    "names over units": ([HEADER, [None, "(g)"], *BODY], "A1:A2", "C1:C2"),
    "heading between rows": ([HEADER, *BODY[:2], ["Autumn"], *BODY[2:]], "A4:C4"),
    "footnote to the end": ([HEADER, *BODY, ["Source: own work"]], "A6:XFD1048576"),
    "wide cells": ([[a, None, *b] for a, *b in [HEADER, *BODY]], *(f"A{n}:B{n}" for n in range(1, 6))),
}


@pytest.mark.parametrize("layout", MERGED_LAYOUTS.values(), ids=MERGED_LAYOUTS)
def test_cosmetic_merges_do_not_change_the_table(load, layout):
    assert get_features(load(make_merged_workbook(*layout))) == COLUMNS


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        (["B1:C1"], "row 1: the name 'mass' is merged over 2 columns"),
        (["A1:XFD1048576"], "no rows"),
        (["A1:XFD1048576"] * 2, "overlap"),
    ],
)
def test_invalid_merges_are_rejected(load, ranges, message):
    with pytest.raises(InputError, match=message):
        load(make_merged_workbook([HEADER, *BODY], *ranges))


def make_formula_workbook(*edits):
    rows = [[*row, f"=B{number}*2"] for number, row in enumerate(BODY, 2)]
    return save_workbook(make_sheet([[*HEADER, "twice"], *rows]), *edits)


def make_result_edits(*values):
    return [(f"B{row}*2</f><v/>", f"B{row}*2</f><v>{value}</v>") for row, value in enumerate(values, 2)]


@pytest.mark.parametrize(("stored_results", "row"), [([], 2), ([14, 3], 4), ([0, 0, 0, 0], 2)])
def test_formulas_without_results_are_rejected(load, stored_results, row):
    with pytest.raises(InputError, match=f"row {row}, column 4: the formula has no stored result"):
        load(make_formula_workbook(*make_result_edits(*stored_results)))


def test_formulas_give_their_stored_results(load):
    content = make_formula_workbook(*make_result_edits(14.5, 0, 3), ('<c r="D5">', '<c r="D5" t="str">'))
    np.testing.assert_array_equal(load(content).features["twice"], [14.5, 0, 3, np.nan])
    calculated_zeros = make_formula_workbook(*make_result_edits(0, 0, 0, 0), ('fullCalcOnLoad="1"', ""))
    assert "Ignored (constant): twice" in load(calculated_zeros).notes


def test_formulas_outside_the_table_need_no_results(load):
    assert (
        get_features(load(save_workbook(make_sheet([["=TODAY()"], HEADER, *BODY, ["Total", "=SUM(B3:B6)"]]))))
        == COLUMNS
    )


def test_hidden_rows_are_skipped_and_hidden_columns_are_reported(load):
    sheet = make_sheet([HEADER, ["east", "invalid", "a"], *BODY])
    sheet.row_dimensions[2].hidden = True
    sheet.column_dimensions.group("A", "B", hidden=True)
    table = load(save_workbook(sheet))
    assert get_features(table) == COLUMNS
    assert "Hidden rows, not used: 1 (row 2)" in table.notes
    assert "Hidden columns, read like the others: site, mass" in table.notes
    sheet.row_dimensions.group(2, 6, hidden=True)
    with pytest.raises(InputError, match="Every row of the table is hidden"):
        load(save_workbook(sheet))


def make_formatted_workbook(values, number_format):
    sheet = make_sheet([["x", "y"], *([value, 0.5 + index] for index, value in enumerate(values))])
    for cell in sheet["A"]:
        cell.number_format = number_format
    return save_workbook(sheet)


@pytest.mark.parametrize(
    ("number_format", "values", "expected"),
    [
        ('"<"0.00', [0.125, 5], ["<0.125", "<5"]),
        (r"\>\ General", [100, -2], [">100", ">-2"]),
        ('"≤ "0.0" mg"', [1e-7], ["≤1e-07 mg"]),
        ('"<"0%', [0.07], ["<7 %"]),
        ('[<=0.2]"<"0.00;0.00', [0.2, 0.25], ["<0.2", 0.25]),
        ('[<0.01]"<0.01";[>9]">"0;0.00', [0.003, 10, 0.5], ["<0.01", ">10", 0.5]),
        ('[<0.001]"<"0.001;0.000', [0.0002, 0.02], ["<0.001", 0.02]),
        ('0.0;"<"0.0;"n.d."', [2.5, -0.5, 0], [2.5, "<0.5", "n.d."]),
        ('0.0" mg"', [5, 0.1234567890123456, -2], ["5 mg", "0.1234567890123456 mg", "-2 mg"]),
        (r"0.0\ \m\g;[Red]\(0.0\ \m\g\)", [5, -2], ["5 mg", "-2 mg"]),
        ("#,##0.00 [$€-407]", [1234.5], ["1234.5 €"]),
        ('_("$"* #,##0.00_);_("$"* (#,##0.00);_("$"* "-"??_);_(@_)', [2, -3, 0], ["2 $", "-3 $", "0 $"]),
        ("000", [7, 123, 1234, 1.5], ["007", "123", 1234, 1.5]),
        ('"S"00-00', [102], ["S01-02"]),
        ('0.0,"k"', [1500], [1500]),
        ('0.0" (dry weight)"', [1.5], [1.5]),
        ('"Yes";;"No"', [1, 0], [1, 0]),
        ("0.00E+00", [1500], [1500]),
        ("# ?/4", [1.25], [1.25]),
        ('"<"yyyy-mm-dd', [45293], ["2024-01-02"]),
    ],
)
def test_number_formats_that_add_meaning_give_text(read_content, number_format, values, expected):
    content = make_formatted_workbook(values, number_format)
    assert list(read_content(content, skip_rows=0).cells["x"]) == expected


@pytest.mark.parametrize("decimal", [None, ",", "."])
@pytest.mark.parametrize("pasted", ["2,5 mg", "2.5 mg", 2.5])
def test_formatted_numbers_ignore_the_decimal_separator(read_content, decimal, pasted):
    content = make_formatted_workbook([1.125, 3.375, 4.5, 7.25, pasted], '[<2]"<"0" mg";0" mg"')
    numbers = read_content(content, decimal=decimal).columns[0].numbers
    assert list(numbers.values) == [1.125, 3.375, 4.5, 7.25, 2.5]
    assert (numbers.unit, list(numbers.censoring)) == ("mg", [1, 0, 0, 0, 0])


def make_rich_text(markup):
    """Return rich text in which ^{...} is a superscript, _{...} is a subscript and *{...} is bold."""
    fonts = {"^": {"vertAlign": "superscript"}, "_": {"vertAlign": "subscript"}, "*": {"b": True}}
    runs = filter(None, re.split(r"([\^_*]\{.*?\})", markup))
    return CellRichText([TextBlock(InlineFont(**fonts[r[0]]), r[2:-1]) if r[0] in fonts else r for r in runs])


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("10^{3}", "10^3"),
        ("1.5×10^{-}^{12}", "1.5×10^-12"),
        ("<1*{0}^{2} CFU", "<10^2 CFU"),
        ("5.1^{+0.3}_{-0.2}", "5.1^+0.3_-0.2"),
        ("110^{2}", "110[2]"),
        ("12.5^{a}", "12.5[a]"),
        ("12.5^{1}mg", "12.5[1]mg"),
        ("45%^{1}", "45%[1]"),
        ("^{1}23", "[1]23"),
        ("12_{3}", "12[3]"),
        ("5 m^{2}", "5 m2"),
        ("2^{nd}", "2nd"),
        ("^{12}", "12"),
        ("Al_{2}O_{3}", "Al2O3"),
        ("^{87}Sr/^{86}Sr", "87Sr/86Sr"),
        ("SO_{4}^{2-}", "SO42-"),
        ("Cells (10^{6}/mL)", "Cells (10^6/mL)"),
    ],
)
def test_scripts_stay_in_words_and_do_not_merge_into_numbers(read_content, markup, expected):
    content = save_workbook(make_sheet([["x", "y"], [make_rich_text(markup), 1.5]]))
    assert list(read_content(content, skip_rows=0).cells["x"]) == [expected]


def test_footnote_mark_on_a_number_is_rejected(load):
    rows = [HEADER, *BODY, ["north", make_rich_text("12^{2}"), "a"], *BODY]
    with pytest.raises(InputError, match=r"row 6, column 'mass': '12\[2\]' is not a number"):
        load(save_workbook(make_sheet(rows)))


def test_strict_workbook_is_read(read_content):
    sheet = make_sheet([[*HEADER, "day"], *([*row, date(2024, 1, 2)] for row in BODY)])
    sheet.parent.iso_dates = True
    edits = [
        (f"http://schemas.openxmlformats.org/{name}/2006/", f"http://purl.oclc.org/ooxml/{name}/")
        for name in ("spreadsheetml", "officeDocument")
    ]
    content = save_workbook(sheet, *edits, ("<workbook ", '<workbook conformance="strict" '))
    expected = COLUMNS | {"y": list("abab"), "day": ["2024-01-02"] * 4}
    assert read_content(content).cells.to_dict("list") == expected
