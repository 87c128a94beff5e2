"""The column roles from `vrm fit` persist in the model, in its clones and in prediction."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from vrmfuzzy import VicinalSVR, load_model, save_model

RNG = np.random.default_rng(0)
X = RNG.uniform(2, 8, 40).round(2)
Y = (3 * X + RNG.normal(size=40)).round(2)


def test_target_error_columns_do_not_leak_the_target(run_vrm):
    table = pd.DataFrame({"noise": X[::-1], "mass": Y, "masserr1": Y / 20, "masserr2": -Y / 20})
    table.to_csv("t.csv", index=False)
    error = float(re.search(r"new rows: (\S+)", run_vrm("fit t.csv --target mass --out m.vrm").out)[1])
    assert error > 0.7 * Y.std()


def test_clone_refitted_to_raw_table_matches_original(run_vrm):
    errors = RNG.uniform(0.1, 0.4, 40).round(2)
    raw = pd.DataFrame(
        {"id": range(40), "x": X, "x_2SE": errors, "site": [1, 2, 3, 4] * 10, "batch": np.arange(40) // 2}
        | {"hint": Y + errors, "y": Y, "yerr1": Y / 5, "yerr2": -Y / 10}
    )
    raw.loc[3, "x"] = raw.loc[5, "y"] = -999
    raw.to_csv("t.csv", index=False)
    assert (
        run_vrm("fit t.csv --target y --ignore hint --categorical site --group batch --out m.vrm").status == 0
    )
    model, raw = load_model("m.vrm"), pd.read_csv("t.csv")
    assert model.schema_["x"].sentinels == model.schema_["y"].sentinels == (-999,)
    refitted = clone(model).fit(raw, raw["y"])
    assert list(refitted.feature_names_in_) == ["x", "site", "x_2SE"]
    np.testing.assert_allclose(refitted.predict_interval(raw[6:]), model.predict_interval(raw[6:]))


@pytest.mark.parametrize("name", ["table_quantity", "table_classes"])
def test_clone_of_format_1_model_keeps_its_columns(name):
    model = load_model(Path(__file__).parents[1] / f"stored_models/1/{name}.vrm")
    y = Y if name == "table_quantity" else np.where(Y > 15, "a", "b")
    raw = pd.DataFrame(
        {model.target: y, "hint": Y, "site": [1, 2] * 20, "e_mass": 0.1, "length": Y, "mass": X}
    )
    encoder = clone(model).fit(raw, y).encoder_
    assert list(encoder.get_feature_names_out()) == ["mass", "length", "site=2", "e_mass"]
    assert encoder.error_columns_ == {0: 3}


def test_sentinel_is_a_missing_value_in_prediction(run_vrm):
    pd.DataFrame({"x": X, "y": Y}).to_csv("t.csv", index=False)
    run_vrm("fit t.csv --target y --out m.vrm")
    Path("new.csv").write_text("x\n5\n-999\nNA\n")
    result = run_vrm("predict m.vrm new.csv")
    predictions = pd.read_csv(io.StringIO(result.out))[["prediction", "lower", "upper"]]
    assert list(predictions.loc[1]) == list(predictions.loc[2])
    assert "line 3, column 'x': -999" in result.err


def test_sentinels_are_missing_values_for_plain_estimator(run_vrm):
    save_model(VicinalSVR().fit(X[:, None], Y), "m.vrm")
    Path("new.csv").write_text("x\n-999\n999\nNA\n")
    assert pd.read_csv(io.StringIO(run_vrm("predict m.vrm new.csv").out))["prediction"].nunique() == 1


@pytest.mark.parametrize(
    ("y", "y_new", "expected"), [(Y, 15, "on 1 rows"), ((Y > 15).astype(int), 0, " of 1 predictions")]
)
def test_sentinel_target_is_excluded_from_test_score(run_vrm, y, y_new, expected):
    pd.DataFrame({"x": X, "y": y}).to_csv("t.csv", index=False)
    run_vrm("fit t.csv --target y --out m.vrm")
    Path("new.csv").write_text(f"x,y\n5,{y_new}\n4,-999\n")
    assert expected in run_vrm("predict m.vrm new.csv").err


def test_sentinel_target_is_excluded_for_format_1_model(run_vrm):
    Path("new.csv").write_text("mass,e_mass,length,site,level\n1,0.1,0,north,2\n2,0.1,1,south,9999\n")
    model = Path(__file__).parents[1] / "stored_models/1/table_quantity.vrm"
    assert "on 1 rows" in run_vrm("predict", model, "new.csv").err


def test_config_rejects_positional_error_column(run_vrm):
    pd.DataFrame({"x": X, "water": X[::-1], "y": Y}).to_csv("t.csv", index=False)
    Path("c.yaml").write_text("dataset: {name: table, path: t.csv, target: y, error_columns: {x: 2}}\n")
    result = run_vrm("run c.yaml")
    assert result.status == 2
    assert "dataset.error_columns: there is no column named '2'" in result.err


def test_censoring_and_constant_errors_apply_in_fit_and_config(run_vrm):
    table = pd.DataFrame({"x": np.where(X < 4, "<4", X.astype(str)), "w": X[::-1], "y": Y})
    table.to_csv("t.csv", index=False)
    result = run_vrm("fit t.csv --target y --error w=5% --target-error +-0.5 --out m.vrm")
    assert "Error bars: w +/- 5 % of the value, y +/- 0.5" in result.out
    Path("new.csv").write_text("x,w\n<4,5\n4,5\n")
    censored, measured = pd.read_csv(io.StringIO(run_vrm("predict m.vrm new.csv").out))["prediction"]
    assert censored < measured - 1

    dataset = "{name: table, path: t.csv, target: y, error_columns: {w: 5%}, target_error: +-0.5}"
    Path("c.yaml").write_text(f"dataset: {dataset}\n")
    assert run_vrm("run c.yaml").status == 0
