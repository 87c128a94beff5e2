"""The LIBSVM format: "label [qid:query] index:value index:value ...", with zeros omitted."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, takewhile

import numpy as np
import pandas as pd

from vrmfuzzy.exceptions import InputError, Option, SourceLocation
from vrmfuzzy.tables.io.source import FileFormat, SourceFile, check_table_size
from vrmfuzzy.tables.options import ColumnOptions
from vrmfuzzy.tables.parsing.cells import CellFormat
from vrmfuzzy.tables.parsing.libsvm_indices import LibsvmIndices
from vrmfuzzy.tables.table import Table

_LABEL, _QUERY = "label", "qid"
_SAMPLE_LINES = 1_000  # A file that starts with this many bare labels is read as one numeric column.
_NUMBER = r"[+-]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][+-]?+\d++)?+"
_LINE = re.compile(
    rf"(?:(?P<label>{_NUMBER})(?:\s++|$))?(?:qid:(?P<query>\S++)\s*+)?"
    rf"(?P<pairs>(?:\d{{1,9}}:(?:{_NUMBER}|(?i:nan))(?:\s++|$))*+)",
    re.ASCII,
)
_FEATURE_NAME = re.compile(r"feature(0|[1-9][0-9]{0,8})")
# scikit-learn's dump_svmlight_file declares the first index in one of these comments.
_FIRST_INDEX_COMMENTS = {"# Column indices are zero-based": 0, "# Column indices are one-based": 1}


def _iter_data_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the one-based number and the text of each line that is not empty once comments are removed."""
    for line_number, line in enumerate(lines, 1):
        if text := line.partition("#")[0].strip():
            yield line_number, text


def _is_libsvm(source: SourceFile) -> bool:
    """Return whether the first line that is not a bare label is a valid LIBSVM row."""
    for _, text in islice(_iter_data_lines(source.lines), _SAMPLE_LINES):
        if not (match := _LINE.fullmatch(text)) or match["pairs"]:
            return bool(match) and source.options.sep is None
    return False


def _read_libsvm(source: SourceFile) -> Table:
    """Return the labels and any query ids as text, and a column "featureN" for each index N in the file."""
    line_numbers, labels, queries, pairs = [], [], [], []
    for line_number, text in _iter_data_lines(source.lines):
        if not (match := _LINE.fullmatch(text)):
            problem = f"expected 'label index:value ...' but found {text[:100]!r}."
            raise InputError(problem, location=SourceLocation("line", line_number))
        line_numbers.append(line_number)
        labels.append(match["label"] or "")
        queries.append(match["query"] or "")
        pairs.append(match["pairs"])
    indices, values = np.fromstring(" ".join(pairs).replace(":", " "), sep=" ").reshape(-1, 2).T
    columns, used_indices = pd.factorize(indices.astype(int), sort=True)
    check_table_size(len(labels), len(used_indices))
    rows = np.repeat(np.arange(len(labels)), [text.count(":") for text in pairs])
    flat_indices = rows * len(used_indices) + columns
    if (np.diff(flat_indices) <= 0).any() and (is_duplicate := pd.Index(flat_indices).duplicated()).any():
        location = SourceLocation("line", line_numbers[rows[is_duplicate.argmax()]])
        raise InputError(f"the index {indices[is_duplicate.argmax()]:.0f} occurs twice.", location=location)
    first_index = source.options.first_index
    if first_index == 1 and used_indices[0] == 0:
        location = SourceLocation("line", line_numbers[rows[indices.argmin()]])
        raise InputError("the index 0 contradicts ", Option("first_index", 1), ".", location=location)
    matrix = np.zeros((len(labels), len(used_indices)))
    matrix[rows, columns] = values
    cells = pd.DataFrame(matrix, pd.Index(line_numbers, name="line"), format_feature_names(used_indices))
    if any(queries):
        cells.insert(0, _QUERY, queries)
    cells.insert(0, _LABEL, labels)
    if first_index is None:
        first_index = 0 if used_indices[0] == 0 else _find_declared_first_index(source.lines)
    note = f"Table: {len(cells):,} rows in LIBSVM format"
    note += "" if first_index is None else f", with indices from {first_index}"
    file_indices = LibsvmIndices(used_indices.tolist(), first_index, source.options.first_index is not None)
    return Table(cells, CellFormat(source.options.missing, "."), [note], file_indices)


def _find_declared_first_index(lines: Iterable[str]) -> int | None:
    comments = takewhile(lambda line: line.startswith("#"), lines)
    return next((_FIRST_INDEX_COMMENTS[line] for line in comments if line in _FIRST_INDEX_COMMENTS), None)


def format_feature_names(indices: Iterable[int]) -> list[str]:
    """Return the column name "featureN" for each index N."""
    return [f"feature{index}" for index in indices]


def parse_feature_indices(names: Iterable[str]) -> list[int]:
    """Return N for each of `names` that has the form "featureN"."""
    return [int(match[1]) for name in names if (match := _FEATURE_NAME.fullmatch(name))]


def align_feature_columns(cells: pd.DataFrame, indices: list[int], shift: int) -> pd.DataFrame:
    """Return any query column and the features `indices`, filled with zeros where `cells` omits them.

    Feature N of the result is feature N - `shift` of `cells`.
    """
    check_table_size(len(cells), len(indices))
    features = cells.reindex(columns=format_feature_names(index - shift for index in indices), fill_value=0.0)
    features.columns = format_feature_names(indices)
    return pd.concat([cells.filter([_QUERY]), features], axis=1)


def apply_default_roles(options: ColumnOptions, table: Table) -> ColumnOptions:
    """Make the label the target, and make `qid` the group column unless `options` gives it another role."""
    if options.target is not None and options.target.casefold() != _LABEL:
        raise InputError("The target of a LIBSVM file is its first field. Omit ", Option("target"), ".")
    has_queries = _QUERY in table.cells and table.cells[_QUERY].nunique() > 1
    has_role = _QUERY in map(str.casefold, (*options.ignore, *options.keep, *options.categorical))
    is_grouped = options.group is None and has_queries and not has_role
    return replace(options, target=_LABEL, group=_QUERY if is_grouped else options.group)


LIBSVM_FORMAT = FileFormat("LIBSVM files", _is_libsvm, _read_libsvm, exclusive_option="first_index")
