"""Intervals and probabilities are calibrated conditionally, and not only on average."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR, load_model
from vrmfuzzy.ensemble import constants


def compute_coverage(model, X, y):
    lower, upper = model.predict_interval(X).T
    return np.mean((lower <= y) & (y <= upper))


def average_over_seeds(simulate):
    return np.mean([simulate(np.random.default_rng(seed)) for seed in range(6)], axis=0)


def simulate_input_errors(rng):
    def draw_samples(errors):
        x = rng.uniform(0, 10, len(errors))
        y = np.sin(2 * x) + 0.05 * rng.normal(size=len(x))
        return np.column_stack([x + errors * rng.normal(size=len(x)), errors]), y

    model = AutoVicinalSVR(error_columns={0: 1}).fit(
        *draw_samples(np.where(rng.random(140) < 0.1, 0.3, 0.005))
    )
    return [compute_coverage(model, *draw_samples(np.full(500, error))) for error in (0.005, 0.3)]


def simulate_missing_correlated_feature(rng):
    X = rng.normal(size=(640, 1)) + 0.1 * rng.normal(size=(640, 2))
    y = 10 * (X[:, 0] - X[:, 1]) + 0.1 * rng.normal(size=640)
    model = AutoVicinalSVR().fit(X[:140], y[:140])
    return [compute_coverage(model, X[140:] * [multiplier, 1], y[140:]) for multiplier in (1, np.nan)]


def simulate_target_dependent_noise(rng):
    x = rng.uniform(size=(3300, 1))
    y = x[:, 0] * (5 + rng.normal(size=3300))
    model, x, y = AutoVicinalSVR().fit(x[:300], y[:300]), x[300:], y[300:]
    return [compute_coverage(model, x[rows], y[rows]) for rows in (x[:, 0] < 0.5, x[:, 0] > 0.9)]


def simulate_feature_dependent_noise(rng):
    X = rng.normal(size=(2300, 2))
    y = X[:, 0] + 0.3 * np.exp(0.5 * X[:, 1]) * rng.normal(size=2300)
    model, X, y = AutoVicinalSVR().fit(X[:300], y[:300]), X[300:], y[300:]
    return [compute_coverage(model, X[rows], y[rows]) for rows in (X[:, 1] < -0.7, X[:, 1] > 0.7)]


def simulate_unsampled_interval(rng):
    x = np.concatenate([rng.uniform(0, 3, 20), rng.uniform(7, 10, 20), rng.uniform(3.3, 6.7, 300)])
    y = np.sin(1.5 * x) + 0.05 * rng.normal(size=340)
    return compute_coverage(AutoVicinalSVR().fit(x[:40, None], y[:40]), x[40:, None], y[40:])


def simulate_extrapolation(rng):
    X = np.vstack([rng.uniform(0, 1, (60, 5)), rng.uniform(1, 1.5, (300, 5))])
    y = X.sum(axis=1) + 0.3 * rng.normal(size=360)
    return compute_coverage(AutoVicinalSVR().fit(X[:60], y[:60]), X[60:], y[60:])


def simulate_extrapolation_with_outlier(rng):
    X = rng.uniform(size=(100, 2))
    y = X.sum(axis=1) + 0.05 * rng.normal(size=100)
    X[0, 0] = 999
    return compute_coverage(AutoVicinalSVR().fit(X, y), [[3, 0.5]], 3.5)


@pytest.mark.parametrize(
    "simulate",
    [
        simulate_input_errors,
        simulate_missing_correlated_feature,
        simulate_target_dependent_noise,
        simulate_feature_dependent_noise,
    ],
)
def test_conditional_coverage_is_nominal(simulate):
    np.testing.assert_allclose(average_over_seeds(simulate), 0.9, atol=0.05)


@pytest.mark.parametrize(
    "simulate", [simulate_unsampled_interval, simulate_extrapolation, simulate_extrapolation_with_outlier]
)
def test_coverage_holds_far_from_training_rows(simulate):
    assert average_over_seeds(simulate) >= 0.8


def test_predicted_std_matches_residual_std():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1300, 2))
    y = X[:, 0] + 0.2 * rng.normal(size=1300)
    model = AutoVicinalSVR().fit(X[:300], y[:300])
    X[800:, 0] = np.nan
    means, stds = model.predict(X[300:], return_std=True)
    np.testing.assert_array_equal(means, model.predict(X[300:]))
    np.testing.assert_allclose(np.median(stds.reshape(2, -1), axis=1), [0.2, 1.02], rtol=0.15)


def test_skewed_residuals_give_asymmetric_intervals():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 1))
    model = AutoVicinalSVR().fit(x, 3 * x[:, 0] + rng.exponential(size=400))
    y_pred, lower, upper = model.predict_with_interval(x).mean(axis=0)
    assert upper - y_pred > 1.4 * (y_pred - lower)


@pytest.mark.parametrize(("low", "high"), [(0, np.inf), (-np.inf, 2.5), (0, 2.5)])
def test_predictions_are_clipped_at_target_point_masses(low, high):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(80, 2))
    model = AutoVicinalSVR().fit(X, np.clip(10 * (X[:, 0] - 0.4) + 0.5 * rng.normal(size=80), low, high))
    predictions = model.predict_with_interval(rng.uniform(-1, 2, (300, 2)))
    assert low <= predictions.min() < predictions.max() <= high


def test_unsupported_coverage_warns():
    x = np.arange(12.0)[:, None]
    model = AutoVicinalSVR().fit(x, np.sin(x[:, 0]))
    with pytest.warns(UserWarning, match=r"12 held-out rows support a coverage of 92\.3% at most") as record:
        assert np.ptp(model.predict_interval(x[:1], 0.99)) > np.ptp(model.predict_interval(x[:1]))
    assert {warning.filename for warning in record} == {__file__}


def test_coverage_is_nominal_with_partial_tuning_sample(monkeypatch):
    monkeypatch.setattr(constants, "MAX_TUNING_ROWS", 60)
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (2500, 2))
    y = np.sin(2 * X[:, 0]) * X[:, 1] + 0.02 * rng.normal(size=2500)
    assert 0.85 < compute_coverage(AutoVicinalSVR().fit(X[:1500], y[:1500]), X[1500:], y[1500:]) < 0.96


def test_interval_of_uncertain_row_is_independent_of_batch():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3))
    model = AutoVicinalSVR().fit(X, X.sum(axis=1) ** 2)
    X[rng.random(X.shape) < 0.3] = np.nan
    row_by_row = np.vstack([model.predict_interval(row[None]) for row in X])
    np.testing.assert_allclose(row_by_row, model.predict_interval(X), rtol=1e-6, atol=1e-9)


def test_probabilities_are_calibrated_for_many_classes():
    def simulate(rng):
        y = np.arange(750) % 30
        X = 2 * rng.normal(size=(30, 8))[y] + rng.normal(size=(750, 8))
        probabilities = AutoVicinalSVC().fit(X[:150], y[:150]).predict_proba(X[150:])
        return np.mean(probabilities.argmax(axis=1) == y[150:]), probabilities.max(axis=1).mean()

    accuracy, confidence = average_over_seeds(simulate)
    assert confidence == pytest.approx(accuracy, abs=0.04)


def test_missing_correlated_feature_lowers_confidence():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(440, 1)) + 0.1 * rng.normal(size=(440, 2))
    model = AutoVicinalSVC().fit(X[:140], X[:140, 0] > X[:140, 1])
    assert model.predict_proba(X[140:]).max(axis=1).mean() > 0.9
    assert model.predict_proba(X[140:] * [np.nan, 1]).max(axis=1).mean() < 0.65


@pytest.mark.filterwarnings("error")
def test_format_1_interval_spans_the_predictions_for_a_missing_value():
    model = load_model(Path(__file__).parents[2] / "stored_models/1/auto_svr.vrm")
    rows = pd.DataFrame({"mass": 2.0, "e_mass": 0.0, "length": [np.nan, *np.linspace(-0.9, 0.9, 50)]})
    (lower, upper), known = model.predict_interval(rows[:1])[0], model.predict(rows[1:])
    assert np.mean((lower <= known) & (known <= upper)) >= 0.9
