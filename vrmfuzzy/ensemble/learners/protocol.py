"""The interface between the search and a learner: candidates, regularization paths and predictors.

All learners score on a common scale, so that they can be averaged. Regression has one output, the target
standardized to mean 0 and variance 1. Classification has one output per pair of `get_class_pairs`, which is
about 1 for a typical row of the pair's first class and -1 for a typical row of its second class.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from numpy import ndarray

from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.learners.training_set import TrainingSet
from vrmfuzzy.preprocessing.transforms import Metric
from vrmfuzzy.vicinities import Vicinities

ParameterValue = float | bool | str | None


@dataclass(frozen=True)
class MetricLearner:
    """A method that learns a metric from standardized rows. It may use the target, so it runs per fold."""

    name: str
    fit: Callable[[TrainingSet], Metric]


@dataclass(frozen=True)
class View:
    """The preprocessing configuration of a candidate. Features are always standardized before the metric."""

    error_model: str
    is_unskewed: bool  # Whether an asinh transform compresses the long tails of the features.
    has_log_target: bool  # Whether the regression target is on a logarithmic scale.
    metric_learner: MetricLearner | None = None

    @property
    def base_view(self) -> View:
        """The same view without its metric."""
        return replace(self, metric_learner=None)

    @property
    def data_key(self) -> tuple[str, bool]:
        """The key of the training set from which this view derives."""
        return self.error_model, self.has_log_target

    @property
    def loss_multiplier(self) -> float:
        """The penalty on the losses in this view, so that a risky view is not selected by chance."""
        multiplier = constants.IGNORED_ERRORS_LOSS_MULTIPLIER if self.error_model == "ignored" else 1.0
        return multiplier * (constants.LOG_TARGET_LOSS_MULTIPLIER if self.has_log_target else 1.0)


class Predictor(Protocol):
    """A fitted model, as stored in the ensemble."""

    def compute_scores(self, rows: Vicinities, n_jobs: int | None) -> ndarray:
        """Return the scores, shape (n_samples, n_outputs)."""


class RegularizationPath(Protocol):
    """A sequence of fits that share computation, starting with the most regularized and cheapest one."""

    def compute_scores(self, rows: Vicinities) -> ndarray:
        """Return the scores, shape (n_steps, n_samples, n_outputs), using one thread."""

    def build_predictor(self, step_weights: ndarray, /) -> Predictor:
        """Return the weighted sum of the fits."""


class Candidate(Hashable, Protocol):
    """A view with fixed hyperparameters, except for the one that varies along the regularization path."""

    @property
    def view(self) -> View:
        """The preprocessing of its training and test rows."""

    @property
    def learner_name(self) -> str:
        """The name in `selected_`. Candidates with the same name and view form a group in the average."""

    @property
    def step_count(self) -> int:
        """The length of the full regularization path."""

    def fit(self, training: TrainingSet, steps: slice, n_jobs: int | None) -> RegularizationPath:
        """Fit the `steps` of the path to `training`, which is already transformed to `view`."""

    def get_hyperparameters(self, step: int) -> dict[str, ParameterValue]:
        """Return the hyperparameters at `step`, for `selected_`."""


@dataclass(frozen=True)
class SearchState:
    """The results of the earlier rounds, from which learners propose candidates."""

    data_shape: tuple[int, ...]  # (n_samples, n_features) of the tuning sample.
    views: Sequence[View]  # The base views. After the first round, they are sorted by their loss in it.
    best_losses: Mapping[Candidate, float]  # The minimum loss of each candidate; empty in the first round.


class Learner(Protocol):
    """A model family that proposes candidates in each round."""

    def propose_candidates(self, state: SearchState, /) -> Sequence[Candidate]:
        """Return the candidates to evaluate. Repeats are skipped, and the search ends when none is new."""


ViewSelector = Callable[[SearchState], Sequence[View]]  # Returns the views in which a learner proposes.


@dataclass(frozen=True)
class PerViewLearner:
    """A learner without a hyperparameter grid, whose candidates differ only in their view."""

    make_candidate: Callable[[View], Candidate]
    select_views: ViewSelector

    def propose_candidates(self, state: SearchState) -> list[Candidate]:
        """Return one candidate per selected view."""
        return [self.make_candidate(view) for view in self.select_views(state)]
