"""Metrics, compared with scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from vrmfuzzy.metrics import CLASSIFICATION_METRICS, REGRESSION_METRICS, compute_error, compute_standard_error
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget


def test_classification_metrics_match_scikit_learn():
    y_true, y_pred = np.random.default_rng(0).choice(list("acd"), (2, 50), p=[0.6, 0.3, 0.1])
    target = ClassificationTarget.from_labels(np.append(y_true, "b"))[np.arange(50)]  # Class b has no row.
    error_rate = metrics.zero_one_loss(y_true, y_pred)
    balanced_accuracy = metrics.balanced_accuracy_score(y_true, y_pred)
    assert target.compute_metrics(y_pred) == pytest.approx(
        dict(zip(CLASSIFICATION_METRICS, [error_rate, balanced_accuracy], strict=True))
    )
    assert compute_error(target, y_pred) == pytest.approx(error_rate)
    assert compute_error(target, y_pred, balanced=True) == pytest.approx(1 - balanced_accuracy)


def test_regression_metrics_match_scikit_learn():
    y_true, y_pred = np.random.default_rng(0).random((2, 50))
    scorers = (
        metrics.root_mean_squared_error,
        metrics.mean_absolute_error,
        metrics.max_error,
        metrics.r2_score,
    )
    expected = {name: score(y_true, y_pred) for name, score in zip(REGRESSION_METRICS, scorers, strict=True)}
    assert RegressionTarget(y_true).compute_metrics(y_pred) == pytest.approx(expected)
    assert compute_error(RegressionTarget(y_true), y_pred) == pytest.approx(expected["rmse"])


def test_duplicates_within_group_do_not_reduce_standard_error():
    y_true, y_pred = np.random.default_rng(0).integers(2, size=(2, 40))
    groups = np.arange(120) % 40
    standard_error = compute_standard_error(
        ClassificationTarget.from_labels(y_true[groups]), y_pred[groups], groups
    )
    assert standard_error == pytest.approx(stats.sem(y_true != y_pred, ddof=0))
