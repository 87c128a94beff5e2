"""Class probabilities by Platt scaling (Platt, 1999) and pairwise coupling (Price et al., 1995)."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.optimize import minimize
from scipy.special import log_softmax

from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.calibration.out_of_fold import OutOfFoldPredictions
from vrmfuzzy.ensemble.calibration.variance import VarianceComponents
from vrmfuzzy.targets import ClassificationTarget, get_class_pairs

_MAX_LOG_ODDS = 200  # Keeps exp finite.


@dataclass(frozen=True)
class PlattCalibrator:
    """The map from one-vs-one scores to class probabilities.

    The log odds of a class pair are `slope` times its score, moderated by its predictive variance, plus the
    difference of its two `biases`.

    Attributes
    ----------
    labels : ndarray of shape (n_classes,)
        The class labels.
    slope : float
        The log odds per unit score, at zero variance.
    biases : ndarray of shape (n_classes,)
        The intercept of each class, in log odds.
    coupling_exponent : float
        The exponent of the coupled probabilities, which corrects for the dependence between pairs.
    propagated_weight : float
        The weight of the propagated input variance.
    score_variance : float
        The variance of the out-of-fold scores, which is the score variance at an epistemic variance of 1.
    """

    labels: ndarray
    slope: float
    biases: ndarray
    coupling_exponent: float
    propagated_weight: float
    score_variance: float

    @classmethod
    def fit(cls, oof: OutOfFoldPredictions, y: ClassificationTarget, weights: ndarray) -> PlattCalibrator:
        """Minimize the penalized out-of-fold log loss. `y` and `weights` have all rows.

        The learners were fitted to balanced classes, so the biases are a fitted multiple of the log class
        totals.
        """
        n_classes, log_totals = len(y.labels), np.log(y.count_classes(weights) + 1)
        # Label smoothing keeps the slope finite when every row is classified correctly.
        smoothing = 1 / (len(oof.row_indices) + 2)
        one_hot = np.eye(n_classes, dtype=bool)[y.values[oof.row_indices]]
        soft_labels = np.where(one_hot, 1 - smoothing, smoothing / (n_classes - 1)) * oof.weights[:, None]
        score_variance = float(oof.predictions.var(axis=0).mean())
        # The parameters that cannot affect the loss stay at their prior mean.
        is_free = np.array([True, True, n_classes > 2, oof.variances.propagated.any()])
        theta = constants.PLATT_PRIOR_MEAN.copy()

        def build_calibrator() -> PlattCalibrator:
            slope, exponent, propagated = map(float, np.exp(theta[[0, 2, 3]]))
            return cls(y.labels, slope, theta[1] * log_totals, exponent, propagated, score_variance)

        def compute_loss(free_values: ndarray) -> float:
            theta[is_free] = free_values
            penalty = constants.PLATT_PRIOR_PRECISION @ (theta - constants.PLATT_PRIOR_MEAN) ** 2
            log_proba = build_calibrator().predict_log_proba(oof.predictions, oof.variances)
            return penalty - np.vdot(soft_labels, log_proba)

        bounds, options = constants.PLATT_BOUNDS[is_free], {"ftol": constants.PLATT_FTOL}
        result = minimize(compute_loss, theta[is_free], bounds=bounds, method="L-BFGS-B", options=options)
        theta[is_free] = result.x
        return build_calibrator()

    def predict_log_proba(self, scores: ndarray, variances: VarianceComponents) -> ndarray:
        """Return log probabilities, shape (n_samples, n_classes), for `scores` (n_samples, n_pairs)."""
        n_classes = len(self.biases)
        first, second = get_class_pairs(n_classes).T
        variance = self.score_variance * variances.epistemic[:, None]
        if variances.propagated.any():
            variance = variance + self.propagated_weight * variances.propagated
        # MacKay's (1992) approximation of the mean of a sigmoid over a normal distribution.
        slopes = self.slope / np.sqrt(1 + np.pi / 8 * self.slope**2 * variance)
        log_odds = slopes * scores + self.biases[first] - self.biases[second]
        odds = np.exp(log_odds.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS))
        odds_against = np.zeros((len(scores), n_classes, n_classes))
        odds_against[:, second, first], odds_against[:, first, second] = odds, 1 / odds
        return log_softmax(-self.coupling_exponent * np.log1p(odds_against.sum(axis=2)), axis=1)
