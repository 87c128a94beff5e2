"""The immutable state of a fitted ensemble, and its prediction path."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.batching import make_batches
from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.calibration import variance
from vrmfuzzy.ensemble.calibration.conformal import ConformalCalibrator
from vrmfuzzy.ensemble.calibration.interpolation import InterpolationVariance
from vrmfuzzy.ensemble.calibration.probabilities import PlattCalibrator
from vrmfuzzy.ensemble.learners.protocol import ParameterValue, Predictor
from vrmfuzzy.preprocessing.frames import FrameEncoding
from vrmfuzzy.preprocessing.imputer import PosteriorImputer
from vrmfuzzy.preprocessing.target_transform import TargetTransform
from vrmfuzzy.preprocessing.transforms import ColumnPermutation, TransformChain
from vrmfuzzy.solvers.decision_function import DecisionFunction
from vrmfuzzy.vicinities import Vicinities

RowsByErrorModel = Mapping[str, Vicinities]  # The same standardized rows, imputed under each error model.


@dataclass(frozen=True)
class Member:
    """The predictors that share one view. Each predictor's scores include its averaging weight."""

    error_model: str
    transform: TransformChain
    predictors: tuple[Predictor, ...]

    def to_float32(self) -> Member:
        """Return a copy whose SVMs are evaluated in single precision, which is faster."""
        predictors = (p.to_float32() if isinstance(p, DecisionFunction) else p for p in self.predictors)
        return replace(self, predictors=tuple(predictors))


@dataclass(frozen=True)
class MemberGroup:
    """The members that share one target transform, which is None in classification."""

    members: tuple[Member, ...]
    target_transform: TargetTransform | None
    weight: float  # The group's weight in the average, times the factor of its mean function.

    def predict(self, rows: RowsByErrorModel, n_jobs: int | None) -> ndarray:
        """Sum the members' scores, invert the target transform, and multiply by `weight`."""
        scores, transform = np.zeros((1, 1)), self.target_transform
        for member in self.members:
            transformed = member.transform(rows[member.error_model])
            for predictor in member.predictors:
                scores = scores + predictor.compute_scores(transformed, n_jobs)
        return self.weight * (scores if transform is None else transform.inverse_transform(scores))


@dataclass(frozen=True)
class Ensemble:
    """The weighted average of all members, before calibration."""

    standardizer: TransformChain
    member_groups: tuple[MemberGroup, ...]
    bounds: ndarray  # The minimum and maximum prediction, which are infinite for an unbounded target.

    @property
    def error_models(self) -> set[str]:
        """The error models that the members use."""
        return {member.error_model for group in self.member_groups for member in group.members}

    def predict(self, rows: RowsByErrorModel, n_jobs: int | None) -> ndarray:
        """Return the regression target or a score per class pair, shape (n_samples, n_outputs)."""
        predictions = [group.predict(rows, n_jobs) for group in self.member_groups]
        return np.sum(predictions, axis=0).clip(*self.bounds)

    def predict_points(self, points: Vicinities, n_jobs: int | None) -> ndarray:
        """Predict at exact, unstandardized `points`, with single-precision SVMs for Monte Carlo averages."""
        groups = (replace(g, members=tuple(map(Member.to_float32, g.members))) for g in self.member_groups)
        rows = dict.fromkeys(self.error_models, self.standardizer(points))
        return replace(self, member_groups=tuple(groups)).predict(rows, n_jobs)

    def propagate_variance(
        self,
        imputer: PosteriorImputer,
        X: ndarray,
        n_outputs: int,
        transform: TargetTransform | None,
        n_jobs: int | None,
    ) -> ndarray:
        """Estimate the variance of the predictions over each row's input posterior, by Monte Carlo.

        The result has shape (n_samples, n_outputs), and is 0 for a row without measurement errors, missing
        values or censored values. In regression, it is on the scale of `transform`.
        """
        values, errors = imputer.layout.get_values_and_errors(X)
        is_uncertain = np.isnan(values).any(axis=1) | errors.any(axis=1) | imputer.find_censored_rows(X)
        uncertain, n_features = np.flatnonzero(is_uncertain), values.shape[1]
        n_draws = constants.DRAW_COUNT["regression" if transform else "classification"]
        prior_cells = constants.MIXTURE_COMPONENTS * (n_draws + min(n_features, constants.MIXTURE_FEATURES))
        variances = np.zeros((len(X), n_outputs))
        for batch in make_batches(len(uncertain), n_draws * (n_features + n_outputs) + prior_cells):
            draws = imputer.sample_posterior(X[uncertain[batch]], n_draws)
            predictions = self.predict_points(Vicinities.from_points(np.concatenate(draws)), n_jobs)
            scores = transform.transform(predictions) if transform else predictions
            variances[uncertain[batch]] = scores.reshape(len(draws), n_draws, -1).var(axis=1)
        return variances


@dataclass(frozen=True)
class FittedEnsemble[Calibrator: (PlattCalibrator, ConformalCalibrator)]:
    """The fitted state of `AutoVicinalSVC` or `AutoVicinalSVR`."""

    imputer: PosteriorImputer
    ensemble: Ensemble
    epistemic_variance: variance.EpistemicVariance | variance.LegacyEpistemicVariance
    calibrator: Calibrator
    selected: tuple[dict[str, ParameterValue], ...]
    frame_encoding: FrameEncoding | None = None  # Set if X had text. All other fields refer to its output.
    interpolation: InterpolationVariance | None = None  # Set if the ensemble interpolates precise targets.

    @property
    def column_indices(self) -> ndarray:
        """The column of X from which each standardized feature derives."""
        columns, first_step = self.imputer.source_columns, self.ensemble.standardizer.steps[0]
        return columns[first_step.order] if isinstance(first_step, ColumnPermutation) else columns

    @property
    def importances(self) -> ndarray:
        """The fraction that each column of X contributes to the members' squared distances."""
        importance = self.epistemic_variance.training_range.importance
        return np.bincount(self.column_indices, importance, self.imputer.layout.column_count)

    def impute_rows(self, X: ndarray, n_jobs: int | None) -> RowsByErrorModel:
        """Impute and standardize X under each error model that prediction needs."""
        names = {"posterior", *self.ensemble.error_models}
        return {name: self.ensemble.standardizer(self.imputer.impute_rows(X, name, n_jobs)) for name in names}

    def predict_with_variance(
        self, X: ndarray, transform: TargetTransform | None, n_jobs: int | None
    ) -> tuple[ndarray, variance.VarianceComponents]:
        """Return the predictions, and their variance components on the scale of `transform`."""
        rows = self.impute_rows(X, n_jobs)
        y_pred, posterior = self.ensemble.predict(rows, n_jobs), rows["posterior"]
        propagated = self.ensemble.propagate_variance(self.imputer, X, y_pred.shape[1], transform, n_jobs)
        epistemic = self.epistemic_variance(posterior)
        components = variance.VarianceComponents(propagated, epistemic, posterior.centres)
        if self.interpolation is None:
            return y_pred, components
        fraction, floor = (
            self.interpolation.compute_removed_fraction(posterior),
            self.interpolation.training_variance,
        )
        return y_pred, replace(components, interpolated_fraction=fraction, training_variance=floor)
