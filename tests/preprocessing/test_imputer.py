"""Measurement errors and missing values."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import clone, is_classifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR, VicinalSVC, VicinalSVR
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.imputation.mixture import TiedGaussianMixture
from vrmfuzzy.imputation.prior import InputPrior

ERROR_COLUMNS = {0: 3, 1: 4, 2: 5}
parametrize_estimators = pytest.mark.parametrize(
    "model",
    [
        VicinalSVC(standardize=True, tol=1e-8),
        VicinalSVR(standardize=True, tol=1e-8),
        AutoVicinalSVC(),
        AutoVicinalSVR(),
    ],
    ids=lambda model: type(model).__name__,
)


def make_noisy_data(model, row_count=80, seed=0):
    """Return X with three correlated features and their errors, and a target for the task of `model`."""
    rng = np.random.default_rng(seed)
    X_true = rng.normal(size=(row_count, 1)) + 0.4 * rng.normal(size=(row_count, 3))
    errors = np.where(rng.random((row_count, 3)) < 0.3, 2.0, 0.1)
    y = X_true.mean(axis=1)
    X = np.hstack([X_true + errors * rng.normal(size=(row_count, 3)), errors])
    return X, y > 0 if is_classifier(model) else y


def predict_scores(model, X):
    method = next(name for name in ("predict_proba", "decision_function", "predict") if hasattr(model, name))
    return getattr(model, method)(X)


def clone_with_errors(model, error_columns=ERROR_COLUMNS):
    return clone(model).set_params(error_columns=error_columns)


@parametrize_estimators
def test_zero_errors_equal_no_error_columns(model):
    X, y = make_noisy_data(model)
    X[:, 3:], X[::7, 1] = 0.0, np.nan
    for rows in slice(None), slice(1, 7):  # with and without missing values
        expected = predict_scores(clone(model).fit(X[rows, :3], y[rows]), X[rows, :3])
        np.testing.assert_array_equal(
            predict_scores(clone_with_errors(model).fit(X[rows], y[rows]), X[rows]), expected
        )


@parametrize_estimators
def test_predictions_are_invariant_to_units(model):
    X, y = make_noisy_data(model)
    X[::9, 0] = np.nan
    X_rescaled = X * [1000, 1, 0.01, 1000, 1, 0.01] + [273, 0, 0, 0, 0, 0]
    expected = predict_scores(clone_with_errors(model).fit(X, y), X)
    np.testing.assert_allclose(
        predict_scores(clone_with_errors(model).fit(X_rescaled, y), X_rescaled), expected, atol=1e-6
    )


@parametrize_estimators
def test_error_columns_improve_the_score(model):
    X, y = make_noisy_data(model, 1100)
    baseline = clone(model).fit(X[:100, :3], y[:100]).score(X[100:, :3], y[100:])
    assert clone_with_errors(model).fit(X[:100], y[:100]).score(X[100:], y[100:]) > baseline + 0.03


@parametrize_estimators
def test_missing_value_equals_a_large_error_and_is_batch_independent(model):
    X, y = make_noisy_data(model)
    fitted = clone(model).fit(X[:, :3], y)  # without missing values
    X[::3, 0] = np.nan
    np.testing.assert_allclose(
        predict_scores(fitted, X[3:4, :3]), predict_scores(fitted, X[:, :3])[3:4], atol=1e-6
    )
    imputer = clone_with_errors(model).fit(X, y).imputer_
    missing, noisy = (
        imputer.impute_rows(np.array([[x, 1, 1, e, 0.1, 0.1]]), "posterior", 1)
        for x, e in [(np.nan, 1), (5, 1e5)]
    )
    np.testing.assert_allclose(missing.centres, noisy.centres, atol=1e-6)
    np.testing.assert_allclose(missing.radii, noisy.radii, atol=1e-6)


def test_uncertain_rows_get_lower_confidence_and_wider_intervals():
    rows = np.array([[1.0, 1, 1, error, error, error] for error in (0, 1, 3)] + [[np.nan] * 3 + [0] * 3])
    classifier, regressor = (
        clone_with_errors(m).fit(*make_noisy_data(m, 150)) for m in (AutoVicinalSVC(), AutoVicinalSVR())
    )
    assert (np.diff(classifier.predict_proba(rows).max(axis=1)) < 0).all()
    assert (np.diff(np.ptp(regressor.predict_interval(rows), axis=1)) > 0).all()


@parametrize_estimators
def test_error_literal_equals_an_error_column(model):
    X, y = make_noisy_data(model)
    X[::7, 1] = np.nan
    columns = np.column_stack([X[:, :3], np.full(80, 0.5), 0.2 * np.abs(np.nan_to_num(X[:, 1]))])
    expected = predict_scores(clone_with_errors(model, {0: 3, 1: 4}).fit(columns, y), columns)
    fitted = clone_with_errors(model, {0: "+-0.5", 1: "20%"}).fit(X[:, :3], y)
    np.testing.assert_allclose(predict_scores(fitted, X[:, :3]), expected, atol=1e-6)


def test_posterior_matches_numerical_integration():
    mixture = TiedGaussianMixture(
        np.array([[-1.0, 0], [1.5, 1]]), np.log([0.3, 0.7]), np.array([[0.5, 0.3], [0.3, 0.8]])
    )
    grid = np.stack(np.meshgrid(*[np.linspace(-8, 8, 321)] * 2), axis=-1).reshape(-1, 2)
    components = zip(np.exp(mixture.log_weights), mixture.means, strict=True)
    density = sum(w * stats.multivariate_normal(mean, mixture.covariance).pdf(grid) for w, mean in components)
    density *= stats.norm(0.2, 0.6).pdf(grid[:, 0])  # the second value is missing
    mean = np.average(grid, 0, density)
    prior = InputPrior(np.zeros(2), np.ones(2), (mixture,), np.arange(2))
    posterior = prior.compute_posterior(np.array([[0.2, np.nan]]), np.array([[0.6, 0.0]]), 1)
    np.testing.assert_allclose(posterior.centres[0], mean, atol=1e-6)
    np.testing.assert_allclose(posterior.radii[0] ** 2, np.average((grid - mean) ** 2, 0, density), atol=1e-6)


def test_prior_deconvolves_measurement_noise():
    rng = np.random.default_rng(0)
    X_true = rng.multivariate_normal([1, -2], [[1, 0.8], [0.8, 1]], 1000)
    errors = rng.choice([0.1, 2.0], (1000, 2))
    prior = InputPrior.fit(X_true + errors * rng.normal(size=(1000, 2)), errors, np.ones(1000))
    posterior = prior.compute_posterior(np.array([[np.nan, np.nan], [2, np.nan]]), np.zeros((2, 2)), 1)
    np.testing.assert_allclose(posterior.centres, [[1, -2], [2, -1.2]], atol=0.15)
    np.testing.assert_allclose(posterior.radii, [[1, 1], [0, 0.6]], atol=0.15)


@parametrize_estimators
def test_outlier_with_an_equally_large_error_keeps_the_score(model):
    X, y = make_noisy_data(model, 600)
    expected = clone_with_errors(model).fit(X[:100], y[:100]).score(X[100:], y[100:])
    X[7, [0, 3]] = 1e9
    assert clone_with_errors(model).fit(X[:100], y[:100]).score(X[100:], y[100:]) > expected - 0.02


def test_correlated_columns_are_imputed_in_any_column_order():
    rng = np.random.default_rng(0)
    first = rng.normal(size=(150, 100))
    X = np.hstack([first, -first + 0.1 * rng.normal(size=first.shape)])
    X_test, permutation = np.where(np.arange(200) < 100, np.nan, X[:5]), rng.permutation(200)
    X[rng.random(X.shape) < 0.002] = np.nan

    def impute_in_order(order):
        prior = InputPrior.fit(X[:, order], np.zeros(X.shape), np.ones(150))
        return prior.compute_posterior(X_test[:, order], np.zeros(X_test.shape), 1).centres

    centers = impute_in_order(np.arange(200))
    assert np.abs(centers[:, :100] - first[:5]).mean(axis=0).max() < 0.5  # mean imputation gives 0.8
    np.testing.assert_allclose(impute_in_order(permutation), centers[:, permutation], atol=1e-9)


def test_imputation_follows_a_nonlinear_relation():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 300)
    prior = InputPrior.fit(np.column_stack([x, x**2]), np.zeros((300, 2)), np.ones(300))
    posterior = prior.compute_posterior(np.array([[-1.6, np.nan], [0, np.nan]]), np.zeros((2, 2)), 1)
    # A single Gaussian would give 1.33 for both.
    np.testing.assert_allclose(posterior.centres[:, 1], [2.56, 0], atol=0.5)


@parametrize_estimators
def test_wide_table_with_empty_columns_and_rows_is_fitted(model):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(60, 1))
    X = signal + 0.3 * rng.normal(size=(60, 120))
    X[rng.random(X.shape) < 0.3], X[:, 5], X[:, 6], X[0] = np.nan, np.nan, 3.0, np.nan
    y = signal[:, 0] > 0 if is_classifier(model) else signal[:, 0]
    assert clone(model).fit(X[:25], y[:25]).score(X[25:], y[25:]) > 0.7


@pytest.mark.parametrize(("vicinity", "radius_per_std"), [("soft", 1), ("hard", 3**0.5)])
def test_direct_error_variance_adds_to_the_rule_variance(vicinity, radius_per_std):
    X, y = make_noisy_data(VicinalSVR())
    model = VicinalSVR(error_columns={0: 3, 1: 3}, error_model="direct", vicinity=vicinity).fit(X[:, :4], y)
    vicinities = model.vicinities(X[:, :4])
    np.testing.assert_array_equal(vicinities.centres, X[:, :3])
    np.testing.assert_allclose(
        vicinities.radii**2, (radius_per_std * X[:, [3]] * [1, 1, 0]) ** 2 + model.radii_[:, None] ** 2
    )


def test_column_names_equal_indices_in_cross_validation():
    X, y = make_noisy_data(VicinalSVR())
    frame = pd.DataFrame(X, columns=["a", "b", "c", "e_a", "e_b", "e_c"])
    frame = frame[["e_b", "a", "e_a", "b", "c", "e_c"]]
    named = VicinalSVR(error_columns={name: f"e_{name}" for name in "abc"}, tol=1e-9)
    np.testing.assert_allclose(
        cross_val_score(named, frame, y), cross_val_score(clone_with_errors(named), X, y)
    )


@pytest.mark.parametrize(
    ("error_columns", "message"),
    [
        ({"mass": "e_mas"}, "Did you mean 'e_mass'"),
        ({"mass": 7}, "X has 2 columns"),
        ({"mass": "mass"}, "both as a feature and as an error"),
        ({"mass": "e_mass"}, "'e_mass' has -999 in row 2"),
    ],
)
def test_invalid_error_columns_raise(error_columns, message):
    with pytest.raises(InputError, match=message):
        VicinalSVR(error_columns=error_columns).fit(
            pd.DataFrame({"mass": [1, 2, 3], "e_mass": [1, 1, -999]}), [1, 2, 3]
        )


def test_negative_errors_from_a_scaler_raise_with_a_hint():
    with pytest.raises(InputError, match="scaler"):
        make_pipeline(StandardScaler(), VicinalSVR(error_columns=ERROR_COLUMNS)).fit(
            *make_noisy_data(VicinalSVR())
        )


@pytest.mark.filterwarnings("ignore:The target value")
@pytest.mark.parametrize("model", [VicinalSVR(C=10.0), AutoVicinalSVR()], ids=["svr", "auto"])
def test_noisy_targets_are_downweighted(model):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (380, 2))
    y, errors = np.sin(2 * X[:, 0]) + X[:, 1], rng.choice([0.05, 2.0], 80)
    noisy = y[:80] + errors * rng.normal(size=80)
    baseline = 1 - clone(model).fit(X[:80], noisy).score(X[80:], y[80:])
    assert 1 - clone(model).fit(X[:80], noisy, target_error=errors).score(X[80:], y[80:]) < 0.8 * baseline
    noisy[0], errors[0] = 1e6, 1e6
    assert 1 - clone(model).fit(X[:80], noisy, target_error=errors).score(X[80:], y[80:]) < 0.8 * baseline
    exact = clone(model).fit(X[:80], noisy, target_error=np.zeros(80))
    np.testing.assert_array_equal(exact.predict(X), clone(model).fit(X[:80], noisy).predict(X))


def test_masked_value_equals_nan_and_missing_target_raises():
    X, y = make_noisy_data(VicinalSVR())
    X[::5, 0] = -9999
    masked, X_nan = np.ma.masked_equal(X, -9999), np.where(X == -9999, np.nan, X)
    np.testing.assert_array_equal(
        VicinalSVR().fit(masked, y).predict(masked), VicinalSVR().fit(X_nan, y).predict(X_nan)
    )
    with pytest.raises(ValueError, match=r"row 0|NaN"):
        AutoVicinalSVR().fit(X_nan, [None, *y[1:]])


def test_index_that_is_another_column_label_raises():
    X, y = make_noisy_data(VicinalSVR())
    with pytest.raises(InputError, match="string names"):
        VicinalSVR(error_columns={1: 0}).fit(pd.DataFrame(X[:, :4], columns=[1, 2, 3, 0]), y)
