"""Construction of a table from a format that declares the names and the types of its columns."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.io.floats import widen_floats
from vrmfuzzy.tables.io.source import SourceFile
from vrmfuzzy.tables.names import format_list, make_unique_names, normalize_text
from vrmfuzzy.tables.parsing.cells import CellFormat, ColumnMetadata
from vrmfuzzy.tables.table import Table


@dataclass(frozen=True)
class TypedColumn:
    """A column as a file stores it.

    Attributes
    ----------
    name : str
        The name, which may be repeated in the file.
    values : Series
        Values of any dtype, with a null for each missing one.
    metadata : ColumnMetadata
        What the file declares about the column.
    value_labels : mapping
        The label of each code. The labels replace `values` if every value has one.
    """

    name: str
    values: pd.Series
    metadata: ColumnMetadata = field(default_factory=ColumnMetadata)
    value_labels: Mapping[object, str] = field(default_factory=dict)


def build_typed_table(
    columns: Sequence[TypedColumn],
    source: SourceFile,
    format_name: str,
    line_numbers: Sequence[int] | None = None,
) -> Table:
    """Return the table of `columns`. Rows are numbered from 1, unless a text file gives `line_numbers`."""
    if not columns or not (row_count := len(columns[0].values)):
        raise InputError("The table is empty.")
    names = [normalize_text(column.name) or f"column{number}" for number, column in enumerate(columns, 1)]
    by_name = dict(zip(make_unique_names(names), map(_apply_value_labels, columns), strict=True))
    cells = pd.DataFrame({name: _convert_to_cells(column.values) for name, column in by_name.items()})
    is_text = line_numbers is not None
    cells.index = (
        pd.Index(line_numbers, name="line") if is_text else pd.RangeIndex(1, row_count + 1, name="row")
    )
    notes = [f"Table: {row_count:,} rows, {len(names):,} columns; {format_name}"]
    if partly_labeled := [name for name, column in by_name.items() if column.value_labels]:
        notes.append(
            f"Value labels not used, because some values have none: {format_list(partly_labeled, 8)}"
        )
    metadata = {name: column.metadata for name, column in by_name.items()}
    return Table(cells, CellFormat(source.options.missing, source.options.decimal), notes, metadata=metadata)


def parse_numeric_texts(texts: np.ndarray, is_missing: np.ndarray) -> pd.Series:
    """Convert the object array `texts` to integers, or else to floats, with nulls where `is_missing`.

    If a cell is not a number, the texts are kept, so that `Column` parses it or reports its location.
    """
    filled = np.where(is_missing, 0, texts)
    with suppress(ValueError, OverflowError):
        return pd.Series(pd.arrays.IntegerArray(filled.astype(np.int64), is_missing))
    with suppress(ValueError):
        return pd.Series(filled.astype(float)).mask(is_missing)
    return pd.Series(texts, dtype=object).mask(is_missing)


def _apply_value_labels(column: TypedColumn) -> TypedColumn:
    """Return `column` as categories without `value_labels` if every value has a label, or else unchanged."""
    if not column.value_labels:
        return column
    labels = column.values.map({code: label for code, label in column.value_labels.items() if label.strip()})
    if labels.count() < column.values.count():
        return column
    return TypedColumn(column.name, labels, replace(column.metadata, is_categorical=True))


def _convert_to_cells(values: pd.Series) -> pd.Series:
    """Return a NumPy numeric column, or else objects with "" for a null. Integers keep all their digits."""
    kind = values.dtype.kind
    if kind == "f" or (kind in "iu" and not values.hasnans):
        return pd.Series(widen_floats(values.to_numpy()))
    objects = (values.astype(str) if kind in "Mm" else values).to_numpy(object)
    return pd.Series(np.where(values.isna(), "", objects), dtype=object)
