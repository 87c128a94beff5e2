"""A canonical column order, which depends on the columns' values but not on their positions or units.

Folds and subsamples follow the sorted rows, and the hyperparameter search amplifies the rounding errors of
sums over columns. Without a canonical order, both would change when a user moves a column.
"""

import numpy as np
from numpy import ndarray

from vrmfuzzy.targets import ClassificationTarget, Target


def compute_column_order(X: ndarray, target: Target) -> ndarray:
    """Return the indices that sort the columns of `X` by a hash of their ranks.

    Each rank is combined with a hash of its row's ranks and target. The result does not depend on the row
    order, on constant columns or on the class labels.
    """
    cell_hashes = _mix_bits(_compute_dense_ranks(X))
    row_hashes = _mix_bits(cell_hashes.sum(axis=1))
    # In a factorial design, only the target distinguishes the columns.
    if isinstance(target, ClassificationTarget):
        class_hashes = np.zeros(len(target.labels), np.uint64)
        np.add.at(class_hashes, target.values, row_hashes)
        row_hashes += _mix_bits(class_hashes)[target.values]
    else:
        row_hashes += _compute_dense_ranks(target.values[:, None])[:, 0]
    return _mix_bits(cell_hashes * (_mix_bits(row_hashes) | 1)[:, None]).sum(axis=0).argsort(kind="stable")


def _compute_dense_ranks(X: ndarray) -> ndarray:
    """Return, for each cell, the number of distinct smaller values in its column. NaN ranks last."""
    columns = np.where(np.isnan(X.T), np.inf, X.T)
    order = columns.argsort(axis=1)
    ordered = np.take_along_axis(columns, order, axis=1)
    ranks = np.zeros(columns.shape, np.uint64)
    np.put_along_axis(ranks, order[:, 1:], (ordered[:, 1:] > ordered[:, :-1]).cumsum(axis=1), axis=1)
    return ranks.T


def _mix_bits(values: ndarray) -> ndarray:
    """Hash uint64 `values` with the SplitMix64 finalizer, which maps 0 to 0."""
    values = (values ^ (values >> 30)) * 0xBF58476D1CE4E5B9
    values = (values ^ (values >> 27)) * 0x94D049BB133111EB
    return values ^ (values >> 31)
