"""Censored inputs (detection limits), whose vicinities are truncated posteriors."""

import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone, is_classifier

from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR, VicinalSVC, VicinalSVR, load_model, save_model
from vrmfuzzy._utils.truncated_normal import compute_truncated_moments
from vrmfuzzy.imputation.censored import CensoredPrior
from vrmfuzzy.imputation.mixture import TiedGaussianMixture
from vrmfuzzy.imputation.prior import InputPrior

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

LIMIT_COLUMNS = {0: 3, 1: 4, 2: 5}
COVARIANCE = np.array([[1, 0.8, 0.6], [0.8, 1, 0.7], [0.6, 0.7, 1]])
LOG_VALUES = np.random.default_rng(0).multivariate_normal(np.zeros(3), COVARIANCE, 200_000)


def make_censored_regression(n_samples):
    """Return X and y. X has three log-normal features, about a third left-censored, and then their flags."""
    values, limits = np.exp(LOG_VALUES[:n_samples]), np.array([0.7, 0.6, 0.8])
    return np.hstack([np.maximum(values, limits), values < limits]), LOG_VALUES[:n_samples].sum(axis=1)


@pytest.mark.parametrize("bound", [-20.0, -1.0, 2.0, 90.0])
@pytest.mark.parametrize("censoring", [1, -1])
def test_truncated_moments_match_scipy(bound, censoring):
    interval = (-np.inf, (bound - 1) / 2) if censoring == 1 else ((bound - 1) / 2, np.inf)
    mean, variance_ratio = compute_truncated_moments(1.0, 4.0, np.array(bound), np.array(censoring))
    expected = stats.truncnorm(*interval, 1, 2).stats()
    np.testing.assert_allclose([mean, 4 * variance_ratio], expected, rtol=1e-4)


@pytest.mark.parametrize("censoring", [(1, 1, 1), (1, -1, 0), (-1, 0, 0)])
def test_ep_posterior_matches_importance_sampling(censoring):
    block = TiedGaussianMixture(np.zeros((1, 3)), np.zeros(1), COVARIANCE)
    prior = CensoredPrior(np.zeros(3, bool), InputPrior(np.zeros(3), np.ones(3), (block,), np.arange(3)))
    row, censoring = np.array([0.3, -0.2, 0.1]), np.array(censoring)
    likelihoods = np.where(
        censoring, censoring * (row - LOG_VALUES) > 0, stats.norm(row, 0.3).pdf(LOG_VALUES)
    )
    mean = np.average(LOG_VALUES, 0, likelihoods.prod(axis=1))
    std = np.average((LOG_VALUES - mean) ** 2, 0, likelihoods.prod(axis=1)) ** 0.5
    posterior = prior.compute_posterior(row[None], np.where(censoring, 0, 0.3)[None], censoring[None], 1)
    np.testing.assert_allclose(posterior.centres[0], np.where(censoring, mean, row), atol=0.02)
    np.testing.assert_allclose(posterior.radii[0], np.where(censoring, std, 0), atol=0.03)


def test_prior_recovers_the_uncensored_moments():
    X, _ = make_censored_regression(1000)
    prior = CensoredPrior.fit(X[:, :3], np.zeros((1000, 3)), X[:, 3:], np.ones(1000)).gaussian
    (block,), order = prior.blocks, prior.column_order
    mean, std, log_values = prior.mean[order], prior.std[order], LOG_VALUES[:1000, order]
    np.testing.assert_allclose(mean + std * block.means[0], log_values.mean(axis=0), atol=0.05)
    np.testing.assert_allclose(block.covariance * np.outer(std, std), np.cov(log_values.T), atol=0.1)


@pytest.mark.parametrize("model", [VicinalSVC(), VicinalSVR(), AutoVicinalSVC(), AutoVicinalSVR()], ids=str)
def test_reloaded_model_predicts_single_censored_rows_like_a_batch(model, tmp_path):
    X, y = make_censored_regression(60)
    X[::9, 0] = np.nan
    model = clone(model).set_params(limit_columns=LIMIT_COLUMNS).fit(X, y > 0 if is_classifier(model) else y)
    save_model(model, tmp_path / "m.vrm")
    method = next(name for name in ("predict_proba", "decision_function", "predict") if hasattr(model, name))
    row_outputs = [getattr(load_model(tmp_path / "m.vrm"), method)(row[None])[0] for row in X[:12]]
    np.testing.assert_allclose(row_outputs, getattr(model, method)(X)[:12], atol=1e-6)


def test_imputed_values_satisfy_extreme_bounds():
    X, y = make_censored_regression(100)
    X[:, 2], X[:, 5] = 10, np.arange(100) > 0  # The only uncensored value equals the detection limit.
    model = VicinalSVR(limit_columns=LIMIT_COLUMNS).fit(X, y)
    rows = np.array([[bound, 1, 10, censoring, 0, 1] for bound in (1e-9, 1, 1e9) for censoring in (1, -1)])
    imputed = model.imputer_.impute_rows(rows, "posterior", 1)
    assert (rows[:, 3] * (rows[:, 0] - imputed.centres[:, 0]) > 0).all()
    assert (imputed.centres > 0).all() and (imputed.centres[:, 2] < 10).all()
    assert (imputed.radii[:, [0, 2]] > 0).all() and not imputed.radii[:, 1].any()


def test_modeling_censoring_outperforms_substituting_the_bound_or_nan():
    X, y = make_censored_regression(1100)

    def compute_error(X, **params):
        return np.std(AutoVicinalSVR(**params).fit(X[:100], y[:100]).predict(X[100:]) - y[100:])

    X_missing = np.where(X[:, 3:], np.nan, X[:, :3])
    assert compute_error(X, limit_columns=LIMIT_COLUMNS) < compute_error(X[:, :3]) < compute_error(X_missing)


def test_invalid_limit_columns_raise():
    X, y = make_censored_regression(20)
    with pytest.raises(ValueError, match=r"Limit column 1 has .* Use 1 for an upper limit"):
        VicinalSVR(limit_columns={0: 1}).fit(X, y)
    with pytest.raises(ValueError, match="both as an error and as a limit flag"):
        VicinalSVR(limit_columns={0: 3}, error_columns={1: 3}).fit(X, y)
