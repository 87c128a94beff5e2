"""Validation of the arguments of `fit`, and deduplication of the training rows into weighted samples."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy import ndarray
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from sklearn.utils.multiclass import check_classification_targets

from vrmfuzzy import limits
from vrmfuzzy._utils.unique import find_unique_rows
from vrmfuzzy.exceptions import InputError, format_suggestion
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget

ClassWeight = Mapping[object, float] | str | None

_ROUNDING_RTOL = 1e-9  # a smaller remainder of a dual coefficient is rounding error, not a support vector


@dataclass(frozen=True)
class Samples[TargetT: (ClassificationTarget, RegressionTarget)]:
    """The distinct training rows, in lexicographic order.

    A sample weight therefore equals a repeated row, rows of weight 0 are dropped, and the order of the input
    rows has no effect.

    Attributes
    ----------
    X : ndarray of shape (n_distinct, n_columns)
        The distinct rows.
    target : ClassificationTarget or RegressionTarget
        Their targets.
    weights : ndarray of shape (n_distinct,)
        Summed sample weights, for statistics.
    loss_weights : ndarray of shape (n_distinct,)
        Summed sample weights times class weights, for the loss.
    input_row_count : int
        The number of rows that were passed to `fit`.
    input_indices : ndarray of shape (n_kept,)
        The indices of the input rows that were not dropped.
    input_loss_weights : ndarray of shape (n_kept,)
        The loss weight of each of those rows.
    inverse_indices : ndarray of shape (n_kept,)
        The index in `X` of each of those rows.
    """

    X: ndarray
    target: TargetT
    weights: ndarray
    loss_weights: ndarray
    input_row_count: int
    input_indices: ndarray
    input_loss_weights: ndarray
    inverse_indices: ndarray

    @classmethod
    def from_rows(
        cls, X: ndarray, target: TargetT, key: ndarray, weights: ndarray, loss_weights: ndarray
    ) -> Samples[TargetT]:
        """Merge the rows that are equal in both `X` and `key`, the numeric columns of the target.

        `target` and `key` cover only the rows whose loss weight is nonzero.
        """
        kept = np.flatnonzero(loss_weights)
        unique, inverse = find_unique_rows(X if len(kept) == len(X) else X[kept], key)
        sums = np.bincount(inverse, weights[kept]), np.bincount(inverse, loss_weights[kept])
        X_unique = X.take(kept[unique], axis=0)
        return cls(X_unique, target[unique], *sums, len(X), kept, loss_weights[kept], inverse)

    @property
    def first_input_indices(self) -> ndarray:
        """The index of each distinct row's first occurrence in the input."""
        return self.input_indices[np.unique(self.inverse_indices, return_index=True)[1]]

    def select_rows(self, indices: ndarray) -> Samples[TargetT]:
        """Return the distinct rows at `indices`, in that order. The others count as dropped."""
        new_indices = np.full(len(self.X), -1)
        new_indices[indices] = np.arange(len(indices))
        is_kept = new_indices[self.inverse_indices] >= 0
        return replace(
            self,
            X=self.X[indices],
            target=self.target[indices],
            weights=self.weights[indices],
            loss_weights=self.loss_weights[indices],
            input_indices=self.input_indices[is_kept],
            input_loss_weights=self.input_loss_weights[is_kept],
            inverse_indices=new_indices[self.inverse_indices[is_kept]],
        )

    def expand_to_input_rows(self, values: ndarray) -> ndarray:
        """Map `values` from the distinct rows to the input rows, with 0 for a dropped row."""
        expanded = np.zeros((self.input_row_count, *values.shape[1:]), values.dtype)
        expanded[self.input_indices] = values[self.inverse_indices]
        return expanded

    def distribute_coefficients(self, coefficients: ndarray, bounds: ndarray) -> ndarray:
        """Split each dual coefficient among its row's duplicates, filling one to its bound before the next.

        `coefficients` has shape (n_outputs, n_distinct), and the box constraints `bounds` (n_distinct,). The
        result has shape (n_outputs, n_kept).
        """
        inverse = self.inverse_indices
        totals = coefficients[:, inverse]
        if len(self.X) == len(self.input_indices):
            return totals
        bounds = self.input_loss_weights * (bounds / self.loss_weights)[inverse]
        order = inverse.argsort(kind="stable")
        offsets = bounds[order].cumsum() - bounds[order]
        allocated = np.empty(len(order))  # the sum of the bounds of each row's earlier duplicates
        allocated[order] = offsets - offsets[np.searchsorted(inverse[order], inverse[order])]
        rest = np.abs(totals) - allocated
        return np.sign(totals) * np.where(rest > _ROUNDING_RTOL * allocated, np.minimum(rest, bounds), 0.0)


