"""Weighted statistics of columns with missing values."""

import numpy as np
from numpy import ndarray

_CONSTANT_RTOL = 1e-14  # A range below this fraction of the mean is rounding error.


def compute_mean_and_std(values: ndarray, weights: ndarray) -> tuple[ndarray, ndarray]:
    """Return the weighted mean and standard deviation of each column, ignoring NaN.

    The standard deviation is exactly 0 for a column that is constant up to rounding error.
    """
    observed = ~np.isnan(values)
    cell_weights = observed * weights[:, None]
    cell_weights /= np.maximum(cell_weights.sum(axis=0), 1e-300)
    values = np.where(observed, values, 0.0)
    mean = (cell_weights * values).sum(axis=0)
    std = np.sqrt((cell_weights * (values - mean) ** 2).sum(axis=0))
    ranges = values.max(0, where=observed, initial=-np.inf) - values.min(0, where=observed, initial=np.inf)
    return mean, np.where(ranges > _CONSTANT_RTOL * np.abs(mean), std, 0.0)


def replace_zero_with_inf(std: ndarray) -> ndarray:
    """Return `std` as a divisor that maps a constant column to 0, even for new rows with other values."""
    return np.where(std > 0, std, np.inf)


def standardize_columns(values: ndarray, weights: ndarray) -> ndarray:
    """Scale each column to a weighted mean of 0 and a standard deviation of 1. Constant columns become 0."""
    mean, std = compute_mean_and_std(values, weights)
    return (values - mean) / replace_zero_with_inf(std)


def round_to_float32(values: ndarray) -> ndarray:
    """Clip `values` to ±1e15 and round them to float32 precision, as a float64 array.

    The hyperparameter search amplifies rounding errors, which would otherwise depend on the input's units.
    """
    return np.clip(values, -1e15, 1e15).astype(np.float32).astype(np.float64)
