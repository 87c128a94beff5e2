"""Heteroscedastic noise: a log-linear variance model with a Student's t likelihood, by Fisher scoring."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.calibration.variance import VarianceComponents


@dataclass(frozen=True)
class NoiseModel:
    """A log variance that is piecewise linear in the prediction, and linear in a few features."""

    knots: ndarray
    log_variances: ndarray  # At `knots`.
    feature_indices: ndarray
    slopes: ndarray  # Per standard deviation of each feature in `feature_indices`.
    propagated_weight: float  # The weight of the propagated input variance.

    def predict_variance(self, scores: ndarray, variances: VarianceComponents) -> ndarray:
        """Return the noise variance plus the weighted propagated variance, at transformed predictions."""
        feature_term = _clip_features(variances.features[:, self.feature_indices]) @ self.slopes
        log_noise = np.interp(scores, self.knots, self.log_variances) + feature_term
        fraction = variances.interpolated_fraction
        noise = (1 - fraction) * np.exp(log_noise) + fraction * variances.training_variance
        return noise + self.propagated_weight * variances.propagated[:, 0]


def _clip_features(X: ndarray) -> ndarray:
    return X.clip(-constants.MAX_NOISE_Z_SCORE, constants.MAX_NOISE_Z_SCORE)


def _build_prior_precision(n_knots: int, n_features: int) -> ndarray:
    """Return the prior precision matrix of the parameters of `fit_noise_model`."""
    slope_precisions = [constants.NOISE_SLOPE_PRIOR_STD**-2] * n_features
    precision = np.diag([*[0.0] * n_knots, *slope_precisions, constants.PROPAGATED_WEIGHT_PRIOR_STD**-2])
    curvature, trend = np.diff(np.eye(n_knots), 2, axis=0), np.linspace(-1, 1, n_knots) / (n_knots / 2)
    precision[:n_knots, :n_knots] = curvature.T @ curvature / constants.NOISE_CURVATURE_PRIOR_STD**2
    precision[:n_knots, :n_knots] += np.outer(trend, trend) / constants.NOISE_TREND_PRIOR_STD**2
    return precision


def fit_noise_model(
    scores: ndarray, residuals: ndarray, variances: VarianceComponents, weights: ndarray, importance: ndarray
) -> tuple[NoiseModel, ndarray]:
    """Fit the noise model by maximum a posteriori estimation.

    Parameters
    ----------
    scores, residuals : ndarray of shape (n_samples,)
        The out-of-fold predictions and their residuals, on the transformed target scale.
    variances : VarianceComponents
        The other terms of the predictive variance. The weight of the epistemic term is fixed.
    weights : ndarray of shape (n_samples,)
        Sample weights with mean 1.
    importance : ndarray of shape (n_features,)
        The importances by which the features of the model are chosen.

    Returns
    -------
    noise_model : NoiseModel
        The fitted model.
    loo_variances : ndarray of shape (n_samples,)
        The total variance of each row, approximately as if its own residual had been left out of the fit.
    """
    knots = np.quantile(scores, constants.NOISE_KNOT_QUANTILES)
    features = np.argsort(-importance, kind="stable")[: constants.MAX_NOISE_FEATURES]
    k, dof, squares = len(knots), constants.NOISE_DEGREES_OF_FREEDOM, residuals**2
    hat_basis = [np.interp(scores, knots, one_hot) for one_hot in np.eye(k)]
    design = np.column_stack([*hat_basis, _clip_features(variances.features[:, features])])
    precision = _build_prior_precision(k, len(features))
    epistemic = constants.EPISTEMIC_WEIGHT * variances.epistemic

    def linearize_model(theta: ndarray) -> tuple[ndarray, ndarray, ndarray]:
        """Return the total variances, the Jacobian of their logs, and the loss gradient by those logs."""
        noise, propagated = np.exp(design @ theta[:-1]), np.exp(theta[-1]) * variances.propagated[:, 0]
        total = noise + propagated + epistemic
        jacobian = np.column_stack([design * noise[:, None], propagated]) / total[:, None]
        return total, jacobian, weights * (0.5 - (dof + 1) / 2 * squares / ((dof - 2) * total + squares))

    # theta holds the log variances at the knots, the feature slopes and the log propagated weight.
    initial_log_variance = np.log(np.average(np.abs(residuals), 0, weights) ** 2 + 1e-16)
    theta = np.append(np.full(k, initial_log_variance), np.zeros(len(features) + 1))
    information = weights * dof / (2 * (dof + 3))
    damping = 1e-3 * np.eye(len(theta))  # Keeps the matrix invertible when all residuals are 0.
    for _ in range(constants.NOISE_ITERATIONS):
        total, jacobian, gradient = linearize_model(theta)
        covariance = np.linalg.inv((jacobian.T * information) @ jacobian + precision + damping)
        step = covariance @ (gradient @ jacobian + precision @ theta)
        theta -= step / max(1.0, np.abs(step).max())
    total, jacobian, gradient = linearize_model(theta)
    # One Newton step approximates the removal of each row.
    influence = np.einsum("rp,pq,rq->r", jacobian, covariance, jacobian)
    leverage = np.minimum(influence * information, constants.MAX_NOISE_LEVERAGE)
    loo_variances = total * np.exp(influence * gradient / (1 - leverage))
    return NoiseModel(knots, theta[:k], features, theta[k:-1], float(np.exp(theta[-1]))), loo_variances
