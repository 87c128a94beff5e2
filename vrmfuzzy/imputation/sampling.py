"""Draws from the posterior of a row's true values, with the correlations that its vicinity omits.

All rows use the same random numbers, so a row's draws do not depend on the rest of its batch.
"""

import numpy as np
from numpy import ndarray
from scipy.special import ndtri, softmax

from vrmfuzzy.imputation.mixture import TiedGaussianMixture
from vrmfuzzy.imputation.precisions import compute_precisions
from vrmfuzzy.imputation.prior import InputPrior, standardize_measurements
from vrmfuzzy.vicinities import Vicinities


def sample_posterior(prior: InputPrior, values: ndarray, errors: ndarray, n_draws: int) -> ndarray:
    """Return draws of shape (n_rows, n_draws, n_features), for an even `n_draws`. Exact cells do not vary."""
    rng, draws = np.random.default_rng(0), np.empty((len(values), n_draws, len(prior.mean)))
    scaled, variances = standardize_measurements(values, errors, prior.mean, prior.std)
    for columns, block in prior.iter_blocks():
        draws[:, :, columns] = _sample_block(block, scaled[:, columns], variances[:, columns], n_draws, rng)
    is_uncertain = np.isnan(values) | (errors > 0)
    return np.where(is_uncertain[:, None], prior.mean + prior.std * draws, values[:, None])


def sample_vicinities(rows: Vicinities, n_draws: int, column_order: ndarray) -> ndarray:
    """Return draws like `sample_posterior`, for independent normal cells with `rows.radii` as their stds.

    Random numbers are assigned to the columns in `column_order`.
    """
    normals = _sample_normals(n_draws, len(column_order), np.random.default_rng(1))[:, column_order.argsort()]
    return rows.centres[:, None] + rows.radii[:, None] * normals


def _sample_block(
    block: TiedGaussianMixture, X: ndarray, variances: ndarray, n_draws: int, rng: np.random.Generator
) -> ndarray:
    """Apply Matheron's rule: draw a row and its measurement from the prior, then condition on `X`."""
    normals, noise = np.split(_sample_normals(n_draws, 2 * X.shape[1], rng), 2, axis=1)
    precision = compute_precisions(block.covariance, variances)
    # The components are drawn by systematic sampling from their posterior probabilities.
    cdf = softmax(block.compute_log_joint(X, precision), axis=1).cumsum(axis=1)
    components = (cdf[:, None, :-1] < ((np.arange(n_draws) + 0.5) / n_draws)[:, None]).sum(axis=2)
    prior_draws = block.means[components] + normals @ np.linalg.cholesky(block.covariance).T
    residuals = X[:, None] - prior_draws - noise * np.sqrt(variances)[:, None]
    return prior_draws + residuals @ (precision @ block.covariance)


def _sample_normals(n_draws: int, n_columns: int, rng: np.random.Generator) -> ndarray:
    """Return stratified, antithetic normal draws with variance 1, decorrelated as far as `n_draws` allows."""
    n_pairs = n_draws // 2
    quantiles = ndtri(0.5 + (np.arange(n_pairs) + 0.5) / n_draws) * rng.choice([-1, 1], (n_columns, n_pairs))
    U, _, Vt = np.linalg.svd(rng.permuted(quantiles, axis=1).T, full_matrices=False)
    normals = np.repeat(U @ Vt, 2, axis=0) * np.resize([1, -1], (n_draws, 1))
    return normals / normals.std(axis=0)
