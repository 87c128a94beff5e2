"""Data-entry errors in the target are removed, and large effects are kept."""

import numpy as np
import pytest

from vrmfuzzy import AutoVicinalSVR, VicinalSVR
from vrmfuzzy.outliers.clusters import find_clustered_rows
from vrmfuzzy.outliers.removal import find_outliers_to_remove
from vrmfuzzy.targets import RegressionTarget
from vrmfuzzy.vicinities import Vicinities

pytestmark = pytest.mark.filterwarnings("error")


def make_smooth_regression(row_count=580, seed=0):
    X = np.random.default_rng(seed).normal(size=(row_count, 3))
    return X, 10 + X[:, 0] + np.sin(2 * X[:, 1])


@pytest.mark.parametrize("outliers", [[100.0], [-999.0], [104.0, 97.0], [1e6, 110.0, -999.0]], ids=str)
def test_outliers_are_reported_and_their_rows_dropped(outliers):
    (X, y), outlier_count = make_smooth_regression(), len(outliers)
    with pytest.warns(UserWarning, match="far from what") as caught:
        model = AutoVicinalSVR().fit(X[:80], np.append(outliers, y[outlier_count:80]))
    (message,) = (str(warning.message) for warning in caught)
    assert all(f"{value:g}" in message for value in outliers)
    assert {warning.filename for warning in caught} == {__file__}
    clean_model = AutoVicinalSVR().fit(X[outlier_count:80], y[outlier_count:80])
    np.testing.assert_array_equal(model.predict_interval(X[80:]), clean_model.predict_interval(X[80:]))


@pytest.mark.parametrize("outlier_count", [1, 7])
def test_svr_target_scale_ignores_outliers(outlier_count):
    X, y = make_smooth_regression()
    expected = VicinalSVR().fit(X[:80], y[:80]).score(X[80:], y[80:])
    y_corrupted = np.append(np.full(outlier_count, -999.0), y[outlier_count:80])
    assert VicinalSVR().fit(X[:80], y_corrupted).score(X[80:], y[80:]) > expected - 0.1


def test_rare_category_does_not_explain_an_outlier():
    X, y = make_smooth_regression(60)
    with pytest.warns(UserWarning, match="100 is far"):
        AutoVicinalSVR().fit(np.hstack([X, np.eye(60, 20)]), np.append(100, y[1:]))


@pytest.mark.parametrize("treated_count", [1, 2, 3])
@pytest.mark.parametrize("other_feature_count", [1, 30])
def test_extreme_targets_explained_by_an_indicator_are_fitted(treated_count, other_feature_count):
    rng = np.random.default_rng(0)
    X = np.column_stack([np.arange(90) < treated_count, rng.normal(size=(90, other_feature_count))])
    y = 10 + 100 * X[:, 0] + X[:, 1] + 0.1 * rng.normal(size=90)
    np.testing.assert_allclose(
        AutoVicinalSVR().fit(X, y).predict(X[:treated_count]), y[:treated_count], rtol=0.1
    )


def test_outlier_among_treated_rows_is_detected():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.arange(90) < 3, rng.normal(size=90)])
    y = 10 + X @ [100, 1] + 0.1 * rng.normal(size=90)
    with pytest.warns(UserWarning, match="1100 is far"):
        model = AutoVicinalSVR().fit(X, np.append(1100, y[1:]))
    assert model.predict([[1, 0]]) == pytest.approx(110, abs=3)


@pytest.mark.parametrize("x_extreme", [[20.0], [20.2, 20.5, 21.0], [-30.0, 20.0, 200.0]], ids=str)
def test_high_leverage_points_on_the_trend_are_fitted(x_extreme):
    rng = np.random.default_rng(0)
    x = np.append(x_extreme, rng.uniform(size=57))[:, None]
    model = AutoVicinalSVR().fit(x, 2 * x[:, 0] + 0.03 * rng.normal(size=len(x)))
    np.testing.assert_allclose(model.predict(x[: len(x_extreme)]), 2 * np.array(x_extreme), rtol=0.05)


