"""Quotes in delimited text: their escapes, the cells that they enclose, and stray ones."""

import csv
import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from vrmfuzzy.exceptions import InputError, SourceLocation
from vrmfuzzy.tables.io.lines import ByteBitmap, Lines
from vrmfuzzy.tables.parsing.cells import is_missing_token
from vrmfuzzy.tables.parsing.numbers import is_number

_make_reader = partial(csv.reader, skipinitialspace=True)


def split_quoted_fields(text: str, separator: str) -> list[str]:
    """Return the fields of the record `text`, without their quotes."""
    return next(_make_reader([text], delimiter=separator))


def convert_backslash_escapes(content: bytes, separators: str) -> bytes:
    r"""Convert \" to "" if that leaves fewer stray quotes, as in R's output but not in "C:\data\".

    `separators` are the possible field separators. The result has the same length as `content`.
    """
    if b"\\" not in content or b'\\"' not in content:  # The search for one byte is far faster.
        return content
    boundary = rf"\s{re.escape(separators)}"
    quoted_field = re.compile(rf'(?<![^{boundary}])"(?:[^"]++|"")*+"(?![^{boundary}])'.encode())
    converted = re.sub(rb'(?<!\\)\\"', b'""', content)
    return min(content, converted, key=lambda candidate: quoted_field.sub(b"", candidate).count(b'"'))


def find_open_quote_rows(lines: Lines, separators: ByteBitmap) -> np.ndarray:
    """Return the indices of the `lines` in which a quote may enclose one of `separators` or a line break."""
    if not lines or b'"' not in lines.content:
        return np.array([], int)
    offsets = ByteBitmap(lines.content, b'"').find_offsets()
    offsets = offsets[offsets >= lines.starts[0]]
    rows = lines.starts.searchsorted(offsets, side="right") - 1
    is_open = np.bincount(rows, minlength=len(lines)) % 2 == 1
    is_paired = ~is_open[rows]
    encloses_separator = separators.count_between(*offsets[is_paired].reshape(-1, 2).T) > 0
    is_open[rows[is_paired][::2][encloses_separator]] = True
    return np.flatnonzero(is_open)


def iter_quoted_records(
    lines: Lines, rows: np.ndarray, separator: str, skip_count: int
) -> Iterator[tuple[int, int, int]]:
    """Yield the range of `lines` and the field count of each record that starts at one of `rows`.

    `skip_count` lines of the file precede `lines`. Raise InputError if a quote is not closed.
    """
    end = 0

    def iter_lines() -> Iterator[str]:
        nonlocal end
        while end < len(lines):
            end += 1
            yield lines[end - 1] + "\n"
        raise csv.Error

    reader = _make_reader(iter_lines(), delimiter=separator)
    try:
        for start in rows.tolist():
            if start >= end:
                end = start  # The reader continues from this line, and advances `end`.
                fields = next(reader)
                if end - start > 1 and _has_spurious_quotes(lines[start:end], fields, separator):
                    raise csv.Error
                yield start, end, len(fields)
    except csv.Error:
        problem = 'a quote (") is not closed, or a cell is far too long. Remove the quote, or close it.'
        raise InputError(problem, location=SourceLocation("line", skip_count + start + 1)) from None


def _has_spurious_quotes(lines: list[str], fields: list[str], separator: str) -> bool:
    """Return whether `lines`, which parse as the single record `fields`, were meant as separate rows."""
    # Valid CSV has only padding between a closing quote and the next separator.
    unpadded = lines if separator == " " else [re.sub('" +', '"', line) for line in lines]
    try:
        next(_make_reader(unpadded, delimiter=separator, strict=True))
    except csv.Error:
        return True
    # These are the rows that result if quotes are treated as ordinary characters.
    delimiter = None if separator == " " else separator
    rows = [[cell.strip() for cell in line.split(delimiter)] for line in lines if line.strip()]
    width, first, last = len(fields), rows[0], rows[-1]
    if width == 1 or min(len(first), len(last)) < width:
        return False
    if '"' in first and '"' in last:  # A quote that is a cell by itself is a ditto mark.
        return True
    # In a cell of prose, a space follows every separator inside the quotes, and none outside them.
    content, spaced = "".join(fields), separator + " "
    is_prose = 0 < content.count(separator) == content.count(spaced) == "".join(lines).count(spaced)
    if is_prose or max(len(first), len(last)) > width:
        return False
    if cells := _find_quoted_cells_in_numeric_columns(rows, fields):
        return 2 * sum(is_number(cell.lstrip("<>≤≥")) for cell in cells) >= len(cells)
    # Without numeric columns as evidence, three lines of exactly the table's width are no coincidence.
    return ('"' in first or len(rows) > 2) and all(len(row) == width for row in rows)


def _find_quoted_cells_in_numeric_columns(rows: list[list[str]], fields: list[str]) -> list[str]:
    """Return the non-missing cells of `rows` that are inside the quotes and align with a numeric field."""
    quoted_index = next((index for index, field in enumerate(fields) if "\n" in field), 0)
    return [
        row[index]
        for index, field in enumerate(fields)
        if index != quoted_index and is_number(field)
        for row in (rows[1:] if index < quoted_index else rows[:-1])
        if index < len(row) and not is_missing_token(row[index])
    ]
