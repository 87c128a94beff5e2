"""Stratified group splits: no group is divided, and each side covers the range of the target.

Throughout, `group_ids` has shape (n_samples,), as `compute_group_ids` returns it.
"""

import numpy as np
from numpy import ndarray
from numpy.random import Generator, RandomState

from vrmfuzzy.targets import Target

Split = tuple[ndarray, ndarray]  # The training indices and the test indices.


def assign_stratified_folds(group_ids: ndarray, target: Target, n_folds: int, rng: RandomState) -> ndarray:
    """Return the fold of each row, from 0 to `n_folds` - 1. `group_ids` must be consecutive from 0.

    Groups are sorted by mean target, and each run of `n_folds` groups is distributed over all folds. The
    order within a run is random for regression. For classification it is round-robin, so that no fold
    receives all of a small class.
    """
    means = np.bincount(group_ids, target.strata) / np.bincount(group_ids)
    n_groups = len(means)
    order = np.lexsort((rng.random_sample(n_groups), means))
    shuffled = rng.random_sample((-(-n_groups // n_folds), n_folds)).argsort(axis=1).ravel()[:n_groups]
    folds = np.empty(n_groups, np.intp)
    folds[order] = np.arange(n_groups) % n_folds if target.task == "classification" else shuffled
    return folds[group_ids]


def make_kfold_splits(group_ids: ndarray, target: Target, n_folds: int, rng: RandomState) -> list[Split]:
    """Return stratified group k-fold splits. With at most `n_folds` groups, this is leave-one-group-out."""
    folds = assign_stratified_folds(np.unique(group_ids, return_inverse=True)[1], target, n_folds, rng)
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


def sample_holdout_split(
    group_ids: ndarray, target: Target, train_rows: int, test_rows: int | None, rng: Generator
) -> Split:
    """Draw a split of about `train_rows` and `test_rows` rows whose training set has every class.

    The groups are shuffled. The training set takes them from the start of that order, and the test set from
    its end. If `test_rows` is None, the test set has all remaining groups.
    """
    _, first_indices, sizes = np.unique(group_ids, return_index=True, return_counts=True)
    order, classes = rng.permutation(len(sizes)), target.classes
    order = order[_interleave_classes(classes.values[first_indices[order]])]
    closest_count = int(np.abs(np.cumsum(sizes[order]) - train_rows).argmin()) + 1
    train_count = min(max(closest_count, len(classes.labels)), len(order) - 1)
    train_groups, test_groups = order[:train_count], order[train_count:][::-1]
    if test_rows:
        test_groups = test_groups[: np.searchsorted(np.cumsum(sizes[test_groups]), test_rows) + 1]
    return np.flatnonzero(np.isin(group_ids, train_groups)), np.flatnonzero(np.isin(group_ids, test_groups))


def _interleave_classes(y: ndarray) -> ndarray:
    """Return a permutation that starts with one member of each class, and spaces the rest evenly."""
    sort_keys = np.zeros(len(y))
    for label in np.unique(y):
        members = np.flatnonzero(y == label)
        sort_keys[members[1:]] = (np.arange(1, len(members)) + 0.5) / len(members)
    return sort_keys.argsort(kind="stable")
