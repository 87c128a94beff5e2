"""The components of the predictive variance, and the model of its epistemic component.

The predictive variance is a weighted sum of the propagated input variance (`Ensemble.propagate_variance`),
the epistemic variance and, in regression, the noise variance (`NoiseModel`).
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy.ensemble import constants
from vrmfuzzy.gaussian_process.marginal_likelihood import HyperparameterFit
from vrmfuzzy.gaussian_process.posterior import GPPosteriorVariance
from vrmfuzzy.preprocessing.transforms import TransformChain
from vrmfuzzy.vicinities import Vicinities


@dataclass(frozen=True)
class VarianceComponents:
    """The row-specific inputs of the predictive variance, on the scale of the scores.

    Attributes
    ----------
    propagated : ndarray of shape (n_samples, n_outputs)
        The variance of the predictions over each row's input posterior.
    epistemic : ndarray of shape (n_samples,)
        The variance of the regression function in excess of its baseline, relative to the target's variance.
    features : ndarray of shape (n_samples, n_features)
        The standardized rows, on which the noise variance depends.
    interpolated_fraction : ndarray of shape (n_samples,) or float
        The fraction of the noise variance that `training_variance` replaces, near precisely measured rows.
    training_variance : float
        The variance of a new measurement at such a row.
    """

    propagated: ndarray
    epistemic: ndarray
    features: ndarray
    interpolated_fraction: ndarray | float = 0.0
    training_variance: float = 0.0


@dataclass(frozen=True)
class TrainingRange:
    """The bounding box of the standardized training rows.

    Attributes
    ----------
    bounds, trimmed_bounds : ndarray of shape (2, n_features)
        The minimum and maximum of each feature, with and without its outliers.
    importance : ndarray of shape (n_features,)
        The feature weights in the distance. The sum is 1.
    """

    bounds: ndarray
    trimmed_bounds: ndarray
    importance: ndarray

    @classmethod
    def fit(cls, X: ndarray, importance: ndarray) -> TrainingRange:
        """Compute the bounds of X, and trim each one that is an outlier."""
        X_sorted, n = np.sort(X, axis=0), len(X)
        n_trimmed = min(n // constants.ROWS_PER_TRIMMED_VALUE + 1, n // constants.MIN_ROWS_PER_TRIMMED_VALUE)
        bounds, trimmed = X_sorted[[0, -1]], X_sorted[[n_trimmed, -1 - n_trimmed]]
        widths = trimmed[1] - trimmed[0]
        is_outlier = (np.abs(bounds - trimmed) > constants.OUTLIER_RANGE_MULTIPLE * widths) & (widths > 0)
        return cls(bounds, np.where(is_outlier, trimmed, bounds), importance)

    def compute_squared_distance(self, X: ndarray) -> ndarray:
        """Return each row's weighted squared distance from the box, in standard deviations.

        An outlier inflates the standard deviation of its feature. Such a feature adds its distance from the
        trimmed bounds, in a standard deviation that is estimated from the trimmed range.
        """
        distances = np.abs(X - X.clip(*self.bounds))
        if (has_outlier := (self.trimmed_bounds != self.bounds).any(axis=0)).any():
            values, (low, high) = X[:, has_outlier], self.trimmed_bounds[:, has_outlier]
            excess = np.abs(values - values.clip(low, high)) * constants.STDS_PER_RANGE / (high - low)
            distances[:, has_outlier] += np.minimum(excess, constants.MAX_TRIMMED_DISTANCE)
        return distances**2 @ self.importance


@dataclass(frozen=True)
class EpistemicVariance:
    """The posterior variance of a Gaussian process in one view, plus a term for extrapolation.

    The out-of-fold residuals already reflect `baseline_variance`, so only the excess over it counts.
    """

    transform: TransformChain
    gp_variance: GPPosteriorVariance
    baseline_variance: float
    training_range: TrainingRange

    @classmethod
    def fit(
        cls, chain: TransformChain, gp_fit: HyperparameterFit, n_samples: int, training_range: TrainingRange
    ) -> EpistemicVariance:
        """Set the baseline to a high quantile of the leave-one-out variances.

        The Gaussian process uses a subset of a large table, and so overstates the variance of an ensemble
        that is fitted to all `n_samples` rows. The quantile rises with `n_samples` to compensate.
        """
        gp_variance = GPPosteriorVariance.fit(gp_fit)
        level = 1 - constants.HIGH_VARIANCE_FRACTION * len(gp_variance.inducing_points) / n_samples
        baseline = np.quantile(gp_variance.compute_loo_variances(gp_fit), level)
        return cls(chain, gp_variance, float(baseline), training_range)

    def __call__(self, rows: Vicinities) -> ndarray:
        """Return the epistemic variance at the centers of the standardized `rows`, shape (n_samples,)."""
        variances = self.gp_variance(self.transform(Vicinities.from_points(rows.centres)).centres)
        excess = np.maximum(variances - self.baseline_variance, 0.0)
        squared_distances = self.training_range.compute_squared_distance(rows.centres)
        return excess + constants.EXTRAPOLATION_VARIANCE * squared_distances


@dataclass(frozen=True)
class LegacyEpistemicVariance:
    """The epistemic variance of a model file of format 1, which stores no Gaussian process."""

    training_range: TrainingRange

    def __call__(self, rows: Vicinities) -> ndarray:
        """Return the importance-weighted squared radii, plus the squared distance from the training range."""
        input_variances = (rows.radii**2 * self.training_range.importance).sum(axis=1)
        return input_variances + self.training_range.compute_squared_distance(rows.centres)
