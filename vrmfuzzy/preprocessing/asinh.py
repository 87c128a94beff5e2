"""The inverse hyperbolic sine transform (Burbidge, Magee and Robb, 1988), which reduces skewness.

asinh(x / scale) is linear for |x| below `scale` and logarithmic above it. Unlike the logarithm, it accepts
zero and negative values. Throughout this module, a `scale` of 0 selects the identity, and an array `scale`
has one entry per column.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy.vicinities import Vicinities

_MIN_DISTINCT_VALUES = 5  # with fewer, a column is a code or an indicator, and has no tails
_CANDIDATE_SCALES = (3, 1, 0.3, 0.1)  # in standard deviations, from nearly linear to nearly logarithmic
_IQR_MULTIPLIER = 1.1  # keeps the symmetric candidate linear over about the middle half of the values


def apply_asinh(values: ndarray, scale: ndarray | float) -> ndarray:
    """Return asinh(`values` / `scale`)."""
    if not np.count_nonzero(scale):
        return values
    return np.where(scale > 0, np.arcsinh(values / np.where(scale > 0, scale, 1.0)), values)


def compute_asinh_derivative(values: ndarray, scale: ndarray | float) -> ndarray:
    """Return the derivative of `apply_asinh` at `values`."""
    if not np.count_nonzero(scale):
        return np.ones_like(values, float)
    return 1 / np.where(scale > 0, np.hypot(values, scale), 1.0)


def invert_asinh(
    values: ndarray, scale: ndarray | float, linear_threshold: ndarray | float | None = None
) -> ndarray:
    """Invert `apply_asinh`. Where |`values`| exceeds `linear_threshold`, follow the tangent of sinh."""
    if not np.count_nonzero(scale):
        return values
    if linear_threshold is None:
        return np.where(scale > 0, scale * np.sinh(values), values)
    clipped = np.clip(values, -linear_threshold, linear_threshold)
    return np.where(scale > 0, scale * (np.sinh(clipped) + np.cosh(clipped) * (values - clipped)), values)


@dataclass(frozen=True)
class AsinhTransform:
    """The feature transform asinh((x - origin) / scale).

    Attributes
    ----------
    origin, scale : ndarray of shape (n_features,)
        Both are 0 for a column that is left unchanged.
    """

    origin: ndarray
    scale: ndarray

    @classmethod
    def fit(cls, X: ndarray) -> AsinhTransform:
        """For each column of the standardized `X`, choose the candidate of highest Gaussian likelihood."""
        n, d = X.shape
        X_sorted = np.sort(X, axis=0)
        is_continuous = (np.diff(X_sorted, axis=0) > 0).sum(axis=0) >= _MIN_DISTINCT_VALUES - 1
        skew_sign = np.where(((X - X.mean(axis=0)) ** 3).sum(axis=0) >= 0, 1.0, -1.0)
        short_tail = np.where(skew_sign > 0, X_sorted[0], X_sorted[-1])
        iqr = X_sorted[3 * n // 4] - X_sorted[n // 4]
        candidates = [(short_tail - skew_sign * scale / 2, np.full(d, scale)) for scale in _CANDIDATE_SCALES]
        # The symmetric candidate is for columns with two heavy tails.
        candidates.append((np.zeros(d), np.where(iqr > 0, _IQR_MULTIPLIER * iqr, 1.0)))
        best = cls(*np.zeros((2, d)))
        # A candidate must exceed the identity's mean log-likelihood by the AIC penalty for two parameters.
        best_likelihood = 2 / n - np.log(X.std(axis=0) + 1e-300)
        for origin, scale in candidates:
            log_jacobian = -np.log(np.hypot(scale, X - origin)).mean(axis=0)
            likelihood = log_jacobian - np.log(np.arcsinh((X - origin) / scale).std(axis=0) + 1e-300)
            is_better = is_continuous & (likelihood > best_likelihood)
            best.origin[is_better], best.scale[is_better] = origin[is_better], scale[is_better]
            best_likelihood[is_better] = likelihood[is_better]
        return best

    def __call__(self, rows: Vicinities) -> Vicinities:
        """Transform the centers. A radius becomes half the width of the transformed center ± radius."""
        if not self.scale.any():
            return rows
        offsets = rows.centres - self.origin
        centers = apply_asinh(offsets, self.scale)
        if not rows.radii.any():
            return Vicinities.from_points(centers)
        widths = apply_asinh(offsets + rows.radii, self.scale) - apply_asinh(offsets - rows.radii, self.scale)
        return Vicinities(centers, np.where(self.scale > 0, widths / 2, rows.radii))
