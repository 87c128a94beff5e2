"""Supervised metrics on standardized rows: a weight per feature, or a linear projection.

docs/method.md derives the projections.
"""

import numpy as np
from numpy import ndarray
from scipy.spatial.distance import cdist

from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.learners.gaussian_process import fit_ard_covariance
from vrmfuzzy.ensemble.learners.linear import fit_principal_axes
from vrmfuzzy.ensemble.learners.protocol import MetricLearner
from vrmfuzzy.ensemble.learners.training_set import TrainingSet
from vrmfuzzy.preprocessing.transforms import FeatureWeighting, Projection


def _fit_correlation_metric(training: TrainingSet) -> FeatureWeighting:
    """Weight each feature by its root mean square correlation with the target columns."""
    weights = training.loss_weights / training.loss_weights.sum()
    correlations = (training.vicinities.centres.T * weights) @ training.encode_standardized_target()
    floor = constants.CORRELATION_FLOOR / len(training)
    return FeatureWeighting(np.sqrt((correlations**2).mean(axis=1) + floor))


def _fit_ard_metric(training: TrainingSet) -> FeatureWeighting:
    """Weight each feature by its inverse length scale in a Gaussian process."""
    return FeatureWeighting(training.compute_cached(fit_ard_covariance).covariance.inverse_length_scales)


def _get_leading_axes(training: TrainingSet, max_count: int) -> tuple[ndarray, ndarray]:
    """Return the leading principal axes, shape (n_features, n_axes), and their variances."""
    axes = training.compute_cached(fit_principal_axes)[1]
    if not len(axes.variances):  # All rows are identical.
        return np.zeros((len(axes.mean), 1)), np.ones(1)
    count = int(np.clip(max_count, 1, constants.MAX_COMPONENTS))
    return axes.directions[:, :count], axes.variances[:count]


def _fit_gradient_metric(training: TrainingSet) -> Projection:
    """Scale whitened principal components by the average gradient outer product of a Gaussian process."""
    directions, variances = _get_leading_axes(training, len(training) // constants.ROWS_PER_COMPONENT)
    whitening = Projection(directions / np.sqrt(variances + constants.WHITENING_FLOOR))
    gp_fit = fit_ard_covariance(training.apply_transform(whitening), additive=False)
    gradients = gp_fit.compute_likelihood().compute_input_gradients()
    eigenvalues, eigenvectors = np.linalg.eigh(gradients.T @ gradients)
    scales = np.maximum(eigenvalues / (eigenvalues[-1] + 1e-300), 1e-8) ** constants.GRADIENT_METRIC_EXPONENT
    return Projection(whitening.matrix @ eigenvectors * scales)


def _fit_neighbor_metric(training: TrainingSet) -> Projection:
    """Whiten the mean covariance of each row's fuzzy nearest neighbors among rows with a similar target."""
    directions = _get_leading_axes(training, len(training))[0]
    sample = training[sample_systematically(len(training), constants.MAX_NEIGHBOR_ROWS)]
    X, y, k = sample.vicinities.centres @ directions, sample.target.values, constants.NEIGHBOR_COUNT
    squared_distances, y_distances = cdist(X, X, "sqeuclidean"), np.abs(y[:, None] - y)
    rank = min(max(constants.MIN_SIMILAR_TARGETS, len(X) // constants.SIMILAR_TARGET_DIVISOR), len(X) - 1)
    y_radii = np.partition(y_distances, rank, axis=1)[:, [rank]] if sample.target.task == "regression" else 0
    squared_distances[(y_distances > y_radii) | (squared_distances < 1e-12)] = np.inf
    neighbors = np.argpartition(squared_distances, min(k, len(X)) - 1, axis=1)[:, :k]
    memberships = 1 / np.take_along_axis(squared_distances, neighbors, axis=1)
    memberships *= sample.loss_weights[:, None] / (memberships.sum(axis=1, keepdims=True) + 1e-300)
    offsets = ((X[:, None] - X[neighbors]) * np.sqrt(memberships)[:, :, None]).reshape(-1, X.shape[1])
    variances, axes = np.linalg.eigh(offsets.T @ offsets / len(X))
    floor = constants.NEIGHBOR_COVARIANCE_FLOOR * variances.mean() or 1.0
    return Projection(directions @ axes / np.sqrt(np.maximum(variances, 0.0) + floor))


# The names are the public values of "relevance" in `selected_`.
CORRELATION_METRIC = MetricLearner("correlation", _fit_correlation_metric)
ARD_METRIC = MetricLearner("evidence", _fit_ard_metric)
GRADIENT_METRIC = MetricLearner("gradients", _fit_gradient_metric)
NEIGHBOR_METRIC = MetricLearner("neighbours", _fit_neighbor_metric)
