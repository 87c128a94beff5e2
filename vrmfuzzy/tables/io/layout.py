"""Layout detection: which record is the header, which are data rows, and which are skipped.

Skipped records are comments, titles, dashed rules, repeated headers, totals and footnotes. Throughout, `row`
is an index into `Records`, and `column` is the index of a field.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd

from vrmfuzzy.exceptions import InputError, Message, Option, Placeholder, emit_warning
from vrmfuzzy.tables.io.records import Records
from vrmfuzzy.tables.io.sample import MAX_SAMPLE_ROWS, RecordSample, count_values
from vrmfuzzy.tables.io.source import SourceFile, check_table_size
from vrmfuzzy.tables.io.unit_cells import parse_unit_cell
from vrmfuzzy.tables.names import format_list, make_unique_names, normalize_text
from vrmfuzzy.tables.options import ReadOptions
from vrmfuzzy.tables.parsing.cells import CellFormat, ColumnMetadata, is_missing_token
from vrmfuzzy.tables.parsing.measurements import guess_measurement
from vrmfuzzy.tables.parsing.numbers import is_number
from vrmfuzzy.tables.table import Table

DECIMAL_SAMPLE_SIZE = 2_000  # Cells that determine the decimal separator: all cells of a small table.
_MAX_FOOTER_ROWS = 20  # Totals and footnotes take fewer rows than this.
_MAX_SUBHEADER_ROWS = 4  # Rows of units and dashes below the header.
_HEADER_LOOKAHEAD = 4  # Names, units and dashes take three rows, so the fourth has numbers.
_MAX_BREAKS = 200  # Possible table boundaries to examine. A file with more is double-spaced.

_COMMENT = re.compile(r'"?#(?!\d|N/A|[A-Z/0]+[!?])')  # Excludes "#12" and spreadsheet errors such as "#REF!".
_NUMERIC_FIELD = re.compile(r"(?<![^\s,;|\"])[-+<>]?\.?\d[\d.]*(?![^\s,;|\"(±])")


@dataclass
class TableLayout:
    """The result of `detect_layout`.

    Attributes
    ----------
    column_names : list of str
        A unique name for each column.
    generated_names : list of str
        Those of `column_names` that were generated for unnamed columns.
    header_index : int or None
        The index of the header record, if there is one.
    row_indices : ndarray of shape (n_rows,)
        The indices of the records that hold data.
    header_note : str
        The header's location, for messages.
    units : dict of str to str
        The unit of each column that has one in a row of units, by name.
    notes : list of str
        Further notes for the user.
    """

    column_names: list[str]
    generated_names: list[str]
    header_index: int | None
    row_indices: np.ndarray
    header_note: str
    units: dict[str, str]
    notes: list[str]

    def build_table(
        self, cells: pd.DataFrame, options: ReadOptions, decimal: str | None, format_name: str
    ) -> Table:
        """Return the table of `cells`, with a note that describes how it was read."""
        # A trailing separator on every line creates a column with no name and no values.
        empty = [name for name in self.generated_names if (cells[name].isna() | (cells[name] == "")).all()]
        cells = cells.drop(columns=empty) if empty else cells
        details = ", ".join([format_name, *(["decimal commas"] if decimal == "," else []), self.header_note])
        note = f"Table: {len(cells):,} rows, {cells.shape[1]:,} columns; {details}"
        metadata = {name: ColumnMetadata(unit=unit) for name, unit in self.units.items() if name in cells}
        return Table(cells, CellFormat(options.missing, decimal), [note, *self.notes], metadata=metadata)


def detect_layout(records: Records, source: SourceFile) -> TableLayout:
    """Classify `records`. Raise InputError if the header or the data is missing, or a row is ragged."""
    options, header_index, header_note = source.options, None, "no header"
    if not records:
        raise InputError("The table is empty" + (" below the skipped lines." if options.skip_rows else "."))
    check_table_size(len(records) - 1, int(records.field_counts.max()))
    sample = RecordSample(records)
    # `start` is the first row after the header. `skipped` maps each skipped row to the reason.
    if options.no_header:
        start = next(row for row in range(len(sample.rows)) if not sample.is_title(row))
        header = [""] * Counter(records.field_counts[start:MAX_SAMPLE_ROWS].tolist()).most_common(1)[0][0]
        skipped = dict.fromkeys(range(start), "title")
    else:
        is_explicit = options.skip_rows is not None
        header_index = 0 if is_explicit else _find_header(records, sample, source.expected_columns)
        header = [normalize_text(cell) for cell in sample.rows[header_index]]
        start, header_note = header_index + 1, f"header on {records.get_location(header_index)}"
        records = _select_first_table(records, header_index, is_explicit)
        skipped = dict.fromkeys(range(header_index), "above the header")
        skipped |= _find_extra_header_rows(records, sample, header_index)
    skipped |= _find_footer_rows(records, sample, start, len(header))
    ragged_rows = (start + np.flatnonzero(records.field_counts[start:] != len(header))).tolist()
    skipped |= {row: "comment" for row in ragged_rows if _COMMENT.match(records.texts[row])}

    is_data = np.arange(len(records)) >= start
    is_data[list(skipped)] = False
    if not is_data.any():
        raise InputError(f"The table has a {header_note}, but no rows.")
    names = _make_column_names(header, options.no_header)
    named_width = max((column + 1 for column, name in enumerate(header) if name), default=len(header))
    _check_field_counts(records.select_rows(is_data), named_width, len(header))
    units, notes = dict[str, str](), []
    if unit_rows := [row for row, reason in skipped.items() if reason == "units"]:
        del skipped[unit_rows[0]]
        cells = zip(names, header, map(parse_unit_cell, sample.rows[unit_rows[0]]), strict=False)
        # In a workbook, a name that is merged over both rows appears in both.
        units = {name: unit for name, label, unit in cells if unit and unit != label}
        items = [f"{name} ({unit})" for name, unit in units.items()]
        notes.append(f"Units on {records.get_location(unit_rows[0])}: {format_list(items, 8) or 'none'}")
    if reasons := [f"{records.get_location(row)} ({skipped[row]})" for row in sorted(skipped)]:
        notes.append(f"Skipped: {format_list(reasons, 8)}")
    if renamed := [name for name, cell in zip(names, header, strict=True) if cell and cell != name]:
        notes.append(f"Repeated column names, numbered: {format_list(renamed, 8)}")
    generated_names = [name for name, cell in zip(names, header, strict=True) if not cell]
    row_indices = np.flatnonzero(is_data)
    return TableLayout(names, generated_names, header_index, row_indices, header_note, units, notes)


def count_comment_lines(lines: Sequence[str]) -> int:
    """Count the leading comment lines. Return 0 if no header follows them, since they then contain it."""
    count = len(list(takewhile(lambda line: _COMMENT.match(line) or not line.strip(' \t,;"'), lines)))
    has_header = count < len(lines) and not _NUMERIC_FIELD.search(lines[count])
    has_numbers = any(map(_NUMERIC_FIELD.search, lines[count + 1 : count + 1 + _HEADER_LOOKAHEAD]))
    return count if has_header and has_numbers and any(map(_COMMENT.match, lines[:count])) else 0


def _is_annotation(cells: list[str], width: int) -> bool:
    """Return whether `cells` has a single value, which is text, in a table of `width` > 1 columns."""
    values = [cell for cell in cells if cell]
    return width > 1 and len(values) == 1 and not is_number(values[0])


def _find_header(records: Records, sample: RecordSample, expected_names: Sequence[str]) -> int:
    """Return the best header among the text rows that precede the first complete row of numbers."""
    wide_rows, text_rows = [], []
    for row, cells in enumerate(sample.rows):
        # The first cell always counts, because a column of row numbers often has no name.
        is_narrow = 2 * (1 + sum(map(bool, cells[1:]))) <= sample.median_value_count or cells[1:] == [""]
        if is_narrow or sample.is_title(row):
            continue
        wide_rows.append(row)
        numbers, words = sample.partition_cells(row)
        if words and len(words) >= len(numbers):
            text_rows.append(row)
        elif not sample.numeric_columns or count_values(cells) >= sample.median_value_count:
            break

    def count_expected_names(row: int) -> int:
        names = {normalize_text(cell).casefold() for cell in sample.rows[row]}
        return len(names.intersection(map(str.casefold, expected_names)))

    def score_header(row: int) -> tuple[int, ...]:
        """Return the criteria for a header, in order of priority. The last wide row represents the data."""
        cells, data_row, spaced = sample.rows[row], wide_rows[-1], records.separator + " "
        return (
            count_values(cells) <= records.field_counts[data_row],
            count_expected_names(row),
            row == text_rows[0] or not (sample.has_measurements(row) or sample.is_unit_row(row)),
            len({re.sub(r"(?<=\w)\.\d$", "", cell) for cell in cells if cell}),  # "a.1" duplicates "a".
            records.line_numbers[row] - row,  # Text above an empty line is a title.
            (spaced in records.texts[row]) == (spaced in records.texts[data_row]),  # Prose has more spaces.
        )

    if text_rows:
        row = max(text_rows, key=score_header)
        is_data = sample.has_mixed_units(row) and not count_expected_names(row)
    else:
        row = wide_rows[0] if wide_rows else 0
        is_data = sample.is_data(row)
    if is_data:
        raise InputError(
            Message("this looks like data, not like column names. Use ", Option("no_header", True)),
            Message(" if the table has no header, or ", Option("skip_rows", Placeholder("N"))),
            f" if it has one below N lines ({records.line_numbers[row] - 1} for this line).",
            location=records.get_location(row),
        )
    return row


def _find_next_table(records: Records, header_index: int) -> tuple[int, int] | None:
    """Return the end of the table at `header_index` and the index of the next header, or None.

    A header follows an empty line or a change in field count, and has text where rows below it have numbers.
    """
    is_break = np.diff(records.line_numbers, prepend=0) > 1
    is_break |= np.diff(records.field_counts, prepend=0) != 0
    header = [cell.casefold() for cell in records.split_fields(header_index) if cell]
    for end in (header_index + 2 + np.flatnonzero(is_break[header_index + 2 :]))[:_MAX_BREAKS].tolist():
        rows = (row for row in range(end, len(records)) if not _COMMENT.match(records.texts[row]))
        start = next((row for row in rows if sum(map(bool, records.split_fields(row))) > 1), None)
        if start is None:
            break
        names = records.split_fields(start)
        if any(map(guess_measurement, names)) or [name.casefold() for name in names if name] == header:
            continue
        for row in range(start + 1, min(start + _HEADER_LOOKAHEAD, len(records))):
            pairs = zip(names, records.split_fields(row), strict=False)
            has_number = any(is_number(cell) and not is_missing_token(name) for name, cell in pairs)
            if has_number and records.field_counts[row] == len(names):
                return end, start
    return None


def _select_first_table(records: Records, header_index: int, is_explicit: bool) -> Records:
    """Drop a second table with a warning if `is_explicit` (`skip_rows` is set), or else raise InputError."""
    if not (boundary := _find_next_table(records, header_index)):
        return records
    end, start = boundary
    first, second = (Option("skip_rows", int(records.line_numbers[row]) - 1) for row in (header_index, start))
    if not is_explicit:
        hint = Message("Use ", first, " to read the first, or ", second, " to read this one.")
        raise InputError("a second table starts here. ", hint, location=records.get_location(start))
    emit_warning(f"Another table starts on {records.get_location(start)}, and is not read.")
    return records.select_rows(np.arange(end))


def _find_extra_header_rows(records: Records, sample: RecordSample, header_index: int) -> dict[int, str]:
    """Find units and dashes below the header, and the repeated headers of concatenated files."""
    skipped, texts = {}, records.texts
    for row in range(header_index + 1, min(header_index + 1 + _MAX_SUBHEADER_ROWS, len(records) - 1)):
        is_dashes = re.fullmatch(r'[-=:+\s,;|"]*', texts[row])
        if not is_dashes and not sample.is_unit_row(row):
            break
        skipped[row] = "dashes" if is_dashes else "units"
    start = header_index + 1 + len(skipped)
    for row in texts.find_duplicates(header_index):
        if row > start and _is_annotation(records.split_fields(row - 1), records.field_counts[header_index]):
            skipped[row - 1] = "title"
        pairs = zip(range(row, len(records)), texts[header_index:start], strict=False)
        skipped |= {index: "repeated header" for index, text in pairs if texts[index] == text}
    return skipped


def _find_footer_rows(records: Records, sample: RecordSample, start: int, width: int) -> dict[int, str]:
    """Find the totals and footnotes that end a table whose data begins at `start`."""
    skipped = {}
    for row in range(len(records) - 1, max(start, len(records) - _MAX_FOOTER_ROWS), -1):
        cells = records.split_fields(row)
        column = next((column for column, cell in enumerate(cells) if cell), 0)
        if _is_annotation(cells, width) and re.match(r"[#*`]|\S+\s+\S+\s|\w+: ", cells[column]):
            skipped[row] = "footnote"
        elif sample.is_summary(row, cells, column):
            skipped[row] = "summary"
        else:
            break
    return skipped


def _make_column_names(header: list[str], no_header: bool) -> list[str]:
    """Name the unnamed columns, and number the repeated names, as pandas does."""
    defaults = (f"column{column + 1}" if no_header else f"Unnamed: {column}" for column in range(len(header)))
    return make_unique_names([cell or default for cell, default in zip(header, defaults, strict=True)])


def _check_field_counts(body: Records, min_count: int, max_count: int) -> None:
    """Raise InputError at the first row whose field count is out of range, trailing separators aside."""
    ragged_rows = np.flatnonzero((body.field_counts < min_count) | (body.field_counts > max_count))
    if not len(ragged_rows):
        return
    # Trailing separators are harmless, unless the last column may be empty. Then a row of atypical length
    # may have an unquoted separator inside a cell, which shifted its empty last cell out of the table.
    modal_count = np.bincount(body.field_counts).argmax()
    sample_rows = range(min(len(body), MAX_SAMPLE_ROWS))
    may_end_empty = any(not any(body.split_fields(row)[max_count - 1 :]) for row in sample_rows)
    for row in ragged_rows.tolist():
        count, text, surplus = body.field_counts[row], body.texts[row], body.split_fields(row)[max_count:]
        if count < min_count or any(surplus) or (may_end_empty and count != modal_count):
            raise InputError(
                f"expected {max_count} fields but found {count}: {text[:100]!r}. Correct the row, or ",
                Message("use ", Option("sep"), f" if the separator is not {body.separator!r}, or "),
                Message(Option("skip_rows"), " if the header is further down."),
                location=body.get_location(row),
            )
