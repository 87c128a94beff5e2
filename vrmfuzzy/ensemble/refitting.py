"""Refitting the selected candidates to all rows, and calibrating the ensemble on out-of-fold predictions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils import progress
from vrmfuzzy._utils.parallel import map_in_threads
from vrmfuzzy._utils.progress import Substage
from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.averaging import SelectedCandidate
from vrmfuzzy.ensemble.calibration.conformal import ConformalCalibrator
from vrmfuzzy.ensemble.calibration.interpolation import fit_stated_noise_gp
from vrmfuzzy.ensemble.calibration.out_of_fold import OutOfFoldPredictions
from vrmfuzzy.ensemble.calibration.probabilities import PlattCalibrator
from vrmfuzzy.ensemble.calibration.variance import EpistemicVariance, TrainingRange, VarianceComponents
from vrmfuzzy.ensemble.fitted import Ensemble, FittedEnsemble, Member, MemberGroup
from vrmfuzzy.ensemble.learners.gaussian_process import GPPredictor, fit_ard_covariance
from vrmfuzzy.ensemble.learners.protocol import Predictor, View
from vrmfuzzy.ensemble.learners.training_set import compute_feature_stds
from vrmfuzzy.ensemble.search.problem import SearchProblem, ViewCache, fit_views
from vrmfuzzy.ensemble.search.racing import RacingCV
from vrmfuzzy.ensemble.search.sampling import TuningSample
from vrmfuzzy.ensemble.standardization import StandardizedSamples
from vrmfuzzy.ensemble.target_model import MeanFunction, TargetModel
from vrmfuzzy.gaussian_process.posterior import GPPosteriorMean
from vrmfuzzy.preprocessing.target_transform import TargetTransform

_STAGE = "Fitting"

_Fold = tuple[ViewCache, ndarray]  # The views of a fold's training rows, and its held-out row indices.


@dataclass(frozen=True)
class MemberGroupPlan:
    """The selected candidates that share one target transform, and together have `weight` in the average."""

    selections: list[SelectedCandidate]
    weight: float
    mean_function: MeanFunction | None  # None in classification.
    predictions: ndarray  # The group's term of the out-of-fold predictions of the search.

    def fit(self, views: ViewCache, n_jobs: int | None) -> MemberGroup:
        """Fit the selected candidates to the training rows of `views`."""

        def fit_predictor(selected: SelectedCandidate, stage: Substage, threads: int | None) -> Predictor:
            used = selected.step_weights.nonzero()[0]
            steps = slice(used[0], used[-1] + 1)
            with stage:
                path = selected.candidate.fit(views[selected.candidate.view].training, steps, threads)
            return path.build_predictor(selected.step_weights[steps] * selected.score_factor / self.weight)

        selections = self.selections
        by_view: dict[View, list[Predictor]] = {s.candidate.view: [] for s in selections}
        fit_views([views], list(by_view), n_jobs)
        if len(views.problem.default_set) < constants.MIN_THREADED_FIT_ROWS and len(selections) > 1:
            tasks = [(selected, progress.use_callback(None), 1) for selected in selections]
            predictors = map_in_threads(lambda task: fit_predictor(*task), tasks, n_jobs, _STAGE)
        else:
            names = [selected.candidate.learner_name for selected in selections]
            durations = [1.0 if name == "svm" else constants.NON_SVM_FIT_DURATION for name in names]
            stages = progress.split_stage(_STAGE, durations)
            predictors = list(map(fit_predictor, selections, stages, repeat(n_jobs)))
        for selected, predictor in zip(selections, predictors, strict=True):
            by_view[selected.candidate.view].append(predictor)
        members = (Member(view.error_model, views[view].transform, tuple(by_view[view])) for view in by_view)
        if self.mean_function is None:
            return MemberGroup(tuple(members), None, self.weight)
        return MemberGroup(
            tuple(members), self.mean_function.transform, self.weight * self.mean_function.factor
        )


def plan_member_groups(
    selections: list[SelectedCandidate], model: TargetModel | None, y_true: ndarray, weights: ndarray
) -> list[MemberGroupPlan]:
    """Group `selections` by link, and fit each group's mean function. `model` is None in classification.

    `y_true` and `weights` belong to the rows that the search held out.
    """
    plans = []
    for is_log in False, True:
        if group := [s for s in selections if s.candidate.view.has_log_target == is_log]:
            weight, mean_function = float(sum(selected.step_weights.sum() for selected in group)), None
            y_pred = np.sum([selected.weighted_scores for selected in group], axis=0) / weight
            if model is not None:
                mean_function = model.fit_mean_function(is_log, y_pred[:, 0], y_true, weights)
                y_pred = mean_function(y_pred)
            plans.append(MemberGroupPlan(group, weight, mean_function, weight * y_pred))
    return plans


@dataclass(frozen=True)
class SearchResult:
    """The outcome of the search. Row indices refer to the distinct rows in `data.samples`."""

    data: StandardizedSamples
    full_problem: SearchProblem
    sample: TuningSample
    cv: RacingCV
    ranked_views: list[View]
    selections: list[SelectedCandidate]
    plans: list[MemberGroupPlan]
    bounds: ndarray
    n_jobs: int | None

    @property
    def held_out_indices(self) -> ndarray:
        """The rows that the search held out."""
        return self.sample.row_indices[self.cv.held_out_indices]

    @property
    def held_out_predictions(self) -> ndarray:
        """The ensemble's out-of-fold predictions at `held_out_indices`, shape (n_rows, n_outputs)."""
        return np.sum([plan.predictions for plan in self.plans], axis=0).clip(*self.bounds)

    def refit[Calibrator: (PlattCalibrator, ConformalCalibrator)](
        self,
        is_log: bool,
        transform: TargetTransform | None,
        calibrate: Callable[[OutOfFoldPredictions, ndarray], Calibrator],
    ) -> FittedEnsemble[Calibrator]:
        """Fit the selected candidates to all rows, and calibrate their average.

        Parameters
        ----------
        is_log : bool
            Whether `transform` is the logarithmic one.
        transform : TargetTransform or None
            The scale of the predictive variances, or None in classification.
        calibrate : callable
            Fits the calibrator to the out-of-fold predictions and the feature importances.
        """
        rows, is_partial = self.data.imputed_rows["posterior"], self.sample.is_partial
        # A tuning sample with every row is preferred, since it keeps duplicates separate as the folds did.
        is_complete = len(np.unique(self.sample.row_indices)) == len(rows) and not is_partial
        views = ViewCache(self.cv.problem if is_complete else self.full_problem)
        durations = [1, constants.CALIBRATION_FIT_DURATION * is_partial, constants.PROPAGATION_DURATION]
        fit_stage, calibration_stage, propagation_stage = progress.split_stage(_STAGE, durations)
        with fit_stage:
            ensemble, importance = self._fit_ensemble(views), _compute_importance(self.selections, views)
        gp_view = self._get_gp_view(is_log)

        def fit_epistemic_variance(cache: ViewCache) -> EpistemicVariance:
            training, chain = cache[gp_view].training, cache[gp_view].transform
            training_range = TrainingRange.fit(cache.problem.default_set.vicinities.centres, importance)
            gp_fit = training.compute_cached(fit_ard_covariance)
            return EpistemicVariance.fit(chain, gp_fit, len(training), training_range)

        with calibration_stage:
            folds, y_pred, weights = self._fit_calibration_folds() if is_partial else self._get_search_folds()
        indices = np.concatenate([test for _, test in folds])
        epistemic = np.hstack([fit_epistemic_variance(cache)(rows[test]) for cache, test in folds])
        # The local gradient hardly depends on one training row, so the final fit replaces the folds' fits.
        with propagation_stage, progress.use_callback(None):
            imputer, X = self.data.imputer, self.data.samples.X[indices]
            propagated = ensemble.propagate_variance(imputer, X, y_pred.shape[1], transform, self.n_jobs)
        variances = VarianceComponents(propagated, epistemic, rows.centres[indices])
        oof = OutOfFoldPredictions(indices, y_pred, variances, weights / weights.mean())
        calibrator, descriptions = calibrate(oof, importance), tuple(s.to_dict() for s in self.selections)
        return FittedEnsemble(imputer, ensemble, fit_epistemic_variance(views), calibrator, descriptions)

    def interpolate_targets(
        self, fitted: FittedEnsemble[ConformalCalibrator], is_log: bool
    ) -> FittedEnsemble[ConformalCalibrator]:
        """Add a Gaussian process of the training residuals, if the targets' stated errors call for one."""
        rows, y = self.data.imputed_rows, self.data.samples.target.values
        if len(y) > constants.MAX_INTERPOLATED_ROWS:
            return fitted
        view = ViewCache(self.full_problem)[self._get_gp_view(is_log)]
        if (result := fit_stated_noise_gp(view.training, view.transform)) is None:
            return fitted
        (gp_fit, interpolation), ensemble = result, fitted.ensemble
        rows = {name: rows.get(name, rows["posterior"]) for name in ("posterior", "ignored")}
        residuals = y[:, None] - ensemble.predict(rows, self.n_jobs)
        mean = GPPosteriorMean.fit(gp_fit.covariance, view.training.vicinities, residuals, gp_fit.weights)
        member = Member("posterior", view.transform, (GPPredictor(mean),))
        group = MemberGroup((member,), TargetTransform(0.0, 0.0, 1.0), interpolation.strength)
        ensemble = replace(ensemble, member_groups=(*ensemble.member_groups, group))
        link, y_pred = fitted.calibrator.target_transform, ensemble.predict(rows, self.n_jobs)[:, 0]
        squared_error = float(np.mean((link.transform(y) - link.transform(y_pred)) ** 2))
        interpolation = replace(
            interpolation, training_variance=interpolation.training_variance + squared_error
        )
        return replace(fitted, ensemble=ensemble, interpolation=interpolation)

    def _get_gp_view(self, is_log: bool) -> View:
        """Return the best base view on one link, among those that use the measurement errors."""
        return next(view for view in self.ranked_views if view.data_key == ("posterior", is_log))

    def _fit_ensemble(self, views: ViewCache) -> Ensemble:
        groups, stages = [], progress.split_stage(_STAGE, [len(plan.selections) for plan in self.plans])
        for plan, stage in zip(self.plans, stages, strict=True):
            with stage:
                groups.append(plan.fit(views, self.n_jobs))
        return Ensemble(self.data.standardizer, tuple(groups), self.bounds)

    def _get_search_folds(self) -> tuple[list[_Fold], ndarray, ndarray]:
        """Return the folds of the search, with the predictions and weights of their held-out rows."""
        tests = [self.sample.row_indices[test] for _, test in self.cv.splits]
        weights = self.data.samples.loss_weights
        weights = self.sample.select_weights(weights / weights.mean())[self.cv.held_out_indices]
        return list(zip(self.cv.view_caches, tests, strict=True)), self.held_out_predictions, weights

    def _fit_calibration_folds(self) -> tuple[list[_Fold], ndarray, ndarray]:
        """Fit new folds on nearly all rows, and return the same outputs as `_get_search_folds`.

        The residuals of a search on far fewer rows or classes are not representative of the final fit.
        """
        folds, y_pred, samples, sets = [], [], self.data.samples, self.full_problem.training_sets
        for train, test in self.sample.make_calibration_splits(samples.target):
            folds.append((views := ViewCache(self.full_problem[train]), test))
            rows = {error_model: training.vicinities[test] for (error_model, _), training in sets.items()}
            y_pred.append(self._fit_ensemble(views).predict(rows, self.n_jobs))
        return folds, np.vstack(y_pred), np.concatenate([samples.loss_weights[test] for _, test in folds])


def _compute_importance(selections: list[SelectedCandidate], views: ViewCache) -> ndarray:
    """Return each feature's fraction of the squared distances, averaged over `selections`. The sum is 1."""
    terms = []
    for selected in selections:
        view = selected.candidate.view
        metric, training = views[view].metric, views[view.base_view].training
        if metric is None:
            importance = training.compute_cached(fit_ard_covariance).covariance.inverse_length_scales ** 2
        else:
            importance = metric.importance
        importance = importance * (training.compute_cached(compute_feature_stds) > 0)
        terms.append(selected.step_weights.sum() * importance / (importance.sum() or 1.0))
    return np.sum(terms, axis=0)
