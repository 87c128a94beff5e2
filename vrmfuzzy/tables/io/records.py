"""Splitting delimited text into records, and records into cells.

pandas parses quickly, but it pads short rows, shifts long ones and discards line numbers. So this module
finds the records and counts their fields, and pandas receives only those that are data rows.
"""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from vrmfuzzy.exceptions import SourceLocation
from vrmfuzzy.tables.io.lines import ByteBitmap, Lines, LineStream
from vrmfuzzy.tables.io.quotes import find_open_quote_rows, iter_quoted_records, split_quoted_fields
from vrmfuzzy.tables.io.source import check_table_size

_BLANK_CHARACTERS = ' \t"\xa0\x1a'  # A record of only these and separators is empty.


class Records:
    """The non-empty records of a file. A record with a quoted line break spans several lines.

    Attributes
    ----------
    texts : Lines
        The text of each record.
    line_numbers : ndarray of shape (n_records,)
        The one-based line on which each record starts.
    field_counts : ndarray of shape (n_records,)
        The number of fields in each record.
    separator : str
        The field separator. A space stands for any run of spaces.
    location_kind : {"line", "row"}
        The noun that messages put before a line number.
    """

    def __init__(
        self,
        texts: Iterable[str],
        line_numbers: np.ndarray,
        field_counts: np.ndarray,
        separator: str,
        location_kind: str = "line",
    ) -> None:
        self.texts = texts if isinstance(texts, Lines) else Lines.from_strings(texts)
        self.line_numbers, self.field_counts = line_numbers, field_counts
        self.separator, self.location_kind = separator, location_kind

    @classmethod
    def from_lines(cls, lines: Lines, separator: str, skip_count: int) -> Records:
        """Find the records that follow the first `skip_count` of `lines`."""
        lines = lines.select_rows(slice(skip_count, None))
        if separator == " ":
            lines = Lines.from_strings(map(_normalize_spaces, lines))
        separators = ByteBitmap(lines.content, separator.encode())
        field_counts = separators.count_between(lines.starts, lines.ends) + 1
        is_record, ends = ~lines.find_blank_lines((_BLANK_CHARACTERS + separator).encode()), lines.ends.copy()
        if separator == " ":  # A line with a quote keeps its runs of spaces.
            rows = np.flatnonzero(ByteBitmap(lines.content, b'"').count_between(lines.starts, lines.ends))
        else:
            rows = find_open_quote_rows(lines, separators)
        for start, end, field_count in iter_quoted_records(lines, rows, separator, skip_count):
            field_counts[start] = field_count
            if end - start > 1:
                ends[start], is_record[start], is_record[start + 1 : end] = ends[end - 1], True, False
        line_numbers = skip_count + 1 + np.arange(len(lines))
        return cls(replace(lines, ends=ends), line_numbers, field_counts, separator).select_rows(is_record)

    def __len__(self) -> int:
        return len(self.texts)

    def select_rows(self, rows: np.ndarray) -> Records:
        """Return the records at `rows`, increasing indices or a boolean mask."""
        arrays = self.texts.select_rows(rows), self.line_numbers[rows], self.field_counts[rows]
        return Records(*arrays, self.separator, self.location_kind)

    def get_location(self, row: int) -> SourceLocation:
        """Return the source location of the record at index `row`."""
        return SourceLocation(self.location_kind, int(self.line_numbers[row]))

    def split_fields(self, row: int) -> list[str]:
        """Return the fields of the record at index `row`, stripped of whitespace."""
        text, separator = self.texts[row], self.separator
        is_plain = '"' not in text and separator != " "
        fields = text.split(separator) if is_plain else split_quoted_fields(text, separator)
        return [field.strip() for field in fields]

    def to_frame(self, names: list[str], text_columns: set[int], decimal: str) -> pd.DataFrame:
        """Parse the first `len(names)` fields of each record into a DataFrame indexed by line number.

        Columns whose index is in `text_columns` stay text. `decimal` is the decimal separator of the rest.
        """
        width = int(self.field_counts.max())
        check_table_size(len(self), width)
        has_spaces = self.texts.content.find(b" ", self.texts.starts[0]) >= 0
        read_csv = partial(
            pd.read_csv,
            sep=self.separator,
            decimal=decimal,
            header=None,
            names=range(max(width, len(names))),
            index_col=False,
            dtype=dict.fromkeys(text_columns, object),
            na_values={index: ["", "NA"] for index in range(len(names)) if index not in text_columns},
            keep_default_na=False,
            skipinitialspace=has_spaces,  # It slows pandas by a third.
            skip_blank_lines=False,
        )
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = read_csv(LineStream(self.texts))
        # pandas is faster if it infers types chunk by chunk, but a column may then mix numbers and text.
        mixed = [i for i, dtype in enumerate(cells.dtypes) if dtype == "object" and i not in text_columns]
        if mixed:
            cells[mixed] = read_csv(LineStream(self.texts), low_memory=False)[mixed]
        cells = cells.iloc[:, : len(names)] if width > len(names) else cells
        cells.columns, cells.index = names, pd.Index(self.line_numbers, name=self.location_kind)
        return cells


def _normalize_spaces(line: str) -> str:
    """Strip `line`, and reduce each run of spaces and tabs to one space unless `line` has a quote."""
    line = line.strip().removeprefix("# ").replace("\t", " ")  # numpy.savetxt writes its header as a comment.
    return line if '"' in line else " ".join(filter(None, line.split(" ")))
