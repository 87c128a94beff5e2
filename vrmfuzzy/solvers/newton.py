"""Active-set Newton steps on the free coefficients of the SVM dual.

With a wide kernel or a large C, the kernel matrix is nearly singular. SMO then needs millions of iterations
along directions that one linear solve finds.
"""

import numpy as np
from numpy import ndarray
from scipy.linalg import blas, lapack

from vrmfuzzy._utils.blas import limit_blas_threads
from vrmfuzzy.solvers.dual_problem import Iterate

# Relative to the largest diagonal entry, by the matrix's item size. The jitter lets the Cholesky
# factorization succeed. It can slow convergence, but does not move the optimum.
_JITTER_BY_ITEMSIZE = {4: 2e-6, 8: 1e-11}


def run_newton_steps(matrix: ndarray, iterate: Iterate) -> None:
    """Move `iterate` toward the optimum over its free coefficients, fixing any that reach a bound or 0."""
    free = np.flatnonzero(iterate.compute_free_mask())
    if len(free) < 2:
        return
    beta, jitter = iterate.beta[free], _JITTER_BY_ITEMSIZE[matrix.itemsize]
    lower, upper = np.where(beta > 0, 0.0, iterate.lower[free]), np.where(beta > 0, iterate.upper[free], 0.0)
    slope = iterate.gradient[free] - iterate.epsilon[free] * np.sign(beta)
    rows = matrix[free, : len(matrix)].astype(np.float64, copy=False)
    with limit_blas_threads():
        iterate.beta[free] = _solve_box_qp(rows[:, free], jitter, beta, slope - slope.mean(), lower, upper)
        iterate.gradient -= (iterate.beta[free] - beta) @ rows


def _solve_box_qp(
    hessian: ndarray, jitter: float, beta: ndarray, slope: ndarray, lower: ndarray, upper: ndarray
) -> ndarray:
    """Return `beta` after Newton steps that keep its sum. A coefficient that reaches a bound stays there."""
    n = len(beta)
    cholesky, info = lapack.dpotrf(hessian + jitter * hessian.diagonal().max() * np.eye(n))
    if not info:
        root, info = lapack.dtrtri(cholesky)
    if info:
        return beta  # SMO continues without this step.
    # The inverse Hessian is root @ root.T. Each constraint projects its normal out of root, which is stable
    # where downdating the inverse itself is not.
    root = np.asfortranarray(root)
    normal, free_mask = root.sum(axis=0), np.ones(n)  # The first constraint fixes the sum.
    for free_count in range(n, 1, -1):
        root = blas.dger(-1 / (normal @ normal), root @ normal, normal, a=root, overwrite_a=True)
        direction = free_mask * (root @ (slope @ root))
        direction -= free_mask * (direction.sum() / free_count)
        slope_change, gain = hessian @ direction, slope @ direction
        if not gain > 0:
            break
        bounds = np.where(direction > 0, upper, lower)
        max_steps = np.divide(bounds - beta, direction, out=np.full(n, np.inf), where=direction != 0)
        blocking = max_steps.argmin()
        step_size = min(max_steps[blocking], gain / max(direction @ slope_change, 1e-300 * gain))
        beta = np.minimum(np.maximum(beta + step_size * direction, lower), upper)
        if step_size < max_steps[blocking]:
            break
        beta[blocking], free_mask[blocking] = bounds[blocking], 0.0
        slope, normal = slope - step_size * slope_change, root[blocking].copy()
        if not normal.any():
            break
    return beta
