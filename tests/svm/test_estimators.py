import os
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import svm
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale

from vrmfuzzy import VicinalSVC, VicinalSVR, limits
from vrmfuzzy._utils import progress
from vrmfuzzy._utils.parallel import resolve_n_jobs
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.kernels.kernel import Kernel
from vrmfuzzy.svm.estimators import fit_path
from vrmfuzzy.vicinities import Vicinities

parametrize_solvers = pytest.mark.parametrize("solver", ["smo", "osqp"])


def make_classes(row_count=60, class_count=2, seed=0):
    return make_classification(
        row_count, 5, n_informative=4, n_redundant=0, n_classes=class_count, random_state=seed
    )


def predict_scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@parametrize_solvers
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0}])
@pytest.mark.parametrize("class_count", [2, 4])
def test_zero_radii_match_sklearn_svc(class_count, class_weight, solver):
    X, y = make_classes(90, class_count)
    model = VicinalSVC(radius="none", class_weight=class_weight, tol=1e-7, solver=solver).fit(X[:70], y[:70])
    reference = svm.SVC(class_weight=class_weight, tol=1e-7).fit(X[:70], y[:70])
    for name in "support_", "n_support_", "support_vectors_", "dual_coef_", "intercept_":
        np.testing.assert_allclose(getattr(model, name), getattr(reference, name), atol=1e-4, err_msg=name)
    np.testing.assert_allclose(model.decision_function(X), reference.decision_function(X), atol=1e-5)
    np.testing.assert_array_equal(model.predict(X), reference.predict(X))


@parametrize_solvers
def test_zero_radii_match_sklearn_svr(solver):
    X, _ = make_classes()
    y, weights = np.sin(X[:, 0]), np.linspace(0.5, 2, 60)
    params = {"C": 3.0, "gamma": 0.2, "epsilon": 0.05, "tol": 1e-7}
    model = VicinalSVR(radius="none", solver=solver, **params).fit(X, y, weights)
    reference = svm.SVR(**params).fit(X, y, weights)
    np.testing.assert_array_equal(model.support_, reference.support_)
    np.testing.assert_allclose(model.dual_coef_, reference.dual_coef_, atol=1e-4)
    np.testing.assert_allclose(model.predict(X + 0.1), reference.predict(X + 0.1), atol=1e-5)


@pytest.mark.parametrize(("kernel", "vicinity"), [("rbf", "soft"), ("laplacian", "soft"), ("rbf", "hard")])
def test_large_fits_match_libsvm_on_the_precomputed_kernel(kernel, vicinity):
    X, y = make_classes(2500, 3)
    model = VicinalSVC(kernel=kernel, vicinity=vicinity).fit(X, y)
    M, vicinities = Kernel(kernel, vicinity, model.gamma_), Vicinities(X, model.radii_[:, None])
    reference = svm.SVC(kernel="precomputed", C=model.C_).fit(M(vicinities, vicinities), y)
    np.testing.assert_allclose(model.intercept_, reference.intercept_, atol=5e-3)
    assert (model.predict(X) != reference.predict(M(Vicinities.from_points(X), vicinities))).sum() <= 2


@pytest.mark.parametrize("model", [VicinalSVC(standardize=True, class_weight="balanced"), VicinalSVR()])
def test_sample_weight_equals_row_repetition(model):
    X, y = make_classes(40)
    weights = np.append(np.zeros(10, int), np.arange(30) % 3 + 1)
    weighted = clone(model).fit(X, y, weights)
    repeated = clone(model).fit(X.repeat(weights, axis=0), y.repeat(weights))
    np.testing.assert_array_equal(predict_scores(weighted, X), predict_scores(repeated, X))
    assert weighted.support_.min() >= 10
    assert not weighted.radii_[:10].any()


def test_scores_are_invariant_to_row_order_and_class_labels():
    X, y = make_classes()
    order = np.random.default_rng(0).permutation(60)
    expected = VicinalSVC().fit(X, y).decision_function(X)
    np.testing.assert_array_equal(VicinalSVC().fit(X[order], y[order]).decision_function(X), expected)
    np.testing.assert_allclose(VicinalSVC().fit(X, 1 - y).decision_function(X), -expected, atol=1e-12)


