"""The Auto estimators encode non-numeric DataFrames, and `VicinalSVC` and `VicinalSVR` reject them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import cross_val_score

from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR, VicinalSVR, load_model, save_model
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.reporting.prediction_table import predict_table
from vrmfuzzy.tables.io.reader import read_table
from vrmfuzzy.tables.options import ReadOptions

RNG = np.random.default_rng(0)
MASS, ERRORS = RNG.uniform(1, 9, 50).round(2), RNG.uniform(0.1, 0.5, 50).round(2)
SITES, IS_WET = RNG.choice(["east", "north", "west"], 50), RNG.random(50) < 0.5
COUNTS = [None, *RNG.integers(0, 9, 49).tolist()]
Y = MASS + 3 * (SITES == "north") + 2 * IS_WET + 0.2 * RNG.normal(size=50)
CELLS = {
    "mass": [f"{mass} ± {error}" for mass, error in zip(MASS, ERRORS, strict=True)],
    "site": SITES.tolist(),
    "wet": IS_WET.tolist(),
    "count": COUNTS,
}


@pytest.fixture(scope="module")
def expected():
    sites = [name == SITES for name in ("east", "north", "west")]
    X = np.column_stack([MASS, *sites, IS_WET, np.array(COUNTS, float), ERRORS])
    return AutoVicinalSVR(error_columns={0: 6}).fit(X, Y).predict_with_interval(X)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(CELLS),
        pd.DataFrame(CELLS).convert_dtypes(),
        pd.DataFrame(CELLS | {"count": [pd.NA, *COUNTS[1:]]}).astype({"site": "category"}),
        pd.DataFrame(CELLS).set_axis(range(4), axis=1),
        pl.DataFrame(CELLS),
        pl.DataFrame(CELLS, schema_overrides={"site": pl.Categorical}),
    ],
)
def test_frame_matches_its_numeric_encoding(frame, expected):
    model = AutoVicinalSVR().fit(frame, Y)
    np.testing.assert_allclose(model.predict_with_interval(frame), expected, rtol=1e-6)
    assert model.n_features_in_ == 4


@pytest.mark.parametrize("error_columns", [{"mass": "sd"}, {0: -1}])
def test_error_columns_refer_to_input_columns(error_columns, expected):
    frame = pd.DataFrame(CELLS | {"mass": MASS, "sd": ERRORS})
    model = AutoVicinalSVR(error_columns=error_columns).fit(frame, Y)
    np.testing.assert_allclose(model.predict_with_interval(frame), expected, rtol=1e-6)
    assert model.error_columns == error_columns


def test_saved_frame_model_predicts_a_csv_file(tmp_path, expected):
    save_model(AutoVicinalSVR().fit(frame := pd.DataFrame(CELLS), Y), tmp_path / "m.vrm")
    model = load_model(tmp_path / "m.vrm")
    assert list(model.feature_names_in_) == list(CELLS)
    np.testing.assert_allclose(model.predict(frame), expected[:, 0], rtol=1e-6)
    frame.iloc[:, ::-1].to_csv(tmp_path / "t.csv", index=False)
    predictions = predict_table(model, read_table(tmp_path / "t.csv", ReadOptions()))
    np.testing.assert_allclose(predictions["prediction"], expected[:, 0], rtol=1e-6)


def test_frame_works_in_cross_validation():
    assert cross_val_score(AutoVicinalSVC(), pd.DataFrame(CELLS), np.median(Y) < Y, cv=2).mean() > 0.75


def test_identifiers_and_dates_are_excluded_with_a_warning(expected):
    frame = pd.DataFrame(
        CELLS | {"name": [f"s{n}" for n in range(50)], "day": pd.date_range("2020", periods=50)}
    )
    with pytest.warns(UserWarning, match=r"Ignored .*: (name|day)") as caught:
        model = AutoVicinalSVR().fit(frame, Y)
    assert len(caught) == 2
    np.testing.assert_allclose(model.predict(frame), expected[:, 0], rtol=1e-6)


def test_model_fitted_to_numbers_parses_text():
    model = AutoVicinalSVR().fit(pd.DataFrame({"mass": MASS, "wet": IS_WET}), Y)
    numbers = pd.DataFrame({"mass": [2.5, np.nan], "wet": [True, False]})
    np.testing.assert_allclose(model.predict(numbers.assign(mass=["2.5", pd.NA])), model.predict(numbers))


def test_invalid_number_raises_with_a_dataframe_hint():
    with pytest.raises(InputError, match=r"row 49, column 'mass': 'oops' is not a number.*infer_schema"):
        AutoVicinalSVR().fit(invalid := pd.DataFrame({"mass": [*MASS[1:], "oops"]}), Y)
    with pytest.raises(InputError, match=r"row 49, column 'mass': 'oops' is not a number.*NaN instead"):
        AutoVicinalSVR().fit(pd.DataFrame({"mass": MASS}), Y).predict(invalid)


@pytest.mark.parametrize("library", [pd, pl])
def test_svr_error_names_the_text_column_and_alternatives(library):
    with pytest.raises(InputError, match=r"'site' holds '\w+'.*AutoVicinalSVR, or put a TableEncoder"):
        VicinalSVR().fit(library.DataFrame({"mass": MASS, "site": CELLS["site"]}), Y)


def test_svr_error_names_an_object_column_with_pandas_na():
    with pytest.raises(InputError, match="'mass' holds '<NA>'"):
        VicinalSVR().fit(pd.DataFrame({"mass": [pd.NA, *MASS[1:]]}), Y)
