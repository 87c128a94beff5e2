"""The dual quadratic program shared by classification, regression and the minimum enclosing ball.

    maximize    targets . beta - epsilon . |beta| - beta' M beta / 2
    subject to  C lower <= beta <= C upper,  sum(beta) = sum(initial_beta)

M is the kernel matrix, and gradient = targets - M beta. A coefficient's *up slope* is the objective's gain
per unit increase, and its *down slope* is the loss per unit decrease. The KKT conditions hold when no up
slope exceeds a down slope. The KKT violation is the largest excess: LIBSVM's maximal violating pair
(Keerthi et al., 2001).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray

from vrmfuzzy._numba.jit import compile_inline, compile_nogil
from vrmfuzzy.kernels.gram import Gram

Arrays = tuple[ndarray, ...]  # Compiled loops take tuples in place of dataclasses.


@dataclass(frozen=True)
class DualProblem:
    """A regularization path: one quadratic program for each C, on the same kernel matrix.

    Attributes
    ----------
    targets, epsilon : ndarray of shape (n_samples,)
        The coefficients of beta and of -|beta| in the objective.
    lower, upper : ndarray of shape (n_samples,)
        The bounds on beta at C = 1.
    C : ndarray of shape (n_steps,)
        The value at each step of the path, in increasing order.
    initial_beta : ndarray of shape (n_samples,) or None
        A warm start that is feasible at `C[0]`. None means zeros.
    """

    targets: ndarray
    epsilon: ndarray
    lower: ndarray
    upper: ndarray
    C: ndarray
    initial_beta: ndarray | None = None

    @classmethod
    def from_classification(cls, signs: ndarray, weights: ndarray, C: ndarray) -> DualProblem:
        """Build the dual of the weighted hinge loss, for labels `signs` of 1 or -1."""
        bounds = signs * weights
        return cls(signs, np.zeros(len(signs)), np.minimum(bounds, 0.0), np.maximum(bounds, 0.0), C)

    @classmethod
    def from_regression(
        cls, y: ndarray, epsilon: float | ndarray, weights: ndarray, C: ndarray, limits: ndarray | None = None
    ) -> DualProblem:
        """Build the dual of the weighted epsilon-insensitive loss.

        `limits` is 1 where `y` is an upper bound, which can only lower the function (beta <= 0), and -1
        where it is a lower bound (beta >= 0).
        """
        lower, upper = (weights if limits is None else weights * (limits != side) for side in (-1, 1))
        return cls(y, np.zeros(len(y)) + epsilon, -lower, upper, C)

    @classmethod
    def from_enclosing_ball(cls, diagonal: ndarray) -> DualProblem:
        """Build the dual of the minimum enclosing ball in feature space, from the diagonal of M.

        Its optimal objective is half the squared radius.
        """
        n = len(diagonal)
        return cls(diagonal / 2, np.zeros(n), np.zeros(n), np.ones(n), np.ones(1), np.eye(1, n)[0])

    def __getitem__(self, rows: slice) -> DualProblem:
        return DualProblem(self.targets[rows], self.epsilon[rows], self.lower[rows], self.upper[rows], self.C)


@dataclass
class Iterate:
    """A feasible point with its gradient and bounds. Solvers update `beta` and `gradient` in place.

    Every array has shape (n_samples,). For a path, all but `epsilon` have shape (n_steps, n_samples).
    """

    beta: ndarray
    gradient: ndarray
    lower: ndarray
    upper: ndarray
    epsilon: ndarray

    def __getitem__(self, rows: ndarray) -> Iterate:
        return Iterate(*(array[rows] for array in self.arrays))

    @property
    def arrays(self) -> Arrays:
        """The fields, in order."""
        return self.beta, self.gradient, self.lower, self.upper, self.epsilon

    def select_step(self, step: int | None) -> Iterate:
        """Return a view of one step of a path or, if `step` is None, of one point as a one-step path."""
        return Iterate(self.beta[step], self.gradient[step], self.lower[step], self.upper[step], self.epsilon)

    def update_rows(self, gram: Gram, rows: ndarray, beta: ndarray) -> None:
        """Set the coefficients at the indices `rows` to `beta`, and update the gradient of all rows."""
        self.gradient -= gram.compute_matvec(gram[rows], beta - self.beta[rows])
        self.beta[rows] = beta

    def compute_slopes(self) -> tuple[ndarray, ndarray]:
        """Return the up slope and the down slope of each coefficient."""
        up, down = np.empty((2, *self.beta.shape))
        _fill_slopes(tuple(array.ravel() for array in self.arrays), up.ravel(), down.ravel())
        return up, down

    def compute_kkt_violation(self) -> float:
        """Return the maximal KKT violation, which is 0 at the optimum."""
        up, down = self.compute_slopes()
        return max(float(up.max() - down.min()), 0.0)

    def compute_free_mask(self) -> ndarray:
        """Return True for each free coefficient: one that is neither at a bound nor 0."""
        return (self.beta > self.lower) & (self.beta < self.upper) & (self.beta != 0)


@compile_inline
def compute_slope_offsets(beta: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """Return the up and down slopes minus the gradient. An offset is infinite if a bound blocks the move."""
    up, down = epsilon if beta < 0 else -epsilon, -epsilon if beta > 0 else epsilon
    return up if beta < upper else -np.inf, down if beta > lower else np.inf


@compile_nogil
def _fill_slopes(arrays: Arrays, up: ndarray, down: ndarray) -> None:
    """Fill `up` and `down` from the flattened `Iterate.arrays` of a point or a path."""
    beta, gradient, lower, upper, epsilon = arrays
    for step_start in range(0, len(beta), len(epsilon)):
        for row in range(len(epsilon)):
            i = np.uintp(step_start + row)
            up_offset, down_offset = compute_slope_offsets(beta[i], lower[i], upper[i], epsilon[row])
            up[i], down[i] = gradient[i] + up_offset, gradient[i] + down_offset


@dataclass(frozen=True)
class DualSolution:
    """The solution path of one problem, or of several subproblems whose rows are concatenated.

    `offsets` holds the first row of each subproblem. `n_iter`, `kkt_violation`, `objective` and `intercept`
    have shape (n_steps, n_subproblems).
    """

    problem: DualProblem
    iterates: Iterate
    n_iter: ndarray
    offsets: ndarray

    @classmethod
    def from_problem(cls, problem: DualProblem, offsets: ndarray | None = None) -> DualSolution:
        """Return beta = 0 at every step, for a solver to update in place. No `offsets` means one problem."""
        offsets = np.zeros(1, np.intp) if offsets is None else offsets
        C, beta = problem.C[:, None], np.zeros((len(problem.C), len(problem.targets)))
        path = Iterate(beta, beta + problem.targets, C * problem.lower, C * problem.upper, problem.epsilon)
        return cls(problem, path, np.zeros((len(C), len(offsets)), np.int64), offsets)

    @property
    def arrays(self) -> Arrays:
        """`Iterate.arrays` of the path, followed by the problem's `targets` and `C`."""
        return *self.iterates.arrays, self.problem.targets, self.problem.C

    def get_slice(self, index: int) -> slice:
        """Return the rows of subproblem `index`."""
        return slice(self.offsets[index], self.offsets[index + 1] if index + 1 < len(self.offsets) else None)

    def set_subproblem(self, index: int, solution: DualSolution) -> None:
        """Copy `solution` into subproblem `index`."""
        rows, source = self.get_slice(index), solution.iterates
        self.iterates.beta[:, rows], self.iterates.gradient[:, rows] = source.beta, source.gradient
        self.n_iter[:, index] = solution.n_iter[:, 0]

    @cached_property
    def _slopes(self) -> tuple[ndarray, ndarray, ndarray]:
        """All up slopes, and each subproblem's maximum up slope and minimum down slope."""
        up, down = self.iterates.compute_slopes()
        return up, self._reduce_rows(np.maximum, up), self._reduce_rows(np.minimum, down)

    def _reduce_rows(self, ufunc: np.ufunc, values: ndarray) -> ndarray:
        return ufunc.reduceat(values, self.offsets, axis=1)

    @property
    def kkt_violation(self) -> ndarray:
        """The maximal KKT violation."""
        return np.maximum(self._slopes[1] - self._slopes[2], 0.0)

    @property
    def objective(self) -> ndarray:
        """The value of the dual objective."""
        beta, linear = self.iterates.beta, (self.problem.targets + self.iterates.gradient) / 2
        return self._reduce_rows(np.add, linear * beta - self.problem.epsilon * np.abs(beta))

    @cached_property
    def intercept(self) -> ndarray:
        """The mean slope of the free coefficients, or the feasible interval's midpoint if none is free."""
        (up, max_up, min_down), is_free = self._slopes, self.iterates.compute_free_mask()
        free_count = self._reduce_rows(np.add, is_free)
        mean = self._reduce_rows(np.add, np.where(is_free, up, 0.0)) / np.maximum(free_count, 1)
        return np.where(free_count > 0, mean, (max_up + min_down) / 2)


@dataclass(frozen=True)
class StoppingCriteria:
    """When a solver stops.

    Attributes
    ----------
    tol : float
        The KKT violation to reach.
    max_iter : int or None
        The iteration limit at each C. None means the solver's default.
    is_approximate : bool
        Whether the caller scores the fit on held-out rows, so that its KKT violation need not be verified.
    """

    tol: float
    max_iter: int | None = None
    is_approximate: bool = False


Solver = Callable[[Gram, DualProblem, StoppingCriteria], DualSolution]
