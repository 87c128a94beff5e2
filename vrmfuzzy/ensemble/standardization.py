"""Imputing and standardizing the training rows, in a canonical order of rows and columns."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.column_order import compute_column_order
from vrmfuzzy._utils.unique import find_unique_rows
from vrmfuzzy.ensemble.fitted import RowsByErrorModel
from vrmfuzzy.ensemble.learners.training_set import TrainingSet
from vrmfuzzy.ensemble.missing_indicators import find_informative_missing
from vrmfuzzy.preprocessing.column_layout import ColumnLayout
from vrmfuzzy.preprocessing.imputer import PosteriorImputer
from vrmfuzzy.preprocessing.samples import Samples
from vrmfuzzy.preprocessing.transforms import ColumnPermutation, MantissaRounding, Scaler, TransformChain
from vrmfuzzy.vicinities import Vicinities


@dataclass(frozen=True)
class StandardizedSamples:
    """The reordered samples, and the preprocessing that maps `samples.X` to `imputed_rows`."""

    samples: Samples
    imputer: PosteriorImputer
    standardizer: TransformChain
    imputed_rows: RowsByErrorModel

    @classmethod
    def fit(cls, samples: Samples, layout: ColumnLayout, n_jobs: int | None) -> StandardizedSamples:
        """Fit the imputer and the standardizer, adding an indicator where missingness is informative."""
        layout = layout.fit(samples.X)
        values, errors = layout.get_values_and_errors(samples.X)
        order = compute_column_order(values, samples.target)
        ranks = find_unique_rows(np.hstack([values[:, order], errors[:, order]]))[1]
        samples = samples.select_rows(ranks.argsort(kind="stable"))

        imputer = PosteriorImputer.fit(layout, samples.X, samples.weights)
        error_models = ["posterior", "ignored"] if errors.any() else ["posterior"]
        rows = {name: imputer.impute_rows(samples.X, name, n_jobs, is_training=True) for name in error_models}
        standardizer = _fit_standardizer(rows["posterior"], order, samples.weights)
        is_missing = np.isnan(samples.X[:, layout.feature_indices])
        training = TrainingSet(standardizer(rows["posterior"]), samples.target, samples.loss_weights)
        if len(columns := layout.feature_indices[find_informative_missing(is_missing, training)]):
            imputer = replace(imputer, prior_source=imputer.prior, indicator_columns=columns)
            rows = {name: imputer.add_missing_indicators(rows[name], samples.X) for name in rows}
            order = np.append(order, len(order) + np.arange(len(columns)))
            standardizer = _fit_standardizer(rows["posterior"], order, samples.weights)
        return cls(samples, imputer, standardizer, {name: standardizer(rows[name]) for name in rows})


def _fit_standardizer(rows: Vicinities, order: ndarray, weights: ndarray) -> TransformChain:
    """Order the columns, center them on the median and scale them to variance 1. A constant becomes 0."""
    X = rows.centres.take(order, axis=1)
    median = np.partition(X, len(X) // 2, axis=0)[len(X) // 2]
    scaler = replace(Scaler.fit(X, weights), shift=median)
    return TransformChain((ColumnPermutation(order), scaler, MantissaRounding()))
