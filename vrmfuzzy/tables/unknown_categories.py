"""Encoded rows whose category was not seen in training, and prediction intervals for them."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.batching import make_batches
from vrmfuzzy.tables.encoding import Encoding
from vrmfuzzy.tables.fitted_columns import FittedCategoricalColumn


def find_unknown_categories(encoding: Encoding, X: ndarray) -> dict[str, ndarray]:
    """Return, by categorical feature, a mask of the rows of the encoded `X` with an unknown category."""
    return {column.name: column.find_unknown(X[:, indices]) for column, indices in _iter_blocks(encoding)}


def span_known_categories(
    encoding: Encoding, X: ndarray, intervals: ndarray, predict_interval: Callable[[ndarray], ndarray]
) -> ndarray:
    """Return `intervals`, widened in each row with an unknown category to span those of the known ones.

    `intervals` is `predict_interval(X)`, of shape (n_samples, 2). Where several categories of a row are
    unknown, each bound is extended by one feature at a time, which is exact for additive effects.
    """
    masks, intervals = find_unknown_categories(encoding, X), intervals.copy()
    rows = np.flatnonzero(np.any(list(masks.values()), axis=0))
    for side, sign in enumerate((-1, 1)):
        extremes = X[rows]  # Each row takes the categories that give the most extreme bound.
        for column, indices in _iter_blocks(encoding):
            levels, unknown = (
                column.encode_indices(np.arange(len(column.categories))),
                masks[column.name][rows],
            )
            for batch in make_batches(unknown.sum(), len(levels) * X.shape[1]) if unknown.any() else ():
                selected = np.flatnonzero(unknown)[batch]
                candidates = extremes[selected, None].repeat(len(levels), axis=1)
                candidates[:, :, indices] = levels
                bounds = sign * predict_interval(np.concatenate(candidates))[:, side].reshape(
                    len(selected), -1
                )
                extremes[np.ix_(selected, indices)] = levels[bounds.argmax(axis=1)]
                previous = sign * intervals[rows[selected], side]
                intervals[rows[selected], side] = sign * np.maximum(previous, bounds.max(axis=1))
    return intervals


def predict_with_spanning_interval(
    encoding: Encoding, X: ndarray, predict: Callable[[ndarray], ndarray]
) -> ndarray:
    """Return `predict(X)`, the columns (prediction, lower, upper), after `span_known_categories`."""
    outputs = predict(X)
    outputs[:, 1:] = span_known_categories(encoding, X, outputs[:, 1:], lambda rows: predict(rows)[:, 1:])
    return outputs


def _iter_blocks(encoding: Encoding) -> Iterator[tuple[FittedCategoricalColumn, list[int]]]:
    """Yield each categorical column, with the indices of its output columns."""
    for column in encoding.columns:
        if isinstance(column, FittedCategoricalColumn):
            yield column, [index for index, name in encoding.source_features.items() if name == column.name]
