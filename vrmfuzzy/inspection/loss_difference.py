"""Paired differences of errors, with t intervals from cluster-robust standard errors."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.special import stdtrit

from vrmfuzzy.targets import Target

CONFIDENCE_LEVEL = 0.95


def compute_t_quantile(sample_size: int) -> float:
    """Return the half-width of a two-sided t interval at `CONFIDENCE_LEVEL`, in standard errors."""
    return stdtrit(max(sample_size - 1, 1), (1 + CONFIDENCE_LEVEL) / 2)


class LossDifference(NamedTuple):
    """An increase in RMSE (regression) or mean loss (classification), with its confidence bounds."""

    value: float
    low: float
    high: float

    @classmethod
    def from_losses(
        cls, y_true: Target, before: ndarray, after: ndarray, block_ids: ndarray, balanced: bool
    ) -> LossDifference:
        """Estimate the increase from paired losses.

        Parameters
        ----------
        y_true : Target of length n_pairs
            The target that each pair of losses was computed against.
        before, after : ndarray of shape (n_pairs,)
            The losses, which for regression are squared residuals.
        block_ids : ndarray of shape (n_roles, n_pairs)
            The blocks of all table rows that contributed to each pair. The first role is the test row, and a
            permutation adds the donor row.
        balanced : bool
            Whether all classes have the same total weight.
        """
        weights = y_true.compute_row_weights(balanced)
        base, increase = weights @ before, weights @ (after - before)
        sums = np.bincount(block_ids.ravel(), np.tile(weights * (after - before - increase), len(block_ids)))
        block_count = max(len(np.unique(block_ids[0])), 2)
        margin = compute_t_quantile(block_count) * np.sqrt(sums @ sums * block_count / (block_count - 1))
        offsets = np.array([0, -margin, margin])
        if y_true.task == "classification":
            return cls(*map(float, increase + offsets))
        # A few large squared residuals widen the margin but are no evidence against an increase, so the lower
        # bound is computed on the log scale.
        if increase > 0:
            offsets[1] = (base + increase) * np.expm1(-margin / (base + increase))
        return cls(*map(float, np.sqrt(np.maximum(base + increase + offsets, 0)) - np.sqrt(base)))
