"""The two target types. Task-specific behavior that is only a matter of the target's values lives here."""

import math
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
from numpy import ndarray
from numpy.typing import DTypeLike


class _BaseTarget:
    values: ndarray

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> ndarray:
        return np.array(self.written, dtype)

    @property
    def written(self) -> ndarray:
        """The target as estimators take it in `fit` and return it from `predict`."""
        return self.values

    def compute_row_weights(self, balanced: bool) -> ndarray:
        """Return each row's weight in a mean loss. With `balanced`, all classes have the same total."""
        return np.full(len(self), 1 / len(self))


@dataclass(frozen=True)
class ClassificationTarget(_BaseTarget):
    """Class labels. Indexing selects rows and keeps every label.

    Attributes
    ----------
    values : ndarray of shape (n_samples,)
        Indices into `labels`.
    labels : ndarray of shape (n_classes,)
        The distinct labels, sorted.
    """

    values: ndarray
    labels: ndarray
    task: ClassVar[str] = "classification"

    @classmethod
    def from_labels(cls, y: ndarray) -> ClassificationTarget:
        """Encode the label of each row."""
        labels, values = np.unique(y, return_inverse=True)
        return cls(values, labels)

    def __getitem__(self, indices: ndarray) -> ClassificationTarget:
        return ClassificationTarget(self.values[indices], self.labels)

    @property
    def written(self) -> ndarray:
        """The label of each row."""
        return self.labels[self.values]

    @property
    def strata(self) -> ndarray:
        """The sort key for stratified splits: the first row of each row's class, whatever its label."""
        _, first_indices, inverse = np.unique(self.values, return_index=True, return_inverse=True)
        return first_indices[inverse]

    @property
    def classes(self) -> ClassificationTarget:
        """The target itself. See `RegressionTarget.classes`."""
        return self

    @property
    def fit_params(self) -> dict[str, ndarray | None]:
        """The per-row arguments of `fit` that the target holds."""
        return {}

    @property
    def prediction_columns(self) -> list[str]:
        """The column names of a table of predictions."""
        return ["prediction", *(f"probability_{label}" for label in self.labels)]

    def count_classes(self, weights: ndarray | None = None) -> ndarray:
        """Return the row count, or the sum of `weights`, of each class."""
        return np.bincount(self.values, weights, len(self.labels))

    def drop_unused_labels(self) -> ClassificationTarget:
        """Return the target without the classes that have no row."""
        used, values = np.unique(self.values, return_inverse=True)
        return ClassificationTarget(values, self.labels[used])

    def compute_row_weights(self, balanced: bool) -> ndarray:
        """Return each row's weight in a mean loss. With `balanced`, all classes have the same total."""
        if not balanced:
            return super().compute_row_weights(balanced)
        counts = self.count_classes()
        return 1 / (counts[self.values] * np.count_nonzero(counts))

    def compute_losses(self, y_pred: ndarray) -> ndarray:
        """Return the zero-one loss of each row."""
        return (y_pred != self.written).astype(float)

    def to_error(self, mean_loss: float) -> float:
        """Convert a mean loss to the error rate."""
        return mean_loss

    def to_standard_error(self, mean_loss: float, loss_error: float, group_count: int) -> float:
        """Convert the standard error `loss_error` of `mean_loss` to that of the error rate.

        The floor is Laplace's rule of succession, since no error in a few groups proves little.
        """
        return max(loss_error, 1 / (group_count + 2))

    def compute_metrics(self, y_pred: ndarray) -> dict[str, float]:
        """Return the error rate and the balanced accuracy."""
        counts, errors = self.count_classes(), self[y_pred != self.written].count_classes()
        rates = errors[counts > 0] / counts[counts > 0]
        return {"error": errors.sum() / len(self), "balanced_accuracy": 1 - rates.sum() / len(rates)}


