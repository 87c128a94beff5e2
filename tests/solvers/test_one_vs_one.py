"""Multiclass SVMs: batched one-vs-one subproblems, and voting in float32 with an error bound."""

import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC

from vrmfuzzy import VicinalSVC
from vrmfuzzy.solvers import osqp, voting
from vrmfuzzy.vicinities import Vicinities


def make_clusters(class_sizes, n_features=4, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(len(class_sizes)).repeat(class_sizes))
    return rng.normal(size=(len(class_sizes), n_features))[y] + rng.normal(size=(len(y), n_features)), y


@pytest.mark.parametrize(
    ("class_sizes", "C", "gamma"),
    [
        ([12, 24, 36, 48], 1.0, 0.2),
        ([12, 24, 36, 48], 1e4, 0.02),
        ([1, 2, *range(40, 80)], 3.0, 0.2),
        ([1500, 30, 400, 5, 300], 1.0, 0.2),
    ],
    ids=["one batch", "slow convergence", "several batches", "one large class"],
)
def test_pairwise_scores_match_scikit_learn(class_sizes, C, gamma):
    X, y = make_clusters(class_sizes)
    model = VicinalSVC(C=C, gamma=gamma, radius="none", tol=1e-6).fit(X, y)
    reference = SVC(C=C, gamma=gamma, tol=1e-6, decision_function_shape="ovo").fit(X, y)
    assert model.residual_ <= 1e-6
    # scikit-learn caches its kernel in float32, and a large C amplifies that rounding error.
    expected = reference.decision_function(X[:300])
    np.testing.assert_allclose(model.fitted_.compute_scores(X[:300], 2), expected, atol=1e-4 + 1e-5 * C)


def test_multiclass_fit_is_independent_of_n_jobs():
    X, y = make_clusters([300] * 8)
    serial, parallel = (VicinalSVC(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    np.testing.assert_array_equal(serial.dual_coef_, parallel.dual_coef_)


def test_fit_is_invariant_to_relabeling_classes_of_equal_size():
    X, y = make_clusters([400] * 5)
    original, relabeled = (VicinalSVC(C=100).fit(X, labels) for labels in (y, (y + 1) % 5))
    assert sorted(original.n_iter_) == sorted(relabeled.n_iter_)


def test_osqp_solves_pairs_on_the_calling_thread(monkeypatch):
    """On other threads, OSQP would leave its SIGINT handler installed."""
    threads, run_osqp = set(), osqp._run_osqp

    def record_thread(*args):
        threads.add(threading.current_thread())
        return run_osqp(*args)

    monkeypatch.setattr(osqp, "_run_osqp", record_thread)
    VicinalSVC(solver="osqp", n_jobs=2).fit(*make_clusters([20] * 4))
    assert threads == {threading.current_thread()}


def predict_in_float64(model, X):
    scores = model.decision_function(X)
    return (scores > 0).astype(int) if scores.ndim == 1 else scores.round().argmax(axis=1)


def bisect_decision_boundaries(model, X):
    """Return pairs of rows that differ only in their last digits, on either side of a decision boundary."""
    inside, outside = X[::2], X[1::2]
    inside_classes = predict_in_float64(model, inside)
    for _ in range(40):
        midpoints = (inside + outside) / 2
        is_inside = (predict_in_float64(model, midpoints) == inside_classes)[:, None]
        inside, outside = np.where(is_inside, midpoints, inside), np.where(is_inside, outside, midpoints)
    return np.vstack([inside, outside])


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("n_features", [3, 40])
def test_predictions_match_float64_on_decision_boundaries(n_classes, n_features, monkeypatch):
    monkeypatch.setattr(voting, "_MIN_TWO_PASS_FLOPS", 0)
    X, y = make_clusters([200 // n_classes] * n_classes, n_features)
    model = VicinalSVC(C=10).fit(X, y)
    X_test = np.vstack([X, bisect_decision_boundaries(model, X), 50 * X, 1e30 * X[:2]])
    np.testing.assert_array_equal(model.predict(X_test), predict_in_float64(model, X_test))


@settings(max_examples=30)
@given(
    n_features=st.sampled_from([2, 11, 12, 300]),
    gamma_times_d=st.sampled_from([1e-3, 1, 30]),
    C=st.sampled_from([1e-40, 1.0, 1e3]),
    rho=st.sampled_from(["auto", 0.3]),
    seed=st.integers(0, 99),
)
def test_float32_scores_are_within_their_error_bound(n_features, gamma_times_d, C, rho, seed):
    X, y = make_clusters([30, 40, 50], n_features, seed)
    svm = VicinalSVC(C=C, gamma=gamma_times_d / n_features, rho=rho).fit(X + 1e3, y).fitted_.decision_function
    rows = Vicinities.from_points(np.vstack([X, 0.99 * X, 3 * X]) + 1e3)
    scores, bounds = voting._compute_float32_scores(svm, rows, 1)
    errors = np.abs(scores - svm.compute_scores(rows, 1).T)
    assert (errors <= bounds[[0, 0, 1]] + bounds[[1, 2, 2]]).all()
    assert gamma_times_d > 1 or np.median(bounds) < 0.05 * C
