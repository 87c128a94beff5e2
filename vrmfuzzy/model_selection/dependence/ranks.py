"""Rank transforms, which make the dependence tests invariant to units and robust to outliers."""

import numpy as np
from numpy import ndarray

from vrmfuzzy.targets import Target

SIGNIFICANCE_LEVEL = 0.01  # The false positive rate of each dependence test.


def compute_dense_ranks(X: ndarray) -> ndarray:
    """Replace each value by its zero-based rank among the distinct values of its column. NaN stays NaN."""
    ranks = np.full(X.shape, np.nan, np.float32, order="F")
    for column_ranks, column in zip(ranks.T, X.T, strict=True):
        is_observed = ~np.isnan(column)
        column_ranks[is_observed] = np.unique(column[is_observed], return_inverse=True)[1]
    return ranks


def encode_target_matrix(target: Target) -> ndarray:
    """Return one-hot columns for class labels, or one column of dense ranks for a regression target."""
    distinct, ranks = np.unique(target.values, return_inverse=True)
    return np.eye(len(distinct))[ranks] if target.task == "classification" else ranks[:, None] * 1.0
