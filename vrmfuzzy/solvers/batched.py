"""SMO for many small one-vs-one subproblems in one compiled call.

Solved separately, each would spend most of its time in Python.
"""

import numpy as np
from numpy import ndarray

from vrmfuzzy._numba.jit import compile_inline, compile_nogil
from vrmfuzzy._numba.simd import count_lanes
from vrmfuzzy.kernels.gram import PrecomputedGram
from vrmfuzzy.kernels.panels import allocate_aligned, get_padded_length
from vrmfuzzy.solvers import smo
from vrmfuzzy.solvers.dual_problem import Arrays, DualSolution, StoppingCriteria
from vrmfuzzy.solvers.smo_iteration import SCRATCH_ROWS, compute_smo_budget, run_smo_path_compiled


def solve_batch(
    matrix: ndarray, ranges: ndarray, pairs: ndarray, solution: DualSolution, stopping: StoppingCriteria
) -> None:
    """Solve the subproblems `pairs` of `solution` in place.

    Parameters
    ----------
    matrix : ndarray of shape (n_rows, n_padded_columns)
        The kernel matrix of all classes in the batch, with the rows grouped by class.
    ranges : ndarray of shape (n_pairs, 2, 2)
        The start and stop in `matrix` of each pair's two classes.
    pairs : ndarray of shape (n_pairs,)
        The index of each pair's subproblem.
    solution : DualSolution
        The concatenated subproblems of all pairs.
    stopping : StoppingCriteria
        The criteria for each subproblem.
    """
    max_rows, step_count = int(np.diff(ranges).sum(axis=(1, 2)).max()), len(solution.problem.C)
    max_iter, width = smo.resolve_max_iter(max_rows, stopping), get_padded_length(max_rows, matrix.dtype)
    tol, budget = float(stopping.tol), min(compute_smo_budget(max_rows), max_iter)
    buffer = allocate_aligned(((max_rows + SCRATCH_ROWS) * width,), matrix.dtype)
    n_iter, stalled_steps = np.zeros((len(pairs), step_count), np.int64), np.zeros(len(pairs), np.intp)
    offsets = solution.offsets[pairs]
    _run_smo_paths(matrix, ranges, solution.arrays, offsets, tol, budget, buffer, n_iter, stalled_steps)
    solution.n_iter[:, pairs] = n_iter.T
    # A pair that exhausted its budget continues alone, with shrinking and Newton steps.
    for i in np.flatnonzero(stalled_steps < step_count):
        gram = PrecomputedGram(matrix, np.concatenate([np.arange(*bounds) for bounds in ranges[i]]), 1)
        rows, path = solution.get_slice(pairs[i]), solution.iterates
        resumed = DualSolution.from_problem(solution.problem[rows])
        resumed.iterates.beta[:], resumed.iterates.gradient[:] = path.beta[:, rows], path.gradient[:, rows]
        resumed.n_iter[:, 0] = n_iter[i]
        smo.resume_path(gram.to_dense(), resumed, tol, max_iter, int(stalled_steps[i]))
        solution.set_subproblem(pairs[i], resumed)


@compile_nogil
def _run_smo_paths(
    matrix: ndarray,
    ranges: ndarray,
    path: Arrays,
    offsets: ndarray,
    tol: float,
    budget: int,
    buffer: ndarray,
    n_iter: ndarray,
    stalled_steps: ndarray,
) -> None:
    """Copy each pair's submatrix into `buffer` and run SMO on it. Fill `n_iter` and `stalled_steps`."""
    for pair in range(len(ranges)):
        (start_a, stop_a), (start_b, stop_b) = ranges[pair, 0], ranges[pair, 1]
        n = stop_a - start_a + stop_b - start_b
        width = n + -n % count_lanes(matrix)
        scratch = buffer[: SCRATCH_ROWS * width].reshape(SCRATCH_ROWS, width)
        submatrix, i = buffer[scratch.size : scratch.size + n * width].reshape(n, width), 0
        for start, stop in ranges[pair]:
            for row in range(start, stop):
                _copy_values(matrix[row, start_a:stop_a], submatrix[i])
                _copy_values(matrix[row, start_b:stop_b], submatrix[i, stop_a - start_a :])
                for j in range(n, width):
                    submatrix[i, j] = 0.0
                i += 1
        step = run_smo_path_compiled(submatrix, path, offsets[pair], 0, tol, budget, scratch, n_iter[pair])
        stalled_steps[pair] = step


@compile_inline
def _copy_values(source: ndarray, destination: ndarray) -> None:
    for i in range(len(source)):
        destination[i] = source[i]
