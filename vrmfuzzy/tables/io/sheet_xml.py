"""A single-pass parser for the XML of a worksheet. Only this module imports the optional openpyxl.

openpyxl's read-only mode does not expose merged ranges, hidden rows or formulas without results, and its
default mode creates an object for every cell of a merged range. So this extends the parser that both use.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.worksheet._read_only import ReadOnlyWorksheet
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError, Option, format_suggestion
from vrmfuzzy.tables.io.number_formats import NumberFormat
from vrmfuzzy.tables.io.rich_text import join_text_runs
from vrmfuzzy.tables.io.source import check_table_size
from vrmfuzzy.tables.names import ColumnNames, format_list

_MAX_TEXT_LENGTH = 32_767  # Excel's limit on the characters in a cell.
_SAMPLE_ROWS = 200  # If a sheet holds a table, the table begins within this many rows.


@dataclass(frozen=True)
class Sheet:
    """The content of a worksheet. Row and column numbers are one-based, as a spreadsheet displays them.

    Attributes
    ----------
    title : str
        The sheet's name.
    cells : ndarray of shape (n_rows, n_columns)
        The non-empty rows, from column A on. Each cell is a number or a string, and "" if it is empty.
    row_numbers : ndarray of shape (n_rows,)
        The number of each row of `cells`.
    merged_bounds : list of tuple
        The left, top, right and bottom numbers of each merged range.
    hidden_rows : list of int
        The numbers of the hidden rows.
    hidden_columns : list of int
        The zero-based indices in `cells` of the hidden columns.
    unevaluated_formulas : dict
        For each row number with a formula that has no result, the column number of the first such formula.
    """

    title: str
    cells: np.ndarray
    row_numbers: np.ndarray
    merged_bounds: list[tuple[int, int, int, int]]
    hidden_rows: list[int]
    hidden_columns: list[int]
    unevaluated_formulas: dict[int, int]


def read_sheet(content: bytes, name: str | None, needs_calculation: bool) -> Sheet:
    """Read one sheet of the workbook `content`.

    `name` is a title or a one-based number. None selects the first visible sheet that holds a table.
    `needs_calculation` is whether the workbook requests that its formulas be evaluated on load.
    """
    sheets = openpyxl.load_workbook(
        io.BytesIO(content), read_only=True, data_only=True, rich_text=True
    ).worksheets
    titles = [sheet.title for sheet in sheets]
    if name is None:
        index: int | None = next((i for i, sheet in enumerate(sheets) if _has_visible_table(sheet)), 0)
    else:
        index = ColumnNames(titles).find_index(name, allow_number=True)
    if index is None:
        hint = f"{format_suggestion(name, titles)} The sheets are: {format_list(titles)}."
        raise InputError(Option("sheet"), f": there is no sheet {name!r}.", hint)
    return _SheetParser(sheets[index]).build_sheet(titles[index], needs_calculation)


def _has_visible_table(sheet: ReadOnlyWorksheet) -> bool:
    rows = islice(_SheetParser(sheet).iter_rows(), _SAMPLE_ROWS) if sheet.sheet_state == "visible" else ()
    return sum(len(cells) > 1 for _, cells in rows) > 1


class _SheetParser(WorkSheetParser):
    """A streaming parser whose attributes are complete once `iter_rows` is exhausted. They are one-based."""

    def __init__(self, sheet: ReadOnlyWorksheet) -> None:
        book, source = sheet.parent, sheet._get_source()
        formats = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
        super().__init__(
            source, sheet._shared_strings, data_only=True, rich_text=True, epoch=book.epoch, **formats
        )
        self.hidden_rows: list[int] = []
        self.hidden_columns: list[slice] = []
        # Each of these maps a row number to the column number of the row's first such formula.
        self.formulas: dict[int, int] = {}
        self.unevaluated_formulas: dict[int, int] = {}
        self.has_nonzero_result = False
        self._get_number_format = cache(lambda style_id: _parse_number_format(sheet, style_id))

    def iter_rows(self) -> Iterator[tuple[int, dict[int, str | float]]]:
        """Yield each row's number, and its non-empty values by column number."""
        with self.source:
            for row_number, cells in self.parse():
                yield row_number, {cell["column"]: cell["value"] for cell in cells if cell["value"] != ""}

    def build_sheet(self, title: str, needs_calculation: bool) -> Sheet:
        """Parse all rows, and check the size limits after each."""
        rows: dict[int, list[str | float]] = {}
        width = 0
        for row_number, cells in self.iter_rows():
            check_table_size(row_number, 0)
            if cells:
                width = max(width, *cells)
                check_table_size(len(rows) + 1, width)
                rows[row_number] = [cells.get(column, "") for column in range(1, max(cells) + 1)]
        row_numbers, grid = np.array(sorted(rows), int), np.full((len(rows), width), "", dtype=object)
        for index, row_number in enumerate(row_numbers.tolist()):
            grid[index, : len(rows[row_number])] = rows[row_number]
        is_hidden = np.zeros(width + 1, bool)
        for columns in self.hidden_columns:
            is_hidden[columns] = True
        hidden_columns = np.flatnonzero(is_hidden[1:]).tolist()
        bounds = [merged.bounds for merged in self.merged_cells.mergeCell] if self.merged_cells else []
        # XlsxWriter stores 0 as a placeholder for the result of every formula.
        has_placeholders = needs_calculation and not self.has_nonzero_result
        unevaluated = self.formulas if has_placeholders else self.unevaluated_formulas
        return Sheet(title, grid, row_numbers, bounds, self.hidden_rows, hidden_columns, unevaluated)

    def parse_column_dimensions(self, element: Element) -> None:
        if _is_hidden(element, "width"):
            start = int(element.attrib["min"])
            self.hidden_columns.append(slice(start, int(element.get("max", start)) + 1))

    def parse_row(self, element: Element) -> tuple[int, list[object]]:
        row_number, cells = super().parse_row(element)
        self.row_dimensions.clear()  # It would otherwise grow by one entry for each row.
        if _is_hidden(element, "ht"):
            self.hidden_rows.append(row_number)
        return row_number, cells

    def parse_cell(self, element: Element) -> dict[str, Any]:
        cell = super().parse_cell(element)
        if element.find(FORMULA_TAG) is not None:
            self.formulas.setdefault(cell["row"], cell["column"])
            if cell["value"] is None and element.get("t") != "str":  # With type "str", None is the result "".
                self.unevaluated_formulas.setdefault(cell["row"], cell["column"])
                cell["value"] = 0  # A number keeps a row of totals recognizable.
            self.has_nonzero_result |= cell["value"] != 0
        if type(value := cell["value"]) not in (int, float) or abs(value) > limits.MAX_MAGNITUDE:
            cell["value"] = _to_text(value)
        else:
            cell["value"] = self._get_number_format(cell["style_id"]).format_value(value)
        return cell


def _is_hidden(element: Element, size_attribute: str) -> bool:
    return element.get("hidden") in ("1", "true") or float(element.get(size_attribute, 1)) == 0


def _parse_number_format(sheet: ReadOnlyWorksheet, style_id: int) -> NumberFormat:
    try:
        return NumberFormat(ReadOnlyCell(sheet, 1, 1, None, style_id=style_id or 0).number_format or "")
    except IndexError:  # Some programs write no styles.
        return NumberFormat("")


def _to_text(value: object) -> str:
    if isinstance(value, CellRichText):
        runs = value[:_MAX_TEXT_LENGTH]
        value = join_text_runs(
            (run.text, run.font.vertAlign) if isinstance(run, TextBlock) else (run, None) for run in runs
        )
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)[:_MAX_TEXT_LENGTH].strip()
