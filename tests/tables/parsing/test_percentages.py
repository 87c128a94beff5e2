"""A cell such as 45% is 45, unless the model was fitted to fractions."""

import warnings
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.base import clone

from vrmfuzzy import VicinalSVR, load_model, save_model
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.reporting.prediction_table import describe_test_score, predict_table
from vrmfuzzy.tables.io.reader import read_table
from vrmfuzzy.tables.options import ReadOptions

pytestmark = pytest.mark.filterwarnings("error")

FRACTIONS = np.linspace(0.05, 0.95, 19).round(2)


def write_workbook(path, columns, percent_columns):
    workbook = openpyxl.Workbook()
    for row in [list(columns), *zip(*columns.values(), strict=True)]:
        workbook.active.append(row)
    for name, cells in zip(columns, workbook.active.columns, strict=True):
        for cell in cells if name in percent_columns else ():
            cell.number_format = "0%"
    workbook.save(path)
    return path


def fit_model(values):
    return TableModel(VicinalSVR()).fit(pd.DataFrame({"yield": values}), FRACTIONS)


def encode_cells(model, cells):
    """Return the numbers that the estimator receives, and whether a warning reported division by 100."""
    with warnings.catch_warnings(record=True, action="always") as records:
        values = model.encoder_.transform(pd.DataFrame({"yield": cells}))[:, 0].tolist()
    return values, any("divided by 100" in str(warning.message) for warning in records)


@pytest.mark.parametrize(
    ("training", "cells", "expected"),
    [
        (FRACTIONS, ["45%"], [0.45]),
        (FRACTIONS, ["100%"], [1]),
        (FRACTIONS, ["3%"], [0.03]),
        (FRACTIONS, ["0%", "1%", "0%", "45%", 0.5, "7"], [0, 0.01, 0, 0.45, 0.5, 7]),
        (FRACTIONS / 50, ["1.5%"], [0.015]),
        (FRACTIONS / 50, ["40%"], [0.4]),
        (FRACTIONS - 0.5, ["-20%"], [-0.2]),
    ],
)
def test_percentages_are_divided_for_model_fitted_to_fractions(training, cells, expected):
    assert encode_cells(fit_model(training), cells) == (expected, True)


@pytest.mark.parametrize(
    ("training", "cells", "expected"),
    [
        (FRACTIONS, ["45"], [45]),
        (FRACTIONS, ["0.5%"], [0.5]),
        (100 * FRACTIONS, ["100%"], [100]),
        (100 * FRACTIONS, ["45%", "20%", "900%"], [45, 20, 900]),
        (50 + 10 * FRACTIONS, ["2%", "600%"], [2, 600]),
    ],
)
def test_cells_on_training_scale_are_not_divided(training, cells, expected):
    assert encode_cells(fit_model(training), cells) == (expected, False)


def test_model_fitted_to_small_percentages_does_not_divide(load, tmp_path):
    table = load(
        write_workbook(
            tmp_path / "t.xlsx", {"yield": FRACTIONS / 100, "y": FRACTIONS**2}, ["yield"]
        ).read_bytes()
    )
    model = TableModel.from_schema(VicinalSVR(), table.schema).fit(table.features, table.target.written)
    save_model(model, tmp_path / "m.vrm")
    assert encode_cells(load_model(tmp_path / "m.vrm"), ["45%"]) == ([45], False)
    raw = pd.DataFrame({"yield": [f"{value}%" for value in FRACTIONS]})
    assert encode_cells(clone(model).fit(raw, FRACTIONS), ["45%"]) == ([45], False)


@pytest.mark.parametrize("row_count", [1, 3])
def test_format_1_predictions_are_invariant_to_percent_format(tmp_path, row_count):
    model = load_model(Path(__file__).parents[2] / "stored_models/1/table_quantity.vrm")
    columns = {"mass": [2, 1, 3], "e_mass": [0.1] * 3, "length": [0.45, 0.01, -0.6], "site": ["north"] * 3}
    columns = {name: values[:row_count] for name, values in (columns | {"level": [1.5, 0.9, 2]}).items()}
    unformatted, formatted = (
        read_table(write_workbook(tmp_path / "t.xlsx", columns, percent_columns), ReadOptions())
        for percent_columns in ([], ["length", "e_mass", "level"])
    )
    expected = predict_table(model, unformatted)["prediction"].to_numpy()
    with pytest.warns(UserWarning, match="divided by 100"):
        np.testing.assert_allclose(predict_table(model, formatted)["prediction"], expected)
        assert describe_test_score(model, formatted, expected) == describe_test_score(
            model, unformatted, expected
        )


def test_percentages_are_divided_for_estimator_fitted_to_read_excel(tmp_path):
    path = write_workbook(tmp_path / "t.xlsx", {"yield": FRACTIONS}, ["yield"])
    model = VicinalSVR().fit(X := pd.read_excel(path), FRACTIONS)
    with pytest.warns(UserWarning, match="'yield' are divided by 100"):
        predictions = predict_table(model, read_table(path, ReadOptions()))
    np.testing.assert_allclose(predictions["prediction"], model.predict(X))


def test_percentages_match_fraction_categories():
    model = fit_model(["0.05", "0.07"] * 9 + ["0.05"])
    assert encode_cells(model, ["7%", "5%"]) == ([1, 0], False)
