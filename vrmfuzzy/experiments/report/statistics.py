"""Confidence intervals, paired tests and verdicts from one score per draw.

Intervals and p-values use the corrected resampled t-test (Nadeau and Bengio, 2003). Splits of one table share
rows, so their scores are correlated. The correction adds `test_train_ratio` to the factor 1 / n in the
variance of the mean. A ratio of 0 gives Student's t-test for independent draws.
"""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from vrmfuzzy.experiments.values import MetricsDict

CONFIDENCE_LEVEL = 0.95  # The conventional level, which the texts of the reports also state.
OUTCOME_SIGNS = {"wins": 1, "ties": 0, "losses": -1}  # The sign of the first model's advantage.
_TIE_RTOL = 1e-4  # Scores this close differ only by the solver's tolerance.


def compute_mean_interval(values: np.ndarray, test_train_ratio: float = 0.0) -> dict[str, float]:
    """Return the "mean" of the finite `values`, with the "low" and "high" bounds of its interval."""
    mean, standard_error, dof = _estimate_mean(values, test_train_ratio)
    half_width = float(stats.t.ppf((1 + CONFIDENCE_LEVEL) / 2, dof) * standard_error)
    return {"mean": mean, "low": mean - half_width, "high": mean + half_width}


def compute_p_value(values: np.ndarray, test_train_ratio: float = 0.0) -> float:
    """Return the two-sided p-value for a mean of 0, consistent with `compute_mean_interval`."""
    mean, standard_error, dof = _estimate_mean(values, test_train_ratio)
    return float(2 * stats.t.sf(abs(mean) / standard_error, dof)) if standard_error else float(mean == 0)


def _estimate_mean(values: np.ndarray, test_train_ratio: float) -> tuple[float, float, int]:
    """Return the mean of the finite `values`, its corrected standard error, and the degrees of freedom."""
    values = values[np.isfinite(values)]
    n = len(values)
    standard_error = float(values.std(ddof=1) * np.sqrt(1 / n + test_train_ratio)) if n > 1 else np.nan
    return float(values.mean()) if n else np.nan, standard_error, n - 1


def apply_holm_correction(p_values: Sequence[float]) -> np.ndarray:
    """Adjust `p_values` for multiple testing (Holm, 1979). A NaN does not count as a test."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def compute_difference_signs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the sign of `first - second`, with 0 where the two are nearly equal."""
    return np.where(np.isclose(first, second, rtol=_TIE_RTOL, atol=0), 0.0, np.sign(first - second))


def compare_paired_scores(
    first: np.ndarray, second: np.ndarray, test_train_ratio: float, higher_is_better: bool = False
) -> MetricsDict:
    """Return the mean difference, and the win, tie and loss rates of `first`, where both are finite."""
    valid = np.isfinite(first) & np.isfinite(second)
    signs = compute_difference_signs(first[valid], second[valid]) * (1 if higher_is_better else -1)
    rates = {k: float(np.mean(signs == sign)) if valid.any() else np.nan for k, sign in OUTCOME_SIGNS.items()}
    return {"difference": compute_mean_interval(first - second, test_train_ratio), **rates}


def decide_verdict(effect: dict[str, float], bound: float) -> str | None:
    """Return the verdict on the claim that `effect` is below `bound`, or None if it has no interval."""
    if np.isnan(effect["high"]):
        return None
    if effect["high"] < bound:
        return "supported"
    return "contradicted" if effect["low"] > bound else "not shown"
