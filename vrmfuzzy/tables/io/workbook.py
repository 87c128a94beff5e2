"""The xlsx format. A stored number keeps its precision, whatever its format and the decimal separator."""

import csv
import io
import re
import zipfile
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from vrmfuzzy.exceptions import InputError, SourceLocation
from vrmfuzzy.tables.io.layout import DECIMAL_SAMPLE_SIZE, TableLayout, detect_layout
from vrmfuzzy.tables.io.libraries import require_extra, translate_parser_errors
from vrmfuzzy.tables.io.number_formats import FormattedNumber
from vrmfuzzy.tables.io.records import Records
from vrmfuzzy.tables.io.source import FileFormat, SourceFile, check_decompressed_size
from vrmfuzzy.tables.names import format_list
from vrmfuzzy.tables.parsing.measurements import detect_decimal_separator
from vrmfuzzy.tables.parsing.numbers import Percentage
from vrmfuzzy.tables.table import Table

if TYPE_CHECKING:
    from vrmfuzzy.tables.io.sheet_xml import Sheet

_SIGNATURE = b"PK\x03\x04"
# Strict OOXML has other namespaces than the usual, transitional OOXML, which is all that openpyxl reads.
_STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_TRANSITIONAL_NAMESPACE = rb"http://schemas.openxmlformats.org/\1/2006/"

type _MergedRange = tuple[slice, np.ndarray, object]  # Rows and columns of `Sheet.cells`, and their value.


