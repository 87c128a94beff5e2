"""A scan statistic (Naus, 1965) for candidates that share a region of the feature space.

A step, a peak or an interaction puts unusual targets in a box that holds few other rows. Data-entry errors
are independent of the features, so their count in a box has a hypergeometric distribution.
"""

import numpy as np
from numpy import ndarray
from scipy.stats import hypergeom

from vrmfuzzy._utils.unique import sample_systematically

# The level of the test of one box, after a Bonferroni correction. Two rows at an end of one of 8 features
# reach it in a table of 40 rows.
_SIGNIFICANCE_LEVEL = 0.025
_MAX_BOX_FEATURES = 3  # a few candidates cannot establish an interaction of a higher order
_MAX_ENDPOINTS = 30  # per feature; the number of intervals is quadratic in it


def find_clustered_rows(X_candidates: ndarray, X_inliers: ndarray) -> ndarray:
    """Return a mask of the candidates in a box where they are the majority, beyond what chance explains."""
    is_clustered = np.zeros(len(X_candidates), bool)
    while len(remaining := np.flatnonzero(~is_clustered)) > 1:
        in_box = _find_significant_box(X_candidates[remaining], X_inliers)
        if not in_box.any():
            break
        is_clustered[remaining[in_box]] = True
    return is_clustered


def _find_significant_box(X_candidates: ndarray, X_inliers: ndarray) -> ndarray:
    """Restrict one feature at a time, and return a mask of the candidates in the first significant box."""
    X, candidate_count = np.vstack([X_candidates, X_inliers]), len(X_candidates)
    # Each possible count of candidates is a test, as is each feature and position of each interval.
    in_box, test_count = np.ones(len(X), bool), candidate_count - 1.0
    is_candidate = np.arange(len(X)) < candidate_count
    for _ in range(_MAX_BOX_FEATURES):
        intervals = np.vstack(
            [_list_intervals(X[in_box], is_candidate[in_box], j) for j in range(X.shape[1])]
        )
        if not len(intervals):
            break
        features, lows, highs, hit_counts, row_counts, multiplicities = intervals.T
        multiplicities = multiplicities * test_count * X.shape[1]
        # In the upper tail, the probability of the count approximates that of at least this count.
        log_p = hypergeom.logpmf(hit_counts, len(X), candidate_count, row_counts) + np.log(multiplicities)
        log_p[hit_counts * len(X) <= row_counts * candidate_count] = np.inf
        if np.isinf(log_p[best := log_p.argmin()]):
            break
        values, test_count = X[:, int(features[best])], multiplicities[best]
        in_box &= (lows[best] <= values) & (values <= highs[best])
        if log_p[best] < np.log(_SIGNIFICANCE_LEVEL) and 2 * hit_counts[best] > row_counts[best]:
            return in_box[:candidate_count]
    return np.zeros(candidate_count, bool)


def _list_intervals(X: ndarray, is_candidate: ndarray, feature: int) -> ndarray:
    """List the intervals of one feature that end at candidates, hold two or more, and exclude a row.

    The columns are the feature, both ends, the counts of candidates and of all rows, and the number of
    positions that such an interval can have: 2 at an end of the feature's range, else one per distinct value.
    """
    values, candidate_values = np.sort(X[:, feature]), np.sort(X[is_candidate, feature])
    ends = np.unique(candidate_values)
    ends = ends[np.union1d(sample_systematically(len(ends), _MAX_ENDPOINTS), [0, len(ends) - 1])]
    lows, highs = ends[np.array(np.triu_indices(len(ends)))]
    hit_counts, row_counts = (
        column.searchsorted(highs, "right") - column.searchsorted(lows)
        for column in (candidate_values, values)
    )
    is_at_end = (lows == values[0]) | (highs == values[-1])
    position_counts = np.where(is_at_end, 2, np.count_nonzero(np.diff(values)) + 1)
    table = np.column_stack(
        [np.full(len(lows), feature), lows, highs, hit_counts, row_counts, position_counts]
    )
    return table[(hit_counts > 1) & (row_counts < len(values))]
