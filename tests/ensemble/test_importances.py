"""`feature_importances_`, and the estimators in pipelines."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR, save_model

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 6))
Y = X[:, 4] - X[:, 1] + RNG.normal(0, 0.1, 60)


def test_feature_selectors_keep_informative_columns():
    assert SelectFromModel(AutoVicinalSVR()).fit(X, Y).get_support(indices=True).tolist() == [1, 4]
    selector = RFE(AutoVicinalSVC(), n_features_to_select=2, step=2).fit(X, Y > 0)
    assert selector.get_support(indices=True).tolist() == [1, 4]


def test_importances_map_to_frame_columns():
    site = np.array(list("pqr") * 20)
    frame = pd.DataFrame(
        {"e": np.abs(Y) / 100, "noise": X[:, 0], "site": site, "constant": "k", "x": X[:, 1]}
    )
    model = AutoVicinalSVR(error_columns={"x": "e"}).fit(frame, X[:, 1] + 2 * (site == "q"))
    importances = dict(zip(frame, model.feature_importances_, strict=True))
    assert importances["e"] == importances["constant"] == 0
    assert min(importances["x"], importances["site"]) > 5 * importances["noise"]
    assert sum(importances.values()) == pytest.approx(1)


def test_pipeline_forwards_return_std_and_is_rejected_by_save_model(tmp_path):
    pipeline = make_pipeline(FunctionTransformer(np.negative), AutoVicinalSVR()).fit(X, Y)
    y_std = pipeline.predict(X, return_std=True)[1]
    assert 0.05 < np.median(y_std) < 0.2
    with pytest.raises(ValueError, match=r"cannot hold a pipeline\. Save that with joblib\.dump"):
        save_model(pipeline, tmp_path / "m.vrm")