def build_classifier_samples(
    X: ndarray, y: ndarray, sample_weight: ArrayLike | None, class_weight: ClassWeight
) -> Samples[ClassificationTarget]:
    """Validate the class labels and the weights, and deduplicate the rows."""
    weights = _validate_sample_weight(sample_weight, len(X))
    loss_weights = weights * _compute_class_weights(y, weights, class_weight)
    target = ClassificationTarget.from_labels(y[loss_weights > 0])
    if (count := len(target.labels)) < 2:
        raise InputError(f"A classifier needs rows of 2 classes or more; got {count} class with weight.")
    if count > limits.MAX_CLASSES:
        raise InputError(
            f"y has {count:,} classes; the limit is {limits.MAX_CLASSES}. For real values, use regression."
        )
    return Samples.from_rows(X, target, target.values, weights, loss_weights)


def build_regressor_samples(
    X: ndarray,
    y: ndarray,
    sample_weight: ArrayLike | None,
    target_error: ArrayLike | None = None,
    target_limit: ArrayLike | None = None,
) -> Samples[RegressionTarget]:
    """Validate the regression target, its errors, its censoring and the weights, and deduplicate the rows."""
    weights = _validate_sample_weight(sample_weight, len(X))
    if target_error is not None:
        target_error = _validate_non_negative("target_error", target_error, len(X), allow_nan=True)
    censoring = None if target_limit is None else _validate_censoring(target_limit, weights)
    kept = np.flatnonzero(weights)
    target = RegressionTarget(y.astype(np.float64), target_error, censoring)[kept]
    if (is_missing := np.isnan(target.values)).any():
        raise InputError(f"y has a missing value in row {kept[is_missing.argmax()]}. Drop that row.")
    _check_magnitude("y", target.values)
    columns = [array for array in (target.values, target.errors, target.limits) if array is not None]
    return Samples.from_rows(X, target, np.column_stack(columns), weights, weights)


def encode_groups(groups: ArrayLike, row_count: int) -> ndarray:
    """Convert one group label per row to integers from 0. Each row without a label is a group of its own."""
    labels = np.asarray(groups, object if isinstance(groups, list) and pd.isna(groups).any() else None)
    if labels.shape != (row_count,):
        raise InputError(f"groups must have one label for each of the {row_count} rows; got {labels.shape}.")
    is_missing, group_ids = pd.isna(labels), np.empty(row_count, np.intp)
    present = labels[~is_missing]
    unique, group_ids[~is_missing] = np.unique(
        present.astype(str) if labels.dtype == object else present, return_inverse=True
    )
    group_ids[is_missing] = len(unique) + np.arange(is_missing.sum())
    return group_ids


def to_label_array(y: ArrayLike) -> ArrayLike:
    """Convert a pandas column of nullable integers or booleans, which scikit-learn would cast to floats."""
    dtype = getattr(getattr(y, "dtype", None), "numpy_dtype", None)
    return (
        np.asarray(y, dtype)
        if dtype is not None and dtype.kind in "biu" and not np.any(cast(Any, y).isna())
        else y
    )


def fill_masked_with_nan(values: ArrayLike) -> ArrayLike:
    """Replace masked entries with NaN. scikit-learn would drop the mask and use the underlying values."""
    return np.ma.asarray(values, float).filled(np.nan) if np.ma.is_masked(values) else values


