"""Trimming, and asinh transforms that make a column nearly normal and are robust to a few outliers."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy.preprocessing.asinh import apply_asinh, compute_asinh_derivative, invert_asinh

_TRIM_DIVISOR = 100  # 1% of the values in each tail, since outliers are assumed to be rare


@dataclass(frozen=True)
class RobustAsinhTransform:
    """The transform (t - mean) / std, where t is asinh(x / asinh_scale), or x where `asinh_scale` is 0.

    All arrays have shape (n_columns,). A constant column has an infinite `std`.
    """

    asinh_scale: ndarray
    mean: ndarray
    std: ndarray

    @classmethod
    def fit(cls, values: ndarray, asinh_scale: ndarray) -> RobustAsinhTransform:
        """Fit the winsorized mean and standard deviation for a fixed `asinh_scale`, ignoring NaN."""
        t = winsorize_columns(apply_asinh(values, asinh_scale))
        mean = compute_column_means(t)
        std = np.sqrt(compute_column_means((t - mean) ** 2))
        return cls(asinh_scale, mean, np.where(std > 1e-12 * np.abs(mean), std, np.inf))

    def transform(self, values: ndarray) -> ndarray:
        """Map `values`, of shape (..., n_columns), to z-scores."""
        return (apply_asinh(values, self.asinh_scale) - self.mean) / self.std

    def compute_derivative(self, values: ndarray) -> ndarray:
        """Return the derivative of `transform` at `values`."""
        return compute_asinh_derivative(values, self.asinh_scale) / self.std

    def inverse_transform(self, z: ndarray) -> ndarray:
        """Map z-scores to the original units."""
        return invert_asinh(self.mean + self.std * z, self.asinh_scale)


def fit_robust_transforms(values: ndarray) -> list[RobustAsinhTransform]:
    """Return a linear, an intermediate and a nearly logarithmic transform.

    All three are linear in a column that has a negative value.
    """
    positive = np.sort(np.where(values > 0, values, np.nan), axis=0)
    counts, is_non_negative = (values > 0).sum(axis=0), ~(values < 0).any(axis=0)
    p5, median = np.nan_to_num(np.take_along_axis(positive, np.array([counts // 20, counts // 2]), axis=0))
    # With zeros, a larger scale keeps them close to the small positive values.
    scales = 0 * median, median / 2, np.where((values == 0).any(axis=0), p5, p5 / 10)
    return [RobustAsinhTransform.fit(values, is_non_negative * scale) for scale in scales]


def compute_trim_count(value_count: ndarray | int, divisor: int = _TRIM_DIVISOR) -> ndarray:
    """Return the number of values to trim from a tail: one in `divisor`, and at least one."""
    return np.maximum(value_count // divisor, 1)


def winsorize_columns(values: ndarray, divisor: int = _TRIM_DIVISOR) -> ndarray:
    """Clip one value in `divisor`, and at most a third, in each tail of each column. NaN stays NaN."""
    counts = np.isfinite(values).sum(axis=0)
    k = np.minimum(compute_trim_count(counts, divisor), counts // 3)
    return values.clip(*np.take_along_axis(np.sort(values, axis=0), np.array([k, counts - 1 - k]), axis=0))


def compute_column_means(values: ndarray) -> ndarray:
    """Return each column's mean, ignoring NaN. An empty column gives 0."""
    return np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)
