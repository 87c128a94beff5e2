"""Losses of out-of-fold scores that are comparable across learners and views."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy import ndarray
from scipy.special import entr, expit

from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.learners.protocol import View
from vrmfuzzy.ensemble.taper import taper_near_best
from vrmfuzzy.ensemble.target_model import MIN_LOSS, TargetModel
from vrmfuzzy.targets import ClassificationTarget, get_class_pairs


class Scorer(Protocol):
    """A loss function. `rows` are indices into the tuning sample, and `scores` belong to those rows."""

    def compute_path_losses(self, scores: ndarray, rows: ndarray, view: View) -> ndarray:
        """Return the loss of each path step, for `scores` of shape (n_steps, n_rows, n_outputs)."""

    def compute_calibrated_loss(self, scores: ndarray, rows: ndarray, view: View) -> tuple[float, float]:
        """Return a loss that is comparable across learners, and the factor that calibrates `scores`."""

    def compute_loss_tolerance(self, rows: ndarray) -> float:
        """Return the absolute amount that sampling noise can add to a loss near 0."""


@dataclass(frozen=True)
class ClassificationScorer:
    """Losses of the one-vs-one margins of each row against every other class."""

    target: ClassificationTarget
    loss_weights: ndarray

    def _compute_margins(self, scores: ndarray, rows: ndarray) -> tuple[ndarray, ndarray]:
        """Return the margins of all (row, other class) pairs on the last axis, and weights that sum to 1."""
        classes = self.target.values[rows, None]
        first, second = get_class_pairs(len(self.target.labels)).T
        signs = (classes == first) * 1.0 - (classes == second)
        indices, pairs = signs.nonzero()
        weights = self.loss_weights[rows][indices]
        return scores[..., indices, pairs] * signs[indices, pairs], weights / weights.sum()

    def compute_path_losses(self, scores: ndarray, rows: ndarray, view: View) -> ndarray:
        """Return a smoothed error rate for each step. The zero-one loss is too coarse on few rows."""
        margins, weights = self._compute_margins(scores, rows)
        return expit(-constants.SMOOTH_LOSS_SLOPE * margins) ** 2 @ weights + MIN_LOSS

    def compute_calibrated_loss(self, scores: ndarray, rows: ndarray, view: View) -> tuple[float, float]:
        """Return the log loss at the best slope and the score factor, since learners differ in scale."""
        margins, weights = self._compute_margins(scores, rows)
        slopes = constants.LOG_LOSS_SLOPES / (np.sqrt(margins**2 @ weights) + 1e-9)
        log_odds = slopes[:, None] * margins
        # Label smoothing as in Platt (1999) keeps the best slope finite.
        smoothing = 1 / (len(rows) / len(self.target.labels) + 2)
        losses = (np.logaddexp(0, -log_odds) + smoothing * log_odds) @ weights
        # Even a perfect learner incurs the entropy of the smoothed labels, which would hide its advantage.
        floor = constants.SUBTRACTED_ENTROPY_FRACTION * (entr(smoothing) + entr(1 - smoothing))
        slope = np.average(slopes, weights=taper_near_best(losses))
        return float(losses.min() - floor), float(slope) / constants.UNIT_SCORE_LOG_ODDS

    def compute_loss_tolerance(self, rows: ndarray) -> float:
        """Return the loss of one misclassified row."""
        return 1 / len(rows)


@dataclass(frozen=True)
class RegressionScorer:
    """The deviance of the conditional means that the scores imply, whichever link a view predicts on."""

    y: ndarray  # In the original units.
    loss_weights: ndarray
    target_model: TargetModel

    def compute_path_losses(self, scores: ndarray, rows: ndarray, view: View) -> ndarray:
        """Return the mean deviance of each step."""
        model, y, weights = self.target_model, self.y[rows], self.loss_weights[rows]
        steps = scores[..., 0].astype(np.float64)
        means = [model.fit_mean_function(view.has_log_target, step, y, weights)(step) for step in steps]
        return model.compute_loss(y, np.array(means), weights)

    def compute_calibrated_loss(self, scores: ndarray, rows: ndarray, view: View) -> tuple[float, float]:
        """Return the mean deviance and a factor of 1, since regression scores need no calibration."""
        return float(self.compute_path_losses(scores[None], rows, view)[0]), 1.0

    def compute_loss_tolerance(self, rows: ndarray) -> float:
        """Return 0, since the sampling noise of a deviance is proportional to it."""
        return 0.0
