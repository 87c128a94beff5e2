"""The raw cells of a file or a DataFrame, with lookup of columns by name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from vrmfuzzy.tables.names import ColumnNames
from vrmfuzzy.tables.parsing.cells import CellFormat, ColumnMetadata
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.parsing.error_names import qualify_error_names
from vrmfuzzy.tables.parsing.libsvm_indices import LibsvmIndices


@dataclass(frozen=True)
class Table:
    """A table whose columns are parsed on demand.

    Attributes
    ----------
    cells : DataFrame
        The raw cells. For a file, the index is the line or the worksheet row on which each row starts.
    cell_format : CellFormat
        The missing-value markers and the decimal separator.
    notes : sequence of str
        Messages for the user on how the file was read.
    libsvm_indices : LibsvmIndices or None
        The feature indices, if the file is in LIBSVM format.
    metadata : mapping of str to ColumnMetadata
        What the file declares about its columns, by name.
    """

    cells: pd.DataFrame
    cell_format: CellFormat
    notes: Sequence[str] = ()
    libsvm_indices: LibsvmIndices | None = None
    metadata: Mapping[str, ColumnMetadata] = field(default_factory=dict)

    @property
    def is_libsvm(self) -> bool:
        """Whether the table was read from a LIBSVM file."""
        return self.libsvm_indices is not None

    @cached_property
    def names(self) -> ColumnNames:
        """The index of the column names."""
        return ColumnNames(self.cells.columns.tolist())

    @cached_property
    def columns(self) -> list[Column]:
        """The columns, each of which caches its parsed values."""
        return [
            Column(cells, self.cell_format, self.metadata.get(name)) for name, cells in self.cells.items()
        ]

    def filter_rows(self, row_mask: np.ndarray) -> Table:
        """Return the table of the rows where `row_mask` is true."""
        return self if row_mask.all() else replace(self, cells=self.cells[row_mask])

    def find_columns(self, names: Sequence[str]) -> dict[str, Column]:
        """Return the columns for those `names` that exist. A "2SE" after "Age" also matches "Age 2SE"."""
        indices = {name: self.names.find_index(name) for name in names}
        if None in indices.values():
            qualified = ColumnNames(qualify_error_names(self.names.names))
            indices = {name: qualified.find_index(name) if i is None else i for name, i in indices.items()}
        # If both "T" and "t" are requested and the table has only one of them, it must not match both.
        match_counts = Counter(indices.values())
        return {
            name: self.columns[index]
            for name, index in indices.items()
            if index is not None and (match_counts[index] == 1 or self.names.names[index] == name)
        }
