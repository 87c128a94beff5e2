"""DataFrames of pandas and of other libraries, as tables."""

from collections.abc import Hashable

import narwhals as nw
import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.io.floats import widen_floats
from vrmfuzzy.tables.names import make_unique_names, normalize_text
from vrmfuzzy.tables.parsing.cells import CellFormat, ColumnMetadata
from vrmfuzzy.tables.table import Table


def to_pandas_frame(X: object) -> pd.DataFrame | None:
    """Return `X` as a pandas DataFrame, or None if it is not a DataFrame of any supported library."""
    if isinstance(X, pd.DataFrame | np.ndarray):
        return X if isinstance(X, pd.DataFrame) else None
    if isinstance(frame := nw.from_native(X, pass_through=True), nw.LazyFrame):
        raise InputError(f"A {type(X).__name__} is lazy. Pass the DataFrame that its `collect()` returns.")
    if not isinstance(frame, nw.DataFrame):
        return None
    return pd.DataFrame({name: _to_pandas_series(frame[name]) for name in frame.columns})


def _to_pandas_series(column: nw.Series) -> pd.Series:
    """Convert `column` without calling `to_pandas`, which requires pyarrow."""
    if column.dtype.is_integer() and column.null_count():
        return pd.Series(column.to_list(), dtype="UInt64" if column.dtype.is_unsigned_integer() else "Int64")
    if column.dtype.is_numeric():
        return pd.Series((column.cast(nw.Float64) if column.dtype == nw.Decimal else column).to_numpy())
    dtype = "category" if column.dtype in (nw.Categorical, nw.Enum) else object
    return pd.Series(column.to_list(), dtype="boolean" if column.dtype == nw.Boolean else dtype)


def read_frame(X: object, cell_format: CellFormat) -> Table:
    """Wrap a DataFrame as the table that its CSV file would give. Rows are numbered from 0 unless named."""
    if (frame := to_pandas_frame(X)) is None:
        raise InputError(
            f"Expected a DataFrame with named columns; got {type(X).__name__}. For arrays, "
            'pass `pandas.DataFrame(X).add_prefix("x").assign(y=y)`.'
        )
    cells = frame.set_axis(make_unique_names([normalize_text(str(name)) for name in frame.columns]), axis=1)
    if not (cells.index.name in ("line", "row") and cells.index.is_unique):
        cells.index = pd.RangeIndex(len(cells), name="row")
    metadata = {}
    for name, dtype in cells.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            metadata[name] = ColumnMetadata(is_categorical=True)
        elif isinstance(dtype, pd.SparseDtype):
            cells[name] = cells[name].sparse.to_dense()
        elif dtype.kind == "f" and dtype.itemsize < 8:
            cells[name] = widen_floats(cells[name].to_numpy(f"f{dtype.itemsize}", na_value=np.nan))
        elif (kind := infer_dtype(cells[name]) if dtype.kind in "mO" else "").startswith("timedelta"):
            cells[name], metadata[name] = pd.to_timedelta(cells[name]).dt.total_seconds(), ColumnMetadata("s")
        elif kind.startswith(("mixed", "unknown")):
            cells[name] = cells[name].map(lambda cell: cell if isinstance(cell, Hashable) else str(cell))
    return Table(cells, cell_format, metadata=metadata)
