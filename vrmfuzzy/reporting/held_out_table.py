"""The input table with each row's out-of-fold prediction."""

import warnings

import pandas as pd

from vrmfuzzy.exceptions import InputError, emit_warning
from vrmfuzzy.reporting.analysis import TableAnalysis
from vrmfuzzy.reporting.prediction_table import append_predictions, predict_table, predict_with_cautions
from vrmfuzzy.tables.table import Table


def build_held_out_table(analysis: TableAnalysis, source: Table) -> pd.DataFrame:
    """Return the cells of `source`, the columns that `predict_table` adds, and the column `suspect`.

    A row without a target is predicted by the final model, which has not seen it. A row that no fold tested
    has missing predictions.
    """
    index, names = analysis.table.features.index, [*analysis.table.target.prediction_columns, "caution"]
    parts, unlabeled = [], source.filter_rows(~source.cells.index.isin(index))
    if len(unlabeled.cells):
        try:
            with warnings.catch_warnings(action="ignore"):
                parts.append(predict_table(analysis.model, unlabeled)[names])
        except InputError as error:  # training did not validate these rows, which may be footnotes
            emit_warning("The rows without a target get no predictions: ", *error.args)
    if (cv := analysis.cv_result) is not None:
        predictions = cv.predictions.assign(caution="")
        for fold in cv.folds:
            if fold.model is not None:
                with warnings.catch_warnings(action="ignore"):  # as when the fold was tested
                    part = predict_with_cautions(fold.model.estimator_, fold.model.encoding_, fold.X_test)
                for name in part.columns.intersection(["lower", "upper", "caution"]):
                    predictions.loc[fold.test_indices, name] = part[name].to_numpy()
        parts.append(predictions.set_axis(index[cv.test_indices]))
    predictions = pd.concat(parts) if parts else pd.DataFrame(columns=names)
    if analysis.table.target.task == "classification":
        predictions = predictions.astype({"prediction": object})  # or a NaN would turn the label 1 into 1.0
    predictions = predictions.reindex(source.cells.index)
    reasons = pd.Series({index[outlier.row]: outlier.reason for outlier in analysis.outliers}, dtype=object)
    predictions["suspect"] = reasons.reindex(predictions.index, fill_value="")
    return append_predictions(source.cells, predictions.fillna({"caution": ""}))
