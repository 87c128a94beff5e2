"""`AutoVicinalSVC` and `AutoVicinalSVR`, the scikit-learn interface of the ensemble."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self, overload

import numpy as np
from numpy import ndarray
from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from vrmfuzzy._utils.blas import limit_blas_threads
from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.calibration.conformal import ConformalCalibrator
from vrmfuzzy.ensemble.calibration.probabilities import PlattCalibrator
from vrmfuzzy.ensemble.fitted import FittedEnsemble
from vrmfuzzy.ensemble.fitting import EnsembleFitter
from vrmfuzzy.ensemble.learners.protocol import ParameterValue
from vrmfuzzy.ensemble.search.search_space import CLASSIFICATION_SPACE, REGRESSION_SPACE, SearchSpace
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.preprocessing import samples
from vrmfuzzy.preprocessing.column_layout import ColumnKey
from vrmfuzzy.preprocessing.frames import (
    FrameEncoding,
    TrainingFrame,
    as_non_numeric_frame,
    parse_text_target,
)
from vrmfuzzy.preprocessing.target_range import TargetRange
from vrmfuzzy.svm.base import VicinalEstimator
from vrmfuzzy.tables.encoding import Encoding
from vrmfuzzy.tables.io.frames import to_pandas_frame
from vrmfuzzy.tables.options import SchemaSource, TaskName
from vrmfuzzy.tables.schema.table_schema import TableSchema
from vrmfuzzy.tables.unknown_categories import predict_with_spanning_interval


@dataclass(kw_only=True, eq=False, repr=False)
class _BaseAuto[C: (PlattCalibrator, ConformalCalibrator)](VicinalEstimator[FittedEnsemble[C]]):
    """The input handling and fitted attributes of both estimators. `C` is the calibrator type."""

    random_state: int | RandomState | None = 0
    schema: SchemaSource | None = None

    search_space: ClassVar[SearchSpace]

    @property
    def selected_(self) -> list[dict[str, ParameterValue]]:
        """The weight and hyperparameters of each averaged model, by descending weight."""
        return [dict(description) for description in self.fitted_.selected]

    @property
    def feature_importances_(self) -> ndarray:
        """The importance of each column of X. The sum is 1, and error and censoring columns have 0."""
        check_is_fitted(self)
        importances, frame = self.fitted_.importances, self.fitted_.frame_encoding
        return frame.encoding.sum_by_feature(importances, frame.names) if frame else importances

    @property
    def ensemble_(self) -> FittedEnsemble[C]:
        """The fitted members with their calibration, for model inspection."""
        return self.fitted_

    @property
    def encoding_(self) -> Encoding | None:
        """The encoding that reads a table's columns by name, or None if X was an unnamed numeric array."""
        frame = self.fitted_.frame_encoding
        return frame.encoding if frame else super().encoding_

    @property
    def schema_(self) -> TableSchema | None:
        """The role of each column of the training DataFrame, or None if X was an array."""
        return frame.encoding.schema if (frame := self.fitted_.frame_encoding) else None

    def _get_input_columns(self) -> tuple[Sequence[ColumnKey], bool]:
        frame = self.fitted_.frame_encoding
        return (frame.names, frame.has_names) if frame else super()._get_input_columns()

    def to_numeric_estimator(self) -> Self:
        """Return this model in the form that takes the output of `encoding_`.

        Returns
        -------
        estimator : object
            A fitted copy without the frame encoding, or this estimator if X was numeric.
        """
        if (frame := self.fitted_.frame_encoding) is None:
            return self
        return self._copy_for_encoding(frame).set_fitted_state(replace(self.fitted_, frame_encoding=None))

    def _copy_for_encoding(self, frame: FrameEncoding) -> Self:
        """Return a copy whose `error_columns` and `limit_columns` refer to the encoded columns."""
        return copy(self).set_params(**frame.encoding.estimator_params, schema=None)

    def _prepare_fit(
        self, X: ArrayLike, y: ArrayLike, **fit_params: ArrayLike | None
    ) -> tuple[EnsembleFitter, ndarray, ndarray, dict[str, Any]]:
        """Return the fitter, the numeric X and y, and the other `fit_params` than `groups`.

        A DataFrame's own columns supply those of `fit_params` that are None.
        """
        estimator, encoding, is_regression = self, None, isinstance(self, RegressorMixin)
        frame, target = to_pandas_frame(X), None
        if frame is not None and frame.size and y is not None:
            self._reset_fitted_state(frame)
            task: TaskName = "regression" if is_regression else "classification"
            maps = self.error_columns or {}, self.limit_columns or {}
            training = TrainingFrame.read(frame, y, task, self.schema, *maps)
            fit_params = {name: training.select_rows(v, name, len(frame)) for name, v in fit_params.items()}
            encoding, target = training.encoding, training.table.target
            estimator, X = self._copy_for_encoding(encoding), training.X
            if fit_params["groups"] is None:
                fit_params["groups"] = training.table.groups
        elif self.schema is not None:
            raise InputError("With a schema, X must be a DataFrame.")
        elif is_regression:
            target = parse_text_target(y)
        if is_regression and target is not None:
            y = target.values
            fit_params |= {k: v for k, v in target.fit_params.items() if fit_params[k] is None}
        X, y = estimator._validate_fit_input(X, y)
        groups = fit_params.pop("groups")
        group_ids = None if groups is None else samples.encode_groups(groups, len(X))
        rng, layout = check_random_state(self.random_state), estimator._build_column_layout(X)
        return (
            EnsembleFitter(self.search_space, layout, encoding, group_ids, rng, self.n_jobs),
            X,
            y,
            fit_params,
        )

    def _validate_predict_input(self, X: ArrayLike) -> ndarray:
        check_is_fitted(self)
        if self.fitted_.frame_encoding is None and as_non_numeric_frame(X) is None:
            return super()._validate_predict_input(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        X = (self.fitted_.frame_encoding or FrameEncoding.from_imputer(self.imputer_)).encode(X)
        self.imputer_.layout.validate_values(X)
        return X

    def _map_batches(self, X: ArrayLike, predict_batch: Callable[[ndarray], ndarray]) -> ndarray:
        """Validate X, and concatenate the outputs of `predict_batch` on batches of its rows."""
        with limit_blas_threads():
            return self._predict_in_batches(X, predict_batch, constants.PREDICTION_CELLS_PER_ROW)


@dataclass(kw_only=True, eq=False, repr=False)
class AutoVicinalSVC(ClassifierMixin, _BaseAuto[PlattCalibrator]):
    """Ensemble classifier that scales its features and selects its hyperparameters by cross-validation.

    It averages vicinal SVMs, Gaussian processes and linear discriminants, and calibrates the probabilities
    on out-of-fold predictions. X may be a pandas or polars frame with text, categories and cells such as
    "6.1 ± 0.1". NaN marks a missing value. See docs/python.md and docs/auto.md.

    Parameters
    ----------
    error_columns : dict, default=None
        Maps a feature to the column of X that holds its standard error, by name or index. Instead of a
        column, "+-0.5" is a constant error and "5%" is a relative error.
    limit_columns : dict, default=None
        Maps a feature to a column of censoring flags: 1 where the value is an upper bound, -1 where it is a
        lower bound, and otherwise 0.
    n_jobs : int, default=None
        Number of threads. None uses the available cores. Results do not depend on it.
    random_state : int, RandomState instance or None, default=0
        Seeds the folds and the subsampling of large tables.
    schema : TableSchema, str or path-like, default=None
        The roles of a DataFrame's columns, from `infer_schema` or `vrm inspect`. By default they are
        inferred as by `vrm fit`. `error_columns` and `limit_columns` override them.
    class_weight : dict or "balanced", default=None
        Weight of each class label. The probabilities then refer to the weighted classes.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels, sorted.
    selected_ : list of dict
        One entry per averaged model, by descending weight. The keys are `share` (the weight), `learner`,
        `kernel`, `gamma`, `C`, `error_model`, `unskew`, `log` and `relevance` (the learned metric).
    feature_importances_ : ndarray of shape (n_features_in_,)
        The contribution of each column to the distances that the models use. The sum is 1.
    n_features_in_ : int
        Number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Column names of X in `fit`. Defined only if X had string column names.
    """

    class_weight: samples.ClassWeight = None

    search_space = CLASSIFICATION_SPACE

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Select, fit and calibrate the ensemble.

        Parameters
        ----------
        X : array-like or dataframe of shape (n_samples, n_features)
            Training samples. NaN marks a missing value.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. An integer weight is equivalent to repeating the sample.
        groups : array-like of shape (n_samples,), default=None
            Group labels. Samples with the same label, such as replicates, stay in one fold.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        fitter, X, y, params = self._prepare_fit(X, y, groups=groups, sample_weight=sample_weight)
        with limit_blas_threads():
            training = samples.build_classifier_samples(X, y, params["sample_weight"], self.class_weight)
            return self.set_fitted_state(fitter.fit_classifier(training))

    @property
    def classes_(self) -> ndarray:
        """The class labels, sorted."""
        return self.fitted_.calibrator.labels

    def predict_proba(self, X: ArrayLike) -> ndarray:
        """Compute calibrated class probabilities.

        Parameters
        ----------
        X : array-like or dataframe of shape (n_samples, n_features)
            Input samples. NaN marks a missing value.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            The probability of each class, in the order of `classes_`.
        """

        def predict_batch(batch: ndarray) -> ndarray:
            scores, variances = self.fitted_.predict_with_variance(batch, None, self.n_jobs)
            return np.exp(self.fitted_.calibrator.predict_log_proba(scores, variances))

        return self._map_batches(X, predict_batch)

    def predict(self, X: ArrayLike) -> ndarray:
        """Predict the most probable class.

        Parameters
        ----------
        X : array-like or dataframe of shape (n_samples, n_features)
            Input samples. NaN marks a missing value.

        Returns
        -------
        y_pred : ndarray of shape (n_samples,)
            Class labels.
        """
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]


