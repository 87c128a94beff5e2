"""A table with the predictions of a saved model, as `vrm predict` writes it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError, Option, emit_warning
from vrmfuzzy.inspection.extrapolation import flag_extrapolation
from vrmfuzzy.pipeline.prediction import Estimator, Model, predict_frame
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.preprocessing.frames import FrameEncoding
from vrmfuzzy.tables.encoding import Encoding
from vrmfuzzy.tables.fitted_columns import match_class_labels
from vrmfuzzy.tables.io import libsvm
from vrmfuzzy.tables.names import format_list
from vrmfuzzy.tables.parsing import libsvm_indices
from vrmfuzzy.tables.parsing.cells import CellFormat
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.table import Table
from vrmfuzzy.tables.unknown_categories import span_known_categories


def predict_table(
    model: Model, table: Table, coverage: float | None = None, training_first_index: int | None = None
) -> pd.DataFrame:
    """Predict each row of `table`.

    Parameters
    ----------
    model : estimator or TableModel
        A fitted model.
    table : Table
        The rows to predict.
    coverage : float, default=None
        Nominal coverage of prediction intervals. See `predict_frame`.
    training_first_index : {0, 1}, default=None
        The first feature index of the LIBSVM file that `model` was fitted to. By default it is inferred.

    Returns
    -------
    DataFrame
        The cells of `table` and `prediction`. An Auto estimator adds probabilities or bounds, and `caution`.
    """
    if training_first_index is not None and not (table.is_libsvm and hasattr(model, "feature_names_in_")):
        problem = " is for a LIBSVM file and a model that was fitted to one."
        raise InputError(Option("training_first_index"), problem)
    estimator, encoding = model.to_numeric_estimator(), model.encoding_ or _make_index_encoding(model, table)
    rows = replace(table, cell_format=_merge_format(model, table)) if isinstance(model, TableModel) else table
    file_indices = table.libsvm_indices
    if file_indices is not None and (indices := libsvm.parse_feature_indices(encoding.columns_by_name)):
        offset = _infer_index_offset(model, file_indices, indices, training_first_index)
        rows = replace(rows, cells=libsvm.align_feature_columns(table.cells, indices, offset))
    predictions = predict_with_cautions(estimator, encoding, encoding.encode(rows), coverage)
    return append_predictions(table.cells, predictions.set_axis(table.cells.index))


def predict_with_cautions(
    estimator: Estimator, encoding: Encoding, X: np.ndarray, coverage: float | None = None
) -> pd.DataFrame:
    """Return the columns of `predict_frame` and, for an Auto estimator, `caution`.

    `X` is the output of `encoding`. The interval of a row with an unknown category spans the known ones.
    """
    names, bounds = getattr(estimator, "feature_names_in_", None), ["lower", "upper"]

    def predict_rows(rows: np.ndarray) -> pd.DataFrame:
        return predict_frame(
            estimator, rows if names is None else pd.DataFrame(rows, columns=names), coverage
        )

    predictions = predict_rows(X)
    if "lower" in predictions:
        predictions[bounds] = span_known_categories(
            encoding, X, predictions[bounds].to_numpy(), lambda rows: predict_rows(rows)[bounds].to_numpy()
        )
    if hasattr(estimator, "ensemble_"):
        predictions["caution"] = flag_extrapolation(estimator.ensemble_, X, encoding)
    return predictions


def append_predictions(cells: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """Append the columns of `predictions`. A column of `cells` with the same name is prefixed `input_`."""
    used_names, renamed = {*cells.columns, *predictions.columns}, {}
    for name in predictions.columns.intersection(cells.columns):
        renamed[name] = f"input_{name}"
        while renamed[name] in used_names:
            renamed[name] = f"input_{renamed[name]}"
    if renamed:
        changes = [f"{old} as {new}" for old, new in renamed.items()]
        emit_warning(f"Columns of the input are kept under new names: {format_list(changes)}.")
    return pd.concat([cells.rename(columns=renamed), predictions], axis=1)


def _merge_format(model: TableModel, table: Table) -> CellFormat:
    """Combine the missing-value tokens of both. The decimal separator of `table` takes precedence."""
    missing = [*table.cell_format.missing, *model.missing]
    return CellFormat(missing, table.cell_format.decimal or model.decimal)


def _infer_index_offset(
    model: Model, file_indices: libsvm_indices.LibsvmIndices, indices: list[int], first_index: int | None
) -> int:
    """Return the offset from `file_indices` to the model's feature `indices`.

    `first_index` is that of the training file, or None to infer it.
    """
    if not hasattr(model, "feature_names_in_"):
        return 1 - libsvm_indices.infer_first_index(file_indices, len(indices))
    offset = libsvm_indices.infer_index_offset(file_indices, indices, first_index)
    if offset and first_index is None:
        origins = f"This file counts from {int(offset < 0)} and the training file from {int(offset > 0)}"
        emit_warning(f"{origins}, so its feature indices were shifted to match.")
    return offset


def _make_index_encoding(estimator: Estimator, table: Table) -> Encoding:
    """Match the columns of `table` by index, for an estimator that was fitted without column names."""
    n_features = estimator.n_features_in_
    if table.is_libsvm:
        names = libsvm.format_feature_names(range(1, n_features + 1))
    elif len(names := list(table.cells.columns)) != n_features:
        raise InputError(
            f"The model was fitted without column names, so the table must have exactly its {n_features} "
            f"columns, in order; it has {len(names)}."
        )
    return FrameEncoding.from_imputer(estimator.imputer_, tuple(names)).encoding


def describe_test_score(model: Model, table: Table, predictions: np.ndarray) -> str | None:
    """State the RMSE or accuracy of `predictions`, or return None if `table` has no values of the target."""
    if not isinstance(model, TableModel) or (index := table.names.find_index(model.target)) is None:
        return None
    column = replace(table, cell_format=_merge_format(model, table)).columns[index]
    if is_regressor(model):
        residuals = model.read_regression_target(column, table).compute_residuals(predictions)
        if not len(residuals := residuals[np.abs(residuals) < limits.MAX_MAGNITUDE]):
            return None
        rmse = np.sqrt(np.mean(residuals**2))
        return f"RMSE against {column.name!r} on {len(residuals):,} rows: {rmse:.4g}."
    y_true, is_missing = match_class_labels(column, model.classes_)
    y_pred, _ = match_class_labels(Column(pd.Series(predictions), column.cell_format), model.classes_)
    if not len(matches := (y_true == y_pred)[~is_missing]):
        return None
    return f"{matches.sum():,} of {len(matches):,} predictions ({matches.mean():.1%}) match {column.name!r}."
