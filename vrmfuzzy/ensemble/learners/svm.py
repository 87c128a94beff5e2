"""Vicinal SVMs (Vapnik, 2000) as a learner.

`gamma` is relative to the total dispersion of the features, and `C` to the mean diagonal of the Gram matrix,
so one grid suits every table.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.learners import training_set
from vrmfuzzy.ensemble.learners.protocol import (
    ParameterValue,
    RegularizationPath,
    SearchState,
    View,
    ViewSelector,
)
from vrmfuzzy.kernels.kernel import Kernel
from vrmfuzzy.solvers.decision_function import DecisionFunction
from vrmfuzzy.solvers.dual_problem import StoppingCriteria
from vrmfuzzy.solvers.path import SVMPath, SVMProblem
from vrmfuzzy.vicinities import Vicinities


@dataclass(frozen=True)
class SVMCandidate:
    """An SVM with soft (Gaussian) vicinities, whose path steps are the ascending values of `C`."""

    view: View
    kernel: str
    gamma: float
    epsilon: float
    C: tuple[float, ...]
    learner_name = "svm"

    @property
    def step_count(self) -> int:
        """The number of values of `C`."""
        return len(self.C)

    def fit(self, training: training_set.TrainingSet, steps: slice, n_jobs: int | None) -> RegularizationPath:
        """Solve the dual quadratic program for each value in `C[steps]`."""
        rows, target = training.vicinities, training.target
        weights = training.compute_cached(training_set.downweight_uncertain_rows)
        if self.kernel == "rbf":
            dispersion = training_set.compute_total_variance(training)
        else:  # The Laplacian kernel sums absolute differences, not their squares.
            dispersion = training.compute_cached(training_set.compute_feature_stds).sum() or 1.0
        max_iter = constants.SVM_BASE_ITERATIONS + constants.SVM_ITERATIONS_PER_ROW * len(rows)
        stopping = StoppingCriteria(constants.SVM_TOL[target.task], max_iter, is_approximate=True)
        kernel = Kernel(self.kernel, "soft", self.gamma / dispersion)
        problem = SVMProblem(kernel, rows, target, weights, self.epsilon, stopping, n_jobs=n_jobs)
        path = problem.solve_path(np.array(self.C[steps]) / max(problem.gram.get_diagonal().mean(), 1e-12))
        if target.task == "classification":
            return path
        return _UnbiasedPath(_reduce_unconverged_c(path) if len(path.C) == 1 else path)

    def get_hyperparameters(self, step: int) -> dict[str, ParameterValue]:
        """Return the hyperparameters at `step`, for `selected_`. Only regression has `epsilon`."""
        epsilon = {"epsilon": self.epsilon} if self.epsilon else {}
        return {"kernel": self.kernel, "gamma": float(self.gamma), "C": float(self.C[step]), **epsilon}


@dataclass(frozen=True)
class _UnbiasedPath:
    """A regression path whose intercepts make the mean training residual 0.

    The epsilon-insensitive loss estimates a value near the median, which is biased under skewed noise.
    """

    path: SVMPath

    def _compute_offsets(self) -> ndarray:
        """Return each step's mean residual. The dual gradient holds the residuals without the intercept."""
        solution, weights = self.path.solution, self.path.problem.loss_weights
        return np.average(solution.iterates.gradient, 1, weights) - solution.intercept[:, 0]

    def compute_scores(self, rows: Vicinities) -> ndarray:
        return self.path.compute_scores(rows) + self._compute_offsets()[:, None, None]

    def build_predictor(self, step_weights: ndarray) -> DecisionFunction:
        predictor = self.path.build_predictor(step_weights)
        return replace(predictor, intercepts=predictor.intercepts + step_weights @ self._compute_offsets())


def _reduce_unconverged_c(path: SVMPath) -> SVMPath:
    """Reduce the single C of `path` while its KKT violation exceeds the residual standard deviation.

    With a C that suited the tuning sample, a fit to many more rows may be far from convergence at `max_iter`.
    The reduction stops when the residuals no longer decrease.
    """

    def compute_residual_std(fit: SVMPath) -> float:
        gradient = fit.solution.iterates.gradient[0]
        return float(np.sqrt(np.cov(gradient, ddof=0, aweights=fit.problem.loss_weights)))

    tol = constants.SVM_TOL["regression"]
    while path.solution.kkt_violation[0, 0] > max(compute_residual_std(path), tol):
        reduced = path.problem.solve_path(path.C / constants.C_STEP)
        if compute_residual_std(reduced) >= compute_residual_std(path):
            break
        path = reduced
    return path


@dataclass(frozen=True)
class SVMLearner:
    """A grid search over SVMs, followed by a local search over `gamma` and `epsilon`."""

    select_views: ViewSelector
    gammas: dict[str, tuple[float, ...]]  # By kernel. A grid is extended if its best value is at an end.
    C: tuple[float, ...]
    epsilons: tuple[float, ...] = (0.0,)  # Descending, in standard deviations of the target.

    def propose_candidates(self, state: SearchState) -> list[SVMCandidate]:
        """Return the initial grid or, once that is evaluated, the neighbors of its best candidates."""
        n_samples, n_features = state.data_shape
        if losses := {c: loss for c, loss in state.best_losses.items() if isinstance(c, SVMCandidate)}:
            return self._propose_adjacent_gammas(losses) + self._propose_smaller_epsilon(losses, n_samples)
        grid = [(kernel, gamma) for kernel, gammas in self.gammas.items() for gamma in gammas]
        if n_samples ** (1 / n_features) >= constants.NARROW_GAMMA_MIN_DENSITY:
            grid.append(("rbf", constants.NARROW_GAMMA))
        views = self.select_views(state)
        return [SVMCandidate(view, *point, self.epsilons[0], self.C) for view in views for point in grid]

    def _propose_adjacent_gammas(self, losses: dict[SVMCandidate, float]) -> list[SVMCandidate]:
        """Propose the gammas on both sides of each kernel's best one.

        Wide kernels soon become indistinguishable, so gamma falls at most one step below the grid.
        """
        candidates, step = [], constants.GAMMA_STEP
        for kernel, grid in self.gammas.items():
            best = min((c for c in losses if c.kernel == kernel), key=losses.__getitem__)
            gammas = (best.gamma * factor for factor in (step, 1 / step))
            candidates += [replace(best, gamma=gamma) for gamma in gammas if gamma >= min(grid) / step]
        return candidates

    def _propose_smaller_epsilon(self, losses: dict[SVMCandidate, float], n_rows: int) -> list[SVMCandidate]:
        """Propose the next epsilon for the candidates that it could make the best."""
        best_loss, epsilon = min(losses.values()), min(c.epsilon for c in losses)
        smaller = next((value for value in self.epsilons if value < epsilon), None)
        if smaller is None or best_loss**0.5 > constants.MAX_RMSE_TO_EPSILON_RATIO * epsilon:
            return []
        # If the noise exceeds epsilon, a smaller epsilon reduces a loss by at most epsilon ** 2 / 3.
        is_noisy = n_rows >= constants.LARGE_SAMPLE_ROWS and best_loss > epsilon**2
        max_loss = best_loss + epsilon**2 / 3 if is_noisy else constants.EPSILON_RETRY_LOSS_RATIO * best_loss
        return [replace(c, epsilon=smaller) for c in losses if c.epsilon == epsilon and losses[c] < max_loss]
