"""Cross-validation with racing (Maron and Moore, 1994): the first fold eliminates poor candidates."""

from copy import copy
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils import progress
from vrmfuzzy._utils.parallel import map_in_threads
from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.learners.protocol import Candidate, SearchState, View
from vrmfuzzy.ensemble.search.problem import SearchProblem, ViewCache, fit_views
from vrmfuzzy.ensemble.search.sampling import TuningSample
from vrmfuzzy.ensemble.search.scorers import Scorer
from vrmfuzzy.ensemble.search.search_space import SearchSpace
from vrmfuzzy.ensemble.taper import taper_below, taper_near_best
from vrmfuzzy.ensemble.target_model import MIN_LOSS

_STAGE = "Cross-validating"

_FoldScores = dict[tuple[Candidate, int], ndarray]  # By candidate and fold index.


@dataclass
class Race:
    """The candidates that the search evaluated with `views[0]` as the best view.

    Attributes
    ----------
    views : list of View
        The base views, in the order that learners see.
    weight : float
        The weight of this race in the average. It is below 1 only if views are nearly tied.
    scores : dict of ndarray of shape (n_steps, n_held_out, n_outputs)
        The scores of each surviving candidate, for its surviving path steps.
    losses : dict of ndarray of shape (n_steps,)
        The losses of `scores`.
    survival : dict of ndarray of shape (n_steps,)
        A factor on the weight of each surviving step, which falls from 1 to 0 as it nears elimination.
    best_losses : dict of float
        The minimum loss of each candidate over all folds. That of an eliminated candidate is estimated from
        the ratio between its first-fold loss and the best one, since folds differ in difficulty.
    first_fold_losses : dict of float
        The minimum loss of each raced candidate on the first fold.
    """

    views: list[View]
    weight: float = 1.0
    scores: dict[Candidate, ndarray] = field(default_factory=dict)
    losses: dict[Candidate, ndarray] = field(default_factory=dict)
    survival: dict[Candidate, ndarray] = field(default_factory=dict)
    best_losses: dict[Candidate, float] = field(default_factory=dict)
    first_fold_losses: dict[Candidate, float] = field(default_factory=dict)

    def split_by_best_view(self) -> list[Race]:
        """Return a copy for the view of lowest loss, and one for each view that is nearly tied with it."""
        view_losses = {view: self._compute_view_loss(view) for view in self.views}
        ranked = sorted(view_losses, key=view_losses.__getitem__)
        # Equal losses come from equal data, as when the asinh transform changes no feature.
        losses, indices = np.unique([view_losses[view] for view in ranked], return_index=True)
        weights = taper_near_best(losses) if np.isfinite(losses[0]) else np.ones(1)
        return [
            replace(self._copy_results(), views=[ranked[i], *ranked[:i], *ranked[i + 1 :]], weight=weight)
            for i, weight in zip(indices, weights / weights.sum(), strict=True)
            if weight
        ]

    def _copy_results(self) -> Race:
        return replace(self, **{name: copy(value) for name, value in vars(self).items()})

    def _compute_view_loss(self, view: View) -> float:
        losses = (loss for candidate, loss in self.best_losses.items() if candidate.view == view)
        return min(losses, default=np.inf) * view.loss_multiplier


