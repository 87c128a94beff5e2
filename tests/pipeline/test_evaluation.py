from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict

from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.pipeline.evaluation import cross_validate_model
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget


def estimate_error(*args, **kwargs):
    return cross_validate_model(*args, **kwargs).estimate


class MemorizingClassifier(BaseEstimator):
    """Predicts correctly if and only if a row's first feature value occurred in training."""

    train_sizes: ClassVar[list] = []

    def __init__(self, error_columns=None):
        self.error_columns = error_columns

    def fit(self, X, y, groups=None):
        self.train_sizes.append(len(X))
        self.labels_ = dict(zip(X[:, 0], y, strict=True))
        return self

    def predict(self, X):
        return np.array([self.labels_.get(value, "?") for value in X[:, 0]])


def make_target(labels):
    return ClassificationTarget.from_labels(np.array(labels, object))


@pytest.mark.parametrize("has_groups", [False, True])
def test_duplicates_and_groups_do_not_leak_into_test_folds(has_groups):
    X, groups = pd.DataFrame({"x": np.repeat(np.arange(20) + 0.5, 3)}), None
    if has_groups:
        X["z"], groups = np.arange(60) / 7, np.arange(60) // 3
    rows, model = (
        Observations(X, make_target(["a"] * 45 + ["b"] * 15), groups),
        TableModel(MemorizingClassifier()),
    )
    MemorizingClassifier.train_sizes.clear()
    estimate = estimate_error(model, rows, balanced=False, seed=0)
    assert (estimate.error, estimate.baseline_error, estimate.test_row_count) == pytest.approx((1, 0.25, 60))
    assert MemorizingClassifier.train_sizes == [48] * 5
    assert estimate_error(model, rows, balanced=True, seed=0).baseline_error == pytest.approx(0.5)


def test_large_table_is_tested_on_one_fold():
    rows = Observations(np.arange(6000.0)[:, None], make_target(["a", "b"] * 3000))
    assert estimate_error(MemorizingClassifier(), rows, balanced=False, seed=0).test_row_count == 1200


@pytest.mark.parametrize("row_count", [200, 2000])
def test_standard_error_of_classification_series_shrinks_with_row_count(row_count):
    positions = np.arange(row_count)
    X = np.column_stack([positions // 10 % 2, positions + 0.5])
    rows = Observations(X, make_target(np.where(X[:, 0], "a", "b")), series_positions=positions)
    estimate = estimate_error(MemorizingClassifier(), rows, balanced=False, seed=0)
    assert (estimate.error, estimate.standard_error) == pytest.approx((0, 1 / (row_count + 2)))


def test_block_estimate_holds_out_contiguous_blocks_and_leaves_first_estimate_unchanged():
    walks = np.random.default_rng(0).normal(size=(100, 3)).cumsum(axis=0)
    rows, options = Observations(walks[:, 1:], RegressionTarget(walks[:, 0])), {"balanced": False, "seed": 0}
    result = cross_validate_model(LinearRegression(), rows, block_positions=np.arange(100), **options)
    assert result.estimate.error == estimate_error(LinearRegression(), rows, **options).error
    y_pred = cross_val_predict(LinearRegression(), rows.X, walks[:, 0], cv=KFold(5))
    assert result.estimate.block_estimate.error == pytest.approx(root_mean_squared_error(walks[:, 0], y_pred))


def test_five_row_errors_match_sklearn_leave_one_out():
    X, y = np.random.default_rng(0).random((2, 5))
    rows = Observations(X[:, None], RegressionTarget(y))
    estimate = estimate_error(LinearRegression(), rows, balanced=False, seed=0)
    for error, model in (estimate.error, LinearRegression()), (estimate.baseline_error, DummyRegressor()):
        y_pred = cross_val_predict(model, rows.X, y, cv=LeaveOneOut())
        assert error == pytest.approx(root_mean_squared_error(y, y_pred))
