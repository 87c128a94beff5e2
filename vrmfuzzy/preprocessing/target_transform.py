"""Linear and asinh transforms of a regression target."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.statistics import compute_mean_and_std, round_to_float32
from vrmfuzzy.preprocessing.asinh import apply_asinh, compute_asinh_derivative, invert_asinh
from vrmfuzzy.targets import RegressionTarget

MAX_EXPONENT = 200.0  # keeps sinh and exp finite
_MIN_RANGE_RATIO = 1.5  # maximum over minimum; below it, the logarithm is nearly linear
_MIN_POSITIVE_VALUES = 10  # fewer cannot distinguish a linear from a logarithmic scale
# How far the inverse stays exponential beyond the largest transformed training value. It is small because
# noise hides whether growth is exponential.
_EXTRAPOLATION_MARGIN = 0.5


@dataclass(frozen=True)
class TargetTransform:
    """The transform (t - mean) / std, where t is asinh(y / asinh_scale), or y if `asinh_scale` is 0.

    Where |t| exceeds `linear_threshold`, the inverse follows the tangent of sinh, so that an extrapolated
    prediction does not grow exponentially. A constant target has `std` 0, and is mapped to 0.
    """

    asinh_scale: float
    mean: float
    std: float
    linear_threshold: float = MAX_EXPONENT

    @classmethod
    def fit(cls, values: ndarray, weights: ndarray, asinh_scale: float = 0.0) -> TargetTransform:
        """Fit the weighted mean and standard deviation for a fixed `asinh_scale`."""
        t = apply_asinh(values, asinh_scale)
        (mean,), (std,) = compute_mean_and_std(t[:, None], weights)
        threshold = min(float(t.max()) + _EXTRAPOLATION_MARGIN, MAX_EXPONENT) if asinh_scale else MAX_EXPONENT
        return cls(float(asinh_scale), float(mean), float(std), threshold)

    def transform(self, values: ndarray) -> ndarray:
        """Map target values to the standardized scale."""
        return (apply_asinh(values, self.asinh_scale) - self.mean) / (self.std or np.inf)

    def compute_derivative(self, values: ndarray) -> ndarray:
        """Return the derivative of `transform` at `values`."""
        return compute_asinh_derivative(values, self.asinh_scale) / (self.std or np.inf)

    def __call__(self, target: RegressionTarget) -> RegressionTarget:
        """Transform the values, and their errors by the delta method. Both are rounded to float32."""
        errors = target.errors
        if errors is not None:
            errors = round_to_float32(errors * self.compute_derivative(target.values))
        return RegressionTarget(round_to_float32(self.transform(target.values)), errors)

    def inverse_transform(self, scores: ndarray) -> ndarray:
        """Map standardized `scores` to the original target units."""
        return invert_asinh(self.mean + self.std * scores, self.asinh_scale, self.linear_threshold)

    def scale_argument(self, slope: float) -> TargetTransform:
        """Return the transform whose inverse applies sinh to `slope` times t."""
        threshold = min(slope * self.linear_threshold, MAX_EXPONENT)
        return TargetTransform(self.asinh_scale, slope * self.mean, slope * self.std, threshold)


def choose_asinh_scale(values: ndarray, min_positive_count: int = _MIN_POSITIVE_VALUES) -> float:
    """Return a scale that makes asinh nearly logarithmic on `values`, or 0 if a logarithm does not apply."""
    positive, minimum = values[values > 0], values.min()
    if len(positive) < min_positive_count or minimum < 0 or values.max() < _MIN_RANGE_RATIO * minimum:
        return 0.0
    # With zeros, a larger scale keeps them close to the small positive values.
    return float(np.quantile(positive, 0.05) if len(positive) < len(values) else minimum / 2)


def fit_target_transforms(values: ndarray, weights: ndarray) -> dict[bool, TargetTransform]:
    """Return the linear transform under the key False and, if one applies, the asinh transform under True."""
    transforms = {False: TargetTransform.fit(values, weights)}
    if asinh_scale := choose_asinh_scale(values):
        transforms[True] = TargetTransform.fit(values, weights, asinh_scale)
    return transforms


def select_transform_key(transforms: Mapping[bool, TargetTransform], y: ndarray, y_pred: ndarray) -> bool:
    """Return the key of the transform under which the residuals best fit a single Laplace distribution."""

    def compute_nll(key: bool) -> float:
        candidate = transforms[key]
        mae = np.abs(candidate.transform(y) - candidate.transform(y_pred)).mean()
        return float(np.log(mae + 1e-300) - np.log(candidate.compute_derivative(y) + 1e-300).mean())

    return min(transforms, key=compute_nll)
