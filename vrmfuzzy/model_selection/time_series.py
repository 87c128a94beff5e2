"""Splits for rows that form a series, in which a row's neighbors leak its target.

Blocked cross-validation holds out contiguous blocks. Rolling-origin evaluation (Tashman, 2000) tests only
on rows that are later than all training rows. `positions`, `times` and `group_ids` have shape (n_samples,).
"""

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from vrmfuzzy.model_selection.splits import Split

SERIES_BLOCK_COUNT = 5  # One block per fold. The longer the blocks, the fewer rows lie near a boundary.


def assign_contiguous_blocks(positions: ndarray) -> ndarray:
    """Return the block of each row, numbered from 0. Equal `positions` are always in the same block."""
    distinct, ranks = np.unique(positions, return_inverse=True)
    return ranks * min(SERIES_BLOCK_COUNT, len(distinct)) // len(distinct)


def make_forecast_splits(times: ndarray, group_ids: ndarray) -> list[Split]:
    """Return expanding-window splits, which test each block on a model of all earlier rows.

    The first two blocks are never tested, because tuning needs two blocks to cross-validate on.
    """
    blocks = assign_contiguous_blocks(times)
    splits = [_build_forecast_split(group_ids, blocks < i, blocks == i) for i in range(2, blocks.max() + 1)]
    return [(train, test) for train, test in splits if len(test) and np.ptp(group_ids[train])]


def sample_forecast_split(
    times: ndarray, group_ids: ndarray, train_rows: int, test_rows: int, rng: Generator
) -> Split:
    """Draw a forecast origin, with about `train_rows` rows before it and `test_rows` rows from it on."""
    sorted_times, index = np.sort(times), rng.integers(train_rows, len(times) - test_rows + 1)
    origin = max(sorted_times[index], sorted_times[sorted_times > sorted_times[0]][0])
    start = min(sorted_times[index - train_rows], sorted_times[sorted_times < origin][-1])
    end = max(sorted_times[index + test_rows - 1], origin)
    is_train, is_test = (start <= times) & (times < origin), (origin <= times) & (times <= end)
    return _build_forecast_split(group_ids, is_train, is_test)


def _build_forecast_split(group_ids: ndarray, is_train: ndarray, is_test: ndarray) -> Split:
    """Convert masks to indices, and drop the test rows that replicate a training row."""
    return np.flatnonzero(is_train), np.flatnonzero(is_test & ~np.isin(group_ids, group_ids[is_train]))


def sample_block_split(positions: ndarray, train_rows: int, test_rows: int, rng: Generator) -> Split:
    """Draw a contiguous block, with about `test_rows` rows from inside it and `train_rows` from outside.

    The series is treated as circular, so that its ends are tested as often as its middle.
    """
    distinct, ranks = np.unique(positions, return_inverse=True)
    count = len(distinct)
    block_length = np.clip(round(count * test_rows / (train_rows + test_rows)), 1, count - 1)
    inside, outside = np.split(np.roll(np.arange(count), rng.integers(count)), [block_length])

    def sample_rows(candidate_ranks: ndarray, row_count: int) -> ndarray:
        selected = rng.permutation(candidate_ranks)[: max(1, round(row_count * count / len(positions)))]
        return np.flatnonzero(np.isin(ranks, selected))

    return sample_rows(outside, train_rows), sample_rows(inside, test_rows)


def find_nearest_in_series(references: ndarray, queries: ndarray) -> ndarray:
    """Return the index in `references` of the position that is nearest to each of `queries`."""
    order = references.argsort(kind="stable")
    return order[np.searchsorted((references[order][1:] + references[order][:-1]) / 2, queries)]
