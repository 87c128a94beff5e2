"""Default settings are accurate for any table shape, and invariant to units and column order."""

from itertools import product

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_iris
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR, VicinalSVC, VicinalSVR


def predict_scores(model, X):
    names = "predict_interval", "predict_proba", "decision_function", "predict"
    return next(getattr(model, name) for name in names if hasattr(model, name))(X)


@pytest.mark.parametrize("feature_count", [2, 10, 100, 1000, 5000])
def test_defaults_match_sklearn_when_class_variances_differ(feature_count):
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    X = rng.normal(size=(600, feature_count)) * np.where(y, 1.1, 1)[:, None]
    X[:, :20] += 0.8 * y[:, None]
    y_continuous = scale(y + 0.2 * rng.normal(size=600))
    for model, reference, target in (VicinalSVC(), SVC(), y), (VicinalSVR(), SVR(), y_continuous):
        actual, expected = (
            m.fit(X[:100], target[:100]).score(X[100:], target[100:]) for m in (model, reference)
        )
        assert actual == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("solver", ["smo", "osqp"])
@pytest.mark.parametrize("factor", [1e-30, 1e-3, 1e3, 1e30])
@pytest.mark.filterwarnings("error")
def test_svr_is_equivariant_to_the_target_scale(factor, solver):
    X = np.random.default_rng(0).uniform(-3, 3, (80, 1))
    y = np.sin(X[:, 0])
    model = VicinalSVR(solver=solver).fit(X, factor * y)
    assert model.score(X, factor * y) > 0.98
    assert model.epsilon_ == pytest.approx(0.1 * factor * y.std())
    np.testing.assert_allclose(model.predict(X) / factor, clone(model).fit(X, y).predict(X), atol=2e-3)


def test_scale_defaults_match_sklearn_on_a_standardized_target():
    X = np.random.default_rng(0).normal(size=(60, 2))
    y = 50 * np.sin(X[:, 0])
    model = VicinalSVR(radius="none", tol=1e-8).fit(X, y)
    reference = SVR(C=y.std(), epsilon=0.1 * y.std(), tol=1e-8).fit(X, y)
    np.testing.assert_allclose(model.dual_coef_, reference.dual_coef_, atol=1e-3)
    np.testing.assert_allclose(model.predict(X), reference.predict(X), atol=1e-4)


@pytest.mark.parametrize("observed_count", [0, 1, 2])
@pytest.mark.parametrize(
    "model", [VicinalSVC(), VicinalSVR(), VicinalSVR(standardize=True), AutoVicinalSVR()], ids=repr
)
def test_nearly_empty_training_column_is_ignored(model, observed_count):
    X = np.random.default_rng(0).normal(size=(100, 3)) * [1, 1e3, 1] + 50
    y = X[:, 0] > 50 if is_classifier(model) else X[:, 0]
    X_train = X[:60].copy()
    X_train[observed_count:, 1] = np.nan
    reference = clone(model).fit(X[:60, ::2], y[:60])
    actual = predict_scores(clone(model).fit(X_train, y[:60]), X[60:])
    np.testing.assert_allclose(actual, predict_scores(reference, X[60:, ::2]), atol=5e-3)


def test_attributes_include_an_empty_column():
    X = np.random.default_rng(0).normal(size=(30, 3)) * [1, np.nan, 1]
    model = VicinalSVR().fit(X, X[:, 0])
    np.testing.assert_array_equal(model.scale_, [1, np.inf, 1])
    np.testing.assert_array_equal(model.support_vectors_, np.nan_to_num(X)[model.support_])
    np.testing.assert_array_equal(model.vicinities(X).radii, model.radii_[:, None] * [1, 0, 1])


def test_mostly_missing_column_is_scaled_by_observed_values():
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[20:, 1] = np.nan
    model = VicinalSVR(standardize=True).fit(X, X[:, 0])
    assert model.scale_[1] == pytest.approx(np.nanstd(X[:, 1]), rel=0.15)


def iter_models_and_datasets():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70, 4))
    y = X[:, 0] * X[:, 1] + 0.3 * rng.normal(size=70)
    grid = np.array(list(product(range(3), repeat=4)), float)
    response = grid @ [1, 2, 0, -1] + rng.normal(size=81)
    yield AutoVicinalSVR(), X, y
    yield AutoVicinalSVC(), np.where(rng.random(X.shape) < 0.1, np.nan, X), y > 0
    yield AutoVicinalSVC(), *load_iris(return_X_y=True)
    yield AutoVicinalSVR(), grid, response
    yield AutoVicinalSVC(), grid, response > 2


@pytest.mark.parametrize(("model", "X", "y"), list(iter_models_and_datasets()))
def test_predictions_are_invariant_to_column_order(model, X, y):
    expected = predict_scores(clone(model).fit(X, y), X)
    for order in [3, 2, 1, 0], [1, 2, 3, 0]:
        np.testing.assert_allclose(
            predict_scores(clone(model).fit(X[:, order], y), X[:, order]), expected, atol=1e-9
        )


def test_probabilities_are_invariant_to_class_labels():
    X, y = load_iris(return_X_y=True)
    expected = AutoVicinalSVC().fit(X, y).predict_proba(X)
    renamed = AutoVicinalSVC().fit(X, np.array(["c", "a", "b"])[y])
    np.testing.assert_allclose(renamed.predict_proba(X)[:, [2, 0, 1]], expected, atol=1e-3)
