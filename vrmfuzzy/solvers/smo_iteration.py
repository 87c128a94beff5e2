"""Sequential minimal optimization (SMO; Platt, 1998) on a kernel matrix in memory.

Each iteration selects a pair by the second-order rule of Fan, Chen and Lin (2005): the coefficient with the
largest up slope, and the partner whose decrease then gains most. The scans over rows use SIMD vectors of the
matrix's dtype, so its columns are padded to a multiple of the lane count. beta is always float64.
"""

import numpy as np
from numpy import ndarray

from vrmfuzzy._numba import simd
from vrmfuzzy._numba.jit import compile_inline, compile_nogil
from vrmfuzzy.kernels.panels import allocate_aligned
from vrmfuzzy.solvers.dual_problem import Arrays, DualSolution, Iterate, compute_slope_offsets

# The rows of the scratch array. A slope is the gradient plus its offset, which is infinite at a bound.
SCRATCH_ROWS = 5
_GRADIENT, _UP_OFFSET, _DOWN_OFFSET, _DIAGONAL, _VECTOR_STARTS = range(SCRATCH_ROWS)
_SNAP_RATIO = 1 - 1e-12  # A move that covers this fraction of the distance to a bound ends on it.


def compute_smo_budget(row_count: int) -> int:
    """Return the number of SMO iterations that cost about as much as one call of `run_newton_steps`.

    It also bounds a compiled call, during which Python cannot handle Ctrl-C.
    """
    return 3000 + 30 * row_count


def compute_active_mask(up: ndarray, down: ndarray) -> ndarray:
    """Return True for the rows that shrinking keeps: those whose slopes can form a violating pair."""
    return (up >= down.min()) | (down <= up.max())


def run_smo(matrix: ndarray, iterate: Iterate, tol: float, budget: int) -> int:
    """Improve `iterate` to a KKT violation of `tol` within `budget` iterations, and return their number."""
    # A one-step path never reads its targets or C, so these are placeholders.
    path = *iterate.select_step(None).arrays, iterate.gradient, np.ones(1)
    n_iter, scratch = np.zeros(1, np.int64), allocate_aligned((SCRATCH_ROWS, matrix.shape[1]), matrix.dtype)
    run_smo_path_compiled(matrix, path, 0, 0, float(tol), int(budget), scratch, n_iter)
    return int(n_iter[0])


def run_smo_path(matrix: ndarray, solution: DualSolution, tol: float, budget: int, first_step: int) -> int:
    """Run SMO at each C from `first_step` on, warm-starting each step from the previous one.

    Stop at the first step that exhausts `budget` and return its index, or else return the step count.
    """
    path, n_iter = solution.arrays, solution.n_iter[:, 0]
    scratch = allocate_aligned((SCRATCH_ROWS, matrix.shape[1]), matrix.dtype)
    return run_smo_path_compiled(matrix, path, 0, first_step, float(tol), int(budget), scratch, n_iter)


@compile_nogil
def run_smo_path_compiled(
    matrix: ndarray,
    path: Arrays,
    offset: int,
    first_step: int,
    tol: float,
    budget: int,
    scratch: ndarray,
    n_iter: ndarray,
) -> int:
    """Implement `run_smo_path` for the subproblem that starts at row `offset` of `DualSolution.arrays`.

    `scratch` has shape (SCRATCH_ROWS, n_padded_columns). `n_iter`, of shape (n_steps,), receives the counts.
    """
    betas, gradients, lowers, uppers = path[:4]
    epsilon, targets, C = path[4][offset:], path[5][offset:], path[6]
    n, machine_eps = len(matrix), np.float64(np.finfo(matrix.dtype).eps)
    tau = 0.0  # The minimum curvature, as in LIBSVM. A smaller one is rounding error.
    for i in range(n):
        scratch[_DIAGONAL, i] = matrix[i, i]
        tau = machine_eps * matrix[i, i] if machine_eps * matrix[i, i] > tau else tau
    for i in range(n, scratch.shape[1]):  # Infinite offsets keep the padding from being selected.
        scratch[_GRADIENT, i], scratch[_DIAGONAL, i] = 0.0, 1.0
        scratch[_UP_OFFSET, i], scratch[_DOWN_OFFSET, i] = -np.inf, np.inf
    for step in range(first_step, len(C)):
        beta, gradient = betas[step, offset:], gradients[step, offset:]
        lower, upper = lowers[step, offset:], uppers[step, offset:]
        if step:
            # Warm start: scale the previous solution with C if that increases the objective.
            old_beta, old_gradient = betas[step - 1, offset:], gradients[step - 1, offset:]
            linear = quadratic = 0.0
            for i in range(n):
                linear += targets[i] * old_beta[i] - epsilon[i] * abs(old_beta[i])
                quadratic += (targets[i] - old_gradient[i]) * old_beta[i]
            ratio = C[step] / C[step - 1]
            ratio = ratio if 2 * linear > (ratio + 1) * quadratic else 1.0
            for i in range(n):
                value, low, high = ratio * old_beta[i], lower[i], upper[i]
                beta[i] = high if value > high * _SNAP_RATIO else low if value < low * _SNAP_RATIO else value
                gradient[i] = targets[i] - ratio * (targets[i] - old_gradient[i])
        variables = beta, lower, upper, epsilon
        for i in range(n):
            scratch[_GRADIENT, i] = gradient[i]
            _update_offsets(scratch, variables, i)
        n_iter[step] = _run_smo_loop(matrix, variables, tol, tau, budget, scratch)
        for i in range(n):
            gradient[i] = scratch[_GRADIENT, i]
        if n_iter[step] == budget:
            return step
    return len(C)