@parametrize_solvers
@pytest.mark.parametrize("C", ["scale", "radius_margin"])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0, 5], [0, 5], [1, 5], [1, 5]], [0, 1, 1, 1]),
        ([[0, 0], [0, 1], [5, 0], [5, 1]], [0, 0, 1, 1]),
        ([[1, 1], [1, 1], [1, 1]], [0, 1, 1]),
    ],
)
def test_degenerate_rows_give_finite_scores(X, y, C, solver):
    model = VicinalSVC(C=C, solver=solver, standardize=True).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()
    assert model.predict(X)[-1] == 1


@parametrize_solvers
def test_constant_target_has_no_support_vectors(solver):
    model = VicinalSVR(solver=solver).fit([[0.0], [1.0], [2.0]], [7.0, 7.0, 7.0])
    assert len(model.support_) == 0
    assert model.predict([[5.0]]) == pytest.approx(7.0)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
@pytest.mark.parametrize("transform", [lambda X: X + 1e6, lambda X: X * 1000])
def test_scores_are_invariant_to_feature_offset_and_scale(kernel, transform):
    X, y = load_iris(return_X_y=True)
    model = VicinalSVC(kernel=kernel, tol=1e-7)
    expected = model.fit(X, y).decision_function(X)
    np.testing.assert_allclose(
        model.fit(transform(X), y).decision_function(transform(X)), expected, atol=1e-5
    )


def test_scores_are_independent_of_batch_and_thread_count():
    X, y = make_classes(3000)
    model = VicinalSVC(n_jobs=2).fit(X, y)
    batch = model.decision_function(X)
    assert model.decision_function(X[1234:1235]) == pytest.approx(batch[1234], abs=1e-12)
    np.testing.assert_array_equal(VicinalSVC(n_jobs=1).fit(X, y).decision_function(X), batch)


def test_fitted_attributes_reproduce_the_decision_function():
    X, y = make_classes()
    X, y = np.vstack([X, X[:20]]), np.append(y, y[:20])
    model = VicinalSVC(standardize=True).fit(X, y)
    sigma2 = 1 / (2 * model.gamma_)
    variances = sigma2 + model.radii_[model.support_] ** 2
    squared_distances = cdist((X - model.shift_) / model.scale_, model.support_vectors_, "sqeuclidean")
    K = (sigma2 / variances) ** 2.5 * np.exp(-squared_distances / (2 * variances))
    expected = K @ model.dual_coef_[0] + model.intercept_
    np.testing.assert_allclose(expected, model.decision_function(X), atol=1e-9)
    np.testing.assert_allclose(model.support_vectors_, scale(X)[model.support_], atol=1e-12)
    assert np.abs(model.dual_coef_).max() <= model.C_ * (1 + 1e-12)


@pytest.mark.parametrize(
    "params",
    [
        {"C": 9.0},
        {"C": "radius_margin"},
        {"kernel": "laplacian"},
        {"gamma": 0.7},
        {"gamma": "auto"},
        {"vicinity": "hard"},
        {"radius": "nearest"},
        {"radius": "none"},
        {"rho": 0.4},
        {"n_neighbors": 9},
        {"fuzzifier": 1.2},
        {"standardize": True},
        {"solver": "osqp"},
        {"tol": 0.1},
        {"class_weight": {0: 4}},
    ],
    ids=str,
)
def test_every_parameter_changes_the_fit(params):
    X, y = make_classes()
    assert (
        np.abs(
            predict_scores(VicinalSVC(**params).fit(X, y), X) - predict_scores(VicinalSVC().fit(X, y), X)
        ).max()
        > 1e-6
    )


def test_radius_margin_minimizes_the_bound():
    X, y = make_classes(30)
    gamma = 0.1
    K = np.exp(-gamma * cdist(X, X, "sqeuclidean"))
    ball = svm.OneClassSVM(gamma=gamma, nu=1 / 30, tol=1e-9).fit(X)  # the minimum enclosing ball
    squared_radius = 1 - ball.dual_coef_[0] @ K[np.ix_(ball.support_, ball.support_)] @ ball.dual_coef_[0]
    bounds = {}
    for C in 2.0 ** np.arange(-4, 11):
        if 4 / squared_radius <= C:
            svc = svm.SVC(C=C, gamma=gamma, tol=1e-9).fit(X, y)
            beta = svc.dual_coef_[0]
            bounds[C] = (squared_radius + 1 / C) * (
                2 * np.abs(beta).sum() - beta @ K[np.ix_(svc.support_, svc.support_)] @ beta
            )
    expected = min(C for C, bound in bounds.items() if bound <= 1.01 * min(bounds.values()))
    assert expected == VicinalSVC(C="radius_margin", gamma=gamma, radius="none").fit(X, y).C_


