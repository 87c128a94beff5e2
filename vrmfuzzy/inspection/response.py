"""Predictions of a fitted ensemble for modified rows, for permutation importance and partial dependence."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.batching import make_batches
from vrmfuzzy.ensemble.calibration.probabilities import PlattCalibrator
from vrmfuzzy.ensemble.calibration.variance import VarianceComponents
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.targets import Target
from vrmfuzzy.vicinities import Vicinities


@dataclass(frozen=True)
class ModelResponse:
    """The response function of a fitted model on imputed points.

    A point is the posterior mean of a row: one column per encoded feature in use, then the missing-value
    indicators. Missing values and measurement errors are thus handled once, not for each modified copy.

    Attributes
    ----------
    model : TableModel
        A fitted model around an Auto estimator.
    target : Target
        The target of the whole table, which may have classes that `model` has not seen.
    """

    model: TableModel
    target: Target

    @cached_property
    def _columns(self) -> dict[tuple[str, bool], list[int]]:
        """The column indices of a point, keyed by feature name and by whether they are indicators."""
        imputer, sources = self.model.estimator_.imputer_, self.model.encoding_.source_features
        value_count, columns = int(imputer.layout.is_used.sum()), dict[tuple[str, bool], list[int]]()
        for index, source in enumerate(imputer.source_columns):
            columns.setdefault((sources[source], index >= value_count), []).append(index)
        return columns

    def get_value_columns(self, names: Iterable[str]) -> list[int]:
        """Return the column indices of a point that hold the values of the features `names`."""
        return [index for name in names for index in self._columns.get((name, False), ())]

    def get_indicator_columns(self, names: Iterable[str]) -> list[int]:
        """Return the column indices of the missing-value indicators of `names`, where the model has any."""
        return [index for name in names for index in self._columns.get((name, True), ())]

    @cached_property
    def _importances(self) -> dict[str, float]:
        return dict(zip(self.model.feature_names_in_, self.model.feature_importances_, strict=True))

    def sum_importances(self, names: Iterable[str]) -> float:
        """Return the total `feature_importances_` of `names`, a cheap proxy for permutation importance."""
        return sum(self._importances.get(name, 0.0) for name in names)

    def impute_points(self, X: ndarray) -> ndarray:
        """Return the point of each row of the encoded matrix `X`."""
        return self.model.estimator_.imputer_.impute_rows(X, "posterior", None).centres

    def predict_points(self, points: ndarray) -> ndarray:
        """Return the regression value, shape (n_points, 1), or the probability of each class of `target`."""
        labels = self.target.classes.labels
        batches = make_batches(len(points), points.shape[1] + len(labels) ** 2)
        return np.vstack([self._predict_batch(points[batch], labels) for batch in batches])

    def _predict_batch(self, points: ndarray, labels: ndarray) -> ndarray:
        fitted = self.model.estimator_.ensemble_
        scores = fitted.ensemble.predict_points(Vicinities.from_points(points), None)
        if not isinstance(calibrator := fitted.calibrator, PlattCalibrator):
            return scores
        probabilities, zeros = np.zeros((len(points), len(labels))), np.zeros(len(points))
        log_proba = calibrator.predict_log_proba(scores, VarianceComponents(zeros[:, None], zeros, points))
        probabilities[:, np.isin(labels, calibrator.labels)] = np.exp(log_proba)
        return probabilities
