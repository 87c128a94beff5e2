"""Gaussian process regression as a learner (Rasmussen and Williams, 2006).

Classification is least-squares regression on class indicators.
"""

from dataclasses import dataclass

from numpy import ndarray

from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.learners.protocol import ParameterValue, View
from vrmfuzzy.ensemble.learners.training_set import TrainingSet, to_pairwise_scores
from vrmfuzzy.gaussian_process.marginal_likelihood import HyperparameterFit, fit_hyperparameters
from vrmfuzzy.gaussian_process.posterior import GPPosteriorMean
from vrmfuzzy.vicinities import Vicinities


def fit_ard_covariance(training: TrainingSet, additive: bool = True) -> HyperparameterFit:
    """Fit a covariance with one length scale per feature (automatic relevance determination, ARD)."""
    Y, task = training.encode_standardized_target(), training.target.task
    prior_std, n_steps = constants.ARD_PRIOR_STD[task], constants.ARD_STEP_COUNT[task]
    return fit_hyperparameters(training.vicinities, Y, training.loss_weights, prior_std, n_steps, additive)


def _fit_isotropic_covariance(training: TrainingSet) -> HyperparameterFit:
    """Fit a covariance with one length scale, which is ARD with a prior standard deviation of 0."""
    Y, n_steps = training.encode_standardized_target(), constants.ISOTROPIC_STEP_COUNT
    return fit_hyperparameters(training.vicinities, Y, training.loss_weights, 0.0, n_steps)


@dataclass(frozen=True)
class GPPredictor:
    """The posterior mean of a Gaussian process, on the common score scale."""

    mean: GPPosteriorMean

    def compute_scores(self, rows: Vicinities, n_jobs: int | None) -> ndarray:
        """Return the scores, shape (n_samples, n_outputs)."""
        return to_pairwise_scores(self.mean(rows, n_jobs))


@dataclass(frozen=True)
class _GPPath:
    """A regularization path with a single step."""

    mean: GPPosteriorMean

    def compute_scores(self, rows: Vicinities) -> ndarray:
        return to_pairwise_scores(self.mean(rows, 1))[None]

    def build_predictor(self, step_weights: ndarray) -> GPPredictor:
        return GPPredictor(self.mean.scale_output(step_weights[0]))


@dataclass(frozen=True)
class GPCandidate:
    """A Gaussian process whose hyperparameters are fitted by marginal likelihood."""

    view: View
    learner_name = "process"  # The public value of "learner" in `selected_`.
    step_count = 1

    def fit(self, training: TrainingSet, steps: slice, n_jobs: int | None) -> _GPPath:
        """Fit the posterior mean. The covariance is isotropic if the view has a learned metric."""
        fit_covariance = _fit_isotropic_covariance if self.view.metric_learner else fit_ard_covariance
        covariance, Y = training.compute_cached(fit_covariance).covariance, training.encode_target()
        return _GPPath(GPPosteriorMean.fit(covariance, training.vicinities, Y, training.loss_weights))

    def get_hyperparameters(self, step: int) -> dict[str, ParameterValue]:
        """Return the kernel name, for `selected_`."""
        return {"kernel": "matern"}
