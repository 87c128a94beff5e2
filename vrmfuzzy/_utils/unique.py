"""Unique rows and systematic samples, both independent of the input's row order."""

import numpy as np
from numpy import ndarray

from vrmfuzzy._numba.jit import as_c_float64, compile_inline, compile_nogil


def find_unique_rows(rows: ndarray, extra_columns: ndarray | None = None) -> tuple[ndarray, ndarray]:
    """Find the unique rows in lexicographic order, faster than `numpy.unique(axis=0)`.

    Parameters
    ----------
    rows : ndarray of shape (n_samples, n_features)
        The rows to compare. NaN equals NaN, and sorts last.
    extra_columns : ndarray of shape (n_samples,) or (n_samples, n_extra), default=None
        Values that are compared as if they were appended to `rows`.

    Returns
    -------
    indices : ndarray of shape (n_unique,)
        The first occurrence of each unique row.
    inverse : ndarray of shape (n_samples,)
        The indices for which `rows[indices][inverse]` equals `rows`.
    """
    order = rows[:, 0].argsort()
    first_column = rows[order, 0]
    is_first = np.ones(len(rows), bool)
    if not (first_column[1:] > first_column[:-1]).all():
        order = np.arange(len(rows))
        extra = np.empty((len(rows), 0)) if extra_columns is None else extra_columns.reshape(len(rows), -1)
        _sort_rows(as_c_float64(rows), as_c_float64(extra), order, np.empty_like(order), is_first)
    inverse = np.empty(len(rows), np.intp)
    inverse[order] = is_first.cumsum() - 1
    return order[is_first], inverse


@compile_inline
def _compare_rows(rows: ndarray, i: int, j: int) -> int:
    """Return -1, 0 or 1 if row `i` sorts before, with or after row `j`."""
    for column in range(rows.shape[1]):
        a, b = rows[i, column], rows[j, column]
        if a != b and (a == a or b == b):
            return -1 if a < b or b != b else 1
    return 0


@compile_nogil
def _sort_rows(rows: ndarray, extra: ndarray, order: ndarray, buffer: ndarray, is_first: ndarray) -> None:
    """Sort the indices `order` by a stable merge sort, and set `is_first` where a new unique row starts."""
    n, run_length = len(order), 1
    while run_length < n:
        for low in range(0, n - run_length, 2 * run_length):
            middle, high = low + run_length, low + 2 * run_length if low + 2 * run_length < n else n
            i, j = order[middle - 1], order[middle]
            if (_compare_rows(rows, i, j) or _compare_rows(extra, i, j)) <= 0:
                continue  # The two runs are already in order.
            for index in range(low, middle):
                buffer[index] = order[index]
            left, right = low, middle
            while left < middle:
                i, j = buffer[left], order[right if right < high else low]
                is_right = right < high and (_compare_rows(rows, i, j) or _compare_rows(extra, i, j)) > 0
                order[left + right - middle] = j if is_right else i
                left, right = left + (not is_right), right + is_right
        run_length *= 2
    for index in range(1, n):
        i, j = order[index - 1], order[index]
        is_first[index] = (_compare_rows(rows, i, j) or _compare_rows(extra, i, j)) != 0


def sample_systematically(count: int, max_size: int) -> ndarray:
    """Return up to `max_size` evenly spaced indices in `range(count)`: a stratified sample of sorted rows."""
    size = min(count, max_size)
    return (2 * np.arange(size) + 1) * count // (2 * size)
