"""A Gaussian mixture prior over the true values of standardized columns, and each row's posterior under it.

One Gaussian is fitted by expectation-maximization (EM; Dempster, Laird and Rubin, 1977), allowing for known
error variances. Real inputs are skewed and clustered, so part of its covariance is then moved into a mixture
with a component near each training row: a kernel density estimate with shrinkage (West, 1993).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.special import logsumexp, softmax

from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.imputation.precisions import compute_precisions

MAX_COMPONENTS = 200  # The cost of a row's posterior is proportional to the component count.
_MIN_MIXTURE_ROWS = 10  # With fewer rows, the prior is a single Gaussian.
# Factors on the offsets of the component means: from one Gaussian to nearly a point mass at each row.
_DISPERSION_GRID = (0.0, 0.5, 0.7, 0.85, 0.95)
_EM_MAX_ITER, _EM_TOL = 30, 1e-3  # The tolerance is on the covariance, and far below its sampling error.
# With more rows per column than this, shrinkage decays faster, since it would weaken strong correlations.
_SHRINKAGE_ROWS_PER_COLUMN = 10

# Maps (mean, covariance, values, error variances) to updated (values, error variances).
SiteUpdate = Callable[[ndarray, ndarray, ndarray, ndarray], tuple[ndarray, ndarray]]


@dataclass(frozen=True)
class TiedGaussianMixture:
    """A mixture of Gaussians that share one covariance, over standardized columns.

    Attributes
    ----------
    means : ndarray of shape (n_components, n_columns)
        The component means.
    log_weights : ndarray of shape (n_components,)
        The logarithms of the mixing proportions.
    covariance : ndarray of shape (n_columns, n_columns)
        The covariance of every component.
    """

    means: ndarray
    log_weights: ndarray
    covariance: ndarray

    def compute_log_joint(self, X: ndarray, precision: ndarray, excluded: ndarray | None = None) -> ndarray:
        """Return log p(row, component), shape (n_rows, n_components), up to the Gaussian's normalizer.

        `precision` is the result of `compute_precisions` for the rows `X`. `excluded` holds the index of a
        component to leave out for each row, or -1 for none. A sole component is never left out.
        """
        offsets = X[:, None] - self.means
        log_joint = self.log_weights - 0.5 * np.einsum("rad,rad->ra", offsets @ precision, offsets)
        if excluded is not None and len(self.means) > 1:
            rows = np.flatnonzero(excluded >= 0)
            log_joint[rows, excluded[rows]] = -np.inf
        return log_joint

    def compute_posterior(self, X: ndarray, variances: ndarray, excluded: ndarray) -> tuple[ndarray, ndarray]:
        """Return the posterior mean and variance of each cell of `X`, given its error `variances`.

        `excluded` is as in `compute_log_joint`.
        """
        precision = compute_precisions(self.covariance, variances)
        responsibilities = softmax(self.compute_log_joint(X, precision, excluded), axis=1)
        gain = precision @ self.covariance
        means = self.means + (X[:, None] - self.means) @ gain
        mean = np.einsum("ra,rad->rd", responsibilities, means)
        between = np.einsum("ra,rad->rd", responsibilities, (means - mean[:, None]) ** 2)
        within = self.covariance.diagonal() - np.einsum("de,rde->re", self.covariance, gain)
        return mean, np.maximum(within, 0.0) + between


def fit_gaussian(
    X: ndarray, variances: ndarray, weights: ndarray, update_sites: SiteUpdate | None = None
) -> tuple[TiedGaussianMixture, ndarray]:
    """Fit one Gaussian by EM. Return it as a one-component mixture, with each row's posterior mean.

    `variances` holds the error variance of each cell of `X`. `update_sites` revises both before each E-step.
    """
    (n, d), weights = X.shape, weights / weights.sum()
    # Shrink toward the diagonal, as if a few rows were uncorrelated, to keep wide tables well conditioned.
    pseudo_count = (1 + d / 4) * min(1.0, _SHRINKAGE_ROWS_PER_COLUMN * d / n)
    shrinkage, identity = pseudo_count / (pseudo_count + n), np.eye(d)
    mean, covariance, is_noisy = np.zeros(d), identity, variances.any(axis=1)
    noisy_weights = weights[is_noisy]
    for _ in range(_EM_MAX_ITER):
        if update_sites:
            X, variances = update_sites(mean, covariance, X, variances)
        # E-step: the posterior means, and the weighted sum of the posterior covariances.
        gain, row_means = compute_precisions(covariance, variances[is_noisy]) @ covariance, X.copy()
        row_means[is_noisy] = mean + np.einsum("rd,rde->re", X[is_noisy] - mean, gain)
        within = noisy_weights.sum() * covariance - covariance @ np.tensordot(noisy_weights, gain, 1)
        # M-step.
        mean, previous = weights @ row_means, covariance
        scatter = (weights * (row_means - mean).T) @ (row_means - mean) + (within + within.T) / 2
        covariance = (1 - shrinkage) * scatter + (shrinkage * scatter.diagonal() + 1e-6) * identity
        if np.abs(covariance - previous).max() < _EM_TOL or not is_noisy.any():
            break
    return TiedGaussianMixture(mean[None], np.zeros(1), covariance), row_means


def fit_mixture(X: ndarray, variances: ndarray, weights: ndarray) -> TiedGaussianMixture:
    """Fit a mixture whose means lie between the overall mean and the rows' posterior means.

    Their dispersion maximizes the leave-one-out likelihood. The arguments are those of `fit_gaussian`.
    """
    gaussian, row_means = fit_gaussian(X, variances, weights)
    if len(X) < _MIN_MIXTURE_ROWS:
        return gaussian
    (mean,), covariance = gaussian.means, gaussian.covariance
    rows = sample_systematically(len(X), MAX_COMPONENTS)
    proportions, offsets = weights[rows] / weights[rows].sum(), row_means - mean
    # The scatter of the means, clipped so that `covariance - between` is positive semidefinite.
    eigenvalues, vectors = np.linalg.eigh(covariance - (weights / weights.sum() * offsets.T) @ offsets)
    between = covariance - (vectors * np.maximum(eigenvalues, 0.0)) @ vectors.T

    def make_mixture(dispersion: float) -> TiedGaussianMixture:
        # Subtracting the scatter of the means preserves the mixture's first two moments.
        means = mean + dispersion * offsets[rows]
        return TiedGaussianMixture(means, np.log(proportions), covariance - dispersion**2 * between)

    def compute_loo_likelihood(dispersion: float) -> float:
        mixture = make_mixture(dispersion)
        precision = compute_precisions(mixture.covariance, variances[rows if variances.any() else [0]])
        log_joint = mixture.compute_log_joint(X[rows], precision, np.arange(len(rows)))
        return float(proportions @ (logsumexp(log_joint, axis=1) + np.linalg.slogdet(precision)[1] / 2))

    dispersion = max(_DISPERSION_GRID, key=compute_loo_likelihood)
    return make_mixture(dispersion) if dispersion else gaussian
