import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from vrmfuzzy import VicinalSVR
from vrmfuzzy.experiments.running.fitting import ModelFitter
from vrmfuzzy.experiments.running.trials import run_single_draw
from vrmfuzzy.experiments.running.tuning import tune_and_fit

NOISY = "dataset: {name: sine_surface, noise: 0.02}\n"


def test_leave_one_out_tuning_matches_grid_search(load_config):
    config = load_config(
        NOISY + "folds: loo\nmodel: {radius: none, epsilon: 0.01, tol: 1e-8, C: [100, 1], gamma: [30, 1]}"
    )
    result = run_single_draw(config, 1)
    grid = {"C": [100, 1], "gamma": [30, 1]}
    search = GridSearchCV(
        SVR(epsilon=0.01, tol=1e-8), grid, cv=LeaveOneOut(), scoring="neg_mean_squared_error"
    )
    search.fit(result.draw.train.X, result.draw.train.target.values)
    record, test = result.records["model"], result.draw.test
    assert {key: record[key] for key in grid} == search.best_params_
    assert record["rmse"] == pytest.approx(
        metrics.root_mean_squared_error(test.target.values, search.predict(test.X)), rel=1e-3
    )


def test_ties_prefer_smallest_c_then_widest_kernel(load_config):
    # With this epsilon, every candidate predicts the same constant.
    config = load_config(NOISY + "model: {epsilon: 10, C: [10, 1, 100], sigma2: [1, 4, 2]}")
    record = run_single_draw(config, 1).records["model"]
    assert (record["C"], record["sigma2"], record["gamma"]) == (1, 4, 0.125)


def test_tuning_does_not_use_test_rows(load_config):
    config = load_config(NOISY + "model: {epsilon: 0.01, C: [1, 100], sigma2: [0.01, 1]}")
    result = run_single_draw(config, 1)
    fitter_without_test_set = ModelFitter(replace(result.draw, test=None), 0, 1)
    assert (
        tune_and_fit(config.settings[0].models["model"], fitter_without_test_set, "loo").parameters["sigma2"]
        == 1
    )


@pytest.mark.parametrize("folds", [2, 50, "loo"])
def test_tuning_never_splits_group(load_config, write_file, monkeypatch, folds):
    write_file(
        "a,batch,y\n" + "".join(f"{row + 0.5},b{row // 3},{'uv'[row // 3 % 2]}\n" for row in range(30)),
        "t.csv",
    )
    group_counts, original = [], ModelFitter.fit

    def record_rows(self, estimator, parameters, rows):
        group_counts.append(np.bincount(rows.X[:, 0].astype(int) // 3, minlength=10))
        return original(self, estimator, parameters, rows)

    monkeypatch.setattr(ModelFitter, "fit", record_rows)
    dataset = "dataset: {name: table, path: t.csv, target: y, group: batch, keep: a}"
    run_single_draw(load_config(f"{dataset}\nfolds: {folds}\nmodel: {{C: [1, 10]}}"), 1)
    *in_folds, final = group_counts
    assert (len(in_folds), set(np.ravel(group_counts))) == (2 if folds == 2 else 8, {0, 3})
    assert list((final - in_folds).sum(axis=0)) == list(final)  # Each row is held out once.


def test_target_scaling_and_gamma_times_d_match_scikit_learn(load_config):
    result = run_single_draw(
        load_config(NOISY + "model: {radius: none, standardize_target: true, gamma_times_d: 6, tol: 1e-8}"), 1
    )
    train, test = result.draw.train, result.draw.test
    reference = TransformedTargetRegressor(SVR(gamma=3, tol=1e-8), transformer=StandardScaler()).fit(
        train.X, train.target.values
    )
    np.testing.assert_allclose(
        result.fitted_models["model"].predict(test.X), reference.predict(test.X), atol=1e-5
    )


def test_auto_estimator_records_selected_models(load_config):
    result = run_single_draw(load_config(NOISY + "model: {estimator: auto}"), 1)
    record = json.loads(json.dumps(result.records["model"]))
    assert len(record["selected"]) == len(result.fitted_models["model"].estimator.selected_) > 0
    assert record["r2"] > 0.8


def test_class_weights_are_keyed_by_original_labels(load_config):
    result = run_single_draw(
        load_config("dataset: {name: sparse14}\nmodel: {radius: none, tol: 1e-8, class_weight: {-1: 0.2}}"), 1
    )
    train = result.draw.train
    reference = SVC(tol=1e-8, class_weight={-1: 0.2}).fit(train.X, train.target.written)
    estimator = result.fitted_models["model"].estimator
    np.testing.assert_allclose(
        estimator.decision_function(train.X), reference.decision_function(train.X), atol=1e-5
    )


def test_error_columns_and_target_errors_are_passed_to_estimator(load_config, write_file):
    values = np.random.default_rng(0).random((30, 5)).round(4)
    write_file("\n".join(["b_std,a,b,y,y_std", *(",".join(map(str, row)) for row in values)]), "t.csv")
    config = load_config(
        "dataset: {name: table, path: t.csv, target: y, error_columns: {b: b_std}, target_error: y_std}\n"
        "model: {tol: 1e-8}\nmodels: {with: {}, without: {use_errors: false}}"
    )
    result = run_single_draw(config, 1)
    rows, X = values[result.draw.line_numbers - 2], result.draw.train.X
    with_errors = VicinalSVR(tol=1e-8, error_columns={2: 0}).fit(
        rows[:, :3], rows[:, 3], target_error=rows[:, 4]
    )
    without_errors = VicinalSVR(tol=1e-8).fit(rows[:, 1:3], rows[:, 3])
    np.testing.assert_allclose(
        result.fitted_models["with"].predict(X), with_errors.predict(rows[:, :3]), atol=1e-6
    )
    np.testing.assert_allclose(
        result.fitted_models["without"].predict(X), without_errors.predict(rows[:, 1:3]), atol=1e-6
    )
