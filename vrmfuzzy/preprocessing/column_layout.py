"""The role of each column of X: a feature, a feature's standard error, or its censoring flag."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from vrmfuzzy.exceptions import InputError, format_suggestion
from vrmfuzzy.tables.schema.error_bar import ErrorBar

_MIN_OBSERVED_VALUES = 3  # two values determine neither a scale nor a trend

ColumnKey = str | int  # a name or an index
ColumnMap = Mapping[ColumnKey, ColumnKey]  # from a feature to its error or flag column
_ResolvedMap = dict[int, int | ErrorBar]  # the same by index, with literals such as "5%" parsed
_Names = tuple[str, ...] | None


@dataclass(frozen=True)
class ColumnLayout:
    """The feature, error and flag columns of X. All arrays have shape (n_features,).

    Attributes
    ----------
    column_count : int
        The number of columns of X, error and flag columns included.
    names : tuple of str or None
        Their names, if X had any.
    feature_indices : ndarray
        The column of each feature.
    error_indices : ndarray
        The column of each feature's standard error, or -1.
    default_errors : ndarray
        The standard error that is assumed where a row states none.
    is_used : ndarray
        Whether the model uses the feature.
    relative_errors : ndarray
        The standard error as a fraction of the value, for a feature without an error column.
    censoring_indices : ndarray
        The column of each feature's censoring flag, or -1.
    """

    column_count: int
    names: _Names
    feature_indices: ndarray
    error_indices: ndarray
    default_errors: ndarray
    is_used: ndarray
    relative_errors: ndarray
    censoring_indices: ndarray

    @classmethod
    def from_parameters(
        cls, error_columns: ColumnMap, limit_columns: ColumnMap, names: _Names, column_count: int
    ) -> ColumnLayout:
        """Validate an estimator's `error_columns` and `limit_columns`, and resolve them to indices."""
        error_map = _resolve_columns("error_columns", error_columns, names or (), column_count)
        flag_map = _resolve_columns("limit_columns", limit_columns, names or (), column_count)
        auxiliary = _find_auxiliary_columns(error_map, flag_map, names)
        features = np.delete(np.arange(column_count), auxiliary) if auxiliary else np.arange(column_count)
        errors, flags = np.full((2, len(features)), -1)
        absolute, percent = np.zeros((2, len(features)))
        for indices, column_map in (errors, error_map), (flags, flag_map):
            for i, source in zip(features.searchsorted(list(column_map)), column_map.values(), strict=True):
                if isinstance(source, ErrorBar):
                    (percent if source.scale == "percent" else absolute)[i] = source.default
                else:
                    indices[i] = source
        is_used = np.ones(len(features), bool)
        return cls(column_count, names, features, errors, absolute, is_used, percent / 100, flags)

    def fit(self, X: ndarray) -> ColumnLayout:
        """Return the layout with median errors as defaults, and without nearly empty features.

        A nearly empty feature would mislead the model when new rows have values for it.
        """
        default_errors = self.default_errors.copy()
        for i in np.flatnonzero(self.error_indices >= 0):
            errors = X[:, self.error_indices[i]]
            default_errors[i] = 0.0 if np.isnan(errors).all() else np.nanmedian(errors)
        values = X if len(self.feature_indices) == self.column_count else X.take(self.feature_indices, axis=1)
        is_used = np.ones(len(self.feature_indices), bool)
        if (is_missing := np.isnan(values)).any():
            counts, varies = len(X) - is_missing.sum(axis=0), np.fmax.reduce(values) > np.fmin.reduce(values)
            is_used = (counts == len(X)) | varies & (counts >= min(_MIN_OBSERVED_VALUES, len(X) / 2))
        return replace(self, default_errors=default_errors, is_used=is_used if is_used.any() else ~is_used)

    def validate_values(self, X: ndarray) -> None:
        """Raise InputError for a negative error, or for a flag other than -1, 0, 1 and NaN."""

        def describe_cell(row: np.intp, column: int) -> str:
            name = self.names[column] if self.names else column
            return f"column {name!r} has {X[row, column]:g} in row {row} (counting from 0)"

        for column in set(self.censoring_indices[self.censoring_indices >= 0].tolist()):
            if not (is_flag := np.isin(np.nan_to_num(X[:, column]), (-1, 0, 1))).all():
                raise InputError(
                    f"Limit {describe_cell(is_flag.argmin(), column)}. Use 1 for an upper limit, -1 for a "
                    "lower limit, and 0 for a measured value."
                )
        for column in set(self.error_indices[self.error_indices >= 0].tolist()):
            if (is_negative := X[:, column] < 0).any():
                raise InputError(
                    f"Error {describe_cell(is_negative.argmax(), column)}, but an error cannot be negative. "
                    "If it marks a missing value, replace it with NaN. In a pipeline, a scaler has probably "
                    "centered the column: remove the scaler, as this estimator can scale."
                )

    def get_values_and_errors(self, X: ndarray) -> tuple[ndarray, ndarray]:
        """Return the values and the standard errors of the used features, each (n_samples, n_used).

        If every column is a used feature without errors, these are `X` itself and a read-only view of 0.
        """
        features, columns = self.feature_indices[self.is_used], self.error_indices[self.is_used]
        has_relative_errors = self.relative_errors.any()
        if len(features) == self.column_count and not (self.default_errors.any() or has_relative_errors):
            return X, np.broadcast_to(0.0, X.shape)
        values, errors = X.take(features, axis=1), np.where(columns >= 0, X[:, columns], np.nan)
        errors = np.where(np.isnan(errors), self.default_errors[self.is_used], errors)
        if has_relative_errors:
            errors += self.relative_errors[self.is_used] * np.abs(np.nan_to_num(values))
        return values, errors

    def get_censoring(self, X: ndarray) -> ndarray:
        """Return the used features' flags: 1 for an upper limit, -1 for a lower limit, and otherwise 0."""
        columns = self.censoring_indices[self.is_used]
        return np.where(columns >= 0, np.nan_to_num(X[:, columns]), 0.0)

    def expand_features(self, values: ndarray, fill_value: float = 0.0) -> ndarray:
        """Insert `fill_value` into the last axis of `values` for each unused feature."""
        expanded = np.full((*values.shape[:-1], len(self.is_used)), fill_value)
        expanded[..., self.is_used] = values
        return expanded