def _read_workbook(source: SourceFile) -> Table:
    sheet = _load_sheet(source)
    layout, cells = _extract_data_rows(sheet, source)
    sample = cells.to_numpy()[:: max(1, cells.size // DECIMAL_SAMPLE_SIZE)]
    texts = (cell for cell in sample.flat if type(cell) is str)
    decimal = source.options.decimal or detect_decimal_separator(texts)
    text_columns = {layout.column_names[index] for index in source.find_text_columns(layout.column_names)}
    columns = [_localize_numbers(column, decimal) for _, column in cells.items()]
    columns = [column if column.name in text_columns else _to_numeric(column) for column in columns]
    return layout.build_table(pd.concat(columns, axis=1), source.options, decimal, f"sheet {sheet.title!r}")


def _load_sheet(source: SourceFile) -> Sheet:
    with require_extra("excel", "openpyxl", "a workbook"):
        from vrmfuzzy.tables.io.sheet_xml import read_sheet
    with translate_parser_errors("xlsx workbook"), zipfile.ZipFile(io.BytesIO(source.content)) as archive:
        check_decompressed_size(member.file_size for member in archive.infolist())
        parts = [archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml")]
        # A program that does not evaluate formulas sets this flag, so that the next one does.
        needs_calculation = any(re.search(rb'fullCalcOnLoad="(1|true)"', part) for part in parts)
        is_strict = any(map(_STRICT_NAMESPACE.search, parts))
        content = _convert_strict_workbook(archive) if is_strict else source.content
        return read_sheet(content, source.options.sheet, needs_calculation)


def _convert_strict_workbook(archive: zipfile.ZipFile) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as converted:
        for member in archive.infolist():
            part = _STRICT_NAMESPACE.sub(_TRANSITIONAL_NAMESPACE, archive.read(member))
            converted.writestr(member.filename, part)
    return buffer.getvalue()


def _extract_data_rows(sheet: Sheet, source: SourceFile) -> tuple[TableLayout, pd.DataFrame]:
    """Return the layout and the visible data rows, in which every cell of a merged range has its value."""
    cells, merged_ranges = sheet.cells.copy(), _find_merged_ranges(sheet)
    # Titles and totals are recognized by their empty cells, so ranges are filled only vertically at first.
    for rows, columns, value in merged_ranges:
        cells[rows, columns] = ""
        cells[rows, columns[0]] = value
    start = int(np.searchsorted(sheet.row_numbers, source.options.skip_rows or 0, side="right"))
    layout = detect_layout(_to_records(cells[start:], sheet.row_numbers[start:]), source)
    header_rows = [] if layout.header_index is None else [start + layout.header_index]
    data_rows = start + layout.row_indices
    is_hidden = np.isin(sheet.row_numbers[data_rows], sheet.hidden_rows)
    if is_hidden.all():
        raise InputError("Every row of the table is hidden. Unhide the rows to use, or clear the filter.")
    visible_rows = data_rows[~is_hidden]
    _check_formula_results(sheet, [*header_rows, *visible_rows])
    for row in header_rows:
        _check_merged_header(merged_ranges, row, SourceLocation("row", int(sheet.row_numbers[row])))
    # Now fill horizontally too, except for a section heading, which is the only value in its row.
    is_heading = (cells != "").sum(axis=1) == 1
    for rows, columns, value in merged_ranges:
        if len(columns) > 1 and not is_heading[rows].all():
            cells[rows, columns] = value
    index = pd.Index(sheet.row_numbers[visible_rows], name="row")
    frame = pd.DataFrame(cells[visible_rows], index, layout.column_names, object)
    layout.notes += _format_notes(sheet, frame, sheet.row_numbers[data_rows[is_hidden]])
    return layout, frame


def _localize_numbers(column: pd.Series, decimal: str | None) -> pd.Series:
    """Write each `FormattedNumber` with the separator of the column's text cells, or else with `decimal`."""
    cells = column.to_numpy()
    if FormattedNumber not in map(type, cells):
        return column
    has_commas = (detect_decimal_separator(cell for cell in cells if type(cell) is str) or decimal) == ","
    convert = FormattedNumber.use_decimal_comma if has_commas else str
    cells = [convert(cell) if type(cell) is FormattedNumber else cell for cell in cells]
    return pd.Series(cells, column.index, object, column.name)


def _to_numeric(column: pd.Series) -> pd.Series:
    """Convert `column` to floats if it holds only plain numbers. Otherwise return it unchanged."""
    cells = column.to_numpy()
    is_empty = cells == ""
    if {str, Percentage} & set(map(type, cells[~is_empty])):
        return column
    return pd.Series(np.where(is_empty, np.nan, cells).astype(float), column.index, name=column.name)


def _to_records(cells: np.ndarray, row_numbers: np.ndarray) -> Records:
    """Format the rows of `cells` as CSV records, for layout detection."""
    texts = []
    for row in cells.tolist():
        csv.writer(buffer := io.StringIO()).writerow(row)
        texts.append(buffer.getvalue().removesuffix("\r\n"))
    return Records(np.array(texts, object), row_numbers, np.full(len(cells), cells.shape[1]), ",", "row")


def _find_merged_ranges(sheet: Sheet) -> list[_MergedRange]:
    """Return the merged ranges without their empty rows and columns, which only enlarge a cell."""
    used_columns = np.flatnonzero((sheet.cells != "").any(axis=0))
    merged_ranges, cell_count = [], 0
    for left, top, right, bottom in sheet.merged_bounds:
        start, end = sheet.row_numbers.searchsorted([top, bottom + 1])
        columns = used_columns[slice(*used_columns.searchsorted([left - 1, right]))]
        if start < end and len(columns) and sheet.row_numbers[start] == top and columns[0] == left - 1:
            merged_ranges.append((slice(start, end), columns, sheet.cells[start, left - 1]))
            cell_count += (end - start) * len(columns)
    if cell_count > sheet.cells.size:
        raise InputError("Merged ranges of the sheet overlap. Unmerge them, or save the sheet as CSV.")
    return merged_ranges


def _check_formula_results(sheet: Sheet, rows: list[int]) -> None:
    for row_number in sheet.row_numbers[rows].tolist():
        if row_number in sheet.unevaluated_formulas:
            raise InputError(
                "the formula has no stored result, as in workbooks that a script wrote. Recalculate and save "
                "the file in a spreadsheet program.",
                location=SourceLocation("row", row_number, sheet.unevaluated_formulas[row_number]),
            )


def _check_merged_header(merged_ranges: list[_MergedRange], row: int, location: SourceLocation) -> None:
    for rows, columns, name in merged_ranges:
        if rows.start <= row < rows.stop and len(columns) > 1 and name != "":
            problem = f"the name {str(name)!r} is merged over {len(columns)} columns. Name each column."
            raise InputError(problem, location=location)


def _format_notes(sheet: Sheet, frame: pd.DataFrame, hidden_rows: np.ndarray) -> list[str]:
    columns, names = frame.to_numpy().T, frame.columns
    hidden_columns = [names[index] for index in sheet.hidden_columns if (columns[index] != "").any()]
    percentages = [name for index, name in enumerate(names) if Percentage in map(type, columns[index])]
    templates = {
        f"Hidden rows, not used: {len(hidden_rows):,} (row {{}})": list(map(str, hidden_rows)),
        "Hidden columns, read like the others: {}": hidden_columns,
        "Percentages, in which 45% is 45: {}": percentages,
    }
    return [template.format(format_list(items, 8)) for template, items in templates.items() if items]


XLSX_FORMAT = FileFormat(
    "xlsx workbooks",
    lambda source: source.content.startswith(_SIGNATURE),
    _read_workbook,
    exclusive_option="sheet",
)
