"""Weighted PCA, and ridge regression in its basis with exact leave-one-out residuals at every penalty."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.special import softmax

from vrmfuzzy.targets import get_class_pairs

_MIN_VARIANCE_RATIO = 1e-13  # An axis with less of the total variance is rounding error.
_RESIDUALS_PER_BATCH = 1_000_000  # 8 MB of float64


@dataclass(frozen=True)
class PrincipalAxes:
    """The principal axes of weighted rows, by decreasing variance.

    Attributes
    ----------
    mean : ndarray of shape (n_features,)
        The weighted mean.
    directions : ndarray of shape (n_features, n_axes)
        Orthonormal columns.
    variances : ndarray of shape (n_axes,)
        The variance along each axis.
    """

    mean: ndarray
    directions: ndarray
    variances: ndarray

    @classmethod
    def fit(cls, X: ndarray, weights: ndarray) -> PrincipalAxes:
        """Decompose the covariance or the Gram matrix of `X`, whichever is smaller. `weights` sum to 1."""
        mean = weights @ X
        centered, is_wide = (X - mean) * np.sqrt(weights)[:, None], X.shape[1] > len(X)
        variances, vectors = np.linalg.eigh(centered @ centered.T if is_wide else centered.T @ centered)
        kept = np.flatnonzero(variances > _MIN_VARIANCE_RATIO * max(variances.sum(), 1e-100))[::-1]
        variances, vectors = variances[kept], vectors[:, kept]
        return cls(mean, centered.T @ vectors / np.sqrt(variances) if is_wide else vectors, variances)


class SpectralRidge:
    """Ridge regression that minimizes the weighted mean squared error + penalty * |coefficients|^2.

    Parameters
    ----------
    axes : PrincipalAxes
        The principal axes of `X` under `weights`.
    X : ndarray of shape (n_samples, n_features)
        The inputs.
    outputs : ndarray of shape (n_samples, n_outputs)
        The regression target, or encoded class labels.
    weights : ndarray of shape (n_samples,)
        Row weights that sum to 1.
    """

    def __init__(self, axes: PrincipalAxes, X: ndarray, outputs: ndarray, weights: ndarray) -> None:
        self.axes, self.weights, self.output_mean = axes, weights, weights @ outputs
        self.centered_outputs = outputs - self.output_mean
        self.projections = (X - axes.mean) @ axes.directions
        self.cross_covariance = (self.projections.T * weights) @ self.centered_outputs
        self.weighted_squares = self.projections**2 * weights[:, None]

    def compute_coefficients(self, penalty: float) -> tuple[ndarray, ndarray]:
        """Return the coefficients, shape (n_features, n_outputs), and the intercepts."""
        coef = self.axes.directions @ (self.cross_covariance / (self.axes.variances + penalty)[:, None])
        return coef, self.output_mean - self.axes.mean @ coef

    def compute_loo_residuals(self, penalties: ndarray) -> ndarray:
        """Return the outputs minus their leave-one-out fits, shape (n_penalties, n_samples, n_outputs)."""
        inverses = 1 / (self.axes.variances + penalties[:, None])
        residuals = self.centered_outputs - self.projections @ (inverses[:, :, None] * self.cross_covariance)
        leverages = self.weights + inverses @ self.weighted_squares.T
        return residuals / np.maximum(1 - leverages, 1e-12)[:, :, None]

    def select_penalty(self, penalties: ndarray) -> float:
        """Return a geometric mean of `penalties`, weighted toward a low leave-one-out error.

        The error is flat around its minimum, so this mean is more stable than the minimizer.
        """
        batch_count = 1 + len(penalties) * self.centered_outputs.size // _RESIDUALS_PER_BATCH
        batches = np.array_split(penalties, min(len(penalties), batch_count))
        losses = [(self.compute_loo_residuals(batch) ** 2).sum(axis=2) @ self.weights for batch in batches]
        logits = -len(self.weights) * np.log(np.concatenate(losses) + 1e-300)
        return float(np.exp(softmax(logits) @ np.log(penalties)))

    def compute_discriminants(self, penalty: float, y: ndarray) -> tuple[ndarray, ndarray, ndarray]:
        """Fit penalized linear discriminant analysis, where the outputs encode the class indices `y`.

        The discriminants of the fitted outputs equal those of the features (Hastie, Buja and Tibshirani,
        1995). Unlike regression on indicators, they do not mask a class that lies between others.

        Returns
        -------
        coefficients : ndarray of shape (n_features, n_classes)
            The coefficients of each class's discriminant.
        intercepts : ndarray of shape (n_classes,)
            Their intercepts.
        margins : ndarray of shape (n_pairs,)
            The absolute difference of each pair's discriminants at either class mean.
        """
        axis_coef = self.cross_covariance / (self.axes.variances + penalty)[:, None]
        fitted, class_count = self.projections @ axis_coef, max(self.centered_outputs.shape[1], 2)
        memberships = np.eye(class_count)[y].T * self.weights
        means = memberships @ fitted / np.maximum(memberships.sum(axis=1, keepdims=True), 1e-300)
        centered = fitted - means[y]
        scatter = (centered.T * self.weights) @ centered + penalty * axis_coef.T @ axis_coef
        # Class indicators have a constant sum, so the scatter matrix is singular without jitter.
        scatter += (1e-9 * scatter.trace() + 1e-30) * np.eye(len(scatter))
        output_coef = np.linalg.solve(scatter, means.T)
        products, (first, second) = means @ output_coef, get_class_pairs(class_count).T
        coef, half_norms = self.axes.directions @ axis_coef @ output_coef, products.diagonal() / 2
        margins = np.maximum(half_norms[first] + half_norms[second] - products[first, second], 0.0)
        return coef, -self.axes.mean @ coef - half_norms, margins