@pytest.mark.parametrize("row_count", [60, 1700])
def test_path_equals_separate_fits(row_count):
    X, y = make_classes(row_count)
    for C, model in zip([8, 0.5, 2], fit_path(VicinalSVC(tol=1e-6), X, y, [8, 0.5, 2]), strict=True):
        np.testing.assert_allclose(
            predict_scores(model, X), predict_scores(VicinalSVC(C=C, tol=1e-6).fit(X, y), X), atol=1e-4
        )


@parametrize_solvers
def test_max_iter_warns_and_returns_a_feasible_solution(solver):
    X, y = make_classes()
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        model = VicinalSVC(C=100.0, max_iter=5, solver=solver).fit(X, y)
    assert np.abs(model.dual_coef_).max() <= 100
    assert model.dual_coef_.sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("C", [100.0, "radius_margin"])
def test_convergence_warning_points_at_the_caller(C):
    with pytest.warns(ConvergenceWarning, match="KKT violation") as caught:
        VicinalSVC(C=C, max_iter=5).fit(*make_classes())
    assert {warning.filename for warning in caught} == {__file__}


def test_extreme_c_terminates_with_a_warning():
    rng = np.random.default_rng(0)
    with pytest.warns(ConvergenceWarning, match="Lower C"):
        VicinalSVC(C=1e14, radius="none").fit(rng.random((100, 1)), rng.integers(0, 2, 100))


def test_long_fit_reports_progress_and_can_be_interrupted():
    def raise_interrupt(stage, done, total):
        raise KeyboardInterrupt(stage)

    with progress.use_callback(raise_interrupt), pytest.raises(KeyboardInterrupt, match="Solving"):
        VicinalSVC().fit(*make_classes(2000))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"C": -1}, "C must be a positive number or 'scale' or 'radius_margin'; got -1"),
        ({"C": True}, "C must be"),
        ({"gamma": float("nan")}, "gamma must be"),
        ({"radius": "fuzzy"}, "Did you mean 'fuzzy_knn'"),
        ({"fuzzifier": 1}, "above 1"),
        ({"class_weight": {"0": 2}}, r"the classes are \[0, 1\]"),
        ({"rho": 1e60}, "Lower rho"),
    ],
)
def test_invalid_parameters_raise(params, message):
    with pytest.raises(InputError, match=message):
        VicinalSVC(**params).fit(*make_classes())


def test_inputs_beyond_size_limits_raise():
    with pytest.raises(InputError, match="Use solver='smo'"):
        VicinalSVC(solver="osqp").fit(*make_classes(limits.MAX_OSQP_ROWS + 1))
    with pytest.raises(InputError, match="made dense"):
        VicinalSVC().fit(sparse.csr_array((100_000, 10_000)), np.arange(100_000) % 2)
    with pytest.raises(InputError, match="use regression"):
        VicinalSVC().fit(np.arange(400.0)[:, None], np.arange(400) // 2)
    with pytest.raises(InputError, match="in row 1"):
        VicinalSVR().fit([[0.0], [1e200]], [0, 1])


def test_pickled_model_imputes_missing_values():
    X, y = load_wine(return_X_y=True)
    model = VicinalSVC(standardize=True).fit(X, y)
    X[::2, 0] = np.nan
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).decision_function(X), model.decision_function(X)
    )


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_joblib_workers_do_not_oversubscribe(backend, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cpu_count = joblib.cpu_count()
    thread_counts = joblib.Parallel(2, backend=backend)(
        joblib.delayed(resolve_n_jobs)(None) for _ in range(2)
    )
    assert resolve_n_jobs(None) == cpu_count
    assert max(thread_counts) <= max(1, cpu_count // 2)


def test_fit_works_without_a_writable_cache():
    # Numba may use only this cache locator, which has no directory.
    environment = os.environ | {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": "",
    }
    code = "import vrmfuzzy; assert vrmfuzzy.VicinalSVC(radius='none').fit([[0], [1]], [0, 1]).n_iter_ > 0"
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
