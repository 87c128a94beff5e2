"""Selection of the rows that `AutoVicinalSVR` drops because their target is a gross error.

A Gaussian process is fitted robustly on each link, by trimming large residuals and refitting. The noise may
have a tail of any weight, as long as it is contiguous: a gross error lies beyond a gap on every link.
"""

import numpy as np
from numpy import ndarray
from scipy.special import ndtri

from vrmfuzzy.exceptions import emit_warning
from vrmfuzzy.gaussian_process.marginal_likelihood import fit_hyperparameters
from vrmfuzzy.outliers.target import GAP_RATIO, MIN_ROWS, find_outlier_candidates, find_unexplained_rows
from vrmfuzzy.preprocessing.target_transform import TargetTransform, choose_asinh_scale
from vrmfuzzy.preprocessing.transforms import MantissaRounding, Scaler
from vrmfuzzy.targets import RegressionTarget
from vrmfuzzy.vicinities import Vicinities

# A residual within this many robust standard deviations is noise. Normal noise exceeds it in 0.05% of rows.
_TRIM_Z_SCORE = 3.5
_MAX_TRIMMING_ITERATIONS = 3  # each can unmask errors that are an order of magnitude smaller
# The floor of the noise, in standard deviations of the target. Without it, the approximation error of a
# noise-free function would count as a gross error.
_MIN_NOISE_STD = 0.05
_STEP_COUNT = 5  # optimizer steps; they suffice to reach that floor
_MAX_LISTED_VALUES = 5  # in the warning
_BATCH_ROWS = 5000  # bounds the memory of the covariance with the fitted rows


def find_outliers_to_remove(rows: Vicinities, target: RegressionTarget) -> ndarray:
    """Return a mask of the rows to drop, and warn about them.

    A single gross error would dominate the target's scale and the loss, and so degrade all predictions.
    """
    y = target.values
    if len(y) < MIN_ROWS or not np.ptp(y):
        return np.zeros(len(y), bool)
    is_trusted = ~find_outlier_candidates(y)
    z_scores = _compute_robust_z_scores(rows, target, is_trusted, 0.0)
    is_candidate = _find_values_beyond_gap(z_scores)
    is_possible = ~is_candidate | (y >= 0)  # a negative candidate must not rule out the logarithmic link
    if is_candidate.any() and (asinh_scale := choose_asinh_scale(y[is_possible], min_positive_count=1)):
        is_trusted &= is_possible
        is_candidate &= _find_values_beyond_gap(
            _compute_robust_z_scores(rows, target, is_trusted, asinh_scale)
        )
    is_outlier = find_unexplained_rows(rows.centres, z_scores, is_candidate)
    if is_outlier.any():
        emit_warning(_describe_outliers(y[is_outlier]), category=UserWarning)
    return is_outlier


def _describe_outliers(values: ndarray) -> str:
    distinct = np.unique(values)
    listed = ", ".join(f"{value:g}" for value in distinct[:_MAX_LISTED_VALUES])
    listed += ", ..." * (len(distinct) > _MAX_LISTED_VALUES)
    if len(values) == 1:
        problem = f"The target value {listed} is far from what its features predict, so its row is not used."
    else:
        problem = (
            f"{len(values):,} target values ({listed}) are far from what their features predict, so their "
            "rows are not used."
        )
    return f"{problem} Check for data-entry errors."


def _find_values_beyond_gap(z_scores: ndarray) -> ndarray:
    """Return a mask of the `z_scores` from the first whose magnitude is `GAP_RATIO` times the previous."""
    magnitudes = np.sort(np.abs(z_scores)).clip(_TRIM_Z_SCORE)
    has_gap = magnitudes[1:] > GAP_RATIO * magnitudes[:-1]
    return np.abs(z_scores) >= magnitudes[1:][has_gap].min(initial=np.inf)


def _compute_robust_z_scores(
    rows: Vicinities, target: RegressionTarget, is_trusted: ndarray, asinh_scale: float
) -> ndarray:
    """Return each row's held-out residual on one link, in robust standard deviations.

    The first fit uses the rows in `is_trusted`, and each later one those with a small residual.
    """
    y, is_fitted = target.values, is_trusted
    value_counts = np.unique_counts(y).counts[np.unique(y, return_inverse=True)[1]]
    z_scores = np.zeros(len(y))
    for _ in range(_MAX_TRIMMING_ITERATIONS):
        link = TargetTransform.fit(y[is_fitted], np.ones(is_fitted.sum()), asinh_scale)
        if not link.std:
            break
        transformed = link(target)
        residuals, stds = _compute_held_out_residuals(rows, transformed.values, is_fitted)
        residuals -= np.median(residuals[is_fitted])
        ratios = np.abs(residuals / stds)[is_fitted]
        # A point mass has tiny residuals, so the scale is also estimated with each distinct value once.
        tie_weights = 1 / value_counts[is_fitted]
        distinct_median = np.quantile(ratios, 0.5, weights=tie_weights, method="inverted_cdf")
        stds *= max(np.median(ratios), distinct_median) / ndtri(0.75)
        resolution = np.median(np.diff(np.unique(link.transform(y[is_fitted]))))
        variances = stds**2 + max(_MIN_NOISE_STD, resolution / 2) ** 2
        if transformed.errors is not None:
            # A value far outside the others' range would set the target's scale, whatever its error.
            variances += is_trusted * np.nan_to_num(transformed.errors) ** 2
        z_scores = residuals / np.sqrt(variances)
        was_fitted, is_fitted = is_fitted, is_trusted & (np.abs(z_scores) <= _TRIM_Z_SCORE)
        if np.array_equal(is_fitted, was_fitted):
            break
    return z_scores


def _compute_held_out_residuals(rows: Vicinities, y: ndarray, is_fitted: ndarray) -> tuple[ndarray, ndarray]:
    """Return the residuals of a Gaussian process, and their relative predictive standard deviations.

    It is fitted to a sample of the rows in `is_fitted`, whose own residuals are from leave-one-out. The
    radii of `rows` add to the variance, so a missing or noisy feature can account for a large residual.
    """
    fitted, weights = np.flatnonzero(is_fitted), np.ones(is_fitted.sum())
    rows = MantissaRounding()(Scaler.fit(rows.centres[fitted], weights)(rows))
    gp = fit_hyperparameters(rows[fitted], y[fitted, None], weights, 1.0, _STEP_COUNT)
    likelihood, covariance = gp.compute_likelihood(), gp.covariance
    points, root, alpha = covariance.embed_rows(gp.rows), likelihood.inverse_cholesky, likelihood.alpha[:, 0]
    residuals, variances = np.empty((2, len(y)))
    for start in range(0, len(y), _BATCH_ROWS):
        batch = np.arange(start, min(start + _BATCH_ROWS, len(y)))
        cross_covariance = (queries := covariance.embed_rows(rows[batch])).compute_covariance(points)
        residuals[batch] = y[batch] - cross_covariance @ alpha
        explained = ((cross_covariance @ root) ** 2).sum(axis=1)
        variances[batch] = (covariance.compute_diagonal(queries) - explained).clip(
            0
        ) + covariance.noise_variance
    sample, precisions = fitted[gp.row_indices], (root**2).sum(axis=1)
    residuals[sample], variances[sample] = alpha / precisions, 1 / precisions
    return residuals, np.sqrt(variances)
