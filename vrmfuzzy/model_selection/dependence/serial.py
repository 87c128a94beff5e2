"""A permutation test for serial dependence: whether a row resembles the next more than other nearby rows.

Sorting also makes nearby rows similar, but it leaves their order within a short window random. So the
statistic is the lag-1 autocorrelation within windows, estimated from the mean square successive difference
(von Neumann, 1941), and permuting each window gives its null distribution. A held-out target leaks only if
both a feature and the target are autocorrelated.
"""

from collections.abc import Callable

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.model_selection.dependence.ranks import SIGNIFICANCE_LEVEL, encode_target_matrix
from vrmfuzzy.targets import Target

_MIN_CORRELATION = 0.25  # Below this, a neighbor explains less than 1/16 of a row's variance.
# The threshold when only the features can be tested. At this value, a neighbor halves the squared distance.
_MIN_FEATURE_ONLY_CORRELATION = 0.5
_PERMUTATION_COUNT = round(2 / SIGNIFICANCE_LEVEL) - 1  # The smallest p-value is SIGNIFICANCE_LEVEL / 2.
_MIN_WINDOW_SIZE, _MAX_WINDOW_SIZE = 8, 500  # In fewer rows, even a random walk is hardly detectable.
_MAX_ROWS = 4000  # This many rows estimate a correlation to within 0.02.
_EPSILON = 1e-6  # A smaller sum of squared ranks is rounding error.

# This maps the sums of squared successive differences and the sums of squares, both of shape
# (n_windows, n_columns), to one correlation.
type _Reducer = Callable[[ndarray, ndarray], float]


def has_serial_dependence(ranks: ndarray, target: Target, rng: Generator) -> bool:
    """Test rows in table order, given their dense `ranks` of shape (n_samples, n_features).

    The columns by which the table is sorted are not evidence. The test controls for them.
    """
    # A factorial design fills at least half of all combinations of its levels, in any order.
    if np.log1p(np.nanmax(ranks, axis=0)).sum() <= np.log(2 * len(ranks)):
        return False
    is_key, strata, trend = _find_sort_keys(np.column_stack([np.nan_to_num(ranks, nan=-1), target.values]))
    class_runs = label_class_runs(target)  # No window may span two classes, however small they are.
    windows = _Windows(strata + class_runs, trend, rng)
    if is_key[:-1].all() or not len(windows.rows):
        return False
    X = ranks[windows.rows][:, ~is_key[:-1]]
    if is_key[-1] or class_runs.any():  # A sorted target cannot be tested, so average over the features.
        return windows.is_autocorrelated(X, _compute_mean_correlation, _MIN_FEATURE_ONLY_CORRELATION)
    Y = encode_target_matrix(target[windows.rows])
    is_target_autocorrelated = windows.is_autocorrelated(Y, _compute_pooled_correlation)
    return is_target_autocorrelated and windows.is_autocorrelated(X, _compute_max_correlation)


def label_class_runs(target: Target) -> ndarray:
    """Return the index of each row's run of equal labels, or zeros if the table is not sorted by class.

    A concatenation of two sorted tables counts as sorted.
    """
    runs = _find_changes(target.values).cumsum()
    return runs if target.task == "classification" and runs[-1] < 2 * len(target.classes.labels) else 0 * runs