def reject_ambiguous_indices(parameter: str, column_map: ColumnMap, labels: list[object]) -> None:
    """Raise InputError if an index in `column_map` is also the DataFrame label of another column."""
    for column in [*column_map, *column_map.values()]:
        if not isinstance(column, str) and column in labels and labels.index(column) != column:
            raise InputError(
                f"In {parameter}, {column} could be an index or the column with that label. "
                "Give the columns string names."
            )


def _resolve_columns(parameter: str, mapping: ColumnMap, names: tuple[str, ...], count: int) -> _ResolvedMap:
    def get_index(column: ColumnKey) -> int:
        if not isinstance(column, str):
            if -count <= column < count:
                return int(column) % count
            raise InputError(f"{parameter} names index {column}, but X has {count} columns.")
        if column in names:
            return names.index(column)
        message = f"{parameter} names {column!r}, which is not a column of X."
        if not names:
            raise InputError(f"{message} X has no column names: pass a DataFrame, or use indices.")
        raise InputError(message + format_suggestion(column, names))

    def resolve_source(column: ColumnKey) -> int | ErrorBar:
        may_be_literal = parameter == "error_columns" and column not in names
        return (may_be_literal and ErrorBar.parse_literal(str(column))) or get_index(column)

    resolved = {get_index(feature): resolve_source(column) for feature, column in mapping.items()}
    if len(resolved) < len(mapping):
        raise InputError(f"{parameter} names one feature twice. Give each feature one column.")
    return resolved


def _find_auxiliary_columns(error_map: _ResolvedMap, flag_map: _ResolvedMap, names: _Names) -> list[int]:
    """Return the indices of the error and flag columns. Raise InputError if a column has two roles."""
    roles = dict.fromkeys([*error_map, *flag_map], "a feature")
    for role, column_map in ("an error", error_map), ("a limit flag", flag_map):
        for i in column_map.values():
            if isinstance(i, int) and roles.setdefault(i, role) != role:
                name = names[i] if names else i
                raise InputError(f"Column {name!r} is used both as {roles[i]} and as {role}. Choose one.")
    return [i for i, role in roles.items() if role != "a feature"]
