"""The model that `vrm fit` saves: an estimator together with the encoding of its table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.metrics import r2_score
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from vrmfuzzy.pipeline.evaluation_summary import EvaluationSummary
from vrmfuzzy.tables.encoding import Encoding, TableEncoder, describe_frame
from vrmfuzzy.tables.fitted_columns import FittedNumericColumn, read_regression_target
from vrmfuzzy.tables.io.frames import read_frame
from vrmfuzzy.tables.parsing.cells import CellFormat
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.schema.table_schema import ColumnSchema, TableSchema
from vrmfuzzy.tables.table import Table
from vrmfuzzy.tables.unknown_categories import predict_with_spanning_interval
from vrmfuzzy.targets import RegressionTarget


@dataclass(frozen=True)
class FittedTableModel:
    """The fitted state of a `TableModel`.

    `target_column` is None for classification. `evaluation` is set by `vrm fit` and `make_report`.
    """

    encoding: Encoding
    target_column: FittedNumericColumn | None
    estimator: BaseEstimator
    evaluation: EvaluationSummary | None = None


# The dataclass generates a constructor that only stores its parameters, as scikit-learn requires.
@dataclass(eq=False, repr=False)
class TableModel(BaseEstimator):
    """An estimator that predicts from a DataFrame of raw columns.

    Columns are matched by name, and unknown columns are ignored. `schema` holds the role of each column,
    so a clone reads a table in the same way.

    Parameters
    ----------
    estimator : estimator
        Cloned and fitted to the encoded columns.
    schema : TableSchema, default=None
        The role of each column. By default all are features, typed by their dtypes. `fit` uses the group
        column, and the target's error and censoring columns, if `X` has them.
    missing : sequence of str or float, default=()
        Additional tokens that mark a missing value.
    decimal : {".", ","}, default=None
        Decimal separator of ambiguous text such as "1,234".

    Attributes
    ----------
    fitted_ : FittedTableModel
        The immutable fitted state, which the properties that end in an underscore read.
    """

    estimator: BaseEstimator
    schema: TableSchema | None = None
    missing: Sequence[str | float] = ()
    decimal: str | None = None
    # scikit-learn derives `set_fit_request` from this.
    __metadata_request__fit = dict.fromkeys(["sample_weight", "groups", "target_error", "target_limit"])

    @classmethod
    def from_schema(cls, estimator: BaseEstimator, schema: TableSchema) -> Self:
        """Create a model that reads tables by `schema`, with its markers of a missing value.

        Parameters
        ----------
        estimator : estimator
            The estimator to wrap.
        schema : TableSchema
            The schema of the training table.

        Returns
        -------
        TableModel
            An unfitted model.
        """
        return cls(estimator, schema, schema.missing)

    @property
    def target(self) -> str:
        """The name of the target column, or "" if it is unknown."""
        return column.name if self.schema and (column := self.schema.find_column("target")) else ""

    def fit(self, X: pd.DataFrame, y: ArrayLike, **fit_params: ArrayLike | None) -> Self:
        """Fit the encoding and a clone of `estimator`.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_columns)
            Raw columns, typed or as text.
        y : array-like of shape (n_samples,)
            Class labels or a regression target. Rows whose regression target is missing, or has an infinite
            standard error, are dropped.
        **fit_params : dict
            Passed to `estimator.fit`, such as `groups`. They override the values from columns of `X`.

        Returns
        -------
        TableModel
            The fitted model.
        """
        self.fit_encode(X, y, **fit_params)
        return self

    def fit_encode(self, X: pd.DataFrame, y: ArrayLike, **fit_params: ArrayLike | None) -> np.ndarray:
        """Fit the model as `fit` does, and return the matrix that the estimator was fitted to.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_columns)
            Raw columns, typed or as text.
        y : array-like of shape (n_samples,)
            Class labels or a regression target.
        **fit_params : dict
            Passed to `estimator.fit`.

        Returns
        -------
        ndarray of shape (n_used_samples, n_encoded_columns)
            The encoded rows, without those that `fit` drops.
        """
        table, target_column = read_frame(X, self.cell_format), None
        schema = self.schema or describe_frame(table.cells)
        if (group := schema.find_column("group")) and (columns := table.find_columns([group.name])):
            fit_params.setdefault("groups", columns[group.name].categories.to_group_ids())
        if is_regressor(self.estimator):
            column = self._make_target_column(table, y)
            entry = schema.find_column("target") or ColumnSchema(column.name, "target")
            target_column = FittedNumericColumn.fit(entry, column)
            target = read_regression_target(target_column, column, table, schema)
            fit_params = {k: v for k, v in target.fit_params.items() if v is not None} | fit_params
            mask = ~np.isnan(target.values)
            table, y = table.filter_rows(mask), target.values[mask]
            if not mask.all():  # None and scalars have ndim 0, and pass unchanged
                fit_params |= {k: np.asarray(v)[mask] for k, v in fit_params.items() if np.asarray(v).ndim}
        encoding = Encoding.fit(table, schema)
        estimator, params = clone(self.estimator), encoding.estimator_params.items()
        estimator.set_params(**{name: value for name, value in params if value or hasattr(estimator, name)})
        X_encoded = encoding.encode(table)
        self.fitted_ = FittedTableModel(encoding, target_column, estimator.fit(X_encoded, y, **fit_params))
        return X_encoded

    def set_fitted_state(self, fitted: FittedTableModel) -> Self:
        """Set the fitted state, as when loading a model file.

        Parameters
        ----------
        fitted : FittedTableModel
            The new value of `fitted_`.

        Returns
        -------
        TableModel
            This model.
        """
        self.fitted_ = fitted
        return self

    def set_evaluation(self, evaluation: EvaluationSummary) -> None:
        """Record the cross-validated evaluation, which is saved with the model.

        Parameters
        ----------
        evaluation : EvaluationSummary
            The new value of `evaluation_`.
        """
        self.fitted_ = replace(self.fitted_, evaluation=evaluation)

    @property
    def cell_format(self) -> CellFormat:
        """The missing-value tokens and the decimal separator."""
        return CellFormat(self.missing, self.decimal)

    def _make_target_column(self, table: Table, y: ArrayLike) -> Column:
        return Column(pd.Series(np.ravel(y), table.cells.index, name=self.target or "y"), self.cell_format)

    def read_regression_target(self, column: Column, table: Table) -> RegressionTarget:
        """Parse the regression target of a test table as in training.

        Parameters
        ----------
        column : Column
            The target's cells.
        table : Table
            The test table, which may hold the target's censoring flags.

        Returns
        -------
        RegressionTarget
            The values, with NaN where missing, and their censoring.
        """
        fitted = self.fitted_.target_column or FittedNumericColumn(ColumnSchema(column.name, "target"))
        return read_regression_target(fitted, column, table, self.schema_)

    def encode(self, X: pd.DataFrame) -> np.ndarray:
        """Encode raw columns as the input of `estimator_`.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_columns)
            Raw columns, typed or as text.

        Returns
        -------
        ndarray of shape (n_samples, n_encoded_columns)
            The same matrix as `encoder_.transform(X)`.
        """
        return self.encoding_.encode(read_frame(X, self.cell_format))

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Predict the target.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_columns)
            Raw columns, typed or as text.

        Returns
        -------
        ndarray of shape (n_samples,)
            Class labels or regression values.
        """
        return self.estimator_.predict(self.encode(X))

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Predict class probabilities, if `estimator` supports it.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_columns)
            Raw columns, typed or as text.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Probabilities in the order of `classes_`.
        """
        return self.estimator_.predict_proba(self.encode(X))

    @available_if(lambda self: hasattr(self.estimator, "predict_interval"))
    def predict_interval(self, X: pd.DataFrame, coverage: float = 0.9) -> np.ndarray:
        """Compute prediction intervals, if `estimator` supports it.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_columns)
            Raw columns, typed or as text.
        coverage : float, default=0.9
            Nominal coverage, strictly between 0 and 1.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            Lower and upper bounds.
        """
        return self.predict_with_interval(X, coverage)[:, 1:]

    @available_if(lambda self: hasattr(self.estimator, "predict_with_interval"))
    def predict_with_interval(self, X: pd.DataFrame, coverage: float = 0.9) -> np.ndarray:
        """Compute predictions and their intervals in one pass, if `estimator` supports it.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_columns)
            Raw columns, typed or as text.
        coverage : float, default=0.9
            Nominal coverage, strictly between 0 and 1.

        Returns
        -------
        ndarray of shape (n_samples, 3)
            The prediction, the lower bound and the upper bound.
        """
        predict = partial(self.estimator_.predict_with_interval, coverage=coverage)
        return predict_with_spanning_interval(self.encoding_, self.encode(X), predict)

    def score(self, X: pd.DataFrame, y: ArrayLike) -> float:
        """Compute the estimator's score for classification, or R² for regression.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_columns)
            Raw columns, typed or as text.
        y : array-like of shape (n_samples,)
            Class labels or a regression target. Rows whose regression target is missing are skipped, and a
            prediction that satisfies the bound of a censored value has no error.

        Returns
        -------
        float
            The score. Higher is better.
        """
        X_encoded = self.encode(X)
        if not is_regressor(self.estimator):
            return self.estimator_.score(X_encoded, y)
        column = self._make_target_column(table := read_frame(X, self.cell_format), y)
        column.check_numeric()
        y_true = self.read_regression_target(column, table)
        mask = ~np.isnan(y_true.values)
        y_pred = y_true.values + y_true.compute_residuals(self.estimator_.predict(X_encoded))
        return float(r2_score(y_true.values[mask], y_pred[mask]))

    @property
    def estimator_(self) -> BaseEstimator:
        """The fitted clone of `estimator`."""
        check_is_fitted(self)
        return self.fitted_.estimator

    @property
    def encoding_(self) -> Encoding:
        """The fitted encoding of the feature columns."""
        check_is_fitted(self)
        return self.fitted_.encoding

    @property
    def schema_(self) -> TableSchema:
        """The role of each column in training."""
        return self.encoding_.schema

    @property
    def evaluation_(self) -> EvaluationSummary | None:
        """The cross-validated evaluation, if `vrm fit` or `make_report` recorded one."""
        return self.fitted_.evaluation

    def to_numeric_estimator(self) -> BaseEstimator:
        """Return the estimator that takes the output of `encoding_`.

        Returns
        -------
        estimator
            The same object as `estimator_`.
        """
        return self.estimator_

    @property
    def encoder_(self) -> TableEncoder:
        """A fitted scikit-learn transformer that applies `encoding_`."""
        encoder = TableEncoder(missing=self.missing, decimal=self.decimal, schema=self.schema_)
        return encoder.set_fitted_state(self.encoding_)

    @property
    def classes_(self) -> np.ndarray:
        """The class labels of a classifier."""
        return self.estimator_.classes_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the feature and error columns."""
        return np.array(list(self.fitted_.encoding.columns_by_name), dtype=object)

    @property
    def feature_importances_(self) -> np.ndarray:
        """The estimator's feature importances, summed for each name in `feature_names_in_`."""
        return self.encoding_.sum_by_feature(self.estimator_.feature_importances_, self.feature_names_in_)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)
