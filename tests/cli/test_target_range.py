"""`--target-range` and `--keep-outliers`, and their equivalents in `make_report`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy import load_model, make_report

NEW_ROWS = pd.DataFrame({"x": [-1.0, 7.0]})


@pytest.fixture
def table(run_vrm):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 30).round(3)
    frame = pd.DataFrame({"x": x, "y": (x + 0.05 * rng.normal(size=30)).round(3)})
    frame.to_csv("line.csv", index=False)
    return frame


def test_fit_stores_the_declared_range(run_vrm, table):
    assert run_vrm("fit line.csv --target y --out m.vrm --target-range -0.5:6 --keep-outliers").status == 0
    model = load_model("m.vrm")
    np.testing.assert_array_equal(model.predict_interval(NEW_ROWS).ravel()[[0, -1]], [-0.5, 6])
    assert not model.estimator_.remove_outliers


def test_make_report_takes_a_tuple(table):
    intervals = make_report(table, "y", target_range=(None, 6)).model.predict_interval(NEW_ROWS)
    assert intervals.min() < 0
    assert intervals.max() == 6


def test_compare_bounds_auto_in_the_units_of_the_target(run_vrm, table):
    result = run_vrm("compare line.csv --target y --repeats 2 --jobs 1 --target-range 0.9:5.2")
    assert result.status == 0
    trials = pd.read_csv(next(Path("results").glob("*/trials.csv")))
    assert trials.query("model == 'Auto'")["rmse"].max() < 0.2
    assert any("0.9:5.2" in path.read_text() for path in Path("results").glob("*/*.yaml"))


@pytest.mark.parametrize("command", ["fit --out m.vrm", "compare"])
def test_invalid_range_names_the_flag(run_vrm, table, command):
    result = run_vrm(f"{command} line.csv --target y --target-range 5:1")
    assert result.status != 0
    assert "--target-range must be LOW:HIGH" in result.err
    table.assign(y=np.where(table["y"] > 3, "high", "low")).to_csv("line.csv", index=False)
    assert "is for regression" in run_vrm(f"{command} line.csv --target y --target-range 0:1").err
