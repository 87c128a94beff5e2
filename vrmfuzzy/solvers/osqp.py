"""The reference solver: OSQP (Stellato et al., 2020) through cvxpy, with an independent KKT check."""

import signal
import warnings
from typing import Any

import numpy as np
from numpy import ndarray

from vrmfuzzy.exceptions import FitError
from vrmfuzzy.kernels.gram import Gram
from vrmfuzzy.solvers.dual_problem import DualProblem, DualSolution, Iterate, StoppingCriteria
from vrmfuzzy.solvers.newton import run_newton_steps

# These are far tighter than `tol`, because at 1e-3 OSQP reports wrong solutions as optimal.
_SETTINGS = {"eps_abs": 1e-8, "eps_rel": 1e-8, "polishing": True}
_DEFAULT_MAX_ITER = 100_000  # A first-order method needs many iterations at those tolerances.


def solve_dual(gram: Gram, problem: DualProblem, stopping: StoppingCriteria) -> DualSolution:
    """Solve `problem` at every C with OSQP. Raise FitError if it finds no solution."""
    matrix, targets = gram.to_dense()[:, : len(gram)], problem.targets
    matrix = (matrix + matrix.T) / 2
    solution, max_iter = DualSolution.from_problem(problem), stopping.max_iter or _DEFAULT_MAX_ITER
    beta_sum = 0.0 if problem.initial_beta is None else float(problem.initial_beta.sum())
    for step in range(len(problem.C)):
        iterate = solution.iterates.select_step(step)
        intercept, solution.n_iter[step] = _run_osqp(matrix, targets, beta_sum, iterate, max_iter)
        residuals = targets - matrix @ iterate.beta - intercept
        _snap_to_bounds(iterate, residuals, matrix.diagonal().max(), beta_sum)
        iterate.gradient[:] = targets - matrix @ iterate.beta
        if iterate.compute_kkt_violation() > stopping.tol and stopping.max_iter is None:
            run_newton_steps(matrix, iterate)  # OSQP's polishing step can fail silently.
    return solution


def _run_osqp(
    matrix: ndarray, targets: ndarray, beta_sum: float, iterate: Iterate, max_iter: int
) -> tuple[float, int]:
    """Set `iterate.beta`. Return the Lagrange multiplier of the sum constraint, and the iteration count."""
    import cvxpy as cp  # The import takes half a second, which users of SMO should not pay.

    beta = cp.Variable(len(targets))
    objective = cp.quad_form(beta, cp.psd_wrap(matrix)) / 2 - targets @ beta
    if iterate.epsilon.any():
        objective += iterate.epsilon @ cp.abs(beta)
    equality = cp.sum(beta) == beta_sum
    problem = cp.Problem(cp.Minimize(objective), [equality, beta >= iterate.lower, beta <= iterate.upper])
    failure = FitError("OSQP found no solution. Use solver='smo', a smaller C, or scaled data.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")  # The KKT check decides that.
        try:
            _solve_interruptibly(problem, max_iter)
        except cp.SolverError as error:
            raise failure from error
    if beta.value is None or not np.isfinite(beta.value).all():
        raise failure
    iterate.beta[:] = beta.value
    return float(equality.dual_value), problem.solver_stats.num_iters


def _solve_interruptibly(problem: Any, max_iter: int) -> None:
    """Run the stages of `problem.solve`. OSQP catches SIGINT, which cvxpy would report as a failure."""
    data, chain, inverse_data = problem.get_problem_data("OSQP")
    while True:
        result = chain.solve_via_data(problem, data, solver_opts={"max_iter": max_iter, **_SETTINGS})
        if result.info.status != "interrupted":
            break
        signal.raise_signal(signal.SIGINT)  # This raises KeyboardInterrupt, unless a custom handler returns.
    problem.unpack_results(result, chain, inverse_data)


def _snap_to_bounds(iterate: Iterate, residuals: ndarray, curvature: float, beta_sum: float) -> None:
    """Move the coefficients that OSQP leaves near a bound or 0 onto it, and restore their sum `beta_sum`.

    One proximal gradient step of size 1 / `curvature` identifies those coefficients.
    """
    proximal = iterate.beta + residuals / curvature
    proximal = np.sign(proximal) * np.maximum(np.abs(proximal) - iterate.epsilon / curvature, 0.0)
    is_fixed = (proximal <= iterate.lower) | (proximal >= iterate.upper) | (proximal == 0)
    beta = np.clip(np.where(is_fixed, proximal, iterate.beta), iterate.lower, iterate.upper)
    excess = beta.sum() - beta_sum
    slack = beta - iterate.lower if excess > 0 else iterate.upper - beta
    if slack[~is_fixed].sum() >= abs(excess) - 1e-12 * np.abs(beta).sum():
        slack[is_fixed] = 0.0
    iterate.beta[:] = beta - excess * slack / max(slack.sum(), abs(excess), 1e-300)
