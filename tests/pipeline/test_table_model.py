"""A table model offers the methods of its estimator."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GroupKFold, cross_validate

from vrmfuzzy import AutoVicinalSVR, VicinalSVR
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.preprocessing.samples import encode_groups

RNG = np.random.default_rng(8)
X = pd.DataFrame({"x": RNG.normal(size=40), "soil": RNG.choice(["clay", "sand"], 40)})
Y, GROUPS = X["x"] + RNG.normal(size=40) / 5, np.arange(40) // 4


def test_predict_with_interval_agrees_with_the_other_methods():
    model = TableModel(AutoVicinalSVR()).fit(X, Y)
    expected = np.column_stack([model.predict(X), model.predict_interval(X, 0.8)])
    np.testing.assert_allclose(model.predict_with_interval(X, 0.8), expected)
    assert not hasattr(TableModel(VicinalSVR()), "predict_with_interval")


@pytest.mark.filterwarnings("ignore:.*not seen in training")
@pytest.mark.parametrize("model", [TableModel(AutoVicinalSVR()), AutoVicinalSVR()], ids=["table", "frame"])
def test_interval_of_an_unseen_category_spans_the_known_ones(model):
    model.fit(X.assign(soil=["clay", "sand", "loam", "peat"] * 10), Y + 5 * (np.arange(40) % 4))
    intervals = model.predict_interval(pd.DataFrame({"x": 0.0, "soil": ["silt", "clay", "peat"]}))
    assert intervals[0].tolist() == pytest.approx([intervals[1, 0], intervals[2, 1]])


def test_requested_groups_reach_the_estimator():
    with sklearn.config_context(enable_metadata_routing=True):
        model = TableModel(AutoVicinalSVR()).set_fit_request(groups=True)
        options = {"params": {"groups": GROUPS}, "return_estimator": True, "return_indices": True}
        result = cross_validate(model, X, Y, cv=GroupKFold(2), **options)
    rows = result["indices"]["train"][0]
    expected = TableModel(AutoVicinalSVR()).fit(X.iloc[rows], Y[rows], groups=GROUPS[rows])
    np.testing.assert_array_equal(result["estimator"][0].predict(X), expected.predict(X))


@pytest.mark.parametrize("groups", [[2.0, np.nan, 2.0, np.nan], ["b", None, "b", pd.NA], ["b", np.nan] * 2])
def test_each_row_without_a_group_label_is_its_own_group(groups):
    assert encode_groups(groups, 4).tolist() == [0, 1, 0, 2]
