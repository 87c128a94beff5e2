"""Training of one vicinal SVM: preprocessing, radii, default hyperparameters and the dual solution."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray
from sklearn.exceptions import ConvergenceWarning

from vrmfuzzy import limits
from vrmfuzzy._utils.statistics import compute_mean_and_std
from vrmfuzzy.exceptions import InputError, emit_warning
from vrmfuzzy.kernels.kernel import Kernel
from vrmfuzzy.neighbors.radius_rules import BuiltinRadiusRule, RadiusRule, apply_radius_rule
from vrmfuzzy.neighbors.shared_distances import compute_radii_and_gram
from vrmfuzzy.outliers.target import find_outlier_candidates, find_unexplained_rows
from vrmfuzzy.preprocessing.column_layout import ColumnLayout
from vrmfuzzy.preprocessing.imputer import PosteriorImputer
from vrmfuzzy.preprocessing.samples import Samples
from vrmfuzzy.preprocessing.target_weights import downweight_noisy_targets
from vrmfuzzy.preprocessing.transforms import Scaler
from vrmfuzzy.solvers import radius_margin
from vrmfuzzy.solvers.decision_function import find_support_indices
from vrmfuzzy.solvers.dual_problem import StoppingCriteria
from vrmfuzzy.solvers.path import SOLVERS, SVMPath, SVMProblem
from vrmfuzzy.svm.base import VicinalEstimator
from vrmfuzzy.svm.fitted import FittedSVM, TrainingSummary, select_used_features
from vrmfuzzy.targets import RegressionTarget
from vrmfuzzy.vicinities import Vicinities

# For two features, this gives the rho of 1/8 in Qi, Yin and Dai (2007). docs/method.md explains why rho
# decreases with the dimension.
_RHO_TIMES_FEATURES = 0.25
_STANDARDIZED_EPSILON = 0.1  # scikit-learn's default, applied to a target of unit variance


@dataclass(kw_only=True, eq=False, repr=False)
class SVMParameters(VicinalEstimator[FittedSVM]):
    """The parameters and defaults that `VicinalSVC` and `VicinalSVR` have in common."""

    C: float | str = "scale"
    kernel: str = "rbf"
    gamma: float | str = "scale"
    vicinity: str = "soft"
    radius: str | RadiusRule = "fuzzy_knn"
    rho: float | str = "auto"
    n_neighbors: int = 5
    fuzzifier: float = 2.0
    standardize: bool = False
    error_model: str = "posterior"
    solver: str = "smo"
    tol: float = 1e-3
    max_iter: int | None = None


@dataclass(frozen=True)
class SVMFitter:
    """The part of a fit that does not depend on C. The target in `problem` is divided by `target_scale`."""

    params: SVMParameters
    samples: Samples
    imputer: PosteriorImputer
    scaler: Scaler
    rho: float
    radii: ndarray
    problem: SVMProblem
    target_scale: float = 1.0

    @classmethod
    def from_samples(cls, params: SVMParameters, samples: Samples, layout: ColumnLayout) -> SVMFitter:
        """Impute and scale `samples`, and compute gamma and the radii."""
        X, weights = samples.X, samples.weights
        if params.solver == "osqp" and len(X) > limits.MAX_OSQP_ROWS:
            raise InputError(
                f"solver='osqp' takes at most {limits.MAX_OSQP_ROWS:,} rows, as its time grows with their "
                f"cube; got {len(X):,}. Use solver='smo', which solves the same quadratic program."
            )
        imputer = PosteriorImputer.fit(layout := layout.fit(X), X, weights)
        rows = imputer.impute_rows(X, params.error_model, params.n_jobs, is_training=True)
        d = rows.centres.shape[1]
        scaler = Scaler(np.zeros(d), np.ones(d))
        if params.standardize:
            scaler = _fit_scaler(rows, np.isnan(layout.get_values_and_errors(X)[0]), weights)
        rows = scaler(rows)

        kernel = Kernel(params.kernel, params.vicinity, _compute_gamma(params, rows.centres, weights))
        if callable(params.radius):  # rho does not scale custom radii
            centers = layout.expand_features(rows.centres)
            rho, radii, K = 1.0, _compute_custom_radii(params.radius, centers, samples), None
        else:
            rho = _RHO_TIMES_FEATURES / d if isinstance(params.rho, str) else float(params.rho)
            name, k, is_euclidean = str(params.radius), int(params.n_neighbors), params.vicinity == "soft"
            rule = BuiltinRadiusRule(name, rho, k, params.fuzzifier, is_euclidean, params.n_jobs)
            radii, K = compute_radii_and_gram(rule, kernel, rows)
        rows = rows.convert_std_to_radii(params.vicinity, select_used_features(radii, layout.is_used))
        solver_args = StoppingCriteria(params.tol, params.max_iter), SOLVERS[params.solver], params.n_jobs
        problem = SVMProblem(kernel, rows, samples.target, samples.loss_weights, 0.0, *solver_args, K)
        return cls(params, samples, imputer, scaler, rho, radii, problem)

    def configure_regression(self, target: RegressionTarget, epsilon: float | str) -> SVMFitter:
        """Return a fitter with `epsilon` and with inverse-variance weights.

        If `epsilon` or C is "scale", the target is divided by its standard deviation without outliers.
        """
        X, scale = self.problem.rows.centres, 1.0
        weights = downweight_noisy_targets(X, target, self.problem.loss_weights)
        if "scale" in (epsilon, self.params.C):
            y = target.values
            inliers = ~find_unexplained_rows(X, y - np.median(y), find_outlier_candidates(y))
            scale = float(compute_mean_and_std(target.values[inliers, None], weights[inliers])[1][0]) or 1.0
        epsilon = _STANDARDIZED_EPSILON if isinstance(epsilon, str) else epsilon / scale
        target = target.to_standardized(0.0, scale)
        problem = replace(self.problem, target=target, loss_weights=weights, epsilon=epsilon)
        return replace(self, problem=problem, target_scale=scale)

    def fit_model(self) -> FittedSVM:
        """Solve for `params.C`."""
        if (C := self.params.C) == "radius_margin":
            path, step = radius_margin.select_C(self.problem)
            return self._build_fitted_state(path, step, float(path.C[step]))
        return self.fit_path([self._compute_default_C() if isinstance(C, str) else C])[0]

    def fit_path(self, C_values: Sequence[float]) -> list[FittedSVM]:
        """Solve for each of `C_values`, which may be in any order."""
        C_sorted = sorted(set(map(float, C_values)))
        path = self.problem.solve_path(np.array(C_sorted) / self.target_scale)
        return [self._build_fitted_state(path, C_sorted.index(C), float(C)) for C in C_values]

    def _compute_default_C(self) -> float:
        weights = self.samples.weights
        mean_diagonal = float((self.problem.gram.get_diagonal() * weights).sum() / weights.sum())
        if not mean_diagonal > 1 / limits.MAX_MAGNITUDE:
            raise InputError("The vicinities are so wide that the kernel vanishes. Lower rho or gamma.")
        return self.target_scale / mean_diagonal

    def _build_fitted_state(self, path: SVMPath, step: int, C: float) -> FittedSVM:
        """Build the fitted state from the solution at index `step` of `path`. Warn if it did not converge."""
        samples, problem, classes = self.samples, self.problem, self.problem.target.classes
        sign = -1 if len(classes.labels) == 2 else 1  # in scikit-learn, a positive score is the second class
        step_weights = sign * self.target_scale * np.eye(len(path.C))[step]
        distinct_coefficients = path.combine_coefficients(step_weights)
        coefficients = samples.distribute_coefficients(distinct_coefficients, C * problem.loss_weights)
        support = find_support_indices(coefficients, classes.values[samples.inverse_indices])
        distinct_support = find_support_indices(distinct_coefficients, classes.values)
        vector_indices = np.zeros(len(classes), np.intp)
        vector_indices[distinct_support] = np.arange(len(distinct_support))
        training = TrainingSummary(
            C=C,
            epsilon=float(problem.epsilon * self.target_scale),
            rho=self.rho,
            radii=samples.expand_to_input_rows(self.radii),
            support_indices=samples.input_indices[support],
            support_counts=classes[samples.inverse_indices[support]].count_classes(),
            vector_indices=vector_indices[samples.inverse_indices[support]],
            coefficients=coefficients[:, support],
            iteration_counts=path.solution.n_iter[step],
            kkt_violation=float(path.solution.kkt_violation[step].max()),
        )
        if not training.kkt_violation <= problem.stopping.tol:
            emit_warning(
                f"The solver did not converge: its KKT violation is {training.kkt_violation:.3g}, above "
                f"tol={problem.stopping.tol:g}. Lower C, set standardize=True, or raise max_iter or tol.",
                category=ConvergenceWarning,
            )
        labels = classes.labels if problem.target.task == "classification" else None
        predictor = path.build_predictor(step_weights)
        return FittedSVM(self.imputer, self.params.error_model, self.scaler, predictor, labels, training)


def _compute_custom_radii(rule: RadiusRule, centers: ndarray, samples: Samples) -> ndarray:
    """Apply `rule` to the rows in their input order, on which it may depend. `samples` are sorted."""
    order = samples.first_input_indices.argsort()
    return apply_radius_rule(rule, centers[order], samples.target.written[order])[order.argsort()]


def _fit_scaler(rows: Vicinities, is_missing: ndarray, weights: ndarray) -> Scaler:
    mean, std = compute_mean_and_std(rows.centres, weights)
    if is_missing.any():  # imputed centers shrink toward the mean, so their posterior variance is added
        std = np.sqrt(std**2 + np.average(is_missing * rows.radii**2, 0, weights))
    # A constant column is scaled by its mean error, if it has one.
    std = np.where(std > 0, std, rows.radii.mean(axis=0))
    return Scaler(mean, np.where(std > 0, std, 1.0))


def _compute_gamma(params: SVMParameters, X: ndarray, weights: ndarray) -> float:
    d = X.shape[1]
    if params.gamma != "scale":
        return 1 / d if params.gamma == "auto" else float(params.gamma)
    weights = weights / weights.sum()
    centered = X - X[0, 0]  # makes the variance of a constant X exactly 0
    centered -= np.einsum("i,ij->", weights, centered) / d
    variance = np.einsum("i,ij,ij->", weights, centered, centered) / d
    dispersion = variance if params.kernel == "rbf" else variance**0.5
    return float(1 / (d * dispersion)) if variance > 1e-300 else 1.0
