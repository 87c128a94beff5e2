"""End-to-end behavior of `AutoVicinalSVC` and `AutoVicinalSVR`."""

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_friedman1
from sklearn.metrics import log_loss, roc_auc_score

from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR
from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.calibration.conformal import ConformalCalibrator
from vrmfuzzy.exceptions import InputError


def compute_coverage(model, X, y, level=0.9):
    lower, upper = model.predict_interval(X, level).T
    return np.mean((lower <= y) & (y <= upper))


@pytest.mark.parametrize("counts", [(1, 1), (2, 2), (3, 3), (1, 9), (2, 2, 2), (1, 2, 30)])
def test_classifier_is_consistent_on_tiny_samples(counts):
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(len(counts)), counts)
    X = 10.0 * y[:, None] + rng.normal(size=(len(y), 2))
    model = AutoVicinalSVC().fit(X, y)
    X_test = rng.uniform(-10, 30, (200, 2))
    probabilities = model.predict_proba(X_test)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), model.predict(X_test))
    np.testing.assert_array_equal(model.predict(X), y)


@pytest.mark.parametrize("n_samples", [1, 2, 3, 7])
def test_intervals_are_finite_on_tiny_samples(n_samples):
    X = np.arange(n_samples, dtype=float)[:, None]
    lower, upper = AutoVicinalSVR().fit(X, X[:, 0] ** 2).predict_interval(X + 0.5).T
    assert np.isfinite(upper - lower).all()
    assert (upper > lower).all() or n_samples == 1


@pytest.mark.parametrize(
    "target", [lambda x: 0.05 * np.sin(x), lambda x: 0.001 + 1e-6 * x, lambda x: 1e9 * x]
)
def test_accuracy_is_independent_of_target_scale(target):
    x = np.linspace(0, 6, 121)[:, None]
    assert AutoVicinalSVR().fit(x[::2], target(x[::2, 0])).score(x[1::2], target(x[1::2, 0])) > 0.995


def test_intervals_are_invariant_to_units_row_order_and_n_jobs():
    X, y = make_friedman1(160, 6, noise=1, random_state=0)
    expected = AutoVicinalSVR(n_jobs=2).fit(X, y).predict_interval(X)
    X_rescaled = X * [1e3, 1, 1e-4, 7, 1, 1] + [0, 50, 0, 0, 0, 0]
    actual = AutoVicinalSVR(n_jobs=1).fit(X_rescaled[::-1], 3 * y[::-1]).predict_interval(X_rescaled)
    np.testing.assert_allclose(actual, 3 * expected, atol=1e-6)


def test_search_extends_gamma_grid_for_high_frequency_target():
    x = np.random.default_rng(0).uniform(0, 1, (600, 1))
    model = AutoVicinalSVR().fit(x[:300], np.sin(40 * x[:300, 0]))
    assert model.score(x[300:], np.sin(40 * x[300:, 0])) > 0.99
    model = AutoVicinalSVC().fit(x[:300], np.sin(40 * x[:300, 0]) > 0)
    assert max(entry["gamma"] or 0 for entry in model.selected_) > 4
    assert sum(entry["share"] for entry in model.selected_) == pytest.approx(1, abs=0.01)


def test_empirical_coverage_matches_nominal_coverage():
    coverages = []
    for seed in range(8):
        X, y = make_friedman1(560, 6, noise=1.5, random_state=seed)
        model = AutoVicinalSVR().fit(X[:60], y[:60])
        coverages.append([compute_coverage(model, X[60:], y[60:], level) for level in (0.5, 0.9, 0.995)])
    np.testing.assert_allclose(np.mean(coverages, axis=0), [0.5, 0.9, 0.995], atol=0.06)
    with pytest.raises(InputError, match="between 0 and 1"):
        model.predict_interval(X, 90)


def test_grouped_replicates_do_not_reduce_coverage(calibration_calls):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(540, 4)), rng.normal(size=540)
    groups = np.arange(40).repeat(4)
    replicated = X[groups] + 0.01 * rng.normal(size=(160, 4)), y[groups]
    AutoVicinalSVR().fit(*replicated)
    # Without groups, replicates leak into the training folds.
    assert np.abs(calibration_calls[0][1].predictions[:, 0]).mean() > 0.6
    assert (
        compute_coverage(AutoVicinalSVR().fit(*replicated, groups=groups.astype(str)), X[40:], y[40:]) > 0.8
    )
    assert compute_coverage(AutoVicinalSVR().fit(X[groups], y[groups]), X[40:], y[40:]) > 0.8
    with pytest.raises(InputError, match="one group"):
        AutoVicinalSVR().fit(X, y, groups=np.zeros(540))


def test_log_loss_is_low_on_signal_and_near_baseline_on_noise():
    X, y = load_wine(return_X_y=True)
    assert log_loss(y[1::2], AutoVicinalSVC().fit(X[::2], y[::2]).predict_proba(X[1::2])) < 0.2
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1060, 200)), rng.integers(0, 2, 1060)
    assert log_loss(y[60:], AutoVicinalSVC().fit(X[:60], y[:60]).predict_proba(X[60:])) < 0.75


def test_discrete_features_are_learned_from_duplicate_rows():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (400, 2))
    y = (X[:, 0] ^ X[:, 1]) ^ (rng.random(400) < 0.1)
    probabilities = AutoVicinalSVC().fit(X, y).predict_proba([[0, 0], [0, 1], [1, 0], [1, 1]])
    np.testing.assert_allclose(probabilities[:, 1], [0.1, 0.9, 0.9, 0.1], atol=0.05)


