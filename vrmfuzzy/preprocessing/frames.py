"""Encoding of DataFrames with text, categories and measurements such as "6.1 ± 0.1" as numeric matrices."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d

from vrmfuzzy.exceptions import InputError, emit_warning, format_message
from vrmfuzzy.preprocessing.column_layout import ColumnKey, ColumnLayout, ColumnMap
from vrmfuzzy.preprocessing.imputer import PosteriorImputer
from vrmfuzzy.preprocessing.samples import fill_masked_with_nan, to_checked_dense
from vrmfuzzy.tables.dataset import TrainingTable, build_training_table
from vrmfuzzy.tables.encoding import Encoding
from vrmfuzzy.tables.fitted_columns import FittedNumericColumn
from vrmfuzzy.tables.io.frames import read_frame, to_pandas_frame
from vrmfuzzy.tables.names import ColumnNames, check_unique_names
from vrmfuzzy.tables.notes import iter_exclusion_notes
from vrmfuzzy.tables.options import ColumnOptions, SchemaSource, TaskName
from vrmfuzzy.tables.parsing.cells import CellFormat
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.parsing.column_statistics import ColumnStatistics
from vrmfuzzy.tables.schema.declarations import BY_OPTION, BY_SCHEMA
from vrmfuzzy.tables.schema.inference import apply_rules
from vrmfuzzy.tables.schema.schema_file import load_declarations
from vrmfuzzy.tables.schema.table_schema import ColumnSchema, TableSchema
from vrmfuzzy.tables.table import Table
from vrmfuzzy.targets import RegressionTarget

_SCHEMA_HINT = " Give the estimator `schema=infer_schema(table, target, ...)` with those options."
# `predict` lacks the table reader's options, so its error messages recommend a change to the DataFrame.
_OPTION_REPLACEMENTS = {
    "missing": "NaN instead",
    "categorical": '`astype("category")`',
    "ignore": "drop the column",
    "decimal": "`pandas.to_numeric`",
    "keep": "numbers",
}


@dataclass(frozen=True)
class FrameEncoding:
    """The encoding of an estimator's input DataFrame, whose columns are matched by position.

    Attributes
    ----------
    names : tuple of str
        The names of all input columns, or their indices as strings if `has_names` is False.
    has_names : bool
        Whether every column label was a string.
    encoding : Encoding
        The encoding of the columns that are used.
    """

    names: tuple[str, ...]
    has_names: bool
    encoding: Encoding

    @classmethod
    def from_imputer(cls, imputer: PosteriorImputer, names: tuple[str, ...] | None = None) -> FrameEncoding:
        """Build an all-numeric encoding, so that a model that was fitted to numbers can parse text."""
        layout, prior, is_used = imputer.layout, imputer.prior, imputer.layout.is_used
        indices = layout.feature_indices[is_used], layout.error_indices[is_used]
        stats = derive_column_statistics(*indices, layout.default_errors[is_used], prior.mean, prior.std)
        names = names or layout.names or tuple(map(str, range(layout.column_count)))
        schema = TableSchema(
            tuple(ColumnSchema(n, sentinels=None if i in stats else ()) for i, n in enumerate(names))
        )
        columns = tuple(FittedNumericColumn(column, stats.get(i)) for i, column in enumerate(schema))
        return cls(names, layout.names is not None, Encoding(schema, columns))

    def encode(self, X: ArrayLike) -> ndarray:
        """Return `X` as a float matrix, with NaN for missing values."""
        if (frame := to_pandas_frame(X)) is None:
            frame = pd.DataFrame(to_checked_dense(X) if issparse(X) else X)
        if not len(frame):
            raise InputError("X has no rows.")
        frame, columns = frame.set_axis(self.names, axis=1), self.encoding.columns_by_name
        booleans = [name for name, dtype in frame.dtypes.items() if dtype.kind == "b"]
        dtypes = {name: float for name in booleans if isinstance(columns.get(name), FittedNumericColumn)}
        with _replace_option_hints():
            return self.encoding.encode(
                read_frame(
                    frame.astype(dtypes) if dtypes else frame, CellFormat(self.encoding.schema.missing)
                )
            )


@dataclass(frozen=True)
class TrainingFrame:
    """An estimator's training DataFrame and y, read as `vrm fit` reads them from a file.

    Attributes
    ----------
    encoding : FrameEncoding
        The fitted encoding.
    table : TrainingTable
        The target and the groups of the rows that have a target.
    X : ndarray
        Those rows, encoded.
    """

    encoding: FrameEncoding
    table: TrainingTable
    X: ndarray

    @classmethod
    def read(
        cls,
        X: pd.DataFrame,
        y: ArrayLike,
        task: TaskName,
        schema: SchemaSource | None,
        error_columns: ColumnMap,
        limit_columns: ColumnMap,
    ) -> TrainingFrame:
        """Infer the schema of `X`. The two maps override `schema`, which overrides the inference."""
        has_names = all(isinstance(name, str) for name in X.columns)
        names = tuple(X.columns if has_names else map(str, range(X.shape[1])))
        check_unique_names(names, "DataFrame")
        # Only the validation is needed here.
        ColumnLayout.from_parameters(error_columns, limit_columns, names if has_names else None, len(names))
        declarations = load_declarations(schema)
        declared = [name for name, entry in declarations.columns.items() if entry.get("role") == "target"]
        lookup, labels = ColumnNames(names), column_or_1d(np.asarray(y), warn=True)
        candidates = *declared, getattr(y, "name", None), "y", "target", "the estimator's y"
        target = next(n for n in candidates if n and isinstance(n, str) and lookup.find_index(n) is None)
        check_consistent_length(X, labels)
        if task == "classification":  # The estimator's labels are taken as they are.
            check_classification_targets(labels)
            labels = pd.factorize(labels)[0]
        source = read_frame(
            X.set_axis(names, axis=1).reset_index(drop=True).assign(**{target: labels}), CellFormat()
        )
        for feature, name in _to_named_map(limit_columns, names).items():
            subjects = declarations.columns.pop(name, {}).get("describes", [])
            declarations.columns[name] = {
                "role": "censoring",
                "describes": [*subjects, feature],
                "form": "flags",
            }
        options = ColumnOptions(
            target,
            task,
            # Unlike the option, the parameter gives standard deviations whatever the column's name.
            error={k: f"{v}/1" if v in names else v for k, v in _to_named_map(error_columns, names).items()},
        )
        with _replace_option_hints(_SCHEMA_HINT):
            table = build_training_table(apply_rules(source, options, declarations))
        for note in iter_exclusion_notes(table.schema, exclude=("constant", "empty", BY_OPTION, BY_SCHEMA)):
            emit_warning(f"{note}. To use a column, pass `schema=infer_schema(X, keep=[COLUMN])`.")
        if (group := table.schema.find_column("group")) and schema is None:
            emit_warning(
                f"The column {group.name!r} {group.evidence}, so it groups rows and is not a feature."
            )
        if unused_count := len(X) - len(table.target):
            emit_warning(f"Rows without a target are not used: {unused_count:,}.")
        encoding = Encoding.fit(parsed := Table(table.features, CellFormat()), table.schema)
        return cls(FrameEncoding(names, has_names, encoding), table, encoding.encode(parsed))

    def select_rows(self, values: Any, name: str, row_count: int) -> Any:
        """Return the argument `name` of `fit` for the rows that are used. `row_count` is that of X."""
        if np.ndim(values) == 0 or len(self.X) == row_count:
            return values
        if len(array := np.asarray(fill_masked_with_nan(values))) != row_count:
            raise InputError(
                f"{name} must have one value for each of the {row_count} rows; got {len(array)}."
            )
        return array[self.table.features.index]


def derive_column_statistics(
    feature_indices: ndarray, error_indices: ndarray, default_errors: ndarray, means: ndarray, stds: ndarray
) -> dict[int, ColumnStatistics]:
    """Approximate the training statistics, by column index in X, for a model that stores only its prior.

    All arguments have shape (n_features,). The first three are the attributes of `ColumnLayout`.
    """
    statistics = {}
    for i, (feature, error) in enumerate(zip(feature_indices.tolist(), error_indices.tolist(), strict=True)):
        statistics[feature] = ColumnStatistics.from_moments(means[i], stds[i])
        if error >= 0:  # an error can be as large as its feature's standard deviation
            estimate = ColumnStatistics.from_moments(default_errors[i], max(default_errors[i], stds[i]))
            statistics[error] = ColumnStatistics(0.0, estimate.maximum, estimate.mean, estimate.std)
    return statistics


def as_non_numeric_frame(X: ArrayLike) -> pd.DataFrame | None:
    """Return `X` in pandas if it is a DataFrame with a column that is not numeric or boolean, else None."""
    frame = to_pandas_frame(X)
    return None if frame is None or all(dtype.kind in "iufb" for dtype in set(frame.dtypes)) else frame


def reject_text_columns(X: ArrayLike) -> None:
    """Raise an InputError that names the first column that cannot be converted to floats."""
    if (frame := as_non_numeric_frame(X)) is None:
        return
    for name, cells in frame.items():
        is_invalid = pd.to_numeric(cells.astype(object), errors="coerce").isna() & cells.notna()
        if cells.dtype == object:
            is_invalid |= cells.map(lambda cell: cell is pd.NA)  # float(pd.NA) raises TypeError
        if is_invalid.any():
            raise InputError(
                f"The column {name!r} holds {str(cells[is_invalid].iloc[0])[:60]!r}, but this estimator "
                "takes only numbers. Use AutoVicinalSVC or AutoVicinalSVR, or put a TableEncoder before it."
            )


def parse_text_target(y: ArrayLike) -> RegressionTarget | None:
    """Parse a regression target with cells such as "<0.5" or "6.1 ± 0.1". Return None if `y` is numeric."""
    if (cells := np.asarray(y)).dtype.kind not in "OU" or cells.ndim != 1:
        return None
    column = Column(pd.Series(cells, name="y", dtype=object), CellFormat())
    with _replace_option_hints():
        column.check_numeric()
    return column.numbers.to_regression_target()


def _to_named_map(column_map: ColumnMap, names: tuple[str, ...]) -> dict[str, str]:
    def get_name(column: ColumnKey) -> str:
        return column if isinstance(column, str) else names[column]

    return {get_name(feature): get_name(column) for feature, column in column_map.items()}


@contextmanager
def _replace_option_hints(hint: str = "") -> Iterator[None]:
    """Apply `_OPTION_REPLACEMENTS` to the InputErrors that the block raises, or else append `hint`."""
    try:
        yield
    except InputError as error:
        if hint:
            raise InputError(error, hint if "`" in str(error) else "") from None
        message = format_message(error, lambda option: _OPTION_REPLACEMENTS.get(option.name, str(option)))
        raise InputError(message) from None
