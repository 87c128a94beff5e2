"""The Gaussian process, compared with scikit-learn, finite differences and Monte Carlo estimates."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from vrmfuzzy.gaussian_process import posterior
from vrmfuzzy.gaussian_process.covariance import Covariance, TanhBasis
from vrmfuzzy.gaussian_process.marginal_likelihood import HyperparameterFit
from vrmfuzzy.gaussian_process.posterior import GPPosteriorMean, GPPosteriorVariance
from vrmfuzzy.vicinities import Vicinities


def make_hyperparameter_fit(n_samples=40, radius=0.0, additive=True):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(n_samples, 3)), rng.uniform(0.5, 2, n_samples)
    y = (np.sin(X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=n_samples))[:, None]
    rows = Vicinities(X, radius * rng.random(X.shape))
    covariance = Covariance(np.array([0.9, 0.4, 0.2]), 0.3, 0.5, 0.05, TanhBasis.fit(rows, additive))
    return HyperparameterFit(covariance, np.arange(n_samples), rows, y - np.average(y, 0, weights), weights)


def fit_posterior_mean(fit):
    return GPPosteriorMean.fit(fit.covariance, fit.rows, fit.outputs, fit.weights)


def test_posterior_matches_scikit_learn():
    fit = make_hyperparameter_fit(additive=False)
    scales, X_test = fit.covariance.inverse_length_scales, np.random.default_rng(1).normal(size=(20, 3)) * 2
    kernel = kernels.Matern(3**0.5, nu=1.5) + 0.3 * kernels.DotProduct(0) + kernels.ConstantKernel()
    noise_variances = 0.05 * fit.weights.mean() / fit.weights
    reference = GaussianProcessRegressor(kernel, alpha=noise_variances, optimizer=None)
    reference.fit(fit.rows.centres * scales, fit.outputs)
    expected_mean, expected_std = reference.predict(X_test * scales, return_std=True)
    mean, variance = fit_posterior_mean(fit), GPPosteriorVariance.fit(fit)
    np.testing.assert_allclose(mean(Vicinities.from_points(X_test), 1)[:, 0], expected_mean, atol=1e-6)
    np.testing.assert_allclose(variance(X_test) / variance.amplitude, expected_std**2, atol=1e-6)


@pytest.mark.parametrize("radius", [0.0, 0.5])
def test_likelihood_inverts_the_noisy_covariance_matrix(radius):
    fit = make_hyperparameter_fit(radius=radius)
    matrix = fit.covariance.compute_noisy_matrix(fit.covariance.embed_rows(fit.rows), fit.weights)
    root = fit.compute_likelihood().inverse_cholesky
    np.testing.assert_allclose(root @ root.T @ matrix, np.eye(40), atol=1e-7)


@pytest.mark.parametrize("radius", [0.0, 0.5])
def test_nll_gradients_match_finite_differences(radius):
    fit = make_hyperparameter_fit(radius=radius)
    likelihood = fit.compute_likelihood()

    def estimate_derivative(name, direction=1):
        covariance = replace(fit.covariance, **{name: getattr(fit.covariance, name) * (1 + 1e-6 * direction)})
        perturbed = replace(fit, covariance=covariance).compute_likelihood()
        return (perturbed.compute_nll() - likelihood.compute_nll()) / 1e-6

    expected = [estimate_derivative("inverse_length_scales", direction) for direction in np.eye(3)]
    expected += map(estimate_derivative, ["linear_variance", "additive_variance", "noise_variance"])
    np.testing.assert_allclose(np.concatenate(likelihood.compute_nll_gradients()), expected, atol=1e-3)


def test_input_gradients_match_finite_differences_of_the_mean():
    fit = make_hyperparameter_fit(additive=False)
    mean, X = fit_posterior_mean(fit), fit.rows.centres
    differences = [mean(Vicinities.from_points(X + step), 1) - mean(fit.rows, 1) for step in 1e-6 * np.eye(3)]
    gradients = fit.compute_likelihood().compute_input_gradients()
    np.testing.assert_allclose(gradients, np.hstack(differences) / 1e-6, atol=1e-4)


def test_covariance_of_vicinities_approximates_the_monte_carlo_mean():
    fit, rng = make_hyperparameter_fit(radius=0.5), np.random.default_rng(1)
    embed_rows, left, right = fit.covariance.embed_rows, fit.rows[:10], fit.rows[10:20]

    def sample_points(rows):
        return embed_rows(Vicinities.from_points(rows.centres + rows.radii * rng.normal(size=(10, 3))))

    expected = np.mean([sample_points(left).compute_covariance(sample_points(right)) for _ in range(3000)], 0)
    np.testing.assert_allclose(embed_rows(left).compute_covariance(embed_rows(right)), expected, atol=0.1)


def test_fitc_approximates_the_exact_mean(monkeypatch):
    fit = make_hyperparameter_fit(300)
    exact = fit_posterior_mean(fit)
    monkeypatch.setattr(posterior, "MAX_EXACT_ROWS", 100)
    fitc = fit_posterior_mean(fit)
    assert len(fitc.inducing_points) == 100
    assert np.median(np.abs(fitc(fit.rows, 1) - exact(fit.rows, 1))) < 0.03
