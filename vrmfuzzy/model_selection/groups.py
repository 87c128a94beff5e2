"""Group ids: the rows of one group stay on the same side of every split."""

import numpy as np
from numpy import ndarray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from vrmfuzzy._utils.unique import find_unique_rows
from vrmfuzzy.model_selection.observations import Observations

# With at most this many value combinations per distinct row, about 3% or more of rows collide by chance.
_MAX_COMBINATIONS_PER_ROW = 16


def group_observations(observations: Observations) -> ndarray:
    """Return `compute_group_ids` for `observations`, whose columns may hold text."""
    return compute_group_ids(observations.to_numeric_array(), observations.groups)


def compute_group_ids(X: ndarray, groups: ndarray | None = None) -> ndarray:
    """Merge the specified groups and the duplicate rows into groups for splitting.

    A duplicate in the training set leaks into the test error whatever its target is, because a sample that
    was measured twice is not a new sample.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        The features. NaN equals NaN.
    groups : ndarray of shape (n_samples,), default=None
        Non-negative integer group labels.

    Returns
    -------
    group_ids : ndarray of shape (n_samples,)
        Consecutive integers from 0, in order of first appearance.
    """
    n_samples, group_ids = len(X), find_unique_rows(X)[1]
    if _has_random_duplicates(X, group_ids.max() + 1):
        group_ids = np.arange(n_samples)
    if groups is not None:
        node_count = n_samples + groups.max() + 1  # A bipartite graph of duplicate sets and `groups`.
        merged = find_connected_components(node_count, group_ids, n_samples + groups)[group_ids]
        group_ids = merged if np.ptp(merged) else groups  # A single group would leave nothing to hold out.
    return renumber_labels(group_ids)


def renumber_labels(labels: ndarray) -> ndarray:
    """Replace `labels` by consecutive integers from 0, in order of first appearance."""
    _, first_indices, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first_indices.argsort().argsort()[inverse]


def find_connected_components(node_count: int, first: ndarray, second: ndarray) -> ndarray:
    """Return the component of each node in the undirected graph with edges (`first[i]`, `second[i]`)."""
    adjacency = coo_array((np.ones(len(first)), (first, second)), shape=(node_count, node_count))
    return connected_components(adjacency, directed=False)[1].astype(np.intp)


def _has_random_duplicates(X: ndarray, distinct_count: int) -> bool:
    """Return whether `X` is so coarse that independent samples collide, as with a few binary features.

    New rows will then duplicate training rows too. Holding out all duplicates together would leave only rows
    that contradict them, so that the model would learn the opposite of the true relation.
    """
    if distinct_count == len(X):
        return False
    level_counts = 1 + (np.diff(np.sort(X, axis=0), axis=0) > 0).sum(axis=0)
    has_few_combinations = np.log(level_counts).sum() <= np.log(_MAX_COMBINATIONS_PER_ROW * distinct_count)
    return bool(has_few_combinations and level_counts.max() <= max(3, len(X) / 4))
