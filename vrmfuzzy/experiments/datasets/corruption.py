"""Deliberate corruption of a draw with feature noise of known size, label noise and missing values."""

from dataclasses import replace

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from vrmfuzzy.experiments.datasets.draws import Draw
from vrmfuzzy.targets import ClassificationTarget


def add_feature_noise(draw: Draw, is_numeric: ndarray, scale: float, fraction: float, rng: Generator) -> Draw:
    """Add Gaussian noise to the numeric features, and record its standard deviation in error columns.

    Parameters
    ----------
    draw : Draw
        Both the training and the test rows are corrupted. Existing errors are added in quadrature.
    is_numeric : ndarray of shape (n_features,)
        The mask of the features to corrupt.
    scale : float
        The size of the noise, in standard deviations of each feature's training rows.
    fraction : float
        The probability that a cell gets noise.
    rng : Generator
        The source of randomness.
    """
    n_train, n_features = len(draw.train), len(draw.feature_names)
    X = np.vstack([draw.train.X, draw.test.X])
    features = X[:, :n_features].copy()
    stds = np.ma.masked_invalid(features[:n_train]).std(axis=0).filled(0.0)
    errors = scale * stds * is_numeric * (rng.random(features.shape) < fraction)
    features += errors * rng.standard_normal(features.shape)
    for feature, column in draw.error_columns.items():
        median = float(np.ma.filled(np.ma.median(np.ma.masked_invalid(X[:n_train, column])), 0.0))
        errors[:, feature] = np.hypot(errors[:, feature], np.nan_to_num(X[:, column], nan=median))

    numeric = np.flatnonzero(is_numeric).tolist()
    X = np.hstack([features, errors[:, numeric], X[:, list(draw.limit_columns.values())]])
    error_columns = {feature: i for i, feature in enumerate(numeric, n_features)}
    limit_columns = {feature: i for i, feature in enumerate(draw.limit_columns, n_features + len(numeric))}
    return replace(_replace_inputs(draw, X), error_columns=error_columns, limit_columns=limit_columns)


def add_missing_values(draw: Draw, is_numeric: ndarray, fraction: float, rng: Generator) -> Draw:
    """Set each cell of the numeric features to NaN with probability `fraction`."""
    X = np.vstack([draw.train.X, draw.test.X])
    features = X[:, : len(draw.feature_names)]
    features[is_numeric & (rng.random(features.shape) < fraction)] = np.nan
    return _replace_inputs(draw, X)


def add_label_noise(draw: Draw, level: float, rng: Generator) -> Draw:
    """Relabel a fraction `level` of the training rows, or add noise of `level` standard deviations to y."""
    target = draw.train.target
    if isinstance(target, ClassificationTarget):
        n_classes = len(target.labels)
        is_relabeled = rng.permutation(len(target)) < round(level * len(target))
        values = (target.values + is_relabeled * rng.integers(1, n_classes, len(target))) % n_classes
    else:
        values = target.values + level * target.values.std() * rng.standard_normal(len(target))
    return replace(draw, train=replace(draw.train, target=replace(target, values=values)))


def _replace_inputs(draw: Draw, X: ndarray) -> Draw:
    """Return `draw` with the inputs `X`, in which the training rows precede the test rows."""
    X_train, X_test = np.split(X, [len(draw.train)])
    return replace(draw, train=replace(draw.train, X=X_train), test=replace(draw.test, X=X_test))
