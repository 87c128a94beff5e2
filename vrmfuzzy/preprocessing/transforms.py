"""Feature transforms. Each maps vicinities to vicinities, so that uncertainty propagates with the values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.statistics import compute_mean_and_std, replace_zero_with_inf, round_to_float32
from vrmfuzzy.vicinities import Vicinities

Transform = Callable[[Vicinities], Vicinities]

# A trend extrapolates linearly for this multiple of the training range. Beyond it, values are compressed.
_LINEAR_MARGIN = 2


@dataclass(frozen=True)
class TransformChain:
    """A composition of transforms."""

    steps: tuple[Transform, ...]

    def __call__(self, rows: Vicinities) -> Vicinities:
        """Apply the steps in order."""
        for step in self.steps:
            rows = step(rows)
        return rows


@dataclass(frozen=True)
class Scaler:
    """The transform (x - shift) / scale. Both arrays have shape (n_features,)."""

    shift: ndarray
    scale: ndarray

    @classmethod
    def fit(cls, X: ndarray, weights: ndarray) -> Scaler:
        """Standardize to weighted mean 0 and variance 1. A constant column is mapped to 0."""
        mean, std = compute_mean_and_std(X, weights)
        return cls(mean, replace_zero_with_inf(std))

    def __call__(self, rows: Vicinities) -> Vicinities:
        """Shift and scale the centers, and scale the radii."""
        if not self.shift.any() and (self.scale == 1).all():
            return rows
        X = (rows.centres - self.shift) / self.scale
        return Vicinities(X, rows.radii / self.scale) if rows.radii.any() else Vicinities.from_points(X)


@dataclass(frozen=True)
class ColumnPermutation:
    """A reordering of the features: output column j is input column `order[j]`."""

    order: ndarray

    def __call__(self, rows: Vicinities) -> Vicinities:
        """Reorder the centers, and the radii if they are per feature."""
        radii = rows.radii if rows.radii.shape[1] == 1 else rows.radii.take(self.order, axis=1)
        return Vicinities(rows.centres.take(self.order, axis=1), radii)


@dataclass(frozen=True)
class MantissaRounding:
    """Rounding to float32 precision, which removes the last digits that depend on the input's units."""

    def __call__(self, rows: Vicinities) -> Vicinities:
        """Round the centers and the radii. Their dtype stays float64."""
        return Vicinities(round_to_float32(rows.centres), round_to_float32(rows.radii))


@dataclass(frozen=True)
class SoftClip:
    """The identity between `low` and `high`, with logarithmic growth outside, in units of `scale`."""

    low: ndarray
    high: ndarray
    scale: ndarray

    @classmethod
    def fit(cls, X: ndarray) -> SoftClip:
        """Set the bounds `_LINEAR_MARGIN` ranges beyond each column's minimum and maximum."""
        low, high = X.min(axis=0), X.max(axis=0)
        ranges = np.where(high > low, high - low, 1.0)
        return cls(low - _LINEAR_MARGIN * ranges, high + _LINEAR_MARGIN * ranges, ranges)

    def __call__(self, rows: Vicinities) -> Vicinities:
        """Transform the centers, and multiply the radii by the derivative."""
        if not ((rows.centres < self.low) | (rows.centres > self.high)).any():
            return rows
        clipped = np.clip(rows.centres, self.low, self.high)
        excess = (rows.centres - clipped) / self.scale
        X = clipped + self.scale * np.sign(excess) * np.log1p(np.abs(excess))
        return Vicinities(X, rows.radii / (1 + np.abs(excess)) if rows.radii.any() else rows.radii)


@dataclass(frozen=True)
class FeatureWeighting:
    """A diagonal metric: each feature is multiplied by its entry in `factors`."""

    factors: ndarray

    def __call__(self, rows: Vicinities) -> Vicinities:
        """Scale the centers and the radii."""
        X = rows.centres * self.factors
        return Vicinities(X, rows.radii * self.factors) if rows.radii.any() else Vicinities.from_points(X)

    @property
    def importance(self) -> ndarray:
        """The weight of each input feature in a squared distance."""
        return self.factors**2


@dataclass(frozen=True)
class Projection:
    """A linear metric: x is mapped to x @ `matrix`, of shape (n_features, n_components)."""

    matrix: ndarray

    def __call__(self, rows: Vicinities) -> Vicinities:
        """Project the centers. Each vicinity keeps its marginal variances, and drops its covariances."""
        X = rows.centres @ self.matrix
        if not rows.radii.any():
            return Vicinities.from_points(X)
        return Vicinities(X, np.sqrt(np.broadcast_to(rows.radii**2, rows.centres.shape) @ self.matrix**2))

    @property
    def importance(self) -> ndarray:
        """The weight of each input feature in a squared distance."""
        return (self.matrix**2).sum(axis=1)


Metric = FeatureWeighting | Projection
