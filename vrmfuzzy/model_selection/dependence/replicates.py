"""Detection of replicates: repeated measurements of one sample, which leak each other's target.

Both searches return cluster labels of shape (n_samples,) that are equal for replicates, or None if there
are no replicates. Each applies a Bonferroni correction for the candidates that it tries.
"""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from vrmfuzzy.model_selection.dependence import clusters
from vrmfuzzy.model_selection.dependence.ranks import SIGNIFICANCE_LEVEL, encode_target_matrix
from vrmfuzzy.targets import Target

_MIN_REPLICATE_FRACTION = 0.15  # If fewer rows repeat a sample, the optimistic bias of the error is small.
_MAX_FACTOR_LEVELS = 12  # A column with at most this many levels is a design factor, such as a dose.
_MAX_VARYING_COLUMNS = 2  # Besides design factors, this many columns may differ between replicates.


def find_replicates_by_id(category_codes: list[ndarray], target: Target) -> ndarray | None:
    """Group rows by the first sample id column, which has many small categories with one target each."""
    y = np.unique(target.values, return_inverse=True)[1]
    match_probability = ((np.bincount(y) / len(y)) ** 2).sum()  # P(two random rows have equal targets)
    for codes in category_codes:
        counts = np.unique(codes, return_counts=True)[1]
        has_small_categories = len(counts) > _MAX_FACTOR_LEVELS and counts.max() <= clusters.MAX_CLUSTER_SIZE
        if has_small_categories and len(np.unique(codes * len(y) + y)) == len(counts):
            labels = _split_class_clusters(codes, target)
            repeat_count = len(labels) - len(np.unique(labels))
            is_significant = match_probability**repeat_count <= SIGNIFICANCE_LEVEL / len(category_codes)
            if is_significant and repeat_count >= _MIN_REPLICATE_FRACTION * len(labels):
                return labels
    return None


def find_replicates_by_distance(ranks: ndarray, target: Target, rng: Generator) -> ndarray | None:
    """Group rows by tight clusters in `ranks`, the dense ranks of distinct rows."""
    if len(ranks) < clusters.MIN_ROWS or not ranks.size:
        return None
    # Jitter of one rank removes the ties and the lattice structure of rounded values and grids.
    points = ranks + rng.random(ranks.shape, np.float32)
    points = (points - np.nanmean(points, axis=0)) / np.nanstd(points, axis=0)
    subsets = list(_iter_column_subsets(points, np.nanmax(ranks, axis=0) >= _MAX_FACTOR_LEVELS, rng))
    best_columns, best_fraction = None, 0.0
    for columns in subsets:
        leaf = next(clusters.iter_projection_leaves(points[:, columns], rng))
        labels = _split_class_clusters(clusters.find_strict_clusters(points[leaf][:, columns]), target, leaf)
        fraction = 1 - len(np.unique(labels)) / len(leaf)
        if fraction < _MIN_REPLICATE_FRACTION or fraction <= best_fraction:
            continue
        is_significant = clusters.compute_cluster_p_value(labels) <= SIGNIFICANCE_LEVEL / len(subsets)
        if is_significant and _has_target_leakage(points[leaf], columns, labels, target[leaf]):
            best_columns, best_fraction = columns, fraction
    if best_columns is None:
        return None
    return _split_class_clusters(clusters.find_lenient_clusters(points[:, best_columns], rng), target)


def _iter_column_subsets(points: ndarray, is_continuous: ndarray, rng: Generator) -> Iterator[ndarray]:
    """Yield sets of columns in which replicates may agree.

    These are all columns, then the continuous ones, and then those that remain after each removal of the
    column that differs most between nearest neighbors.
    """
    columns = np.arange(points.shape[1])
    yield columns
    if is_continuous.any() and not is_continuous.all():
        yield (columns := columns[is_continuous])
    for _ in range(min(_MAX_VARYING_COLUMNS, len(columns) - 2)):
        leaf = points[next(clusters.iter_projection_leaves(points[:, columns], rng))][:, columns]
        differences = np.nan_to_num(leaf - leaf[clusters.compute_mean_sq_distances(leaf).argmin(axis=1)])
        yield (columns := np.delete(columns, np.median(abs(differences), axis=0).argmax()))


def _has_target_leakage(points: ndarray, columns: ndarray, labels: ndarray, target: Target) -> bool:
    """Return whether the nearest row in a row's cluster predicts its target better than the nearest outside.

    It must have at most half the squared error. Otherwise the clusters are just settings that a design
    repeats. The effect of the columns that vary most within clusters, such as a dose, is regressed out.
    """
    sq_distances, same = clusters.compute_mean_sq_distances(points[:, columns]), labels[:, None] == labels
    rows = np.flatnonzero(same.sum(axis=1) > 1)
    inside, outside = (np.where(mask, sq_distances, np.inf)[rows].argmin(axis=1) for mask in (same, ~same))
    points, Y = np.nan_to_num(points), encode_target_matrix(target)
    covariates = points[:, abs(points[rows] - points[inside]).mean(axis=0).argsort()[-_MAX_VARYING_COLUMNS:]]

    def compute_squared_error(neighbors: ndarray) -> float:
        delta_X, delta_Y = covariates[rows] - covariates[neighbors], Y[rows] - Y[neighbors]
        return ((delta_Y - delta_X @ np.linalg.lstsq(delta_X, delta_Y)[0]) ** 2).sum()

    return 2 * compute_squared_error(inside) <= compute_squared_error(outside)


def _split_class_clusters(labels: ndarray, target: Target, rows: ndarray | slice = slice(None)) -> ndarray:
    """Split into singletons each cluster that coincides with a class, since new rows will lie there too.

    That is a cluster whose overlap with a class is the majority of both. `labels` refers to `target[rows]`.
    """
    if target.task != "classification":
        return labels
    y, class_sizes = target.values[rows], target.classes.count_classes()
    _, inverse, overlaps = np.unique(labels * len(class_sizes) + y, return_inverse=True, return_counts=True)
    is_class = 2 * overlaps[inverse] > np.maximum(class_sizes[y], np.bincount(labels)[labels])
    return clusters.split_into_singletons(labels, np.isin(labels, labels[is_class]))
