"""Outlier detection in a regression target, which distinguishes data-entry errors from large effects.

A candidate is a value that a wide gap separates from all smaller ones. It is an outlier unless its features
explain it: one of them is extreme too, or it lies in a cluster of similar candidates.
"""

import numpy as np
from numpy import ndarray

from vrmfuzzy.outliers.clusters import find_clustered_rows
from vrmfuzzy.outliers.robust_transforms import compute_trim_count

# The gap before a candidate, as a multiple of the range of the inliers or of their largest residual. A wrong
# decimal point exceeds it. A power-law tail of index 3 does so in one sample of 27, and a normal tail never.
GAP_RATIO = 3
MIN_ROWS = 10  # fewer do not establish a typical range
_TAIL_DIVISOR = 10  # up to a tenth of the rows in each tail can be candidates
_FALSE_NEGATIVE_RATE = 0.03  # the fraction of errors that are accepted because a feature is extreme by chance


def find_outlier_candidates(y: ndarray) -> ndarray:
    """Return a mask of the targets that a wide empty interval separates from the central values."""
    if len(y) < MIN_ROWS:
        return np.zeros(len(y), bool)
    return ~_expand_inliers(y, _find_central_rows(y))


def find_unexplained_rows(X: ndarray, deviations: ndarray, is_candidate: ndarray) -> ndarray:
    """Return a mask of the candidates that their features do not explain.

    Candidates with `deviations` of the same sign and a similar magnitude are tested together, smallest first.
    """
    is_inlier, is_outlier, magnitudes = ~is_candidate, np.zeros(len(X), bool), np.abs(deviations)
    while (is_undecided := ~(is_inlier | is_outlier)).any():
        smallest = np.where(is_undecided, magnitudes, np.inf).argmin()
        group = np.flatnonzero(is_undecided & (np.sign(deviations) == np.sign(deviations[smallest])))
        group = group[magnitudes[group].argsort(kind="stable")]
        group = group[
            : np.append(magnitudes[group[1:]] > GAP_RATIO * magnitudes[group[:-1]], True).argmax() + 1
        ]
        is_explained = _find_extreme_rows(X[group], X[is_inlier])
        is_explained |= find_clustered_rows(X[group], X[is_inlier])
        is_inlier[group], is_outlier[group] = is_explained, ~is_explained
    return is_outlier


def _find_central_rows(y: ndarray) -> ndarray:
    """Return a mask of the rows within the trimmed range of `y`.

    The range also covers the trimmed distinct values, because a point mass would otherwise narrow it.
    """
    y_sorted, distinct = np.sort(y), np.unique(y)
    k, k_distinct = (int(compute_trim_count(len(values), _TAIL_DIVISOR)) for values in (y, distinct))
    central = np.append(y_sorted[[k, -1 - k]], distinct[k_distinct:-k_distinct])
    low, high = central.min(), central.max()
    return (low <= y) & (y <= high) if low < high else np.ones(len(y), bool)


def _expand_inliers(y: ndarray, is_inlier: ndarray) -> ndarray:
    """Add the targets within `GAP_RATIO` ranges of the inliers, until none is left to add."""
    while True:
        low, high = y[is_inlier].min(), y[is_inlier].max()
        margin = GAP_RATIO * (high - low)
        expanded = (low - margin <= y) & (y <= high + margin)
        if expanded.sum() == is_inlier.sum():
            return is_inlier
        is_inlier = expanded


def _find_extreme_rows(X_candidates: ndarray, X_inliers: ndarray) -> ndarray:
    """Return a mask of the candidates with a feature more than one range outside the inliers' range.

    The distance must also exceed nearly all leave-one-out distances of the inliers. With many rare
    categories, almost any row is extreme in some column.
    """

    def compute_distances(X: ndarray, low: ndarray, high: ndarray) -> ndarray:
        excess = np.maximum(X - high, low - X)
        return np.where(excess > 0, excess / np.maximum(high - low, excess * 1e-9), 0.0)

    minimum, second_lowest, second_highest, maximum = np.sort(X_inliers, axis=0)[[0, 1, -2, -1]]
    with np.errstate(invalid="ignore"):
        above = compute_distances(X_inliers, minimum, second_highest)
        below = compute_distances(X_inliers, second_lowest, maximum)
        cutoff = np.quantile(np.maximum(above, below).max(axis=1), 1 - _FALSE_NEGATIVE_RATE, method="higher")
        return compute_distances(X_candidates, minimum, maximum).max(axis=1) > max(1.0, 1.01 * cutoff)
