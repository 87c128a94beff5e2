"""Model averaging, with weights that are a softmax of the negative log cross-validated losses.

A candidate group consists of one learner's candidates in one view. Candidates are averaged within each group,
and then the groups are averaged. Every cutoff is tapered, so the weights are continuous in the losses.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray
from scipy.special import softmax

from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.learners.protocol import Candidate, ParameterValue, View
from vrmfuzzy.ensemble.search.racing import Race, RacingCV
from vrmfuzzy.ensemble.search.search_space import SearchSpace
from vrmfuzzy.ensemble.taper import taper_below
from vrmfuzzy.targets import Target

_StepValues = dict[Candidate, ndarray]  # A value for each step of each candidate's regularization path.


@dataclass(frozen=True)
class SelectedCandidate:
    """A candidate with a positive weight in the average.

    Attributes
    ----------
    candidate : Candidate
        The learner, view and hyperparameters.
    step_weights : ndarray of shape (n_steps,)
        The weight of each step of its regularization path.
    score_factor : float
        The multiplier that puts its scores on the common scale.
    weighted_scores : ndarray of shape (n_held_out, n_outputs)
        Its out-of-fold scores, weighted by `step_weights` and multiplied by `score_factor`.
    """

    candidate: Candidate
    step_weights: ndarray
    score_factor: float
    weighted_scores: ndarray

    def to_dict(self) -> dict[str, ParameterValue]:
        """Return the entry of `selected_`, with the hyperparameters of the step of largest weight."""
        view = self.candidate.view
        return {
            "share": round(float(self.step_weights.sum()), 3),
            "learner": self.candidate.learner_name,
            **dict.fromkeys(["kernel", "gamma", "C"]),
            **self.candidate.get_hyperparameters(int(self.step_weights.argmax())),
            "error_model": view.error_model,
            "unskew": view.is_unskewed,
            "log": view.has_log_target,
            "relevance": view.metric_learner.name if view.metric_learner else "none",
        }


def select_candidates(
    cv: RacingCV, races: list[Race], space: SearchSpace, target: Target
) -> list[SelectedCandidate]:
    """Weight the candidates of all `races`, and return those to refit by descending weight."""
    merged: dict[tuple[Candidate, float], SelectedCandidate] = {}
    for selected in (s for race in races for s in _weight_candidates(cv, race, space, target)):
        if other := merged.get(key := (selected.candidate, selected.score_factor)):
            scores = other.weighted_scores + selected.weighted_scores
            merged[key] = replace(
                other, step_weights=other.step_weights + selected.step_weights, weighted_scores=scores
            )
        else:
            merged[key] = selected
    return sorted(merged.values(), key=lambda selected: -selected.step_weights.sum())


def _weight_candidates(
    cv: RacingCV, race: Race, space: SearchSpace, target: Target
) -> list[SelectedCandidate]:
    """Return the candidates of one race that have a positive weight. The weights sum to `race.weight`.

    Weights are proportional to a negative power of the loss, whose magnitude grows with the square root of
    the number of held-out rows. A small table thus gets a nearly uniform average, and a group with a much
    lower loss dominates. `target` is that of the final fit, whose size determines the budget.
    """
    rows, sqrt_n = cv.held_out_indices, len(cv.held_out_indices) ** 0.5
    has_many_classes = len(target.classes.labels) > constants.MAX_TUNING_CLASSES
    is_small_budget = has_many_classes or len(target) >= constants.SMALL_BUDGET_MIN_ROWS
    svm_factor = max(1.0, len(target) / constants.MAX_TUNING_ROWS) ** -constants.SVM_LEARNING_CURVE_EXPONENT
    groups: dict[tuple[str, View], _StepValues] = {}
    for candidate, losses in race.losses.items():
        groups.setdefault((candidate.learner_name, candidate.view), {})[candidate] = losses
    averages, logits = [], []
    for (learner, view), group in groups.items():
        step_weights = _compute_step_weights(
            group, race.survival, space.within_sharpness * sqrt_n, is_small_budget
        )
        scores = {c: np.tensordot(step_weights[c], race.scores[c], 1) for c in step_weights}
        loss, factor = cv.scorer.compute_calibrated_loss(np.sum(list(scores.values()), axis=0), rows, view)
        loss *= space.loss_multipliers.get(learner, 1.0) * (svm_factor if learner == "svm" else 1.0)
        log_survival = np.log(max(race.survival[c][0] for c in group))
        logits.append(log_survival - space.between_sharpness * sqrt_n * np.log(loss * view.loss_multiplier))
        averages.append((step_weights, scores, factor))
    weights = softmax(logits)
    if len(target) >= constants.SVM_GROUP_LIMIT_MIN_ROWS:
        # The best SVM groups take over the weight of the other SVM groups.
        svms = np.flatnonzero([learner == "svm" for learner, _ in groups])
        svm_weight = weights[svms].sum()
        weights[svms] = _keep_largest(weights[svms], 0.0, constants.MAX_SVM_GROUPS)
        weights[svms] *= svm_weight / (weights[svms].sum() or 1.0)
    weights = _keep_largest(weights, _get_min_weight(is_small_budget), len(weights))
    return [
        SelectedCandidate(c, weight * step_weights[c], factor, weight * factor * scores[c])
        for weight, (step_weights, scores, factor) in zip(
            race.weight * weights / weights.sum(), averages, strict=True
        )
        for c in (step_weights if weight else ())
    ]


def _get_min_weight(is_small_budget: bool) -> float:
    return constants.SMALL_BUDGET_MIN_WEIGHT if is_small_budget else constants.DEFAULT_BUDGET_MIN_WEIGHT


def _keep_largest(weights: ndarray, min_fraction: float, count: int) -> ndarray:
    """Taper off the `weights` below the `count` largest, or below `min_fraction` of the maximum."""
    if not weights.any():
        return weights
    cutoff = max(np.sort(weights, axis=None)[-count:][0], min_fraction * weights.max(), 1e-300)
    return weights * taper_below(weights, cutoff)


def _compute_step_weights(
    losses: _StepValues, survival: _StepValues, sharpness: float, is_small_budget: bool
) -> _StepValues:
    """Return the weights within one group, which sum to 1. Candidates of low weight are dropped."""
    logits = np.full((len(losses), max(map(len, losses.values()))), -np.inf)
    for row, (candidate, path) in zip(logits, losses.items(), strict=True):
        row[: len(path)] = np.log(survival[candidate]) - sharpness * np.log(path)
    weights = softmax(logits)
    if is_small_budget:
        cutoffs = constants.EARLIEST_STEP_MIN_WEIGHT * weights.max(axis=1, keepdims=True) + 1e-300
        # Only the first sufficient step of each path keeps its weight.
        weights *= np.diff(np.maximum.accumulate(taper_below(weights, cutoffs), axis=1), prepend=0)
    weights = _keep_largest(weights, constants.MIN_STEP_WEIGHT, weights.size)
    totals = weights.sum(axis=1)
    count = constants.SMALL_BUDGET_CANDIDATES if is_small_budget else constants.DEFAULT_BUDGET_CANDIDATES
    kept = _keep_largest(totals, _get_min_weight(is_small_budget), count)
    return {
        candidate: weights[i, : len(path)] * (kept[i] / totals[i] / kept.sum())
        for i, (candidate, path) in enumerate(losses.items())
        if kept[i]
    }
