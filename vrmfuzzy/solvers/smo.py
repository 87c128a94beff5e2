"""The default solver: SMO on the dense kernel matrix if it is small, and otherwise on working sets.

On a dense matrix, SMO runs with shrinking (Joachims, 1999), and alternates with Newton steps when it
converges slowly. If it still stalls, proximal steps take over.
"""

import numpy as np
from numpy import ndarray

from vrmfuzzy.kernels.gram import MAX_DENSE_ROWS, Gram, PrecomputedGram
from vrmfuzzy.solvers.dual_problem import DualProblem, DualSolution, Iterate, StoppingCriteria
from vrmfuzzy.solvers.newton import run_newton_steps
from vrmfuzzy.solvers.precision import compute_dense_matrix
from vrmfuzzy.solvers.proximal import compute_stall_limit, run_proximal_steps
from vrmfuzzy.solvers.smo_iteration import compute_active_mask, compute_smo_budget, run_smo, run_smo_path
from vrmfuzzy.solvers.working_sets import solve_with_working_sets

_MAX_FLOAT32_DENSE_ROWS = 2300  # About the memory of a float64 matrix with MAX_DENSE_ROWS rows.
_MIN_SHRINKING_ROWS = 300  # With fewer rows, an iteration costs little more than its fixed overhead.
_MAX_ACTIVE_FRACTION = 0.7  # With more active rows, copying their submatrix costs more than it saves.
_NEWTON_STEP_OVERHEAD = 60_000  # The Python overhead of one Newton step, in rows scanned by SMO.


def resolve_max_iter(row_count: int, stopping: StoppingCriteria) -> int:
    """Return `stopping.max_iter`, or the default limit on SMO iterations for `row_count` rows."""
    return stopping.max_iter or 10_000_000 + 100 * row_count


def solve_dual(gram: Gram, problem: DualProblem, stopping: StoppingCriteria) -> DualSolution:
    """Solve `problem` at every C by SMO."""
    solution, max_iter = DualSolution.from_problem(problem), resolve_max_iter(len(gram), stopping)
    if problem.initial_beta is not None:
        solution.iterates.beta[0] = problem.initial_beta
        solution.iterates.gradient[0] -= gram.compute_matvec(gram, problem.initial_beta)
    if len(gram) <= (_MAX_FLOAT32_DENSE_ROWS if stopping.is_approximate else MAX_DENSE_ROWS):
        matrix = compute_dense_matrix(gram, solution.iterates, stopping)
        budget = min(_compute_shrink_interval(len(matrix)), max_iter)
        stalled_step = run_smo_path(matrix, solution, stopping.tol, budget, 0)
        resume_path(matrix, solution, stopping.tol, max_iter, stalled_step)
    else:
        solve_with_working_sets(gram, solution, stopping, max_iter)
    return solution


def resume_path(matrix: ndarray, solution: DualSolution, tol: float, max_iter: int, step: int) -> None:
    """Finish `solution` in place, from the `step` at which `run_smo_path` exhausted its budget."""
    shrink_interval = min(_compute_shrink_interval(len(matrix)), max_iter)
    stall_limit = min(compute_stall_limit(len(matrix)), max_iter)
    while step < len(solution.problem.C):
        iterate = solution.iterates.select_step(step)
        n_iter = _run_smo_with_newton(matrix, iterate, tol, int(solution.n_iter[step, 0]), stall_limit)
        if stall_limit <= n_iter < max_iter:
            if matrix.dtype == np.float64:
                run_proximal_steps(PrecomputedGram(matrix, None, 1), iterate, tol)
            n_iter = _run_smo_with_newton(matrix, iterate, tol, n_iter, max_iter)
        solution.n_iter[step] = n_iter
        step = run_smo_path(matrix, solution, tol, shrink_interval, step + 1)


def _run_smo_with_newton(matrix: ndarray, iterate: Iterate, tol: float, n_iter: int, max_iter: int) -> int:
    """Alternate SMO and Newton steps from the iteration count `n_iter` on, and return the final count."""
    since_newton, shrink_interval = n_iter, _compute_shrink_interval(len(matrix))
    while n_iter < max_iter and iterate.compute_kkt_violation() > tol:
        newton_interval = _compute_newton_interval(len(matrix), int(iterate.compute_free_mask().sum()))
        if since_newton >= newton_interval:
            run_newton_steps(matrix, iterate)
            since_newton = 0
        budget = min(max(newton_interval - since_newton, shrink_interval), max_iter - n_iter)
        used = _run_smo_with_shrinking(matrix, iterate, tol, budget)
        n_iter, since_newton = n_iter + used, since_newton + used
        if used < budget:
            break
    return n_iter


def _compute_shrink_interval(n: int) -> int:
    """Return the number of SMO iterations on all `n` rows after which most of them may be inactive."""
    return compute_smo_budget(n) if n < _MIN_SHRINKING_ROWS else n


def _compute_newton_interval(n: int, free_count: int) -> int:
    """Return the number of SMO iterations between Newton steps, which are cheap if few of `n` are free."""
    cost, budget = free_count * (_NEWTON_STEP_OVERHEAD + free_count**2) // n, compute_smo_budget(n)
    return budget if n < _MIN_SHRINKING_ROWS else min(budget, max(cost, 2 * n))


def _run_smo_with_shrinking(matrix: ndarray, iterate: Iterate, tol: float, budget: int) -> int:
    """Run SMO with recursive shrinking to the active rows. The arguments and result are as in `run_smo`."""
    gram, n_iter = PrecomputedGram(matrix, None, 1), 0
    while n_iter < budget:
        if len(matrix) >= _MIN_SHRINKING_ROWS:
            rows = np.flatnonzero(compute_active_mask(*iterate.compute_slopes()))
            if 1 < len(rows) < _MAX_ACTIVE_FRACTION * len(matrix):
                active = iterate[rows]
                n_iter += _run_smo_with_shrinking(gram[rows].to_dense(), active, tol, budget - n_iter)
                iterate.update_rows(gram, rows, active.beta)
        interval = min(_compute_shrink_interval(len(matrix)), budget - n_iter)
        n_iter += (used := run_smo(matrix, iterate, tol, interval))
        if used < interval:
            break
    return n_iter
