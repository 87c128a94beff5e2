"""Encoding of raw columns as an estimator's input matrix."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError, emit_warning, format_suggestion
from vrmfuzzy.tables.fitted_columns import FittedCategoricalColumn, FittedColumn, FittedNumericColumn
from vrmfuzzy.tables.io.frames import read_frame
from vrmfuzzy.tables.names import format_list
from vrmfuzzy.tables.parsing.cells import CellFormat
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.schema.error_bar import ErrorBar
from vrmfuzzy.tables.schema.limit_columns import LimitColumns
from vrmfuzzy.tables.schema.sentinels import emit_sentinel_warnings
from vrmfuzzy.tables.schema.table_schema import ColumnSchema, ColumnType, Role, TableSchema
from vrmfuzzy.tables.table import Table

ErrorColumnMap = Mapping[str, str | ErrorBar]  # Keyed by feature name.
LimitColumnMap = Mapping[str, str | LimitColumns]  # Keyed by feature name.
_BlockKey = tuple[Literal["value", "error", "flag"], str]  # An output block's role and source column.


@dataclass(frozen=True)
class Encoding:
    """The fitted mapping from a table's columns to the output matrix.

    An error bar's standard deviations replace its first column or, if they depend on the feature's value,
    follow all other columns. Censoring flags come last.

    Attributes
    ----------
    schema : TableSchema
        The role of each column.
    columns : tuple of FittedColumn
        The feature and error columns, in output order.
    """

    schema: TableSchema
    columns: tuple[FittedColumn, ...]

    @classmethod
    def fit(cls, table: Table, schema: TableSchema) -> Encoding:
        """Learn the categories and the statistics of the features of `schema`, and of their errors."""
        features = schema.select_columns("feature")
        errors = dict.fromkeys(name for f in features if f.error_bar for name in f.error_bar.columns)
        fitted: dict[str, FittedColumn] = {
            column.name: FittedNumericColumn(column)
            for column in (*features, *map(schema.get_column, errors))
        }
        unfitted = cls(schema, tuple(fitted.values()))
        for name, column in unfitted._find_columns(table).items():
            if (entry := fitted[name].schema).role == "feature" and entry.type == "category":
                fitted[name] = FittedCategoricalColumn.fit(entry, column)
            else:
                fitted[name] = FittedNumericColumn.fit(entry, column, unfitted._bar_by_column.get(name))
        return cls(schema, tuple(fitted.values()))

    @cached_property
    def error_bars(self) -> dict[str, ErrorBar]:
        """The error bar of each feature that has one."""
        return {f.name: f.error_bar for f in self.schema.select_columns("feature") if f.error_bar}

    @cached_property
    def limit_columns(self) -> dict[str, LimitColumns]:
        """The censoring columns of each feature that has them."""
        return {f.name: f.limit_columns for f in self.schema.select_columns("feature") if f.limit_columns}

    @cached_property
    def columns_by_name(self) -> dict[str, FittedColumn]:
        """The fitted columns, keyed by name."""
        return {column.name: column for column in self.columns}

    @cached_property
    def _bar_by_column(self) -> dict[str, ErrorBar]:
        """The error bar that each error column belongs to."""
        return {name: bar for bar in self.error_bars.values() for name in bar.columns}

    def _get_error_key(self, feature: str) -> _BlockKey:
        bar = self.error_bars[feature]
        return "error", bar.columns[0] if bar.columns and bar.scale == "size" else feature

    @cached_property
    def _block_names(self) -> dict[_BlockKey, list[str]]:
        """The names of the output columns in each block, in output order."""
        blocks: dict[_BlockKey, list[str]] = {}
        error_keys = set(map(self._get_error_key, self.error_bars))
        for name, fitted in self.columns_by_name.items():
            if isinstance(fitted, FittedCategoricalColumn):
                blocks["value", name] = [f"{name}={category}" for category in fitted.encoded_categories]
            elif name not in self._bar_by_column:
                blocks["value", name] = [name]
            elif ("error", name) in error_keys:
                blocks["error", name] = [name]
        for feature in self.error_bars:
            blocks.setdefault(self._get_error_key(feature), [f"{feature}_err"])
        return blocks | {("flag", name): [source.flag_column] for name, source in self.limit_columns.items()}

    @cached_property
    def output_names(self) -> list[str]:
        """The names of the output columns."""
        return [name for names in self._block_names.values() for name in names]

    @cached_property
    def source_features(self) -> dict[int, str]:
        """The source feature of each output column, by index. Errors and flags are omitted."""
        keys = [key for key, names in self._block_names.items() for _ in names]
        return {index: name for index, (role, name) in enumerate(keys) if role == "value"}

    @property
    def feature_count(self) -> int:
        """The number of output columns, without errors and flags."""
        return len(self.source_features)

    def sum_by_feature(self, values: np.ndarray, names: Iterable[str]) -> np.ndarray:
        """Sum `values`, one per output column, into one total per name. A non-feature's total is 0."""
        totals = dict.fromkeys(names, 0.0)
        for index, name in self.source_features.items():
            totals[name] += values[index]
        return np.array(list(totals.values()))

    @property
    def estimator_params(self) -> dict[str, dict[int, int] | None]:
        """The estimator's `error_columns` and `limit_columns` for the output."""
        offsets = np.cumsum([0, *map(len, self._block_names.values())]).tolist()
        starts = dict(zip(self._block_names, offsets, strict=False))
        errors = {starts["value", name]: starts[self._get_error_key(name)] for name in self.error_bars}
        flags = {starts["value", name]: starts["flag", name] for name in self.limit_columns}
        return {"error_columns": errors or None, "limit_columns": flags or None}

    def encode(self, table: Table) -> np.ndarray:
        """Return the float matrix for `table`, of shape (n_samples, len(output_names))."""
        columns, n_samples, n_outputs = self._find_columns(table), len(table.cells), len(self.output_names)
        if n_samples * n_outputs > limits.MAX_CELLS:
            raise InputError(
                f"{n_samples:,} rows of {n_outputs:,} encoded columns are more than the limit of "
                f"{limits.MAX_CELLS:,} cells. Use fewer rows, or fewer categorical columns."
            )
        parsed, warnings = dict.fromkeys(self.columns_by_name, np.full(n_samples, np.nan)), list[str]()
        for name, column in columns.items():
            if isinstance(fitted := self.columns_by_name[name], FittedCategoricalColumn):
                parsed[name] = fitted.transform(column)
            else:
                column.check_numeric(allow_infinite=name in self._bar_by_column)
                columns[name] = column = fitted.convert_unit(column)
                parsed[name] = fitted.transform(column, warnings, self._bar_by_column.get(name))
        emit_sentinel_warnings(warnings)
        self._warn_error_mismatch(columns)
        blocks: dict[_BlockKey, np.ndarray] = {("value", name): values for name, values in parsed.items()}
        for name, fitted in self.columns_by_name.items():
            if isinstance(fitted, FittedNumericColumn) and name not in self._bar_by_column:
                blocks |= self._encode_numeric(fitted, columns[name], parsed)
        return np.column_stack([blocks[key] for key in self._block_names]).astype(float, copy=False)

    def _encode_numeric(
        self, fitted: FittedNumericColumn, column: Column, parsed: Mapping[str, np.ndarray]
    ) -> dict[_BlockKey, np.ndarray]:
        """Return the blocks of one feature: its values, and its errors and flags if training had them."""
        name, values, numbers = fitted.name, parsed[fitted.name], column.numbers
        blocks: dict[_BlockKey, np.ndarray] = {}
        if name in self.limit_columns:
            blocks["flag", name] = numbers.censoring_or_zeros
        elif numbers.censoring is not None and fitted.statistics:
            values = fitted.statistics.impute_censored(values, numbers.censoring)
        if bar := self.error_bars.get(name):
            errors = fitted.merge_inline_errors(column, values, bar.compute_std(parsed, values))
            is_infinite = np.isinf(errors)
            values = np.where(is_infinite & (numbers.censoring_or_zeros == 0), np.nan, values)
            blocks[self._get_error_key(name)] = np.where(is_infinite, np.nan, errors)
        return blocks | {("value", name): values}

    def _warn_error_mismatch(self, columns: Mapping[str, Column]) -> None:
        """Warn of errors that only training had, and of errors that only `columns` have."""
        numeric = [name for name in columns if isinstance(self.columns_by_name[name], FittedNumericColumn)]
        inline = [name for name in numeric if columns[name].numbers.errors is not None]
        bars = [bar for name, bar in self.error_bars.items() if name not in inline and bar.default is None]
        required = dict.fromkeys(name for bar in bars for name in bar.columns)
        if absent := format_list([name for name in required if name not in columns]):
            emit_warning(f"The table lacks the error columns {absent}: typical training errors are assumed.")
        if unused := format_list([name for name in inline if name not in self.error_bars]):
            emit_warning(f"The errors in the cells of {unused} are not used, since training had none there.")

    def _find_columns(self, table: Table) -> dict[str, Column]:
        """Look up the columns and apply their censoring. Only error and censoring columns may be absent."""
        columns = table.find_columns(list(self.columns_by_name))
        if absent := [n for n in self.columns_by_name if n not in columns and n not in self._bar_by_column]:
            used = set(columns.values())
            suggestion = format_suggestion(absent[0], [c.name for c in table.columns if c not in used])
            raise InputError(
                f"The model needs columns that the table lacks: {format_list(list(map(repr, absent)))}."
                f"{suggestion} The table has: {format_list(table.names.names, 30)}."
            )
        sources = self.limit_columns
        others = table.find_columns([name for source in sources.values() for name in source.names])
        return columns | {name: sources[name].apply_censoring(columns[name], others) for name in sources}


