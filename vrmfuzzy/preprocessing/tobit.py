"""Imputation of censored regression targets, for learners that need a value in every row.

A Gaussian process treats each censored target as an inequality, as in Tobit regression (Tobin, 1958). The
target is imputed from its leave-one-out predictive distribution, truncated at the bound. That distribution
is the cavity distribution of expectation propagation (Minka, 2001).
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.special import log_ndtr
from scipy.stats import truncnorm

from vrmfuzzy._utils.statistics import compute_mean_and_std
from vrmfuzzy.gaussian_process.marginal_likelihood import fit_hyperparameters
from vrmfuzzy.gaussian_process.posterior import MAX_EXACT_ROWS
from vrmfuzzy.imputation.censored import compute_cavity_moments
from vrmfuzzy.preprocessing.target_transform import MAX_EXPONENT
from vrmfuzzy.vicinities import Vicinities

# Each iteration fits the covariance and then samples the censored targets. The samples affect the next
# iteration only through its covariance.
_ITERATIONS = 3
_QUANTILE_LEVELS = (np.arange(16) + 0.5) / 16  # the midpoint rule over quantiles, for the posterior mean
_GOLDEN_RATIO_INVERSE = 0.618034  # its multiples modulo 1 are nearly uniform in any contiguous block of rows


@dataclass(frozen=True)
class ImputedTargets:
    """Targets with their censored values imputed. Measured values are unchanged.

    Attributes
    ----------
    posterior_means : ndarray of shape (n_samples,)
        The targets for training.
    posterior_samples : ndarray of shape (n_samples,)
        The targets for calibration, where means would understate the noise.
    negative_log_likelihood : float
        The weighted leave-one-out negative log-likelihood of all rows.
    """

    posterior_means: ndarray
    posterior_samples: ndarray
    negative_log_likelihood: float


def impute_censored_targets(rows: Vicinities, y: ndarray, flags: ndarray, weights: ndarray) -> ImputedTargets:
    """Impute `y` where `flags` is 1 (an upper bound) or -1 (a lower bound), from standardized `rows`.

    A non-negative target stays non-negative. A positive one is modeled on the log scale if that has the
    higher likelihood.
    """
    is_non_negative = y.min() >= 0 and y[flags > 0].all()
    candidates = [_impute_on_scale(rows, y, flags, weights, 0.0 if is_non_negative else -np.inf)]
    if y.min() > 0:
        candidates.append(_impute_on_scale(rows, y, flags, weights, -np.inf, is_log=True))
    return min(candidates, key=lambda imputed: imputed.negative_log_likelihood)


def _impute_on_scale(
    rows: Vicinities, y: ndarray, flags: ndarray, weights: ndarray, minimum: float, is_log: bool = False
) -> ImputedTargets:
    """Model t = log(`y`) or t = `y`. Imputed values of t are at least `minimum`."""
    t, is_censored = np.log(y) if is_log else y, flags != 0
    is_upper, bounds = flags[is_censored] > 0, t[is_censored]
    low, high = np.where(is_upper, minimum, bounds), np.where(is_upper, bounds, np.inf)
    levels = (np.arange(1, len(bounds) + 1) * _GOLDEN_RATIO_INVERSE) % 1
    # A bound that all measured values satisfy is uninformative, and is clipped so as not to set the scale.
    filled, measured = t.copy(), t[~is_censored]
    filled[is_censored] = np.where(is_upper, bounds.clip(max=measured.max()), bounds.clip(min=measured.min()))
    for _ in range(_ITERATIONS):
        means, stds = _predict_leave_one_out(rows, filled, t, flags, weights)
        mean, std = means[is_censored], stds[is_censored]
        posterior = truncnorm((low - mean) / std, (high - mean) / std, mean, std)
        filled[is_censored] = posterior.ppf(levels).clip(low, high)

    def invert_scale(values: ndarray) -> ndarray:
        return np.exp(values.clip(max=MAX_EXPONENT)) if is_log else values

    y_mean, y_sample = y.copy(), y.copy()
    y_mean[is_censored] = invert_scale(posterior.ppf(_QUANTILE_LEVELS[:, None]).clip(low, high)).mean(axis=0)
    y_sample[is_censored] = invert_scale(filled[is_censored])
    z = (t - means) / stds
    measured_nll = z**2 / 2 + np.log(stds * np.sqrt(2 * np.pi)) + is_log * t  # the last term is the Jacobian
    nll = weights @ np.where(is_censored, -log_ndtr(flags * z), measured_nll)
    return ImputedTargets(y_mean, y_sample, float(nll))


def _predict_leave_one_out(
    rows: Vicinities, filled: ndarray, observed: ndarray, flags: ndarray, weights: ndarray
) -> tuple[ndarray, ndarray]:
    """Return each target's mean and standard deviation, conditional on the other rows of its batch.

    The covariance is fitted to `filled`. `observed` holds the measured values and the bounds. Rows are split
    into interleaved batches of at most `MAX_EXACT_ROWS`.
    """
    (mean,), (std,) = compute_mean_and_std(filled[:, None], weights)
    std = std or abs(mean) or 1.0
    gp = fit_hyperparameters(rows, (filled[:, None] - mean) / std, weights, ard_prior_std=1.0, step_count=7)
    covariance, amplitude = gp.covariance, gp.compute_likelihood().amplitude
    moments, batch_count = np.empty((2, len(rows))), -(-len(rows) // MAX_EXACT_ROWS)
    for batch in (np.arange(start, len(rows), batch_count) for start in range(batch_count)):
        K = amplitude * covariance.compute_noisy_matrix(covariance.embed_rows(rows[batch]), weights[batch])
        moments[:, batch] = compute_cavity_moments(K, (observed[batch] - mean) / std, flags[batch])
    return mean + std * moments[0], std * np.sqrt(moments[1])
