"""Suspected outliers: a cell that is inconsistent with its row, or a target inconsistent with its features.

Regression targets are tested by their out-of-fold residuals, in `vrmfuzzy.inspection.residual_tails`. Class
labels are tested by their out-of-fold probability. Cells are tested in `vrmfuzzy.outliers.cellwise`.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.special import ndtri, softmax, stdtrit

from vrmfuzzy.inspection.residual_tails import find_upper_outliers, fit_residual_scales
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.outliers.cellwise import MIN_VALUE_COUNT, CellOutlier, find_cell_outliers
from vrmfuzzy.pipeline.evaluation import CrossValidationResult, Fold
from vrmfuzzy.pipeline.prediction import DEFAULT_COVERAGE
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.tables.fitted_columns import FittedNumericColumn
from vrmfuzzy.tables.unknown_categories import find_unknown_categories
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget, Target

# Regression targets.
_EXPECTED_FALSE_TARGETS = 0.1  # false positives per table without outliers, whatever its size
_TAIL_LEVEL = _EXPECTED_FALSE_TARGETS / 4  # for each of two tails, halved since the scale model is inexact
_MIN_RESIDUAL_SCALE = 0.8  # relative to the intervals, so that a row just outside its interval is not flagged
_NOISE_FLOOR = 0.01  # relative to the target's spread; a smaller residual may be rounding or solver error

# Class labels.
_EXPECTED_FALSE_LABELS = 1.0  # false positives per table with correct labels; in practice far fewer
_MAX_LABEL_PROBABILITY = 0.02  # a more probable label is never flagged
_LABEL_NOISE_RATE = 0.01  # the assumed fraction of incorrect labels
_INVERSE_TEMPERATURES = 2 ** np.linspace(0, 3, 13)  # from no sharpening to the 8th power of the probabilities
_MIN_CLASS_SIZE = 5  # the probabilities of a smaller class are unreliable


@dataclass(frozen=True)
class SuspectedOutlier:
    """A value to verify: its `row` index, its feature or target `column`, and the `reason` for display."""

    row: int
    column: str
    reason: str


def find_suspected_outliers(
    model: TableModel, X: ndarray, rows: Observations, cv: CrossValidationResult | None
) -> list[SuspectedOutlier]:
    """Return the cell outliers and then the target outliers, each in descending order of evidence.

    `X` is the encoding of `rows` by `model`. Without `cv`, only cells are tested. An incorrect cell also
    causes a large residual, so a row with both kinds is reported only for its cell.
    """
    targets, uncovered_rows = [], []
    if cv is not None and len(cv.test_indices) >= MIN_VALUE_COUNT:
        y, name = cv.test_target, model.target
        texts = _flag_labels(cv, y) if isinstance(y, ClassificationTarget) else _flag_values(cv, y, X)
        for index, text in texts.items():
            targets.append(SuspectedOutlier(int(cv.test_indices[index]), name, f"target: {name} is {text}"))
        if isinstance(y, RegressionTarget):  # A target in the tail of its noise must not implicate a feature.
            _, lower, upper = cv.predictions.to_numpy(float).T
            uncovered_rows = cv.test_indices[(y.values < lower) | (y.values > upper)].tolist()
    cells = _find_feature_outliers(model, X, rows.target, [*uncovered_rows, *(item.row for item in targets)])
    cell_rows = {outlier.row for outlier in cells}
    return [*cells, *(outlier for outlier in targets if outlier.row not in cell_rows)]


def _flag_labels(cv: CrossValidationResult, y_true: ClassificationTarget) -> dict[int, str]:
    """Return a description of each improbable class label, keyed by its index among the test rows."""
    probabilities = _sharpen_probabilities(cv.probabilities, y_true)
    label_probabilities = probabilities[np.arange(len(y_true)), y_true.values]
    # For calibrated probabilities, the sum of all those up to p is the expected number of rows whose true
    # class has a probability up to p.
    ordered = np.sort(probabilities, axis=None)
    expected_counts = ordered.cumsum()[ordered.searchsorted(label_probabilities, "right") - 1]
    is_outlier = (expected_counts <= _EXPECTED_FALSE_LABELS) & (label_probabilities <= _MAX_LABEL_PROBABILITY)
    is_outlier &= cv.probabilities[np.arange(len(y_true)), y_true.values] > 0  # 0: class unseen in the fold
    is_outlier &= cv.rows.target.classes.count_classes()[y_true.values] >= _MIN_CLASS_SIZE
    indices = np.flatnonzero(is_outlier)[label_probabilities[is_outlier].argsort()]
    return {i: f"{y_true.written[i]}, but its features suggest {cv.y_pred[i]}" for i in indices}


def _sharpen_probabilities(probabilities: ndarray, y_true: ClassificationTarget) -> ndarray:
    """Undo the underconfidence that label noise causes in calibration, by temperature scaling.

    The temperature maximizes the likelihood under uniform label noise at `_LABEL_NOISE_RATE`.
    """

    def apply_power(power: float) -> ndarray:
        return softmax(power * np.log(probabilities + 1e-300), axis=1)

    def compute_log_likelihood(power: float) -> float:
        p = apply_power(power)[np.arange(len(y_true)), y_true.values]
        return np.log((1 - _LABEL_NOISE_RATE) * p + _LABEL_NOISE_RATE / (len(y_true.labels) - 1)).sum()

    return apply_power(max(_INVERSE_TEMPERATURES, key=compute_log_likelihood))


def _flag_values(cv: CrossValidationResult, y_true: RegressionTarget, X: ndarray) -> dict[int, str]:
    """Return a description of each outlying regression target, keyed by its index among the test rows.

    `X` holds all rows of the table, encoded.
    """
    predictions, texts = cv.predictions.to_numpy(float), {}
    rows = np.flatnonzero(np.concatenate([_find_testable_rows(fold) for fold in cv.folds]))
    for i in rows[_find_residual_outliers(y_true[rows], predictions[rows], X[cv.test_indices[rows]])]:
        width = predictions[i, 2] - predictions[i, 1]
        y_pred, lower, upper = (_format_rounded(y, width) for y in predictions[i])
        value = f"{('', '<', '>')[y_true.censoring[i]]}{y_true.values[i]:.10g}"
        texts[i] = f"{value}, but its features suggest {y_pred} ({lower} to {upper})"
    return texts


def _find_testable_rows(fold: Fold) -> ndarray:
    """Return a mask of the test rows that have an interval, and only categories that the fold has seen."""
    is_testable = np.full(len(fold.test_indices), fold.model is not None)
    if fold.model is not None:
        for is_unknown in find_unknown_categories(fold.model.encoding_, fold.X_test).values():
            is_testable &= ~is_unknown
    return is_testable


def _find_residual_outliers(y_true: RegressionTarget, predictions: ndarray, X: ndarray) -> ndarray:
    """Return the indices of the outlying targets, most extreme first.

    `predictions` has the columns prediction, lower and upper. An outlier is far outside its own interval,
    which reflects its uncertain inputs, and is also too large for the tail of the other residuals.
    """
    (y_pred, lower, upper), is_exact = predictions.T, y_true.censoring == 0
    if is_exact.sum() < MIN_VALUE_COUNT or not (spread := y_pred.std() + np.median(upper - lower)):
        return np.zeros(0, np.intp)
    residuals, is_positive = -y_true.compute_residuals(y_pred), y_true.values.min() > 0
    errors = 0.0 if y_true.errors is None else np.nan_to_num(y_true.errors)
    # A positive target may span orders of magnitude, so its resolution is relative.
    floors = _NOISE_FLOOR * np.minimum(spread, y_true.values if is_positive else np.inf)
    scales = fit_residual_scales(
        np.hypot(residuals, floors), np.hypot(upper - lower, floors), np.column_stack([y_pred, X]), is_exact
    )
    z_scores = residuals / np.hypot(scales, errors)
    if is_positive:  # Zero truncates the lower tail, so measure it by the log ratio to the prediction.
        below = np.flatnonzero(residuals < 0)
        z_scores[below] *= np.log(y_true.values[below] / y_pred[below]) * y_pred[below] / residuals[below]
    indices = np.concatenate([find_upper_outliers(sign * z_scores, _TAIL_LEVEL) for sign in (1, -1)])
    stds = np.where(residuals > 0, upper - y_pred, y_pred - lower) / ndtri((1 + DEFAULT_COVERAGE) / 2)
    critical = -_MIN_RESIDUAL_SCALE * stdtrit(is_exact.sum() - 1, _EXPECTED_FALSE_TARGETS / 2 / len(y_true))
    is_outside = np.abs(residuals) > critical * np.hypot(np.maximum(stds, errors), floors)
    indices = np.unique(indices[is_outside[indices]])
    return indices[np.argsort(-np.abs(z_scores[indices]), kind="stable")]


def _find_feature_outliers(
    model: TableModel, X: ndarray, target: Target, masked_rows: list[int]
) -> list[SuspectedOutlier]:
    """Return the cellwise outliers among the numeric features.

    Categorical features and the target serve only as predictors. Censored values and the targets of
    `masked_rows` count as missing.
    """
    layout, encoding = model.estimator_.imputer_.layout, model.encoding_
    values, errors = layout.get_values_and_errors(X)
    values = np.where(layout.get_censoring(X) == 0, values, np.nan)
    names = [encoding.source_features[index] for index in layout.feature_indices[layout.is_used]]
    is_numeric = np.array([isinstance(encoding.columns_by_name[name], FittedNumericColumn) for name in names])
    order = (~is_numeric).argsort(kind="stable")

    if isinstance(target, ClassificationTarget):
        Y = np.eye(len(target.labels))[target.values, 1:]
    else:
        Y = np.where(target.censoring, np.nan, target.values)[:, None]
    Y[masked_rows] = np.nan
    values, errors = np.hstack([values[:, order], Y]), np.hstack([errors[:, order], np.zeros(Y.shape)])

    def describe_cell(cell: CellOutlier) -> SuspectedOutlier:
        name, value = names[order[cell.column]], values[cell.row, cell.column]
        if np.isnan(cell.corrected):
            advice = f"the rest of its row suggests {_format_rounded(cell.expected, value - cell.expected)}"
        else:
            advice = f"{cell.corrected:.10g} would suit the rest of its row"
        return SuspectedOutlier(cell.row, name, f"cell: {name} is {value:.10g}, but {advice}")

    cells = find_cell_outliers(values, errors, int(is_numeric.sum()))
    return [describe_cell(cell) for cell in sorted(cells, key=lambda cell: -cell.log_odds)]


def _format_rounded(value: float, difference: float) -> str:
    """Format `value`, rounded to the second significant digit of `difference`."""
    decimals = 1 - int(np.floor(np.log10(abs(difference)))) if 0 < abs(difference) < np.inf else 10
    return f"{round(value, decimals) + 0.0:.10g}"
