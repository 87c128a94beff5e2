"""Ridge regression and linear discriminant analysis, compared with scikit-learn."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from vrmfuzzy.solvers.ridge import PrincipalAxes, SpectralRidge


@pytest.mark.parametrize("n_features", [3, 50])
@pytest.mark.parametrize("penalty", [1e-7, 0.1])
def test_coefficients_and_loo_residuals_match_scikit_learn(n_features, penalty):
    rng = np.random.default_rng(0)
    X, Y, weights = rng.normal(size=(15, n_features)), rng.normal(size=(15, 2)), rng.dirichlet(np.full(15, 9))
    ridge = SpectralRidge(PrincipalAxes.fit(X, weights), X, Y, weights)
    reference = Ridge(penalty, solver="svd").fit(X, Y, weights)
    np.testing.assert_allclose(ridge.compute_coefficients(penalty)[0], reference.coef_.T, atol=1e-7)
    expected = [
        Y[i] - reference.fit(X[train], Y[train], weights[train]).predict(X[[i]])[0]
        for i, train in enumerate(~np.eye(15, dtype=bool))
    ]
    np.testing.assert_allclose(ridge.compute_loo_residuals(np.array([penalty]))[0], expected, atol=1e-4)


def test_unpenalized_discriminants_match_scikit_learn():
    y, weights = np.arange(60) % 3, np.full(60, 1 / 60)
    X = np.random.default_rng(0).normal(size=(60, 4)) + y[:, None] * [1, 2, 0, 0]
    ridge = SpectralRidge(PrincipalAxes.fit(X, weights), X, np.eye(3)[y], weights)
    coefficients, intercepts, _ = ridge.compute_discriminants(1e-12, y)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).decision_function(X)
    np.testing.assert_allclose(np.diff(X @ coefficients + intercepts), np.diff(expected), atol=1e-5)
