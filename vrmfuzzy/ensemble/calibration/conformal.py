"""Normalized conformal prediction (Papadopoulos, Gammerman and Vovk, 2008) on out-of-fold residuals.

Each residual is divided by its row's predictive standard deviation. A bound of an interval is a quantile of
these normalized residuals, times the predictive standard deviation of the new row.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.special import stdtrit

from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.calibration.noise import NoiseModel, fit_noise_model
from vrmfuzzy.ensemble.calibration.out_of_fold import OutOfFoldPredictions
from vrmfuzzy.ensemble.calibration.variance import VarianceComponents
from vrmfuzzy.exceptions import emit_warning
from vrmfuzzy.preprocessing.target_transform import TargetTransform


@dataclass(frozen=True)
class ConformalCalibrator:
    """Prediction intervals and predictive standard deviations for regression.

    Attributes
    ----------
    target_transform : TargetTransform
        The scale of the residuals and variances.
    noise_model : NoiseModel
        The noise variance and the weight of the propagated variance.
    epistemic_weight : float
        The weight of the epistemic variance.
    coverage_levels : ndarray of shape (n_held_out,)
        Ascending coverage levels.
    lower_quantiles, upper_quantiles : ndarray of shape (n_held_out,)
        The non-negative distance from the prediction to each bound at each level, in predictive standard
        deviations.
    """

    target_transform: TargetTransform
    noise_model: NoiseModel
    epistemic_weight: float
    coverage_levels: ndarray
    lower_quantiles: ndarray
    upper_quantiles: ndarray

    @classmethod
    def fit(
        cls, y: ndarray, transform: TargetTransform, oof: OutOfFoldPredictions, importance: ndarray
    ) -> ConformalCalibrator:
        """Fit the noise model and the quantiles. `y` has all rows, and `importance` ranks the features."""
        scores, weights, n = transform.transform(oof.predictions[:, 0]), oof.weights, len(oof.weights)
        residuals = transform.transform(y[oof.row_indices]) - scores
        noise_model, loo_variances = fit_noise_model(scores, residuals, oof.variances, weights, importance)
        z = residuals / np.sqrt(loo_variances)

        def compute_ecdf(values: ndarray) -> tuple[ndarray, ndarray]:
            """Return the probability that a new value is below each sorted value, and the sorted values."""
            order = values.argsort()
            return weights[order].cumsum() / weights.sum() * n / (n + 1), values[order]

        (levels, symmetric), signed_ecdf = compute_ecdf(np.abs(z)), compute_ecdf(z)
        one_sided = (sign * np.interp((1 + sign * levels) / 2, *signed_ecdf) for sign in (-1, 1))
        # The one-sided quantiles are shrunk toward the symmetric ones.
        skew_weight = n / (n + constants.SKEW_PRIOR_ROWS)
        lower, upper = (np.maximum(symmetric + skew_weight * (q - symmetric), 0.0) for q in one_sided)
        return cls(transform, noise_model, constants.EPISTEMIC_WEIGHT, levels, lower, upper)

    def predict_interval(self, y_pred: ndarray, variances: VarianceComponents, coverage: float) -> ndarray:
        """Return the lower and upper bounds at the nominal `coverage`, shape (n_samples, 2)."""
        if coverage > (levels := self.coverage_levels)[-1]:
            emit_warning(
                f"{len(levels):,} held-out rows support a coverage of {levels[-1]:.1%} at most. "
                "Beyond that, intervals assume that prediction errors follow a normal distribution.",
                category=UserWarning,
            )
        lower, upper = (self._get_quantile(q, coverage) for q in (self.lower_quantiles, self.upper_quantiles))
        return self._compute_bounds(y_pred, variances, np.array([-lower, upper]))

    def predict_std(self, y_pred: ndarray, variances: VarianceComponents) -> ndarray:
        """Return the half-width of the interval at the root mean square of the normalized residuals."""
        masses = np.diff(self.coverage_levels, prepend=0) + 1e-300
        rms = np.sqrt(np.average(self.lower_quantiles**2 + self.upper_quantiles**2, 0, masses) / 2)
        return np.diff(self._compute_bounds(y_pred, variances, np.array([-rms, rms])))[:, 0] / 2

    def _get_quantile(self, quantiles: ndarray, coverage: float) -> float:
        """Interpolate `quantiles` at `coverage`. Beyond the last level, extrapolate by Student's t."""
        quantile = np.interp(coverage, np.append(0.0, self.coverage_levels), np.append(0.0, quantiles))
        t_nominal, t_last = stdtrit(len(quantiles), (1 + np.array([coverage, self.coverage_levels[-1]])) / 2)
        return float(quantile * max(1.0, t_nominal / t_last))

    def _compute_bounds(self, y_pred: ndarray, variances: VarianceComponents, z_scores: ndarray) -> ndarray:
        """Return the target values at `z_scores` predictive standard deviations from each prediction."""
        scores = self.target_transform.transform(y_pred)
        epistemic = self.epistemic_weight * variances.epistemic
        stds = np.sqrt(self.noise_model.predict_variance(scores, variances) + epistemic)
        return self.target_transform.inverse_transform(scores[:, None] + np.outer(stds, z_scores))