def describe_frame(
    X: pd.DataFrame, error_columns: ErrorColumnMap | None = None, limit_columns: LimitColumnMap | None = None
) -> TableSchema:
    """Return the schema of columns that are already parsed. Their dtypes decide, and nothing is inferred."""
    bars = {name: ErrorBar.from_spec(spec) for name, spec in (error_columns or {}).items()}
    sources = {name: LimitColumns.from_spec(spec) for name, spec in (limit_columns or {}).items()}
    columns = {}
    for name, dtype in zip(map(str, X.columns), X.dtypes, strict=True):
        kind: ColumnType = "number" if dtype.kind in "iuf" else "category"
        columns[name] = ColumnSchema(name, "feature", kind, "", (), (), bars.get(name), sources.get(name))
    links: list[tuple[Role, str, Sequence[str]]] = [
        ("error", name, bar.columns) for name, bar in bars.items()
    ]
    links += [("censoring", name, source.names) for name, source in sources.items()]
    for role, subject, names in links:
        if subject not in columns:
            raise InputError(f"X has no column {subject!r}.{format_suggestion(subject, columns)}")
        for name in columns.keys() & names:
            columns[name] = replace(columns[name], role=role, describes=(*columns[name].describes, subject))
    return TableSchema(tuple(columns.values()))


