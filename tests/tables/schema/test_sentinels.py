"""Tests of missing-value sentinels, such as -999."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vrmfuzzy import VicinalSVR, load_model, save_model
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.tables.parsing.column_statistics import ColumnStatistics
from vrmfuzzy.tables.schema.sentinels import SentinelWarning, find_sentinels, find_sentinels_outside
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget

pytestmark = pytest.mark.filterwarnings("error")

N_SAMPLES = 60
RNG = np.random.default_rng(0)
X = RNG.uniform(2, 8, N_SAMPLES).round(2)
Y = (3 * X + RNG.normal(size=N_SAMPLES)).round(2)
MAGNITUDES = RNG.normal(15.6, 0.75, N_SAMPLES).round(3)
ERRORS = RNG.uniform(0.1, 0.3, N_SAMPLES).round(2)


def make_range(low, high):
    return np.linspace(low, high, N_SAMPLES).round(3)


def replace_first(value, values):
    return np.array([value, *values[1:]])


@pytest.mark.parametrize(
    ("sentinel", "values"),
    [
        *((sentinel, X) for sentinel in (-9, -99, -99.9, -999, -999.25, -9.9, -9999, -888)),
        *((sentinel, X) for sentinel in (777, 8888888, 99, 999, 999.9, 9998, 9999999)),
        (9.999, ERRORS),
        (-999, make_range(100, 90_000)),
        (-999, make_range(-30, 40)),
        (float(np.float32(-999.9)), X),
    ],
)
def test_outlying_sentinel_becomes_missing(load, sentinel, values):
    with pytest.warns(SentinelWarning, match=r"line 2, column 'z'.*read as a missing value.*keep=\['z'\]"):
        table = load({"z": replace_first(sentinel, values), "y": Y})
    np.testing.assert_array_equal(table.features["z"], replace_first(np.nan, values))


@pytest.mark.parametrize(
    ("value", "values"),
    [
        (9.999, MAGNITUDES),
        (99.99, MAGNITUDES),
        (999, make_range(120, 380)),
        (999, [0, np.nan, *X[2:]]),  # This column has another way to write a missing value.
        (-200, [0, -200, -200, *X[3:]]),
        (997, [0, 997, 997, *X[3:]]),
        (65535, [0, 65535, 65535, *X[3:]]),
        (-1, [0, -1, -1, *(100 + 10 * X[3:])]),
    ],
)
def test_value_that_may_be_real_is_asked_about(load, value, values):
    columns = {"z": replace_first(value, values), "other": replace_first(value, value + X), "y": Y}
    with pytest.raises(
        InputError, match=rf"'z' has {value} on line 2.*missing=\['z={value}'\].*keep=\['z'\]"
    ):
        load(columns)
    assert load(columns, keep=("z",)).features["z"].iloc[0] == value
    features = load(columns, missing=(f"z={value}",)).features
    np.testing.assert_array_equal(features.iloc[0], [np.nan, value])


@pytest.mark.parametrize("value", [99.99, -200])
def test_value_that_several_columns_use_is_a_sentinel(load, value):
    columns = {"z": [value] * 3 + [*MAGNITUDES[3:]], "y": [*np.sort(MAGNITUDES[3:])] + [value] * 3}
    with pytest.warns(SentinelWarning):
        table = load(columns)
    assert (table.features["z"].isna().sum(), len(table.target)) == (3, N_SAMPLES - 3)
    assert table.schema["z"].sentinels == (value,)


def test_zero_is_asked_about_only_if_several_columns_have_it(load):
    columns = {"z": [0] * 3 + [*MAGNITUDES[3:]], "y": Y}
    assert load(columns).features["z"].iloc[0] == 0
    with pytest.raises(InputError, match="2 questions"):
        load(columns | {"g": [0] * 3 + [*MAGNITUDES[:-3]]})


@pytest.mark.parametrize(
    ("name", "value", "values"),
    [
        ("income", 999, np.geomspace(0.1, 300, N_SAMPLES).round(2)),
        ("humidity", 99, make_range(40, 60)),
        ("purity", 99.99, make_range(90, 95)),
        ("cover (%)", 99, make_range(1, 12)),
        ("pressure", 999, make_range(1012, 1016)),
        ("length", 9.999, make_range(10.1, 10.2)),
        ("height", -99, make_range(-80, 300)),
        ("dose", 99, np.zeros(N_SAMPLES)),
        ("mass", 950, X),
        ("mass", 9.994, ERRORS),
    ],
)
def test_plausible_measurement_is_not_masked(load, name, value, values):
    assert load({name: replace_first(value, values), "y": Y}).features[name].iloc[0] == value


def test_multiple_sentinels_in_one_column_are_detected(load):
    with pytest.warns(SentinelWarning, match="33 cells in all, also 99, 9999"):
        table = load({"z": [-999] * 31 + [99, 9999, 9.99, *X[34:]], "y": Y})
    assert list(table.features["z"].dropna()) == [9.99, *X[34:]]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([-9999, -999, -9, 9.999, 99, 999, np.nan]) | st.integers(-20, 400), min_size=1)
)
def test_single_cell_detection_matches_column_detection(cells):
    values = np.array(cells, float)
    is_sentinel = np.isin(values, find_sentinels(values, "z"))
    statistics = ColumnStatistics.from_values(values[~is_sentinel])
    assert [bool(find_sentinels_outside(statistics, np.array([value]), "z")) for value in values] == list(
        is_sentinel
    )


def test_sentinels_in_error_columns_become_missing(load):
    columns = {"x": X, "e_x": replace_first(-9, 10 * ERRORS), "y": Y, "y_err": replace_first(99.99, ERRORS)}
    with pytest.warns(SentinelWarning, match="line 2, column '(e_x|y_err)'.*`target_error`"):
        table = load(columns)
    assert np.isnan([table.features["e_x"].iloc[0], table.target.errors[0]]).all()
    with pytest.warns(SentinelWarning):
        assert load(columns, target_error="y_err", keep=("y_err",)).target.errors[0] == 99.99


@pytest.mark.parametrize(
    ("sentinel", "values", "target_type"),
    [(999, MAGNITUDES, RegressionTarget), (-999, [0, 1] * 30, ClassificationTarget)],
)
def test_row_with_sentinel_target_is_dropped(load, sentinel, values, target_type):
    with pytest.warns(SentinelWarning, match="line 2, column 'y'"):
        table = load({"x": X, "y": [sentinel, *values[1:]]})
    assert (type(table.target), list(table.target.written)) == (target_type, list(values[1:]))


def test_99_is_a_label_in_explicit_classification(load):
    assert set(load({"x": X, "y": [1, 2, 99] * 20}, task="classification").target.written) == {1, 2, 99}


def fit_model(table):
    return TableModel.from_schema(VicinalSVR(), table.schema).fit(table.features, table.target.written)


@pytest.fixture
def model(load, tmp_path):
    table = load({"x": X, "e_x": ERRORS, "y": Y})
    save_model(fit_model(table), tmp_path / "model.vrm")
    return load_model(tmp_path / "model.vrm")


def assert_treated_as_missing(model, row, name, sentinel):
    with pytest.warns(SentinelWarning, match=f"column '{name}'"):
        prediction = model.predict(pd.DataFrame([row | {name: sentinel}]))
    assert prediction == model.predict(pd.DataFrame([row | {name: np.nan}]))


@pytest.mark.parametrize(("name", "sentinel"), [("x", -999), ("x", 99.99), ("e_x", -999), ("e_x", 9.999)])
def test_single_row_detection_uses_training_statistics(model, name, sentinel):
    assert_treated_as_missing(model, {"x": 3, "e_x": 0.2}, name, sentinel)


@pytest.mark.parametrize(("name", "sentinel"), [("mass", 9999), ("length", -9999), ("e_mass", -99)])
def test_format_1_model_detects_sentinels_from_its_prior(name, sentinel):
    model = load_model(Path(__file__).parents[2] / "stored_models/1/table_quantity.vrm")
    assert_treated_as_missing(
        model, {"mass": 2, "e_mass": 0.1, "length": 0.5, "site": "north"}, name, sentinel
    )


def test_target_sentinels_are_excluded_from_fit_and_score(model):
    rows, y = pd.DataFrame({"x": X, "e_x": ERRORS}), replace_first(-999, Y)
    with pytest.warns(SentinelWarning):
        assert model.score(rows, y) == pytest.approx(model.score(rows[1:], Y[1:]))
    with pytest.warns(SentinelWarning):
        y_pred = model.fit(rows, y, sample_weight=ERRORS).predict(rows)
    np.testing.assert_array_equal(y_pred, model.fit(rows[1:], Y[1:], sample_weight=ERRORS[1:]).predict(rows))


def test_keep_disables_masking_and_is_saved_with_model(load, tmp_path):
    table = load({"x": replace_first(999, X), "y": replace_first(9999, Y)}, keep=("x", "y"))
    save_model(fit_model(table), tmp_path / "model.vrm")
    assert (table.features["x"].iloc[0], table.target.written[0]) == (999, 9999)
    assert load_model(tmp_path / "model.vrm").encoder_.transform(pd.DataFrame({"x": [-9999]})) == -9999


def test_warning_count_is_capped_for_wide_table(load):
    with pytest.warns(SentinelWarning) as records:
        load({f"x{i}": replace_first(-999, X) for i in range(50)} | {"y": Y})
    assert (len(records), str(records[-1].message)[:15]) == (7, "44 more columns")
