"""CDS/AAS machine-readable tables and IPAC tables, whose fixed-width lines the optional astropy splits."""

import re
from itertools import islice, pairwise, takewhile
from typing import Any

import numpy as np
import pandas as pd

from vrmfuzzy.exceptions import InputError, SourceLocation
from vrmfuzzy.tables.io.libraries import require_extra, translate_parser_errors
from vrmfuzzy.tables.io.source import FileFormat, SourceFile, check_decompressed_size, check_table_size
from vrmfuzzy.tables.io.typed_columns import TypedColumn, build_typed_table, parse_numeric_texts
from vrmfuzzy.tables.parsing.cells import ColumnMetadata
from vrmfuzzy.tables.parsing.numbers import parse_float_literal
from vrmfuzzy.tables.table import Table

_CDS_HEADING = re.compile("Byte-by-byte Description", re.IGNORECASE)
_CDS_SAMPLE_LINES = 1_000  # The title, the authors and the abstract precede the heading, in fewer lines.
# astropy does not find the null value of a column whose description starts with the mark of a note.
_CDS_NULL_AFTER_NOTE_MARK = re.compile(r"\*[^\s?]*+ ?\?=(\S+)")
_IPAC_MAX_HEADER_LINES = 4  # Names, types, units and null values.
_IPAC_TYPES = ("integer", "long", "double", "float", "real", "char", "date")  # Any prefix is valid too.


def _is_cds(source: SourceFile) -> bool:
    pairs = pairwise(islice(source.lines, _CDS_SAMPLE_LINES))
    return any(_CDS_HEADING.match(line) and following.startswith("------") for line, following in pairs)


def _is_ipac(source: SourceFile) -> bool:
    """Return whether only the header lines are between bars. In delimited text, the data lines are too."""
    content_lines = (line.rstrip() for line in source.lines if line.strip() and line[0] != "\\")
    lines = list(islice(content_lines, _IPAC_MAX_HEADER_LINES + 1))
    header = list(takewhile(lambda line: line[0] == line[-1] == "|", lines))
    if (
        not header
        or len(header) > _IPAC_MAX_HEADER_LINES
        or any(line[0] == "|" for line in lines[len(header) :])
    ):
        return False
    types = (text.strip(" -").lower() for line in header[1:2] for text in line[1:-1].split("|"))
    return all(text and any(name.startswith(text) for name in _IPAC_TYPES) for text in types)


def _read_cds(source: SourceFile) -> Table:
    lines = {number: line for number, line in enumerate(source.lines, 1) if line.strip()}
    heading_count = sum(bool(_CDS_HEADING.match(line)) for line in lines.values())
    if heading_count > 1 or lines[max(lines)].startswith("(End)"):
        raise InputError("This is a catalog's ReadMe, without data. Download the table from VizieR as TSV.")
    columns, line_numbers = _split_columns(lines, "Cds", "CDS table")
    return build_typed_table(list(map(_build_column, columns)), source, "CDS machine-readable", line_numbers)


def _read_ipac(source: SourceFile) -> Table:
    lines = {number: line for number, line in enumerate(source.lines, 1) if line.strip() and line[0] != "\\"}
    columns, line_numbers = _split_columns(lines, "Ipac", "IPAC table")
    bar_indices = [0, *(column.end for column in columns)]
    for number in line_numbers:  # astropy would drop a digit or a sign below a bar.
        if any(lines[number][index : index + 1].strip(" \t|") for index in bar_indices):
            problem = "a value extends below a '|' of the header. Align it with its column."
            raise InputError(problem, location=SourceLocation("line", number))
    return build_typed_table(list(map(_build_column, columns)), source, "IPAC", line_numbers)


def _split_columns(lines: dict[int, str], reader_name: str, description: str) -> tuple[list[Any], list[int]]:
    """Split `lines`, keyed by number. Return astropy's columns of text and each row's line number."""
    with require_extra("astronomy", "astropy", f"{description}s"):
        from astropy.io import ascii as astropy_ascii
    texts = list(lines.values())
    with translate_parser_errors(description):
        reader = astropy_ascii.get_reader(getattr(astropy_ascii, reader_name))
        reader.header.get_cols(texts)
        row_count = len(reader.data.process_lines(texts))
        check_table_size(row_count, len(reader.header.cols))
        check_decompressed_size(row_count * abs(column.end - column.start) for column in reader.header.cols)
        names = reader.header.names  # `read` numbers repeated names in a style of its own.
        # astropy's conversion to a table would not name the line of an invalid number.
        reader.outputter = lambda columns, _: columns
        columns = reader.read(texts)
    for column, name in zip(columns, names, strict=True):
        column.name = name
    return columns, list(lines)[len(lines) - row_count :]


def _build_column(column: Any) -> TypedColumn:
    from astropy.io.ascii import StrType

    texts = np.array(column.str_vals, object)
    is_missing = (texts == "") | (texts == "null") | getattr(column, "mask", False)  # astropy masks nulls.
    match = _CDS_NULL_AFTER_NOTE_MARK.match(getattr(column, "description", ""))
    null_text = match[1] if match else getattr(column, "null", "")
    is_missing |= texts == null_text
    if issubclass(column.type, StrType):
        values = pd.Series(texts, dtype=object).mask(is_missing)
    else:
        values = parse_numeric_texts(texts, is_missing)
        if (null_value := parse_float_literal(null_text, ".")) is not None:  # "?=99" also matches 99.00.
            values = values.mask(values.isin([null_value]))
    unit = str(getattr(column, "unit", None) or "").replace("dex(---)", "dex")  # The logarithm of a ratio.
    return TypedColumn(column.name, values, ColumnMetadata(unit=unit))


CDS_FORMAT = FileFormat("CDS machine-readable tables", _is_cds, _read_cds)
IPAC_FORMAT = FileFormat("IPAC tables", _is_ipac, _read_ipac)
