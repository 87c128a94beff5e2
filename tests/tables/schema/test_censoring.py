"""Flag and limit columns are recognized by their name and their values, and never become features."""

import numpy as np
import pytest

from vrmfuzzy.exceptions import InputError

pytestmark = pytest.mark.filterwarnings("error")

N_SAMPLES = 60
RNG = np.random.default_rng(3)
X, TRUE_Y = RNG.uniform(1, 9, (2, N_SAMPLES)).round(3)
IS_LOW, IS_HIGH, IS_OTHER = TRUE_Y < 3, TRUE_Y > 7, RNG.random(N_SAMPLES) < 0.2
FLOORED, CAPPED = np.maximum(TRUE_Y, 3), np.minimum(TRUE_Y, 7)


def encode_flags(censored, measured, other):
    return np.where(IS_LOW, censored, np.where(IS_OTHER, other, measured))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("remark_cd", encode_flags("<", "", "E")),
        ("operator", encode_flags("'<'", "'='", "'~'")),
        ("y qualifier", encode_flags("U", "", "J+")),
        ("lab code", encode_flags("UJ", "", "B")),
        ("status", encode_flags("Not Detected", "Detected", "Detected")),
        ("censored", IS_LOW),
        ("y_cens", 1 * IS_LOW),
        ("detect_flag", encode_flags("N", "Y", "Y")),
        ("y_limit", 1 * IS_LOW),
    ],
)
@pytest.mark.parametrize("is_before", [True, False])
def test_flags_censor_the_target(load, name, cells, is_before):
    table = load({name: cells, "x": X, "y": FLOORED} if is_before else {"y": FLOORED, name: cells, "x": X})
    assert list(table.features) == ["x"]
    np.testing.assert_array_equal(table.target.limits, IS_LOW)


def test_indicator_at_the_maximum_marks_lower_limits(load):
    np.testing.assert_array_equal(
        load({"x": X, "y": CAPPED, "cens": 1 * IS_HIGH}).target.limits, -1 * IS_HIGH
    )


def test_indicator_of_a_feature_applies_in_prediction(load):
    table = load({"z": FLOORED, "z_detected": ~IS_LOW, "y": X})
    encoder = table.encoder().fit(table.features)
    rows = table.features[:2].assign(z=3, z_detected=[True, False]).drop(columns="z_lim")
    assert encoder.transform(rows).tolist() == [[3, 0], [3, 1]]


def test_flag_name_without_ties_is_asked_about(load):
    columns = {"x": X, "y_limit": 1 * IS_LOW, "y": TRUE_Y}
    with pytest.raises(InputError, match=r"'y_limit'.*censoring=\{'y': 'y_limit'\}.*keep=\['y_limit'\]"):
        load(columns)
    assert load(columns, keep=("y_limit",)).target.limits is None
    np.testing.assert_array_equal(load(columns, censoring={"y": "y_limit"}).target.limits, IS_LOW)


@pytest.mark.parametrize(
    "columns",
    [
        {"sex": RNG.choice(["M", "F", "U"], N_SAMPLES)},
        {"state": ["UT", "ND", "CA"] * 20, "state_code": [49, 38, 6] * 20},
        {"pcr_detected": RNG.choice(["Detected", "Not Detected"], N_SAMPLES)},
        {"gender": np.where(IS_OTHER, "U", "F"), "mass": np.where(IS_OTHER, np.nan, X[::-1])},
        {"x_LOD": X[::-1]},
        {"x_limit": 10 + X[::-1]},
        {"x_mg_dL": X[::-1]},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_ordinary_columns_stay_features(load, columns):
    table = load({"x": X} | columns | {"y": TRUE_Y})
    assert (list(table.features), table.limit_columns, table.target.limits) == (["x", *columns], {}, None)


def test_marker_takes_the_limit_that_it_names(load):
    cells = ["<LOD", "<LOQ", "ND", *X[3:]]
    table = load({"Pb": cells, "Pb_LOD": [0.3] * N_SAMPLES, "Pb LOQ": [0.6] * N_SAMPLES, "y": TRUE_Y})
    assert table.features[:4].to_numpy().tolist() == [[0.3, 1], [0.6, 1], [0.3, 1], [X[3], 0]]


def test_rows_that_are_only_flagged_have_a_target(load):
    columns = {"x": X, "condition": np.where(IS_LOW, "Not Detected", ""), "y": np.where(IS_LOW, "", TRUE_Y)}
    target = load(columns | {"detection limit": [3] * N_SAMPLES}).target
    np.testing.assert_array_equal([target.values, target.limits], [FLOORED, IS_LOW])
