"""The ensemble adds a missing indicator only where missingness is informative."""

import numpy as np
import pytest

from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR, load_model, save_model


def make_incomplete_data(n_train, common_factor=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_train + 600, 6)) + common_factor * rng.normal(size=(n_train + 600, 1))
    X[:, 2:][rng.random((len(X), 4)) < 0.1] = np.nan
    return X, rng


@pytest.mark.parametrize(("n_train", "common_factor"), [(60, 0), (150, 3)])
def test_missingness_that_predicts_class_is_used(n_train, common_factor):
    X, rng = make_incomplete_data(n_train, common_factor)
    y = rng.integers(0, 2, len(X))
    X[rng.random(len(X)) < np.where(y, 0.9, 0.1), 0] = np.nan
    assert AutoVicinalSVC().fit(X[:n_train], y[:n_train]).score(X[n_train:], y[n_train:]) > 0.85


def test_small_missingness_effect_is_detected_and_saved(tmp_path):
    X, rng = make_incomplete_data(80)
    is_missing = rng.random(len(X)) < 0.3
    y = 10 * X[:, 1] + is_missing + 0.1 * rng.normal(size=len(X))
    X[is_missing, 0] = np.nan
    save_model(AutoVicinalSVR().fit(X[:80], y[:80]), tmp_path / "m.vrm")
    y_pred, lower, upper = load_model(tmp_path / "m.vrm").predict_with_interval(X[80:]).T
    assert np.std(y_pred - y[80:]) < 0.2
    assert np.mean((lower < y[80:]) & (y[80:] < upper)) > 0.8


def test_random_missingness_with_larger_residuals_adds_no_indicator():
    def has_indicators(seed):
        X = make_incomplete_data(40, seed=seed)[0][:40]
        y = np.where(np.isnan(X[:, 2]), np.random.default_rng(seed).normal(size=40), X[:, 2])
        return len(AutoVicinalSVR().fit(X, y).imputer_.indicator_columns) > 0

    assert sum(map(has_indicators, range(10))) <= 1
