"""The regularization path of an SVM: one dual problem, or one for each class pair, at several values of C."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray

from vrmfuzzy.kernels.gram import MAX_DENSE_ROWS, Gram, LazyGram, PrecomputedGram
from vrmfuzzy.kernels.kernel import Kernel
from vrmfuzzy.solvers import osqp, smo
from vrmfuzzy.solvers.decision_function import DecisionFunction, compute_pairwise_sums, find_support_indices
from vrmfuzzy.solvers.dual_problem import DualProblem, DualSolution, Solver, StoppingCriteria
from vrmfuzzy.solvers.one_vs_one import OneVsOneLayout, solve_one_vs_one
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget, Target
from vrmfuzzy.vicinities import Vicinities

SOLVERS: dict[str, Solver] = {"smo": smo.solve_dual, "osqp": osqp.solve_dual}


@dataclass(frozen=True)
class SVMProblem:
    """The training data and settings of an SVM, except C.

    `loss_weights` multiplies C for each row. `epsilon` is the half-width of the regression tube, for all
    rows or for each. `kernel_matrix` is the padded kernel matrix of `rows`, if it is already computed.
    """

    kernel: Kernel
    rows: Vicinities
    target: Target
    loss_weights: ndarray
    epsilon: float | ndarray
    stopping: StoppingCriteria
    solver: Solver = smo.solve_dual
    n_jobs: int | None = 1
    kernel_matrix: ndarray | None = None

    @cached_property
    def gram(self) -> Gram:
        """The Gram matrix of the training rows."""
        if self.kernel_matrix is not None:
            return PrecomputedGram(self.kernel_matrix, None, self.n_jobs)
        return LazyGram(self.kernel.prepare_rows(self.rows, self.n_jobs))

    def solve_path(self, C: ndarray) -> SVMPath:
        """Solve at each of the increasing values `C`, warm-starting each from the previous solution."""
        target, gram, weights = self.target, self.gram, self.loss_weights
        if isinstance(target, RegressionTarget):
            dual = DualProblem.from_regression(target.values, self.epsilon, weights, C, target.limits)
            return SVMPath(self, self.solver(gram, dual, self.stopping), 1.0)
        if len(target.labels) == 2:
            # The first row's class is the positive one, as in `OneVsOneLayout`.
            signs = np.where(target.values == target.values[0], 1.0, -1.0)
            solution = self.solver(gram, DualProblem.from_classification(signs, weights, C), self.stopping)
            return SVMPath(self, solution, -1.0 if target.values[0] else 1.0)
        layout = OneVsOneLayout.from_target(target)
        dual = DualProblem.from_classification(layout.signs, weights[layout.row_indices], C)
        if isinstance(gram, LazyGram) and len(gram) > MAX_DENSE_ROWS and gram.should_precompute(1.0):
            gram = gram.to_precomputed()  # All pairs of a class reuse its diagonal block.
        solution = solve_one_vs_one(gram, target, layout, dual, self.solver, self.stopping, self.n_jobs)
        return SVMPath(self, solution, layout.orientations, layout)


@dataclass(frozen=True)
class SVMPath:
    """The solutions of an `SVMProblem` at each C.

    `orientations` holds the sign that makes each subproblem's score favor its pair's first class.
    `pair_layout` is None unless there are more than two classes.
    """

    problem: SVMProblem
    solution: DualSolution
    orientations: float | ndarray
    pair_layout: OneVsOneLayout | None = None

    @property
    def C(self) -> ndarray:
        """The value of C at each step."""
        return self.solution.problem.C

    @property
    def classes(self) -> ClassificationTarget:
        """The class of each training row. A regression target is one class."""
        return self.problem.target.classes

    @cached_property
    def _coefficients(self) -> ndarray:
        """The coefficients in LIBSVM's layout, shape (n_steps, max(n_classes - 1, 1), n_samples)."""
        beta, layout = self.solution.iterates.beta, self.pair_layout
        if layout is None:
            return self.orientations * beta[:, None]
        coefficients = np.zeros((len(beta), len(self.classes.labels) - 1, len(self.problem.rows)))
        signs = layout.orientations.repeat(layout.sizes)
        coefficients[:, layout.coefficient_rows, layout.row_indices] = beta * signs
        return coefficients

    def _select_support(self, coefficients: ndarray) -> tuple[ndarray, ndarray, ndarray]:
        """Return the support vectors' indices, their count in each class, and their `coefficients`."""
        classes = self.classes
        indices = find_support_indices(coefficients.reshape(-1, len(classes)), classes.values)
        return indices, classes[indices].count_classes(), coefficients[..., indices]

    def compute_scores(self, rows: Vicinities) -> ndarray:
        """Return the scores at every step, shape (n_steps, n_rows, n_outputs), computed on one thread."""
        indices, counts, coefficients = self._select_support(self._coefficients)
        support = self.problem.kernel.prepare_rows(self.problem.rows)[indices]
        queries = self.problem.kernel.prepare_rows(rows, 1, support.origin)
        sums = compute_pairwise_sums(support, counts, coefficients, queries)
        return sums.swapaxes(1, 2) + (self.orientations * self.solution.intercept)[:, None]

    def combine_coefficients(self, step_weights: ndarray) -> ndarray:
        """Return the weighted sum over steps of all training rows' coefficients, in LIBSVM's layout."""
        return np.einsum("s,sor->or", step_weights, self._coefficients)

    def build_predictor(self, step_weights: ndarray) -> DecisionFunction:
        """Return one decision function whose scores are the weighted sum of the steps' scores."""
        indices, counts, coefficients = self._select_support(self.combine_coefficients(step_weights))
        intercepts = self.orientations * np.einsum("s,sp->p", step_weights, self.solution.intercept)
        support_vectors = self.problem.rows[indices]
        return DecisionFunction(self.problem.kernel, support_vectors, counts, coefficients, intercepts)