def _find_sort_keys(table: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """Find the nested keys by which `table`, which has no NaN, is sorted. A grid is sorted by its factors.

    Returns
    -------
    is_key : ndarray of shape (n_columns,)
        Whether each column is a sort key.
    strata : ndarray of shape (n_samples,)
        The index of each row's run of equal outer keys. Keys are outer keys as long as their runs average
        at least `_MIN_WINDOW_SIZE` rows.
    trend : ndarray of shape (n_samples,)
        The key that sorts the rows within each stratum, or zeros.
    """
    n_samples = len(table)
    is_key, trend = np.zeros(table.shape[1], bool), np.zeros(n_samples)
    is_run_start = is_stratum_start = np.arange(n_samples) == 0
    while 3 * is_run_start.sum() <= n_samples:  # Runs need three rows, because any two are in order.
        keys = [column for column in np.flatnonzero(~is_key) if _is_sorted(table[:, column], is_run_start)]
        if not keys:
            break
        is_key[keys] = True
        for key in sorted(table[:, keys].T, key=lambda column: _find_changes(column).sum()):
            is_run_start = is_run_start | _find_changes(key)
            if _MIN_WINDOW_SIZE * is_run_start.sum() <= n_samples:
                is_stratum_start = is_run_start
            elif not trend.any():
                trend = key
    return is_key, is_stratum_start.cumsum() - 1, trend


def _find_changes(column: ndarray) -> ndarray:
    """Return a mask of the rows whose value differs from the previous row's."""
    return np.diff(column, prepend=column[0]) != 0


def _is_sorted(column: ndarray, is_run_start: ndarray) -> bool:
    """Return whether, within each run, `column` is monotonic or keeps its repeated values contiguous."""
    runs, diffs = is_run_start.cumsum(), np.diff(column, prepend=column[0]) * ~is_run_start
    if not (np.bincount(runs, diffs > 0) * np.bincount(runs, diffs < 0)).any():
        return True
    starts = np.flatnonzero(is_run_start | (diffs != 0))
    pairs = runs[starts] + 1j * column[starts]  # Each complex number encodes a (run, value) pair.
    return 2 * len(starts) <= len(column) and len(np.unique(pairs)) == len(starts)


def _compute_column_correlations(sq_diffs: ndarray, squares: ndarray) -> ndarray:
    """Return each column's median over windows, which is robust to the few that contain a change point."""
    return np.median(np.where(squares > _EPSILON, 1 - sq_diffs / (2 * squares + _EPSILON), 0), axis=0)


def _compute_max_correlation(sq_diffs: ndarray, squares: ndarray) -> float:
    return _compute_column_correlations(sq_diffs, squares).max()


def _compute_mean_correlation(sq_diffs: ndarray, squares: ndarray) -> float:
    return _compute_column_correlations(sq_diffs, squares).mean()


def _compute_pooled_correlation(sq_diffs: ndarray, squares: ndarray) -> float:
    return 1 - sq_diffs.sum() / (2 * squares.sum()) if squares.sum() > _EPSILON else 0.0


class _Windows:
    """Windows of about 2 sqrt(n_samples) consecutive rows, each within one stratum.

    As the table grows, a window has more rows but is a smaller fraction of it. `rows` has the table indices
    of a systematic sample of windows, `window_ids` the window of each, and `starts` each window's offset.
    """

    def __init__(self, strata: ndarray, trend: ndarray, rng: Generator) -> None:
        rows, size = np.arange(len(strata)), min(2 * len(strata) ** 0.5, _MAX_WINDOW_SIZE)
        runs = np.split(rows, np.flatnonzero(np.diff(strata)) + 1)
        runs = [run for run in runs if len(run) >= _MIN_WINDOW_SIZE]
        windows = [window for run in runs for window in np.array_split(run, max(1, round(len(run) / size)))]
        max_windows = _MAX_ROWS * len(windows) // max(1, sum(map(len, windows)))
        windows = [windows[index] for index in sample_systematically(len(windows), max_windows)]
        self.rows = np.concatenate([rows[:0], *windows])
        self.window_ids = np.repeat(np.arange(len(windows)), [len(window) for window in windows])
        self.starts = np.flatnonzero(np.diff(self.window_ids, prepend=-1))
        self.trend, self.rng = trend[self.rows, None], rng

    def is_autocorrelated(self, X: ndarray, reduce: _Reducer, minimum: float = _MIN_CORRELATION) -> bool:
        """Return whether the detrended autocorrelation of `X` is significant and at least `minimum`.

        `X` has shape (len(self.rows), n_columns).
        """
        trend = self._center_windows(self.trend)
        trend /= np.sqrt(self._sum_windows(trend**2) + _EPSILON)[self.window_ids]

        def remove_trend(values: ndarray) -> ndarray:
            return values - trend * self._sum_windows(trend * values)[self.window_ids]

        def compute_correlation(values: ndarray) -> float:
            diffs = np.diff(values, axis=0, prepend=0)
            diffs[self.starts] = 0
            return reduce(self._sum_windows(diffs**2), self._sum_windows(values**2))

        residuals = remove_trend(self._center_windows(X))
        if (observed := compute_correlation(residuals)) < minimum:
            return False
        orders = (np.argsort(self.window_ids + self.rng.random(len(X))) for _ in range(_PERMUTATION_COUNT))
        exceedances = sum(compute_correlation(remove_trend(residuals[order])) >= observed for order in orders)
        return bool(1 + exceedances <= SIGNIFICANCE_LEVEL * (1 + _PERMUTATION_COUNT))

    def _sum_windows(self, values: ndarray) -> ndarray:
        return np.add.reduceat(values, self.starts, dtype=float)

    def _center_windows(self, values: ndarray) -> ndarray:
        """Subtract each window's mean. A missing value is imputed with that mean, and so becomes 0."""
        means = self._sum_windows(np.nan_to_num(values)) / np.maximum(self._sum_windows(~np.isnan(values)), 1)
        return np.nan_to_num(values - means[self.window_ids])
