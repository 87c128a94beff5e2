"""The base class of all four estimators: input validation, batched prediction and the fitted state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self, TypeGuard

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from vrmfuzzy import limits
from vrmfuzzy._utils import progress
from vrmfuzzy._utils.batching import make_batches
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.preprocessing.column_layout import ColumnKey, ColumnLayout, ColumnMap, reject_ambiguous_indices
from vrmfuzzy.preprocessing.frames import FrameEncoding, reject_text_columns
from vrmfuzzy.preprocessing.imputer import PosteriorImputer
from vrmfuzzy.preprocessing.samples import fill_masked_with_nan, to_checked_dense, to_label_array
from vrmfuzzy.svm.parameters import PARAMETER_CONSTRAINTS, check_parameters
from vrmfuzzy.tables.encoding import Encoding

_MIN_BATCH_ROWS = 256  # amortizes the preparation of the support vectors, which each batch repeats
_CHECK_ARRAY_PARAMS = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": False}


class FittedState(Protocol):
    """What the base class requires of `fitted_`."""

    @property
    def imputer(self) -> PosteriorImputer:
        """The imputer, which also holds the column layout."""


# A dataclass generates the assignment-only constructor that scikit-learn requires.
@dataclass(kw_only=True, eq=False, repr=False)
class VicinalEstimator[FittedT: FittedState](BaseEstimator):
    """An estimator that stores all that `fit` learns in the immutable `fitted_`.

    The documented fitted attributes are read-only properties of that object.
    """

    error_columns: ColumnMap | None = None
    limit_columns: ColumnMap | None = None
    n_jobs: int | None = None

    def set_fitted_state(self, fitted: FittedT) -> Self:
        """Set `fitted_`, `n_features_in_` and `feature_names_in_` without fitting.

        Parameters
        ----------
        fitted : FittedSVM or FittedEnsemble
            The `fitted_` attribute of an estimator of the same type.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self.fitted_ = fitted
        columns, has_names = self._get_input_columns()
        self.n_features_in_ = len(columns)
        self.__dict__.pop("feature_names_in_", None)
        if has_names:
            self.feature_names_in_ = np.array(columns, dtype=object)
        return self

    @property
    def imputer_(self) -> PosteriorImputer:
        """The fitted imputer, which maps rows of X to vicinities."""
        return self.fitted_.imputer

    @property
    def encoding_(self) -> Encoding | None:
        """The encoding that reads a table's columns by name, or None if X had no column names."""
        has_names = hasattr(self, "feature_names_in_")
        return FrameEncoding.from_imputer(self.imputer_).encoding if has_names else None

    def to_numeric_estimator(self) -> Self:
        """Return this model in the form that takes the output of `encoding_`.

        Returns
        -------
        estimator : object
            This estimator, or a copy without the encoding if it was fitted to non-numeric columns.
        """
        return self

    def check_parameters(self) -> None:
        """Validate the constructor parameters, as `fit` does.

        Raises
        ------
        ValueError
            If a parameter is invalid. The message states the accepted values.
        """
        parameters = {name: value for name, value in vars(self).items() if name in PARAMETER_CONSTRAINTS}
        check_parameters(parameters, is_classification=isinstance(self, ClassifierMixin))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fitted_")

    def _get_input_columns(self) -> tuple[Sequence[ColumnKey], bool]:
        """Return the names or indices of the training columns, and whether they are names."""
        layout = self.imputer_.layout
        return layout.names or range(layout.column_count), layout.names is not None

    def _reset_fitted_state(self, X: ArrayLike) -> None:
        """Validate the parameters, and drop `fitted_` so that a failed refit cannot leave a stale model."""
        self.check_parameters()
        self.__dict__.pop("fitted_", None)
        for name in "error_columns", "limit_columns":
            reject_ambiguous_indices(name, getattr(self, name) or {}, list(getattr(X, "columns", ())))

    def _validate_fit_input(self, X: ArrayLike, y: ArrayLike) -> tuple[ndarray, ndarray]:
        self._reset_fitted_state(X)
        y_numeric = not isinstance(self, ClassifierMixin)
        if _is_float_matrix(X) and _is_valid_target_array(y, len(X), y_numeric):
            self.__dict__.pop("feature_names_in_", None)
            X_checked, y_checked = X, y
        else:
            reject_text_columns(X)
            X, y = fill_masked_with_nan(X), fill_masked_with_nan(to_label_array(y))
            X_checked, y_checked = validate_data(self, X, y, y_numeric=y_numeric, **_CHECK_ARRAY_PARAMS)
        if (n := len(y_checked)) > limits.MAX_TRAINING_ROWS:
            raise InputError(f"{n:,} rows exceed the limit of {limits.MAX_TRAINING_ROWS:,}. Fit a sample.")
        return to_checked_dense(X_checked), y_checked

    def _build_column_layout(self, X: ndarray) -> ColumnLayout:
        names = tuple(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        error_columns, limit_columns = self.error_columns or {}, self.limit_columns or {}
        layout = ColumnLayout.from_parameters(error_columns, limit_columns, names, X.shape[1])
        layout.validate_values(X)
        return layout

    def _validate_predict_input(self, X: ArrayLike) -> ndarray:
        is_unnamed = hasattr(self, "fitted_") and not hasattr(self, "feature_names_in_")
        if not (is_unnamed and _is_float_matrix(X) and X.shape[1] == self.n_features_in_):
            check_is_fitted(self)
            reject_text_columns(X)
            X = validate_data(self, fill_masked_with_nan(X), reset=False, **_CHECK_ARRAY_PARAMS)
        X = to_checked_dense(X)
        self.imputer_.layout.validate_values(X)
        return X

    def _predict_in_batches(
        self, X: ArrayLike, predict: Callable[[ndarray], ndarray], extra_cells_per_row: int = 0
    ) -> ndarray:
        """Validate `X`, and apply `predict` to batches of its rows to bound the memory.

        A row needs a float for each column and each class pair, and `extra_cells_per_row` more.
        """
        X = self._validate_predict_input(X)
        cells_per_row = X.shape[1] + extra_cells_per_row + len(getattr(self, "classes_", ())) ** 2
        if len(batches := make_batches(len(X), cells_per_row, _MIN_BATCH_ROWS)) <= 1:
            return predict(X)
        predictions = []
        for batch in batches:
            with progress.use_callback(None):
                predictions.append(predict(X[batch]))
            progress.report_progress("Predicting", batch.stop, len(X))
        return np.concatenate(predictions)


def _is_float_matrix(X: ArrayLike) -> TypeGuard[ndarray]:
    """Return whether `X` can skip scikit-learn's validation, which takes as long as a small prediction."""
    return type(X) is ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0


def _is_valid_target_array(y: ArrayLike, row_count: int, y_numeric: bool) -> TypeGuard[ndarray]:
    """Return whether `y` can skip scikit-learn's validation."""
    if type(y) is not ndarray or y.shape != (row_count,):
        return False
    if y.dtype.kind == "f":
        return bool(np.isfinite(y).all())
    return y.dtype.kind in ("biu" if y_numeric else "biuU")
