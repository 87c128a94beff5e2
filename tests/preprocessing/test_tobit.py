"""A censored target is fitted and scored as an inequality."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.metrics.pairwise import rbf_kernel

from vrmfuzzy import AutoVicinalSVR, VicinalSVR
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.imputation.censored import compute_cavity_moments
from vrmfuzzy.targets import RegressionTarget


def make_lognormal_split(seed, row_count=100):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(row_count + 500, 3))
    y = np.exp(0.5 * X[:, 0] - 0.3 * X[:, 1] + 0.1 * rng.normal(size=len(X)))
    return X[:row_count], y[:row_count], X[row_count:], y[row_count:]


@pytest.mark.parametrize("solver", ["smo", "osqp"])
def test_svr_matches_the_primal_with_one_sided_losses(solver):
    X, y, _, _ = make_lognormal_split(0, 30)
    flags = 1.0 * (y < 0.8) - (y > 1.6)
    y = y.clip(0.8, 1.6)
    model = VicinalSVR(radius="none", C=5, gamma=0.3, epsilon=0.05, tol=1e-6, solver=solver)
    w, b = cp.Variable(30), cp.Variable()
    f = np.linalg.cholesky(rbf_kernel(X, gamma=0.3) + 1e-10 * np.eye(30)) @ w + b
    loss = cp.sum(cp.pos(f - y - 0.05)[flags >= 0]) + cp.sum(cp.pos(y - f - 0.05)[flags <= 0])
    cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + 5 * loss)).solve()
    np.testing.assert_allclose(model.fit(X, y, target_limit=flags).predict(X), f.value, atol=1e-3)


def test_cavity_moments_match_rejection_sampling():
    covariance = 0.6 * np.ones((4, 4)) + 0.4 * np.eye(4)
    values, flags = np.array([0.3, -0.2, 0.5, 0.0]), np.array([0, 1, -1, 0])
    means, variances = compute_cavity_moments(covariance, values, flags)
    cross_covariance = covariance[1:, 0]
    conditional = multivariate_normal(
        cross_covariance * 0.3, covariance[1:, 1:] - np.outer(cross_covariance, cross_covariance), seed=0
    )
    draws = conditional.rvs(400_000)
    last = draws[(draws[:, 0] < -0.2) & (draws[:, 1] > 0.5), 2]
    np.testing.assert_allclose([means[3], variances[3]], [last.mean(), last.var()], atol=0.02)


@pytest.mark.parametrize("flag", [1, -1])
def test_auto_outperforms_dropping_and_substitution_with_valid_coverage(flag):
    def run_trial(seed):
        X, y, X_test, y_test = make_lognormal_split(seed)
        is_censored = flag * y < flag * (limit := np.quantile(y, 0.5 - 0.15 * flag))
        models = (
            AutoVicinalSVR().fit(X, np.where(is_censored, limit, y), target_limit=flag * is_censored),
            AutoVicinalSVR().fit(X, np.where(is_censored, limit / 2 if flag > 0 else limit, y)),
            AutoVicinalSVR().fit(X[~is_censored], y[~is_censored]),
        )
        lower, upper = models[0].predict_interval(X_test).T
        errors = [np.std(np.log(model.predict(X_test).clip(0.01) / y_test)) for model in models]
        return [np.mean((lower < y_test) & (y_test < upper)), *errors]

    coverage, tobit_error, *baseline_errors = np.mean([run_trial(seed) for seed in range(3)], axis=0)
    assert tobit_error < min(baseline_errors)
    assert 0.83 < coverage < 0.96


def test_censored_text_targets_equal_flags():
    X, y, X_test, _ = make_lognormal_split(0, 40)
    cells = pd.Series(["<0.8" if value < 0.8 else str(value) for value in y])
    text_model = AutoVicinalSVR().fit(X, cells)
    flag_model = AutoVicinalSVR().fit(X, y.clip(0.8), target_limit=y < 0.8)
    np.testing.assert_allclose(text_model.predict(X_test), flag_model.predict(X_test))
    assert text_model.score(X, cells) > flag_model.score(X, y.clip(0.8))


def test_uninformative_bound_has_little_effect():
    X, y, X_test, y_test = make_lognormal_split(1)
    model = AutoVicinalSVR().fit(X, np.append(1e9, y[1:]), target_limit=np.arange(100) == 0)
    assert model.score(X_test, y_test) > 0.93


def test_censored_loss_is_one_sided():
    target = RegressionTarget(np.full(5, 2.0), limits=np.array([1, 1, -1, -1, 0]))
    assert list(target.compute_losses(np.array([1, 4, 5, 1, 1]))) == [0, 4, 0, 1, 1]


@pytest.mark.parametrize(
    ("flags", "message"), [([1, 1, -1], "Every target is censored"), ([0, 2, 0], "a flag for each")]
)
def test_invalid_flags_raise(flags, message):
    with pytest.raises(InputError, match=message):
        AutoVicinalSVR().fit([[0], [1], [2]], [1, 2, 3], target_limit=flags)
