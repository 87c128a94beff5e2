"""Comparison of models across datasets, by loss ratios and mean ranks (Demšar, 2006).

Errors differ in scale between datasets, so each dataset contributes one ratio or one rank.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vrmfuzzy.experiments.report import statistics
from vrmfuzzy.experiments.values import MetricsDict


@dataclass(frozen=True)
class PairedLosses:
    """The losses of two models on the draws of one dataset, each of shape (n_draws,), with NaN if failed."""

    first: np.ndarray
    second: np.ndarray
    test_train_ratio: float

    @property
    def means(self) -> tuple[float, float]:
        """The two mean losses, over the draws on which neither model failed."""
        valid = np.isfinite(self.first + self.second)
        return (self.first[valid].mean(), self.second[valid].mean()) if valid.any() else (np.nan, np.nan)


def compare_across_datasets(pairs: Sequence[PairedLosses]) -> MetricsDict:
    """Return the geometric mean of the loss ratios, and the first model's wins and losses, by dataset.

    If only one mean loss is 0, the ratio has no logarithm. That dataset still counts as a win or a loss.
    "clear_wins" and "clear_losses" are those that are significant after Holm's correction.
    """
    first, second = np.array([pair.means for pair in pairs]).T
    outcomes = -statistics.compute_difference_signs(first, second)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_ratios = np.where(first == second, 0.0, np.log(first / second))
    p_values = [statistics.compute_p_value(pair.first - pair.second, pair.test_train_ratio) for pair in pairs]
    is_significant = statistics.apply_holm_correction(p_values) < 1 - statistics.CONFIDENCE_LEVEL
    return {
        "ratio": {k: float(np.exp(v)) for k, v in statistics.compute_mean_interval(log_ratios).items()},
        "ratios": int(np.isfinite(log_ratios).sum()),
        "p": statistics.compute_p_value(log_ratios),
        **{name: int(np.sum(outcomes == sign)) for name, sign in statistics.OUTCOME_SIGNS.items()},
        "clear_wins": int(np.sum(is_significant & (outcomes > 0))),
        "clear_losses": int(np.sum(is_significant & (outcomes < 0))),
    }


def compute_mean_ranks(losses: np.ndarray) -> list[float]:
    """Return each model's mean rank, from mean `losses` of shape (n_datasets, n_models).

    The lowest loss has rank 1, ties get their average rank, and NaN ranks last.
    """
    losses = np.where(np.isnan(losses), np.finfo(float).max, losses)
    sign_sums = statistics.compute_difference_signs(losses[:, :, None], losses[:, None, :]).sum(axis=2)
    return ((losses.shape[1] + 1 + sign_sums) / 2).mean(axis=0).tolist()