def test_extreme_targets_explained_by_an_interaction_are_fitted():
    X = np.column_stack([np.arange(90) < 15, np.arange(90) % 5 == 0, make_smooth_regression(90)[0]])
    y = X[:, 2] + 100 * X[:, 0] * X[:, 1]
    assert AutoVicinalSVR().fit(X, y).predict([[1, 1, 0, 0, 0]]) > 85


@pytest.mark.parametrize("peak", [lambda x: np.exp(-4 * x**2), lambda x: np.abs(x) < 0.15])
def test_narrow_peak_is_fitted(peak):
    x = np.linspace(-10, 10, 201)
    assert AutoVicinalSVR().fit(x[:, None], 1 + np.sin(x) + 100 * peak(x)).predict([[0.0]]) > 85


@pytest.mark.parametrize("error_count", [4, 8, 16])
@pytest.mark.parametrize(
    "corrupt", [lambda y: 100 * y, lambda y: 0 * y - 999, lambda y: -y], ids=["x 100", "-999", "sign"]
)
def test_accuracy_survives_many_gross_errors(corrupt, error_count):
    X, y = make_smooth_regression()
    y_train = y[:80] + 0.1 * np.random.default_rng(1).normal(size=80)
    y_train[:error_count] = corrupt(y_train[:error_count])
    with pytest.warns(UserWarning, match=f"^{error_count} target values"):
        model = AutoVicinalSVR().fit(X[:80], y_train)
    assert model.score(X[80:], y[80:]) > 0.95


def test_error_inside_the_target_range_is_removed():
    x = np.linspace(0, 10, 60)
    y = 10 * x + 0.3 * np.random.default_rng(0).normal(size=60)
    y[10] = 61.9  # transposed digits
    with pytest.warns(UserWarning, match="61.9 is far"):
        model = AutoVicinalSVR().fit(x[:, None], y)
    assert model.predict(x[[10], None]) == pytest.approx(10 * x[10], abs=0.3)


def test_removal_can_be_disabled():
    X, y = make_smooth_regression(200)
    y += 100 * (np.arange(200) % 20 == 0)
    assert AutoVicinalSVR(remove_outliers=False).fit(X, y).predict(X).mean() == pytest.approx(
        y.mean(), rel=0.05
    )


@pytest.mark.parametrize(("step_count", "height"), [(2, 40), (3, -60), (5, 25)])
def test_step_at_the_edge_of_a_feature_is_kept(step_count, height):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(70, 3))
    y, step_rows = 5 * X[:, 0] + 0.2 * rng.normal(size=70), X[:, 1].argsort()[:step_count]
    y[step_rows] += height
    assert not find_outliers_to_remove(Vicinities.from_points(X), RegressionTarget(y)).any()


@pytest.mark.parametrize(
    "draw_target",
    [
        lambda rng: rng.lognormal(0, 2, 150),
        lambda rng: 1 + rng.pareto(1.5, 150),
        lambda rng: (rng.random(150) < 0.05) * rng.lognormal(5, 1.5, 150),
        lambda rng: 1.0 * rng.poisson(rng.gamma(0.1, 5, 150)),
    ],
    ids=["lognormal", "Pareto", "rare claims", "overdispersed counts"],
)
def test_tail_of_a_skewed_target_is_kept(draw_target):
    for rng in map(np.random.default_rng, range(10)):
        rows = Vicinities.from_points(rng.normal(size=(150, 3)))
        assert not find_outliers_to_remove(rows, RegressionTarget(draw_target(rng))).any()


def test_stated_error_accounts_for_a_large_residual():
    X, y = make_smooth_regression(60)
    target = RegressionTarget(np.append(22, y[1:]), np.append(10, np.full(59, 0.1)))
    assert not find_outliers_to_remove(Vicinities.from_points(X), target).any()


def test_random_rows_are_rarely_a_cluster():
    tables = np.random.default_rng(0).normal(size=(200, 80, 3))
    assert np.mean([find_clustered_rows(X[:4], X[4:]).any() for X in tables]) < 0.03
