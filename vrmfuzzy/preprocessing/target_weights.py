"""Inverse-variance weights for targets with measurement errors.

docs/error-bars.md compares these weights with a wider epsilon tube.
"""

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.blas import limit_blas_threads
from vrmfuzzy._utils.statistics import compute_mean_and_std, round_to_float32, standardize_columns
from vrmfuzzy.gaussian_process.marginal_likelihood import HyperparameterFit, fit_hyperparameters
from vrmfuzzy.targets import RegressionTarget
from vrmfuzzy.vicinities import Vicinities

# The model error of an exactly measured row is at least this fraction of the target's variance.
_MIN_INTRINSIC_VARIANCE = 0.05
_REWEIGHTING_ITERATIONS = 12  # so that an outlier with an equally large error does not inflate the variance


def downweight_noisy_targets(X: ndarray, target: RegressionTarget, loss_weights: ndarray) -> ndarray:
    """Divide `loss_weights` by (intrinsic variance + error²), and rescale them to the same sum.

    The intrinsic variance is what neither the features nor the measurement errors explain. If it is large,
    the errors have little effect. A missing error is replaced with the median error.
    """
    y, errors = target.values, target.errors
    if errors is None or not (errors > 0).any():
        return loss_weights
    error_variances = np.where(np.isnan(errors), np.nanmedian(errors), errors) ** 2

    def compute_weights(intrinsic: float) -> ndarray:
        reduced = loss_weights * np.maximum(intrinsic / (intrinsic + error_variances), 1e-15)
        return reduced * (loss_weights.sum() / reduced.sum())

    weights = loss_weights
    for _ in range(_REWEIGHTING_ITERATIONS):
        (mean,), (std,) = compute_mean_and_std(y[:, None], weights)
        if not (variance := std**2):
            return weights
        weights = compute_weights(variance)
    gp = fit_noise_gp(X, (y - mean) / std, compute_weights(_MIN_INTRINSIC_VARIANCE * variance))
    likelihood = gp.compute_likelihood()
    noise = likelihood.amplitude * likelihood.noise_variances
    # Solve mean((intrinsic + error²) / noise) = 1 on the standardized scale, where `noise` is the GP's.
    intrinsic = (1 - np.mean(error_variances[gp.row_indices] / variance / noise)) / np.mean(1 / noise)
    return compute_weights(max(intrinsic, _MIN_INTRINSIC_VARIANCE) * variance)


def fit_noise_gp(X: ndarray, y: ndarray, weights: ndarray) -> HyperparameterFit:
    """Fit a Gaussian process in a few steps, to estimate the unexplained variance of the standardized `y`."""
    X, y, weights = map(round_to_float32, (standardize_columns(X, weights), y, weights / weights.mean()))
    rows = Vicinities.from_points(X)
    with limit_blas_threads():
        return fit_hyperparameters(rows, y[:, None], weights, ard_prior_std=1.0, step_count=7)
