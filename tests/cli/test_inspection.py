"""`vrm fit --held-out --report`, `vrm show`, and the cautions of `vrm predict`."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy import AutoVicinalSVR, save_model
from vrmfuzzy.pipeline import evaluation
from vrmfuzzy.tables.fitted_columns import NewCategoryWarning

FORMAT_1_DIRECTORY = Path(__file__).parents[1] / "stored_models" / "1"


def read_cells(source):
    return pd.read_csv(source, dtype=str, keep_default_na=False)


def write_linear_table(row_count=40):
    rng = np.random.default_rng(0)
    x = rng.uniform(10, 20, row_count)
    table = pd.DataFrame(
        {"x": x, "day": range(row_count), "y": 2 * x + rng.normal(0, 0.3, row_count), "suspect": "=no"}
    )
    table.loc[2, "y"] = np.nan
    table.loc[30, "y"] += 8
    table.to_csv("t.csv", index=False, float_format="%.2f")


def test_held_out_table_report_and_saved_summary_agree(run_vrm, monkeypatch):
    monkeypatch.setattr(evaluation, "TEST_FOLDS_BY_ROW_COUNT", [(np.inf, 1)])  # as for a large table
    monkeypatch.setattr(evaluation, "_MIN_BLOCKS_TO_SKIP_FOLDS", 0)
    write_linear_table()
    result = run_vrm("fit t.csv --target y --ignore day --out m.vrm --held-out h.csv --report r.html")
    inputs, predictions = read_cells("t.csv"), read_cells("h.csv")
    added_columns = ["input_suspect", "prediction", "lower", "upper", "caution", "suspect"]
    assert list(predictions) == ["x", "day", "y", *added_columns]
    assert predictions[["x", "y"]].equals(inputs[["x", "y"]])
    assert set(predictions["input_suspect"]) == {"'=no"}
    np.testing.assert_allclose(predictions["prediction"].astype(float), 2 * inputs["x"].astype(float), atol=1)
    assert np.flatnonzero(predictions["suspect"] != "").tolist() == [30]
    assert f"  line 32, {predictions['suspect'][30]}\n" in result.out

    y, y_pred, lower, upper = predictions.drop(2)[["y", *added_columns[1:4]]].astype(float).to_numpy().T
    r2, coverage = 1 - np.mean((y - y_pred) ** 2) / y.var(), np.mean((lower <= y) & (y <= upper))
    assert f"R² is {r2:.2f}, and the 90% prediction intervals covered {coverage:.0%}" in result.out
    page = Path("r.html").read_text("utf-8")
    for text in "vrm fit t.csv --target y", "Ignored (by option): day", "line 32":
        assert text in page

    lines = run_vrm("show m.vrm").out.splitlines()
    assert lines[:3] == ["Model: AutoVicinalSVR", "Target: y, regression", "Required numeric columns: x"]
    assert lines[-1] == "Top columns by permutation importance: x"
    assert lines[3].startswith("Estimated error on new rows")
    assert set(lines[3:]) <= set(result.out.splitlines())


def test_earliest_rows_of_a_forecast_have_no_prediction(run_vrm):
    write_linear_table()
    result = run_vrm("fit t.csv --target y --order day --out m.vrm --held-out h.csv")
    untested = np.flatnonzero(read_cells("h.csv")["prediction"] == "").tolist()
    assert untested == [0, 1, *range(3, 17)]  # two fifths of the rows that have a target
    assert "16 have no prediction" in result.out


def test_summary_of_wide_table_fits_one_screen(run_vrm):
    rng, classes = np.random.default_rng(0), np.arange(21) % 3
    X = rng.normal(size=(3, 600)).cumsum(axis=1)[classes] + rng.normal(size=(21, 600))
    pd.DataFrame(X).add_prefix("wl").assign(y=classes + 1).to_csv("t.csv", index=False)
    out = run_vrm(
        "fit t.csv --target y --task classification --dependence none --out m.vrm --held-out h.csv"
    ).out
    assert "Top columns by permutation importance: the spectrum wl0 to wl599" in out
    assert sum(len(line) // 80 + 1 for line in out.splitlines()) <= 24
    assert read_cells("h.csv")["prediction"].tolist() == read_cells("t.csv")["y"].tolist()


def test_extrapolated_rows_get_a_caution(run_vrm):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 1)) + rng.normal(0, 0.1, (60, 2)), columns=["a", "b"])
    save_model(AutoVicinalSVR().fit(X, X["a"] + X["b"] + rng.normal(0, 0.1, 60)), "m.vrm")
    Path("new.csv").write_text("a,b\n0.5,0.6\n,1\n0,30\n1.6,-1.6\n")
    result = run_vrm("predict m.vrm new.csv")
    cautions = read_cells(io.StringIO(result.out))["caution"].tolist()
    assert cautions == ["", "", "far outside the training range of b", "unlike all training rows"]
    assert "unlike the training rows: 2" in result.err


def make_category_table(level_count):
    """Return a table whose target rises by 5 with each level of `soil`, and by 3 with each of `crop`."""
    rng = np.random.default_rng(0)
    soil, crop, x = rng.integers(level_count, size=90), rng.integers(3, size=90), rng.normal(size=90)
    y = x + 5 * soil + 3 * crop + rng.normal(0, 0.3, 90)
    return pd.DataFrame({"x": x, "soil": [f"s{i}" for i in soil], "crop": [f"c{i}" for i in crop], "y": y})


@pytest.mark.parametrize("level_count", [2, 5])
def test_unseen_category_gets_a_caution_and_spans_the_known_ones(run_vrm, level_count):
    table = make_category_table(level_count)
    save_model(model := AutoVicinalSVR().fit(table.drop(columns="y"), table["y"]), "m.vrm")
    known = table[["soil", "crop"]].drop_duplicates()
    unknown = pd.DataFrame({"soil": ["new", None, "new"], "crop": ["c1", "c1", "new"]})
    (rows := pd.concat([unknown, known]).assign(x=0.0)[["x", "soil", "crop"]]).to_csv("new.csv", index=False)
    output = pd.read_csv(io.StringIO(run_vrm("predict m.vrm new.csv").out))
    assert output["caution"][:2].tolist() == ["a category of soil that was not seen in training"] * 2
    assert output["caution"].notna().tolist() == [True] * 3 + [False] * len(known)
    for index, spanned in (0, output[3:].query("crop == 'c1'")), (2, output[3:]):
        assert output["lower"][index] <= spanned["lower"].min() + 1e-9
        assert output["upper"][index] >= spanned["upper"].max() - 1e-9
    with pytest.warns(NewCategoryWarning):
        np.testing.assert_allclose(output["prediction"], model.predict(rows), rtol=1e-6)
    np.testing.assert_allclose(output[["lower", "upper"]][3:], model.predict_interval(rows[3:]), rtol=1e-6)


@pytest.mark.parametrize("is_classification", [False, True])
def test_held_out_row_with_a_unique_category_gets_a_caution(run_vrm, is_classification):
    table = make_category_table(3)
    table.loc[row := table.query("soil == 's2'").index[0], "soil"] = "unique"
    table.assign(y=table["y"] > 8 if is_classification else table["y"]).to_csv("t.csv", index=False)
    assert run_vrm("fit t.csv --target y --out m.vrm --held-out h.csv").status == 0
    held_out = pd.read_csv("h.csv")
    assert np.flatnonzero(held_out["caution"].fillna("").str.contains("soil")).tolist() == [row]
    if not is_classification:
        assert held_out["lower"][row] < table["y"][row] - 9 < table["y"][row] - 1 < held_out["upper"][row]
        assert pd.isna(held_out["suspect"][row])


@pytest.mark.parametrize("path", sorted(FORMAT_1_DIRECTORY.glob("*.vrm")), ids=lambda path: path.stem)
def test_show_reads_format_1_files(run_vrm, path):
    result = run_vrm("show", path)
    assert (result.status, result.err) == (0, "")
    assert re.search("^Required .*columns: ", result.out, re.MULTILINE)
    assert "Estimated error: not recorded" in result.out
    assert ("Feature importance" in result.out) == (path.stem not in ("svc", "svr"))