def test_tuning_sample_keeps_rare_classes(monkeypatch):
    monkeypatch.setattr(constants, "MAX_TUNING_ROWS", 200)
    monkeypatch.setattr(constants, "SMALL_BUDGET_MIN_ROWS", 500)
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [1000, 1000, 4])
    X = 6.0 * y[:, None] + rng.normal(size=(len(y), 2))
    model = AutoVicinalSVC().fit(X, y)
    assert sum(entry["learner"] == "svm" for entry in model.selected_) <= 6
    np.testing.assert_array_equal(model.predict([[0, 0], [6, 6], [12, 12]]), [0, 1, 2])


def test_balanced_class_weight_raises_minority_recall():
    rng = np.random.default_rng(0)
    y = np.arange(1200) % 10 == 0
    X = y[:, None] + rng.normal(size=(1200, 2))
    unweighted, balanced = (AutoVicinalSVC(class_weight=w).fit(X[:200], y[:200]) for w in (None, "balanced"))
    assert balanced.predict(X[200:][y[200:]]).mean() > unweighted.predict(X[200:][y[200:]]).mean() + 0.2


@pytest.fixture
def calibration_calls(monkeypatch):
    """Record the target values and the out-of-fold predictions of each `ConformalCalibrator.fit` call."""
    calls, original_fit = [], ConformalCalibrator.fit

    def record_fit(y, transform, oof, importance):
        calls.append((y, oof))
        return original_fit(y, transform, oof, importance)

    monkeypatch.setattr(ConformalCalibrator, "fit", record_fit)
    return calls


def test_out_of_fold_predictions_align_with_row_indices(calibration_calls):
    X, y = make_friedman1(100, 5, noise=0.5, random_state=0)
    AutoVicinalSVR().fit(X, y, np.arange(100) >= 10)
    ((targets, oof),) = calibration_calls
    assert sorted(targets[oof.row_indices]) == sorted(y[10:])
    assert 0.5 < (oof.predictions[:, 0] - targets[oof.row_indices]).std() < y.std() / 2


@pytest.mark.parametrize(("groups", "held_out_count"), [(None, 780), (np.arange(1300) // 13, 1300)])
def test_search_uses_fewer_folds_with_many_independent_rows(groups, held_out_count, calibration_calls):
    X, y = make_friedman1(3300, 5, noise=1.0, random_state=0)
    model = AutoVicinalSVR().fit(X[:1300], y[:1300], groups=groups)
    assert len(calibration_calls[0][1].row_indices) == held_out_count
    assert np.std(model.predict(X[1300:]) - y[1300:]) < 1.1
    assert compute_coverage(model, X[1300:], y[1300:]) == pytest.approx(0.9, abs=0.03)


def test_lognormal_target_has_small_relative_errors():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3))
    y = np.exp(2 * X[:, 0] + 0.1 * rng.normal(size=600))
    model = AutoVicinalSVR().fit(X[:100], y[:100], target_error=0.1 * y[:100])
    assert np.median(np.abs(model.predict(X[100:]) / y[100:] - 1)) < 0.12
    assert 0.82 < compute_coverage(model, X[100:], y[100:]) < 0.97


def test_intervals_cover_new_measurements_with_target_error():
    rng = np.random.default_rng(0)
    X, errors = rng.normal(size=(1150, 2)), rng.choice([0.05, 1.0], 1150)
    y = X[:, 0] + errors * rng.normal(size=1150)
    model = AutoVicinalSVR().fit(X[:150], y[:150], target_error=errors[:150])
    assert 0.84 < compute_coverage(model, X[150:], y[150:]) < 0.96


def test_intervals_widen_outside_training_range():
    rng = np.random.default_rng(0)
    x, x_new = rng.uniform(0, 10, (60, 1)), np.array([[15.0], [30.0], [100.0]])
    model = AutoVicinalSVR().fit(x, 2 * x[:, 0] + 0.3 * rng.normal(size=60))
    assert compute_coverage(model, x_new, 2 * x_new[:, 0]) == 1
    assert np.ptp(model.predict_interval([[5.0]])) < 2


def test_rare_class_has_high_auc_and_calibrated_probability():
    aucs, means = [], []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        y = rng.random(2200) < 0.1
        X = rng.normal(size=(2200, 4)) + y[:, None] * [1.5, 0, 0, 0]
        probabilities = AutoVicinalSVC().fit(X[:200], y[:200]).predict_proba(X[200:])[:, 1]
        aucs.append(roc_auc_score(y[200:], probabilities))
        means.append(probabilities.mean())
    assert np.mean(aucs) > 0.81  # The Bayes-optimal AUC is 0.856.
    assert np.mean(means) == pytest.approx(0.1, abs=0.025)


def test_classes_outside_tuning_sample_are_predicted():
    y = np.arange(20).repeat(5)
    X = np.column_stack(np.divmod(y, 5)) + 0.05 * np.random.default_rng(0).normal(size=(100, 2))
    np.testing.assert_array_equal(AutoVicinalSVC().fit(X, y).predict(X), y)


def test_groups_equal_to_classes_warn():
    y = np.arange(30) % 3
    with pytest.warns(UserWarning, match="No row can be held out") as record:
        AutoVicinalSVC().fit(np.random.default_rng(0).normal(size=(30, 2)), y, groups=y)
    assert {warning.filename for warning in record} == {__file__}


def test_target_outlier_warning_points_at_caller():
    X, y = make_friedman1(60, 5, noise=0.5, random_state=0)
    y[3] = 5000
    with pytest.warns(UserWarning, match="5000") as record:
        AutoVicinalSVR().fit(X, y)
    assert {warning.filename for warning in record} == {__file__}
