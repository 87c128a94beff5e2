"""The support of a regression target: a declared range, or the bounds that its values imply."""

import math
from numbers import Real

import numpy as np
from numpy import ndarray
from scipy.special import bdtrc

from vrmfuzzy.exceptions import emit_warning

TargetRange = str | tuple[float | None, float | None]  # "auto", "LOW:HIGH" or (low, high)

_MIN_NON_NEGATIVE_ROWS = 10  # a target that is symmetric around 0 has no negative in 10 rows with p = 0.001
_NEIGHBOR_VALUE_COUNT = 10  # the distinct values next to an extreme, which show the ties that rounding causes
_MAX_DENSITY_RATIO = 2  # a smooth density can make an extreme this much more frequent than its neighbors
_POINT_MASS_SIGNIFICANCE_LEVEL = 0.01  # four equal extremes among distinct values are then a point mass


def parse_target_range(value: object) -> tuple[float, float] | None:
    """Return the bounds in (low, high) or "LOW:HIGH", or None if `value` is neither or low >= high.

    An end that is None or empty is infinite.
    """
    if isinstance(value, str):
        try:
            value = [float(end) if end.strip() else None for end in value.split(":")]
        except ValueError:
            return None
    if not isinstance(value, tuple | list) or len(value) != 2:
        return None
    if not all(end is None or (isinstance(end, Real) and not isinstance(end, bool)) for end in value):
        return None
    low, high = -math.inf if value[0] is None else value[0], math.inf if value[1] is None else value[1]
    return (float(low), float(high)) if low < high else None


def resolve_bounds(target_range: TargetRange, values: ndarray) -> ndarray:
    """Return [lower, upper] from a declared `target_range`, or inferred from `values` if it is "auto"."""
    if (declared := parse_target_range(target_range)) is None:
        return infer_bounds(values)
    low, high = declared
    if count := np.count_nonzero((values < low) | (values > high)):
        emit_warning(
            f"{count:,} of {len(values):,} target values lie outside the target range from {low:g} to "
            f"{high:g}. They are fitted as noisy measurements, and predictions stay within that range.",
            category=UserWarning,
        )
    return np.array(declared)


def infer_bounds(values: ndarray) -> ndarray:
    """Return [lower, upper]: an extreme that is a point mass, 0 below non-negative values, else infinite."""
    distinct, counts = np.unique(values, return_counts=True)
    is_non_negative = distinct[0] >= 0 and len(values) >= _MIN_NON_NEGATIVE_ROWS
    lower = distinct[0] if _is_point_mass(counts) else 0.0 if is_non_negative else -np.inf
    return np.array([lower, distinct[-1] if _is_point_mass(counts[::-1]) else np.inf])


def _is_point_mass(counts: ndarray) -> bool:
    """Return whether the first of the sorted values has more ties than its neighbors, by a binomial test."""
    tie_counts = counts[: _NEIGHBOR_VALUE_COUNT + 1] - 1
    probability = _MAX_DENSITY_RATIO / (_MAX_DENSITY_RATIO + len(tie_counts) - 1)
    return bool(bdtrc(tie_counts[0] - 1, tie_counts.sum(), probability) < _POINT_MASS_SIGNIFICANCE_LEVEL)
