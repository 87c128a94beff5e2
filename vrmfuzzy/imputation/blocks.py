"""The blocks of columns that are modeled jointly. One covariance for all columns would take cubic time."""

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.column_order import compute_column_order
from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.targets import RegressionTarget

MAX_BLOCK_COLUMNS = 48  # The largest size for the SIMD path of `compute_precisions`.
_CORRELATION_ROWS = 400  # The standard error of a correlation is then at most 0.05.
_NEIGHBOR_COUNT = 8  # A column's few most correlated columns carry nearly all the information about it.
_BATCH_COLUMNS = 256  # The correlations of this many columns are in memory at a time.


def partition_columns(scaled: ndarray, variances: ndarray) -> list[ndarray]:
    """Return the column indices of each block, by single-linkage clustering with a size limit.

    `scaled` holds standardized values and `variances` their error variances, both of shape
    (n_samples, n_features). The blocks do not depend on the order of the columns.
    """
    n_features, order = scaled.shape[1], compute_column_order(scaled, RegressionTarget(np.zeros(len(scaled))))
    if n_features <= MAX_BLOCK_COLUMNS:
        return [order]
    denoised = (scaled / (1 + variances))[sample_systematically(len(scaled), _CORRELATION_ROWS)][:, order]
    clusters = [[column] for column in range(n_features)]  # The columns of a cluster share one list.
    for i, j in _find_correlated_pairs(denoised).tolist():
        cluster, other = clusters[i], clusters[j]
        if cluster is not other and len(cluster) + len(other) <= MAX_BLOCK_COLUMNS:
            cluster += other
            for column in other:
                clusters[column] = cluster
    blocks: list[list[int]] = []
    for cluster in sorted({cluster[0]: cluster for cluster in clusters}.values(), key=len, reverse=True):
        if not blocks or len(blocks[-1]) + len(cluster) > MAX_BLOCK_COLUMNS:
            blocks.append([])
        blocks[-1] += cluster
    return [order[sorted(block)] for block in blocks]


def _find_correlated_pairs(X: ndarray) -> ndarray:
    """Return the index pairs of each column and its nearest neighbors, by decreasing |correlation|."""
    normalized = X / np.maximum(np.linalg.norm(X, axis=0), 1e-300)
    neighbors, correlations = [], []
    for start in range(0, X.shape[1], _BATCH_COLUMNS):
        # Rounding keeps floating-point error from breaking ties. A column is its own nearest neighbor.
        batch = np.abs(normalized[:, start : start + _BATCH_COLUMNS].T @ normalized).round(9)
        neighbors.append(np.argpartition(-batch, _NEIGHBOR_COUNT)[:, : _NEIGHBOR_COUNT + 1].copy())
        correlations.append(np.take_along_axis(batch, neighbors[-1], axis=1))
    order = (-np.concatenate(correlations)).argsort(axis=None, kind="stable")
    return np.column_stack([order // (_NEIGHBOR_COUNT + 1), np.concatenate(neighbors).ravel()[order]])
