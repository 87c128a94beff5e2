"""Hyperparameter selection by the marginal likelihood (Rasmussen and Williams, 2006, chapter 5).

The optimizer takes a few steps on the log hyperparameters under weak normal priors, and adapts its step
sizes as in Rprop (Riedmiller and Braun, 1993).
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy._numba import lapack
from vrmfuzzy._numba.jit import compile_nogil
from vrmfuzzy._numba.simd import count_lanes, get_lane_count, load_vector, store_vector
from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.gaussian_process.cholesky import compute_inverse_root
from vrmfuzzy.gaussian_process.covariance import JITTER, Covariance, TanhBasis
from vrmfuzzy.kernels.formulas import evaluate_matern
from vrmfuzzy.vicinities import Vicinities

_MIN_ROWS, _MAX_ROWS = 200, 400  # Bounds on a sample of a quarter of the rows. A step has cubic cost.
_INITIAL_RMS_NORM = 0.5  # The root mean square norm of the centered z, before optimization.
# These arrays have an entry for each kind of log hyperparameter: an inverse length scale relative to its
# initial value, and the linear, additive and noise variances.
_PRIOR_MEANS = np.array([0.0, 0.0, -1.0, -3.0])  # These are also the initial values.
_PRIOR_VARIANCES = np.array([2.0, 4.0, 4.0, np.inf])  # Wide priors matter only for uninformative data.
_INITIAL_STEP_SIZES = np.array([0.5, 1.0, 1.0, 1.2])  # The noise can reach its lower bound in six steps.
_LOWER_BOUNDS, _UPPER_BOUNDS = np.array([-5, -8, -8, -14]), np.array([4, 6, 6, 4])
_STEP_INCREASE, _STEP_DECREASE = 1.2, 0.5  # Rprop's standard factors.


@dataclass(frozen=True)
class HyperparameterFit:
    """A fitted `covariance`, and the sample that it was fitted to.

    `row_indices` locates the sample in the training data. `rows`, `outputs` and `weights` are the sample's.
    """

    covariance: Covariance
    row_indices: ndarray
    rows: Vicinities
    outputs: ndarray
    weights: ndarray

    def compute_likelihood(self) -> MarginalLikelihood:
        """Evaluate the marginal likelihood of the sample."""
        tanh_values = self.covariance.tanh_basis(self.rows)
        return MarginalLikelihood(self.covariance, self.rows, tanh_values, self.outputs, self.weights)


def fit_hyperparameters(
    rows: Vicinities,
    outputs: ndarray,
    weights: ndarray,
    ard_prior_std: float,
    step_count: int,
    additive: bool = False,
) -> HyperparameterFit:
    """Fit the covariance function to a systematic sample of the training rows.

    Parameters
    ----------
    rows : Vicinities
        The training inputs.
    outputs : ndarray of shape (n_samples, n_outputs)
        The centered outputs.
    weights : ndarray of shape (n_samples,)
        Positive row weights.
    ard_prior_std : float
        The prior standard deviation of the log inverse length scales around their mean. It regularizes ARD on
        small samples. With 0, all features share one length scale.
    step_count : int
        The number of optimizer steps. Early stopping is faster and overfits less.
    additive : bool, default=False
        Whether to include the additive term.
    """
    sample = sample_systematically(len(rows), min(max(len(rows) // 4, _MIN_ROWS), _MAX_ROWS))
    rows, outputs, weights = rows[sample], outputs[sample], weights[sample]
    basis, d = TanhBasis.fit(rows, additive), rows.centres.shape[1]
    initial_scales = np.full(d, _INITIAL_RMS_NORM / np.sqrt(rows.centres.var(axis=0).sum() + 1e-12))
    tanh_values, n_scales = basis(rows), d if ard_prior_std else 1

    def make_covariance(theta: ndarray) -> Covariance:
        linear, additive, noise = map(float, np.exp(theta[n_scales:]))
        return Covariance(initial_scales * np.exp(theta[:n_scales]), linear, additive, noise, basis)

    kinds = np.append(np.zeros(n_scales, np.intp), [1, 2, 3])
    theta, step_sizes, signs = _PRIOR_MEANS[kinds], _INITIAL_STEP_SIZES[kinds], np.zeros(len(kinds))
    step_sizes[:n_scales] *= ard_prior_std or 1.5
    # A learning rate is at most the prior variance, so the prior's gradient alone never overshoots its mean.
    learning_rates = np.append(np.full(n_scales, (ard_prior_std or 1) ** 2), np.full(3, 4.0))
    for _ in range(step_count):
        likelihood = MarginalLikelihood(make_covariance(theta), rows, tanh_values, outputs, weights)
        d_scales, d_variances = likelihood.compute_nll_gradients()
        del likelihood  # Free its matrices, so that the next step reuses their memory.
        log_scales, mean = theta[:n_scales], theta[:n_scales].sum() / n_scales
        d_scales = d_scales + (log_scales - mean) / ard_prior_std**2 if ard_prior_std else d_scales.sum()
        d_variances += (theta[n_scales:] - _PRIOR_MEANS[1:]) / _PRIOR_VARIANCES[1:]
        gradient = np.append(d_scales + mean / (_PRIOR_VARIANCES[0] * n_scales), d_variances)
        agreement, signs = signs * np.sign(gradient), np.sign(gradient)
        step_sizes *= np.where(agreement < 0, _STEP_DECREASE, np.where(agreement > 0, _STEP_INCREASE, 1.0))
        step = (gradient * learning_rates).clip(-step_sizes, step_sizes)
        theta = (theta - step).clip(_LOWER_BOUNDS[kinds], _UPPER_BOUNDS[kinds])
    return HyperparameterFit(make_covariance(theta), sample, rows, outputs, weights)


class MarginalLikelihood:
    """The marginal likelihood of the outputs `Y` under `covariance`, with the amplitude profiled out.

    It rebuilds the matrix K of `Covariance.compute_noisy_matrix` term by term, because the gradients need
    the terms. `tanh_values` is `covariance.tanh_basis(rows)`, which is constant during optimization.

    Attributes
    ----------
    amplitude : float
        The maximum-likelihood factor on K.
    noise_variances : ndarray of shape (n_samples,)
        Each row's noise variance, relative to `amplitude`.
    inverse_cholesky : ndarray of shape (n_samples, n_samples)
        The triangular R such that R @ R.T is the inverse of K.
    alpha : ndarray of shape (n_samples, n_outputs)
        The solution of K @ alpha = Y.
    """

    def __init__(
        self, covariance: Covariance, rows: Vicinities, tanh_values: ndarray, Y: ndarray, weights: ndarray
    ) -> None:
        n, scales = len(rows), covariance.inverse_length_scales
        self.covariance, self.noise_variances = covariance, covariance.compute_noise_variances(weights)
        self.Z, self.tanh_features = rows.centres * scales, (tanh_values * scales).reshape(n, -1)
        self.input_variances = (rows.radii * scales) ** 2
        self.second_moments = self.Z * self.Z + self.input_variances
        # The padding lets the last SIMD vector run past the end of each matrix.
        buffers = np.zeros((2, n * n + get_lane_count(np.float64)))
        matrix, self.exponentials = buffers[:, : n * n].reshape(2, n, n)
        np.matmul(self.Z, self.Z.T, out=matrix)
        _fill_covariances(self.second_moments.sum(axis=1), float(covariance.linear_variance), *buffers)
        matrix.flat[:: n + 1] = matrix.diagonal() * (1 + JITTER) + self.noise_variances
        if tanh_values.size:
            lapack.add_outer_product(matrix, covariance.additive_variance, self.tanh_features)
        self.inverse_cholesky = compute_inverse_root(matrix)
        self.alpha = self.inverse_cholesky @ (self.inverse_cholesky.T @ Y)
        self.amplitude = float(np.vdot(self.alpha, Y)) / Y.size + 1e-12

    def compute_nll(self) -> float:
        """Return the negative log-likelihood (NLL) per output, up to a constant."""
        half_log_det = -np.log(self.inverse_cholesky.diagonal()).sum()
        return float(len(self.Z) / 2 * np.log(self.amplitude) + half_log_det)

    def compute_nll_gradients(self) -> tuple[ndarray, ndarray]:
        """Return the gradients of the NLL of all outputs with respect to the log hyperparameters.

        The first is for the inverse length scales, and the second for the linear, additive and noise
        variances.
        """
        Z, root, alpha, n_outputs = self.Z, self.inverse_cholesky, self.alpha, self.alpha.shape[1]
        d_matrix = root @ root.T - np.dot(alpha / (self.amplitude * n_outputs), alpha.T)
        d_distance = d_matrix * self.exponentials
        d_distance.flat[:: len(Z) + 1] = 0.0
        d_matern = np.einsum("ij,ij->j", d_distance @ Z, Z) - d_distance.sum(axis=1) @ self.second_moments
        d_linear = np.einsum("ij,ij->j", d_matrix @ Z, Z) + d_matrix.diagonal() @ self.input_variances
        d_linear *= self.covariance.linear_variance
        d_basis = np.einsum("ij,ij->j", d_matrix @ self.tanh_features, self.tanh_features)
        d_additive = self.covariance.additive_variance * d_basis.reshape(-1, Z.shape[1]).sum(axis=0)
        d_variances = np.array([d_linear.sum(), d_additive.sum(), d_matrix.diagonal() @ self.noise_variances])
        dof = max(1, n_outputs - 1)  # Class indicators have a constant sum, so one output is redundant.
        return dof * (d_matern + d_linear + d_additive), dof / 2 * d_variances

    def compute_input_gradients(self) -> ndarray:
        """Return the posterior mean's gradients at the training rows, without its additive term.

        The shape is (n_outputs * n_samples, n_features).
        """
        Z, E, linear = self.Z, self.exponentials, self.covariance.linear_variance
        gradients = [E @ (Z * a[:, None]) - Z * (E @ a)[:, None] + linear * a @ Z for a in self.alpha.T]
        return np.vstack(gradients) * self.covariance.inverse_length_scales


@compile_nogil
def _fill_covariances(squared_norms: ndarray, linear: float, matrix: ndarray, exponentials: ndarray) -> None:
    """Replace the flat `matrix` of z.z' with the sum of the constant, linear and Matern terms.

    `linear` is the linear variance. `exponentials` holds D^2 at first, and exp(-D) on return.
    """
    n = len(squared_norms)
    for i in range(n):
        products, squared_distances = matrix[i * n :], exponentials[i * n :]
        products[i] = squared_norms[i]
        for j in range(n):
            squared_distances[j] = squared_norms[i] + squared_norms[j] - 2 * products[j]
    for start in range(0, n * n, count_lanes(matrix)):
        matern, exponential = evaluate_matern(load_vector(exponentials, start))
        store_vector(matrix, start, linear * load_vector(matrix, start) + matern + 1.0)
        store_vector(exponentials, start, exponential)
