"""The decision function of a fitted SVM."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from vrmfuzzy.kernels.kernel import Kernel, KernelRows
from vrmfuzzy.targets import get_pair_index_table
from vrmfuzzy.vicinities import Vicinities

_MAX_FLOAT32_NORM = 1000  # Below this norm of the coefficients, float32 changes a score by under 0.001.


@dataclass(frozen=True)
class DecisionFunction:
    """The support vectors and coefficients of an SVM, in LIBSVM's layout.

    Regression counts as one class, and has one row of coefficients and one output, like two classes.

    Attributes
    ----------
    kernel : Kernel
        The vicinal kernel.
    support_vectors : Vicinities
        The support vectors, grouped by class.
    support_counts : ndarray of shape (n_classes,)
        The number of support vectors in each class.
    coefficients : ndarray of shape (max(n_classes - 1, 1), n_support)
        A support vector of class a has its coefficient against class b in row b - 1 if b > a, else in row b.
    intercepts : ndarray of shape (n_outputs,)
        One intercept for each class pair.
    is_float32 : bool
        Whether `compute_scores` evaluates the kernel in float32.
    """

    kernel: Kernel
    support_vectors: Vicinities
    support_counts: ndarray
    coefficients: ndarray
    intercepts: ndarray
    is_float32: bool = False

    def to_float32(self) -> DecisionFunction:
        """Return a copy that scores in float32 if the kernel is the slow Laplacian with per-feature radii.

        It is meant for averages over many points, where the last digits do not matter.
        """
        is_slow = self.kernel.base == "laplacian" and self.support_vectors.radii.shape[1] > 1
        return replace(self, is_float32=is_slow and np.square(self.coefficients).sum() < _MAX_FLOAT32_NORM**2)

    def prepare_rows(
        self, rows: Vicinities, n_jobs: int | None, float32: bool
    ) -> tuple[KernelRows, KernelRows]:
        """Return the support vectors and `rows` as kernel operands with a common origin."""
        support = self.kernel.prepare_rows(self.support_vectors, n_jobs)
        queries = self.kernel.prepare_rows(rows, n_jobs, support.origin)
        return (support.to_float32(), queries.to_float32()) if float32 else (support, queries)

    def compute_scores(self, rows: Vicinities, n_jobs: int | None) -> ndarray:
        """Return shape (n_rows, n_outputs): the prediction, or scores that favor each pair's first class."""
        support, queries = self.prepare_rows(rows, n_jobs, self.is_float32)
        sums = compute_pairwise_sums(support, self.support_counts, self.coefficients[None], queries)
        return sums[0].T + self.intercepts


def compute_pairwise_sums(
    support: KernelRows, support_counts: ndarray, coefficients: ndarray, queries: KernelRows
) -> ndarray:
    """Return the scores of SVMs that share `support`, without their intercepts.

    `coefficients` stacks each model's `DecisionFunction.coefficients`, and the result has shape
    (n_models, n_pairs, n_queries). A support vector's kernel values are computed once for all its pairs.
    """
    model_count, table = len(coefficients), get_pair_index_table(len(support_counts))
    pair_count = table[-1, -1] + 1
    output_rows = (table[:, None] + pair_count * np.arange(model_count)[:, None]).reshape(len(table), -1)
    weights = coefficients.reshape(output_rows.shape[1], len(support))
    sums = queries.compute_weighted_sums(support, weights, (support_counts.cumsum(), output_rows), "Scoring")
    return sums.reshape(model_count, pair_count, len(queries))


def find_support_indices(coefficients: ndarray, class_indices: ndarray) -> ndarray:
    """Return the indices of the nonzero columns of `coefficients`, grouped by `class_indices`."""
    indices = np.flatnonzero(coefficients.any(axis=0))
    return indices[class_indices[indices].argsort(kind="stable")]
