"""A config can name scikit-learn's classifiers and regressors, and nothing else from that package."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.config.comparison import build_comparison_config
from vrmfuzzy.experiments.running.trials import run_single_draw
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions

SPARSE = "dataset: {name: sparse14}\n"


def test_sklearn_estimator_matches_scaled_imputed_grid_search(load_config, write_file):
    X = np.random.default_rng(0).standard_normal((24, 2))
    table = pd.DataFrame(X * [1, 1000], columns=["a", "b"]).assign(y=np.where(X.sum(axis=1) > 0.5, "u", "v"))
    table.loc[::7, "b"] = np.nan
    config = load_config(
        f"dataset: {{name: table, path: {write_file(table.to_csv(index=False), 't.csv')}, target: y}}\n"
        "folds: loo\n"
        "model: {estimator: sklearn.linear_model.LogisticRegression, standardize: true, alpha: [1000, 0.1]}"
    )
    result = run_single_draw(config, 1)
    train, test = result.draw.train, result.draw.test
    pipeline = make_pipeline(StandardScaler(), SimpleImputer(), LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__alpha": [1000, 0.1]}, cv=LeaveOneOut())
    search.fit(train.X, train.target.written)
    assert result.records["model"]["alpha"] == search.best_params_["logisticregression__alpha"] == 0.1
    np.testing.assert_allclose(
        result.fitted_models["model"].estimator.predict_proba(test.X), search.predict_proba(test.X)
    )


def test_random_forest_alias_matches_full_class_name(load_config):
    models = "{short: {estimator: random_forest}, long: {estimator: sklearn.ensemble.RandomForestClassifier}}"
    result = run_single_draw(load_config(f"{SPARSE}model: {{n_estimators: 3}}\nmodels: {models}"), 1)
    assert isinstance(result.fitted_models["short"].estimator, RandomForestClassifier)
    assert result.records["short"] == result.records["long"]


def test_compare_ridge_fits_linear_target_and_baseline_predicts_mean(write_file):
    table = pd.DataFrame(np.random.default_rng(0).random((40, 2)) * [1, 1000], columns=["a", "b"])
    path = write_file(table.assign(y=5 * table.a + table.b / 500).to_csv(index=False), "t.csv")
    options = {
        "seed": 0,
        "repeats": 2,
        "train_rows": None,
        "balanced": False,
        "dependence": DependenceMode.auto,
    }
    config = build_comparison_config(path, ReadOptions(), ColumnOptions(target="y"), **options)
    (setting,) = config.settings
    baselines = {name: setting.models[name] for name in ("ridge regression", "mean")}
    result = run_single_draw(replace(config, settings=[replace(setting, models=baselines)]), 1)
    residuals = result.draw.test.target.values - result.draw.train.target.values.mean()
    assert result.records["mean"]["rmse"] == pytest.approx(np.sqrt(np.mean(residuals**2)), rel=1e-5)
    assert result.records["ridge regression"]["rmse"] < 1e-4


@pytest.mark.parametrize(
    ("model", "fragment"),
    [
        ("estimator: os.getcwd", "a class such as"),
        ("estimator: sklearn.datasets.load_iris", "not a classifier or regressor"),
        ("estimator: sklearn.pipeline.Pipeline", "not a classifier or regressor"),
        ("estimator: sklearn.svm._classes.SVC", "not a classifier or regressor"),
        ("estimator: sklearn.conftest.SVC", "not a classifier or regressor"),
        ("estimator: sklearn.neighbours.KNeighborsClassifier", "mean 'neighbors'"),
        ("estimator: sklearn.svm.SVCC", "mean 'SVC'"),
        ("estimator: sklearn.svm.SVR", "not a classifier"),
        ("estimator: sklearn.ensemble.VotingClassifier", "'estimators'"),
        ("estimator: sklearn.svm.SVC, kernal: rbf", "mean 'kernel'"),
        ("estimator: random_forest, n_estimators: [5, 0]", "model.n_estimators: .* Got 0"),
    ],
)
def test_invalid_estimator_error_names_line(load_config, model, fragment):
    with pytest.raises(InputError, match=f"trial.yaml, line 2: .*{fragment}"):
        load_config(f"{SPARSE}model: {{{model}}}")


def test_estimator_failure_in_single_run_is_reported(run_vrm, write_file):
    model = "model: {estimator: sklearn.neighbors.KNeighborsClassifier, n_neighbors: 50}"
    failed = run_vrm("run", write_file(SPARSE + model))
    assert (failed.status, "n_neighbors = 50" in failed.err) == (1, True)
