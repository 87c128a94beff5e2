"""SMO and OSQP, compared with each other and with KKT conditions recomputed here in float64."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from vrmfuzzy import VicinalSVC, VicinalSVR
from vrmfuzzy.kernels.gram import LazyGram, PrecomputedGram
from vrmfuzzy.kernels.kernel import Kernel
from vrmfuzzy.solvers import osqp, proximal, smo, working_sets
from vrmfuzzy.solvers.dual_problem import DualProblem, DualSolution, StoppingCriteria
from vrmfuzzy.vicinities import Vicinities

TRANSFORMS = {
    "identity": lambda X: X,
    "offset": lambda X: X + 1e6,
    "distant clusters": lambda X: X + 3e3 * (np.arange(len(X)) % 2)[:, None],
    "heavy tails": lambda X: np.sinh(2 * X),
    "duplicates": lambda X: X[np.arange(len(X)) // 8 * 8] + 1e-7 * X * (np.arange(len(X)) % 2)[:, None],
}


def make_regression(n_samples, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_samples, 4))
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + 0.2 * rng.normal(size=n_samples)


def recompute_kkt_violation(model, X, y):
    """Return LIBSVM's maximal violating pair, from the public attributes and the paper's kernel formula."""
    beta = np.zeros(len(X))
    beta[model.support_] = model.dual_coef_[0]
    sigma2 = 1 / (2 * model.gamma_)
    variance = sigma2 + model.radii_[:, None] ** 2 + model.radii_**2
    kernel = (sigma2 / variance) ** (X.shape[1] / 2) * np.exp(-cdist(X, X, "sqeuclidean") / (2 * variance))
    if y.dtype == bool:
        epsilon, y = 0.0, 2.0 * y - 1
        lower, upper = np.minimum(0, y * model.C_), np.maximum(0, y * model.C_)
    else:
        epsilon, lower, upper = model.epsilon_, -model.C_, model.C_
    slack = 1e-9 * model.C_
    assert ((beta >= lower - slack) & (beta <= upper + slack)).all()
    assert abs(beta.sum()) < 1e-9 * model.C_ * len(X)
    gradient = y - kernel @ beta
    up = (gradient - np.where(beta < 0, -epsilon, epsilon))[beta < upper - slack]
    down = (gradient - np.where(beta > 0, epsilon, -epsilon))[beta > lower + slack]
    return up.max() - down.min()


@settings(max_examples=50)
@example(n_samples=1700, log_C=5, transform="heavy tails", is_classifier=True, radius="fuzzy_knn", seed=0)
@example(n_samples=1700, log_C=5, transform="identity", is_classifier=False, radius="none", seed=0)
@example(n_samples=1700, log_C=0, transform="distant clusters", is_classifier=False, radius="none", seed=0)
@example(n_samples=1700, log_C=5, transform="distant clusters", is_classifier=False, radius="none", seed=0)
@example(n_samples=2800, log_C=2, transform="duplicates", is_classifier=True, radius="none", seed=0)
@given(
    n_samples=st.sampled_from([25, 200, 1700]),
    log_C=st.integers(-3, 5),
    transform=st.sampled_from(list(TRANSFORMS)),
    is_classifier=st.booleans(),
    radius=st.sampled_from(["none", "fuzzy_knn"]),
    seed=st.integers(0, 99),
)
def test_kkt_violation_is_within_tolerance(n_samples, log_C, transform, is_classifier, radius, seed):
    X, y = make_regression(n_samples, seed)
    X, y = TRANSFORMS[transform](X), y > np.median(y) if is_classifier else y
    model = (VicinalSVC if is_classifier else VicinalSVR)(C=10.0**log_C, gamma=0.5, radius=radius).fit(X, y)
    assert model.residual_ <= model.tol
    assert recompute_kkt_violation(model, X, y) <= 2 * model.tol


@pytest.mark.parametrize("is_classifier", [True, False])
@pytest.mark.parametrize("n_samples", [1200, 3000])
def test_large_c_converges_on_overlapping_targets(n_samples, is_classifier):
    """The sizes use the dense solver and working sets."""
    rng = np.random.default_rng(0)
    labels = rng.random(n_samples) < 0.5
    X = rng.normal(size=(n_samples, 1)) + labels[:, None]
    y = labels if is_classifier else labels + 0.1 * rng.normal(size=n_samples)
    model = (VicinalSVC if is_classifier else VicinalSVR)(C=1e5, max_iter=500_000).fit(X, y)
    assert model.residual_ <= model.tol
    assert recompute_kkt_violation(model, X, y) <= 2 * model.tol


@pytest.mark.parametrize("task", ["classification", "regression", "censored regression"])
def test_proximal_steps_match_smo(task):
    X, y = make_regression(150)
    rng, C = np.random.default_rng(1), np.array([100.0])
    gram = LazyGram(Kernel("rbf", "soft", 0.3).prepare_rows(Vicinities.from_points(X)))
    weights, limits = rng.integers(0, 3, 150).astype(float), rng.integers(-1, 2, 150)
    problem = {
        "classification": DualProblem.from_classification(np.sign(y), weights, C),
        "regression": DualProblem.from_regression(y, 0.1, weights, C),
        "censored regression": DualProblem.from_regression(y, rng.random(150) / 5, weights, C, limits),
    }[task]
    actual, expected = (
        DualSolution.from_problem(problem),
        smo.solve_dual(gram, problem, StoppingCriteria(1e-7)),
    )
    proximal.run_proximal_steps(gram, actual.iterates.select_step(0), 1e-7)
    assert actual.kkt_violation <= 1e-7
    assert actual.iterates.beta.sum() == pytest.approx(0, abs=1e-9)
    np.testing.assert_allclose(actual.objective, expected.objective, rtol=1e-9)


def test_smo_continues_after_failed_proximal_steps(monkeypatch):
    X, y = make_regression(1700)
    monkeypatch.setattr(working_sets, "compute_stall_limit", lambda row_count: 100)
    monkeypatch.setattr(proximal, "_MAX_FREE_ROWS", 0)
    assert recompute_kkt_violation(VicinalSVR().fit(X, y), X, y) <= 2e-3


@pytest.mark.parametrize(("n_features", "C"), [(250, 10.0), (250, 1e5), (700, 10.0)])
def test_wide_table_is_solved_on_a_precomputed_matrix(n_features, C, monkeypatch):
    """The cases use float32, float64, and the distance matrix that the radius rule computed."""
    grams, run_decomposition = [], working_sets._run_decomposition

    def record_gram(gram, *args):
        grams.append(gram)
        return run_decomposition(gram, *args)

    monkeypatch.setattr(working_sets, "_run_decomposition", record_gram)
    X = np.random.default_rng(0).normal(size=(1700, n_features))
    y = X[:, 0] > X[:, 1] ** 2 - 1
    assert recompute_kkt_violation(model := VicinalSVC(C=C).fit(X, y), X, y) <= 2 * model.tol
    assert [type(gram) for gram in grams] == [PrecomputedGram]
    assert grams[0].dtype == (np.float32 if (n_features, C) == (250, 10) else np.float64)


def test_failed_float32_gradient_check_falls_back_to_float64(monkeypatch):
    X, y = make_regression(1700)
    dtypes, run_decomposition = [], working_sets._run_decomposition

    def corrupt_float32_gram(gram, *args):
        dtypes.append(gram.dtype)
        if gram.dtype == np.float32:
            gram = LazyGram(replace(gram.rows, unscaled_centers=gram.rows.unscaled_centers * 1.01))
        return run_decomposition(gram, *args)

    monkeypatch.setattr(working_sets, "_run_decomposition", corrupt_float32_gram)
    assert recompute_kkt_violation(VicinalSVR().fit(X, y), X, y) <= 2e-3
    assert dtypes == [np.float32, np.float64]


@pytest.mark.parametrize("C", [1e-4, 1.0, 1e3])
@pytest.mark.parametrize("task", ["classification", "regression", "enclosing ball"])
def test_smo_matches_osqp(task, C):
    X, y = make_regression(60)
    rng = np.random.default_rng(1)
    gram = LazyGram(Kernel("rbf", "soft", 0.3).prepare_rows(Vicinities(X, rng.random((60, 1)) / 2)))
    weights, C_values = rng.integers(0, 3, 60).astype(float), np.array([C, 3 * C])
    problem = {
        "classification": DualProblem.from_classification(np.sign(y), weights, C_values),
        "regression": DualProblem.from_regression(y, 0.1, weights, C_values),
        "enclosing ball": DualProblem.from_enclosing_ball(gram.get_diagonal()),
    }[task]
    actual, expected = (solver.solve_dual(gram, problem, StoppingCriteria(1e-7)) for solver in (smo, osqp))
    assert max(actual.kkt_violation.max(), expected.kkt_violation.max()) <= 1e-7
    np.testing.assert_allclose(actual.objective, expected.objective, rtol=1e-7)
    np.testing.assert_allclose(actual.intercept, expected.intercept, atol=1e-5)
    np.testing.assert_array_equal(actual.iterates.beta != 0, expected.iterates.beta != 0)


@pytest.mark.parametrize("n_samples", [200, 1700])
def test_warm_start_at_the_optimum_needs_no_iterations(n_samples):
    X, y = make_regression(n_samples)
    gram = LazyGram(Kernel("rbf", "soft", 0.3).prepare_rows(Vicinities.from_points(X)))
    problem = DualProblem.from_regression(y, 0.1, np.ones(n_samples), np.ones(1))
    cold = smo.solve_dual(gram, problem, StoppingCriteria(1e-6))
    warm = smo.solve_dual(gram, replace(problem, initial_beta=cold.iterates.beta[0]), StoppingCriteria(1e-5))
    assert cold.n_iter[0] > 0 == warm.n_iter[0]
    assert warm.objective == pytest.approx(cold.objective)
