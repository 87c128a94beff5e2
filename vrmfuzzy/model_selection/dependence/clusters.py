"""Detection of small clusters whose rows are far closer to each other than to any other row.

The neighbors of an independent row follow a locally homogeneous Poisson process, as in Levina and Bickel
(2004). If r_k is the distance to the k-th nearest neighbor, the spacings k log(r_{k+1} / r_k) are then
independent and exponential, with a mean that depends only on the intrinsic dimension. So the ratio of one
spacing to the mean of the next few has an F distribution, whatever the density and the dimension are. Two
rows are linked if each precedes the other's first significant spacing, and clusters are the connected
components. Large tables are first partitioned by random projection trees (Dasgupta and Freund, 2008).

Throughout, `points` has shape (n_samples, n_features) with NaN for a missing value, and `labels` has the
cluster of each row.
"""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy.special import pdtrc

from vrmfuzzy.model_selection.groups import find_connected_components

# Clusters above this size, or below this count, are not replicates but subpopulations that new rows share.
MAX_CLUSTER_SIZE, MIN_CLUSTERS = 30, 5
_WINDOW = 12  # Each spacing is compared with this many subsequent spacings.
MIN_ROWS = _WINDOW + 3  # A row, and enough neighbors for one spacing and its window.
# The significance level for the spacing after each neighbor. The strict levels sum to about 3%.
_STRICT_ALPHAS = 0.02 / np.arange(1, MAX_CLUSTER_SIZE) ** 2
_LENIENT_ALPHAS = 0.2 / np.arange(1, MAX_CLUSTER_SIZE)
# Any pair within this quantile of the linked distances is linked too. False links lie above the quantile.
_LINK_QUANTILE = 0.75
_LEAF_SIZE = 1000  # The pairwise distances of this many rows take a few milliseconds.
_TREE_COUNT = 3  # A close pair that one tree separates is rarely separated by all.


def find_strict_clusters(points: ndarray) -> ndarray:
    """Return cluster labels for the `points` of one leaf, with few false links."""
    is_linked = _find_links(compute_mean_sq_distances(points), [_STRICT_ALPHAS])
    return find_connected_components(len(points), *is_linked.nonzero())


def compute_cluster_p_value(labels: ndarray) -> float:
    """Return the Poisson probability of at least as many strict clusters among independent rows.

    A cluster of s rows requires s false positives, one for each row.
    """
    expected_count = len(labels) * (_STRICT_ALPHAS / np.arange(2, MAX_CLUSTER_SIZE + 1)).sum()
    cluster_count = np.count_nonzero(np.bincount(labels) > 1)
    return pdtrc(cluster_count - 1, expected_count) if cluster_count >= MIN_CLUSTERS else 1.0


def find_lenient_clusters(points: ndarray, rng: Generator) -> ndarray:
    """Return cluster labels for all rows of a table that is known to have replicates.

    This favors recall: a false link costs little, whereas a missed link leaks the target.
    """
    edges = []
    for _ in range(_TREE_COUNT if len(points) > _LEAF_SIZE else 1):
        for leaf in iter_projection_leaves(points, rng):
            sq_distances = compute_mean_sq_distances(points[leaf])
            if (is_linked := _find_links(sq_distances, [_STRICT_ALPHAS, _LENIENT_ALPHAS])).any():
                is_linked |= sq_distances <= np.quantile(sq_distances[is_linked], _LINK_QUANTILE)
            edges.append(leaf[np.argwhere(is_linked)])
    labels = find_connected_components(len(points), *np.vstack(edges).T)
    # An oversized component results from single-linkage chaining in a dense region.
    return split_into_singletons(labels, np.bincount(labels)[labels] > 2 * MAX_CLUSTER_SIZE)


def split_into_singletons(labels: ndarray, mask: ndarray) -> ndarray:
    """Return `labels` with a new, unique label for each row where `mask` is True."""
    return np.where(mask, labels.max() + 1 + np.arange(len(labels)), labels)


def iter_projection_leaves(points: ndarray, rng: Generator) -> Iterator[ndarray]:
    """Yield the row indices in each leaf of a random projection tree with median splits.

    Unlike a random sample, a leaf keeps close rows together.
    """
    stack = [np.arange(len(points))]
    while stack:
        if len(rows := stack.pop()) <= _LEAF_SIZE:
            yield rows
        else:
            projections = np.nan_to_num(points[rows]) @ rng.standard_normal(points.shape[1], np.float32)
            stack += np.array_split(rows[projections.argpartition(len(rows) // 2)], 2)[:: rng.choice([1, -1])]


def compute_mean_sq_distances(points: ndarray) -> ndarray:
    """Return pairwise squared distances, shape (n_samples, n_samples), over the columns both rows have.

    With missing values, the sum is divided by the number of those columns. It is infinite if they are at
    most half of all columns, and on the diagonal.
    """
    observed, values = ~np.isnan(points) * 1.0, np.nan_to_num(points).astype(float)
    sums = np.hstack([values**2, observed, -2 * values]) @ np.hstack([observed, values**2, values]).T
    if not observed.all():
        counts = observed @ observed.T
        sums = np.where(2 * counts > points.shape[1], sums / np.maximum(counts, 1), np.inf)
    np.fill_diagonal(sums, np.inf)
    return sums


def _find_links(sq_distances: ndarray, alpha_schedules: list[ndarray]) -> ndarray:
    """Return the adjacency matrix of the rows that each precede the other's first significant spacing.

    Each of `alpha_schedules` has a significance level per neighbor rank, and gives each row a radius: the
    distance to the last neighbor before that spacing. The largest radius over the schedules is used.
    """
    n_samples = len(sq_distances)
    max_k = min(MAX_CLUSTER_SIZE - 1, n_samples // MIN_CLUSTERS, n_samples - _WINDOW - 2)
    n_spacings = max_k + _WINDOW
    nearest = np.sort(np.partition(sq_distances, n_spacings, axis=1)[:, : n_spacings + 1], axis=1)
    spacings = np.diff(np.log(nearest.clip(1e-12, 1e12)), axis=1) * np.arange(1, n_spacings + 1)
    window_sums = sliding_window_view(spacings[:, 1:], _WINDOW, axis=1).sum(axis=2)
    sq_radii = np.full(n_samples, -np.inf)
    for alphas in alpha_schedules:
        # The F distribution with 2 and 2 m degrees of freedom has the survival function (1 + F / m) ** -m.
        is_significant = spacings[:, :max_k] > window_sums * (alphas[:max_k] ** (-1 / _WINDOW) - 1)
        has_radius = is_significant.any(axis=1) & np.isfinite(nearest[:, -1])
        candidates = nearest[np.arange(n_samples), is_significant.argmax(axis=1)]
        sq_radii = np.maximum(sq_radii, np.where(has_radius, candidates, -np.inf))
    return sq_distances <= np.minimum.outer(sq_radii, sq_radii)
