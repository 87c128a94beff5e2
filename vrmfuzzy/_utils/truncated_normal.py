"""Moments of the one-sided truncated normal distribution."""

import numpy as np
from numpy import ndarray
from scipy.special import erfcx

# With the mean this far outside the bound, the truncated mean is the bound. Larger z-scores lose precision.
_MAX_Z_SCORE = 1e3


def compute_truncated_moments(
    mean: ndarray | float, variance: ndarray | float, bound: ndarray, censoring: ndarray
) -> tuple[ndarray, ndarray]:
    """Return the truncated distribution's mean, and the ratio of its variance to `variance`.

    `censoring` is 1 where `bound` is an upper bound, and -1 where it is a lower bound.
    """
    std = np.sqrt(variance)
    z = np.maximum(censoring * (bound - mean) / std, -_MAX_Z_SCORE)
    inverse_mills_ratio = np.sqrt(2 / np.pi) / erfcx(-z / np.sqrt(2))  # pdf(z) / cdf(z)
    offset = z + inverse_mills_ratio
    return bound - censoring * std * offset, 1 - inverse_mills_ratio * offset
