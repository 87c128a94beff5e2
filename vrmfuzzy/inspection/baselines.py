"""Comparisons on the model's own folds: with the baselines, a linear model and a fit to half of the rows."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.statistics import compute_mean_and_std, replace_zero_with_inf
from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.ensemble.learners.linear import fit_principal_axes, tune_ridge
from vrmfuzzy.ensemble.learners.training_set import TrainingSet
from vrmfuzzy.inspection.loss_difference import LossDifference, compute_t_quantile
from vrmfuzzy.inspection.response import ModelResponse
from vrmfuzzy.metrics import compute_error
from vrmfuzzy.pipeline.evaluation import CrossValidationResult, Fold, fit_folds
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.targets import RegressionTarget
from vrmfuzzy.vicinities import Vicinities

_MAX_LINEAR_ROWS = 20_000  # more rows would hardly change the coefficients
_MIN_TUNING_GROUPS = 2  # tuning has to hold one group out


@dataclass(frozen=True)
class BaselineResult:
    """The cross-validated `error` of a reference model, and its `excess_error` over the fitted model."""

    error: float
    excess_error: LossDifference

    @classmethod
    def from_predictions(cls, cv: CrossValidationResult, y_pred: ndarray) -> BaselineResult:
        """Evaluate the reference model's predictions `y_pred` for the test rows of `cv`."""
        y_true, block_ids = cv.test_target, cv.block_ids[None, cv.test_indices]
        before, after = y_true.compute_losses(cv.y_pred), y_true.compute_losses(y_pred)
        excess = LossDifference.from_losses(y_true, before, after, block_ids, cv.is_balanced)
        return cls(compute_error(y_true, y_pred, cv.is_balanced), excess)


def has_skill(cv: CrossValidationResult) -> bool:
    """Return whether the model is significantly better than every baseline.

    Either an unpaired or a paired t-test may show it. The paired test has more power, unless a few extreme
    rows account for most of the baseline's error. If the rows may form a series, the model must pass on
    contiguous blocks too, since it could otherwise just track a drift.
    """
    if cv.block_result and not has_skill(cv.block_result):
        return False
    estimate, block_count = cv.estimate, len(np.unique(cv.block_ids[cv.test_indices]))
    margin = compute_t_quantile(block_count) * estimate.standard_error
    baselines = (BaselineResult.from_predictions(cv, y_pred) for y_pred in cv.baseline_predictions)
    passes_paired = not estimate.is_baseline_competitive and all(b.excess_error.low > 0 for b in baselines)
    return passes_paired or estimate.error + margin < estimate.best_baseline_error


def evaluate_linear_baseline(cv: CrossValidationResult) -> BaselineResult:
    """Evaluate ridge regression or shrinkage linear discriminant analysis on the folds of `cv`.

    Missing values and measurement errors go through the imputer of each fold's model.
    """
    y_pred = np.concatenate([_predict_linear(cv, fold) for fold in cv.folds])
    return BaselineResult.from_predictions(cv, y_pred)


def _predict_linear(cv: CrossValidationResult, fold: Fold) -> ndarray:
    """Fit the linear baseline to the training rows of `fold`, and predict its test rows."""
    if fold.model is None:
        return fold.predictions["prediction"].to_numpy()
    rows = cv.rows[fold.train_indices[sample_systematically(len(fold.train_indices), _MAX_LINEAR_ROWS)]]
    response, target = ModelResponse(fold.model, rows.target), rows.target.drop_unused_labels()
    X_train, X_test = response.impute_points(fold.model.encode(rows.X)), response.impute_points(fold.X_test)
    mean, std = compute_mean_and_std(X_train, np.ones(len(X_train)))
    X_train, X_test = ((X - mean) / replace_zero_with_inf(std) for X in (X_train, X_test))
    weights = target.compute_row_weights(cv.is_balanced) * len(target)
    ridge, penalty = tune_ridge(training := TrainingSet(Vicinities.from_points(X_train), target, weights))
    if isinstance(target, RegressionTarget):
        coefficients, intercepts = ridge.compute_coefficients(penalty)
        return (X_test @ coefficients + intercepts)[:, 0]
    class_indices = training.compute_cached(fit_principal_axes)[0].target.values
    coefficients, intercepts, _ = ridge.compute_discriminants(penalty, class_indices)
    scores = (X_test @ coefficients + intercepts)[:, : len(target.labels)]
    return target.labels[(scores + np.log(target.count_classes(weights))).argmax(axis=1)]


def evaluate_half_data_fit(model: TableModel, cv: CrossValidationResult, seed: int) -> BaselineResult | None:
    """Refit `model` to half of each fold's training rows, which gives one more point of its learning curve.

    Return None if a half has too few groups for tuning.
    """
    rng = np.random.default_rng(seed)
    splits = [(_select_half(cv, fold.train_indices, rng), fold.test_indices) for fold in cv.folds]
    if min(len(np.unique(cv.group_ids[train])) for train, _ in splits) < _MIN_TUNING_GROUPS:
        return None
    folds = fit_folds(model, cv.rows, splits, "Fitting to half of the rows")
    y_pred = np.concatenate([fold.predictions["prediction"] for fold in folds])
    return BaselineResult.from_predictions(cv, y_pred)


def _select_half(cv: CrossValidationResult, train: ndarray, rng: np.random.Generator) -> ndarray:
    """Return half of the indices `train`: every second group in target order, or the later half of a series.

    Thinning a series would remove little information, because neighboring rows are correlated.
    """
    if (positions := cv.rows.series_positions) is not None:
        return train[positions[train] >= np.median(positions[train])]
    group_ids, first_indices = np.unique(cv.group_ids[train], return_index=True)
    order = np.lexsort((rng.random(len(group_ids)), cv.rows.target.strata[train[first_indices]]))
    return train[np.isin(cv.group_ids[train], group_ids[order[::2]])]
