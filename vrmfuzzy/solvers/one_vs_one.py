"""One-vs-one multiclass SVMs: the rows of each class pair, and the batches in which pairs are solved."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils import progress
from vrmfuzzy._utils.parallel import map_in_threads, resolve_n_jobs
from vrmfuzzy.kernels.gram import MAX_DENSE_ROWS, Gram
from vrmfuzzy.solvers import smo
from vrmfuzzy.solvers.batched import solve_batch
from vrmfuzzy.solvers.dual_problem import DualProblem, DualSolution, Solver, StoppingCriteria
from vrmfuzzy.solvers.precision import compute_dense_matrix
from vrmfuzzy.targets import ClassificationTarget, get_class_pairs, get_pair_index_table


@dataclass(frozen=True)
class OneVsOneLayout:
    """The concatenated rows of all class pairs. A training row has one entry for each other class.

    A pair's entries are grouped by class. Its positive class comes first, and is the one that appears first
    in the data, so that renaming the labels does not change the fit.

    Attributes
    ----------
    row_indices : ndarray of shape (n_entries,)
        The training row of each entry.
    coefficient_rows : ndarray of shape (n_entries,)
        The row of `DecisionFunction.coefficients` that holds each entry's coefficient.
    signs : ndarray of shape (n_entries,)
        1 for the pair's positive class, and otherwise -1.
    offsets, sizes : ndarray of shape (n_pairs,)
        The first entry and the entry count of each pair.
    orientations : ndarray of shape (n_pairs,)
        1 if the positive class is the pair's first in `get_class_pairs`, and otherwise -1.
    """

    row_indices: ndarray
    coefficient_rows: ndarray
    signs: ndarray
    offsets: ndarray
    sizes: ndarray
    orientations: ndarray

    @classmethod
    def from_target(cls, target: ClassificationTarget) -> OneVsOneLayout:
        """Lay out the rows of `target`."""
        y, table = target.values, get_pair_index_table(len(target.labels))
        order = target.strata.argsort(kind="stable")
        pairs = table.astype(np.int16)[y[order]].ravel()  # NumPy sorts int16 in linear time (radix sort).
        ranks, coefficient_rows = np.divmod(pairs.argsort(kind="stable"), table.shape[1])
        rows, sizes = order[ranks], np.bincount(pairs)
        offsets = sizes.cumsum() - sizes
        positive_classes = y[rows[offsets]]
        signs = np.where(y[rows] == positive_classes.repeat(sizes), 1.0, -1.0)
        orientations = np.where(coefficient_rows[offsets] >= positive_classes, 1.0, -1.0)
        return cls(rows, coefficient_rows, signs, offsets, sizes, orientations)


def solve_one_vs_one(
    gram: Gram,
    target: ClassificationTarget,
    layout: OneVsOneLayout,
    problem: DualProblem,
    solver: Solver,
    stopping: StoppingCriteria,
    n_jobs: int | None,
) -> DualSolution:
    """Solve the subproblems of all class pairs, which `problem` concatenates according to `layout`."""
    solution = DualSolution.from_problem(problem, layout.offsets)
    sizes, class_order = target.count_classes(), target.values.argsort(kind="stable")
    # OSQP replaces the SIGINT handler, and concurrent calls would not restore it.
    is_smo = solver is smo.solve_dual
    batches = _make_pair_batches(target) if is_smo else list(np.arange(len(layout.offsets))[:, None])
    # One thread per batch also parallelizes the SMO iterations, which threads within a batch cannot do.
    is_parallel = is_smo and len(batches) > resolve_n_jobs(n_jobs)
    gram = gram.to_single_threaded() if is_parallel else gram

    def solve_pairs(pairs: ndarray) -> None:
        if len(pairs) > 1:
            classes = get_class_pairs(len(sizes))[pairs]
            classes = np.where(layout.orientations[pairs, None] > 0, classes, classes[:, ::-1])
            is_in_batch = np.bincount(classes.ravel(), minlength=len(sizes)) > 0
            stops = (sizes * is_in_batch).cumsum()
            ranges = np.stack([(stops - sizes)[classes], stops[classes]], axis=2)
            batch_gram = gram[class_order[is_in_batch[target.values[class_order]]]]
            matrix = compute_dense_matrix(batch_gram, solution.iterates, stopping)
            solve_batch(matrix, ranges, pairs, solution, stopping)
            return
        rows = solution.get_slice(pairs[0])
        with progress.use_callback(None):
            solution.set_subproblem(pairs[0], solver(gram[layout.row_indices[rows]], problem[rows], stopping))

    map_in_threads(solve_pairs, batches, n_jobs if is_parallel else 1, "Solving")
    return solution


def _make_pair_batches(target: ClassificationTarget) -> list[ndarray]:
    """Group the indices of the class pairs into batches that share a dense matrix, the largest first.

    Classes are packed into bins of at most MAX_DENSE_ROWS / 2 rows, and a batch holds the pairs between two
    bins. If those bins are too large for one matrix, each of their pairs is a separate batch.
    """
    sizes, class_pairs = target.count_classes(), get_class_pairs(len(target.labels))
    if sizes.sum() <= MAX_DENSE_ROWS:
        return [np.arange(len(class_pairs))]
    bins, first_rows = np.zeros((2, len(sizes)), np.intp)
    first_rows[target.values] = target.strata
    bin_index, bin_size = -1, MAX_DENSE_ROWS
    for class_index in np.lexsort((first_rows, sizes)):
        if bin_size + sizes[class_index] > MAX_DENSE_ROWS // 2:
            bin_index, bin_size = bin_index + 1, 0
        bins[class_index], bin_size = bin_index, bin_size + sizes[class_index]
    (low, high), bin_sizes = np.sort(bins[class_pairs.T], axis=0), np.bincount(bins, sizes)
    row_counts = bin_sizes[low] + bin_sizes[high] * (low < high)
    keys = np.where(row_counts <= MAX_DENSE_ROWS, low * len(sizes) + high, -1 - np.arange(len(class_pairs)))
    order = np.lexsort((keys, -row_counts))
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
