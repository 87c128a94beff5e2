"""Tests of TableEncoder."""

import io

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy import VicinalSVC
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.tables.encoding import TableEncoder
from vrmfuzzy.tables.fitted_columns import NewCategoryWarning

FRAME = pd.DataFrame(
    {"site": ["a", "b", "c", "a"], "wet": ["no", "yes"] * 2, "mass": [1, np.nan, 3, 4], "sd": [0.1] * 4}
)
TEXT = (
    "Zip,Pain,wet,Mass,Mass_err,y\n001,None,TRUE,1.5,0.1,a\n002,mild,FALSE,-999,0.2,b\n"
    "001,bad,TRUE,2.5,,a\n003,None,FALSE,4.5,0.1,b\n"
)


def test_encoding_preserves_missing_values_and_indexes_error_columns():
    encoder = TableEncoder({"mass": "sd"}).fit(FRAME)
    assert list(encoder.get_feature_names_out()) == ["site=a", "site=b", "site=c", "wet=yes", "mass", "sd"]
    assert encoder.error_columns_ == {4: 5}
    np.testing.assert_array_equal(encoder.transform(FRAME)[1], [0, 1, 0, 1, np.nan, 0.1])


def test_columns_are_matched_by_name():
    encoder = TableEncoder().fit(FRAME)
    reordered = (
        FRAME.iloc[:, ::-1].astype(object).rename(columns=lambda name: f" {name.upper()}").assign(more=1)
    )
    np.testing.assert_array_equal(encoder.transform(reordered), encoder.transform(FRAME))
    with pytest.raises(InputError, match=r"lacks: 'mass'\. Did you mean 'mas'"):
        encoder.transform(FRAME.rename(columns={"mass": "mas"}))


def test_one_column_does_not_match_two_names():
    frame = pd.DataFrame({"T": [1.0, 2.0], "t": [3.0, 4.0]})
    assert TableEncoder().fit(frame).transform(frame[["t", "T"]]).tolist() == [[1, 3], [2, 4]]
    with pytest.raises(InputError, match="lacks: 't'"):
        TableEncoder().fit(frame).transform(frame[["T"]])


def test_unseen_categories_and_absent_errors_are_encoded_as_missing():
    encoder = TableEncoder({"mass": "sd"}).fit(FRAME)
    with pytest.warns(NewCategoryWarning), pytest.warns(UserWarning, match="lacks the error columns sd"):
        encoded = encoder.transform(pd.DataFrame({"site": ["z"], "wet": ["damp"], "mass": [2]}))
    np.testing.assert_array_equal(encoded, [[0, 0, 0, np.nan, 2, np.nan]])


@pytest.fixture
def table_and_model(load):
    table = load(TEXT, missing=("-999",), categorical=("zip",))
    return table, TableModel.from_schema(VicinalSVC(), table.schema).fit(table.features, table.target.written)


def test_pandas_frame_is_encoded_like_the_file(table_and_model):
    table, model = table_and_model
    encoded = model.encoder_.transform(pd.read_csv(io.StringIO(TEXT)))
    np.testing.assert_array_equal(encoded, model.encoder_.transform(table.features))