@compile_inline
def _update_offsets(scratch: ndarray, variables: Arrays, i: int) -> None:
    beta, lower, upper, epsilon = variables
    offsets = compute_slope_offsets(beta[i], lower[i], upper[i], epsilon[i])
    scratch[_UP_OFFSET, i], scratch[_DOWN_OFFSET, i] = offsets


@compile_inline
def _find_argmax(maximum: float, maxima: simd.Vector, starts: simd.Vector, scratch: ndarray) -> int:
    """Return the row of `maximum`, from each lane's maximum and the start of the vector that held it."""
    lane = simd.find_first_set(simd.to_bitmask(maxima >= maximum))
    simd.store_vector(scratch, (_VECTOR_STARTS, 0), starts)
    return int(scratch[_VECTOR_STARTS, lane]) + lane


@compile_inline
def _run_smo_loop(
    matrix: ndarray, variables: Arrays, tol: float, tau: float, budget: int, scratch: ndarray
) -> int:
    """Run SMO at one C and return the iteration count. The gradient is updated in `scratch` only."""
    beta, lower, upper, _ = variables
    zeros = simd.broadcast_like(scratch, 0.0)
    i = j = n_iter = 0
    delta = 0.0
    while True:
        # Apply the previous move to the gradient, and select i by the largest up slope.
        maxima, starts = simd.broadcast_like(scratch, -np.inf), zeros
        for start in range(0, matrix.shape[1], simd.count_lanes(scratch)):
            difference = simd.load_vector(matrix, (i, start)) - simd.load_vector(matrix, (j, start))
            gradient = simd.load_vector(scratch, (_GRADIENT, start)) - delta * difference
            simd.store_vector(scratch, (_GRADIENT, start), gradient)
            up = gradient + simd.load_vector(scratch, (_UP_OFFSET, start))
            starts, maxima = simd.where(up > maxima, start, starts), simd.maximum(up, maxima)
        max_up = simd.reduce_max(maxima)
        if n_iter == budget or max_up == -np.inf:
            return n_iter
        i = _find_argmax(max_up, maxima, starts, scratch)

        # Select j by the largest second-order gain.
        maxima = max_violations = zeros
        for start in range(0, matrix.shape[1], simd.count_lanes(scratch)):
            offset = simd.load_vector(scratch, (_DOWN_OFFSET, start))
            violation = simd.maximum(max_up - (simd.load_vector(scratch, (_GRADIENT, start)) + offset), 0.0)
            diagonals = scratch[_DIAGONAL, i] + simd.load_vector(scratch, (_DIAGONAL, start))
            curvatures = diagonals - 2.0 * simd.load_vector(matrix, (i, start))
            gain = violation * violation / simd.maximum(curvatures, tau)
            starts, maxima = simd.where(gain > maxima, start, starts), simd.maximum(gain, maxima)
            max_violations = simd.maximum(violation, max_violations)
        max_gain = simd.reduce_max(maxima)
        if simd.reduce_max(max_violations) <= tol or max_gain == 0:
            return n_iter
        j = _find_argmax(max_gain, maxima, starts, scratch)

        # Move delta from beta[j] to beta[i]. Each stops at its bound or at 0, where its slope changes.
        bound_i = 0.0 if beta[i] < 0 else upper[i]
        bound_j = 0.0 if beta[j] > 0 else lower[j]
        curvature = scratch[_DIAGONAL, i] + scratch[_DIAGONAL, j] - 2.0 * matrix[i, j]
        down = scratch[_GRADIENT, j] + scratch[_DOWN_OFFSET, j]
        delta = (max_up - down) / (curvature if curvature > tau else tau)
        slack_i, slack_j = bound_i - beta[i], beta[j] - bound_j
        delta = slack_i if slack_i < delta else delta
        delta = slack_j if slack_j < delta else delta
        beta[i] = bound_i if delta >= slack_i * _SNAP_RATIO else beta[i] + delta
        beta[j] = bound_j if delta >= slack_j * _SNAP_RATIO else beta[j] - delta
        _update_offsets(scratch, variables, i)
        _update_offsets(scratch, variables, j)
        n_iter += 1
