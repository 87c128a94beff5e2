"""Cellwise outlier detection: single values that are inconsistent with the rest of their row.

Each cell is predicted from the other cells of its row, by a multivariate normal distribution that is fitted
without that row. Its score is the log-likelihood ratio of a data-entry error against a correct value. There
are three error types: a value that is ten times too small, ten times too large, or arbitrary. The
likelihoods are averaged over three transforms of each column and two Student's t noise distributions.

Rousseeuw and Van den Bossche (2018) describe the problem. The constants here were tuned on the development
datasets of benchmarks/inspection.py.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.special import betaln, softmax

from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.imputation.blocks import partition_columns
from vrmfuzzy.imputation.precisions import compute_precisions
from vrmfuzzy.outliers import robust_transforms
from vrmfuzzy.outliers.robust_transforms import RobustAsinhTransform, compute_column_means, winsorize_columns

MIN_VALUE_COUNT = 12  # fewer values do not establish a column's distribution
_MIN_ODDS = 7.0  # multiplied by the square root of the cell count, as a correction for multiple testing
_MAX_BATCH_ROWS = 2_000  # enough to estimate the distributions; longer tables are split into batches
_MAX_OCCURRENCES = 2  # a value that occurs more often in its column is not a data-entry error

# The error model.
_CORRECTION_FACTORS = np.array([10.0, 0.1, np.nan])  # the factor that reverts each error type
# "Ten times too large" has the highest prior, since correct values are more often near 0 than very large.
_ERROR_TYPE_PRIORS = np.array([0.2, 0.6, 0.2])
_CAUCHY_SCALE = 3.0  # the scale of an arbitrary value's distribution, in column standard deviations
_STATED_ERROR_TOLERANCE = 3.0  # a cell within this many standard errors of its prediction is not reported

# The model of correct values.
_NOISE_MODELS = ((30, 1.0), (5, 0.8))  # Student's t: the degrees of freedom and the matching scale factor
_TEMPERING = 0.3  # multiplies the log-likelihood of each transform and noise model, as all are misspecified
_ROW_DOF = 10  # multivariate t degrees of freedom; fewer inflate the variances of an atypical row more
_RIDGE = 0.02  # pseudo-observations per column, so that a table may have more columns than rows
_RESIDUAL_TRIM_DIVISOR = 40  # 2.5% of the residuals in each tail are winsorized
_CONSISTENCY_FACTOR = 1.04  # corrects the standard deviation of normal residuals for that winsorization
_MIN_STD = 1e-3  # in standard deviations of the column; a smaller residual may be rounding
_MAX_Z_SCORE = 3.5  # a cell beyond this would inflate the covariance and mask itself, so it is replaced
_MISSING_VARIANCE = 1e6  # large enough that a missing value carries no information

# The model of decimal digits.
_MAX_DIGITS = 7  # a number with this many significant digits was computed rather than typed
# A column has a fixed number of significant digits if its most frequent digit count covers more rows than
# its most frequent decimal place, by this fraction of the rows.
_FIXED_DIGITS_MARGIN = 0.25
_EXTRA_DECIMAL_PROBABILITY = 0.01  # the probability that a correct cell has more decimals than all others


@dataclass(frozen=True)
class CellOutlier:
    """A suspected data-entry error.

    Attributes
    ----------
    row, column : int
        The indices of the cell.
    log_odds : float
        The log-likelihood ratio of an error against a correct value.
    expected : float
        The prediction from the rest of the row.
    corrected : float
        The value with its decimal point moved, or NaN if an arbitrary error is more likely.
    """

    row: int
    column: int
    log_odds: float
    expected: float
    corrected: float


def find_cell_outliers(values: ndarray, errors: ndarray, tested_column_count: int) -> list[CellOutlier]:
    """Return the most likely outlier of each row that has one.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_columns)
        The table, with NaN for missing values.
    errors : ndarray of shape (n_samples, n_columns)
        The standard error of each value.
    tested_column_count : int
        The number of leading columns to test. The others serve only as predictors.
    """
    n, d = values.shape
    threshold = np.log(_MIN_ODDS * np.sqrt(max(n * tested_column_count, 1)))
    batch_count, outliers = -(-n // _MAX_BATCH_ROWS), dict[int, CellOutlier]()
    sample = values[sample_systematically(n, _MAX_BATCH_ROWS)]
    z = np.nan_to_num(winsorize_columns(RobustAsinhTransform.fit(sample, np.zeros(d)).transform(sample)))
    for columns in partition_columns(z, np.zeros(z.shape)):
        for rows in (np.arange(start, n, batch_count) for start in range(batch_count)):
            block = np.ix_(rows, columns)
            log_odds, expected, corrected = _score_cells(values[block], errors[block])
            for i, j in np.argwhere((log_odds > threshold) & (columns < tested_column_count)):
                row, column = int(rows[i]), int(columns[j])
                if row not in outliers or log_odds[i, j] > outliers[row].log_odds:
                    outliers[row] = CellOutlier(row, column, log_odds[i, j], expected[i, j], corrected[i, j])
    return list(outliers.values())


def _score_cells(values: ndarray, errors: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """Return the `log_odds`, `expected` and `corrected` of `CellOutlier` for every cell."""
    candidates = values * np.array([1.0, *_CORRECTION_FACTORS[:2]])[:, None, None]  # as entered, x 10, x 0.1
    trim_count = robust_transforms.compute_trim_count(len(values))
    log_evidence, log_densities, predictions = [], [], []  # one entry per transform and noise model
    with np.errstate(all="ignore"):  # missing values and constant columns give NaN, and are never reported
        for transform in robust_transforms.fit_robust_transforms(values):
            z, derivatives = transform.transform(candidates), transform.compute_derivative(candidates)
            means, stds = _predict_cells_robustly(z[0], errors * derivatives[0])
            arbitrary_logpdf = _compute_t_logpdf(z[0], 1, _CAUCHY_SCALE) + np.log(derivatives[0])
            for max_dof, scale_factor in _NOISE_MODELS:
                dof = min(max_dof, len(values) // 3 + 1)  # with few rows, the scale itself is uncertain
                logpdf = _compute_t_logpdf(z - means, dof, scale_factor * stds) + np.log(derivatives)
                log_evidence.append(np.nansum(np.sort(logpdf[0], axis=0)[trim_count:], axis=0))
                log_densities.append([*logpdf, arbitrary_logpdf])
                predictions.append(transform.inverse_transform(means))
        model_weights = softmax(_TEMPERING * np.array(log_evidence), axis=0)
        averaged = np.log((np.exp(log_densities) * model_weights[:, None, None]).sum(axis=0) + 1e-300)
        # Each correction factor is also the Jacobian of its error type.
        log_priors = np.log(_ERROR_TYPE_PRIORS * np.nan_to_num(_CORRECTION_FACTORS, nan=1.0))
        log_correct, log_errors = averaged[0], averaged[1:] + log_priors[:, None, None]
        log_errors[:2] += _compute_digit_log_ratios(values)
        log_odds = np.where(_is_testable(values), np.logaddexp.reduce(log_errors) - log_correct, np.nan)
    expected = np.take_along_axis(np.array(predictions), model_weights.argmax(axis=0)[None, None], axis=0)[0]
    log_odds[np.abs(values - expected) < _STATED_ERROR_TOLERANCE * errors] = np.nan
    return log_odds, expected, values * _CORRECTION_FACTORS[np.nan_to_num(log_errors).argmax(axis=0)]


def _predict_cells_robustly(z: ndarray, errors: ndarray) -> tuple[ndarray, ndarray]:
    """Run `_predict_cells` twice, with outliers and missing values imputed for the second fit."""
    z_train = np.nan_to_num(winsorize_columns(z))
    means, stds = _predict_cells(z, errors, z_train)
    imputed = means.clip(z_train.min(axis=0), z_train.max(axis=0))
    return _predict_cells(z, errors, np.where(np.abs(z - means) < _MAX_Z_SCORE * stds, z, imputed))


def _predict_cells(z: ndarray, errors: ndarray, z_train: ndarray) -> tuple[ndarray, ndarray]:
    """Return the mean and standard deviation of each cell of `z`, conditional on the rest of its row.

    The covariance for row i is estimated from `z_train`, a cleaned copy of `z`, without its row i.
    """
    n, d = z.shape
    is_observed, z = np.isfinite(z), np.nan_to_num(z)
    error_variances = np.nan_to_num(errors) ** 2
    # The covariance already contains the median error variance.
    excess = np.maximum(error_variances - np.median(error_variances, axis=0), 0)
    excess = np.where(is_observed, excess, _MISSING_VARIANCE)
    scatter = z_train.T @ z_train + _RIDGE * d * np.eye(d)
    P = compute_precisions(scatter, n * (excess if excess.any() else excess[:1]))
    P_diagonal = P.diagonal(axis1=1, axis2=2)
    Pz, Pz_train = ((P @ rows[:, :, None])[:, :, 0] for rows in (z, z_train))
    # The Sherman-Morrison formula removes each row from the scatter matrix.
    downdate = Pz_train / np.maximum(1 - 1 / n - (Pz_train * z_train).sum(axis=1, keepdims=True), 1e-3)
    Pz_loo = Pz + downdate * (Pz_train * z).sum(axis=1, keepdims=True)
    residuals = Pz_loo * (1 / (P_diagonal + downdate * Pz_train))
    # As in a multivariate t distribution, the variance grows with the squared Mahalanobis distance of the
    # row's other cells. That distance is normalized by its median over the rows.
    distances = np.maximum((Pz_loo * z).sum(axis=1, keepdims=True) - Pz_loo * residuals, 0)
    predictor_counts = is_observed.sum(axis=1, keepdims=True) - 1
    distances = predictor_counts * distances / (np.median(distances, axis=0) + 1e-12)
    inflation = (_ROW_DOF + distances) / (_ROW_DOF + predictor_counts)
    conditional_variances = 1 / (n * P_diagonal)
    standardized = np.where(is_observed, residuals / np.sqrt(inflation * conditional_variances), np.nan)
    mean_squares = compute_column_means(winsorize_columns(standardized, _RESIDUAL_TRIM_DIVISOR) ** 2)
    # The residuals calibrate the variance of a complete, exact row. The variance that missing values and
    # measurement errors add is not rescaled.
    base_variances = 1 / (n * np.linalg.inv(scatter).diagonal())
    added_variances = np.maximum(conditional_variances - base_variances, 0)
    variances = inflation * (_CONSISTENCY_FACTOR**2 * mean_squares * base_variances + added_variances)
    return z - residuals, np.sqrt(np.maximum(variances, error_variances)) + _MIN_STD


def _compute_digit_log_ratios(values: ndarray) -> ndarray:
    """Return the log-likelihood ratio of each cell's last decimal place after multiplying by 10 and by 0.1.

    For example, 3.91 is unlikely among numbers with one decimal. The ratio is 1 in a column of computed
    values, or one with a fixed number of significant digits. The shape is (2, n_samples, n_columns).
    """
    has_digits = np.isfinite(values) & (values != 0)
    magnitudes = np.abs(np.where(has_digits, values, 1.0))
    exponents = np.floor(np.log10(magnitudes))
    significands = np.round(magnitudes / 10 ** (exponents - _MAX_DIGITS))
    trailing_zeros = np.sum([significands % 10**k == 0 for k in range(1, _MAX_DIGITS + 1)], axis=0)
    digits = _MAX_DIGITS + 1 - trailing_zeros
    last = exponents - digits  # the exponent of the last significant digit, minus 1
    shifted = np.array([last, last + 1, last - 1])
    same, coarser, finer = _count_occurrences(np.where(has_digits, last, np.nan), shifted)
    max_same_digits = _count_occurrences(np.where(has_digits, digits, np.nan), digits).max(axis=0)
    is_typed = compute_column_means(np.where(has_digits, digits < _MAX_DIGITS, np.nan)) > 0.5
    has_fixed_digits = max_same_digits > same.max(axis=0) + _FIXED_DIGITS_MARGIN * has_digits.sum(axis=0)
    is_finest = (same == 1) & (last == np.where(has_digits, last, np.inf).min(axis=0))
    baseline = np.maximum(same - 0.5, finer / 10)  # one number in ten ends in 0 by chance
    ratios = (np.array([coarser, finer]) + 0.5) / np.where(is_finest, _EXTRA_DECIMAL_PROBABILITY, baseline)
    return np.where(is_typed & ~has_fixed_digits, np.log(ratios), 0.0)


def _is_testable(values: ndarray) -> ndarray:
    """Return a mask of the nonzero, rarely repeated values in non-binary columns with enough values."""
    has_enough = np.isfinite(values).sum(axis=0) >= MIN_VALUE_COUNT
    is_binary = (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0) < 2
    return (_count_occurrences(values, values) <= _MAX_OCCURRENCES) & (values != 0) & has_enough & ~is_binary


def _count_occurrences(values: ndarray, queries: ndarray) -> ndarray:
    """Count how often each entry of `queries`, shape (..., n_columns), occurs in its column of `values`."""
    pairs = zip(np.sort(values, axis=0).T, queries.T, strict=True)
    return np.array([column.searchsorted(x, "right") - column.searchsorted(x) for column, x in pairs]).T


def _compute_t_logpdf(x: ndarray, dof: int, scale: ndarray | float) -> ndarray:
    """Return the log density of a centered Student's t distribution."""
    width = np.sqrt(dof) * scale
    return -(dof + 1) / 2 * np.log1p((x / width) ** 2) - np.log(width) - betaln(0.5, dof / 2)
