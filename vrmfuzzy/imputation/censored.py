"""The posterior of censored values (detection limits), by expectation propagation (EP; Minka, 2001).

The prior is Gaussian, on the log scale for positive columns. EP replaces each censored value with a *site*:
a pseudo-measurement with an error variance, which changes the posterior's moments as the truncation does.
The EM algorithm for noisy measurements then fits this prior too.

`censoring` is 1 where a value is an upper bound, -1 where it is a lower bound, and otherwise 0.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.blas import limit_blas_threads
from vrmfuzzy._utils.truncated_normal import compute_truncated_moments
from vrmfuzzy.imputation.blocks import partition_columns
from vrmfuzzy.imputation.mixture import TiedGaussianMixture, fit_gaussian
from vrmfuzzy.imputation.precisions import compute_precisions
from vrmfuzzy.imputation.prior import (
    InputPrior,
    compute_column_moments,
    run_in_batches,
    standardize_measurements,
)
from vrmfuzzy.vicinities import Vicinities

_EP_SWEEPS = 12  # The count is fixed, so that a row's posterior does not depend on the rest of its batch.
_EP_STEP_SIZE = 0.7  # Damping, because parallel updates of correlated columns would overshoot.
_MAX_SITE_VARIANCE = 1e4  # The site variance of an uninformative bound.

Moments = tuple[ndarray, ndarray]  # The mean and the variance of each cell.


@dataclass(frozen=True)
class CensoredPrior:
    """A prior over inputs that may be censored.

    Attributes
    ----------
    is_log_scale : ndarray of shape (n_features,)
        Whether each column is modeled by its logarithm.
    gaussian : InputPrior
        The prior on that scale, with one component in each block.
    """

    is_log_scale: ndarray
    gaussian: InputPrior

    @classmethod
    def fit(cls, values: ndarray, errors: ndarray, censoring: ndarray, weights: ndarray) -> CensoredPrior:
        """Fit the prior by EM, with one EP sweep before each E-step. `errors` holds standard errors."""
        minima = np.fmin.reduce(values)
        is_log_scale = (minima > 0) | ((minima == 0) & censoring.any(axis=0))
        values, errors = _apply_log_scale(values, errors, is_log_scale)
        # Substituting half of an upper bound gives a scale even to a column whose values all equal it.
        mean, std = compute_column_moments(values - np.log(2) * censoring * is_log_scale, errors, weights)
        scaled, variances = standardize_measurements(values, errors, mean, std)
        censoring, blocks = np.where(np.isnan(values) | (std == 0), 0, censoring), []
        with limit_blas_threads():
            partition = partition_columns(scaled, variances)
            for columns in partition:
                X, sides = scaled[:, columns], censoring[:, columns]
                site_variances = np.where(sides, 1.0, variances[:, columns])
                blocks.append(fit_gaussian(X, site_variances, weights, partial(_update_sites, X, sides))[0])
        return cls(is_log_scale, InputPrior(mean, std, tuple(blocks), np.concatenate(partition)))

    def compute_posterior(
        self, values: ndarray, errors: ndarray, censoring: ndarray, n_jobs: int | None
    ) -> Vicinities:
        """Return the posterior center and standard deviation of each censored cell, in the input's units.

        Other cells keep their values, with radius 0.
        """
        prior, (transformed, errors) = self.gaussian, _apply_log_scale(values, errors, self.is_log_scale)
        scaled, variances = standardize_measurements(transformed, errors, prior.mean, prior.std)
        censoring = np.where(np.isnan(transformed) | (prior.std == 0), 0, censoring)
        means, stds = np.zeros((2, *values.shape))

        def impute_batch(block: TiedGaussianMixture, columns: ndarray, rows: ndarray) -> None:
            cells, gaussian = np.ix_(rows, columns), (block.means[0], block.covariance)
            X, sides = scaled[cells], censoring[cells]
            mean, variance = _compute_cavities(*gaussian, *_run_ep(X, sides, *gaussian, variances[cells]))
            means[cells], variance_ratio = compute_truncated_moments(mean, variance, X, sides)
            stds[cells] = np.sqrt(variance * variance_ratio)

        for columns, block in prior.iter_blocks():
            size, task = block.covariance.size, partial(impute_batch, block, columns)
            flops = 40 * _EP_SWEEPS * size
            run_in_batches(task, censoring[:, columns], 5 * size, flops, n_jobs, "Imputing censored values")
        centers, radii = prior.mean + prior.std * means, prior.std * stds
        medians = np.exp(np.minimum(centers, np.log(1e150)))  # The limit keeps their squares finite.
        centers, radii = np.where(self.is_log_scale, [medians, medians * radii], [centers, radii])
        return Vicinities(np.where(censoring, centers, values), np.where(censoring, radii, 0.0))


def _apply_log_scale(values: ndarray, errors: ndarray, is_log_scale: ndarray) -> tuple[ndarray, ndarray]:
    """Transform the columns `is_log_scale` and their errors. A value without a logarithm becomes missing."""
    positive = np.where(values > 0, values, np.nan)
    relative_errors = np.nan_to_num(errors / positive)
    return np.where(is_log_scale, np.log(positive), values), np.where(is_log_scale, relative_errors, errors)


def compute_cavity_moments(covariance: ndarray, values: ndarray, censoring: ndarray) -> Moments:
    """Return the mean and variance of each entry of a zero-mean Gaussian vector, given all other entries.

    `values` and `censoring` have shape (n,), and `covariance` has shape (n, n).
    """
    sites, variances, censored = values[None].copy(), np.zeros((1, len(values))), censoring != 0
    if censored.any():
        # EP runs on the censored entries alone, after conditioning their prior on the observed ones.
        cross = covariance[np.ix_(~censored, censored)]
        gain = np.linalg.solve(covariance[np.ix_(~censored, ~censored)], cross).T
        prior = gain @ values[~censored], covariance[np.ix_(censored, censored)] - gain @ cross
        bounds, sides = values[None, censored], censoring[None, censored]
        sites[:, censored], variances[:, censored] = _run_ep(bounds, sides, *prior, 0.0)
    (mean,), (variance,) = _compute_cavities(np.zeros(len(values)), covariance, sites, variances)
    return mean, variance


def _run_ep(X: ndarray, censoring: ndarray, mean: ndarray, cov: ndarray, noise: ndarray | float) -> Moments:
    """Return the sites under the prior N(`mean`, `cov`). Other cells keep `X`, with variance `noise`."""
    sites = X, np.where(censoring, 1.0, noise)
    for _ in range(_EP_SWEEPS):
        sites = _update_sites(X, censoring, mean, cov, *sites)
    return sites


def _compute_cavities(mean: ndarray, cov: ndarray, sites: ndarray, variances: ndarray) -> Moments:
    """Return each cell's cavity distribution: that of its true value, given the other sites of its row."""
    precision = compute_precisions(cov, variances)
    diagonal = precision.diagonal(axis1=1, axis2=2)
    cavity_means = sites - np.einsum("rde,re->rd", precision, sites - mean) / diagonal
    return cavity_means, np.maximum(1 / diagonal - variances, 1e-9)


