"""A failed LAPACK call raises an error, and a covariance matrix is factorized again with jitter."""

import numpy as np
import pytest

from vrmfuzzy._numba import lapack
from vrmfuzzy.exceptions import FitError
from vrmfuzzy.gaussian_process.cholesky import compute_cholesky_factor, compute_inverse_root


def test_lapack_failures_raise():
    with pytest.raises(np.linalg.LinAlgError, match=r"dpotrf.*info=2"):
        lapack.factorize_cholesky(np.array([[1.0, 2.0], [2.0, 1.0]]))
    with pytest.raises(np.linalg.LinAlgError, match=r"dtrtri.*info=2"):
        lapack.invert_lower_triangular(np.array([[1.0, 0.0], [2.0, 0.0]]))


def test_positive_definite_matrix_gets_no_jitter():
    matrix = np.cov(np.random.default_rng(0).normal(size=(5, 20)))
    root = compute_inverse_root(matrix)
    np.testing.assert_allclose(root @ root.T @ matrix, np.eye(5), atol=1e-12)


def test_slightly_indefinite_matrix_is_factorized_with_jitter():
    matrix = np.ones((4, 4)) - 1e-7 * np.eye(4)
    lower = compute_cholesky_factor(matrix)
    np.testing.assert_allclose(lower @ lower.T, matrix, rtol=2e-6)


@pytest.mark.parametrize("covariance", [2.0, np.nan, np.inf])
def test_invalid_covariance_matrix_raises(covariance):
    with pytest.raises(FitError, match="2 rows is not positive definite"):
        compute_cholesky_factor(np.array([[1.0, covariance], [covariance, 1.0]]))
