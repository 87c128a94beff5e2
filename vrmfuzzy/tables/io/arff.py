"""Weka's ARFF format. No maintained library reads all of it, so this module tokenizes it, in linear time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vrmfuzzy.exceptions import InputError, SourceLocation, emit_warning
from vrmfuzzy.tables.io.source import FileFormat, SourceFile, check_table_size
from vrmfuzzy.tables.io.typed_columns import TypedColumn, build_typed_table, parse_numeric_texts
from vrmfuzzy.tables.parsing.cells import ColumnMetadata
from vrmfuzzy.tables.parsing.numbers import parse_float_literal
from vrmfuzzy.tables.table import Table

# Commas and whitespace separate tokens. Every quantifier is possessive, so nothing backtracks.
_TOKEN = re.compile(
    r"""[^\s,{}%'"][^\s,{}%]*+          # a word
    | '(?:[^'\\]++|\\.)*+' | "(?:[^"\\]++|\\.)*+"
    | [{}]
    | (?:^|(?<=,))(?=\s*+(?:[,%]|$))    # an empty field
    | %.*+                              # a comment
    | (['"]).*+                         # an unclosed quote
    """,
    re.VERBOSE | re.ASCII,
)
_SPECIAL_CHARACTER = re.compile(r"""[\s{}%'"]""")  # A line without any is simply split at its commas.
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|u[0-9a-fA-F]{4}|.)")
_CONTROL_CHARACTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_NUMERIC_TYPES = ("numeric", "real", "integer")  # Weka reads them alike, so an integer may have a fraction.
_DEFAULT_DATE_FORMAT = "yyyy-MM-dd'T'HH:mm:ss"
# The fields of Java's SimpleDateFormat that strptime has. A letter stands for its runs of any other length.
_DATE_DIRECTIVES = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"}
_DATE_DIRECTIVES |= {"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S"}
_DATE_DIRECTIVES |= {"S": "%f", "z": "%Z", "Z": "%z", "X": "%z"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str  # "numeric", "nominal", "string" or "date".
    categories: tuple[str, ...] = ()
    date_format: str = ""

    @property
    def sparse_default(self) -> str | int:
        """The value that a sparse row omits."""
        return 0 if self.kind == "numeric" else next(iter(self.categories), "?")


def _iter_content_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the one-based number and the stripped text of each line that is not empty or a comment."""
    for line_number, line in enumerate(lines, 1):
        if (text := line.strip()) and text[0] != "%":
            yield line_number, text


def _is_arff(source: SourceFile) -> bool:
    _, first_line = next(_iter_content_lines(source.lines), (0, ""))
    return first_line[:9].casefold() == "@relation"


def _read_arff(source: SourceFile) -> Table:
    lines = _iter_content_lines(source.lines)
    attributes = _parse_header(lines)
    rows = list(lines)
    check_table_size(len(rows), len(attributes))  # Sparse rows become dense.
    cells = np.empty((len(rows), len(attributes)), object)
    cells[:] = np.array([attribute.sparse_default for attribute in attributes], object)
    weights = [
        _parse_row(text, line_number, row) for (line_number, text), row in zip(rows, cells, strict=True)
    ]
    line_numbers = [line_number for line_number, _ in rows]
    columns = [_build_column(*pair, line_numbers) for pair in zip(attributes, cells.T, strict=True)]
    if len(set(weights)) > 1:
        line_number = next(
            number for number, weight in zip(line_numbers, weights, strict=True) if weight != 1
        )
        emit_warning(f"Instance weights, as on line {line_number}, are not used: all rows have equal weight.")
    return build_typed_table(columns, source, "ARFF", line_numbers)


def _make_syntax_error(line_number: int, problem: str) -> InputError:
    return InputError(f"This is not valid ARFF: line {line_number} {problem}. Correct it.")


def _split_tokens(text: str, line_number: int) -> list[str]:
    """Return the tokens of a line, with their quotes and without any comment. An empty field is ""."""
    matches = list(_TOKEN.finditer(text))
    if matches and matches[-1][1]:
        raise _make_syntax_error(line_number, "has an unclosed quote")
    return [token for match in matches if not (token := match[0]).startswith("%")]


def _unquote_token(token: str) -> str:
    return _ESCAPE.sub(_decode_escape, token[1:-1]) if token.startswith(("'", '"')) else token


def _decode_escape(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    if len(code) > 1:  # A surrogate is not a character, and could not be written as UTF-8.
        return chr(int(code[1:], 16)).encode(errors="replace").decode()
    return _CONTROL_CHARACTERS.get(code, code)


def _parse_header(lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    """Consume `lines` from @relation through @data, and return the attributes."""
    attributes: list[_Attribute] = []
    next(lines)
    for line_number, text in lines:
        keyword, *tokens = [token for token in _split_tokens(text, line_number) if token] or [""]
        if keyword.casefold() == "@data" and attributes and not tokens:
            return attributes
        if keyword.casefold() != "@attribute" or len(tokens) < 2:
            raise _make_syntax_error(line_number, "must be '@attribute NAME TYPE', or '@data' after those")
        attributes.append(_parse_attribute(_unquote_token(tokens[0]), tokens[1], tokens[2:], line_number))
        check_table_size(0, len(attributes))
    raise InputError("This ARFF file has no @data line. If it is truncated, copy it again.")


def _parse_attribute(name: str, type_name: str, arguments: list[str], line_number: int) -> _Attribute:
    kind = type_name.casefold().partition("[")[0]  # Weka ignores a range, as in "integer [0,9]".
    if kind in _NUMERIC_TYPES:
        return _Attribute(name, "numeric")
    if kind == "string":
        return _Attribute(name, kind)
    if kind == "date":
        has_format = arguments and arguments[0] != "{"  # A brace opens the attribute's weight.
        date_format = _unquote_token(arguments[0]) if has_format else _DEFAULT_DATE_FORMAT
        return _Attribute(name, kind, date_format=date_format)
    if kind == "{" and "}" in arguments:
        return _Attribute(name, "nominal", tuple(map(_unquote_token, arguments[: arguments.index("}")])))
    if kind == "relational":
        problem = "a relational attribute holds a table in each cell. Flatten it, or remove it."
        raise InputError(problem, location=SourceLocation("line", line_number, name[:80]))
    raise _make_syntax_error(line_number, "must declare numeric, integer, real, string, date or {VALUE, ...}")


def _parse_row(text: str, line_number: int, row: np.ndarray) -> float:
    """Write the values of a data line into `row`, which holds the sparse defaults. Return its weight."""
    if not _SPECIAL_CHARACTER.search(text) and len(tokens := text.split(",")) == len(row):
        row[:] = tokens
        return 1
    tokens, weight = _split_tokens(text, line_number), None
    if tokens[-3::2] == ["{", "}"] and len(tokens) > 3:
        tokens, weight = tokens[:-3], parse_float_literal(tokens[-2], ".")
        if weight is None:
            raise _make_syntax_error(line_number, "has an instance weight that is not a number")
    # Weka skips empty fields. Other programs write them for missing values, which the field count shows.
    if len(tokens) != len(row) or "{" in tokens:
        tokens = [token for token in tokens if token]
    is_sparse = tokens[:1] == ["{"] and tokens[-1] == "}"
    tokens = tokens[1:-1] if is_sparse else tokens
    if "{" in tokens or "}" in tokens:
        raise _make_syntax_error(line_number, "has a brace that is unmatched or needs quotes")
    if is_sparse:
        row[_parse_sparse_indices(tokens, len(row), line_number)] = list(map(_unquote_token, tokens[1::2]))
    elif len(tokens) == len(row):
        row[:] = list(map(_unquote_token, tokens))
    else:
        problem = f"has {len(tokens)} values for {len(row)} attributes (a value with a space needs quotes)"
        raise _make_syntax_error(line_number, problem)
    return 1 if weight is None else weight


def _parse_sparse_indices(tokens: list[str], column_count: int, line_number: int) -> list[int]:
    indices = [int(token) for token in tokens[::2] if token.isdecimal() and len(token) < 10]
    if 2 * len(set(indices)) != len(tokens) or max(indices, default=0) >= column_count:
        problem = f"must be {{INDEX VALUE, ...}}, with distinct indices from 0 to {column_count - 1}"
        raise _make_syntax_error(line_number, problem)
    return indices


def _build_column(attribute: _Attribute, texts: np.ndarray, line_numbers: list[int]) -> TypedColumn:
    is_missing = (texts == "?") | (texts == "")
    if attribute.kind == "numeric":
        return TypedColumn(attribute.name, parse_numeric_texts(texts, is_missing))
    values = pd.Series(texts, dtype=object).mask(is_missing)
    if attribute.kind == "date":
        values = _parse_dates(values, attribute.date_format)
    is_nominal = attribute.kind == "nominal"
    if is_nominal and (is_undeclared := ~(values.isin(attribute.categories) | is_missing)).any():
        row = is_undeclared.argmax()
        raise InputError(
            f"{texts[row][:60]!r} is not among the attribute's values. Correct it, or add it to @attribute.",
            location=SourceLocation("line", line_numbers[row], attribute.name),
        )
    return TypedColumn(attribute.name, values, ColumnMetadata(is_categorical=is_nominal))


def _parse_dates(texts: pd.Series, java_format: str) -> pd.Series:
    """Parse `texts` as times in UTC. Keep them as written if strptime cannot, as with French month names."""

    def translate_field(match: re.Match[str]) -> str:
        if letter := match[2]:
            return _DATE_DIRECTIVES.get(match[0]) or _DATE_DIRECTIVES[letter]
        return match[1] or "'"

    try:
        date_format = re.sub(r"'([^']*+)'|([A-Za-z])\2*+", translate_field, java_format.replace("%", "%%"))
        return pd.to_datetime(texts, format=date_format, utc=True).dt.tz_localize(None)
    except KeyError, ValueError, re.PatternError:
        return texts


ARFF_FORMAT = FileFormat("ARFF files", _is_arff, _read_arff)
