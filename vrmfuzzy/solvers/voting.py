"""One-vs-one voting: from the scores of the class pairs to a predicted class.

A vote needs only the sign of a score. Scores are therefore computed in float32, which is twice as fast, with
an error bound, and float64 rescores the rows that stay ambiguous. The predictions equal those of float64.
"""

import numpy as np
from numpy import ndarray

from vrmfuzzy._numba.jit import compile_nogil
from vrmfuzzy.kernels.distances import get_sqdist_error_bound
from vrmfuzzy.solvers.decision_function import DecisionFunction
from vrmfuzzy.targets import get_pair_index_table
from vrmfuzzy.vicinities import Vicinities

_MIN_TWO_PASS_FLOPS = 4e7  # With fewer multiply-adds, a float32 pass does not amortize its overhead.
_FLOAT32_EPS = float(np.finfo(np.float32).eps)
# The relative error of a kernel term, in machine epsilons. Its exponent is below 60; a tile sums 64 terms.
_TERM_ERROR = 160
_NORM_ERROR = 12  # Machine epsilons per unit of scaled squared norm, added to `get_sqdist_error_bound`.
_MAX_EXPONENT_ERROR = 0.05  # Up to this exponent error e, the kernel's relative error is at most 1.1 e.
_UNDERFLOW_THRESHOLD = 1e-25  # Smaller terms are flushed to 0.


def count_votes(scores: ndarray, class_count: int) -> tuple[ndarray, ndarray]:
    """Return each class's votes and its sum of `scores` (n_rows, n_pairs), both (n_rows, class_count)."""
    wins, _, score_sums = _tally_votes(scores.T, np.zeros((class_count, len(scores))))
    return wins.T, score_sums.T


def predict_class_indices(svm: DecisionFunction, rows: Vicinities, n_jobs: int | None) -> ndarray:
    """Return each row's first class with the most votes. A positive score votes for a pair's first class."""
    kernel, support = svm.kernel, svm.support_vectors
    is_gaussian = kernel.base == "rbf" and (kernel.vicinity == "soft" or not support.radii.any())
    flops = len(rows) * len(support) * (rows.centres.shape[1] + 25)
    if not is_gaussian or support.radii.shape[1] > 1 or rows.radii.any() or flops < _MIN_TWO_PASS_FLOPS:
        return _predict_in_float64(svm, rows, n_jobs)
    wins, losses, _ = _tally_votes(*_compute_float32_scores(svm, rows, n_jobs))
    tie_breakers = np.arange(len(wins))[:, None] / -len(wins)  # Fractions of a vote that favor lower indices.
    min_votes, max_votes = wins + tie_breakers, len(wins) - 1 - losses + tie_breakers
    y_pred = min_votes.argmax(axis=0)
    max_votes[y_pred, np.arange(len(rows))] = -np.inf
    if len(ambiguous := np.flatnonzero(min_votes.max(axis=0) <= max_votes.max(axis=0))):
        y_pred[ambiguous] = _predict_in_float64(svm, rows[ambiguous], n_jobs)
    return y_pred


def _predict_in_float64(svm: DecisionFunction, rows: Vicinities, n_jobs: int | None) -> ndarray:
    scores, class_count = svm.compute_scores(rows, n_jobs), len(svm.support_counts)
    if class_count == 2:
        return (scores[:, 0] <= 0).astype(np.intp)
    return count_votes(scores, class_count)[0].argmax(axis=1)


def _compute_float32_scores(
    svm: DecisionFunction, rows: Vicinities, n_jobs: int | None
) -> tuple[ndarray, ndarray]:
    """Return float32 scores, shape (n_pairs, n_rows), and error bounds, shape (n_classes, n_rows).

    The error of a pair's score is at most the sum of its two classes' bounds.
    """
    support, queries = svm.prepare_rows(rows, n_jobs, float32=True)
    norm_error = get_sqdist_error_bound(len(support.origin)) + _NORM_ERROR
    support_errors = _FLOAT32_EPS * (_TERM_ERROR + norm_error * support.squared_norms)
    query_errors = _FLOAT32_EPS * norm_error * queries.squared_norms
    magnitudes = np.abs(svm.coefficients).max(axis=0)
    scale, class_count, pair_count = magnitudes.max() or 1.0, len(svm.support_counts), len(svm.intercepts)
    # An extra row of weights accumulates each class's error bound in the same pass as the scores.
    weights = np.vstack([svm.coefficients, magnitudes * np.minimum(support_errors, 1.0)]) / scale
    output_rows = np.column_stack([get_pair_index_table(class_count), pair_count + np.arange(class_count)])
    class_stops = svm.support_counts.cumsum()
    sums = queries.compute_weighted_sums(support, weights, (class_stops, output_rows), "Scoring")
    amplification = 1.1 * (1 + np.minimum(query_errors, 1.0) / support_errors.min())
    scores, errors = sums[:pair_count], sums[pair_count:]
    errors = scale * (amplification * errors + _UNDERFLOW_THRESHOLD * len(support))
    errors[:, ~(query_errors + support_errors.max() < _MAX_EXPONENT_ERROR)] = np.inf
    scores *= scale
    scores += svm.intercepts[:, None]
    return scores, errors


def _tally_votes(scores: ndarray, errors: ndarray) -> ndarray:
    """Return each class's certain wins, certain losses and score sum, shape (3, n_classes, n_rows)."""
    tallies = np.zeros((3, *errors.shape))
    _add_votes(np.ascontiguousarray(scores), errors, *tallies)
    return tallies


@compile_nogil
def _add_votes(scores: ndarray, errors: ndarray, wins: ndarray, losses: ndarray, score_sums: ndarray) -> None:
    pair = 0
    for a in range(len(errors)):
        for b in range(a + 1, len(errors)):
            for row in range(scores.shape[1]):
                score, error = scores[pair, row], errors[a, row] + errors[b, row]
                wins[a, row] += score > error
                losses[b, row] += score > error
                wins[b, row] += score <= -error
                losses[a, row] += score <= -error
                score_sums[a, row] += score
                score_sums[b, row] -= score
            pair += 1
