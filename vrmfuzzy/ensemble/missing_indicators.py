"""Detection of informative missingness, by a heteroscedasticity-robust score test."""

import numpy as np
from numpy import ndarray
from scipy.special import chdtrc

from vrmfuzzy._utils.unique import find_unique_rows
from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.learners.linear import compute_loo_residuals
from vrmfuzzy.ensemble.learners.training_set import TrainingSet


def find_informative_missing(is_missing: ndarray, training: TrainingSet) -> ndarray:
    """Find the features whose missingness predicts the leave-one-out residuals of a ridge regression.

    Parameters
    ----------
    is_missing : ndarray of shape (n_samples, n_features)
        True where a value is missing.
    training : TrainingSet
        The imputed rows and their target.

    Returns
    -------
    columns : ndarray of shape (n_indicators,)
        The columns of `is_missing` that are significant after a Bonferroni correction, by ascending p-value.
    """
    counts = is_missing.sum(axis=0)
    columns = np.flatnonzero(np.minimum(counts, len(is_missing) - counts) >= constants.MIN_INDICATOR_ROWS)
    if not len(columns):
        return columns
    rows, residuals = compute_loo_residuals(training)
    z_scores = residuals / (residuals.std(axis=0) + 1e-300)
    z_scores = z_scores.clip(-constants.MAX_INDICATOR_Z_SCORE, constants.MAX_INDICATOR_Z_SCORE)
    # Columns with the same missingness pattern count once.
    columns = columns[find_unique_rows(is_missing[:, columns].T * 1.0)[0]]
    indicators, z_scores = (a - a.mean(axis=0) for a in (is_missing[rows][:, columns] * 1.0, z_scores))
    # The denominator is a sandwich variance, so larger residuals in incomplete rows are not significant.
    chi_squared = (indicators.T @ z_scores) ** 2 / ((indicators**2).T @ z_scores**2 + 1e-300)
    p_values = chdtrc(1, chi_squared.max(axis=1)) * chi_squared.size
    ranking = np.argsort(-chi_squared.max(axis=1), kind="stable")[: constants.MAX_INDICATORS]
    return columns[ranking[p_values[ranking] < constants.INDICATOR_SIGNIFICANCE_LEVEL]]