@dataclass(kw_only=True, eq=False, repr=False)
class AutoVicinalSVR(RegressorMixin, _BaseAuto[ConformalCalibrator]):
    """Ensemble regressor that scales its data and selects its hyperparameters by cross-validation.

    It averages vicinal SVMs, Gaussian processes and ridge regressors, and calibrates prediction intervals on
    out-of-fold residuals. X may be a pandas or polars frame with text, categories and cells such as
    "6.1 ± 0.1". NaN marks a missing value. See docs/python.md and docs/auto.md.

    Parameters
    ----------
    error_columns : dict, default=None
        Maps a feature to the column of X that holds its standard error, by name or index. Instead of a
        column, "+-0.5" is a constant error and "5%" is a relative error.
    limit_columns : dict, default=None
        Maps a feature to a column of censoring flags: 1 where the value is an upper bound, -1 where it is a
        lower bound, and otherwise 0.
    n_jobs : int, default=None
        Number of threads. None uses the available cores. Results do not depend on it.
    random_state : int, RandomState instance or None, default=0
        Seeds the folds and the subsampling of large tables.
    schema : TableSchema, str or path-like, default=None
        The roles of a DataFrame's columns, from `infer_schema` or `vrm inspect`. By default they are
        inferred as by `vrm fit`. `error_columns` and `limit_columns` override them.
    target_range : "auto", tuple (low, high) or str "LOW:HIGH", default="auto"
        The bounds of predictions and intervals. An end that is None, or empty in a string, is open. "auto"
        bounds a target without negative values at 0, and any target at an extreme that is a point mass.
    remove_outliers : bool, default=True
        Whether to drop, with a warning, the rows whose target is a gross error.

    Attributes
    ----------
    selected_ : list of dict
        One entry per averaged model, by descending weight. The keys are `share` (the weight), `learner`,
        `kernel`, `gamma`, `C`, `error_model`, `unskew`, `log` and `relevance` (the learned metric). An SVM
        also has `epsilon`.
    feature_importances_ : ndarray of shape (n_features_in_,)
        The contribution of each column to the distances that the models use. The sum is 1.
    n_features_in_ : int
        Number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Column names of X in `fit`. Defined only if X had string column names.
    """

    target_range: TargetRange = "auto"
    remove_outliers: bool = True

    search_space = REGRESSION_SPACE

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        target_error: ArrayLike | None = None,
        target_limit: ArrayLike | None = None,
    ) -> Self:
        """Select, fit and calibrate the ensemble.

        Parameters
        ----------
        X : array-like or dataframe of shape (n_samples, n_features)
            Training samples. NaN marks a missing value.
        y : array-like of shape (n_samples,)
            Target values. Text such as "6.1 ± 0.1" and "<0.5" supplies the default `target_error` and
            `target_limit`.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. An integer weight is equivalent to repeating the sample.
        groups : array-like of shape (n_samples,), default=None
            Group labels. Samples with the same label, such as replicates, stay in one fold.
        target_error : float or array-like of shape (n_samples,), default=None
            Standard error of each target value, with NaN where it is unknown.
        target_limit : array-like of shape (n_samples,), default=None
            Censoring flags: 1 where y is an upper bound, -1 where it is a lower bound, and otherwise 0.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        params = {"sample_weight": sample_weight, "target_error": target_error, "target_limit": target_limit}
        fitter, X, y, params = self._prepare_fit(X, y, groups=groups, **params)
        with limit_blas_threads():
            training = samples.build_regressor_samples(X, y, **params)
            return self.set_fitted_state(
                fitter.fit_regressor(training, self.target_range, self.remove_outliers)
            )

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Compute the coefficient of determination of the predictions.

        Parameters
        ----------
        X : array-like or dataframe of shape (n_samples, n_features)
            Test samples. NaN marks a missing value.
        y : array-like of shape (n_samples,)
            True target values. A censored value such as "<0.5" has a residual of 0 if the prediction
            satisfies its bound.
        sample_weight : array-like of shape (n_samples,), default=None
            Sample weights.

        Returns
        -------
        score : float
            The R² of `predict(X)` with respect to `y`.
        """
        if (target := parse_text_target(y)) is None:
            return super().score(X, y, sample_weight)
        y_pred = target.values + target.compute_residuals(self.predict(X))
        return float(r2_score(target.values, y_pred, sample_weight=sample_weight))

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> ndarray: ...

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[True]) -> tuple[ndarray, ndarray]: ...

    def predict(self, X: ArrayLike, return_std: bool = False) -> ndarray | tuple[ndarray, ndarray]:
        """Predict the target, optionally with its standard deviation.

        The prediction estimates the conditional mean, within `target_range`.

        Parameters
        ----------
        X : array-like or dataframe of shape (n_samples, n_features)
            Input samples. NaN marks a missing value.
        return_std : bool, default=False
            Whether to return the predictive standard deviation too.

        Returns
        -------
        y_pred : ndarray of shape (n_samples,)
            Predicted target values.
        y_std : ndarray of shape (n_samples,)
            Standard deviation of a new measurement around `y_pred`, including noise. Returned only if
            `return_std` is True.
        """
        if return_std:
            y_pred, y_std = self._predict_with_uncertainty(X, None).T
            return y_pred, y_std

        def predict_batch(batch: ndarray) -> ndarray:
            return self.fitted_.ensemble.predict(self.fitted_.impute_rows(batch, self.n_jobs), self.n_jobs)

        return self._map_batches(X, predict_batch)[:, 0]

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> ndarray:
        """Compute normalized conformal prediction intervals from out-of-fold residuals.

        Parameters
        ----------
        X : array-like or dataframe of shape (n_samples, n_features)
            Input samples. NaN marks a missing value.
        coverage : float, default=0.9
            Nominal probability that an interval contains a new measurement, strictly between 0 and 1.

        Returns
        -------
        intervals : ndarray of shape (n_samples, 2)
            Lower and upper bounds.
        """
        return self.predict_with_interval(X, coverage)[:, 1:]

    def predict_with_interval(self, X: ArrayLike, coverage: float = 0.9) -> ndarray:
        """Compute the outputs of `predict` and `predict_interval` in one pass.

        Parameters
        ----------
        X : array-like or dataframe of shape (n_samples, n_features)
            Input samples. NaN marks a missing value.
        coverage : float, default=0.9
            Nominal probability that an interval contains a new measurement, strictly between 0 and 1.

        Returns
        -------
        predictions : ndarray of shape (n_samples, 3)
            The prediction, the lower bound and the upper bound.
        """
        if not (isinstance(coverage, float | np.floating) and 0 < coverage < 1):
            raise InputError(f"coverage must be a number between 0 and 1, such as 0.9; got {coverage!r}.")
        return self._predict_with_uncertainty(X, coverage)

    def _predict_with_uncertainty(self, X: ArrayLike, coverage: float | None) -> ndarray:
        """Return the columns (prediction, lower, upper), or (prediction, std) if `coverage` is None."""

        def predict_batch(batch: ndarray) -> ndarray:
            fitted, calibrator = self.fitted_, self.fitted_.calibrator
            y_pred, variances = fitted.predict_with_variance(batch, calibrator.target_transform, self.n_jobs)
            if coverage is None:
                return np.column_stack([y_pred, calibrator.predict_std(y_pred[:, 0], variances)])
            intervals = calibrator.predict_interval(y_pred[:, 0], variances, coverage)
            return np.hstack([y_pred, intervals.clip(*fitted.ensemble.bounds)])

        check_is_fitted(self)
        if coverage is not None and (frame := self.fitted_.frame_encoding):
            return self._map_batches(
                X, lambda batch: predict_with_spanning_interval(frame.encoding, batch, predict_batch)
            )
        return self._map_batches(X, predict_batch)
