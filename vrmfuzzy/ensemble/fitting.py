"""The stages of an ensemble fit: standardize the rows, search, refit the selected candidates, calibrate."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy import ndarray
from numpy.random import RandomState

from vrmfuzzy._utils import progress
from vrmfuzzy._utils.progress import Substage
from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.averaging import select_candidates
from vrmfuzzy.ensemble.calibration.conformal import ConformalCalibrator
from vrmfuzzy.ensemble.calibration.probabilities import PlattCalibrator
from vrmfuzzy.ensemble.fitted import FittedEnsemble
from vrmfuzzy.ensemble.learners.training_set import TrainingSet, normalize_weights
from vrmfuzzy.ensemble.refitting import SearchResult, plan_member_groups
from vrmfuzzy.ensemble.regression_data import RegressionData
from vrmfuzzy.ensemble.search.problem import SearchProblem, TrainingSets
from vrmfuzzy.ensemble.search.racing import RacingCV
from vrmfuzzy.ensemble.search.sampling import TuningSample
from vrmfuzzy.ensemble.search.scorers import ClassificationScorer, RegressionScorer, Scorer
from vrmfuzzy.ensemble.search.search_space import SearchSpace
from vrmfuzzy.ensemble.standardization import StandardizedSamples
from vrmfuzzy.ensemble.target_model import TargetModel
from vrmfuzzy.outliers.removal import find_outliers_to_remove
from vrmfuzzy.preprocessing.column_layout import ColumnLayout
from vrmfuzzy.preprocessing.frames import FrameEncoding
from vrmfuzzy.preprocessing.samples import Samples
from vrmfuzzy.preprocessing.target_range import TargetRange, resolve_bounds
from vrmfuzzy.preprocessing.target_transform import select_transform_key
from vrmfuzzy.preprocessing.tobit import impute_censored_targets
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget


@dataclass(frozen=True)
class EnsembleFitter:
    """The configuration of one fit. `groups` has a group id for each input row."""

    search_space: SearchSpace
    layout: ColumnLayout
    frame_encoding: FrameEncoding | None
    groups: ndarray | None
    random_state: RandomState
    n_jobs: int | None

    def fit_classifier(self, samples: Samples[ClassificationTarget]) -> FittedEnsemble[PlattCalibrator]:
        """Fit a classifier with balanced class weights, and restore the class priors by calibration.

        Without balancing, the hinge loss is often minimized by never predicting a rare class.
        """
        data, search_stage, refit_stage = self._standardize_samples(samples)
        target, weights = data.samples.target, normalize_weights(data.samples.loss_weights)
        balanced = normalize_weights(weights / target.count_classes(weights)[target.values])
        sets = {(key, False): TrainingSet(rows, target, balanced) for key, rows in data.imputed_rows.items()}
        sample = TuningSample.from_samples(data.samples, self.groups, self.random_state)
        sample_target = target[sample.row_indices].drop_unused_labels()
        scorer = ClassificationScorer(sample_target, sample.select_weights(balanced))
        with search_stage:
            result = self._run_search(data, sets, sample, scorer)
        with refit_stage:
            fitted = result.refit(False, None, lambda oof, _: PlattCalibrator.fit(oof, target, weights))
        return replace(fitted, frame_encoding=self.frame_encoding)

    def fit_regressor(
        self, samples: Samples[RegressionTarget], target_range: TargetRange, remove_outliers: bool
    ) -> FittedEnsemble[ConformalCalibrator]:
        """Fit a regressor, after removing target outliers and imputing censored targets."""
        data, search_stage, refit_stage = self._standardize_samples(samples)
        samples, rows = data.samples, dict(data.imputed_rows)
        target, weights = samples.target, samples.loss_weights
        if remove_outliers:
            uncensored = np.flatnonzero(target.censoring == 0)
            is_outlier = find_outliers_to_remove(rows["posterior"][uncensored], target[uncensored])
            if is_outlier.any():
                inliers = np.delete(np.arange(len(target)), uncensored[is_outlier])
                return self.fit_regressor(samples.select_rows(inliers), target_range, remove_outliers=False)
        if target.errors is not None and target.errors.any():
            rows.setdefault("ignored", rows["posterior"])
        y = y_calibration = target.values
        if target.limits is not None:
            imputed = impute_censored_targets(rows["posterior"], y, target.limits, normalize_weights(weights))
            y, y_calibration = imputed.posterior_means, imputed.posterior_samples
            data = replace(data, samples=replace(samples, target=RegressionTarget(y, target.errors)))
        source = RegressionData(rows, data.samples.target, weights)
        model = TargetModel.fit(y, weights, resolve_bounds(target_range, y))
        sets = source.build_training_sets(model.links)
        sample = TuningSample.from_samples(data.samples, self.groups, self.random_state)
        sample_weights = sample.select_weights(sets["posterior", False].loss_weights)
        scorer = RegressionScorer(y[sample.row_indices], sample_weights, model)
        with search_stage:
            result = self._run_search(data, sets, sample, scorer, source, model)
        y_true, y_pred = y[result.held_out_indices], result.held_out_predictions[:, 0]
        is_log = select_transform_key(model.links, y_true, y_pred)
        calibrate = partial(ConformalCalibrator.fit, y_calibration, model.links[is_log])
        with refit_stage:
            fitted = result.refit(is_log, model.links[is_log], calibrate)
        if target.errors is not None and not target.censoring.any():
            fitted = result.interpolate_targets(fitted, is_log)
        return replace(fitted, frame_encoding=self.frame_encoding)

    def _standardize_samples(self, samples: Samples) -> tuple[StandardizedSamples, Substage, Substage]:
        """Return the standardized samples, and the progress stages of the search and the refit."""
        refit_duration = constants.REFIT_BASE_DURATION + (len(samples.X) / constants.REFIT_DURATION_ROWS) ** 2
        durations = [constants.STANDARDIZATION_DURATION, 1, refit_duration]
        stage, search_stage, refit_stage = progress.split_stage("Fitting", durations)
        with stage:
            return StandardizedSamples.fit(samples, self.layout, self.n_jobs), search_stage, refit_stage

    def _run_search(
        self,
        data: StandardizedSamples,
        sets: TrainingSets,
        sample: TuningSample,
        scorer: Scorer,
        source: RegressionData | None = None,
        model: TargetModel | None = None,
    ) -> SearchResult:
        """Cross-validate the candidates on the tuning sample, and select those to average."""
        problem = SearchProblem.from_training_sets({key: sample.select_rows(sets[key]) for key in sets})
        full_problem, bounds = SearchProblem(sets, problem.asinh_transforms), np.array([-np.inf, np.inf])
        if source is not None and model is not None:
            tuning_weights = sample.select_weights(normalize_weights(source.weights))
            tuning_source = replace(source[sample.row_indices], weights=tuning_weights)
            problem = replace(problem, source=tuning_source, links=model.links)
            full_problem, bounds = replace(full_problem, source=source, links=model.links), model.bounds
        cv = RacingCV(problem, scorer, sample, self.n_jobs)
        races = cv.run_search(self.search_space)
        selections = select_candidates(cv, races, self.search_space, data.samples.target)
        y_true = data.samples.target.values[sample.row_indices[cv.held_out_indices]]
        weights = sample.select_weights(normalize_weights(data.samples.loss_weights))[cv.held_out_indices]
        plans = plan_member_groups(selections, model, y_true, weights)
        return SearchResult(
            data, full_problem, sample, cv, races[0].views, selections, plans, bounds, self.n_jobs
        )