def to_checked_dense(X: ndarray | csr_matrix) -> ndarray:
    """Return `X` as a dense array, after checking its size and magnitude against `limits`."""
    n, d = X.shape
    if d > limits.MAX_COLUMNS:
        raise InputError(f"X has {d:,} columns; the limit is {limits.MAX_COLUMNS:,}. Select features first.")
    if not isinstance(X, ndarray):
        if n * d > limits.MAX_CELLS:
            raise InputError(
                f"Sparse X is made dense, and {n:,} x {d:,} exceeds the limit of {limits.MAX_CELLS:,} cells. "
                "Pass fewer rows or columns."
            )
        X = X.toarray()
    _check_magnitude("X", X)
    return X


def _check_magnitude(name: str, values: ndarray) -> None:
    # The sum of squares takes one pass and no temporary array, and is small enough for most inputs.
    if np.einsum("i,i->", *[values.ravel("K")] * 2) <= limits.MAX_MAGNITUDE:
        return
    if (is_too_large := np.abs(values) > limits.MAX_MAGNITUDE).any():
        row = np.argwhere(is_too_large)[0, 0]
        raise InputError(
            f"{name} has a value beyond {limits.MAX_MAGNITUDE:g}, or infinity, in row {row}. Rescale it, or "
            "replace it with NaN if it marks a missing value."
        )


def _validate_non_negative(name: str, values: ArrayLike, n: int, *, allow_nan: bool = False) -> ndarray:
    """Return `values` as `n` finite, non-negative floats. A scalar is broadcast."""
    array = np.asarray(fill_masked_with_nan(values), dtype=np.float64)
    if array.ndim == 0:
        array = np.full(n, array)
    if array.shape != (n,):
        raise InputError(f"{name} must have one number for each of the {n} rows; got shape {array.shape}.")
    is_valid = (array >= 0) & (array <= limits.MAX_MAGNITUDE) | (allow_nan & np.isnan(array))
    if not is_valid.all():
        row = is_valid.argmin()
        raise InputError(f"{name} must be finite and 0 or more; row {row} has {array[row]:g}.")
    return array


def _validate_censoring(target_limit: ArrayLike, weights: ndarray) -> ndarray | None:
    """Return the flags as floats, or None if no row of positive weight is censored."""
    flags = np.nan_to_num(np.asarray(fill_masked_with_nan(target_limit), dtype=np.float64))
    if flags.shape != weights.shape or not np.isin(flags, (-1, 0, 1)).all():
        raise InputError(
            f"target_limit must have a flag for each of the {len(weights)} rows: 1 for an upper limit, -1 "
            "for a lower limit, and 0 for a measured value."
        )
    if flags[weights > 0].all():
        raise InputError("Every target is censored (a detection limit). A fit needs some measured values.")
    return flags if flags[weights > 0].any() else None


def _validate_sample_weight(weights: ArrayLike | None, row_count: int) -> ndarray:
    if weights is None:
        return np.ones(row_count)
    if not (weights := _validate_non_negative("sample_weight", weights, row_count)).any():
        raise InputError("sample_weight is zero for every row. Give some rows a positive weight.")
    return weights


def _compute_class_weights(y: ndarray, weights: ndarray, class_weight: ClassWeight) -> ndarray | float:
    """Return the class weight of each row. "balanced" accounts for the sample `weights`."""
    if y.dtype.kind not in "biuU":  # these dtypes are always valid class labels, and the check is slow
        check_classification_targets(y)
    if class_weight is None:
        return 1.0
    classes, class_indices = np.unique(y, return_inverse=True)
    if not isinstance(class_weight, Mapping):
        totals = np.bincount(class_indices, weights)
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1.0)[class_indices]
    labels = classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    # A training fold may lack a class, so an unknown key is an error only if some class has no weight.
    if unknown and any(label not in class_weight for label in labels):
        hint = format_suggestion(unknown[0], labels)
        raise InputError(f"class_weight names {unknown[0]!r}, but the classes are {labels[:10]}.{hint}")
    return np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)[class_indices]
