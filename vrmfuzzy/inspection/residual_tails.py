"""An outlier test for residuals whose scale varies between rows, and whose distribution may be skewed.

A log-linear model gives each row's scale. Each tail of the scaled residuals is then modeled as exponential,
with its own rate. That is conservative for normal noise, and exact for exponential and Laplace noise.
"""

import numpy as np
from numpy import ndarray
from scipy.special import expit, ndtri
from scipy.stats import rankdata

_MAX_SCALE_FEATURES = 3  # a small table cannot support more slopes
_SLOPE_PRIOR_STD = 0.3  # of the log scale per standard deviation; a slope of 0.7 doubles the scale
_WIDTH_PRIOR_STD = 1.0  # of the exponent of the interval's width, which should be between 0 and 1
_DEGREES_OF_FREEDOM = 4  # of the Student's t likelihood, so that an outlier barely raises its own scale
_HALF_NORMAL_STD = np.sqrt(1 - 2 / np.pi)
_SCORING_ITERATIONS = 30  # Fisher scoring has converged by then
_TAIL_FRACTION, _MIN_TAIL_ROWS = 0.2, 6  # a larger tail reaches the center, where no density is exponential


def fit_residual_scales(magnitudes: ndarray, widths: ndarray, X: ndarray, is_fitted: ndarray) -> ndarray:
    """Return the scale of each row's residual.

    Parameters
    ----------
    magnitudes : ndarray of shape (n_samples,)
        Positive absolute residuals.
    widths : ndarray of shape (n_samples,)
        Positive widths of the prediction intervals. The scale is proportional to a power of them.
    X : ndarray of shape (n_samples, n_features)
        The candidates for further covariates, of which those most correlated with the scale are used.
    is_fitted : ndarray of shape (n_samples,)
        True for the rows to fit to.
    """
    log_widths, scores = np.log(widths / np.median(widths)), _compute_normal_scores(X)
    folded = np.abs(scores)  # for a scale that rises toward both ends of a feature's range
    scores = np.hstack([scores, (folded - folded.mean(axis=0)) / _HALF_NORMAL_STD])
    log_magnitudes = np.log(magnitudes[is_fitted])
    ranks = _compute_normal_scores(log_magnitudes[:, None])[:, 0]
    selected = np.argsort(-np.abs(ranks @ scores[is_fitted]), kind="stable")[:_MAX_SCALE_FEATURES]
    design = np.column_stack([np.ones(len(X)), log_widths, scores[:, selected]])
    precision = np.diag(np.array([np.inf, _WIDTH_PRIOR_STD, *[_SLOPE_PRIOR_STD] * len(selected)]) ** -2)
    fitted, dof = design[is_fitted], _DEGREES_OF_FREEDOM
    covariance = np.linalg.inv(2 * dof / (dof + 3) * fitted.T @ fitted + precision)
    coefficients = np.append(np.median(log_magnitudes), np.zeros(len(precision) - 1))
    for _ in range(_SCORING_ITERATIONS):
        ratios = expit(2 * (log_magnitudes - fitted @ coefficients) - np.log(dof))  # z^2 / (dof + z^2)
        coefficients += covariance @ (((dof + 1) * ratios - 1) @ fitted - precision @ coefficients)
    return np.exp(design @ coefficients)


def _compute_normal_scores(X: ndarray) -> ndarray:
    """Return the normal quantile of each value's rank in its column, or 0 for NaN."""
    counts = np.count_nonzero(~np.isnan(X), axis=0)
    return np.nan_to_num(ndtri(rankdata(X, axis=0, nan_policy="omit") / (counts + 1)))


def find_upper_outliers(values: ndarray, level: float) -> ndarray:
    """Return the indices of the largest `values` that are too large for an exponential tail at `level`.

    Each candidate is tested as the maximum of the values below it, so that outliers do not mask each other.
    At most half of the tail is tested.
    """
    tail_size = max(int(_TAIL_FRACTION * len(values)), _MIN_TAIL_ROWS)
    order = np.argsort(-values, kind="stable")[: tail_size + 1]
    excesses = values[order[:-1]] - values[order[-1]]
    sums_below, counts_below = excesses[::-1].cumsum()[-2::-1], np.arange(tail_size - 1, 0, -1)
    # For exponential excesses with an unknown rate, P(excess > r * sum of m others) = (1 + r)^-m.
    critical_ratios = ((counts_below + 1) / level) ** (1 / counts_below) - 1
    rejected = np.flatnonzero((excesses[:-1] > critical_ratios * sums_below)[: tail_size // 2])
    return order[: rejected.max(initial=-1) + 1]
