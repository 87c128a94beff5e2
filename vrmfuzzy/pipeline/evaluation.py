"""Nested cross-validation (Stone, 1974): the error on rows that neither fitting nor tuning has seen."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy import ndarray
from sklearn.base import BaseEstimator, clone

from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.metrics import compute_error, compute_standard_error
from vrmfuzzy.model_selection import time_series
from vrmfuzzy.model_selection.cross_validation import map_splits
from vrmfuzzy.model_selection.groups import group_observations
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.model_selection.splits import Split, make_kfold_splits
from vrmfuzzy.pipeline.evaluation_summary import ErrorEstimate
from vrmfuzzy.pipeline.prediction import predict_frame
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.targets import ClassificationTarget, Target

# Each fold trains on 80% of the rows, so cross-validation costs about four fits to all rows.
FOLD_COUNT = 5
# Pairs of (maximum row count, folds to test). A larger table gives the same precision from fewer folds.
TEST_FOLDS_BY_ROW_COUNT = ((2_000, 5), (5_000, 2), (np.inf, 1))
# With fewer groups or contiguous blocks, one fold is unreliable, however many rows it has.
_MIN_BLOCKS_TO_SKIP_FOLDS = 100
_SAMPLE_ROW_COUNT = 100  # enough training rows to represent the distribution of each feature
_STAGE = "Estimating the error"


@dataclass(frozen=True)
class Fold:
    """A model fitted to one training split, and its predictions for the test split.

    Attributes
    ----------
    train_indices, test_indices : ndarray of int
        Row indices in the table.
    sample_indices : ndarray of int
        A systematic sample of `train_indices`, from which permutation importance also draws values.
    model : estimator or None
        None if the training target is constant.
    X : ndarray of shape (n_test + n_sample, n_features)
        The test rows followed by the sample rows. They are encoded unless `model` is None.
    predictions : DataFrame
        The output of `predict_frame` for the test rows, indexed by `test_indices`.
    """

    train_indices: ndarray
    test_indices: ndarray
    sample_indices: ndarray
    model: BaseEstimator | None
    X: ndarray
    predictions: pd.DataFrame

    @classmethod
    def fit(cls, model: BaseEstimator, rows: Observations, split: Split) -> Fold:
        """Fit a clone of `model` to the training rows of `split`, and predict its test rows."""
        train, test = split
        sample, train_rows = train[sample_systematically(len(train), _SAMPLE_ROW_COUNT)], rows[train]
        X, y = rows[np.append(test, sample)].X, train_rows.target.written
        if (y == y[0]).all():
            return cls(train, test, sample, None, X, pd.DataFrame({"prediction": y[0]}, test))
        # The fit to all rows has already warned, and a warning that is specific to a fold is not actionable.
        with warnings.catch_warnings(action="ignore"):
            estimator = model = clone(model).fit(train_rows.X, y, **train_rows.get_fit_params())
            if isinstance(model, TableModel):
                estimator, X = model.estimator_, model.encode(X)
            return cls(train, test, sample, model, X, predict_frame(estimator, X[: len(test)]).set_axis(test))

    @property
    def X_test(self) -> ndarray:
        """The test rows of `X`."""
        return self.X[: len(self.test_indices)]

    def filter_rows(self, mask: ndarray) -> Fold:
        """Return the same model with only the rows that `mask`, a boolean per table row, selects."""
        train, test, sample = self.train_indices, self.test_indices, self.sample_indices
        X, predictions = self.X[mask[np.append(test, sample)]], self.predictions[mask[test]]
        return Fold(train[mask[train]], test[mask[test]], sample[mask[sample]], self.model, X, predictions)


@dataclass(frozen=True)
class CrossValidationResult:
    """The fitted folds of a table. Arrays over the test rows are in the order of `test_indices`.

    Attributes
    ----------
    rows : Observations
        All rows of the table.
    group_ids : ndarray of shape (n_samples,)
        Equal for replicates of one sample.
    block_ids : ndarray of shape (n_samples,)
        Equal for rows that count as one independent observation: a group or, in a series, a contiguous block.
    folds : sequence of Fold
        The folds that were tested.
    is_balanced : bool
        Whether all classes have the same total weight in errors.
    block_result : CrossValidationResult or None
        If the rows may form a series, the result of the same fit with contiguous blocks held out.
    """

    rows: Observations
    group_ids: ndarray
    block_ids: ndarray
    folds: Sequence[Fold]
    is_balanced: bool
    block_result: CrossValidationResult | None = None

    def filter_rows(self, mask: ndarray) -> CrossValidationResult:
        """Return the same models evaluated on the rows in `mask`, or on all rows if no fold would remain."""
        folds = [fold.filter_rows(mask) for fold in self.folds]
        folds = [fold for fold in folds if len(fold.test_indices) and len(fold.train_indices)]
        block_result = self.block_result and self.block_result.filter_rows(mask)
        return replace(self, folds=folds or self.folds, block_result=block_result)

    @cached_property
    def test_indices(self) -> ndarray:
        """The table indices of the test rows, fold by fold."""
        return np.concatenate([fold.test_indices for fold in self.folds])

    @cached_property
    def test_target(self) -> Target:
        """The target of the test rows."""
        return self.rows.target[self.test_indices]

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The out-of-fold predictions.

        A class that is absent from a fold's training rows has probability 0. A fold without a model has NaN
        for interval bounds.
        """
        names = (target := self.rows.target).prediction_columns
        predictions = pd.concat([fold.predictions for fold in self.folds]).reindex(columns=names)
        if isinstance(target, ClassificationTarget):
            probabilities = predictions[names[1:]].to_numpy(float)
            is_predicted = predictions["prediction"].to_numpy()[:, None] == target.labels
            predictions[names[1:]] = np.where(np.isnan(probabilities), is_predicted, probabilities)
        return predictions

    @property
    def y_pred(self) -> ndarray:
        """The predicted label or value of each test row."""
        return self.predictions["prediction"].to_numpy()

    @property
    def probabilities(self) -> ndarray:
        """The predicted class probabilities, shape (n_test, n_classes)."""
        return self.predictions.iloc[:, 1:].to_numpy(float)

    @cached_property
    def baseline_predictions(self) -> list[ndarray]:
        """The predictions of the constant baseline and, in a series, of the persistence baseline.

        The first is the majority class or the training mean. The second is the nearest training row's target.
        """
        y, positions = self.rows.target.written, self.rows.series_positions
        splits = [(fold.train_indices, fold.test_indices) for fold in self.folds]
        if self.rows.target.task == "classification":
            # Use the whole table: within a fold, holding out rows of one class can make another the majority.
            constant = np.full(len(self.test_indices), Counter(y).most_common(1)[0][0], y.dtype)
        else:
            constant = np.concatenate([np.full(len(test), y[train].mean()) for train, test in splits])
        if positions is None:
            return [constant]
        find_nearest = time_series.find_nearest_in_series
        nearest = [train[find_nearest(positions[train], positions[test])] for train, test in splits]
        return [constant, y[np.concatenate(nearest)]]

    @cached_property
    def estimate(self) -> ErrorEstimate:
        """The cross-validated errors of the model and of the baselines."""
        y_true, balanced = self.test_target, self.is_balanced
        error = compute_error(y_true, self.y_pred, balanced)
        baseline, *persistence = (compute_error(y_true, y, balanced) for y in self.baseline_predictions)
        groups, blocks = self.group_ids[self.test_indices], self.block_ids[self.test_indices]
        std_error = compute_standard_error(y_true, self.y_pred, groups, balanced, blocks)
        persistence_error = persistence[0] if persistence else None
        block_estimate = self.block_result.estimate if self.block_result else None
        return ErrorEstimate(
            error, std_error, baseline, len(y_true), balanced, persistence_error, block_estimate
        )


