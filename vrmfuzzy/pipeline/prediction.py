"""Prediction with any model that a model file can hold."""

import pandas as pd
from numpy.typing import ArrayLike

from vrmfuzzy.ensemble.estimators import AutoVicinalSVC, AutoVicinalSVR
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.svm.estimators import VicinalSVC, VicinalSVR

Estimator = VicinalSVC | VicinalSVR | AutoVicinalSVC | AutoVicinalSVR
Model = Estimator | TableModel
DEFAULT_COVERAGE = 0.9


def predict_frame(model: Estimator, X: ArrayLike, coverage: float | None = None) -> pd.DataFrame:
    """Return the column `prediction` and, if `model` has them, class probabilities or interval bounds.

    The probabilities are named `probability_<label>`. The bounds `lower` and `upper` have the nominal
    `coverage`, which defaults to `DEFAULT_COVERAGE`.
    """
    if hasattr(model, "predict_proba"):
        probabilities = model.predict_proba(X)
        frame = pd.DataFrame(probabilities, columns=[f"probability_{label}" for label in model.classes_])
        frame.insert(0, "prediction", model.classes_[probabilities.argmax(axis=1)])
        return frame
    if hasattr(model, "predict_interval"):
        predictions = model.predict_with_interval(X, coverage or DEFAULT_COVERAGE)
        return pd.DataFrame(predictions, columns=["prediction", "lower", "upper"])
    return pd.DataFrame({"prediction": model.predict(X)})
