"""The decomposition method (Osuna, Freund and Girosi, 1997), for kernel matrices too large to solve densely.

SMO optimizes one working set at a time, and shrinking (Joachims, 1999) drops the inactive rows.
"""

from math import log

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils import progress
from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.kernels.gram import Gram, LazyGram, PrecomputedGram
from vrmfuzzy.kernels.panels import allocate_aligned
from vrmfuzzy.solvers.dual_problem import DualSolution, Iterate, StoppingCriteria
from vrmfuzzy.solvers.newton import run_newton_steps
from vrmfuzzy.solvers.precision import Float32Gram
from vrmfuzzy.solvers.proximal import compute_stall_limit, run_proximal_steps
from vrmfuzzy.solvers.smo_iteration import compute_active_mask, compute_smo_budget, run_smo

_WORKING_SET_SIZE = 1024  # Its float64 matrix takes 8 MB, which stays near the CPU cache.
# On a precomputed matrix, single-threaded SMO on all rows is faster than working sets within these limits.
_MAX_DENSE_SMO_ROWS, _DENSE_SMO_ITER_PER_ROW = 4000, 4
_KERNEL_ROW_USES = 2.2  # How often one solve computes a support vector's kernel row, in the benchmarks.
_MAX_ACTIVE_FRACTION = 0.8  # Shrinking copies the active rows, so it waits until enough are inactive.
_STAGE = "Solving"


def solve_with_working_sets(
    gram: Gram, solution: DualSolution, stopping: StoppingCriteria, max_iter: int
) -> None:
    """Solve every step of `solution` in place, each within `max_iter` SMO iterations.

    float32 is twice as fast. It is used where its rounding error should stay far below `stopping.tol`, and
    its gradient is then verified in float64. If that check fails, float64 continues from its result. If
    SMO stalls, proximal steps in float64 take over.
    """
    path, targets, n_iter = solution.iterates, solution.problem.targets, solution.n_iter[:, 0]
    gram32, tol, step_gram = Float32Gram.from_gram(gram), stopping.tol, None
    stall_limit = min(compute_stall_limit(len(gram)), max_iter)
    for step in range(len(n_iter)):
        iterate = path.select_step(step)
        if step:
            iterate.beta[:], iterate.gradient[:] = path.beta[step - 1], path.gradient[step - 1]
        selected = gram32.gram if gram32 and gram32.is_accurate_enough(iterate, tol) else gram
        if step_gram is None or step_gram.dtype != selected.dtype:
            step_gram = None  # Free the previous matrix before another is precomputed.
            step_gram, n_iter[step] = _precompute_if_cheaper(selected, iterate, len(n_iter) - step, max_iter)
        if isinstance(gram, PrecomputedGram) and gram.subset is None and len(gram) <= _MAX_DENSE_SMO_ROWS:
            budget = min(_DENSE_SMO_ITER_PER_ROW * len(gram), max_iter)
            n_iter[step] += run_smo(gram.full_matrix, iterate, tol, budget)
        n_iter[step] += _run_decomposition(step_gram, iterate, tol, stall_limit - n_iter[step])
        is_stalled = stall_limit <= n_iter[step] < max_iter
        if is_stalled or (
            gram32 and selected is not gram and not gram32.verify_gradient(gram, iterate, targets, stopping)
        ):
            iterate.gradient[:] = targets - gram.compute_matvec(gram, iterate.beta)
            if is_stalled:
                run_proximal_steps(gram, iterate, tol)
            n_iter[step] += _run_decomposition(gram, iterate, tol, max_iter - n_iter[step])


def _precompute_if_cheaper(gram: Gram, iterate: Iterate, step_count: int, max_iter: int) -> tuple[Gram, int]:
    """Return `gram`, precomputed if that is cheaper over `step_count` steps, and the SMO iterations used.

    The cost depends on the fraction of support vectors, which SMO on a systematic sample estimates.
    `iterate` keeps the progress of those iterations.
    """
    uses = _KERNEL_ROW_USES * step_count**0.5
    if not isinstance(gram, LazyGram) or not gram.should_precompute(uses):
        return gram, 0
    rows = sample_systematically(len(gram), _WORKING_SET_SIZE)
    sample, budget = iterate[rows], min(compute_smo_budget(_WORKING_SET_SIZE), max_iter)
    n_iter = run_smo(gram[rows].to_dense(), sample, sample.compute_kkt_violation() / 100, budget)
    if gram.should_precompute(uses * np.count_nonzero(sample.beta) / _WORKING_SET_SIZE):
        gram = gram.to_precomputed()
    iterate.update_rows(gram, rows, sample.beta)
    return gram, n_iter