def cross_validate_model(
    model: BaseEstimator,
    rows: Observations,
    *,
    balanced: bool,
    seed: int,
    use_all_folds: bool = False,
    block_positions: ndarray | None = None,
) -> CrossValidationResult | None:
    """Cross-validate the whole of `model.fit`, including encoding and tuning.

    Parameters
    ----------
    model : estimator
        Cloned for each fold.
    rows : Observations
        The splits respect its groups, series positions and times.
    balanced : bool
        Whether all classes have the same total weight in errors.
    seed : int
        Seed of the fold assignment.
    use_all_folds : bool, default=False
        Whether to test every fold even of a large table. See `count_test_folds`.
    block_positions : ndarray of shape (n_samples,), default=None
        The series positions for a second estimate by contiguous blocks. Tuning does not use them, so that
        both estimates describe the same model.

    Returns
    -------
    CrossValidationResult or None
        None if there are too few rows or groups to hold any out.
    """
    group_ids = group_observations(rows)
    block_ids, splits = _make_splits(rows, group_ids, seed, use_all_folds)
    if not splits:
        return None
    if block_positions is None:
        return CrossValidationResult(
            rows, group_ids, block_ids, fit_folds(model, rows, splits, _STAGE), balanced
        )
    series = replace(rows, series_positions=block_positions)
    series_block_ids, block_splits = _make_splits(series, group_ids, seed, use_all_folds)
    folds = fit_folds(model, rows, splits + block_splits, _STAGE)
    block_result = CrossValidationResult(series, group_ids, series_block_ids, folds[len(splits) :], balanced)
    return CrossValidationResult(
        rows, group_ids, block_ids, folds[: len(splits)], balanced, block_result if block_splits else None
    )


def _make_splits(
    rows: Observations, group_ids: ndarray, seed: int, use_all_folds: bool
) -> tuple[ndarray, list[Split]]:
    """Return the `block_ids` of `CrossValidationResult`, and the splits to test, which may be none."""
    block_ids = group_ids
    if rows.series_positions is not None:
        block_ids = time_series.assign_contiguous_blocks(rows.series_positions)
    if rows.times is not None:
        return block_ids, time_series.make_forecast_splits(rows.times, group_ids)
    if block_ids.max() < 2:  # testing needs one block, and tuning needs two more
        return block_ids, []
    splits = make_kfold_splits(block_ids, rows.target, FOLD_COUNT, np.random.RandomState(seed))
    can_skip = not use_all_folds and block_ids.max() >= _MIN_BLOCKS_TO_SKIP_FOLDS
    return block_ids, splits[: count_test_folds(len(rows))] if can_skip else splits


def fit_folds(model: BaseEstimator, rows: Observations, splits: Sequence[Split], stage: str) -> list[Fold]:
    """Fit one `Fold` per split, and report progress under the name `stage`."""
    return map_splits(lambda split: Fold.fit(model, rows, split), splits, stage)


def count_test_folds(row_count: int) -> int:
    """Return how many of the `FOLD_COUNT` folds are tested by default for `row_count` rows."""
    return next(fold_count for max_rows, fold_count in TEST_FOLDS_BY_ROW_COUNT if row_count <= max_rows)
