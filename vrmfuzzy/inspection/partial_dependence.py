"""Partial dependence (Friedman, 2001): the mean prediction as a function of one feature.

The other features of its group follow their linear regression on it. Correlated features share one effect,
and varying only one of them would create rows unlike any training row.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray

from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.inspection.feature_groups import FeatureGroup
from vrmfuzzy.inspection.response import ModelResponse
from vrmfuzzy.pipeline.evaluation import CrossValidationResult
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.tables.fitted_columns import FittedCategoricalColumn
from vrmfuzzy.tables.parsing.column import Column

_MAX_PLOTTED_CATEGORIES = 10  # the most frequent ones; more names would not fit on the axis
_GRID_SIZE = 24  # enough for a smooth curve
# The folds' curves only show variability, and would dominate the run time on the full grid. This must be at
# least `_MAX_PLOTTED_CATEGORIES`.
_FOLD_GRID_SIZE = 10
_SAMPLE_SIZE = 25  # rows to average over, evenly spaced in target order
_MAX_RUG_TICKS = 200  # more would overlap


@dataclass(frozen=True)
class PartialDependence:
    """The partial dependence of the final model and of each fold's model on one feature.

    Attributes
    ----------
    name : str
        The feature that is varied.
    correlated_features : tuple of str
        The other features of its group, which vary with it.
    grid_values : ndarray of shape (n_grid,)
        Numbers, or categories with dtype object.
    curves : ndarray of shape (n_models, n_grid, n_outputs)
        Mean predictions, with the final model first. A fold's curve is NaN where it was not evaluated.
    rug_values : ndarray
        A sample of the values of a numeric feature. Empty for a categorical one.
    is_truncated : bool
        Whether infrequent categories are omitted.
    has_missing_indicator : bool
        Whether the model also uses a missing-value indicator for the feature.
    """

    name: str
    correlated_features: tuple[str, ...]
    grid_values: ndarray
    curves: ndarray
    rug_values: ndarray
    is_truncated: bool
    has_missing_indicator: bool


def compute_partial_dependence(
    model: TableModel, cv: CrossValidationResult, groups: Sequence[FeatureGroup], is_inlier: ndarray
) -> list[PartialDependence]:
    """Compute the partial dependence of `model` and of the models in `cv` on each of `groups`.

    All curves are averaged over the same sample of the rows that the boolean mask `is_inlier` selects.
    """
    if not groups:
        return []
    rows = cv.rows[np.flatnonzero(is_inlier)]
    sample = rows[rows.target.strata.argsort(kind="stable")[sample_systematically(len(rows), _SAMPLE_SIZE)]]
    models = [model, *(fold.model for fold in cv.folds if fold.model is not None)]
    # Encode once per distinct encoding. Folds rarely differ, and with thousands of columns encoding takes
    # longer than the curves.
    keys = [tuple(fitted.encoding_.output_names) for fitted in models]
    models_by_key = dict(zip(keys, models, strict=True))
    with warnings.catch_warnings(action="ignore"):  # a fold warns about categories that it has not seen
        encoded = {key: fitted.encode(sample.X) for key, fitted in models_by_key.items()}
    responses = [ModelResponse(fitted, rows.target) for fitted in models]
    points = [response.impute_points(encoded[key]) for response, key in zip(responses, keys, strict=True)]
    return [_compute_for_group(group, responses, points, rows.X) for group in groups]


def _compute_for_group(
    group: FeatureGroup, responses: list[ModelResponse], points: list[ndarray], features: pd.DataFrame
) -> PartialDependence:
    """Vary the feature of `group` that is most important to the final model, `responses[0]`."""
    final = responses[0]
    name = max(group.names, key=lambda feature: final.sum_importances([feature]))
    correlated = tuple(feature for feature in group.names if feature != name)
    values, is_truncated = np.zeros(0), False
    if isinstance(column := final.model.encoding_.columns_by_name[name], FittedCategoricalColumn):
        counts = Column(features[name], final.model.cell_format).categories.counts
        present = [category for category in column.categories if category and category in counts]
        present.sort(key=lambda category: -counts[category])
        grid = np.array(sorted(present[:_MAX_PLOTTED_CATEGORIES]), object)
        is_truncated = len(present) > len(grid)
    else:
        values = np.sort(features[name].dropna().to_numpy(float))
        grid = np.unique(values)
        if len(grid) > _GRID_SIZE:  # half of the grid is quantiles, and half is evenly spaced
            levels = np.linspace(0, 1, _GRID_SIZE // 2)
            grid = np.union1d(np.quantile(values, levels), values[0] + np.ptp(values) * levels)
    final_curve = _compute_curve(final, points[0], name, correlated, grid)
    curves = np.full((len(responses), *final_curve.shape), np.nan)
    curves[0] = final_curve
    subset = np.unique(np.linspace(0, len(grid) - 1, _FOLD_GRID_SIZE).round().astype(int))
    for i in range(1, len(responses)):
        curves[i, subset] = _compute_curve(responses[i], points[i], name, correlated, grid[subset])
    rug = values[sample_systematically(len(values), _MAX_RUG_TICKS)]
    has_indicator = bool(final.get_indicator_columns([name]))
    return PartialDependence(name, correlated, grid, curves, rug, is_truncated, has_indicator)


def _compute_curve(
    response: ModelResponse, points: ndarray, name: str, correlated: tuple[str, ...], grid: ndarray
) -> ndarray:
    """Return the mean prediction over `points` at each value of `grid`, shape (n_grid, n_outputs).

    It is NaN for a category that the model has not seen.
    """
    varied, dependent = response.get_value_columns([name]), response.get_value_columns(correlated)
    encoded, is_seen = grid[:, None], np.ones(len(grid), bool)
    if isinstance(column := response.model.encoding_.columns_by_name[name], FittedCategoricalColumn):
        encoded = (encoded == np.array(column.encoded_categories, object)) * 1.0
        is_seen = np.isin(grid, column.categories)
    values, centered = encoded[:, None, : len(varied)], points - points.mean(axis=0)
    slopes = np.linalg.lstsq(centered[:, varied], centered[:, dependent])[0]
    X = np.tile(points, (len(grid), 1, 1))
    X[:, :, varied], X[:, :, response.get_indicator_columns([name])] = values, 0.0
    X[:, :, dependent] += (values - points[:, varied]) @ slopes
    curve = response.predict_points(np.concatenate(X)).reshape(len(grid), len(points), -1).mean(axis=1)
    return np.where(is_seen[:, None], curve, np.nan)
