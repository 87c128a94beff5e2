"""The covariance function: Matern-3/2 with automatic relevance determination (ARD), plus finite features.

With z = inverse_length_scales * x and D = |z - z'|, the covariance is an amplitude times

    1 + linear_variance z.z' + additive_variance phi(x).phi(x') + (1 + D) exp(-D)

plus noise whose variance is inversely proportional to a row's weight. phi is a `TanhBasis`, with each
feature scaled as in z. docs/method.md explains how each term is averaged over vicinities.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy.kernels.kernel import Kernel
from vrmfuzzy.vicinities import Vicinities

MATERN = Kernel("matern", "soft", 1.0)
JITTER = 1e-10  # Relative to the diagonal. It exceeds rounding error, so Cholesky factorizations succeed.
_KNOT_QUANTILES = (np.arange(5) + 0.5) / 5  # The midpoints of the quintiles.
_TANH_SLOPE = 1.5  # Per standard deviation, so that neighboring basis functions overlap.
_MAX_ADDITIVE_FEATURES = 100  # With more features than this or than rows, the additive term is omitted.
_MAX_NOISE_FACTOR = 1e6  # A row with this much noise is effectively ignored.


@dataclass(frozen=True)
class TanhBasis:
    """An additive basis: tanh functions centered at quantiles of each standardized feature.

    Attributes
    ----------
    knots : ndarray of shape (n_knots, n_features)
        The centers. n_knots is 0 if the covariance has no additive term.
    scale : ndarray of shape (n_features,)
        The divisor that gives each feature's basis functions a total variance of 1.
    """

    knots: ndarray
    scale: ndarray

    @classmethod
    def fit(cls, rows: Vicinities, is_enabled: bool) -> TanhBasis:
        """Fit the basis to `rows`. It is empty if `is_enabled` is false or there are too many features."""
        n, d = rows.centres.shape
        if not is_enabled or d > min(n, _MAX_ADDITIVE_FEATURES):
            return cls(np.zeros((0, d)), np.ones(d))
        knots = np.sort(rows.centres, axis=0)[(_KNOT_QUANTILES * n).astype(np.intp)]
        variance = cls(knots, np.ones(d))(rows).var(axis=0).sum(axis=0)
        return cls(knots, np.where(variance > 1e-12, np.sqrt(variance), np.inf))

    def __call__(self, rows: Vicinities) -> ndarray:
        """Evaluate the basis, shape (n_rows, n_knots, n_features).

        The mean of a tanh over a vicinity is very nearly a tanh with a smaller slope.
        """
        slope = _TANH_SLOPE / np.sqrt(1 + np.pi / 2 * (_TANH_SLOPE * rows.radii) ** 2)
        return np.tanh((rows.centres[:, None] - self.knots) * slope[:, None]) / self.scale


@dataclass(frozen=True)
class EmbeddedRows:
    """Rows transformed for the covariance function.

    Attributes
    ----------
    scaled : Vicinities
        The centers z. A row's single squared radius is the sum of the variances of its coordinates.
    features : ndarray of shape (n_rows, n_basis_functions)
        The features whose dot product is the sum of the constant, linear and additive terms.
    """

    scaled: Vicinities
    features: ndarray

    def compute_covariance(self, other: EmbeddedRows) -> ndarray:
        """Return the covariance between these rows and `other`, shape (n_rows, n_other_rows)."""
        return MATERN(self.scaled, other.scaled) + self.features @ other.features.T


@dataclass(frozen=True)
class Covariance:
    """The hyperparameters of the covariance function. Variances are relative to the amplitude."""

    inverse_length_scales: ndarray
    linear_variance: float
    additive_variance: float
    noise_variance: float
    tanh_basis: TanhBasis

    def embed_rows(self, rows: Vicinities) -> EmbeddedRows:
        """Scale `rows` by the inverse length scales, and compute their finite features."""
        n, scales = len(rows), self.inverse_length_scales
        Z, radii = rows.centres * scales, np.zeros((n, 1))
        if rows.radii.any():
            radii = np.linalg.norm(rows.radii * scales, axis=1, keepdims=True)
        additive = (self.tanh_basis(rows) * (self.additive_variance**0.5 * scales)).reshape(n, -1)
        features = np.hstack([np.ones((n, 1)), self.linear_variance**0.5 * Z, additive])
        return EmbeddedRows(Vicinities(Z, radii), features)

    def compute_diagonal(self, rows: EmbeddedRows) -> ndarray:
        """Return the prior variance of each row, with jitter.

        A row is one draw from its vicinity, so this exceeds the covariance of two independent draws, which
        `EmbeddedRows.compute_covariance` gives. The excess acts as noise.
        """
        squared_norms = np.einsum("rf,rf->r", rows.features, rows.features)
        return (1 + squared_norms + self.linear_variance * rows.scaled.radii[:, 0] ** 2) * (1 + JITTER)

    def compute_noise_variances(self, weights: ndarray) -> ndarray:
        """Return the noise variance of each training row, which is inversely proportional to `weights`."""
        return self.noise_variance * np.minimum(weights.mean() / weights, _MAX_NOISE_FACTOR)

    def compute_noisy_matrix(self, rows: EmbeddedRows, weights: ndarray) -> ndarray:
        """Return the covariance matrix of training `rows`, with their noise on the diagonal."""
        matrix = rows.compute_covariance(rows)
        np.fill_diagonal(matrix, self.compute_diagonal(rows) + self.compute_noise_variances(weights))
        return matrix