class TableEncoder(TransformerMixin, BaseEstimator):
    """One-hot encode the categorical columns of a DataFrame, and pass numbers and missing values through.

    Parameters
    ----------
    error_columns : mapping of str to str or ErrorBar, default=None
        For each feature, the name of its error column, or an `ErrorBar`.
    missing : sequence of str or float, default=()
        Additional markers of a missing value.
    decimal : {".", ","}, default=None
        The decimal separator, for ambiguous text such as "1,234".
    limit_columns : mapping of str to str or LimitColumns, default=None
        For each feature, the name of its column of censoring flags, or a `LimitColumns`.
    schema : TableSchema, default=None
        The role of each column, in place of the dtypes, `error_columns` and `limit_columns`.

    Attributes
    ----------
    columns_ : dict of str to list of str or None
        The categories of each column, or None for a numeric column.
    error_columns_ : dict of int to int or None
        The estimator's `error_columns` for the output, or None if there are no errors.
    limit_columns_ : dict of int to int or None
        The estimator's `limit_columns` for the output, or None if there is no censoring.
    fitted_ : Encoding
        The fitted state, from which the other attributes are derived.
    """

    def __init__(
        self,
        error_columns: ErrorColumnMap | None = None,
        missing: Sequence[str | float] = (),
        decimal: str | None = None,
        limit_columns: LimitColumnMap | None = None,
        schema: TableSchema | None = None,
    ) -> None:
        self.error_columns = error_columns
        self.missing = missing
        self.decimal = decimal
        self.limit_columns = limit_columns
        self.schema = schema

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        """Learn the categories and the statistics of each column.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_columns)
            Typed columns, such as `TrainingTable.features`. Non-numeric dtypes are categorical.
        y : None
            Ignored.

        Returns
        -------
        self : TableEncoder
            The fitted encoder.
        """
        table = read_frame(X, CellFormat(self.missing, self.decimal))
        schema = self.schema or describe_frame(table.cells, self.error_columns, self.limit_columns)
        return self.set_fitted_state(Encoding.fit(table, schema))

    def set_fitted_state(self, fitted: Encoding) -> Self:
        """Use an existing encoding instead of calling `fit`.

        Parameters
        ----------
        fitted : Encoding
            The fitted encoding.

        Returns
        -------
        self : TableEncoder
            The fitted encoder.
        """
        self.fitted_ = fitted
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        """Encode the columns that `fit` saw, which are looked up by name.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_columns)
            Typed or text columns, in any order. Other columns are ignored.

        Returns
        -------
        X_encoded : ndarray of shape (n_samples, n_features_out)
            The features, their standard errors and their censoring flags. NaN marks a missing value.
        """
        check_is_fitted(self)
        return self.fitted_.encode(read_frame(X, CellFormat(self.missing, self.decimal)))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Return the names of the output columns.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        feature_names_out : ndarray of shape (n_features_out,)
            The names. A one-hot column is named "feature=category".
        """
        return np.array(self.fitted_.output_names, dtype=object)

    @property
    def encoding_(self) -> Encoding:
        """The fitted encoding."""
        return self.fitted_

    @property
    def columns_(self) -> dict[str, list[str] | None]:
        """The categories of each column, or None for a numeric column."""
        return {
            column.name: list(column.categories) if isinstance(column, FittedCategoricalColumn) else None
            for column in self.fitted_.columns
        }

    @property
    def error_columns_(self) -> dict[int, int] | None:
        """The estimator's `error_columns` for the output."""
        return self.fitted_.estimator_params["error_columns"]

    @property
    def limit_columns_(self) -> dict[int, int] | None:
        """The estimator's `limit_columns` for the output."""
        return self.fitted_.estimator_params["limit_columns"]
