"""The posterior mean and variance of a Gaussian process.

For many rows, the mean uses inducing points: the fully independent training conditional (FITC) of Snelson
and Ghahramani (2006). The variance uses a subset of the data.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.linalg import cho_solve, solve_triangular

from vrmfuzzy._numba.lapack import solve_lower_triangular
from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.gaussian_process.cholesky import compute_cholesky_factor, compute_inverse_root
from vrmfuzzy.gaussian_process.covariance import JITTER, MATERN, Covariance, EmbeddedRows
from vrmfuzzy.gaussian_process.marginal_likelihood import HyperparameterFit
from vrmfuzzy.vicinities import Vicinities

MAX_EXACT_ROWS = 400  # With more rows, FITC uses this many inducing points, and fitting takes linear time.
_MAX_FITC_ROWS = 20_000  # More rows would barely change the inducing points' coefficients.
_MAX_VARIANCE_ROWS = 100  # The cost per query is quadratic in this, and must stay near that of the mean.


@dataclass(frozen=True)
class GPPosteriorMean:
    """The posterior mean: a Matern kernel expansion plus a linear function of `EmbeddedRows.features`.

    Attributes
    ----------
    covariance : Covariance
        The hyperparameters.
    inducing_points : Vicinities
        The centers of the expansion, already scaled by the inverse length scales.
    dual_coefficients : ndarray of shape (n_inducing_points, n_outputs)
        The coefficients of the Matern kernel.
    feature_coefficients : ndarray of shape (n_basis_functions, n_outputs)
        The coefficients of the finite features.
    """

    covariance: Covariance
    inducing_points: Vicinities
    dual_coefficients: ndarray
    feature_coefficients: ndarray

    @classmethod
    def fit(cls, covariance: Covariance, rows: Vicinities, Y: ndarray, weights: ndarray) -> GPPosteriorMean:
        """Condition on the outputs `Y`, shape (n_samples, n_outputs). Their mean is the prior mean."""
        sample = sample_systematically(len(rows), _MAX_FITC_ROWS)
        points, Y, weights = covariance.embed_rows(rows[sample]), Y[sample], weights[sample]
        prior_mean = weights @ Y / weights.sum()
        if len(rows) <= MAX_EXACT_ROWS:
            cholesky = compute_cholesky_factor(covariance.compute_noisy_matrix(points, weights))
            alpha = cho_solve((cholesky.T, False), Y - prior_mean, check_finite=False)
        else:
            points, alpha = _solve_fitc(covariance, points, Y - prior_mean, weights)
        feature_coefficients = points.features.T @ alpha
        feature_coefficients[0] += prior_mean  # The first feature is the constant 1.
        return cls(covariance, points.scaled, alpha, feature_coefficients)

    def __call__(self, rows: Vicinities, n_jobs: int | None) -> ndarray:
        """Evaluate the mean, shape (n_rows, n_outputs)."""
        queries, alpha = self.covariance.embed_rows(rows), self.dual_coefficients
        matern = MATERN.compute_weighted_sums(alpha.T, self.inducing_points, queries.scaled, n_jobs)
        return matern.T + queries.features @ self.feature_coefficients

    def scale_output(self, factor: float) -> GPPosteriorMean:
        """Return this function multiplied by `factor`."""
        coefficients = factor * self.dual_coefficients, factor * self.feature_coefficients
        return GPPosteriorMean(self.covariance, self.inducing_points, *coefficients)


def _solve_fitc(
    covariance: Covariance, rows: EmbeddedRows, Y: ndarray, weights: ndarray
) -> tuple[EmbeddedRows, ndarray]:
    """Return the inducing points and their coefficients. Variance that they do not explain acts as noise."""
    sample = sample_systematically(len(Y), MAX_EXACT_ROWS)
    points = EmbeddedRows(Vicinities.from_points(rows.scaled.centres[sample]), rows.features[sample])
    matrix, diagonal = points.compute_covariance(points), covariance.compute_diagonal(rows)
    np.fill_diagonal(matrix, covariance.compute_diagonal(points))
    cholesky = compute_cholesky_factor(matrix)
    basis = solve_lower_triangular(cholesky, points.compute_covariance(rows))
    unexplained = np.maximum(diagonal - np.einsum("ar,ar->r", basis, basis), JITTER * diagonal)
    noise_std = np.sqrt(covariance.compute_noise_variances(weights) + unexplained)
    basis /= noise_std
    factor = compute_cholesky_factor(basis @ basis.T + np.eye(len(sample))).T, False
    return points, solve_triangular(cholesky.T, cho_solve(factor, basis @ (Y / noise_std[:, None])))


@dataclass(frozen=True)
class GPPosteriorVariance:
    """The variance of the noise-free function, conditioned on a subset of the training rows.

    Attributes
    ----------
    covariance : Covariance
        The hyperparameters.
    amplitude : float
        The maximum-likelihood factor on the covariance.
    inducing_points : Vicinities
        The subset, not scaled by the inverse length scales.
    inverse_cholesky : ndarray of shape (n_inducing_points, n_inducing_points)
        The triangular R such that R @ R.T is the inverse of the subset's noisy covariance matrix.
    """

    covariance: Covariance
    amplitude: float
    inducing_points: Vicinities
    inverse_cholesky: ndarray

    @classmethod
    def fit(cls, fitted: HyperparameterFit) -> GPPosteriorVariance:
        """Condition on a systematic sample of `fitted.rows`."""
        sample = sample_systematically(len(fitted.rows), _MAX_VARIANCE_ROWS)
        covariance, points = fitted.covariance, fitted.rows[sample]
        matrix = covariance.compute_noisy_matrix(covariance.embed_rows(points), fitted.weights[sample])
        root = np.ascontiguousarray(compute_inverse_root(matrix))
        return cls(covariance, float(((root.T @ fitted.outputs[sample]) ** 2).mean()), points, root)

    def __call__(self, X: ndarray) -> ndarray:
        """Return the variance at each row of `X`."""
        queries = self.covariance.embed_rows(Vicinities.from_points(X))
        points = self.covariance.embed_rows(self.inducing_points)
        whitened = self.inverse_cholesky.T @ points.compute_covariance(queries)
        explained = np.einsum("ar,ar->r", whitened, whitened)
        return self.amplitude * np.maximum(self.covariance.compute_diagonal(queries) - explained, 0)

    def compute_loo_variances(self, fitted: HyperparameterFit) -> ndarray:
        """Return the leave-one-out variance at each of `fitted.rows`. `fitted` must be that of `fit`."""
        variances = self(fitted.rows.centres)
        sample = sample_systematically(len(fitted.rows), _MAX_VARIANCE_ROWS)
        noise = self.covariance.compute_noise_variances(fitted.weights[sample])
        variances[sample] = self.amplitude * np.maximum(1 / (self.inverse_cholesky**2).sum(axis=1) - noise, 0)
        return variances
