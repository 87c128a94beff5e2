"""Batched matrix inversion, compared with LAPACK."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vrmfuzzy.imputation.precisions import compute_precisions


@given(n_rows=st.sampled_from([0, 1, 16, 33]), d=st.sampled_from([1, 5, 48, 49]), seed=st.integers(0, 99))
def test_precisions_match_lapack_with_missing_values_and_strong_correlations(n_rows, d, seed):
    rng = np.random.default_rng(seed)
    loadings = rng.normal(size=(d, 3))
    covariance = loadings @ loadings.T + 1e-6 * np.eye(d)
    variances = rng.choice([0.0, 0.3, 1e12], (n_rows, d))
    expected = np.linalg.inv(covariance + variances[:, None] * np.eye(d))
    scales = np.sqrt(expected.diagonal(axis1=1, axis2=2))
    errors = (compute_precisions(covariance, variances) - expected) / scales[:, None] / scales[:, :, None]
    assert np.abs(errors).max(initial=0) < 1e-5  # LAPACK itself has an error of 1e-6 here.
