"""Metrics of predictive performance.

They do not call scikit-learn, whose input validation takes longer than a fit on 14 samples.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.stats import rankdata

from vrmfuzzy.targets import ClassificationTarget, Target


class Metric(NamedTuple):
    """The display label, range and direction of a metric."""

    label: str
    bounds: tuple[float, float] = (0, math.inf)
    higher_is_better: bool = False  # If True, the best value is 1.


# The first metric of each task is the one that `compute_error` returns.
CLASSIFICATION_METRICS = {
    "error": Metric("test error", (0, 1)),
    "balanced_accuracy": Metric("balanced accuracy", (0, 1), higher_is_better=True),
}
REGRESSION_METRICS = {
    "rmse": Metric("RMSE"),
    "mae": Metric("MAE"),
    "max_error": Metric("max error"),
    "r2": Metric("R²", (-math.inf, 1), higher_is_better=True),
}
# These evaluate a classifier's decision scores or probabilities instead of its predicted labels.
CONFIDENCE_METRICS = {
    "roc_auc": Metric("ROC AUC", (0, 1), higher_is_better=True),
    "log_loss": Metric("log loss"),
}
METRICS = CLASSIFICATION_METRICS | REGRESSION_METRICS | CONFIDENCE_METRICS


def compute_confidence_metrics(
    target: ClassificationTarget, probabilities: ndarray | None, decisions: ndarray | None
) -> dict[str, float]:
    """Return the macro-averaged one-vs-rest ROC AUC and the log loss, with NaN for an undefined metric.

    `probabilities` and `decisions` have shape (n_samples, n_classes). The AUC uses `decisions` only if
    `probabilities` is None.
    """
    one_hot = target.values[:, None] == np.arange(len(target.labels))
    result = dict.fromkeys(CONFIDENCE_METRICS, math.nan)
    if probabilities is not None:
        result["log_loss"] = -np.log(probabilities[one_hot].clip(np.finfo(float).eps)).mean()
    counts, scores = target.count_classes(), decisions if probabilities is None else probabilities
    if scores is not None and np.count_nonzero(counts) > 1:
        # The AUC is the Mann-Whitney U statistic divided by the number of (positive, negative) pairs.
        u_statistic = (rankdata(scores, axis=0) * one_hot).sum(axis=0) - counts * (counts + 1) / 2
        result["roc_auc"] = np.mean(u_statistic[counts > 0] / (counts * (len(target) - counts))[counts > 0])
    return result


def compute_error(target: Target, y_pred: ndarray, balanced: bool = False) -> float:
    """Return the error rate or the RMSE. With `balanced`, all classes count equally."""
    return target.to_error(float(target.compute_row_weights(balanced) @ target.compute_losses(y_pred)))


def compute_standard_error(
    target: Target, y_pred: ndarray, groups: ndarray, balanced: bool = False, blocks: ndarray | None = None
) -> float:
    """Return the cluster-robust standard error of `compute_error`. `groups` has each row's group id.

    The clusters are `blocks` of a series, or by default `groups`. The floor of an error rate's standard error
    depends on the number of groups, since a longer series has no more blocks.
    """
    weights, losses = target.compute_row_weights(balanced), target.compute_losses(y_pred)
    mean_loss = float(weights @ losses)
    loss_error = math.hypot(
        *np.bincount(groups if blocks is None else blocks, weights * (losses - mean_loss))
    )
    return target.to_standard_error(mean_loss, loss_error, len(set(groups)))
