"""CSV, TSV and other delimited text. This is the fallback for a file that no other format recognizes."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.io.layout import DECIMAL_SAMPLE_SIZE, count_comment_lines, detect_layout
from vrmfuzzy.tables.io.lines import Lines
from vrmfuzzy.tables.io.quotes import convert_backslash_escapes
from vrmfuzzy.tables.io.records import Records
from vrmfuzzy.tables.io.source import FileFormat, SourceFile
from vrmfuzzy.tables.names import ROW_NAMES_COLUMN
from vrmfuzzy.tables.options import SEPARATORS
from vrmfuzzy.tables.parsing import measurements
from vrmfuzzy.tables.parsing.column import describe_ambiguous_number
from vrmfuzzy.tables.parsing.numbers import is_number
from vrmfuzzy.tables.table import Table

_SAMPLE_LINES = 300  # The separator is detected from this many lines, which is more than any preamble has.
# A space is the separator only if this fraction of lines has equal field counts, since prose has spaces too.
_MIN_ALIGNED_FRACTION = 0.8
_SEPARATORS = "\t;|,"  # The comma is last, and so loses a tie, because it may be a decimal separator.
# Labels repeat. A column with this many distinct values in a sample of this size holds measurements.
_MIN_CONTINUOUS_VALUES, _CONTINUOUS_SAMPLE_ROWS = 300, 400


def _read_delimited(source: SourceFile) -> Table:
    options, lines = source.options, source.lines
    lines = replace(lines, content=convert_backslash_escapes(lines.content, options.separator or _SEPARATORS))
    comment_count = count_comment_lines(lines) if options.skip_rows is None else 0
    skip_count = options.skip_rows or comment_count
    sample_lines = lines[skip_count : skip_count + _SAMPLE_LINES]
    separator = options.separator or _detect_separator(sample_lines)
    if padding := _detect_padding(sample_lines, separator):
        lines = Lines.from_strings(line.rstrip(padding) for line in lines)
    records = Records.from_lines(lines, separator, skip_count)
    if not options.no_header and _has_row_names(records):
        records.texts = records.texts.prefix_first_line((ROW_NAMES_COLUMN + separator).encode())
        records.field_counts[0] += 1
    layout = detect_layout(records, source)
    if comment_count:
        layout.header_note += ", below comments"
    body = records.select_rows(layout.row_indices)
    decimal = options.decimal or _detect_decimal_separator(body)
    text_columns = source.find_text_columns(layout.column_names)
    if source.text_columns is not None:
        text_columns = {index for index in text_columns if not _is_continuous(body, index, decimal or ".")}
    cells = body.to_frame(layout.column_names, text_columns, decimal or ".")
    name = {character: name for name, character in SEPARATORS.items()}.get(separator, repr(separator))
    return layout.build_table(cells, options, decimal, f"{name}-separated")


def _has_row_names(records: Records) -> bool:
    """Return whether each row starts with a unique name that has no header field, as R writes tables."""
    if len(records) < 2 or (records.field_counts[1:] != records.field_counts[0] + 1).any():
        return False
    rows = [records.split_fields(row) for row in range(1, min(len(records), _SAMPLE_LINES))]
    names = {row[0] for row in rows if not re.fullmatch(r"-?\d*[.,]\d+|", row[0])}
    # Two other causes of the extra field are decimal commas, and a title with one word fewer than the header.
    is_quoted = records.texts[0][0] == records.texts[1][0] == '"'
    has_title = not any(map(is_number, rows[0][1:])) and any(map(is_number, rows[-1][1:]))
    is_plausible = is_quoted or (records.separator in " \t" and records.field_counts[0] > 1)
    return is_plausible and len(names) == len(rows) and any(row[-1] for row in rows) and not has_title


def _detect_separator(lines: list[str]) -> str:
    """Return the separator that splits the most `lines` into the same number of fields."""
    # A quoted cell counts as a number: it hides its separators, and shows that a line is not prose.
    lines = [line for line in re.sub(r'"[^"]{0,2000}"', "0", "\n".join(lines)).split("\n") if line.strip()]
    scores = {separator: _count_consistent_lines(lines, separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    if 2 * scores[best] > len(lines) or not lines:
        return best
    lines = [" ".join(line.split()).removeprefix("# ") for line in lines]
    min_aligned_lines = max(_MIN_ALIGNED_FRACTION * len(lines), 2 * scores[best])
    is_aligned = _count_consistent_lines(lines, " ") >= min_aligned_lines
    # A single column of measurements such as "6.1 ± 0.1" contains spaces too.
    is_single_column = " " not in lines[0] and all(map(measurements.guess_measurement, lines[1:]))
    if is_aligned and not is_single_column and any(map(is_number, lines[-1].split())):
        return " "
    return best if scores[best] > 1 or (scores[best] and best in lines[0]) else ","


def _count_consistent_lines(lines: list[str], separator: str) -> int:
    """Return the largest number of `lines` that contain `separator` equally often, and at least once."""
    return max(Counter(line.count(separator) for line in lines if separator in line).values(), default=0)


def _detect_padding(lines: list[str], separator: str) -> str:
    """Return the other separator that ends the first of `lines`, or "".

    A spreadsheet pads lines in this way when it saves a file that it opened with the wrong separator.
    """
    last_character = next(filter(None, lines), "")[-1:]
    return last_character if last_character in ",;" and last_character != separator else ""


def _is_continuous(body: Records, column: int, decimal: str) -> bool:
    """Return whether a sample of `column` has many distinct decimal numbers whose spelling is irrelevant."""
    if len(body) < _MIN_CONTINUOUS_VALUES:
        return False
    rows = np.unique(np.linspace(0, len(body) - 1, _CONTINUOUS_SAMPLE_ROWS, dtype=int)).tolist()
    cells = {"".join(body.split_fields(row)[column : column + 1]) for row in rows}
    pattern = re.compile(rf"[-+]?(?:0|[1-9]\d*)?[{decimal}](\d+)(?:[eE][-+]?\d+)?")
    fractions = [match[1] for match in map(pattern.fullmatch, cells) if match]
    # 1.10 and 1.1 may be different codes, unless a fixed number of digits explains the trailing zero.
    has_trailing_zeros = any(fraction[1:].endswith("0") for fraction in fractions)
    has_codes = has_trailing_zeros and len(set(map(len, fractions))) > 1
    return len(fractions) >= _MIN_CONTINUOUS_VALUES and not has_codes


def _detect_decimal_separator(body: Records) -> str | None:
    """Return the decimal separator of a sample of `body`, or None if no cell determines it."""
    step = max(1, int(body.field_counts.sum()) // DECIMAL_SAMPLE_SIZE)
    sample = {row: body.split_fields(row) for row in range(0, len(body), step)}
    decimal = measurements.detect_decimal_separator(cell for cells in sample.values() for cell in cells)
    if decimal is None and body.separator == ";":  # Locales that use semicolons write 1234 as 1.234.
        for row, cells in sample.items():
            if text := measurements.find_ambiguous_number(cells, "."):
                raise InputError(describe_ambiguous_number(text, "."), location=body.get_location(row))
    return decimal


DELIMITED_FORMAT = FileFormat("CSV files", lambda source: True, _read_delimited)
