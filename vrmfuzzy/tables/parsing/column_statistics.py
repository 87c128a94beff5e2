"""Summary statistics of a numeric column, which a model stores to interpret new cells."""

from dataclasses import dataclass

import numpy as np

from vrmfuzzy._utils.truncated_normal import compute_truncated_moments

_ASSUMED_STD_RANGE = 3  # Nearly all of a sample lies within this many standard deviations of its mean.
_PLAUSIBLE_STD_RANGE = 4  # A new value beyond this many standard deviations is implausible.
_MAX_FRACTION = 2  # The largest likely value of a fraction, with a margin for noise.


@dataclass(frozen=True)
class ColumnStatistics:
    """The range, mean and standard deviation of a column's non-missing values."""

    minimum: float
    maximum: float
    mean: float
    std: float

    @classmethod
    def from_values(cls, values: np.ndarray) -> ColumnStatistics | None:
        """Compute the statistics of `values`. Return None if all are NaN."""
        if not len(values := values[~np.isnan(values)]):
            return None
        return cls(float(values.min()), float(values.max()), float(values.mean()), float(values.std()))

    @classmethod
    def from_moments(cls, mean: float, std: float) -> ColumnStatistics:
        """Estimate the range, for a model that stores only `mean` and `std`."""
        half_width = _ASSUMED_STD_RANGE * std
        return cls(float(mean - half_width), float(mean + half_width), float(mean), float(std))

    def impute_censored(self, values: np.ndarray, censoring: np.ndarray) -> np.ndarray:
        """Replace each bound with the truncated normal mean beyond it, on a log scale for a positive column.

        `censoring` is 1 for an upper bound, -1 for a lower bound, and 0 for a measured value.
        """
        values, rows = values.copy(), (censoring != 0) & (self.std > 0)
        if self.minimum > 0:
            rows &= values > 0
            variance = np.log1p((self.std / self.mean) ** 2)
            mean, bounds = np.log(self.mean) - variance / 2, np.log(values[rows])
            values[rows] = np.exp(compute_truncated_moments(mean, variance, bounds, censoring[rows])[0])
        else:
            values[rows] = compute_truncated_moments(self.mean, self.std**2, values[rows], censoring[rows])[0]
        return values

    def is_fraction_scale(self, percents: np.ndarray) -> bool:
        """Return whether `percents` fit this column only when divided by 100, by majority vote."""
        half_width = _PLAUSIBLE_STD_RANGE * self.std
        low, high = min(self.minimum, self.mean - half_width), max(self.maximum, self.mean + half_width)
        # A value that is still out of range after division counts too, since it may be in a long tail.
        fits_if_positive = (percents > high) & (percents / 100 >= low)
        fits_if_negative = (percents < min(low, 0)) & (percents / 100 <= high)
        fits_as_fraction = np.where(percents > 0, fits_if_positive, fits_if_negative)
        # 0% and 1% may fit on both scales, and then do not vote.
        fits_as_percent = (low <= percents) & (percents <= high)
        fits_as_percent &= (np.abs(percents) > _MAX_FRACTION) | (percents / 100 < low)
        return bool(fits_as_fraction.sum() > fits_as_percent.sum())
