"""A test of whether two columns are related, which shows whether the reading of one affects the result."""

import numpy as np
import pandas as pd

_SAMPLE_SIZE = 1_000  # An association that this many rows do not reveal explains about 1% of the variance.
_MAX_LEVELS = 50  # Rarer categories are pooled.
_Z_SCORE = 2.33  # A significance level of 1%.


def _make_basis(values: np.ndarray) -> np.ndarray:
    """Return orthonormal, centered scores: the rank and its square for floats, or else indicators."""
    if values.dtype.kind == "f":
        ranks = pd.Series(values).rank(pct=True).to_numpy()
        scores = np.column_stack([ranks, ranks**2])
    else:
        codes = pd.factorize(values)[0]
        scores = (codes[:, None] == np.argsort(-np.bincount(codes), kind="stable")[:_MAX_LEVELS]).astype(
            float
        )
    basis, singular_values, _ = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)
    return basis[:, singular_values > 1e-8]


def are_associated(x: np.ndarray, y: np.ndarray, given: np.ndarray | None = None) -> bool:
    """Return whether `x` depends on `y`, beyond its dependence on `given`. Only float arrays are numeric.

    The statistic is Pillai's trace of the scores. Spearman's test, Kruskal and Wallis's, and Pearson's
    chi-squared test are its special cases.
    """
    arrays = [x, y] if given is None else [x, y, given]
    rows = np.flatnonzero(~np.any([pd.isna(array) for array in arrays], axis=0))
    if len(rows := rows[:: len(rows) // _SAMPLE_SIZE + 1]) < 2:
        return False
    x_basis, y_basis, *others = (_make_basis(array[rows]) for array in arrays)
    for other in others:
        x_basis = x_basis - other @ (other.T @ x_basis)
    if not (degrees := x_basis.shape[1] * y_basis.shape[1]):
        return False
    # The Wilson-Hilferty approximation of the chi-squared quantile.
    threshold = degrees * (1 - 2 / (9 * degrees) + _Z_SCORE * np.sqrt(2 / (9 * degrees))) ** 3
    return bool(len(rows) * np.square(x_basis.T @ y_basis).sum() > threshold)
