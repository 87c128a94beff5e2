"""Fitting a config's models through the public estimator API."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from vrmfuzzy.exceptions import FitError, InputError, format_suggestion
from vrmfuzzy.experiments.config.estimators import EstimatorSpec
from vrmfuzzy.experiments.datasets.draws import Draw
from vrmfuzzy.experiments.plugins import describe_exception, get_keyword_names
from vrmfuzzy.experiments.values import ConfigMapping
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.svm.base import VicinalEstimator
from vrmfuzzy.svm.estimators import VicinalSVC, VicinalSVR, fit_path
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget, Target

InverseTransform = Callable[[np.ndarray], np.ndarray]  # Maps predictions to the target's original scale.
_has_fit_parameter: Callable[[type, str], bool] = cache(has_fit_parameter)  # Reading a signature is slow.


@dataclass(frozen=True)
class FittedModel:
    """A fitted estimator, with the column selection and the target transform that it was fitted with."""

    estimator: BaseEstimator
    parameters: ConfigMapping
    column_count: int  # The leading columns of X that it takes: the features, or their errors and flags too.
    inverse_transform: InverseTransform

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return validated predictions of shape (n_samples,), on the target's original scale."""
        try:
            y_pred = np.ravel(self.estimator.predict(X[:, : self.column_count]))  # Some return a column.
        except ValueError as error:  # An estimator may also reject the grid points of a figure.
            raise FitError(describe_exception(error)) from None
        if len(y_pred) != len(X):
            raise FitError(f"predict must return one value for each of the {len(X)} rows; got {len(y_pred)}.")
        if y_pred.dtype.kind == "f" and not np.isfinite(y_pred).all():
            raise FitError("predict returned a value that is NaN or infinite.")
        return self.inverse_transform(y_pred)

    def predict_per_class(self, method: str, X: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
        """Return the output of `method` in shape (n_samples, len(labels)), or None if it does not exist.

        The column of a class that was absent from training is 0.
        """
        if not hasattr(self.estimator, method):
            return None
        output = getattr(self.estimator, method)(X[:, : self.column_count])
        scores = np.zeros((len(X), len(labels)))
        columns = labels.searchsorted(self.estimator.classes_)
        scores[:, columns] = output if output.ndim == 2 else np.column_stack([-output, output])
        return scores

    @property
    def svm(self) -> VicinalSVC | VicinalSVR | None:
        """The estimator if it has vicinities and support vectors, and otherwise None."""
        return self.estimator if isinstance(self.estimator, VicinalSVC | VicinalSVR) else None


@dataclass(frozen=True)
class ModelFitter:
    """Fits models on subsets of the training rows of one draw."""

    draw: Draw
    seed: int
    thread_count: int | None

    def fit(self, spec: EstimatorSpec, parameters: ConfigMapping, rows: Observations) -> list[FittedModel]:
        """Fit one model on `rows`, or one for each value if `parameters["C"]` is a list."""
        n_columns = rows.X.shape[1] if parameters.get("use_errors") else len(self.draw.feature_names)
        target, inverse = _transform_target(rows.target, parameters)
        X, y, is_path = rows.X[:, :n_columns], target.written, isinstance(parameters.get("C"), list)
        steps = [parameters | {"C": C} for C in parameters["C"]] if is_path else [parameters]
        first = self._build_estimator(spec, steps[0])
        available = replace(rows, target=target).get_fit_params()
        fit_params = {key: value for key, value in available.items() if _has_fit_parameter(type(first), key)}
        if is_path and spec.factory in (VicinalSVC, VicinalSVR):  # A subclass may override `fit`.
            fitted = fit_path(first, X, y, parameters["C"], **fit_params)
        else:
            needs_scaler = bool(parameters.get("standardize")) and "standardize" not in spec.parameter_names
            estimators = [first, *(self._build_estimator(spec, step) for step in steps[1:])]
            fitted = [_fit_pipeline(estimator, needs_scaler, X, y, fit_params) for estimator in estimators]
        return [FittedModel(*pair, n_columns, inverse) for pair in zip(fitted, steps, strict=True)]

    def _build_estimator(self, spec: EstimatorSpec, parameters: ConfigMapping) -> BaseEstimator:
        """Translate config-only keys into parameters, and pass those that the factory accepts."""
        values = {key: spec.plugins.resolve_reference(value) for key, value in parameters.items()}
        values["random_state"] = self.seed
        if callable(rule := values.get("radius")):
            options = {key: values[key] for key in get_keyword_names(rule, 2) if key in values}
            values["radius"] = partial(rule, **options)
        if "sigma2" in values:
            values["gamma"] = 1 / (2 * values["sigma2"])
        if "gamma_times_d" in values:
            values["gamma"] = values["gamma_times_d"] / len(self.draw.feature_names)
        if values.get("use_errors"):
            layout = {"error_columns": self.draw.error_columns, "limit_columns": self.draw.limit_columns}
            values |= {name: columns for name, columns in layout.items() if columns}
        target = self.draw.train.target
        if isinstance(target, ClassificationTarget) and isinstance(values.get("class_weight"), dict):
            values["class_weight"] = _resolve_class_weights(values["class_weight"], target)
        estimator = spec.factory(**{name: values[name] for name in spec.parameter_names if name in values})
        if isinstance(estimator, VicinalEstimator):
            estimator.n_jobs = self.thread_count  # Other estimators use one core by default.
            return estimator
        # A plugin function may return a pipeline with unseeded steps, or the same object on every call.
        unseeded = [k for k, v in estimator.get_params().items() if v is None and k.endswith("random_state")]
        return clone(estimator).set_params(**dict.fromkeys(unseeded, self.seed))


def _fit_pipeline(
    estimator: BaseEstimator, needs_scaler: bool, X: np.ndarray, y: np.ndarray, params: dict[str, np.ndarray]
) -> BaseEstimator:
    """Fit `estimator` after an optional scaler, and after mean imputation if it does not accept NaN.

    A Pipeline gets no imputer: its tags do not show whether it accepts NaN, and it may contain a better one.
    """
    steps = [("scale", StandardScaler())] if needs_scaler else []
    if not (isinstance(estimator, Pipeline) or get_tags(estimator).input_tags.allow_nan):
        steps.append(("impute", SimpleImputer(keep_empty_features=True)))
    if steps:
        estimator = Pipeline([*steps, ("model", estimator)])
        params = {f"model__{name}": values for name, values in params.items()}
    estimator.fit(X, y, **params)
    return estimator


def _transform_target(target: Target, parameters: ConfigMapping) -> tuple[Target, InverseTransform]:
    """Return the target to fit on, and the inverse transform for the predictions."""
    if isinstance(target, ClassificationTarget):
        # scikit-learn is slow to validate labels of dtype object.
        return ClassificationTarget(target.values, np.array(target.labels.tolist())), np.asarray
    if not parameters.get("use_errors"):
        target = RegressionTarget(target.values)
    if not parameters.get("standardize_target"):
        return target, np.asarray
    mean, std = float(target.values.mean()), float(target.values.std()) or 1.0
    return target.to_standardized(mean, std), lambda y_pred: y_pred * std + mean


def _resolve_class_weights(weights: dict[str, float], target: ClassificationTarget) -> dict[object, float]:
    """Key `weights` by class label. Config keys are strings, whereas labels may be numbers."""
    labels = {str(label): label for label in target.labels.tolist()}
    for key in weights:
        if key not in labels:
            problem = f"class_weight names {key!r}, which is not one of {', '.join(labels)}."
            raise InputError(problem + format_suggestion(key, labels))
    return {label: weights.get(key, 1.0) for key, label in labels.items()}
