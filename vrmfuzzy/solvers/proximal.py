"""The proximal point method (Rockafellar, 1976), for problems on which SMO stalls.

With a large C and a nearly singular kernel matrix, thousands of coefficients must travel to a distant bound
along directions of almost no curvature. SMO moves two of them per iteration, and an active-set step brings
one to its bound. Here one linear solve can bring any number to their bounds.

Each proximal step maximizes the dual objective minus |beta - center|^2 / (2 sigma), with increasing sigma.
Its solution is a fixed point, beta = project(center + sigma (gradient(beta) - intercept)), which minimizes a
convex, piecewise quadratic function. Semismooth Newton steps with an exact line search find it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from vrmfuzzy._utils.blas import limit_blas_threads
from vrmfuzzy.kernels.gram import Gram
from vrmfuzzy.solvers.dual_problem import Iterate

_SIGMA_GROWTH = 5.0  # A faster growth needs more Newton steps in total.
_MIN_RIDGE = 1e-11  # The least 1 / sigma, relative to the kernel's diagonal, that exceeds its rounding error.
_MAX_FREED_ROWS = 2500  # In one proximal step. The cost of a solve is cubic in the free rows.
_MAX_FREE_ROWS = 5000  # Their matrix and its factor take 400 MB, the limit in docs/limits.md.
_MAX_NEWTON_STEPS = 500  # For one sigma. The hardest problem measured took 189.
_BISECTION_STEPS = 60  # Enough to resolve a float64.


def compute_stall_limit(row_count: int) -> int:
    """Return the number of SMO iterations that cost about as much as `run_proximal_steps`.

    Ordinary fits take a few iterations per row.
    """
    return 100_000 + 100 * row_count


def run_proximal_steps(gram: Gram, iterate: Iterate, tol: float) -> None:
    """Improve `iterate` toward a KKT violation of `tol`. `gram` must be float64.

    A step that frees too many coefficients is skipped, since a larger sigma frees fewer.
    """
    max_sigma = 1 / (_MIN_RIDGE * gram.get_diagonal().max())
    # At the first sigma, a slope as large as the KKT violation moves a coefficient between its bounds.
    sigma = float((iterate.upper - iterate.lower).max() / max(iterate.compute_kkt_violation(), tol))
    with limit_blas_threads():
        while sigma <= max_sigma and iterate.compute_kkt_violation() > tol:
            if (beta := _ProximalStep(iterate, sigma).solve(gram)) is not None:
                iterate.update_rows(gram, np.arange(len(beta)), beta)
            sigma *= _SIGMA_GROWTH


@dataclass(frozen=True)
class _ProximalStep:
    """The dual problem with the penalty |beta - center.beta|^2 / (2 sigma)."""

    center: Iterate
    sigma: float

    def project(self, residuals: ndarray) -> tuple[ndarray, ndarray]:
        """Return the best coefficients for `residuals` (gradient minus intercept), and which are free."""
        center = self.center
        shifted, threshold = center.beta + self.sigma * residuals, self.sigma * center.epsilon
        beta = (shifted - shifted.clip(-threshold, threshold)).clip(center.lower, center.upper)
        return beta, (beta > center.lower) & (beta < center.upper) & (beta != 0)

    def subtract_intercept(self, gradient: ndarray) -> ndarray:
        """Return `gradient` minus the intercept at which `project` keeps the sum of the coefficients."""
        center, total = self.center, self.center.beta.sum()
        margin = center.epsilon.max() + (center.upper - center.lower).max() / self.sigma
        low, high = gradient.min() - margin, gradient.max() + margin
        return gradient - _find_root(lambda b: total - self.project(gradient - b)[0].sum(), low, high)

    def solve(self, gram: Gram) -> ndarray | None:
        """Return the optimal coefficients, or None if the Newton steps fail to find them."""
        center, beta, residuals = self.center, self.center.beta, self.center.gradient
        max_free_count = min(center.compute_free_mask().sum() + _MAX_FREED_ROWS, _MAX_FREE_ROWS)
        # The end of the full Newton step. Few of its coefficients change, so its gradient is cheap to update.
        target = center[np.arange(len(beta))]
        for _ in range(_MAX_NEWTON_STEPS):
            residuals = self.subtract_intercept(residuals)
            projected, is_free = self.project(residuals)
            if is_free.sum() > max_free_count:
                return None
            target.update_rows(gram, fixed := np.flatnonzero(~is_free), projected[fixed])
            try:
                intercept = self._solve_free_rows(gram, target, residuals, projected, np.flatnonzero(is_free))
            except LinAlgError:
                return None
            next_projected, is_next_free = self.project(target.gradient - intercept)
            if np.array_equal(is_free * np.sign(projected), is_next_free * np.sign(next_projected)) and (
                np.array_equal(projected[fixed], next_projected[fixed])
            ):  # The step stays within one quadratic piece, so it is exact.
                return target.beta.clip(center.lower, center.upper)
            direction, change = target.beta - beta, residuals - (target.gradient - intercept)
            step_size = self._search_line(beta, residuals, direction, change)
            beta, residuals = beta + step_size * direction, residuals - step_size * change
        return None

    def _solve_free_rows(
        self, gram: Gram, target: Iterate, residuals: ndarray, projected: ndarray, free: ndarray
    ) -> float:
        """Move the rows `free` of `target` to the fixed point of a linear `project`. Return the intercept."""
        if not len(free):
            return float(np.mean(target.gradient - residuals))
        matrix = gram[free].to_dense()[:, : len(free)]
        matrix[np.diag_indices(len(free))] += 1 / self.sigma
        rhs = ((projected - target.beta) / self.sigma + target.gradient - residuals)[free]
        factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        solution, response = cho_solve(factor, np.column_stack([rhs, np.ones(len(free))])).T
        intercept = (solution.sum() + (target.beta - self.center.beta).sum()) / response.sum()
        target.update_rows(gram, free, target.beta[free] + solution - intercept * response)
        return float(intercept)

    def _search_line(self, beta: ndarray, residuals: ndarray, direction: ndarray, change: ndarray) -> float:
        """Return the step size up to 1 that minimizes the convex function along `direction`."""
        return _find_root(
            lambda t: (beta + t * direction - self.project(residuals - t * change)[0]) @ change, 0.0, 1.0
        )


def _find_root(function: Callable[[float], float], low: float, high: float) -> float:
    """Return the root of a nondecreasing `function` by bisection, or the nearest end of the interval."""
    for _ in range(_BISECTION_STEPS):
        middle = (low + high) / 2
        low, high = (middle, high) if function(middle) < 0 else (low, middle)
    return high
