"""Ridge regression and penalized discriminant analysis (Hastie, Buja and Tibshirani, 1995) as a learner.

Unlike the kernel methods, both extrapolate a trend beyond the training range.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.learners.protocol import ParameterValue, View
from vrmfuzzy.ensemble.learners.training_set import TrainingSet, downweight_uncertain_rows, to_pairwise_scores
from vrmfuzzy.solvers.ridge import PrincipalAxes, SpectralRidge
from vrmfuzzy.vicinities import Vicinities


def fit_principal_axes(training: TrainingSet) -> tuple[TrainingSet, PrincipalAxes]:
    """Return a subsample whose loss weights sum to 1, and its principal axes."""
    is_wide = training.vicinities.centres.shape[1] > constants.MAX_PRINCIPAL_AXES
    max_rows = constants.MAX_PRINCIPAL_AXES if is_wide else constants.MAX_LINEAR_ROWS
    indices = sample_systematically(len(training), max_rows)
    weights = downweight_uncertain_rows(training)[indices]
    sample = TrainingSet(training.vicinities[indices], training.target[indices], weights / weights.sum())
    return sample, PrincipalAxes.fit(sample.vicinities.centres, sample.loss_weights)


def tune_ridge(training: TrainingSet) -> tuple[SpectralRidge, float]:
    """Return the ridge regression on the principal axes, and its penalty by leave-one-out error."""
    sample, axes = training.compute_cached(fit_principal_axes)
    ridge = SpectralRidge(axes, sample.vicinities.centres, sample.encode_target(), sample.loss_weights)
    return ridge, ridge.select_penalty(constants.RIDGE_PENALTIES * (axes.variances.sum() or 1.0))


def compute_loo_residuals(training: TrainingSet) -> tuple[ndarray, ndarray]:
    """Return the row indices of the subsample, and its leave-one-out residuals, shape (n_rows, n_outputs)."""
    ridge, penalty = tune_ridge(training)
    indices = sample_systematically(len(training), len(ridge.weights))
    return indices, ridge.compute_loo_residuals(np.array([penalty]))[0]


@dataclass(frozen=True)
class LinearPredictor:
    """A linear model. Its mean over a vicinity is its value at the center."""

    coefficients: ndarray
    intercepts: ndarray
    score_scales: ndarray  # The divisor of each pairwise score.

    def compute_scores(self, rows: Vicinities, n_jobs: int | None) -> ndarray:
        """Return the scores, shape (n_samples, n_outputs)."""
        return to_pairwise_scores(rows.centres @ self.coefficients + self.intercepts) / self.score_scales


@dataclass(frozen=True)
class _LinearPath:
    """Linear models whose `coefficients` and `intercepts` have a leading axis of path steps."""

    coefficients: ndarray
    intercepts: ndarray
    score_scales: ndarray

    def compute_scores(self, rows: Vicinities) -> ndarray:
        outputs = rows.centres @ self.coefficients + self.intercepts[:, None]
        return to_pairwise_scores(outputs) / self.score_scales

    def build_predictor(self, step_weights: ndarray) -> LinearPredictor:
        coefficients = np.tensordot(step_weights, self.coefficients, 1)
        return LinearPredictor(coefficients, step_weights @ self.intercepts, self.score_scales)


@dataclass(frozen=True)
class LinearCandidate:
    """A linear model whose path steps are multiples of the penalty that leave-one-out selects."""

    view: View
    learner_name = "linear"
    step_count = len(constants.RIDGE_PENALTY_MULTIPLIERS)

    def fit(self, training: TrainingSet, steps: slice, n_jobs: int | None) -> _LinearPath:
        """Fit a ridge regression, or linear discriminants, at each of the `steps`."""
        ridge, loo_penalty = tune_ridge(training)
        penalties = loo_penalty * np.array(constants.RIDGE_PENALTY_MULTIPLIERS[steps])
        if training.target.task == "regression":
            coefs, intercepts = map(np.array, zip(*map(ridge.compute_coefficients, penalties), strict=True))
            return _LinearPath(coefs, intercepts, np.ones(1))
        classes = training.compute_cached(fit_principal_axes)[0].target.values
        fits = [ridge.compute_discriminants(penalty, classes) for penalty in (loo_penalty, *penalties)]
        coefs, intercepts, margins = map(np.array, zip(*fits, strict=True))
        # Each pair scores +1 and -1 at its class means: exactly at `loo_penalty`, and in the median over the
        # pairs at the other penalties.
        pair_scales = margins[0] + 1e-30
        step_scales = np.median(margins[1:] / pair_scales, axis=1, keepdims=True) + 1e-30
        return _LinearPath(coefs[1:] / step_scales[:, None], intercepts[1:] / step_scales, pair_scales)

    def get_hyperparameters(self, step: int) -> dict[str, ParameterValue]:
        """Return the kernel name, for `selected_`."""
        return {"kernel": "linear"}
