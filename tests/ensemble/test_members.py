"""Datasets on which one kind of ensemble member must dominate the average."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeCV

from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR


def make_spectra(concentrations, rng):
    """Return spectra with one weak peak per analyte, on a baseline of much larger variance."""
    x = np.linspace(0, 1, 200)
    peaks = np.exp(-(((x - np.linspace(0.2, 0.8, concentrations.shape[1])[:, None]) / 0.05) ** 2))
    baseline = rng.normal(size=(len(concentrations), 3)) @ x ** np.arange(3)[:, None]
    return baseline + 0.01 * concentrations @ peaks + 1e-3 * rng.normal(size=(len(concentrations), 200))


def test_regression_on_spectra_matches_ridge():
    rng = np.random.default_rng(0)
    concentrations = rng.normal(size=(340, 3))
    X, y = make_spectra(concentrations, rng), concentrations[:, 0]
    models = AutoVicinalSVR(), RidgeCV(np.logspace(-9, 3, 25))
    auto_std, ridge_std = (np.std(model.fit(X[:40], y[:40]).predict(X[40:]) - y[40:]) for model in models)
    assert auto_std < 1.15 * ridge_std


def test_classification_of_spectra_matches_lda():
    rng = np.random.default_rng(0)
    y = np.arange(350) % 5
    # The class means are collinear.
    X = make_spectra(y[:, None] * [0.5, 0.0] + 0.05 * rng.normal(size=(350, 2)), rng)
    models = AutoVicinalSVC(), LinearDiscriminantAnalysis()
    auto_score, lda_score = (model.fit(X[:50], y[:50]).score(X[50:], y[50:]) for model in models)
    assert auto_score >= min(lda_score, 0.99) - 0.02


def test_nonlinear_function_of_correlated_column_difference_is_learned():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(620, 1)) + 0.1 * rng.normal(size=(620, 5))
    y = np.sin(15 * (X[:, 0] - X[:, 1]))
    assert AutoVicinalSVR().fit(X[:120], y[:120]).score(X[120:], y[120:]) > 0.85


def test_trend_is_extrapolated_but_extreme_input_is_clipped():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(80, 2))
    model = AutoVicinalSVR().fit(X, X @ [1, -1] + 0.05 * rng.normal(size=80))
    assert model.predict([[2, 0.5]]) == pytest.approx(1.5, abs=0.25)
    assert model.predict([[999, 0.5]]) < 12


def test_log_target_prediction_approximates_conditional_mean():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3400, 2))
    median = np.exp(1.5 * X[:, 0])
    model = AutoVicinalSVR().fit(X[:400], (median * rng.lognormal(sigma=0.8, size=3400))[:400])
    assert model.selected_[0]["log"]
    assert np.median(model.predict(X[400:]) / median[400:]) == pytest.approx(np.exp(0.8**2 / 2), rel=0.12)


def test_uninformative_measurement_errors_are_ignored():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1)) + 0.3 * rng.normal(size=(400, 2))
    X_with_errors, y = np.column_stack([X, rng.uniform(0, 3, 400)]), X[:, 0] - X[:, 1]
    model = AutoVicinalSVR(error_columns={0: 2}).fit(X_with_errors[:100], y[:100])
    assert model.selected_[0]["error_model"] == "ignored"
    assert model.score(X_with_errors[100:], y[100:]) > 0.99