def _update_sites(
    X: ndarray, censoring: ndarray, mean: ndarray, cov: ndarray, sites: ndarray, variances: ndarray
) -> Moments:
    """Return `sites` and their `variances` after one damped, parallel EP sweep. `X` holds the bounds."""
    rows, cells = censoring.any(axis=1), censoring != 0
    cavities = _compute_cavities(mean, cov, sites[rows], variances[rows])
    cavity_mean, cavity_var = (moment[cells[rows]] for moment in cavities)
    tilted_mean, var_ratio = compute_truncated_moments(cavity_mean, cavity_var, X[cells], censoring[cells])
    # The natural parameters of a site: tau is its precision, and nu is its precision times its mean.
    tau = np.maximum((1 / var_ratio - 1) / cavity_var, 1 / _MAX_SITE_VARIANCE)
    nu = tilted_mean * (tau + 1 / cavity_var) - cavity_mean / cavity_var
    tau = _EP_STEP_SIZE * tau + (1 - _EP_STEP_SIZE) / variances[cells]
    nu = _EP_STEP_SIZE * nu + (1 - _EP_STEP_SIZE) * sites[cells] / variances[cells]
    sites, variances = sites.copy(), variances.copy()
    sites[cells], variances[cells] = nu / tau, 1 / tau
    return sites, variances
