"""Ablation study of the Auto estimators: each variant removes one component of the search space."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.stats import gmean

from benchmarks import datasets, trials
from benchmarks.timing import print_header, print_row, select_by_mode
from benchmarks.trials import SearchSpaceModifier
from vrmfuzzy.ensemble.learners.protocol import Candidate, Learner, SearchState

SPLIT_COUNT = select_by_mode(10, 1)


@dataclass(frozen=True)
class _FilteredLearner:
    """A learner without the candidates that satisfy `is_excluded`."""

    learner: Learner
    is_excluded: Callable[[Candidate], bool]

    def propose_candidates(self, state: SearchState) -> list[Candidate]:
        candidates = self.learner.propose_candidates(state)
        return [candidate for candidate in candidates if not self.is_excluded(candidate)]


def _exclude_candidates(is_excluded: Callable[[Candidate], bool]) -> SearchSpaceModifier:
    return lambda space: replace(
        space, learners=tuple(_FilteredLearner(learner, is_excluded) for learner in space.learners)
    )


def _exclude_metric_learner(name: str) -> SearchSpaceModifier:
    def is_excluded(candidate: Candidate) -> bool:
        metric_learner = candidate.view.metric_learner
        return metric_learner is not None and metric_learner.name == name

    return _exclude_candidates(is_excluded)


VARIANTS: dict[str, SearchSpaceModifier] = {
    "no averaging": lambda space: replace(space, within_sharpness=1e4, between_sharpness=1e4),
    "no SVMs": _exclude_candidates(lambda candidate: candidate.learner_name == "svm"),
    "no linear member": _exclude_candidates(lambda candidate: candidate.learner_name == "linear"),
    "no logarithm of the target": _exclude_candidates(lambda candidate: candidate.view.has_log_target),
    "no correlation metric": _exclude_metric_learner("correlation"),
    "no gradient metric": _exclude_metric_learner("gradients"),
    "no fuzzy-neighbor metric": _exclude_metric_learner("neighbours"),
}


def benchmark_ablation() -> None:
    names = trials.DEVELOPMENT_DATASETS + trials.ADDITIONAL_DATASETS
    is_classification = np.array([datasets.is_classification(name) for name in names])
    measure_errors = partial(
        trials.measure_errors, names=names, train_size=trials.TRAIN_SIZES[-1], n_splits=SPLIT_COUNT
    )
    full_errors = measure_errors(trials.predict_auto)
    header = ["variant", "classification", "regression", "worst dataset"]
    print_header("Error relative to the full Auto model", header)
    for label in list(VARIANTS)[select_by_mode(0, -1) :]:
        ratios = measure_errors(partial(trials.predict_auto, modify_space=VARIANTS[label])) / full_errors
        means = (f"{gmean(ratios[mask]):.3f}" for mask in (is_classification, ~is_classification))
        print_row([label, *means, f"{ratios.max():.2f} ({names[ratios.argmax()]})"])
