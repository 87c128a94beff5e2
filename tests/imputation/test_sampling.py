"""Draws from the posterior of rows with missing values and measurement errors."""

import numpy as np

from vrmfuzzy.imputation.prior import InputPrior
from vrmfuzzy.imputation.sampling import sample_posterior


def test_draws_have_the_posterior_moments_and_correlations():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1)) ** 3 / 4 + 0.2 * rng.normal(size=(400, 3))
    prior = InputPrior.fit(X, np.zeros(X.shape), np.ones(400))
    values = np.array([[np.nan, 0.5, np.nan], [np.nan, np.nan, 1.0]])
    errors = np.array([[0, 0, 0], [0, 0, 2.0]])
    draws = sample_posterior(prior, values, errors, 4000)
    expected = prior.compute_posterior(values, errors, 1)
    np.testing.assert_allclose(draws.mean(axis=1), expected.centres, atol=0.02)
    np.testing.assert_allclose(draws.std(axis=1), expected.radii, atol=0.02)
    assert np.corrcoef(draws[1].T)[0, 1] > 0.8
