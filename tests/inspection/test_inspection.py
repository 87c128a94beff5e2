"""Permutation importance, partial dependence, baselines and outlier detection on synthetic tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression

from vrmfuzzy.inspection.baselines import evaluate_linear_baseline
from vrmfuzzy.inspection.partial_dependence import compute_partial_dependence
from vrmfuzzy.outliers.cellwise import find_cell_outliers
from vrmfuzzy.reporting.analysis import analyze_table
from vrmfuzzy.tables.dataset import build_training_table, draft_schema
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions


def analyze_frame(frame):
    table = build_training_table(draft_schema(frame, ReadOptions(), ColumnOptions("y")))
    return analyze_table(table, balanced=False, seed=0)


def predict_out_of_fold(model, cv, X, y):
    splits = [(fold.train_indices, fold.test_indices) for fold in cv.folds]
    return np.concatenate([model.fit(X[train], y[train]).predict(X[test]) for train, test in splits])


@pytest.fixture(scope="module")
def additive_analysis():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((120, 50))).add_prefix("noise")
    a, b, site = rng.uniform(0, 100, 120), rng.uniform(-1, 1, 120), rng.choice(list("pqr"), 120)
    y = 0.04 * a + 3 * b**2 + 2 * (site == "q") + rng.normal(0, 0.2, 120)
    return analyze_frame(frame.assign(a=a, a_copy=a + rng.normal(0, 1, 120), b=b, site=site, y=y))


def test_relevant_feature_groups_rank_first(additive_analysis):
    analysis = additive_analysis
    assert {item.group.names for item in analysis.importances[:3]} == {("a", "a_copy"), ("b",), ("site",)}
    assert [item.is_significant for item in analysis.importances[:4]] == [True, True, True, False]
    # Permutation adds twice a term's variance to the squared error.
    increase = next(item.loss_increase for item in analysis.importances if "a" in item.group.names)
    error = analysis.cv_result.estimate.error
    expected = np.sqrt(2 * np.var(0.04 * analysis.table.features["a"]) + error**2) - error
    assert increase.low < expected < increase.high
    assert not analysis.outliers


def test_partial_dependence_recovers_additive_effects(additive_analysis):
    analysis = additive_analysis
    groups = [item.group for item in analysis.importances[:3]]
    pdps = compute_partial_dependence(analysis.model, analysis.cv_result, groups, analysis.is_inlier)
    true_effects = {"a": lambda x: 0.04 * x, "a_copy": lambda x: 0.04 * x, "b": lambda x: 3 * x**2}
    for pdp in pdps:
        expected = true_effects.get(pdp.name, lambda x: 2.0 * (x == "q"))(pdp.grid_values)
        assert np.std(pdp.curves[0, :, 0] - expected) < 0.2 * np.std(expected), pdp.name


def test_informative_missingness_counts_as_importance():
    rng = np.random.default_rng(0)
    x, assay, is_missing = *rng.normal(size=(2, 60)), np.arange(60) % 3 == 0
    frame = pd.DataFrame({"x": x, "assay": np.where(is_missing, np.nan, assay)})
    analysis = analyze_frame(frame.assign(y=x + 4 * is_missing + rng.normal(0, 0.2, 60)))
    assert [item.label for item in analysis.importances if item.is_significant] == ["assay", "x"]
    groups = [analysis.importances[0].group]
    (pdp,) = compute_partial_dependence(analysis.model, analysis.cv_result, groups, analysis.is_inlier)
    assert pdp.has_missing_indicator
    assert np.ptp(pdp.curves[0]) < 0.5


def test_band_importance_finds_peak_despite_baseline_offsets():
    rng, axis = np.random.default_rng(0), np.arange(400, 600, 2)
    y, offsets = rng.normal(size=(2, 40, 1))
    X = 1 + 0.3 * offsets + 0.03 * y * np.exp(-(((axis - 524) / 4) ** 2)) + rng.normal(0, 0.002, (40, 100))
    frame = pd.DataFrame(X, columns=[f"{wavelength} nm" for wavelength in axis])
    (spectrum,) = analyze_frame(frame.assign(y=y)).importances
    assert spectrum.label == "the spectrum 400 nm to 598 nm (most at 520 nm to 528 nm)"
    *others, best = sorted(band.loss_increase.value for band in spectrum.bands)
    assert best > 5 * max(others)


def test_cell_and_target_outliers_are_distinguished_and_respect_measurement_errors():
    rng = np.random.default_rng(0)
    a, b = rng.normal(20, 2, (2, 80)).round(1)
    frame = pd.DataFrame({"a": a, "a_err": 0.1, "b": b, "y": a - b + rng.normal(0, 0.3, 80), "y_err": 0.1})
    frame.loc[[3, 4], "a"] *= 10
    frame.loc[[5, 6], "y"] += 4
    frame.loc[4, "a_err"], frame.loc[6, "y_err"] = 150, 4
    cell, target = analyze_frame(frame).outliers
    assert (cell.row, cell.column, target.row, target.column) == (3, "a", 5, "y")
    assert cell.reason == f"cell: a is {10 * a[3]:g}, but {a[3]:g} would suit the rest of its row"
    assert target.reason.startswith("target: y is")


def test_typing_errors_are_found_with_few_false_positives_under_non_normal_noise():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 150))
    false_positives = []
    for noise in rng.normal(0, 0.3 * np.exp(b)), rng.normal(0, 0.1 + np.abs(b)), rng.exponential(1, 150):
        y = 30 + 2 * a + noise
        y[:2] *= 10, 0.1
        outliers = analyze_frame(pd.DataFrame({"a": a, "b": b, "y": y})).outliers
        assert {0, 1} <= {outlier.row for outlier in outliers}
        false_positives += [outlier for outlier in outliers if outlier.row > 1]
    assert len(false_positives) <= 1  # At the stated 0.1 per table, two or more have a probability of 4%.


def test_censored_target_is_flagged_only_if_its_bound_is_violated():
    rng = np.random.default_rng(0)
    x = rng.uniform(10, 20, 60)
    y = (x + rng.normal(0, 0.2, 60)).round(2).astype(str).astype(object)
    y[:2] = f"<{x[0] + 5:.2f}", f"<{x[1] - 5:.2f}"
    (outlier,) = analyze_frame(pd.DataFrame({"x": x, "y": y})).outliers
    assert outlier.row == 1
    assert outlier.reason.startswith("target: y is <")


def test_incorrect_label_is_flagged_and_linear_baseline_matches_lda():
    rng, classes = np.random.default_rng(0), np.repeat([0, 1, 2], [50, 30, 20])
    X = rng.normal(size=(100, 2)) + 7 * np.eye(3, 2)[classes]
    y = np.array(list("abc"))[classes]
    y[0] = "b"
    analysis = analyze_frame(pd.DataFrame(X).add_prefix("x").assign(y=y))
    assert [(item.row, item.reason) for item in analysis.outliers] == [
        (0, "target: y is b, but its features suggest a")
    ]
    y_pred = predict_out_of_fold(LinearDiscriminantAnalysis(), analysis.cv_result, X, y)
    expected = np.mean(y_pred != y[analysis.cv_result.test_indices])
    assert evaluate_linear_baseline(analysis.cv_result).error == pytest.approx(expected)


def test_linear_baseline_matches_least_squares():
    X = np.random.default_rng(0).normal(size=(60, 2)) * [1, 1000]
    y = X[:, 0] + X[:, 1] / 1000 + X[:, 0] ** 2 / 2
    cv = analyze_frame(pd.DataFrame(X).add_prefix("x").assign(y=y)).cv_result
    residuals = predict_out_of_fold(LinearRegression(), cv, X, y) - y[cv.test_indices]
    assert evaluate_linear_baseline(cv).error == pytest.approx(np.sqrt(np.mean(residuals**2)), rel=0.05)
    assert evaluate_linear_baseline(cv).excess_error.low > 0


def find_outlier_cells(values):
    cells = find_cell_outliers(values, np.zeros(values.shape), values.shape[1])
    return {(cell.row, cell.column) for cell in cells}


@pytest.mark.parametrize(("row_count", "column_count"), [(200, 5), (40, 120), (4500, 3)])
def test_cell_outlier_within_marginal_range_is_detected(row_count, column_count):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(row_count, 1)) + rng.normal(0, 0.02, (row_count, column_count))
    values[rng.random(values.shape) < 0.02] = np.nan
    assert not find_outlier_cells(values)
    values[row := np.nanargmax(values[:, 2]), 1] = 0.1
    assert find_outlier_cells(values) == {(row, 1)}


def test_shifted_decimal_point_is_detected_in_heavy_tailed_column():
    values = np.random.default_rng(0).lognormal(5, 1, (200, 3)).round()
    assert not find_outlier_cells(values)
    values[7, 2] = 34.7
    assert find_outlier_cells(values) == {(7, 2)}