class RacingCV:
    """The cross-validation of candidates on the tuning sample.

    Attributes
    ----------
    held_out_indices : ndarray of shape (n_held_out,)
        The held-out rows of all folds, as indices into the tuning sample.
    """

    def __init__(
        self, problem: SearchProblem, scorer: Scorer, sample: TuningSample, n_jobs: int | None
    ) -> None:
        self.problem, self.scorer = problem, scorer
        self.n_jobs = n_jobs if len(sample.fold_ids) >= constants.MIN_THREADED_SEARCH_ROWS else 1
        self.splits = sample.make_search_splits(problem.default_set.target)
        self.held_out_indices = np.concatenate([test for _, test in self.splits])
        self.view_caches = [ViewCache(problem[train]) for train, _ in self.splits]

    def run_search(self, space: SearchSpace) -> list[Race]:
        """Run rounds until no learner proposes a new candidate. Return the races by descending weight."""
        races = [Race(self.problem.list_base_views())]
        for round_index, stage in enumerate(progress.split_stage("Searching", constants.ROUND_DURATIONS)):
            if not (
                tasks := [(race, new) for race in races if (new := self._propose_candidates(race, space))]
            ):
                break
            with stage:
                for task, substage in zip(tasks, progress.split_stage(_STAGE, [1] * len(tasks)), strict=True):
                    with substage:
                        self._evaluate_candidates(*task)
            if round_index == 0:
                races = races[0].split_by_best_view()
        return races

    def _propose_candidates(self, race: Race, space: SearchSpace) -> list[Candidate]:
        shape = self.problem.default_set.vicinities.centres.shape
        state = SearchState(shape, race.views, dict(race.best_losses))
        proposed = (c for learner in space.learners for c in learner.propose_candidates(state))
        return [c for c in proposed if c not in race.best_losses]

    def _evaluate_candidates(self, race: Race, candidates: list[Candidate]) -> None:
        """Evaluate all distinct candidates on the first fold, and the survivors on the remaining folds."""
        step_counts, n_folds = {c: c.step_count for c in candidates}, len(self.splits)
        can_race = len(self.splits[0][1]) >= constants.MIN_RACING_ROWS[self.problem.default_set.target.task]
        # A single candidate runs on all folds at once, since one fold would leave threads idle.
        n_initial = 1 if can_race and len(step_counts) > 1 else n_folds
        durations = [n_initial, (n_folds - n_initial) * constants.SURVIVOR_FOLD_DURATION]
        initial_stage, final_stage = progress.split_stage(_STAGE, durations)
        with initial_stage:
            scores = self._compute_scores(step_counts, range(n_initial))
        survival = {c: np.ones(step_count) for c, step_count in step_counts.items()}
        if can_race:
            survival = self._select_survivors(race, {c: scores[c, 0] for c in step_counts})
            with final_stage:
                scores |= self._compute_scores(
                    {c: len(survival[c]) for c in survival}, range(n_initial, n_folds)
                )
        race.survival |= survival
        for c, factors in survival.items():
            race.scores[c] = np.hstack([scores[c, fold][: len(factors)] for fold in range(n_folds)])
            race.losses[c] = self.scorer.compute_path_losses(race.scores[c], self.held_out_indices, c.view)
            race.best_losses[c] = float(race.losses[c].min())
        if first_losses := race.first_fold_losses:
            leader = min(first_losses, key=first_losses.__getitem__)
            ratio = race.best_losses[leader] / first_losses[leader]
            race.best_losses |= {c: ratio * first_losses[c] for c in first_losses if c not in race.losses}

    def _select_survivors(self, race: Race, scores: dict[Candidate, ndarray]) -> dict[Candidate, ndarray]:
        """Return `Race.survival` for the candidates whose first-fold `scores` are within the racing margin.

        A surviving path is truncated one step after its best step.
        """
        test = self.splits[0][1]
        losses = {c: self.scorer.compute_path_losses(scores[c], test, c.view) for c in scores}
        race.first_fold_losses |= {c: float(path.min()) for c, path in losses.items()}
        is_large = len(self.problem.default_set) >= constants.LARGE_SAMPLE_ROWS
        margin = constants.LARGE_SAMPLE_RACING_MARGIN if is_large else constants.RACING_MARGIN
        best_loss = min(race.first_fold_losses.values())
        max_loss = (best_loss + self.scorer.compute_loss_tolerance(test)) * (1 + margin / len(test) ** 0.5)
        survival = {}
        for c, path in losses.items():
            if factor := taper_below(max_loss - best_loss, path.min() - best_loss + MIN_LOSS**2):
                is_before_best = np.maximum.accumulate(taper_near_best(path)[::-1])[::-1]
                survival[c] = factor * np.trim_zeros(np.append(1.0, is_before_best[:-1]))
        return survival

    def _compute_scores(self, step_counts: dict[Candidate, int], folds: range) -> _FoldScores:
        """Fit the leading path steps of each candidate on `folds`, and score the held-out rows."""

        def score_fold(task: tuple[Candidate, int]) -> ndarray:
            candidate, fold = task
            training = self.view_caches[fold][candidate.view].training
            with progress.use_callback(None):
                path = candidate.fit(training, slice(step_counts[candidate]), 1)
                return path.compute_scores(test_rows[candidate.view, fold]).astype(np.float32)

        views, test_rows = list(dict.fromkeys(c.view for c in step_counts)), {}
        fit_views([self.view_caches[fold] for fold in folds], views, self.n_jobs)
        for view, fold in product(views, folds):
            rows = self.problem.training_sets[view.data_key].vicinities[self.splits[fold][1]]
            test_rows[view, fold] = self.view_caches[fold][view].transform(rows)
        tasks = list(product(step_counts, folds))
        return dict(zip(tasks, map_in_threads(score_fold, tasks, self.n_jobs, _STAGE), strict=True))