def _run_decomposition(gram: Gram, iterate: Iterate, tol: float, max_iter: int) -> int:
    """Improve `iterate` to a KKT violation of `tol` within `max_iter` iterations, and return their number."""
    n_iter, initial_violation = 0, iterate.compute_kkt_violation()
    buffer = allocate_aligned((_WORKING_SET_SIZE**2,), gram.dtype)
    pass_tol = 10 * tol  # As in LIBSVM, shrunk rows are checked once near convergence and again at the end.
    while n_iter < max_iter and iterate.compute_kkt_violation() > tol:
        used = _run_shrinking_pass(gram, iterate, pass_tol, tol, max_iter - n_iter, buffer, initial_violation)
        if not used and pass_tol == tol:
            break
        n_iter, pass_tol = n_iter + used, tol
    progress.report_progress(_STAGE, 1, 1)
    return n_iter


def _run_shrinking_pass(
    gram: Gram, iterate: Iterate, pass_tol: float, tol: float, max_iter: int, buffer: ndarray, initial: float
) -> int:
    """Reach `pass_tol` on the rows that stay active, then reconstruct the gradient of the shrunk rows.

    `buffer` holds a working set's matrix. Progress is measured from the KKT violation `initial` to `tol`.
    """
    rows, n_iter = np.arange(len(gram)), 0
    active, active_gram = iterate[rows], gram
    shrunk: list[tuple[ndarray, ndarray]] = []  # Row indices, and beta when their gradient was last updated.
    ages = np.zeros(len(rows), np.int32)  # The number of consecutive working sets that held each row.
    while n_iter < max_iter:
        up, down = active.compute_slopes()
        max_up, min_down = up.max(), down.min()
        if (violation := max_up - min_down) <= pass_tol:
            break
        progress.report_progress(_STAGE, max(0.0, log(initial / violation)), log(initial / tol))
        is_active = compute_active_mask(up, down)
        if np.count_nonzero(is_active) < _MAX_ACTIVE_FRACTION * len(rows):
            iterate.gradient[rows] = active.gradient
            shrunk.append((rows[~is_active], iterate.beta.copy()))
            kept = np.flatnonzero(is_active)
            active, active_gram = active[kept], active_gram[kept]
            rows, ages, up, down = rows[kept], ages[kept], up[kept], down[kept]
        indices = _select_working_set(up, down, ages)
        working, matrix = active[indices], active_gram[indices].to_dense(buffer)
        # Only differences of gradients matter, and float32 resolves them best near 0.
        working.gradient -= (max_up + min_down) / 2
        budget = min(compute_smo_budget(len(indices)), max_iter - n_iter)
        if not (used := run_smo(matrix, working, max(violation / 10, 0.9 * tol), budget)):
            break
        if used == budget and matrix.dtype == np.float64:  # float32 must still pass the gradient check.
            run_newton_steps(matrix, working)
        n_iter += used
        active.update_rows(active_gram, indices, working.beta)
        iterate.beta[rows[indices]] = working.beta
    iterate.gradient[rows] = active.gradient
    for shrunk_rows, old_beta in shrunk:
        iterate.gradient[shrunk_rows] -= gram[shrunk_rows].compute_matvec(gram, iterate.beta - old_beta)
    return n_iter


def _select_working_set(up: ndarray, down: ndarray, ages: ndarray) -> ndarray:
    """Return the indices of the next working set, and update `ages` in place.

    Half come from the previous set, free and recently added rows first. The rest violate the KKT conditions
    most.
    """
    if len(up) <= _WORKING_SET_SIZE:
        return np.arange(len(up))
    previous = np.flatnonzero(ages)
    is_at_bound = up[previous] != down[previous]
    kept = previous[np.lexsort((ages[previous], is_at_bound))[: _WORKING_SET_SIZE // 2]]
    is_selected = np.zeros(len(up), bool)
    is_selected[kept] = True
    side_count = (_WORKING_SET_SIZE - len(kept)) // 2
    # Rows are sorted, and initially all slopes tie. A golden-ratio jitter spreads the first set over the
    # input space, where breaking ties by index would select one region.
    jitter = 0.0 if len(previous) else 1e-9 * (np.arange(len(up)) * 0.618034 % 1)
    for keys in (jitter - up, jitter + down):
        is_selected[np.argpartition(np.where(is_selected, np.inf, keys), side_count)[:side_count]] = True
    ages[:] = (ages + 1) * is_selected
    return np.flatnonzero(is_selected)