@dataclass(frozen=True)
class RegressionTarget(_BaseTarget):
    """Real values, optionally with measurement errors and censoring. Indexing selects rows.

    Attributes
    ----------
    values : ndarray of shape (n_samples,)
        The measured value or, where censored, its bound.
    errors : ndarray of shape (n_samples,) or None
        Standard errors, with NaN where none is stated.
    limits : ndarray of shape (n_samples,) or None
        1 where the value is an upper bound, -1 where it is a lower bound, and otherwise 0.
    """

    values: ndarray
    errors: ndarray | None = None
    limits: ndarray | None = None
    task: ClassVar[str] = "regression"
    prediction_columns: ClassVar[list[str]] = ["prediction", "lower", "upper"]

    def __getitem__(self, indices: ndarray) -> RegressionTarget:
        errors, limits = (None if array is None else array[indices] for array in (self.errors, self.limits))
        return RegressionTarget(self.values[indices], errors, limits)

    @property
    def strata(self) -> ndarray:
        """The sort key for stratified splits."""
        return self.values

    @property
    def classes(self) -> ClassificationTarget:
        """All rows as one class, for code that groups rows or sizes its output by class."""
        return ClassificationTarget(np.zeros(len(self), np.intp), np.zeros(1))

    @property
    def censoring(self) -> ndarray:
        """`limits` as integers, or zeros if there are none."""
        return np.zeros(len(self), int) if self.limits is None else self.limits.astype(int)

    @property
    def fit_params(self) -> dict[str, ndarray | None]:
        """The per-row arguments of `fit` that the target holds."""
        return {"target_error": self.errors, "target_limit": self.limits}

    def drop_unused_labels(self) -> RegressionTarget:
        """Return this target, which has no labels."""
        return self

    def to_standardized(self, mean: float, std: float) -> RegressionTarget:
        """Return (values - `mean`) / `std`, with the errors on the same scale."""
        errors = None if self.errors is None else self.errors / std
        return RegressionTarget((self.values - mean) / std, errors, self.limits)

    def compute_residuals(self, y_pred: ndarray) -> ndarray:
        """Return `y_pred` minus the values, or 0 where `y_pred` satisfies a censored value's bound."""
        residuals = y_pred - self.values
        return residuals if self.limits is None else np.where(self.limits * residuals < 0, 0.0, residuals)

    def compute_losses(self, y_pred: ndarray) -> ndarray:
        """Return the squared residual of each row."""
        return self.compute_residuals(y_pred) ** 2

    def to_error(self, mean_loss: float) -> float:
        """Convert a mean loss to the RMSE."""
        return math.sqrt(mean_loss)

    def to_standard_error(self, mean_loss: float, loss_error: float, group_count: int) -> float:
        """Convert the standard error `loss_error` of `mean_loss` to that of the RMSE (delta method)."""
        return loss_error / (2 * math.sqrt(mean_loss)) if mean_loss else 0.0

    def compute_metrics(self, y_pred: ndarray) -> dict[str, float]:
        """Return the RMSE, the MAE, the maximum error and R²."""
        losses = self.compute_losses(y_pred)
        return {
            "rmse": math.sqrt(losses.mean()),
            "mae": np.sqrt(losses).mean(),
            "max_error": math.sqrt(losses.max()),
            "r2": 1 - losses.mean() / self.values.var() if np.ptp(self.values) else math.nan,
        }


Target = ClassificationTarget | RegressionTarget


@cache
def get_class_pairs(class_count: int) -> ndarray:
    """Return the one-vs-one class pairs, shape (n_pairs, 2). A pair's score favors its first class."""
    pairs = np.column_stack(np.triu_indices(class_count, 1))
    pairs.flags.writeable = False
    return pairs


@cache
def get_pair_index_table(class_count: int) -> ndarray:
    """Return the index in `get_class_pairs` for each class (rows) and each other class (columns)."""
    table = np.zeros((class_count, max(class_count - 1, 1)), np.intp)
    first, second = get_class_pairs(class_count).T
    table[first, second - 1] = table[second, first] = np.arange(len(first))
    return table
