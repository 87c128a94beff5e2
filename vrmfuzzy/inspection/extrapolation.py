"""Extrapolation detection by unknown categories, feature ranges and a nearest-neighbor distance."""

from collections.abc import Mapping

import numpy as np
from numpy import ndarray
from sklearn.metrics.pairwise import euclidean_distances

from vrmfuzzy._utils.batching import make_batches
from vrmfuzzy.ensemble.calibration.variance import EpistemicVariance
from vrmfuzzy.ensemble.fitted import FittedEnsemble
from vrmfuzzy.tables.encoding import Encoding
from vrmfuzzy.tables.unknown_categories import find_unknown_categories
from vrmfuzzy.vicinities import Vicinities

# In widths of the training range. New values of a heavy-tailed feature often lie slightly outside it.
_MAX_RANGE_EXCESS = 1.0
# A row is isolated beyond this multiple of this quantile of the inducing points' nearest-neighbor distances.
_SPACING_FACTOR, _SPACING_QUANTILE = 2.0, 0.95
_DISTANCES_PER_ROW = 100  # memory for the distances to the inducing points, in floats


def flag_extrapolation(fitted: FittedEnsemble, X: ndarray, encoding: Encoding) -> ndarray:
    """Return the `caution` text of each row: why its prediction is an extrapolation, or "".

    `X` is the output of `encoding`.
    """
    batches = make_batches(len(X), X.shape[1] + _DISTANCES_PER_ROW)
    cautions = np.concatenate([_flag_batch(fitted, X[batch], encoding.source_features) for batch in batches])
    for name, is_unknown in find_unknown_categories(encoding, X).items():
        cautions[is_unknown] = f"a category of {name} that was not seen in training"
    return cautions


def _flag_batch(fitted: FittedEnsemble, X: ndarray, names: Mapping[int, str]) -> ndarray:
    points = fitted.ensemble.standardizer(fitted.imputer.impute_rows(X, "posterior", None)).centres
    cautions = np.full(len(X), "", object)
    if isinstance(fitted.epistemic_variance, EpistemicVariance):  # model format 1 stores only the ranges
        cautions[_is_isolated(fitted.epistemic_variance, points)] = "unlike all training rows"
    low, high = fitted.epistemic_variance.training_range.bounds
    excess = np.abs(points - points.clip(low, high)) / np.where(high > low, high - low, np.inf)
    is_outside = excess.max(axis=1) > _MAX_RANGE_EXCESS
    columns = fitted.column_indices[excess[is_outside].argmax(axis=1)]
    cautions[is_outside] = [f"far outside the training range of {names[column]}" for column in columns]
    return cautions


def _is_isolated(variance: EpistemicVariance, points: ndarray) -> ndarray:
    """Return which `points` are far from all inducing points of the Gaussian process, in its ARD metric.

    The inducing points are a small subset of a large table, so the predictive variance must also exceed that
    of nearly all training rows.
    """
    gp, points = variance.gp_variance, variance.transform(Vicinities.from_points(points)).centres
    scales = gp.covariance.inverse_length_scales
    inducing = gp.inducing_points.centres * scales
    spacings = np.sort(euclidean_distances(inducing), axis=1)[:, :2].max(axis=1)
    rms_radius = np.sqrt(inducing.var(axis=0).sum())
    threshold = max(_SPACING_FACTOR * np.quantile(spacings, _SPACING_QUANTILE), rms_radius)
    is_isolated = euclidean_distances(points * scales, inducing).min(axis=1) > threshold
    if is_isolated.any():
        is_isolated[is_isolated] = gp(points[is_isolated]) > variance.baseline_variance
    return is_isolated
